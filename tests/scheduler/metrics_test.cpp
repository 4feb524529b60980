#include "scheduler/metrics/metrics.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/random.hpp"
#include "scheduler/metrics/starvation.hpp"
#include "scheduler/metrics/target_shares.hpp"
#include "scheduler/metrics/timeline.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::testing {
namespace {

constexpr std::int64_t kNeverSecond = epoch_seconds(kNever);
constexpr std::int64_t kDaySeconds = 86'400;

/// A simulation whose runs are made by hand.
struct HandMade {
  Workload workload;
  std::vector<fairwarp::Run> runs;

  fairwarp::Run& add(std::uint32_t row, std::int64_t start, std::int64_t end,
                     Ending ending = Ending::kCompleted, std::string reason = {}) {
    const JobId job{row};
    const Start::Grant grant{.cpus = workload.jobs.procs[job],
                             .eligible = workload.jobs.eligible[job]};
    return runs.emplace_back() = {{.job = job, .grant = grant},
                                  {at_second(start), at_second(end)},
                                  ending,
                                  std::move(reason)};
  }

  Figures figures() const {
    const Scope scope(workload);
    const ActiveAccounts accounts(workload);
    Metrics metrics(scope, accounts);
    for (const fairwarp::Run& run : runs) metrics.add(run);
    return metrics.figures();
  }
};

TEST(Distribution, GivesThePercentilesOfASortedList) {
  for (const std::uint32_t size : {1, 2, 21, 1023, 1024, 1025, 20'001}) {
    Random random(size);
    Distribution distribution;
    std::vector<double> sorted;
    for (std::uint32_t i = 0; i < size; ++i) {
      const std::int64_t seconds = random.below(1U << random.below(22));
      distribution.add(Duration{seconds});
      sorted.push_back(static_cast<double>(seconds));
    }
    std::ranges::sort(sorted);
    const auto percentile = [&](double part) {
      const double place = part * (size - 1);
      return std::lerp(sorted[static_cast<std::size_t>(place)],
                       sorted[static_cast<std::size_t>(std::ceil(place))],
                       place - std::floor(place));
    };
    SCOPED_TRACE(size);
    EXPECT_EQ(distribution.figures().median_s, percentile(0.5));
    EXPECT_EQ(distribution.figures().p95_s, percentile(0.95));
    EXPECT_EQ(distribution.figures().max_s, sorted.back());
    for (const int most : {0, 100, 100'000}) {
      EXPECT_EQ(distribution.count_up_to(Duration{most}),
                std::ranges::upper_bound(sorted, most) - sorted.begin());
    }
  }
}

TEST(StepSeries, KeepsEachMeanWhenTheEndComesFarLaterThanExpected) {
  Random random(1);
  const Instant begin = at_second(1'003);
  StepSeries series(2, {begin, begin + Duration{2'000}});
  std::vector<Interval> added;
  Instant end = begin;
  for (std::uint32_t i = 1; i <= 300; ++i) {
    const Instant first = begin + Duration{random.below(i * i)};
    added.push_back({first, first + Duration{random.below(5'000)}});
    series.add(1, added.back(), 3);
    end = std::max(end, added.back().end);
  }
  const std::vector<Interval> stretches = series.stretches(end);
  ASSERT_LE(stretches.size(), StepSeries::kMostStretches);
  ASSERT_GT(stretches.size(), StepSeries::kMostStretches / 2);
  EXPECT_EQ((Interval{stretches.front().begin, stretches.back().end}), (Interval{begin, end}));
  EXPECT_EQ(series.means(0, end), std::vector<double>(stretches.size()));
  const std::vector<double> means = series.means(1, end);
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const auto [first, last] = stretches[i];
    Duration held{0};
    for (const Interval each : added) {
      held += std::max(Duration{0}, std::min(each.end, last) - std::max(each.begin, first));
    }
    ASSERT_NEAR(means[i], 3 * in_seconds(held) / in_seconds(last - first), 1e-9) << i;
  }
}

TEST(Metrics, CountsRequeuesAndJobsThatNeverRun) {
  HandMade made{workload_of(4, std::vector<JobSpec>(5, {100, 2, 100, 100}))};
  made.workload.jobs.recorded_start[JobId{0}] = at_second(300);
  made.add(0, 100, 150, Ending::kRequeued);
  made.add(0, 400, 500).grant->eligible = at_second(270);
  made.add(1, kNeverSecond, 170, Ending::kCancelled);
  made.add(2, kNeverSecond, 100, Ending::kRejected, "AssocMaxSubmitJobLimit");
  made.add(3, kNeverSecond, kNeverSecond, Ending::kPending, "PartitionTimeLimit");
  made.add(4, kNeverSecond, kNeverSecond, Ending::kPending, "PartitionTimeLimit");

  const Figures figures = made.figures();
  EXPECT_EQ(figures.span, (Interval{at_second(100), at_second(500)}));
  EXPECT_EQ(figures.all.runs, 2);
  EXPECT_EQ(figures.all.stuck, 3);
  EXPECT_EQ(figures.requeues, 1);
  EXPECT_EQ(figures.all.wait.mean_s, 150);
  EXPECT_EQ(figures.eligible_wait.mean_s, 65);
  EXPECT_EQ(figures.all.mean_bounded_slowdown, (1 + 4) / 2.0);
  EXPECT_EQ(figures.utilization, 2 * 150 / (4 * 400.0));
  EXPECT_EQ(figures.mean_queue_length, (130 + 70) / 400.0);
  ASSERT_TRUE(figures.recorded);
  EXPECT_EQ(figures.recorded->jobs, 1);
  EXPECT_EQ(figures.recorded->recorded.mean_s, 200);
  EXPECT_EQ(figures.recorded->error.mean_s, 100);
  ASSERT_EQ(figures.never_ran.size(), 3);
  EXPECT_EQ(figures.never_ran[0].reason, "PartitionTimeLimit");
  EXPECT_EQ(figures.never_ran[0].examples, (std::vector{JobId{3}, JobId{4}}));
}

TEST(Metrics, AWarmStartCountsEarlierJobsOnlyForWhatTheyStillHold) {
  HandMade made{workload_of(4, {{0, 1, 50, 50}, {0, 4, 200, 200}, {60, 2, 100, 100}})};
  made.workload.warm_start = at_second(100);
  made.add(0, 0, 50);
  made.add(1, 50, 250);
  made.add(2, 250, 350);
  const Figures figures = made.figures();
  EXPECT_EQ(figures.all.runs, 1);
  EXPECT_EQ(figures.all.wait.mean_s, 190);
  EXPECT_EQ(figures.utilization, (4 * 150 + 2 * 100) / (4 * 250.0));
  EXPECT_EQ(figures.mean_queue_length, 150 / 250.0);
}

TEST(Metrics, HasNoFiguresWithoutRuns) {
  const Figures figures = HandMade{workload_of(4, {})}.figures();
  EXPECT_TRUE(std::isnan(figures.all.wait.median_s));
  EXPECT_TRUE(std::isnan(figures.utilization));
  EXPECT_TRUE(starved_groups(figures).empty());
}

TEST(Metrics, CountsGpusOfEveryType) {
  HandMade made{workload_of(4, {{0, 2, 100, 100}})};
  Site& site = made.workload.site;
  site.nodes.kinds.front().gres = {{site.tres.add("gres/gpu:a100"), 4}};
  Request request = site.requests[made.workload.jobs.request.front()];
  request.gres_per_node = {{site.tres.add("gres/gpu"), 3}};
  made.workload.jobs.request.front() = site.requests.add(request);
  made.add(0, 0, 100);
  EXPECT_EQ(made.figures().gpu_utilization, 6 / 16.0);
}

TEST(Starvation, NamesTheJobsAndSizesThatWaitFarLongerOrNeverRun) {
  std::vector<JobSpec> jobs(40, {0, 1, 10, 10});
  jobs.push_back({0, 16, 10, 10});
  jobs.push_back({0, 17, 10, 10});
  HandMade made{workload_of(17, jobs)};
  for (std::uint32_t job = 0; job < 40; ++job) made.add(job, 60, 70);
  made.add(41, kNeverSecond, kNeverSecond, Ending::kPending, "PartitionNodeLimit");
  made.add(40, 2 * kDaySeconds, 2 * kDaySeconds + 10);

  const Figures figures = made.figures();
  EXPECT_EQ(figures.long_waits.count, 1);
  EXPECT_EQ(figures.long_waits.examples, std::vector{JobId{40}});
  const std::vector<StarvedGroup> starved = starved_groups(figures);
  ASSERT_EQ(starved.size(), 2);
  EXPECT_EQ(starved[0].group->name, "17-64 CPUs");
  EXPECT_TRUE(starved[0].is_stuck);
  EXPECT_EQ(starved[1].group->name, "5-16 CPUs");
  EXPECT_NEAR(starved[1].others_mean_wait_s, 60, 1e-6);

  // A job that was held for those days is not starved.
  made.runs.back().grant->eligible = at_second(2 * kDaySeconds);
  EXPECT_EQ(made.figures().long_waits.count, 0);
  EXPECT_EQ(starved_groups(made.figures()).size(), 1);
}

TEST(Starvation, NamesAUserAndATimeLimitThatNoOtherGroupShows) {
  std::vector<JobSpec> jobs(40, {0, 1, 10, 10});
  jobs.push_back({0, 1, 10, 2 * kDaySeconds});
  HandMade made{workload_of(1, jobs)};
  AssociationTree& tree = made.workload.site.associations;
  const AssocId account = tree.add_account("a", kRootAssoc);
  std::ranges::fill(made.workload.jobs.assoc, tree.add_user("u1", account));
  made.workload.jobs.assoc.back() = tree.add_user("u2", account);
  for (std::uint32_t job = 0; job < 40; ++job) made.add(job, 60, 70);
  made.add(40, kDaySeconds, kDaySeconds + 10);

  const Figures figures = made.figures();
  const std::vector<StarvedGroup> starved = starved_groups(figures);
  ASSERT_EQ(starved.size(), 2);
  EXPECT_EQ(starved[0].group->name, "over 24 h");
  EXPECT_EQ(starved[1].group->name, "u2 in a");
}

TEST(TargetShares, TellTheShareUnderContentionFromThatOfTheWholeRun) {
  HandMade made{workload_of(
      4, {{0, 3, 10, 10}, {0, 1, 10, 10}, {0, 1, 10, 10}, {0, 3, 50, 50}, {0, 4, 10, 10}})};
  AssociationTree& tree = made.workload.site.associations;
  const AssocId ours = tree.add_user("ours", kRootAssoc);
  const AssocId theirs = tree.add_user("theirs", kRootAssoc);
  const AssocId outsider = tree.add_user("outsider", kRootAssoc);
  made.workload.jobs.assoc = {ours, theirs, ours, theirs, outsider};
  const auto& owners = made.workload.jobs.assoc;
  const Scope scope(made.workload);
  TargetShares shares(scope, {{"nobody", [](JobId) { return false; }, 0.2},
                              {"ours", [&](JobId job) { return owners[job] == ours; }, 0.8,
                               [&](JobId job) { return owners[job] != outsider; }}});
  shares.add(made.add(0, 0, 10));
  shares.add(made.add(1, 0, 10));
  shares.add(made.add(2, 10, 20));
  shares.add(made.add(3, 10, 60));
  shares.add(made.add(4, 60, 70));

  const std::vector<TargetFigures> figures = shares.figures();
  ASSERT_EQ(figures.size(), 1);
  EXPECT_EQ(figures[0].target_share, 0.8);
  EXPECT_EQ(figures[0].delivered_share, 40 / 200.0);
  EXPECT_EQ(figures[0].contended_share, 30 / 40.0);
  EXPECT_EQ(figures[0].contended_s, 10);
}

TEST(ActiveAccounts, DivideTheMachineAmongThoseWithJobs) {
  Workload workload = workload_of(1, {});
  AssociationTree& tree = workload.site.associations;
  const AssocId science = tree.add_account("science", kRootAssoc, 3);
  const AssocId arts = tree.add_account("arts", kRootAssoc, 1);
  tree.add_user("idle", tree.add_account("idle", kRootAssoc, 50));
  for (const AssocId user :
       {tree.add_user("a", tree.add_account("physics", science, 2)),
        tree.add_user("b", tree.add_account("biology", science, 1)),
        tree.add_user("c", arts, kParentShares), tree.add_user("d", arts, kParentShares)}) {
    workload.jobs.add({.assoc = user}, {});
  }
  std::map<std::string, double> entitled;
  for (const auto& account : ActiveAccounts(workload).accounts) {
    entitled[tree.name(account.assoc)] = account.entitled_share;
  }
  EXPECT_EQ(entitled, (decltype(entitled){{"physics", 0.5}, {"biology", 0.25}, {"arts", 0.25}}));
}

TEST(NodeTimeline, SpreadsAJobOverTheBandsThatItTouches) {
  HandMade made{workload_of(191, {{0, 4, 1, 1}})};
  made.add(0, 0, 1).nodes = {{NodeId{1}, 3}, {NodeId{190}, 1}};
  const Scope scope(made.workload);
  NodeTimeline timeline(scope);
  timeline.add(made.runs.front());
  const std::vector<NodeTimeline::Band> bands = timeline.bands(at_second(2));
  ASSERT_EQ(bands.size(), 96);
  EXPECT_EQ(bands[0].name, "n1 to n2");
  EXPECT_EQ(bands[0].utilization, (std::vector{0.5, 0.0}));
  EXPECT_EQ(bands[1].utilization, (std::vector{1.0, 0.0}));
  EXPECT_EQ(bands[2].utilization, (std::vector{0.0, 0.0}));
  EXPECT_EQ(bands[95].name, "n191");
  EXPECT_EQ(bands[95].utilization, (std::vector{1.0, 0.0}));
}

TEST(FairshareTimeline, AsksThePolicyOnlyNowAndThen) {
  struct Counting : Policy {
    void step(const Events& /*events*/, std::vector<Start>& /*starts*/) override {}
    void take_addition(JobId /*job*/) override {}
    Backend backend() const override { return Backend::kReference; }
    std::span<const double> fairshare() override {
      ++calls;
      return factors;
    }
    std::vector<double> factors{0, 1, 0.25, 0.5};
    int calls = 0;
  } policy;
  const Workload workload = workload_of(1, {{0, 1, 1, 1, 0}, {1'000, 1, 1, 1, 1}});
  const Scope scope(workload);
  const ActiveAccounts accounts(workload);
  FairshareTimeline timeline(scope, accounts);
  for (int second = 0; second < 100'000; ++second) timeline.watch(policy, at_second(second));
  EXPECT_LT(policy.calls, 1'500);
  EXPECT_LE(timeline.times().size(), 256);
  EXPECT_GT(timeline.times().back(), at_second(99'000));
  EXPECT_EQ(timeline.lines().front().factors, std::vector(timeline.times().size(), 0.375));
}

}  // namespace
}  // namespace fairwarp::testing
