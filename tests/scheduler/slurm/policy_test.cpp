#include "scheduler/slurm/simulated/policy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "host/text/input_error.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"
#include "tests/scheduler/laws.hpp"
#include "tests/scheduler/schedules.hpp"

namespace fairwarp::slurm {
namespace {

using testing::Schedule;
using testing::workload_of;
using Times = std::vector<std::int64_t>;

/// The reference's schedule, after checking that the fast path gives the same.
Schedule schedule_of(const Workload& workload, const std::vector<Setting>& settings = {},
                     const std::string& version = {}) {
  const auto run = [&](Backend backend) {
    return testing::simulate(workload, *make_policy({workload, {backend}, settings, version}));
  };
  Schedule schedule = run(Backend::kReference);
  EXPECT_TRUE(testing::is_lawful(workload, schedule));
  EXPECT_TRUE(testing::are_equal(run(Backend::kCpu), schedule));
  return schedule;
}

Times starts_of(const Workload& workload, const std::vector<Setting>& settings = {}) {
  return testing::start_times(schedule_of(workload, settings));
}

TEST(SlurmPolicy, ASubmissionWaitsForTheDelaySinceTheLastPass) {
  const Workload workload =
      workload_of(9, {{10, 1, 500, 500}, {11, 1, 500, 500}, {61, 1, 500, 500}, {119, 1, 9, 9}});
  EXPECT_EQ(starts_of(workload), (Times{10, 13, 63, 119}));
  EXPECT_EQ(starts_of(workload, {{"batch_sched_delay", "0"}}), (Times{10, 11, 61, 119}));
  // Backfill at 30 and 90, and the timer at 120, come sooner than the delay.
  EXPECT_EQ(starts_of(workload, {{"batch_sched_delay", "100"}}), (Times{30, 30, 90, 120}));
}

TEST(SlurmPolicy, AnOrderGivesPrioritiesAtSubmissionAndInEachPeriod) {
  const auto starts_under = [](const Workload& workload, const std::string& order) {
    const auto run = [&](Backend backend) {
      return testing::simulate(workload, *make_policy({workload, {backend}, {}, {}, order}));
    };
    EXPECT_TRUE(testing::are_equal(run(Backend::kCpu), run(Backend::kReference)));
    return testing::start_times(run(Backend::kCpu));
  };
  const auto behind_a_run_of = [](std::int64_t run) {
    return workload_of(1, {{10, 1, run, 600}, {20, 1, 60, 600}, {30, 1, 60, 60}});
  };
  EXPECT_EQ(starts_under(behind_a_run_of(100), "-limit"), (Times{10, 170, 110}));
  // Both waits count as 0 until the period ends at 300.
  EXPECT_EQ(starts_under(behind_a_run_of(100), "wait / limit"), (Times{10, 110, 170}));
  EXPECT_EQ(starts_under(behind_a_run_of(300), "wait / limit"), (Times{10, 370, 310}));

  Workload two_users = behind_a_run_of(400);
  two_users.jobs.assoc[JobId{2}] = two_users.site.associations.add_user("idle", kRootAssoc, 1);
  EXPECT_EQ(starts_under(two_users, "fairshare"), (Times{10, 470, 410}));
}

TEST(SlurmPolicy, AnEndStartsTheNextJobAtOnceUnlessDeferred) {
  const Workload workload = workload_of(1, {{10, 1, 51, 60}, {10, 1, 5, 60}});
  EXPECT_EQ(starts_of(workload), (Times{10, 61}));
  EXPECT_EQ(starts_of(workload, {{"SchedulerParameters", "defer"}}), (Times{10, 63}));
}

TEST(SlurmPolicy, AnEventPassAdmitsOneJobMoreThanItsDepth) {
  const Workload workload = workload_of(9, std::vector<testing::JobSpec>(4, {10, 1, 500, 500}));
  EXPECT_EQ(starts_of(workload, {{"default_queue_depth", "2"}, {"bf_interval", "-1"}}),
            (Times{10, 10, 10, 60}));
  EXPECT_EQ(starts_of(workload, {{"sched_max_job_start", "1"}, {"bf_max_job_start", "2"}}),
            (Times{10, 30, 30, 60}));
}

TEST(SlurmPolicy, OnlyBackfillPassesABlockedJob) {
  const Workload workload = workload_of(2, {{5, 1, 900, 900}, {10, 2, 60, 60}, {15, 1, 60, 60}});
  const Schedule schedule = schedule_of(workload);
  EXPECT_EQ(testing::start_times(schedule), (Times{5, 905, 30}));
  EXPECT_FALSE(schedule[JobId{1}].backfilled);
  EXPECT_TRUE(schedule[JobId{2}].backfilled);
  EXPECT_EQ(starts_of(workload, {{"SchedulerType", "sched/builtin"}}), (Times{5, 905, 965}));
}

TEST(SlurmPolicy, AUserWhoHasRunGoesBehindOneWhoHasNot) {
  const Workload workload =
      workload_of(1, {{5, 1, 1000, 1000, 0}, {10, 1, 10, 60, 0}, {20, 1, 10, 60, 1}});
  const Schedule schedule = schedule_of(workload);
  EXPECT_EQ(testing::start_times(schedule), (Times{5, 1015, 1005}));
  // At the refresh at 900 s: ranks 3 and 1 of 3, and ages of 880 and 890 s in a week.
  EXPECT_EQ(schedule[JobId{2}].priority, 100'014);
  EXPECT_EQ(schedule[JobId{1}].priority, 33'348);
  EXPECT_EQ(starts_of(workload, {{"PriorityType", "priority/basic"}}), (Times{5, 1005, 1015}));
  EXPECT_EQ(starts_of(workload, {{"user.u1.Fairshare", "0"}}), (Times{5, 1005, 1015}));
  // All the usage and a third of the shares give 2^-3.
  EXPECT_EQ(schedule_of(workload, {{"PriorityFlags", "NO_FAIR_TREE"}})[JobId{1}].priority, 12'514);
}

TEST(SlurmPolicy, AJobBetweenTwoRefreshesIsFreeUnlessLimitsAreEnforced) {
  const Workload workload = workload_of(1, {{5, 1, 100, 100}, {400, 1, 10, 60}});
  EXPECT_EQ(schedule_of(workload)[JobId{1}].priority, 50'000);
  EXPECT_EQ(schedule_of(workload, {{"AccountingStorageEnforce", "qos"}})[JobId{1}].priority,
            100'000);
}

TEST(SlurmPolicy, SizeAndTresWeightsReachTheScore) {
  const Workload workload = workload_of(4, {{5, 1, 10, 60}});
  const Schedule schedule = schedule_of(workload, {{"PriorityWeightFairshare", "0"},
                                                   {"PriorityWeightJobSize", "400"},
                                                   {"PriorityWeightTRES", "CPU=40,Node=4"}});
  EXPECT_EQ(schedule[JobId{0}].priority, 111);
}

TEST(SlurmPolicy, RefusesBillingThatWouldOverflow) {
  const Workload workload = workload_of(10'000'000, {{5, 1, 10, 60}});
  EXPECT_THROW(make_policy({workload, {}, {{"partition.batch.TRESBillingWeights", "CPU=4e9"}}}),
               InputError);
}

TEST(SlurmPolicy, ShortcutsChangeNoSchedule) {
  const std::array<std::vector<Setting>, 5> variants{{
      {},
      {{"SchedulerParameters", "bf_max_job_test=6,bf_node_space_size=50,bf_window=90"}},
      {{"SchedulerParameters", "bf_resolution=300,bf_interval=47,defer,bf_min_age_reserve=200"}},
      {{"PriorityFlags", "DEPTH_OBLIVIOUS,INCR_ONLY"}, {"PriorityDecayHalfLife", "20"}},
      {{"PriorityCalcPeriod", "1"}, {"bf_max_job_user", "3"}, {"default_queue_depth", "1"}},
  }};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::vector<Setting> settings = variants[seed % variants.size()];
    settings.push_back({"SelectType", seed % 2 == 0 ? "linear" : "cons_tres"});
    schedule_of(testing::random_workload(seed, 40, 150), settings,
                seed % 4 < 2 ? "22.05" : "26.05");
  }
}

/// Compares the tuned path with the reference on random sites, and makes sure that jobs were
/// preempted there with and without exempt and grace times, and for jobs that backfill started.
void expect_shortcuts_to_hold(testing::PreemptionBy rule) {
  std::map<std::string, int> victims{{"at once", 0}, {"exempt", 0}, {"grace", 0}, {"backfill", 0}};
  for (std::uint64_t seed = 1; seed <= testing::seeds(20) && !::testing::Test::HasFailure();
       ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    testing::RandomCase input = testing::random_preempting_site(seed, 100, rule);
    // A failed node requeues its jobs too.
    input.workload.outages.clear();
    const Site& site = input.workload.site;
    const std::vector<Run> runs = testing::expect_laws_on_both_paths(input);
    for (const Run& run : runs) {
      if (run.ending != Ending::kPreempted && run.ending != Ending::kRequeued) continue;
      const Qos& qos = site.qos[run.grant->qos];
      const Duration grace = rule == testing::PreemptionBy::kPartition
                                 ? site.partitions[run.grant->partition].grace_time
                                 : qos.grace_time;
      EXPECT_GE(run.during.end - run.during.begin, qos.preempt_exempt_time + grace);
      ++victims[grace > Duration::zero() ? "grace" : "at once"];
      victims["exempt"] += qos.preempt_exempt_time > Duration::zero() ? 1 : 0;
      victims["backfill"] +=
          std::ranges::any_of(runs,
                              [&](const Run& other) {
                                return other.backfilled && other.during.begin == run.during.end;
                              })
              ? 1
              : 0;
    }
  }
  // Fewer seeds need not meet every case.
  if (testing::seeds(20) < 20) return;
  for (const auto& [kind, count] : victims) EXPECT_GE(count, 10) << kind;
}

TEST(SlurmPolicy, ShortcutsChangeNoPreemptionByPartition) {
  expect_shortcuts_to_hold(testing::PreemptionBy::kPartition);
}

TEST(SlurmPolicy, ShortcutsChangeNoPreemptionByQos) {
  expect_shortcuts_to_hold(testing::PreemptionBy::kQos);
}

TEST(SlurmPolicy, ShortcutsChangeNoPreemptionWithinAQos) {
  expect_shortcuts_to_hold(testing::PreemptionBy::kPriorityWithinQos);
}

TEST(ConfiguredTree, StoresSiblingsAsTheReleaseDoes) {
  AssociationTree names;
  for (const char* name : {"bz", "b", "b_x", "B1", "b-x"}) names.add_account(name, kRootAssoc);
  const auto stored = [&](const char* version) {
    const ShareTree tree = configured_tree(Config(release_of(version)), names);
    std::map<std::uint32_t, std::string> by_order;
    for (std::uint32_t i = 2; i < tree.size(); ++i) {
      by_order[tree.stored_order[AssocId{i}]] = names.name(AssocId{i});
    }
    std::string text;
    for (const auto& [order, name] : by_order) text += name + ' ';
    return text;
  };
  EXPECT_EQ(stored("23.02"), "b-x B1 b_x b bz ");
  EXPECT_EQ(stored("23.11"), "b-x b B1 bz b_x ");
}

}  // namespace
}  // namespace fairwarp::slurm
