// What the cuda back end allocates, launches and sends over the bus.

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/order.hpp"
#include "kernels/cuda/replays.hpp"
#include "kernels/cuda/tuning.hpp"
#include "tests/emulator/emulator.hpp"

namespace fairwarp::cuda {
namespace {

using emulator::Counters;
using emulator::take_counters;

constexpr Instant kNow = at_second(1'700'000'000);
constexpr std::size_t kChanges = 5;
constexpr std::size_t kHead = 10;

/// `size` users in accounts, and as many entries.
class Periods {
 public:
  explicit Periods(std::uint32_t size) : random_(size) {
    ShareTree tree;
    for (AssocId account{}; entries_.size() < size;) {
      if (entries_.size() % 10 == 0) account = tree.add_account(kRootAssoc, random_.between(1, 9));
      entries_.push_back({.accrue = kNow - Duration{random_.below(500'000)},
                          .assoc = tree.add_user(account, random_.between(1, 9))});
    }
    passes->load_tree(tree, std::vector(tree.size(), 100.0));
    passes->reset_queue({.multifactor = {.weight_age = 10'000, .weight_fairshare = 10'000}});
    passes->append({entries_, {}});
  }

  /// The counts of one period.
  Counters run(std::size_t limit, bool reads_priorities = false) {
    take_counters();
    std::vector<Charge> charges(kChanges);
    for (Charge& charge : charges) charge = {entries_[random_.below(kHead)].assoc, 300};
    passes->decay(0.99);
    passes->charge(charges);
    passes->rank_fair_tree();
    if (between_steps) between_steps();
    passes->score(now_ += Duration{300}, EntryId{0});
    EXPECT_FALSE(reads_priorities ? passes->ranked(limit, others).empty()
                                  : passes->order(limit).empty());
    return take_counters();
  }

  /// The first period finds the keys' width, the second sizes the buffers, and the third is
  /// recorded.
  Counters steady(std::size_t limit, bool reads_priorities = false) {
    for (int period = 0; period < 3; ++period) run(limit, reads_priorities);
    return run(limit, reads_priorities);
  }

  EntryBatch first_entries(std::size_t count) const {
    return {std::span(entries_).first(count), {}};
  }

  std::unique_ptr<PriorityPasses> passes = make_priority_passes();
  std::function<void()> between_steps;
  std::vector<EntryId> others;

 private:
  Random random_;
  Instant now_ = kNow;
  std::vector<QueueEntry> entries_;
};

/// The decay factor, the number of charges, and the two of score().
constexpr std::size_t kArgumentBytes = 32;
constexpr std::size_t kSurveyBytes = sizeof(DeviceOrder::Survey);

TEST(SteadyPriorityPass, IsOneGraphLaunchThatMovesOnlyTheChargesAndTheOrder) {
  for (const std::uint32_t size : {128, 1024}) {
    SCOPED_TRACE(size);
    const Counters counts = Periods(size).steady(kWholeQueue);
    EXPECT_EQ(counts.launches, 1);
    EXPECT_EQ(counts.kernels, 16);
    EXPECT_EQ(counts.waits, 1);
    EXPECT_EQ(counts.graphs_recorded, 0);
    EXPECT_EQ(counts.allocations, 0);
    EXPECT_EQ(counts.bytes_to_device, kChanges * sizeof(Charge) + kArgumentBytes);
    EXPECT_EQ(counts.bytes_to_host, size * sizeof(EntryId) + kSurveyBytes);
  }
}

TEST(SteadyPriorityPass, FindsTheHeadOnTheDeviceAndFetchesLittleMore) {
  const Counters counts = Periods(1000).steady(kHead);
  EXPECT_EQ(counts.launches, 1);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.bytes_to_host, kPaddingSteps * sizeof(EntryId) + kSurveyBytes);
}

TEST(SteadyPriorityPass, KeepsItsGraphWhileJobsComeChangeAndGo) {
  Periods periods(1000);
  std::uint32_t next = 0;
  periods.between_steps = [&] {
    periods.passes->append(periods.first_entries(kChanges));
    periods.passes->update({{EntryId{999}}}, periods.first_entries(1));
    periods.passes->erase({{EntryId{next++}}});
  };
  const Counters counts = periods.steady(kHead);
  EXPECT_EQ(counts.launches, 1 + 3);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.graphs_recorded, 0);
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.bytes_to_device, kChanges * sizeof(Charge) + kArgumentBytes +
                                        (kChanges + 1) * sizeof(QueueEntry) + 2 * sizeof(EntryId));
}

TEST(NewRules, AreOneKernelAndDoNotSendTheQueueAgain) {
  Periods periods(1000);
  periods.steady(kHead);
  periods.passes->set_rules({.multifactor = {.weight_size = 1000, .cluster_nodes = 2}});
  const Counters counts = take_counters();
  EXPECT_EQ(counts.launches, 1);
  EXPECT_EQ(counts.waits, 0);
  EXPECT_EQ(counts.bytes_to_device, sizeof(PartitionRule));
  EXPECT_EQ(counts.bytes_to_host, 0);
}

TEST(SteadyPriorityPass, FetchesOnlyThePrioritiesThatAreAskedFor) {
  Periods periods(256);
  for (const std::size_t others : {0, 3}) {
    SCOPED_TRACE(others);
    periods.others.resize(others, EntryId{200});
    const Counters counts = periods.steady(kHead, true);
    EXPECT_EQ(counts.launches, 1);
    EXPECT_EQ(counts.waits, 1);
    EXPECT_EQ(counts.allocations, 0);
    EXPECT_EQ(counts.bytes_to_device,
              kChanges * sizeof(Charge) + kArgumentBytes + padded(others) * sizeof(EntryId));
    EXPECT_EQ(counts.bytes_to_host, padded(kHead) * sizeof(RankedEntry) +
                                        padded(others) * sizeof(std::uint32_t) + kSurveyBytes);
  }
}

TEST(SteadyPriorityPass, OrdersAgainOnceWhenTheKeysGrowWider) {
  Periods periods(128);
  periods.steady(kWholeQueue);
  periods.passes->update({{EntryId{7}}}, {{{{.precedence = 0xffff, .is_fixed = true}}}, {}});
  EXPECT_EQ(periods.run(kWholeQueue).waits, 2);
  EXPECT_EQ(periods.run(kWholeQueue).waits, 1);
}

TEST(PriorityPasses, SendALargeBatchWhileItsFirstPiecesAreWritten) {
  const std::vector<QueueEntry> entries(2 * kRowsPerPiece + 1, {.is_fixed = true});
  const auto passes = make_priority_passes();
  passes->usage();
  take_counters();
  passes->append({entries, {}});
  const Counters counts = take_counters();
  EXPECT_EQ(counts.launches, 3);
  EXPECT_EQ(counts.waits, 0);
  EXPECT_EQ(counts.bytes_to_device, entries.size() * sizeof(QueueEntry));
  EXPECT_EQ(counts.bytes_beside_kernels, counts.bytes_to_device);
}

TEST(PriorityPasses, FetchAColumnOnceForEachChangeOfIt) {
  ShareTree tree;
  const std::vector<QueueEntry> entries(128,
                                        {.accrue = kNow, .assoc = tree.add_user(kRootAssoc, 1)});
  const auto passes = make_priority_passes();
  passes->load_tree(tree, std::vector(tree.size(), 100.0));
  passes->reset_queue({.multifactor = {.weight_fairshare = 10'000}});
  passes->append({entries, {}});
  for (const double fairshare : {0.25, 0.5}) {
    passes->set_fairshare(std::vector(tree.size(), fairshare));
    passes->score(kNow, EntryId{0});
    take_counters();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      EXPECT_EQ(passes->fairshare().back(), fairshare);
      EXPECT_EQ(passes->priorities()[i], 10'000 * fairshare);
    }
    EXPECT_EQ(take_counters().bytes_to_host,
              tree.size() * sizeof(double) + entries.size() * sizeof(std::uint32_t));
  }
}

class SteadySlotSearch : public ::testing::Test {
 protected:
  void reset() {
    const std::array<BusyRun, 2> busy{
        {{{NodeId{0}, 400}, kNow + Duration{60}}, {{NodeId{500}, 400}, kNow + Duration{600}}}};
    search->reset({kNow, kNever}, busy);
  }

  std::unique_ptr<SlotSearch> search = make_slot_search(1000);
  std::vector<SlotRequest> requests{kPlanBatch, {.nodes = 300, .duration = Duration{100}}};
  SlotPlan plan;
};

TEST_F(SteadySlotSearch, ProbesInOneLaunchAndLeavesTheMapOnTheDevice) {
  reset();
  std::vector<Instant> starts(requests.size());
  search->probe(requests, starts);
  take_counters();
  search->probe(requests, starts);
  const Counters counts = take_counters();
  EXPECT_EQ(starts, std::vector(requests.size(), kNow + Duration{60}));
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.launches, 1);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.bytes_to_device, requests.size() * sizeof(SlotRequest));
  EXPECT_EQ(counts.bytes_to_host, requests.size() * sizeof(Instant));
}

TEST_F(SteadySlotSearch, IndexesAnEditedMapInAFewLaunchesWhateverItsSlices) {
  for (const int reservations : {1, 20}) {
    reset();
    for (int i = 0; i < reservations; ++i) {
      search->reserve({{{NodeId{950}, 10}}}, {kNow + Duration{2 * i}, kNow + Duration{2 * i + 1}});
    }
    take_counters();
    std::array<Instant, 1> start{};
    search->probe(std::span(requests).first(1), start);
    const Counters counts = take_counters();
    EXPECT_EQ(counts.launches, 6) << reservations;
    EXPECT_EQ(counts.waits, 2) << reservations;
  }
}

#if !defined(FAIRWARP_SANITIZES_THREADS) && !defined(FAIRWARP_SANITIZES_ADDRESSES)
TEST_F(SteadySlotSearch, MovesThePiecesOfALargeProbeWhileOthersAreSearched) {
  reset();
  requests.resize(kRowsPerPiece + 1, requests.front());
  std::vector<Instant> starts(requests.size());
  search->probe(std::span(requests).first(1), std::span(starts).first(1));
  take_counters();
  search->probe(requests, starts);
  const Counters counts = take_counters();
  EXPECT_EQ(starts, std::vector(requests.size(), kNow + Duration{60}));
  EXPECT_EQ(counts.launches, 2);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.bytes_beside_kernels, requests.size() * (sizeof(SlotRequest) + sizeof(Instant)));
}
#endif

TEST_F(SteadySlotSearch, PlansABatchWithoutAllocatingOrWaitingForEachRequest) {
  // The map grows in the first cycle, and its summaries follow in the second.
  for (int cycle = 0; cycle < 3; ++cycle) {
    take_counters();
    reset();
    search->plan(requests, plan);
  }
  const Counters counts = take_counters();
  EXPECT_EQ(node_count(plan.runs), requests.size() * 300);
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.waits, 3);
}

TEST_F(SteadySlotSearch, ReusesTheSlicesOfReservationsThatWereReleased) {
  reset();
  const NodeList nodes{{NodeId{950}, 10}};
  for (int i = 0; i < 60; ++i) {
    if (i == 10) take_counters();
    const Interval during{kNow + Duration{1000 + i}, kNow + Duration{2000 + i}};
    search->reserve(nodes, during);
    search->release(nodes, during);
  }
  const Counters counts = take_counters();
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.bytes_to_device, 2 * 50 * sizeof(NodeRun));
}

TEST(SteadyMauiPass, IsTwoKernelsAndFetchesOnlyThePriorities) {
  const auto passes = make_maui_passes();
  passes->load({}, std::vector<maui::Credential>(10));
  passes->append(std::vector<maui::Entry>(100));
  passes->score(kNow);
  take_counters();
  passes->score(kNow);
  const Counters counts = take_counters();
  EXPECT_EQ(counts.launches, 2);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.bytes_to_device, 0);
  EXPECT_EQ(counts.bytes_to_host, 100 * sizeof(std::int64_t));
}

TEST(SteadyDynamicPriorityPass, IsOneKernelAndMovesOnlyTheAccountsAskedFor) {
  const auto pass = make_dynamic_priority_pass({});
  const std::array accounts{ShareId{3}, ShareId{99}};
  pass->update(accounts, std::array<ShareUsage, 2>{});
  pass->priorities(accounts, kNow);
  take_counters();
  pass->priorities(accounts, kNow);
  const Counters counts = take_counters();
  EXPECT_EQ(counts.launches, 1);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.allocations, 0);
  EXPECT_EQ(counts.bytes_to_device, sizeof accounts);
  EXPECT_EQ(counts.bytes_to_host, accounts.size() * sizeof(float));
}

TEST(Traffic, ASteeredQueueLeavesTheDeviceOnlyWhenItIsAskedFor) {
  // When the first job ends, two wait.
  Ensemble ensemble{.members = {{.jobs = 3, .nodes = 1}},
                    .jobs = std::vector<EnsembleJob>(3, {{.limit = Duration{7}}, 7})};
  const auto steered = cuda::make_steered_ensemble(ensemble);
  take_counters();
  steered->advance({{Move{}}});
  EXPECT_EQ(take_counters().bytes_to_host, sizeof(Decision));
  // The emulator's device memory is the host's.
  EXPECT_EQ(steered->shown_on_device()[1], (ShownJob{7, 7, 1, 1}));
  EXPECT_EQ(steered->shown()[1], steered->shown_on_device()[1]);
  EXPECT_EQ(steered->shown()[2], ShownJob{});
  EXPECT_EQ(take_counters().bytes_to_host, kShownJobs * sizeof(ShownJob));
}

}  // namespace
}  // namespace fairwarp::cuda
