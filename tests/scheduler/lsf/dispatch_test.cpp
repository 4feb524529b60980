#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/formats/lsf/config_files.hpp"
#include "host/workload/trace_machine.hpp"
#include "scheduler/lsf/dispatcher.hpp"
#include "scheduler/lsf/shares/share_tables.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

using Times = std::vector<std::int64_t>;

/// Its user and its queue have names of one letter.
struct LsfJob {
  char user = 'u';
  char queue = 'A';
  std::uint32_t slots = 1;
  std::int64_t run_time = 100;
  std::int64_t submit = 0;
  std::int64_t limit = run_time;
  JobDetails details{};
};

std::string queue_text(char name, const std::string& keys = "") {
  return std::string("Begin Queue\nQUEUE_NAME = ") + name + "\n" + keys + "\nEnd Queue\n";
}

std::string table_text(const std::string& section, const std::string& rows) {
  return "Begin " + section + "\n" + rows + "\nEnd " + section + "\n";
}

std::vector<LsfJob> jobs_of_users(std::string_view users) {
  std::vector<LsfJob> jobs;
  for (const char user : users) jobs.push_back({user});
  return jobs;
}

/// Unless a test says otherwise, cycles are 10 s apart and hosts never rest.
class LsfDispatch : public InputFiles {
 protected:
  void begin(const std::string& config, const std::vector<LsfJob>& jobs) {
    lsf::LsfRules rules{.parameters = {.mbd_sleep_time = Duration{10}, .accept_interval = 0}};
    lsf::read_config_file(write(config, "lsb.queues"), rules, notify);
    Workload workload;
    Site& site = workload.site;
    for (const lsf::QueueRules& queue : rules.queues)
      site.partitions.push_back({.name = queue.name});
    machine.install(site);
    site.other_rules.emplace_back(rules);
    for (const LsfJob& job : jobs) {
      const Request sized{.partitions = {id_at<PartitionId>(job.queue - 'A')},
                          .qos = {QosId{0}},
                          .cpus = job.slots};
      workload.jobs.add({.number = std::ssize(workload.jobs.number) + 1,
                         .assoc = site.associations.add_user({job.user}, kRootAssoc),
                         .request = site.requests.add(sized),
                         .time_limit = Duration{job.limit},
                         .submit = at_second(job.submit),
                         .details = SharedDetails(job.details)},
                        {.run_time = Duration{job.run_time},
                         .procs = job.slots,
                         .recorded_start = at_second(job.submit)});
    }
    jobs_ = jobs;
    runs.assign(jobs.size(), {});
    simulation.emplace(std::move(workload), scenario, Execution{.verify = true, .notify = notify});
  }

  void run_until(Instant moment) {
    while (!simulation->done() && simulation->loop().next_second() <= moment) {
      for (const fairwarp::Run& run : simulation->step()) runs[index(run.job)] = run;
    }
  }

  /// -1 for a job that never starts.
  Times starts(const std::string& config, const std::vector<LsfJob>& jobs) {
    begin(config, jobs);
    run_until(kNever);
    Times times;
    for (const auto& run : runs)
      times.push_back(run.has_run() ? epoch_seconds(run.during.begin) : -1);
    return times;
  }

  /// All start in one cycle, each on the next host.
  std::string order(const std::string& config, const std::vector<LsfJob>& jobs,
                    char LsfJob::* letter = &LsfJob::user) {
    machine = {static_cast<std::uint32_t>(jobs.size()), 1};
    EXPECT_EQ(starts(config, jobs), Times(jobs.size(), 0));
    std::string letters(jobs.size(), '?');
    for (const auto& run : runs)
      letters[index(run.nodes.at(0).first)] = jobs_[index(run.job)].*letter;
    return letters;
  }

  lsf::Dispatcher& policy() { return dynamic_cast<lsf::Dispatcher&>(simulation->policy()); }

  lsf::ShareAccountRow best_account_at(std::int64_t second) {
    run_until(at_second(second));
    const auto& accounts = policy().layout().fairshares.back().accounts;
    return lsf::share_tables(accounts, at_second(second)).front().rows.at(0);
  }

  Cluster machine{4, 1};
  Scenario scenario{.policy = "lsf"};
  std::optional<Simulation> simulation;
  std::vector<fairwarp::Run> runs;
  const std::string equal_shares = "FAIRSHARE = USER_SHARES[[default, 1]]\n";

 private:
  std::vector<LsfJob> jobs_;
};

TEST_F(LsfDispatch, ServesQueuesOfEqualPriorityAsTheManualDoes) {
  const std::vector<LsfJob> jobs{{'u', 'C'}, {'u', 'B'}, {'u', 'A'}, {'u', 'B'}, {'u', 'A'}};
  const auto with_fairshare_in = [&](std::string_view shared) {
    std::string config;
    for (const char name : {'A', 'B', 'C'}) {
      config += queue_text(name, shared.find(name) != std::string_view::npos ? equal_shares : "");
    }
    return order(config, jobs, &LsfJob::queue);
  };
  EXPECT_EQ(with_fairshare_in(""), "CBABA");
  EXPECT_EQ(with_fairshare_in("ABC"), "AABBC");
  EXPECT_EQ(with_fairshare_in("B"), "CAABB");
  EXPECT_EQ(with_fairshare_in("A"), "AACBB");
  EXPECT_EQ(order(queue_text('A') + queue_text('B', "PRIORITY = 2") + queue_text('C'), jobs,
                  &LsfJob::queue),
            "BBCAA");
}

TEST_F(LsfDispatch, RanksAgainAfterEachDispatchAndGivesATieToTheOldestJob) {
  const std::string config = queue_text('A', "FAIRSHARE = USER_SHARES[[X, 5] [Y, 2]]");
  EXPECT_EQ(order(config, jobs_of_users("YYXXXXX")), "XXYXXYX");
  EXPECT_EQ(order(config, jobs_of_users("XXXXXYY")), "XXYXXXY");
  std::vector<std::uint32_t> priorities;
  priorities.reserve(runs.size());
  for (const auto& run : runs) priorities.push_back(run.priority.value_or(0));
  EXPECT_EQ(priorities, (std::vector<std::uint32_t>{1667, 833, 556, 417, 333, 667, 333}));
}

TEST_F(LsfDispatch, MakesAccountsAsEachKindOfEntrySays) {
  const std::string groups =
      table_text("UserGroup", "GROUP_NAME GROUP_MEMBER\nsub (b)\ngrp (a sub)\nrest (all ~grp)");
  const auto under = [&](const std::string& shares) {
    return order(groups + queue_text('A', "FAIRSHARE = " + shares), jobs_of_users("aabbccdd"));
  };
  EXPECT_EQ(under("[default, 1]"), "abcdabcd");
  EXPECT_EQ(under("[others, 1]"), "aabbccdd");
  EXPECT_EQ(under("[grp, 1] [others, 1]"), "acacbdbd");
  EXPECT_EQ(under("[grp, 1] [rest, 1]"), "acacbdbd");
  EXPECT_EQ(under("[grp@, 1] [others, 1]"), "abcabcdd");
  EXPECT_EQ(under("[d, 3] [default, 1]"), "ddabcabc");
}

TEST_F(LsfDispatch, ComparesPrioritiesOnlyAmongSiblings) {
  const std::string config =
      table_text("UserGroup",
                 "GROUP_NAME GROUP_MEMBER USER_SHARES\n"
                 "theory (a b) ()\nphysics (c theory) ([c, 100] [theory, 300])") +
      queue_text('A', "FAIRSHARE = USER_SHARES[[physics, 2] [default, 1]]");
  // Physics has 2/3, 2/6, 2/9, 2/12 and 2/15 against 1/3 and 1/6. Within it, c draws level at 3.
  EXPECT_EQ(order(config, jobs_of_users("cbaaazz")), "bazcaza");
}

TEST_F(LsfDispatch, ReachesAUserThroughAnyGroupUnlessTheJobNamesOne) {
  const std::string config =
      table_text("UserGroup", "GROUP_NAME GROUP_MEMBER\nbig (a)\nsmall (a)") +
      queue_text('A', "FAIRSHARE = [big, 5] [small, 1] [b, 2]");
  EXPECT_EQ(order(config, {{'b'}, {'a'}}), "ab");
  EXPECT_EQ(order(config, {{'b'}, {.user = 'a', .details = {.group = "small"}}}), "ba");
}

TEST_F(LsfDispatch, OrdersAnAccountsJobsByTheirOwnPriority) {
  EXPECT_EQ(order(queue_text('A'), {{'a'}, {.user = 'b', .details = {.user_priority = 9}}}), "ba");
}

TEST_F(LsfDispatch, SharesAccountsAcrossQueuesAndHostPartitions) {
  const std::vector<LsfJob> jobs{{'a', 'B'}, {'a', 'A'}, {'a', 'A'}, {'b', 'B'}};
  const std::string leader = equal_shares + "PRIORITY = 9\nFAIRSHARE_QUEUES = B\n";
  EXPECT_EQ(order(queue_text('A', leader) + queue_text('B'), jobs), "abaa");
  EXPECT_EQ(order(queue_text('A', leader) + queue_text('B'), jobs, &LsfJob::queue), "ABAB");
  EXPECT_EQ(order(queue_text('A', leader + "DISPATCH_ORDER = QUEUE") + queue_text('B'), jobs),
            "aaba");
  const std::string partition =
      table_text("HostPartition", "HPART_NAME = p\nHOSTS = all\nUSER_SHARES = [default, 1]");
  EXPECT_EQ(order(partition + queue_text('A') + queue_text('B'), jobs), "abaa");
}

TEST_F(LsfDispatch, ChargesRunTimeAsTheSettingsSay) {
  const std::vector<LsfJob> jobs{{'u', 'A', 2, 4 * 3600L}};
  const std::string keys =
      equal_shares + "CPU_TIME_FACTOR = 0\nRUN_TIME_FACTOR = 1\nRUN_JOB_FACTOR = 0\n";
  begin(queue_text('A', keys + "COMMITTED_RUN_TIME_FACTOR = 1"), jobs);
  for (const int second : {0, 3600, 14'399}) EXPECT_EQ(best_account_at(second).priority, 0.25);
  EXPECT_EQ(best_account_at(14'400).priority, 100);

  begin(queue_text('A', keys + "RUN_TIME_PER_SLOT = Y"), jobs);
  EXPECT_EQ(best_account_at(3600).priority, 0.5);

  begin(queue_text('A', keys + "ENABLE_HIST_RUN_TIME = Y"), jobs);
  EXPECT_EQ(best_account_at(3600).priority, 1);
  EXPECT_EQ(best_account_at(4 * 3600L).priority, 0.25);
  EXPECT_FLOAT_EQ(best_account_at(9 * 3600L).priority, 2.5);

  // 5 h / ln 10 * (1 - 10^-0.8) is 1.82732 h.
  begin(queue_text('A', keys + "ENABLE_HIST_RUN_TIME = Y\nRUN_TIME_DECAY = Y"), jobs);
  const ShareUsage used = best_account_at(4 * 3600L).usage;
  EXPECT_NEAR(used.hist_seconds / 3600, 1.82732, 1e-5);
  EXPECT_NEAR(used.cpu.seconds / 3600, 2 * 1.82732, 2e-5);
}

TEST_F(LsfDispatch, HasTheSameUsageAfterAWarmStart) {
  const std::vector<LsfJob> jobs{{'u', 'A', 2, 3000}, {'u', 'A', 1, 9000}};
  const std::string config = queue_text('A', equal_shares + "ENABLE_HIST_RUN_TIME = Y");
  begin(config, jobs);
  const float cold = best_account_at(8000).priority;
  scenario.from = at_second(5000);
  begin(config, jobs);
  EXPECT_FLOAT_EQ(best_account_at(8000).priority, cold);
}

TEST_F(LsfDispatch, StartsJobsOnlyInCyclesAndLetsHostsRest) {
  machine = {1, 4};
  const std::vector<LsfJob> jobs(3, {.submit = 1});
  EXPECT_EQ(starts(queue_text('A'), jobs), (Times{10, 10, 10}));
  scenario.settings = {{"job_accept_interval", "2"}};
  EXPECT_EQ(starts(queue_text('A'), jobs), (Times{10, 30, 50}));
  scenario.settings.push_back({"JOB_SCHEDULING_INTERVAL", "1"});
  EXPECT_EQ(starts(queue_text('A'), jobs), (Times{1, 21, 41}));
}

TEST_F(LsfDispatch, HoldsEachSlotLimit) {
  machine = {2, 4};
  const std::vector<LsfJob> jobs{{'a', 'A', 2}, {'a'}, {'b', 'A', 2}, {'c'}};
  const auto with = [&](const std::string& section, const std::string& rows) {
    return starts(table_text("UserGroup", "GROUP_NAME GROUP_MEMBER\ng (a b)") +
                      table_text(section, rows) + queue_text('A'),
                  jobs);
  };
  EXPECT_EQ(starts(queue_text('A', "QJOB_LIMIT = 4"), jobs), (Times{0, 0, 100, 0}));
  EXPECT_EQ(starts(queue_text('A', "UJOB_LIMIT = 2"), jobs), (Times{0, 100, 0, 0}));
  EXPECT_EQ(starts(queue_text('A', "HJOB_LIMIT = 1"), jobs), (Times{0, 100, 200, 100}));
  EXPECT_EQ(starts(queue_text('A', "PJOB_LIMIT = 0.5"), jobs), (Times{0, 0, 100, 0}));
  EXPECT_EQ(with("User", "USER_NAME MAX_JOBS\ng 3"), (Times{0, 0, 100, 0}));
  EXPECT_EQ(with("User", "USER_NAME MAX_JOBS\ng@ 2"), (Times{0, 100, 0, 0}));
  EXPECT_EQ(with("User", "USER_NAME MAX_JOBS\na 3\ndefault 1"), (Times{0, 0, -1, 0}));
  EXPECT_EQ(with("User", "USER_NAME JL/P\na 0.25"), (Times{0, 100, 0, 0}));
  EXPECT_EQ(with("Host", "HOST_NAME MXJ JL/U\ndefault ! 1"), (Times{0, 100, 0, 0}));
  EXPECT_EQ(with("Host", "HOST_NAME MXJ\nn1 0\ndefault 3"), (Times{0, 0, 100, 100}));
}

TEST_F(LsfDispatch, RefusesWhatBsubWould) {
  const auto reason = [&](const std::string& keys) {
    starts(queue_text('A', keys), {{'u', 'A', 3}});
    return runs.front().reason;
  };
  EXPECT_EQ(reason("USERS = all ~u"), "NotInUSERS");
  EXPECT_EQ(reason("FAIRSHARE = [v, 1]"), "NoShares");
  EXPECT_EQ(reason("RUNLIMIT = 1"), "RUNLIMIT");
  EXPECT_EQ(reason("QJOB_LIMIT = 2"), "QJOB_LIMIT");
  EXPECT_EQ(reason("HOSTS = n[1-2]"), "NotEnoughHosts");
  EXPECT_EQ(reason("HOSTS = n* ~n2"), "");
}

TEST_F(LsfDispatch, ReservesNothingUnlessAskedAndLetsGoInTime) {
  const std::vector<LsfJob> jobs{{'a', 'A', 3, 500}, {'b', 'A', 4}, {'c', 'A', 1, 900}};
  EXPECT_EQ(starts(queue_text('A'), jobs), (Times{0, 900, 0}));
  EXPECT_EQ(starts(queue_text('A', "SLOT_RESERVE = MAX_RESERVE_TIME[51]"), jobs),
            (Times{0, 500, 600}));
  EXPECT_EQ(starts(queue_text('A', "SLOT_RESERVE = MAX_RESERVE_TIME[20]"), jobs),
            (Times{0, 1100, 200}));

  begin(queue_text('A', equal_shares + "SLOT_RESERVE = MAX_RESERVE_TIME[20]"), {jobs[0], jobs[1]});
  EXPECT_EQ(best_account_at(190).reserved, 1);
  EXPECT_FLOAT_EQ(best_account_at(190).priority, 1 / 6.0F);
  EXPECT_EQ(best_account_at(200).reserved, 0);
  EXPECT_EQ(best_account_at(210).reserved, 1);
}

TEST_F(LsfDispatch, BackfillsOnlyWhatEndsBeforeTheReservingJobsStart) {
  const std::string reserving =
      queue_text('A', "PRIORITY = 9\nSLOT_RESERVE = MAX_RESERVE_TIME[99]");
  const std::vector<LsfJob> jobs{{'a', 'A', 3, 500},
                                 {'b', 'A', 4},
                                 {'c', 'B', 1, 50, 0, 501},
                                 {'c', 'B', 1, 200},
                                 {'c', 'B', 1, 300}};
  EXPECT_EQ(starts(reserving + queue_text('B'), jobs), (Times{0, 500, 600, 600, 600}));
  EXPECT_EQ(starts(reserving + queue_text('B', "BACKFILL = Y"), jobs),
            (Times{0, 500, 600, 0, 200}));
  EXPECT_TRUE(runs[3].backfilled && !runs[2].backfilled);
}

TEST_F(LsfDispatch, TellsWhyAJobStartedWhenItDid) {
  machine = {1, 1};
  begin(queue_text('A', equal_shares), {{'a'}, {'a', 'A', 1, 100, 5}, {'b', 'A', 1, 55, 20}});
  policy().follow(JobId{1});
  run_until(kNever);
  const lsf::JobTrace trace = policy().trace().value_or(lsf::JobTrace{});
  using enum lsf::Obstacle;
  EXPECT_EQ(trace.waits,
            (std::map<lsf::Obstacle, Duration>{
                {kNextCycle, Duration{5}}, {kOutranked, Duration{10}}, {kSlots, Duration{140}}}));
  EXPECT_EQ(trace.ended, std::vector{JobId{2}});
  EXPECT_EQ(trace.later_started, 1);
}

TEST_F(LsfDispatch, AimsAtEachAccountsPartOfItsSiblingsShares) {
  begin(queue_text('A', "FAIRSHARE = [a, 3] [idle, 9] [others, 1]"), jobs_of_users("abc"));
  const std::vector<ShareTarget> targets = policy().share_targets();
  ASSERT_EQ(targets.size(), 2);
  EXPECT_EQ(targets[1].name, "A/others");
  EXPECT_EQ(targets[1].fraction, 0.25);
  EXPECT_TRUE(!targets[1].covers(JobId{0}) && targets[1].covers(JobId{2}) &&
              targets[1].among(JobId{0}));
}

}  // namespace
}  // namespace fairwarp::testing
