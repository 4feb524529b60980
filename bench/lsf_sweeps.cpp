// What one LSF dispatch costs as share accounts grow: choosing the job, charging its account and
// those above it, and ranking them again. The RMS row says how well log n fits.

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "kernels/core/random.hpp"
#include "scheduler/lsf/shares/ranking.hpp"

namespace fairwarp::lsf {
namespace {

/// Each user has an account, and a pending job again as soon as one starts. All are siblings, which
/// is the worst case, or are spread over so many groups.
void dispatch_among_accounts(benchmark::State& state, std::uint32_t groups) {
  const auto users = static_cast<std::uint32_t>(state.range(0));
  const Shares one_each{{ShareEntry::Kind::kDefault, "default", 1}};
  LsfRules rules;
  Shares top = groups == 0 ? one_each : Shares{};
  for (std::uint32_t group = 0; group < groups; ++group) {
    top.push_back({ShareEntry::Kind::kNamed, "g" + std::to_string(group), 1 + group});
    rules.user_groups[top.back().name].shares = one_each;
  }
  const Membership membership(rules);
  ShareAccounts accounts(top, {}, rules, membership);
  std::vector<ShareId> ids;
  for (std::uint32_t user = 0; user < users; ++user) {
    const Identity who =
        membership.identify("u" + std::to_string(user), {top[user % top.size()].name});
    ids.push_back(accounts.accounts_of(who, "").front());
  }
  accounts.begin({.backend = Backend::kCpu, .threads = 1});

  Random random(1);
  const Instant now = at_second(100'000);
  Ranking ranking(accounts);
  std::vector<Line> lines(users);
  std::uint32_t jobs = 0;
  const auto submit = [&](ShareId account, Line& line) {
    line.jobs.insert({.job = JobId{jobs}});
    ranking.add_pending(account, JobId{jobs++});
  };
  for (std::uint32_t user = 0; user < users; ++user) {
    accounts.add_past(ids[user], {.busy_cpus = 10 * random.unit()}, now, now);
    submit(ids[user], lines[user]);
    ranking.offer(ids[user], lines[user]);
  }
  ranking.rank(now);

  for ([[maybe_unused]] const auto iteration : state) {
    const auto choice = ranking.choose(1);
    if (!choice) return state.SkipWithError("no job was chosen");
    ranking.remove_pending(choice->account, choice->job());
    choice->line->jobs.clear();
    accounts.add_running(choice->account, {.start = now}, now);
    submit(choice->account, *choice->line);
  }
  state.SetItemsProcessed(state.iterations());
  state.SetComplexityN(state.range(0));
}

void over_account_counts(benchmark::internal::Benchmark* sweep) {
  sweep->ArgName("accounts")->RangeMultiplier(8)->Range(1 << 5, 1 << 20);
  sweep->Iterations(1'000'000)->Complexity(benchmark::oLogN);
}

BENCHMARK_CAPTURE(dispatch_among_accounts, lsf_flat, 0)->Apply(over_account_counts);
BENCHMARK_CAPTURE(dispatch_among_accounts, lsf_in_groups, 32)->Apply(over_account_counts);

}  // namespace
}  // namespace fairwarp::lsf
