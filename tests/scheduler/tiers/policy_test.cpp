#include "scheduler/tiers/policy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "host/workload/trace_machine.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "tests/scheduler/laws.hpp"

namespace fairwarp::tiers {
namespace {

using std::chrono::hours;

/// Times are hours. Jobs are numbered from 1, in the order given, which is that of submission.
struct TierJob {
  /// `n` and `m` have the usual allowances, `v` only Overflow, `o` none, and `a` administers.
  char user;
  int submit;
  int run;
  bool is_resumable = false;
  /// 0 is the run time, and -1 none.
  int limit = 0;
  std::uint32_t workers = 1;
  /// Compatible workers, from the first. 0 is all.
  std::uint32_t only_first = 0;
};

class TierCase {
 public:
  TierCase(std::uint32_t workers, const std::vector<TierJob>& jobs) {
    Site& site = workload.site;
    const Cluster cluster{workers, 1};
    cluster.install(site);
    for (const TierJob& job : jobs) {
      Request request = cluster.request_for(job.workers);
      if (job.only_first > 0) {
        request.excluded_nodes = {{NodeId{job.only_first}, workers - job.only_first}};
      }
      workload.jobs.add(
          {.number = static_cast<std::int64_t>(workload.jobs.size()) + 1,
           // The allowance is the person's, across associations.
           .assoc = site.associations.add_user(std::string(1, job.user), kRootAssoc),
           .request = site.requests.add(request),
           .time_limit = job.limit < 0 ? kUnlimitedTime : hours{std::max(job.run, job.limit)},
           .submit = Instant{hours{job.submit}},
           .details = SharedDetails(JobDetails{.is_resumable = job.is_resumable})},
          {.run_time = hours{job.run}, .procs = job.workers, .nodes = job.workers});
    }
  }

  TierCase& set(const std::string& key, const std::string& value) {
    scenario.settings.push_back({key, value});
    return *this;
  }

  /// Each run as `job:start-end`, with its state unless it completed, by job and start.
  std::string schedule() const {
    std::string fast = schedule_on(Backend::kCpu);
    EXPECT_EQ(fast, schedule_on(Backend::kReference));
    return fast;
  }

  /// Each unfinished job's tier then, and a running Opportunistic job's protection.
  std::string state_at(Duration time) const {
    constexpr std::array kProtections{"", "/protected", "/preemptible", "/off"};
    Simulation simulation(workload, scenario, {});
    while (simulation.loop().next_second() <= Instant{time}) simulation.step();
    const auto& policy = dynamic_cast<const TierPolicy&>(simulation.policy());
    std::vector<std::string> words;
    for (std::uint32_t i = 0; i < workload.jobs.size(); ++i) {
      const JobId job{i};
      if (policy.is_being_saved(job)) {
        words.emplace_back("saving");
      } else if (policy.phase(job) == SlotPolicy::Phase::kWaiting) {
        words.push_back(fmt::format("({})", tier_name(policy.tier(job))));
      } else if (policy.phase(job) == SlotPolicy::Phase::kRunning) {
        words.push_back(std::string(tier_name(policy.tier(job))) +
                        kProtections[static_cast<int>(policy.protection(job, Instant{time}))]);
      }
    }
    return fmt::to_string(fmt::join(words, " "));
  }

  Workload workload;
  Scenario scenario{.policy = "tiers",
                    .settings = {{"users.o.normal", "0"},
                                 {"users.o.overflow", "0"},
                                 {"users.v.normal", "0"},
                                 {"users.a", "administrator"}}};

 private:
  std::string schedule_on(Backend backend) const {
    Simulation simulation(workload, scenario, {.backend = backend});
    std::vector<Run> runs;
    while (!simulation.done()) std::ranges::copy(simulation.step(), std::back_inserter(runs));
    std::ranges::stable_sort(runs, {}, &Run::job);
    std::vector<std::string> words;
    for (const Run& run : runs) {
      std::string& word = words.emplace_back(fmt::format("{}:", index(run.job) + 1));
      const auto hour = [](Instant at) { return static_cast<double>(epoch_seconds(at)) / 3600; };
      if (run.has_run()) word += fmt::format("{}-{}", hour(run.during.begin), hour(run.during.end));
      if (run.ending != Ending::kCompleted) word += ending_name(run.ending);
    }
    return fmt::to_string(fmt::join(words, " "));
  }
};

TEST(Tiers, GoByAllowanceRuntimeAndTheResumableFlag) {
  const TierCase site(7, {{'o', 0, 6},
                          {'o', 0, 24},
                          {'o', 0, 48},
                          {'o', 0, 48, true},
                          {'n', 0, 48},
                          {'v', 0, 48},
                          {'o', 0, 2, false, -1}});
  EXPECT_EQ(site.state_at(hours{1}),
            "Opportunistic/protected Opportunistic/protected (Held) Opportunistic/protected Normal "
            "Overflow (Held)");
  // A Held job leaves an idle worker alone, and stops no later job of its owner.
  EXPECT_EQ(site.schedule(), "1:0-6 2:0-24 3:PENDING 4:0-48 5:0-48 6:0-48 7:PENDING");
}

TEST(Tiers, ProtectALongJobForExactlyADay) {
  const TierCase site(1, {{'o', 0, 48, true}});
  EXPECT_EQ(site.state_at(hours{24} - Duration{1}), "Opportunistic/protected");
  EXPECT_EQ(site.state_at(hours{24}), "Opportunistic/preemptible");
}

TEST(Tiers, NeverPreemptAShortJob) {
  EXPECT_EQ(TierCase(1, {{'o', 0, 24, true}, {'a', 1, 1}}).schedule(), "1:0-24 2:24-25");
}

TEST(Tiers, StartByTierAndThenBySubmission) {
  TierCase site(1, {{'n', 0, 9}, {'o', 1, 1}, {'v', 2, 1}, {'m', 3, 1}, {'n', 4, 1}, {'a', 5, 1}});
  EXPECT_EQ(site.schedule(), "1:0-9 2:13-14 3:12-13 4:10-11 5:11-12 6:9-10");
  EXPECT_EQ(site.set("admin_precedence", "false").schedule(),
            "1:0-9 2:13-14 3:12-13 4:9-10 5:10-11 6:11-12");
}

TEST(Tiers, PassOverAJobWithNoCompatibleWorker) {
  EXPECT_EQ(TierCase(2, {{'n', 0, 5}, {'m', 1, 1, false, 0, 1, 1}, {'o', 2, 9}}).schedule(),
            "1:0-5 2:5-6 3:2-11");
}

TEST(Tiers, PreemptOnceProtectionEndsAndProtectEachRunAfresh) {
  const TierCase site(1, {{'o', 0, 60, true}, {'n', 10, 6}, {'n', 31, 1}});
  EXPECT_EQ(site.schedule(), "1:0-24REQUEUED 1:30-54REQUEUED 1:55-67 2:24-30 3:54-55");
}

TEST(Tiers, TestTheWholeRequestAgainstADayAndNotItsRest) {
  const TierCase site(1, {{'o', 0, 40, true}, {'v', 30, 1}});
  EXPECT_EQ(site.schedule(), "1:0-30REQUEUED 1:31-41 2:30-31");
  Simulation simulation(site.workload, site.scenario, {});
  while (simulation.now() < Instant{hours{31}}) simulation.step();
  EXPECT_EQ(dynamic_cast<TierPolicy&>(simulation.policy()).protected_until(JobId{0}),
            Instant{hours{55}});
  EXPECT_EQ(simulation.step().front().grant.value_or(Start::Grant{}).time_limit, hours{10});
}

TEST(Tiers, PreemptOneAtATimeAndTheLongestRunFirst) {
  TierCase site(
      3,
      {{'o', 0, 50, true}, {'o', 0, 50, true}, {'o', 1, 50, true}, {'n', 30, 40}, {'n', 30, 40}});
  site.set("save_seconds", "3600");
  EXPECT_EQ(site.state_at(hours{30}),
            "Opportunistic/preemptible saving Opportunistic/preemptible (Normal) (Normal)");
  EXPECT_EQ(site.schedule(),
            "1:0-31REQUEUED 1:51-70 2:0-30REQUEUED 2:70-90 3:1-51 4:31-71 5:32-72");
}

TEST(Tiers, PreemptOnlyOnAWorkerThatSuits) {
  EXPECT_EQ(TierCase(2, {{'o', 0, 50, true}, {'o', 0, 50, true}, {'n', 30, 1, false, 0, 1, 1}})
                .schedule(),
            "1:0-30REQUEUED 1:31-51 2:0-50 3:30-31");
}

TEST(Tiers, KeepTheFreedWorkerForNobody) {
  TierCase site(1, {{'o', 0, 50, true}, {'v', 30, 1}, {'n', 31, 1}});
  EXPECT_EQ(site.set("save_seconds", "7200").schedule(), "1:0-30REQUEUED 1:34-54 2:33-34 3:32-33");
}

TEST(Tiers, PreemptForNoOpportunisticOrHeldJob) {
  EXPECT_EQ(TierCase(1, {{'o', 0, 50, true}, {'o', 30, 1}, {'o', 30, 30}}).schedule(),
            "1:0-50 2:50-51 3:PENDING");
}

TEST(Tiers, PreemptNoJobThatHasBeenPromoted) {
  TierCase site(2, {{'n', 0, 26}, {'n', 0, 50, true}, {'m', 26, 40}, {'m', 30, 1}});
  site.set("users.n.normal", "1").set("users.n.overflow", "0");
  EXPECT_EQ(site.state_at(hours{25}), "Normal Opportunistic/preemptible");
  EXPECT_EQ(site.schedule(), "1:0-26 2:0-50 3:26-66 4:50-51");
}

TEST(Tiers, PreemptForAJobOfSeveralWorkersOnlyIfOneVictimIsEnough) {
  const std::vector<TierJob> jobs{
      {'o', 0, 50, true}, {'o', 0, 60, true}, {'n', 30, 1, false, 0, 2}};
  EXPECT_EQ(TierCase(2, jobs).schedule(), "1:0-50 2:0-50REQUEUED 2:51-61 3:50-51");
}

TEST(Tiers, EndAJobWhoseSaveFails) {
  TierCase site(1, {{'o', 0, 50, true}, {'n', 30, 1}});
  site.set("save_seconds", "3600").set("save_failure_share", "1");
  EXPECT_EQ(site.schedule(), "1:0-30PREEMPTED 2:31-32");
}

TEST(Tiers, KeepTiersAndClocksWithPreemptionOff) {
  TierCase site(2, {{'o', 0, 50, true}, {'o', 0, 40}, {'o', 20, 20}, {'n', 30, 1}});
  site.set("preemption", "off");
  EXPECT_EQ(site.state_at(hours{30}), "Opportunistic/off (Held) Opportunistic/off (Normal)");
  EXPECT_EQ(site.schedule(), "1:0-50 2:PENDING 3:20-40 4:40-41");
}

TEST(Tiers, GoBackToTheLastSaveWhenAWorkerFails) {
  TierCase site(1, {{'o', 0, 50, true}, {'n', 30, 1}});
  site.workload.outages = {{{{NodeId{0}, 1}}, {Instant{hours{40}}, Instant{hours{42}}}, true}};
  EXPECT_EQ(site.schedule(), "1:0-30REQUEUED 1:31-40REQUEUED 1:42-62 2:30-31");
}

TEST(Tiers, CountProtectionFromTheRecordedStartAfterAWarmStart) {
  TierCase site(1, {{'o', 0, 30, true}, {'n', 21, 1}});
  site.workload.jobs.recorded_start = {Instant{hours{2}}, Instant{hours{32}}};
  site.scenario.from = Instant{hours{20}};
  EXPECT_EQ(site.schedule(), "1:2-26REQUEUED 1:27-33 2:26-27");
}

TEST(Tiers, DrawTheResumableShareOnlyWhereTheWorkloadIsSilent) {
  TierCase site(1, std::vector<TierJob>(1000, {'n', 0, 1}));
  std::fill(site.workload.jobs.details.begin(), site.workload.jobs.details.begin() + 500,
            kNoDetails);
  const auto drawn = [&](const char* seed) {
    const Roster roster({site.workload, {}, {{"resumable_share", "30%"}, {"share_seed", seed}}});
    std::vector<std::uint32_t> jobs;
    for (std::uint32_t job = 0; job < 1000; ++job) {
      if (roster.is_resumable(JobId{job})) jobs.push_back(job);
    }
    return jobs;
  };
  EXPECT_NEAR(static_cast<double>(drawn("1").size()), 150, 35);
  EXPECT_LT(drawn("1").back(), 500);
  EXPECT_NE(drawn("1"), drawn("2"));
}

/// A run is stopped for another only once it has had its protection, and no two are saved at once.
/// Returns how many are.
std::size_t expect_lawful_preemptions(const std::vector<Run>& runs, Duration protection,
                                      Duration save_time) {
  std::vector<Instant> stops;
  for (const Run& run : runs) {
    if (run.ending != Ending::kRequeued && run.ending != Ending::kPreempted) continue;
    EXPECT_EQ(run.priority, priority_of(Tier::kOpportunistic, false));
    EXPECT_GE(run.during.end - run.during.begin, protection);
    EXPECT_TRUE(stops.empty() || run.during.end - stops.back() >= save_time);
    stops.push_back(run.during.end);
  }
  return stops.size();
}

/// A job starts as Normal or Overflow only within its owner's allowances.
void expect_allowances_kept(const std::vector<Run>& runs, const JobTable& jobs,
                            Allowance allowance) {
  for (const Run& run : runs) {
    if (!run.has_run() || run.priority == priority_of(Tier::kOpportunistic, false)) continue;
    const auto earlier =
        std::ranges::count_if(testing::running_at(runs, run.during.begin), [&](const Run* other) {
          return jobs.assoc[other->job] == jobs.assoc[run.job] &&
                 other->during.begin < run.during.begin && other->during.end > run.during.begin;
        });
    const bool is_normal = run.priority == priority_of(Tier::kNormal, false);
    EXPECT_LT(earlier, allowance.normal + (is_normal ? 0 : allowance.overflow));
  }
}

TEST(Tiers, KeepTheLawsOnRandomSites) {
  std::size_t preemptions = 0;
  for (std::uint64_t seed = 1; seed <= testing::seeds(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const Allowance allowance{random.below(3), random.below(2)};
    const Duration save_time{random.chance(0.5) ? 0 : random.between(1, 300)};
    testing::RandomCase input = testing::random_site(seed, 80);
    input.scenario = {
        .policy = "tiers",
        .settings = {{"roles.postgraduate.normal", std::to_string(allowance.normal)},
                     {"roles.postgraduate.overflow", std::to_string(allowance.overflow)},
                     {"protected_hours", "0.05"},
                     {"save_seconds", std::to_string(save_time.count())},
                     {"save_failure_share", "0.2"},
                     {"resumable_share", "0.8"}}};
    const auto runs = testing::expect_laws_on_both_paths(input);
    expect_allowances_kept(runs, input.workload.jobs, allowance);
    if (input.workload.outages.empty()) {
      preemptions += expect_lawful_preemptions(runs, std::chrono::minutes{3}, save_time);
    }
  }
  EXPECT_GT(preemptions, testing::seeds(40) / 2) << "the cases should reach preemption";
}

}  // namespace
}  // namespace fairwarp::tiers
