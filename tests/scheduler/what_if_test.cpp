#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "host/text/input_error.hpp"
#include "scheduler/simulation/scenarios/arrivals.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"
#include "scheduler/simulation/scenarios/job_match.hpp"
#include "scheduler/simulation/scenarios/rewrite.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::testing {
namespace {

/// Job 3 is of ann in science > physics, who may use only the QOS normal, and has two GPUs a node.
Workload three_jobs() {
  Workload workload =
      workload_of(8, {{100, 1, 50, 600}, {200, 2, 7'000, 14'400, 1}, {400, 4, 60, 20'000}});
  Site& site = workload.site;
  const AssocId science = site.associations.add_account("science", kRootAssoc);
  site.associations.edit_rules(science).qos = {{QosId{0}}};
  workload.jobs.assoc.back() =
      site.associations.add_user("ann", site.associations.add_account("physics", science));
  Request request = site.requests[workload.jobs.request.back()];
  request.gres_per_node.at(site.tres.add("gres/gpu:a100")) = 2;
  workload.jobs.request.back() = site.requests.add(request);
  return workload;
}

std::string notices_of_rewrite(Workload& workload, const std::string& rule) {
  std::string notices;
  rewrite_jobs(workload, rule, [&](std::string_view line) { (notices += line) += '\n'; });
  return notices;
}

TEST(Durations, AreReadWithAnyUnitButNotWithout) {
  for (const char* text :
       {"90m", "1.5h", "1h30m", "1 h 30 min", "5400 Seconds", "1:30:00", "0-1:30"}) {
    EXPECT_EQ(read_duration(text), Duration{5'400}) << text;
  }
  for (const char* text : {"90", "", "h", "-1h", "1x", "1h30", "200y", "nan s", "inf s"}) {
    EXPECT_THROW(read_duration(text), InputError) << text;
  }
}

TEST(Rewrite, MatchesTheJobsThatMeetEveryCondition) {
  const Workload workload = three_jobs();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"all", "123"},
      {"time_limit<=4h", "12"},
      {"TimeLimit < 4:00:00", "1"},
      {"time_limit<=4h and nodes>1", "2"},
      {"run_time>=1m, cpus!=2", "3"},
      {"user=u1,ANN", "23"},
      {"user!=u1|ann", "1"},
      {"account==science", "3"},
      {"partition=batch && qos='normal'", "123"},
      {"gpus=8", "3"},
      {"job_id>2", "3"},
      {"submit<1970-01-01T00:03:20", "1"},
      {"user=nobody", ""},
  };
  for (const auto& [conditions, expected] : cases) {
    const RewriteRule rule = read_rewrite_rule(conditions + ": nice=1", LocalTime("UTC"));
    std::string found;
    for (const JobId job : matching_jobs(workload, rule.conditions)) {
      found += std::to_string(workload.jobs.number[job]);
    }
    EXPECT_EQ(found, expected) << conditions;
  }
}

TEST(Rewrite, RefusesWhatItCannotBeSureOf) {
  for (const char* rule :
       {"qos=short", "all:", "size>1: qos=a", "time_limit<240: qos=a", "user<a: qos=a",
        "nodes=1,2: qos=a", "nodes=1 or nodes=2: qos=a", "user=a nodes=1: qos=a", "all: user=a",
        "all: qos=", "all: qos*=2", "all: time_limit=0", "all: run_time*=0", "nodes: qos=a"}) {
    EXPECT_THROW(read_rewrite_rule(rule, LocalTime("UTC")), InputError) << rule;
  }
}

TEST(Rewrite, LetsAnAssociationUseItsNewQosAndSaysSo) {
  Workload workload = three_jobs();
  workload.site.partitions.front().qos_access.denied = {"wide"};
  EXPECT_EQ(
      notices_of_rewrite(workload, "nodes>1: qos=Wide"),
      "there is no QOS 'Wide'; it is created\n"
      "the rewrite 'nodes>1: qos=Wide' matches 2 of 3 jobs; associations that lacked QOS wide "
      "and are given it: 1; partition batch does not allow QOS wide, which "
      "partition.batch.AllowQos=ALL changes\n");
  const Site& site = workload.site;
  EXPECT_EQ(site.requests[workload.jobs.request.front()].qos, std::vector{QosId{0}});
  EXPECT_EQ(site.requests[workload.jobs.request.back()].qos, std::vector{QosId{1}});
  EXPECT_EQ(site.associations.inherited(workload.jobs.assoc.back(), &AssociationRules::qos),
            (std::vector{QosId{0}, QosId{1}}));
}

TEST(Rewrite, MovesJobsToAnotherAccountAndPartition) {
  Workload workload = three_jobs();
  notices_of_rewrite(workload, "user=u0,ann: account=physics, partition=new,batch");
  const AssociationTree& tree = workload.site.associations;
  EXPECT_EQ(tree.name(workload.jobs.assoc.front()), "u0");
  EXPECT_EQ(tree.account_of(workload.jobs.assoc.front()), "physics");
  EXPECT_EQ(workload.jobs.assoc.back(), three_jobs().jobs.assoc.back());
  EXPECT_EQ(workload.site.requests[workload.jobs.request.front()].partitions,
            (std::vector{PartitionId{1}, PartitionId{0}}));
}

TEST(Rewrite, KillsAJobAtItsNewLimit) {
  Workload workload = three_jobs();
  notices_of_rewrite(workload, "all: time_limit*=0.25, run_time*=2");
  EXPECT_EQ(workload.jobs.facts(JobId{0}).run_time, Duration{100});
  EXPECT_EQ(workload.jobs.facts(JobId{0}).ending, Ending::kCompleted);
  EXPECT_EQ(workload.jobs.facts(JobId{1}).run_time, Duration{3'600});
  EXPECT_EQ(workload.jobs.facts(JobId{1}).ending, Ending::kTimeout);
}

TEST(Load, ScalesEveryTimeAfterTheOriginAndKeepsTheHistoryBeforeIt) {
  Workload workload = three_jobs();
  JobTable& jobs = workload.jobs;
  jobs.recorded_start = {at_second(150), at_second(250), at_second(450)};
  jobs.eligible.back() = at_second(600);
  jobs.set_details(JobId{2}, {.cancel = at_second(1'000)});
  workload.outages = {{.during = {at_second(300), kNever}}};
  scale_arrivals(workload, at_second(200), 2);
  EXPECT_EQ(jobs.submit, (decltype(jobs.submit){at_second(100), at_second(200), at_second(300)}));
  EXPECT_EQ(jobs.recorded_start, (decltype(jobs.submit){at_second(150), kNever, kNever}));
  EXPECT_EQ(jobs.eligible.back(), at_second(400));
  EXPECT_EQ(jobs.details_of(JobId{2}).cancel, at_second(600));
  EXPECT_EQ(workload.outages.front().during, (Interval{at_second(250), kNever}));
}

TEST(Jitter, MovesJobsALittleAndKeepsEachUsersOrder) {
  const Workload original = random_workload(1, 16, 300);
  const Duration most{20};
  Workload workload = original;
  jitter_arrivals(workload, original.jobs.submit.front(), most, 7);
  EXPECT_NE(workload.jobs.submit, original.jobs.submit);
  EXPECT_TRUE(std::ranges::is_sorted(workload.jobs.submit));
  EXPECT_GE(workload.jobs.submit.front(), original.jobs.submit.front());
  std::map<AssocId, std::int64_t> last_number;
  for (std::size_t i = 0; i < workload.jobs.size(); ++i) {
    const Submission job = workload.jobs.submission(id_at<JobId>(i));
    EXPECT_LE(abs(job.submit - original.jobs.submit[id_at<JobId>(job.number - 1)]), most);
    EXPECT_LT(std::exchange(last_number[job.assoc], job.number), job.number);
  }
}

TEST(Failures, ComeAtTheRateAskedForAndByTheSeed) {
  const auto outages_by = [](std::uint32_t seed, Duration mtbf) {
    Workload workload = workload_of(100, {{0, 1, 1'000'000, 1'000'000}});
    add_failures(workload, at_second(0), {mtbf, Duration{60}}, seed);
    return workload.outages;
  };
  const Duration mtbf{100'000};
  const std::vector<Outage> outages = outages_by(1, mtbf);
  // Three standard deviations.
  EXPECT_NEAR(static_cast<double>(outages.size()), 1'000, 95);
  EXPECT_EQ(outages.back().during.end - outages.back().during.begin, Duration{60});
  EXPECT_EQ(outages_by(1, mtbf).back().during, outages.back().during);
  EXPECT_NE(outages_by(2, mtbf).back().during, outages.back().during);
  EXPECT_THROW(outages_by(1, Duration{99}), InputError);
}

}  // namespace
}  // namespace fairwarp::testing
