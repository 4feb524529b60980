#include "tests/scheduler/laws.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <optional>
#include <string>

#include "host/formats/lsf/keys.hpp"
#include "host/formats/lsf/values.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/lsf/shares/ranking.hpp"

namespace fairwarp::testing {
namespace {

/// For the users a1 to b3 of random_site(), whose accounts a and b serve as Unix groups.
lsf::LsfRules random_lsf_rules(Random& random, const Site& site) {
  const auto maybe = [&](auto& record, double chance, const char* key, const auto& value) {
    if (random.chance(chance)) lsf::set_key(record, key, fmt::format("{}", value));
  };
  const auto some_shares = [&] {
    return std::array{"[default, 1]", "[a@, 2] [others, 3]", "[a, 1] [mixed, 2] [default, 1]",
                      "[mixed, 1] [b, 4]"}[random.below(4)];
  };
  lsf::LsfRules rules;
  rules.user_groups = {{"inner", {{"a2", "b1"}, lsf::read_user_shares("[b1, 3] [default, 1]")}},
                       {"mixed", {{"a1", "inner"}, lsf::read_user_shares("[a1, 1] [inner, 2]")}}};
  maybe(rules.parameters, 1, "MBD_SLEEP_TIME", random.between(100, 300));
  maybe(rules.parameters, 0.7, "JOB_ACCEPT_INTERVAL", random.below(4) / 3 * 2);
  maybe(rules.parameters, 0.3, "HIST_HOURS", random.below(2));
  maybe(rules.parameters, 0.3, "COMMITTED_RUN_TIME_FACTOR", 0.5);
  for (const char* key : {"RUN_TIME_DECAY", "ENABLE_HIST_RUN_TIME", "RUN_TIME_PER_SLOT"}) {
    maybe(rules.parameters, 0.3, key, "Y");
  }
  const std::uint32_t nodes = site.nodes.size();
  for (const Partition& partition : site.partitions) {
    lsf::QueueRules& queue = rules.queues.emplace_back(lsf::QueueRules{.name = partition.name});
    maybe(queue, 0.5, "PRIORITY", random.below(3));
    maybe(queue, 0.7, "FAIRSHARE", some_shares());
    maybe(queue, 0.2, "FAIRSHARE_QUEUES", "all p1");
    maybe(queue, 0.5, "DISPATCH_ORDER", "QUEUE");
    maybe(queue, 0.3, "QJOB_LIMIT", random.between(nodes, 4 * nodes));
    maybe(queue, 0.3, "UJOB_LIMIT", random.between(nodes, 2 * nodes));
    maybe(queue, 0.2, "HJOB_LIMIT", random.between(2, 6));
    maybe(queue, 0.7, random.chance(0.3) ? "RESOURCE_RESERVE" : "SLOT_RESERVE",
          fmt::format("MAX_RESERVE_TIME[{}]", random.between(1, 200)));
    maybe(queue, 0.8, "BACKFILL", "Y");
  }
  maybe(rules.users["default"], 0.3, "MAX_JOBS", random.between(nodes, 3 * nodes));
  maybe(rules.users["b"], 0.3, "MAX_JOBS", random.between(nodes, 3 * nodes));
  maybe(rules.hosts["default"], 0.2, "JL/U", random.between(2, 6));
  if (random.chance(0.3)) {
    rules.host_partitions.push_back({"low", {"n[1-3]"}, lsf::read_user_shares(some_shares())});
  }
  return rules;
}

void expect_slot_limits_held(const Workload& workload, const lsf::LsfRules& rules,
                             std::span<const fairwarp::Run> runs, const fairwarp::Run& run) {
  const JobTable& jobs = workload.jobs;
  const AssociationTree& tree = workload.site.associations;
  const auto slots_where = [&](auto counts) {
    std::uint64_t slots = 0;
    for (const auto* const other : running_at(runs, run.during.begin)) {
      if (counts(*other)) slots += jobs.procs[other->job];
    }
    return slots;
  };
  const auto in_queue = [&](const auto& other) {
    return other.grant->partition == run.grant->partition;
  };
  const auto of_user = [&](const auto& other) {
    return jobs.assoc[other.job] == jobs.assoc[run.job];
  };
  const auto of_b = [&](const auto& other) {
    return tree.account_of(jobs.assoc[other.job]) == "b";
  };
  const lsf::QueueRules& queue = rules.queues[index(run.grant->partition)];
  EXPECT_LE(slots_where(in_queue), queue.slots);
  EXPECT_LE(slots_where([&](const auto& other) { return in_queue(other) && of_user(other); }),
            queue.slots_per_user);
  EXPECT_LE(slots_where(of_user), rules.users.at("default").slots);
  EXPECT_LE(slots_where(of_b), rules.users.at("b").slots);
  const auto on_host = [&](const auto& other) {
    return node_count(run.nodes) == 1 && other.nodes == run.nodes;
  };
  EXPECT_LE(slots_where([&](const auto& other) { return on_host(other) && in_queue(other); }),
            queue.slots_per_host);
  EXPECT_LE(slots_where([&](const auto& other) { return on_host(other) && of_user(other); }),
            rules.hosts.at("default").slots_per_user);
  EXPECT_EQ(round_down(run.during.begin, rules.parameters.mbd_sleep_time), run.during.begin);
}

TEST(LsfLaws, HoldUnderRandomRules) {
  std::size_t started = 0;
  std::size_t backfilled = 0;
  for (std::uint64_t seed = 1; seed <= seeds(30) && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomCase input = random_site(seed, 60);
    Random random(seed);
    const lsf::LsfRules rules = random_lsf_rules(random, input.workload.site);
    input.workload.site.other_rules.emplace_back(rules);
    input.scenario = {.policy = "lsf", .load = 8};
    const auto runs = expect_laws_on_both_paths(input);
    for (const auto& run : runs) {
      if (!run.has_run()) continue;
      expect_slot_limits_held(input.workload, rules, runs, run);
      ++started;
      backfilled += run.backfilled ? 1 : 0;
    }
  }
  EXPECT_GT(started, 25 * seeds(30));
  EXPECT_GT(backfilled, 0);
}

/// The job that the rule names, found by looking at every one.
JobId best_by_scanning(const lsf::ShareAccounts& accounts,
                       const std::map<JobId, ShareId>& pending) {
  for (ShareId at = lsf::kTopAccount;;) {
    std::optional<std::pair<ShareId, JobId>> best;
    for (const auto& [job, account] : pending) {
      if (account == at) return job;
      for (const ShareId child : accounts[at].children) {
        const bool is_better = !best || accounts.priority(child) > accounts.priority(best->first);
        if (is_better && accounts.is_under(account, child)) best.emplace(child, job);
      }
    }
    at = best.value().first;
  }
}

TEST(LsfLaws, TheHeapsChooseWhatAScanWould) {
  lsf::LsfRules rules;
  rules.user_groups = {
      {"inner", {{"x"}, lsf::read_user_shares("[default, 2]")}},
      {"outer", {{"y", "inner"}, lsf::read_user_shares("[inner, 3] [default, 1]")}}};
  const lsf::Membership membership(rules);
  for (std::uint64_t seed = 1; seed <= seeds(5); ++seed) {
    Random random(seed);
    lsf::ShareAccounts accounts(lsf::read_user_shares("[outer, 7] [default, 1]"), {}, rules,
                                membership);
    std::map<JobId, ShareId> pending;
    for (std::uint32_t job = 0; job < 100; ++job) {
      const std::uint32_t user = random.below(21);
      const lsf::Identity who = membership.identify(std::to_string(user), {{"xyz"[user % 3]}});
      pending[JobId{job}] = accounts.accounts_of(who, "").at(0);
    }
    accounts.begin({});
    lsf::Ranking ranking(accounts);
    std::map<std::pair<ShareId, bool>, lsf::Line> lines;
    for (const auto& [job, account] : pending) {
      lines[{account, random.chance(0.5)}].jobs.insert({.job = job});
      ranking.add_pending(account, job);
    }
    for (auto& [key, line] : lines) ranking.offer(key.first, line);
    ranking.rank({});
    while (const auto choice = ranking.choose(1)) {
      const JobId job = choice->job();
      ASSERT_EQ(job, best_by_scanning(accounts, pending)) << "seed " << seed;
      choice->line->jobs.erase({.job = job});
      pending.erase(job);
      ranking.remove_pending(choice->account, job);
      accounts.add_running(choice->account, {.slots = random.between(1, 3)}, {});
    }
    EXPECT_TRUE(pending.empty());
  }
}

}  // namespace
}  // namespace fairwarp::testing
