#include "kernels/verify/self_check.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/reference/backend.hpp"
#include "kernels/verify/ensemble.hpp"
#include "kernels/verify/verified.hpp"

namespace fairwarp {
namespace {

// Enough for CUB to sort with several blocks, and for a block to take a bitmap in several turns.
constexpr std::uint32_t kAssociations = 5000;
constexpr std::uint32_t kEntries = 12'000;
constexpr std::uint32_t kNodes = 8300;
constexpr std::uint32_t kRequests = 8;
/// After the first, whose shape differs: one kernel by kernel, one recorded, and one replayed.
constexpr int kPeriods = 4;

constexpr Instant kNow = at_second(1'700'000'000);

/// Few distinct shares and usages, so that many associations tie. Returns the users.
std::vector<AssocId> load_tree(PriorityPasses& passes, Random& random) {
  ShareTree tree;
  std::vector<double> usage{1e6};
  std::vector<AssocId> accounts{kRootAssoc};
  std::vector<AssocId> users;
  while (tree.size() < kAssociations) {
    // Most are in two groups, which are large enough to be sorted.
    const std::size_t choices = std::min(accounts.size(), random.chance(0.7) ? 2 : SIZE_MAX);
    const AssocId parent = accounts[random.below(static_cast<std::uint32_t>(choices))];
    const std::uint32_t shares = random.chance(0.1) ? kParentShares : random.below(4);
    if (random.chance(0.1)) {
      accounts.push_back(tree.add_account(parent, shares));
    } else {
      users.push_back(tree.add_user(parent, shares));
    }
    usage.push_back(10.0 * random.below(4));
  }
  passes.load_tree(tree, usage);
  return users;
}

void fill_queue(PriorityPasses& passes, Random& random, const std::vector<AssocId>& users) {
  passes.reset_queue({.multifactor = {.weight_age = 100'000'000,
                                      .weight_fairshare = 1'000'000'000,
                                      .weight_size = 10'000'000,
                                      .cluster_nodes = kNodes,
                                      .cluster_cpus = 64 * kNodes},
                      .tres_weights = {1234567.8},
                      .partition_tres = {64 * kNodes}});
  std::vector<QueueEntry> entries;
  std::vector<std::uint64_t> tres;
  while (entries.size() < kEntries) {
    const std::uint32_t nodes = random.between(1, kNodes);
    entries.push_back({.accrue = kNow - Duration{random.below(1'000'000)},
                       .assoc = users[random.below(static_cast<std::uint32_t>(users.size()))],
                       .precedence = random.below(3),
                       .nodes = nodes,
                       .cpus = nodes * random.between(1, 64)});
    tres.push_back(entries.back().cpus);
  }
  passes.append({entries, tres});
  passes.erase(std::array{EntryId{3}, EntryId{300}});
  passes.compact();
}

struct PriorityResults {
  std::vector<double> usage, fairshare;
  std::vector<std::uint32_t> priorities;
  std::vector<EntryId> orders;
};

template <class T>
void append(std::vector<T>& all, std::span<const T> values) {
  all.insert(all.end(), values.begin(), values.end());
}

/// Nothing is read in the middle of a period, which would split the GPU's graph.
PriorityResults run_periods(PriorityPasses& passes) {
  Random random(1);
  const std::vector<AssocId> users = load_tree(passes, random);
  fill_queue(passes, random, users);
  PriorityResults results;
  for (int period = 0; period < kPeriods; ++period) {
    std::vector<Charge> charges;
    for (const AssocId user : users) {
      if (random.chance(0.5)) charges.push_back({user, 1e4 * random.unit()});
    }
    passes.decay(0.9987);
    passes.charge(charges);
    passes.rank_fair_tree();
    passes.score(kNow + Duration{300 * period}, EntryId{0});
    append(results.orders, passes.order(kWholeQueue));
    append(results.priorities, passes.priorities());
  }
  for (int period = kPeriods; period < 2 * kPeriods; ++period) {
    passes.score(kNow + Duration{300 * period}, EntryId{0});
    append(results.orders, passes.order(10));
  }
  append(results.usage, passes.usage());
  append(results.fairshare, passes.fairshare());
  return results;
}

void check_priority_passes() {
  const PriorityResults tested = run_periods(*cuda::make_priority_passes());
  const PriorityResults expected = run_periods(*reference::make_priority_passes());
  require_equal("usage", tested.usage, expected.usage);
  require_equal("fairshare", tested.fairshare, expected.fairshare);
  require_equal("priority", tested.priorities, expected.priorities);
  require_equal("queue order", tested.orders, expected.orders);
}

void check_slot_search(SlotSearch& search) {
  Random random(1);
  constexpr std::uint32_t kRunNodes = 1000;
  NodeSet some = NodeSet::none(kNodes);
  std::vector<BusyRun> busy;
  for (std::uint32_t node = 0; node + kRunNodes <= kNodes; node += kRunNodes) {
    some.insert(NodeRun{NodeId{node + random.below(kRunNodes / 2)}, kRunNodes / 2});
    busy.push_back({{NodeId{node}, kRunNodes}, kNow + Duration{random.between(1, 900)}});
  }
  const MaskId mask = search.add_mask(some);
  search.reset({kNow, kNow + Duration{3000}}, busy);

  std::vector<SlotRequest> requests;
  while (requests.size() < kRequests) {
    requests.push_back({.nodes = random.between(1, kNodes / 2),
                        .mask = random.chance(0.5) ? mask : kAllNodes,
                        .duration = Duration{random.between(1, 900)}});
  }
  SlotPlan plan;
  search.plan(requests, plan);
  search.release(plan.nodes(0), {kNow, kNever});
  search.probe(requests, plan.starts);
}

/// By expansion factor, on a machine that the jobs overload.
void check_ensemble() {
  constexpr std::uint32_t kJobs = 20;
  Ensemble ensemble{
      .members = {{.jobs = kJobs,
                   .nodes = 8,
                   .order = {.inputs = 2, .columns = 2, .depends_on_time = true},
                   .instructions = 2}},
      .programs = {{.is_elapsed = true}, {.column = 1, .operation = Operation::kDivide}},
      .input_begins = {0, kJobs},
      .input_values = std::vector<double>(std::size_t{2} * kJobs),
      .keeps_schedules = true};
  Random random(1);
  for (std::uint32_t job = 0; job < kJobs; ++job) {
    const Instant submit = kNow + Duration{job};
    const std::uint32_t limit = random.between(1, 40);
    ensemble.jobs.push_back({{Duration{limit}, random.between(1, 6), JobId{job}},
                             random.between(1, limit),
                             submit,
                             submit});
    ensemble.input_values[job] = static_cast<double>(epoch_seconds(submit));
    ensemble.input_values[kJobs + job] = limit;
  }
  EnsembleResults results(ensemble);
  cuda::run_ensemble(ensemble, results);
  verify_ensemble(ensemble, results);
}

}  // namespace

std::optional<std::string> cuda_self_check() {
  try {
    check_priority_passes();
    check_slot_search(*verified(cuda::make_slot_search(kNodes), kNodes));
    check_ensemble();
  } catch (const VerificationError& difference) {
    return difference.what();
  } catch (const DeviceError& error) {
    return error.what();
  }
  return std::nullopt;
}

}  // namespace fairwarp
