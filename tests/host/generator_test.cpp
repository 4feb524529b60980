#include "host/generator/generate.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <sstream>

#include "host/workload/load_workload.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kDay = 24 * kHour;

std::string swf_of(const GeneratorShape& shape) {
  std::ostringstream out;
  generate_swf(shape, out);
  return out.str();
}

double share_of(const JobTable& jobs, const std::function<bool(JobId)>& holds) {
  double count = 0;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) count += holds(JobId{i}) ? 1 : 0;
  return count / static_cast<double>(jobs.size());
}

template <class T>
T percentile(std::vector<T> values, std::size_t percent) {
  std::ranges::sort(values);
  return values[values.size() * percent / 100];
}

class Generating : public InputFiles {
 protected:
  Workload generate(const GeneratorShape& shape) {
    const std::filesystem::path file = write(swf_of(shape));
    return load_workload({&file, 1}, {}, notify);
  }

  const GeneratorShape demo = generator_presets().front().shape;
};

TEST_F(Generating, GivesTheJobsAndLoadAskedForAndLoadsBackWhole) {
  for (const GeneratorShape& shape :
       {demo, GeneratorShape{1, 1, 1, 1, 0.01, 2}, GeneratorShape{4, 2, 30, 1, 0.5, 3},
        GeneratorShape{16, 5, 5000, 1, 2.5, 4}, GeneratorShape{158'976, 9000, 3000, 30, 0.93, 5}}) {
    SCOPED_TRACE("seed " + std::to_string(shape.seed));
    const Workload workload = generate(shape);
    const JobTable& jobs = workload.jobs;
    ASSERT_EQ(jobs.size(), shape.jobs);
    EXPECT_EQ(workload.records, shape.jobs);
    EXPECT_EQ(workload.site.nodes.size(), shape.nodes);
    EXPECT_TRUE(std::ranges::is_sorted(jobs.number));
    EXPECT_LT(epoch_seconds(jobs.submit.back()), shape.days * kDay);
    EXPECT_EQ(std::ranges::count(jobs.ending, Ending::kTimeout), 0);
    const Duration used =
        std::inner_product(jobs.nodes.begin(), jobs.nodes.end(), jobs.run_time.begin(), Duration{});
    EXPECT_NEAR(static_cast<double>(used.count()) / shape.nodes / shape.days / kDay, shape.load,
                0.01 * shape.load);
  }
  EXPECT_TRUE(notices.empty());
}

TEST_F(Generating, HasHeavyTailsAndRoundLimitsThatOverestimate) {
  const JobTable jobs = generate(demo).jobs;
  EXPECT_GT(percentile(jobs.nodes, 99), 10 * percentile(jobs.nodes, 50));
  EXPECT_GT(percentile(jobs.run_time, 99), 10 * percentile(jobs.run_time, 50));
  const auto is_odd_size = [&](JobId job) { return !std::has_single_bit(jobs.nodes[job]); };
  EXPECT_NEAR(share_of(jobs, is_odd_size), 0.1, 0.09);
  EXPECT_EQ(share_of(jobs, [&](JobId job) { return jobs.time_limit[job].count() % 300 == 0; }), 1);
  const auto uses_under_half = [&](JobId job) {
    return 2 * jobs.run_time[job] < jobs.time_limit[job];
  };
  EXPECT_GT(share_of(jobs, uses_under_half), 0.6);
  const auto hits_limit = [&](JobId job) { return jobs.run_time[job] == jobs.time_limit[job]; };
  EXPECT_NEAR(share_of(jobs, hits_limit), 0.03, 0.02);
}

TEST_F(Generating, SubmitsInCampaignsAndMostlyInWorkingHours) {
  const JobTable jobs = generate(demo).jobs;
  const auto hour = [&](JobId job) { return epoch_seconds(jobs.submit[job]) / kHour; };
  EXPECT_GT(share_of(jobs, [&](JobId job) { return hour(job) % 24 >= 9 && hour(job) % 24 < 17; }),
            0.45);
  EXPECT_LT(share_of(jobs, [&](JobId job) { return hour(job) / 24 % 7 >= 5; }), 0.23);
  const auto repeats = [&](JobId job) {
    const JobId before{std::max(index(job), 1U) - 1};
    return jobs.assoc[job] == jobs.assoc[before] && jobs.nodes[job] == jobs.nodes[before];
  };
  EXPECT_GT(share_of(jobs, repeats), 0.4);
}

TEST_F(Generating, HasAFewHeavyUsersInSeveralGroups) {
  const Workload workload = generate(demo);
  const ShareTree& tree = workload.site.associations.shape();
  EXPECT_EQ(std::ranges::count(tree.is_user, 1), demo.users + 1);
  EXPECT_GT(std::ranges::count(tree.is_user, 0), 4);
  std::vector<std::uint32_t> jobs_of(tree.size());
  for (const AssocId assoc : workload.jobs.assoc) ++jobs_of[index(assoc)];
  std::ranges::sort(jobs_of, std::greater{});
  EXPECT_GT(std::reduce(jobs_of.begin(), jobs_of.begin() + demo.users / 10), demo.jobs / 3);
}

TEST_F(Generating, DependsOnTheSeedAloneAndSaysThatItIsSynthetic) {
  const std::string trace = swf_of({32, 5, 500, 2, 0.8, 1});
  const std::string other = swf_of({32, 5, 500, 2, 0.8, 2});
  EXPECT_TRUE(trace == swf_of({32, 5, 500, 2, 0.8, 1}));
  EXPECT_TRUE(trace.substr(trace.find("\n1 ")) != other.substr(other.find("\n1 ")));
  EXPECT_NE(trace.find("; Note: synthetic"), std::string::npos);
}

TEST_F(Generating, SaysWhyAShapeCannotBeMadeAndWritesNothing) {
  std::ostringstream out;
  const auto refusal_of = [&](const GeneratorShape& shape) {
    return refusal([&] { generate_swf(shape, out); });
  };
  EXPECT_TRUE(is_line_with(refusal_of({256, 5, 10, 365, 0.9, 1}), "give more 'jobs'"));
  EXPECT_TRUE(is_line_with(refusal_of({1, 5, 5000, 1, 0.01, 1}), "give fewer 'jobs'"));
  EXPECT_TRUE(is_line_with(refusal_of({0, 5, 10, 1, 0.9, 1}), "'nodes' is 0"));
  EXPECT_TRUE(is_line_with(refusal_of({8, 5, 4'000'000'000, 1, 0.9, 1}), "'jobs' is 4000000000"));
  EXPECT_TRUE(is_line_with(refusal_of({8, 5, 10, 1, -1, 1}), "the load is -1"));
  EXPECT_EQ(out.str(), "");
}

}  // namespace
}  // namespace fairwarp::testing
