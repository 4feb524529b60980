#include <algorithm>
#include <functional>
#include <numeric>

#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/priority_inputs.hpp"

namespace fairwarp::testing {
namespace {

using Ids = std::vector<std::uint32_t>;

QueueEntry fixed(std::uint32_t priority, std::uint32_t precedence = 0,
                 EntryState state = EntryState::kQueued) {
  return {.precedence = precedence, .fixed_priority = priority, .is_fixed = true, .state = state};
}

class Order : public EveryBackend {
 protected:
  static std::unique_ptr<PriorityPasses> queue_of(const std::vector<QueueEntry>& entries) {
    auto passes = verified(make_passes());
    passes->append({entries, {}});
    return passes;
  }

  static Ids first(std::size_t limit, PriorityPasses& passes) {
    Ids ids;
    for (const EntryId id : passes.order(limit)) ids.push_back(index(id));
    return ids;
  }

  /// Asks for the head before the whole, and again after it: a back end may keep its last order.
  static void expect_the_reference_order(std::uint32_t size, const char* keys,
                                         const std::function<QueueEntry(std::uint32_t)>& entry_at) {
    SCOPED_TRACE(::testing::Message() << size << " entries with " << keys);
    std::vector<QueueEntry> entries(size);
    for (std::uint32_t i = 0; i < size; ++i) entries[i] = entry_at(i);
    const auto passes = queue_of(entries);
    for (const std::size_t limit :
         {std::size_t{1 + size / 50}, kWholeQueue, std::size_t{size / 2}}) {
      ASSERT_NO_THROW(passes->order(limit)) << "limit " << limit;
    }
  }

  static void expect_the_reference_order_for_all_kinds_of_keys(std::uint32_t size) {
    SCOPED_TRACE(::testing::Message() << "seed " << size);
    Random random(size);
    const auto word = [&] { return static_cast<std::uint32_t>(random.bits()); };
    expect_the_reference_order(size, "any key", [&](auto) { return fixed(word(), word()); });
    expect_the_reference_order(size, "few keys", [&](auto) { return fixed(random.below(3) << 9); });
    expect_the_reference_order(size, "clustered keys", [&](auto) {
      return fixed(random.below(5) << 29 | random.below(300));
    });
    expect_the_reference_order(size, "rising keys", [&](auto i) { return fixed(i); });
    expect_the_reference_order(size, "tiers and blocked entries", [&](auto) {
      return fixed(random.below(1 << 24), random.below(2) << 31 | random.below(3),
                   random.chance(0.3) ? EntryState::kBlocked : EntryState::kQueued);
    });
  }
};

TEST_P(Order, GoesByPriorityAndThenById) {
  const auto passes = queue_of({fixed(7), fixed(9), fixed(7), fixed(1), fixed(9)});
  EXPECT_EQ(first(0, *passes), Ids{});
  EXPECT_EQ(first(3, *passes), (Ids{1, 4, 0}));
  EXPECT_EQ(first(6, *passes), (Ids{1, 4, 0, 2, 3}));
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{1, 4, 0, 2, 3}));
}

TEST_P(Order, ComesWithItsPrioritiesAndThoseOfOtherEntries) {
  using Ranked = std::vector<RankedEntry>;
  const auto passes = queue_of({fixed(7), fixed(9), fixed(7), fixed(1), fixed(9)});
  const auto ranked = [&](std::size_t limit, const std::vector<EntryId>& others) {
    const std::span<const RankedEntry> result = passes->ranked(limit, others);
    return Ranked(result.begin(), result.end());
  };
  EXPECT_EQ(ranked(0, {}), Ranked{});
  EXPECT_EQ(ranked(2, {EntryId{3}, EntryId{1}}),
            (Ranked{{EntryId{1}, 9}, {EntryId{4}, 9}, {EntryId{3}, 1}, {EntryId{1}, 9}}));
  passes->erase({{EntryId{1}}});
  EXPECT_EQ(ranked(0, {EntryId{1}, EntryId{2}}), (Ranked{{EntryId{1}, 0}, {EntryId{2}, 7}}));
  EXPECT_EQ(ranked(kWholeQueue, {}).size(), 4);
}

TEST_P(Order, PutsPrecedenceBeforePriority) {
  const auto passes = queue_of({fixed(0), fixed(~0U), fixed(0, 1), fixed(~0U, ~0U), fixed(1, ~0U)});
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{3, 4, 2, 1, 0}));
}

TEST_P(Order, LeavesOutWhatIsNotQueued) {
  const auto passes = queue_of({fixed(9, 0, EntryState::kBlocked), fixed(0),
                                fixed(8, 0, EntryState::kRunning), fixed(7), fixed(6)});
  passes->erase({{EntryId{3}}});
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{4, 1}));
  passes->erase({{EntryId{4}, EntryId{1}}});
  EXPECT_EQ(first(kWholeQueue, *passes), Ids{});
}

TEST_P(Order, FollowsEveryChangeToTheQueue) {
  const auto passes = queue_of({fixed(5), fixed(3), fixed(4)});
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{0, 2, 1}));
  passes->append({{{fixed(4), fixed(6)}}, {}});
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{4, 0, 2, 3, 1}));
  passes->update({{EntryId{1}, EntryId{4}}}, {{{fixed(4), fixed(6, 0, EntryState::kRunning)}}, {}});
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{0, 1, 2, 3}));
  passes->erase({{EntryId{0}}});
  passes->compact();
  EXPECT_EQ(first(kWholeQueue, *passes), (Ids{0, 1, 2}));
  passes->reset_queue({});
  EXPECT_EQ(first(kWholeQueue, *passes), Ids{});
}

TEST_P(Order, CutsATieByIdInALargeQueue) {
  const auto passes = queue_of(std::vector(kLargeSize, fixed(42)));
  for (const std::uint32_t limit : {500U, kLargeSize}) {
    Ids expected(limit);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(first(limit, *passes), expected);
  }
}

TEST_P(Order, CutsATieThatHasBetterEntriesBehindIt) {
  std::vector entries(300, fixed(5));
  entries[0] = fixed(4);
  entries[290] = fixed(6);
  entries[299] = fixed(7);
  EXPECT_EQ(first(4, *queue_of(entries)), (Ids{299, 290, 1, 2}));
}

TEST_P(Order, PutsTheWorstKeyOfAnyWidthBeforeWhatIsNotQueued) {
  for (const int bits : {7, 8, 9, 32, 56, 63, 64}) {
    const std::uint64_t key = ~std::uint64_t{0} >> (64 - bits);
    const auto passes =
        queue_of({fixed(0, 0, EntryState::kBlocked), fixed(0),
                  fixed(static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32))});
    EXPECT_EQ(first(kWholeQueue, *passes), (Ids{2, 1})) << bits << " bits";
  }
}

TEST_P(Order, MatchesTheReferenceAtEdgeSizes) {
  for (const std::uint32_t size : kEdgeSizes)
    expect_the_reference_order_for_all_kinds_of_keys(size);
}

TEST_P(Order, MatchesTheReferenceOnALargeQueue) {
  expect_the_reference_order_for_all_kinds_of_keys(kLargeSize);
}

TEST_P(Order, MatchesTheReferenceOnALargeQueueWithOneOutlier) {
  Random random(1);
  expect_the_reference_order(kLargeSize, "seed 1", [&](auto i) {
    return i == 9 ? fixed(~0U, 100) : fixed(random.below(5000));
  });
}

TEST_P(Order, IsNotMisledByPeriodicKeysInALargeQueue) {
  // A sample at the same stride would see only the best entries.
  for (const std::uint32_t period : {16U, 17U, 19U, 32U}) {
    expect_the_reference_order(3001, "periodic keys",
                               [&](auto i) { return fixed(i % period == 0 ? i + 1 : 0); });
  }
}

TEST_P(Order, KeepsUpAsTheHeadOfALargeQueueDrains) {
  Random random(2);
  const auto any = [&] { return fixed(random.below(2000), random.below(2)); };
  std::vector<QueueEntry> entries(3001);
  std::ranges::generate(entries, any);
  const auto passes = queue_of(entries);
  for (int event = 0; event < 100; ++event) {
    Ids head;
    ASSERT_NO_THROW(head = first(20, *passes)) << "seed 2, event " << event;
    passes->erase({{EntryId{head[7]}, EntryId{head[0]}, EntryId{head[1]}}});
    for (int twice = 0; twice < 2; ++twice) passes->update({{EntryId{head[19]}}}, {{{any()}}, {}});
    passes->append({{{any(), any()}}, {}});
  }
}

INSTANTIATE_TEST_SUITE_P(, Order, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
