// Tests with more than about 100 requests have `Large` in their names, so that a run under the
// CUDA emulator can leave them out.

#include "kernels/slot_search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "kernels/verify/verified.hpp"
#include "tests/kernels/every_backend.hpp"
#include "tests/kernels/slot_inputs.hpp"

namespace fairwarp::testing {
namespace {

using Seconds = std::vector<std::int64_t>;
using Requests = std::vector<SlotRequest>;

constexpr std::int64_t kNone = epoch_seconds(kNever);

constexpr NodeRun run(std::uint32_t first, std::uint32_t count = 1) {
  return {NodeId{first}, count};
}

constexpr Interval during(std::int64_t begin, std::int64_t end) {
  return {at_second(begin), at_second(end)};
}

constexpr BusyRun until(NodeRun nodes, std::int64_t end) {
  return {nodes, at_second(end)};
}

constexpr SlotRequest ask(std::uint32_t nodes, std::int64_t seconds, std::int64_t not_before = 0,
                          MaskId mask = kAllNodes) {
  return {nodes, mask, Duration{seconds}, at_second(not_before)};
}

Seconds seconds_of(const std::vector<Instant>& instants) {
  Seconds seconds(instants.size());
  std::ranges::transform(instants, seconds.begin(), epoch_seconds);
  return seconds;
}

class Slots : public EveryBackend {
 protected:
  void begin(std::uint32_t nodes, Interval window, const std::vector<BusyRun>& busy = {}) {
    nodes_ = nodes;
    search_ = make_search(nodes);
    search_->reset(window, busy);
  }

  SlotSearch& search() { return *search_; }
  void reserve(const NodeList& nodes, Interval interval) { search_->reserve(nodes, interval); }
  void release(const NodeList& nodes, Interval interval) { search_->release(nodes, interval); }

  MaskId add_mask(const NodeList& nodes) {
    NodeSet set = NodeSet::none(nodes_);
    set.insert(nodes);
    return search_->add_mask(set);
  }

  Seconds probe(const Requests& requests) {
    std::vector<Instant> starts(requests.size());
    search_->probe(requests, starts);
    return seconds_of(starts);
  }

  Seconds plan(const Requests& requests) {
    search_->plan(requests, plan_);
    return seconds_of(plan_.starts);
  }

  /// The nodes that the last plan gave a request.
  NodeList nodes_of(std::size_t request) const {
    return {plan_.nodes(request).begin(), plan_.nodes(request).end()};
  }

  static void follow_reference(std::uint64_t seed, const SlotScale& scale, int calls,
                               std::uint32_t batch) {
    SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::to_string(scale.nodes) + " nodes");
    const auto search = verified(make_search(scale.nodes), scale.nodes);
    EXPECT_NO_THROW(SlotInputs(seed, scale).make_random_calls(*search, calls, batch));
  }

  void check_laws_of_a_plan(std::uint64_t seed, std::uint32_t nodes, std::uint32_t jobs);

 private:
  std::uint32_t nodes_ = 0;
  std::unique_ptr<SlotSearch> search_;
  SlotPlan plan_;
};

TEST_P(Slots, AnswerTheExampleInTheContract) {
  for (const std::int64_t seconds : {100, 101}) {
    begin(3, during(0, 1000), {until(run(0), 60)});
    reserve({run(1)}, during(100, 200));
    const Seconds start{seconds == 100 ? 0 : 60};
    EXPECT_EQ(probe({ask(2, seconds)}), start);
    EXPECT_EQ(plan({ask(2, seconds)}), start);
    EXPECT_EQ(nodes_of(0), seconds == 100 ? NodeList{run(1, 2)} : (NodeList{run(0), run(2)}));
  }
}

TEST_P(Slots, NeedTheSameNodesThroughout) {
  begin(2, during(0, 1000));
  reserve({run(0)}, during(0, 50));
  reserve({run(1)}, during(50, 100));
  EXPECT_EQ(probe({ask(1, 50), ask(1, 51), ask(2, 1), ask(3, 1)}), (Seconds{0, 50, 100, kNone}));
}

TEST_P(Slots, OfAPlanSeeEarlierOnesAndOfAProbeDoNot) {
  begin(4, during(0, 1000), {until(run(2, 2), 100)});
  const Requests requests{ask(3, 50), ask(1, 101), ask(5, 1), ask(1, 100), ask(4, 10)};
  EXPECT_EQ(probe(requests), (Seconds{100, 0, kNone, 0, 100}));
  EXPECT_EQ(plan(requests), (Seconds{100, 100, kNone, 0, 201}));
  EXPECT_EQ(nodes_of(0), NodeList{run(0, 3)});
  EXPECT_EQ(nodes_of(1), NodeList{run(3)});
  EXPECT_EQ(nodes_of(2), NodeList{});
  EXPECT_EQ(nodes_of(3), NodeList{run(0)});
  EXPECT_EQ(probe({ask(2, 51), ask(3, 51)}), (Seconds{150, 150}));
}

TEST_P(Slots, UseOnlyTheMaskWhichOutlivesAReset) {
  begin(6, during(0, 1000));
  const MaskId some = add_mask({run(1), run(3, 2)});
  const MaskId empty = add_mask({});
  EXPECT_EQ(some, MaskId{1});
  search().reset(during(0, 1000), std::vector{until(run(4, 2), 70), until(run(0, 2), 30)});
  EXPECT_EQ(
      probe({ask(1, 9, 0, some), ask(2, 9, 0, some), ask(4, 9, 0, some), ask(1, 9, 0, empty)}),
      (Seconds{0, 30, kNone, kNone}));
  EXPECT_EQ(plan({ask(3, 50, 0, some), ask(3, 50)}), (Seconds{70, 70}));
  EXPECT_EQ(nodes_of(0), (NodeList{run(1), run(3, 2)}));
  EXPECT_EQ(nodes_of(1), (NodeList{run(0), run(2), run(5)}));
}

TEST_P(Slots, BeginExactlyAtNotBeforeIfTheyCan) {
  begin(1, during(10, 1000));
  reserve({run(0)}, during(100, 200));
  EXPECT_EQ(probe({ask(1, 20, 37), ask(1, 20, 80), ask(1, 20, 81), ask(1, 20, 207), ask(1, 20)}),
            (Seconds{37, 80, 200, 207, 10}));
  EXPECT_EQ(plan({ask(1, 20, 81), ask(1, 20, 37), ask(1, 27), ask(1, 44)}),
            (Seconds{200, 37, 10, 220}));
}

TEST_P(Slots, BeginInsideTheWindowAndMayEndPastIt) {
  begin(3, during(100, 200), {until(run(0), 199), until(run(1), 200), until(run(2), 100)});
  reserve({run(2)}, during(0, 100));
  reserve({run(2)}, during(200, 300));
  EXPECT_EQ(probe({ask(1, 500), ask(2, 500), ask(3, 1), ask(1, 1, 199), ask(1, 1, 200)}),
            (Seconds{100, 199, kNone, 199, kNone}));
  release({run(1)}, during(150, 200));
  EXPECT_EQ(plan({ask(2, 500), ask(1, 500), ask(1, 51)}), (Seconds{150, 199, kNone}));
}

TEST_P(Slots, AreFoundInAWindowWithoutAnEnd) {
  constexpr std::int64_t kAges = std::int64_t{1} << 40;
  begin(2, {at_second(5), kNever}, {{run(1), kNever}});
  EXPECT_EQ(plan({ask(1, kAges), ask(1, kAges), ask(2, 1)}), (Seconds{5, 5 + kAges, kNone}));
  release({run(1)}, {at_second(3 * kAges), kNever});
  EXPECT_EQ(probe({ask(2, kAges)}), Seconds{3 * kAges});
  reserve({run(0)}, {at_second(4 * kAges), kNever});
  EXPECT_EQ(probe({ask(2, kAges), ask(2, kAges + 1)}), (Seconds{3 * kAges, kNone}));
}

TEST_P(Slots, FollowOverlappingReservesAndReleases) {
  begin(3, during(0, 1000));
  reserve({run(0, 2)}, during(0, 100));
  reserve({run(1, 2)}, during(50, 300));
  reserve({run(0)}, during(400, 400));
  EXPECT_EQ(probe({ask(1, 50), ask(1, 51), ask(2, 1), ask(3, 200)}), (Seconds{0, 100, 300, 300}));
  // One release frees what two calls took.
  release({run(1)}, during(60, 90));
  EXPECT_EQ(probe({ask(1, 30, 40), ask(1, 31, 40)}), (Seconds{60, 100}));
  // This one joins the free time before it to that after it.
  release({run(0), run(2)}, during(20, 300));
  EXPECT_EQ(probe({ask(1, 500), ask(2, 500), ask(3, 30)}), (Seconds{0, 20, 60}));
}

TEST_P(Slots, ComeBackAfterAReleaseOrAReset) {
  begin(2, during(0, 1000));
  EXPECT_EQ(plan({ask(2, 100), ask(2, 100), ask(2, 100)}), (Seconds{0, 100, 200}));
  release({run(0, 2)}, during(100, 200));
  EXPECT_EQ(plan({ask(2, 100), ask(2, 100)}), (Seconds{100, 300}));
  search().reset(during(0, 1000), {});
  EXPECT_EQ(plan({ask(2, 100)}), Seconds{0});
}

TEST_P(Slots, ShrinkAsTheWindowAdvances) {
  begin(2, during(0, 1000), {until(run(1), 40)});
  reserve({run(0, 2)}, during(100, 200));
  search().advance(at_second(0));
  EXPECT_EQ(probe({ask(1, 90), ask(2, 60)}), (Seconds{0, 40}));
  search().advance(at_second(40));
  EXPECT_EQ(probe({ask(1, 90), ask(2, 60)}), (Seconds{200, 40}));
  search().advance(at_second(150));
  release({run(1)}, during(0, 170));
  EXPECT_EQ(plan({ask(1, 21), ask(1, 20)}), (Seconds{200, 150}));
  search().advance(at_second(999));
  EXPECT_EQ(plan({ask(2, 5), ask(1, 1)}), (Seconds{999, kNone}));
}

TEST_P(Slots, OfAnEmptyBatchAreNone) {
  begin(2, during(0, 1000));
  reserve({}, during(0, 10));
  EXPECT_EQ(plan({ask(2, 10)}), Seconds{0});
  release({}, during(0, 10));
  EXPECT_EQ(probe({}), Seconds{});
  EXPECT_EQ(plan({}), Seconds{});
  EXPECT_EQ(probe({ask(1, 1)}), Seconds{10});
}

TEST_P(Slots, ReachTheLastNodeAndNoFurther) {
  for (const std::uint32_t nodes : {1U, 31U, 32U, 33U, 63U, 64U, 65U, 20'011U}) {
    SCOPED_TRACE(nodes);
    begin(nodes, during(0, 1000), {until(run(nodes - 1), 10)});
    const MaskId last = add_mask({run(nodes - 1)});
    EXPECT_EQ(probe({ask(nodes + 1, 1), ask(nodes, 1)}), (Seconds{kNone, 10}));
    EXPECT_EQ(plan({ask(nodes, 5), ask(1, 5, 0, last)}), (Seconds{10, 15}));
    EXPECT_EQ(nodes_of(0), NodeList{run(0, nodes)});
    EXPECT_EQ(nodes_of(1), NodeList{run(nodes - 1)});
  }
}

void Slots::check_laws_of_a_plan(std::uint64_t seed, std::uint32_t nodes, std::uint32_t jobs) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  SlotInputs inputs(seed, {.nodes = nodes});
  begin(nodes, during(0, 1));
  inputs.add_mask(search());
  const std::vector<BusyRun> busy = inputs.reset(search());
  const Requests requests = inputs.requests(jobs);
  const Seconds alone = probe(requests);
  const Seconds starts = plan(requests);

  for (std::size_t i = 0; i < jobs; ++i) {
    const SlotRequest& request = requests[i];
    ASSERT_LE(alone[i], starts[i]) << "request " << i;
    ASSERT_GE(alone[i], epoch_seconds(request.not_before)) << "request " << i;
    const NodeList taken = nodes_of(i);
    ASSERT_EQ(node_count(taken), starts[i] == kNone ? 0 : request.nodes) << "request " << i;
    ASSERT_EQ(inputs.mask(request.mask).count_in(taken), node_count(taken)) << "request " << i;

    NodeSet others = NodeSet::none(nodes);
    for (const BusyRun& job : busy) {
      if (epoch_seconds(job.until) > starts[i]) others.insert(job.nodes);
    }
    for (std::size_t j = 0; j < i; ++j) {
      if (starts[j] < starts[i] + request.duration.count() &&
          starts[i] < starts[j] + requests[j].duration.count()) {
        others.insert(plan_.nodes(j));
      }
    }
    ASSERT_EQ(others.count_in(taken), 0U) << "request " << i << " has nodes that are booked";
  }
}

TEST_P(Slots, BookNoNodeTwiceAndComeNoEarlierThanTheirProbes) {
  check_laws_of_a_plan(1, 65, 30);
}

TEST_P(Slots, LargePlansBookNoNodeTwiceAndComeNoEarlierThanTheirProbes) {
  for (std::uint64_t seed = 2; seed < 6; ++seed) check_laws_of_a_plan(seed, 301, 300);
}

TEST_P(Slots, EqualTheReferenceOverRandomCalls) {
  follow_reference(1, {.nodes = 33}, 40, 3);
  follow_reference(2, {.nodes = 130}, 40, 3);
}

TEST_P(Slots, LargeRandomSequencesOfCallsEqualTheReference) {
  std::uint64_t seed = 100;
  for (const std::uint32_t nodes : {1U, 5U, 31U, 32U, 33U, 63U, 64U, 65U, 300U, 4099U}) {
    // Few distinct times make ties and touching intervals, and many make fragments.
    for (const std::uint32_t ticks : {4U, 30U, 5000U}) {
      follow_reference(++seed, {nodes, ticks}, 200, 6);
    }
  }
}

TEST_P(Slots, LargeRandomBatchesEqualTheReference) {
  follow_reference(200, {.nodes = 777, .ticks = 40}, 25, 400);
  follow_reference(201, {.nodes = 20'011, .ticks = 300}, 15, 200);
}

// The cpu back end makes these together, unless they have few runs for their nodes.
TEST_P(Slots, LargeRunsOfReservationsAfterAResetEqualTheReference) {
  for (std::uint64_t seed = 500; seed < 512; ++seed) {
    const SlotScale scale{.nodes = seed % 4 == 0 ? 5000U : 90U, .ticks = seed % 2 == 0 ? 5U : 60U};
    const auto search = verified(make_search(scale.nodes), scale.nodes);
    SlotInputs inputs(seed, scale);
    inputs.reset(*search);
    for (int call = 0; call < 15; ++call) inputs.edit(*search, true);
    SlotPlan plan;
    EXPECT_NO_THROW(search->plan(inputs.requests(30), plan)) << "seed " << seed;
  }
}

TEST_P(Slots, LargeProbesThatTravelInPiecesEqualTheReference) {
  const SlotScale scale{.nodes = 70, .ticks = 6};
  const auto search = verified(make_search(scale.nodes), scale.nodes);
  SlotInputs inputs(400, scale);
  inputs.reset(*search);
  std::vector<Instant> starts(40'001);
  EXPECT_NO_THROW(search->probe(inputs.requests(40'001), starts)) << "seed 400";
}

TEST_P(Slots, LargeProbesOfAFragmentedMapEqualTheReference) {
  for (const std::uint64_t seed : {300, 301}) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const SlotScale scale{.nodes = 1501, .ticks = 50};
    const auto search = verified(make_search(scale.nodes), scale.nodes);
    SlotInputs inputs(seed, scale);
    for (int mask = 0; mask < 9; ++mask) inputs.add_mask(*search);
    inputs.reset(*search);
    SlotPlan plan;
    search->plan(inputs.requests(100), plan);
    std::vector<Instant> starts(3001);
    EXPECT_NO_THROW(search->probe(inputs.requests(3001), starts));
  }
}

INSTANTIATE_TEST_SUITE_P(, Slots, all_backends(), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fairwarp::testing
