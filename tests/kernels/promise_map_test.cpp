#include "kernels/promise_map.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/core/random.hpp"
#include "kernels/run_block.hpp"
#include "kernels/run_fit.hpp"

namespace fairwarp::testing {
namespace {

constexpr Interval over(std::int64_t begin, std::int64_t end) {
  return {at_second(begin), at_second(end)};
}

/// Three nodes and a window of [100, 1000).
class SmallPromiseMap : public ::testing::TestWithParam<Backend> {
 protected:
  SmallPromiseMap() { map->reset(over(100, 1000)); }

  /// Bit i stands for node i.
  static NodeSet nodes(std::uint64_t bits) {
    NodeSet set = NodeSet::none(3);
    set.words()[0] = bits;
    return set;
  }
  std::uint64_t unpromised(Interval during) const {
    NodeSet set = nodes(0b111);
    map->erase_promised(during, set);
    return set.words()[0];
  }
  Instant start(std::uint32_t count, std::uint64_t eligible, std::int64_t seconds,
                std::int64_t not_before = 100) const {
    const NodeSet set = nodes(eligible);
    const StartRequest request{count, &set, ready, Duration{seconds}, at_second(not_before)};
    Instant answer;
    map->probe({&request, 1}, {&answer, 1});
    return answer;
  }

  std::unique_ptr<PromiseMap> map = make_promise_map({.backend = GetParam()}, 3);
  std::array<ReadyTime, NodeSet::kWordBits> ready{};
};

TEST_P(SmallPromiseMap, APromiseHoldsFromItsBeginningUpToItsEnd) {
  map->promise(nodes(0b011), over(200, 300));
  EXPECT_EQ(unpromised(over(100, 200)), 0b111);
  EXPECT_EQ(unpromised(over(100, 201)), 0b100);
  EXPECT_EQ(unpromised(over(299, 5000)), 0b100);
  EXPECT_EQ(unpromised(over(300, 5000)), 0b111);
  EXPECT_EQ(map->first_promise(nodes(0b110)), at_second(200));
  EXPECT_EQ(map->first_promise(nodes(0b100)), kNever);
  map->reset(over(100, 1000));
  EXPECT_EQ(unpromised(over(100, 1000)), 0b111);
}

TEST_P(SmallPromiseMap, ANodeThatPassesStraightToAnotherPromiseDoesNotReturn) {
  EXPECT_EQ(map->promise(nodes(0b011), over(100, 200)), (Handovers{0, 0}));
  EXPECT_EQ(map->promise(nodes(0b101), over(300, 400)), (Handovers{0, 0}));
  EXPECT_EQ(map->promise(nodes(0b101), over(200, 300)), (Handovers{1, 2}));
  EXPECT_EQ(map->next_return(nodes(0b001), at_second(100)), at_second(400));
  EXPECT_EQ(map->next_return(nodes(0b010), at_second(200)), kNever);
  std::vector<Instant> times;
  map->list_returns(nodes(0b111), at_second(100), kNever, times);
  EXPECT_EQ(times, (std::vector{at_second(200), at_second(400)}));
  map->list_returns(nodes(0b111), at_second(100), at_second(400), times);
  EXPECT_EQ(times, std::vector{at_second(200)});
}

TEST_P(SmallPromiseMap, AStartNeedsNodesThatAreReadyAndUnpromisedTogether) {
  ready[1] = 130;
  ready[2] = kNeverReady;
  map->promise(nodes(0b001), over(160, 220));
  EXPECT_EQ(start(1, 0b111, 60), at_second(100));
  EXPECT_EQ(start(1, 0b111, 61), at_second(130));
  EXPECT_EQ(start(2, 0b111, 30), at_second(130));
  EXPECT_EQ(start(2, 0b111, 31), at_second(220));
  EXPECT_EQ(start(2, 0b111, 30, 131), at_second(220));
  EXPECT_EQ(start(2, 0b101, 1), kNever);
}

TEST_P(SmallPromiseMap, AJobMayEndPastTheWindowButNotStartThere) {
  ready = {999, 1000};
  EXPECT_EQ(start(1, 0b001, 1'000'000'000'000), at_second(999));
  EXPECT_EQ(start(1, 0b010, 1), kNever);
  EXPECT_EQ(start(1, 0b100, 1, 1000), kNever);
}

INSTANTIATE_TEST_SUITE_P(, SmallPromiseMap, ::testing::Values(Backend::kReference, Backend::kCpu),
                         [](const auto& tested) {
                           return std::string(backend_name(tested.param));
                         });

/// Times are few, so that promises often meet end to end.
constexpr Interval kPromiseWindow = over(1000, 1400);

Interval some_interval(Random& random) {
  const std::uint32_t begin = random.below(40);
  return over(1000 + 10 * begin, 1000 + 10 * std::min(begin + random.between(1, 8), 40U));
}

NodeSet some_nodes(Random& random, std::uint32_t nodes, double share) {
  NodeSet set = NodeSet::none(nodes);
  for (std::uint32_t i = 0; i < nodes; ++i) {
    if (random.chance(share)) set.insert(NodeId{i});
  }
  return set;
}

std::vector<ReadyTime> some_ready_times(Random& random, std::size_t words) {
  std::vector<ReadyTime> times;
  while (times.size() < words * NodeSet::kWordBits) {
    const std::array choices{kReadyNow, kNeverReady, random.between(990, 1410),
                             1000 + 10 * random.below(40)};
    times.insert(times.end(), random.between(1, 4), choices[random.below(4)]);
  }
  times.resize(words * NodeSet::kWordBits);
  return times;
}

class EachInstructionSet : public ::testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

INSTANTIATE_TEST_SUITE_P(, EachInstructionSet,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

// The verified map throws at the first answer that differs from the reference's.
TEST_P(EachInstructionSet, TheCpusPromiseMapGivesTheReferencesAnswers) {
  int delayed_starts = 0;
  std::uint64_t seed = 0;
  for (const std::uint32_t nodes : {1, 2, 7, 63, 64, 65, 150}) {
    SCOPED_TRACE(++seed);
    Random random(seed);
    const auto map = make_promise_map({.backend = Backend::kCpu, .verify = true}, nodes);
    for (int step = 0; step < 120; ++step) {
      if (step % 60 == 0) map->reset(kPromiseWindow);
      const Interval during = some_interval(random);
      NodeSet chosen = some_nodes(random, nodes, random.unit() * random.unit());
      map->erase_promised(during, chosen);
      map->promise(chosen, during);

      const NodeSet eligible = some_nodes(random, nodes, random.unit());
      const Instant time = kPromiseWindow.begin + Duration{random.below(200)};
      std::vector<Instant> times;
      map->first_promise(eligible);
      map->next_return(eligible, time);
      map->list_returns(eligible, time, during.end, times);

      const std::vector<ReadyTime> ready = some_ready_times(random, eligible.words().size());
      const Duration duration{random.between(1, 90)};
      const std::array<StartRequest, 2> requests{{
          {1, &eligible, ready, duration, time},
          {1 + random.below(eligible.count() / 2), &eligible, ready, duration, time},
      }};
      std::array<Instant, 2> starts;
      map->probe(requests, starts);
      EXPECT_LE(starts[0], starts[1]);
      delayed_starts += time < starts[1] && starts[1] < kNever ? 1 : 0;
    }
  }
  EXPECT_GT(delayed_starts, 150);
}

// Run i stands for node i of the reference, and has i + 1 nodes.
TEST_P(EachInstructionSet, ARunBlockHoldsWhatTheReferenceMapHolds) {
  Random random(1);
  const auto reference = make_promise_map({.backend = Backend::kReference}, RunBlock::kRuns);
  reference->reset(kPromiseWindow);
  RunBlock block{.present = ~std::uint64_t{0}, .size = RunBlock::kRuns};
  for (std::uint32_t i = 0; i < RunBlock::kRuns; ++i) block.counts[i] = i + 1;
  const std::array blocks{&block};
  const auto second = [](Instant time) { return static_cast<std::uint32_t>(epoch_seconds(time)); };

  for (int step = 0; step < 100; ++step) {
    const Interval during = some_interval(random);
    NodeSet free = NodeSet::all(RunBlock::kRuns);
    reference->erase_promised(during, free);
    std::uint32_t free_nodes = 0;
    free.for_each([&](NodeId run) { free_nodes += index(run) + 1; });

    std::uint64_t mask = 0;
    const std::uint32_t begin = second(during.begin);
    const std::uint32_t end = second(during.end);
    const RunSelection all{&block, block.present};
    const auto expect_free_runs = [&] {
      RunWalk walk{blocks, {begin, end}, &mask};
      take_free_runs(walk, kNever, 64 * 65);
      EXPECT_EQ(walk.nodes, free_nodes);
      EXPECT_EQ(mask, free.words()[0]);
      EXPECT_EQ(is_any_taken({&all, 1}, {begin, end}), free_nodes < 64 * 65 / 2);
    };
    expect_free_runs();

    NodeSet promised = free;
    promised &= some_nodes(random, RunBlock::kRuns, 0.1);
    reference->promise(promised, during);
    block.take(pack_interval(begin, end), promised.words()[0]);

    // The block now answers from what it remembers.
    free -= promised;
    promised.for_each([&](NodeId run) { free_nodes -= index(run) + 1; });
    expect_free_runs();
  }
}

TEST_P(EachInstructionSet, AWalkStopsAtItsTimeOrAfterTheRankThatIsEnough) {
  // Two idle runs, a job on three runs that reaches into the second block, and one more job.
  const auto block_of = [](std::initializer_list<std::uint32_t> ranks) {
    RunBlock block;
    for (const std::uint32_t rank : ranks) {
      block.present |= std::uint64_t{1} << block.size;
      block.counts[block.size] = 10;
      block.ranks[block.size] = rank;
      block.releases[block.size++] = at_second(100 * std::int64_t{rank});
    }
    return block;
  };
  RunBlock first = block_of({0, 0, 3, 3});
  RunBlock second = block_of({3, 4});
  const std::array blocks{&first, &second};
  const auto taken = [&](std::int64_t time, std::uint32_t wanted) {
    std::array<std::uint64_t, 2> masks{};
    RunWalk walk{blocks, {0, 60}, masks.data()};
    take_free_runs(walk, at_second(time), wanted);
    return std::pair(walk.nodes, walk.rank);
  };
  EXPECT_EQ(taken(1000, 1), std::pair(20U, 0U));
  EXPECT_EQ(taken(1000, 21), std::pair(50U, 3U));
  EXPECT_EQ(taken(1000, 40), std::pair(50U, 3U));
  EXPECT_EQ(taken(1000, 99), std::pair(60U, 4U));
  EXPECT_EQ(taken(299, 99), std::pair(20U, 0U));
  EXPECT_EQ(taken(300, 99), std::pair(50U, 3U));
}

TEST_P(EachInstructionSet, BestFitTakesTheLargestRunsUntilOneIsEnough) {
  Random random(1);
  for (const std::uint32_t size : {1, 2, 15, 16, 17, 33, 100, 1001}) {
    for (const std::uint32_t largest : {1, 3, 1000}) {
      // Every third place is vacant.
      std::vector<NodeRun> left;
      for (std::uint32_t i = 0; i < size; ++i) {
        left.push_back({NodeId{i * 2000}, i % 3 == 1 ? 0 : random.between(1, largest)});
        std::swap(left.back(), left[random.below(i + 1)]);
      }
      RunColumns runs;
      runs.reserve(size);
      for (const NodeRun run : left) runs.push_back(run);
      std::uint32_t lacking = random.between(1, node_count(left));
      RunColumns whole;
      const NodeRun last = take_best_fit(runs, lacking, whole);

      std::set<NodeRun> expected;
      std::ranges::sort(left, {}, [](NodeRun run) { return std::pair(~run.count, run.first); });
      for (; left.front().count < lacking; left.erase(left.begin())) {
        lacking -= left.front().count;
        expected.insert(left.front());
      }
      const NodeRun tightest = std::ranges::min(
          left, {}, [&](NodeRun run) { return std::pair(run.count - lacking, run.first); });
      std::set<NodeRun> taken;
      for (std::size_t i = 0; i < whole.size; ++i) taken.insert(whole[i]);
      EXPECT_EQ(taken, expected) << size << " runs of up to " << largest;
      EXPECT_EQ(last, (NodeRun{tightest.first, lacking}));
      EXPECT_EQ(std::reduce(runs.counts.begin(), runs.counts.begin() + size), node_count(left));
    }
  }
}

TEST_P(EachInstructionSet, KeepReadyClearsJustTheNodesThatAreLate) {
  Random random(1);
  for (const std::uint32_t nodes : {0, 1, 63, 64, 65, 1001}) {
    NodeSet kept = some_nodes(random, nodes, 0.7);
    const std::vector<ReadyTime> ready = some_ready_times(random, kept.words().size());
    NodeSet expected = NodeSet::none(nodes);
    ReadyTime soonest = kNeverReady;
    kept.for_each([&](NodeId node) {
      soonest = std::min(soonest, ready[index(node)]);
      if (ready[index(node)] <= 1200) expected.insert(node);
    });
    EXPECT_EQ(soonest_ready(ready, kept.words()), soonest);
    EXPECT_EQ(keep_ready(ready, 1200, kept.words()), expected.count());
    EXPECT_EQ(kept, expected);
  }
}

}  // namespace
}  // namespace fairwarp::testing
