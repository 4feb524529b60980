#include "apps/cli/offload/fewest_moves.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace fairwarp {
namespace {

struct MoveCase {
  std::vector<QueuePlace> wanted;
  std::size_t depth = 0;
  MoveRules rules;
};

/// Whether a job, as it ends up, is rightly behind the one in the head that it must follow.
bool follows(const MoveCase& given, std::span<const std::optional<std::int64_t>> moved,
             std::size_t job) {
  if (job == 0) return true;
  const std::size_t leader = std::min(job, given.depth) - 1;
  if (!moved[job] && !moved[leader]) return given.wanted[leader].is_ahead_of(given.wanted[job]);
  return moved[leader].value_or(given.wanted[leader].priority) -
             moved[job].value_or(given.wanted[job].priority) >=
         given.rules.clearance;
}

/// Tries every priority for every job from `job` on.
std::optional<std::size_t> fewest_by_trial(const MoveCase& given,
                                           std::vector<std::optional<std::int64_t>>& moved,
                                           std::size_t job) {
  if (job == moved.size()) return 0;
  std::optional<std::size_t> fewest;
  const auto attempt = [&](std::optional<std::int64_t> priority) {
    moved[job] = priority;
    if (!follows(given, moved, job)) return;
    if (const auto rest = fewest_by_trial(given, moved, job + 1)) {
      fewest = std::min(fewest.value_or(moved.size()), *rest + (priority ? 1 : 0));
    }
  };
  attempt(std::nullopt);
  if (given.wanted[job].is_fixed) return fewest;
  for (std::int64_t priority = given.rules.lowest; priority <= given.rules.highest; ++priority) {
    attempt(priority);
  }
  return fewest;
}

void expect_valid(const MoveCase& given, std::span<const Move> moves) {
  std::vector<std::optional<std::int64_t>> moved(given.wanted.size());
  for (const Move& move : moves) {
    EXPECT_FALSE(given.wanted[move.job].is_fixed);
    EXPECT_FALSE(moved[move.job]);
    EXPECT_GE(move.priority, given.rules.lowest);
    EXPECT_LE(move.priority, given.rules.highest);
    moved[move.job] = move.priority;
  }
  for (std::size_t job = 0; job < moved.size(); ++job) {
    EXPECT_TRUE(follows(given, moved, job)) << "job " << job;
  }
}

MoveCase random_case(unsigned seed, unsigned most_jobs, unsigned most_priority) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t bound) { return static_cast<unsigned>(random() % bound); };
  MoveCase made;
  std::vector<std::size_t> seniorities(1 + below(most_jobs));
  std::iota(seniorities.begin(), seniorities.end(), 0);
  std::ranges::shuffle(seniorities, random);
  for (const std::size_t seniority : seniorities) {
    made.wanted.push_back({1 + below(most_priority), seniority, below(2 * most_jobs) == 0});
  }
  made.depth = 1 + below(made.wanted.size());
  made.rules = {1 + below(3), most_priority - 2 + below(6), 1 + below(2), below(3)};
  return made;
}

TEST(FewestMoves, EqualsBruteForce) {
  std::size_t impossible = 0;
  constexpr unsigned kCases = 3'000;
  for (unsigned seed = 0; seed < kCases; ++seed) {
    SCOPED_TRACE(seed);
    const MoveCase given = random_case(seed, 6, 7);
    std::vector<std::optional<std::int64_t>> moved(given.wanted.size());
    const std::optional<std::size_t> fewest = fewest_by_trial(given, moved, 0);
    const auto moves = fewest_moves(given.wanted, given.depth, given.rules);
    ASSERT_EQ(moves ? std::optional(moves->size()) : std::nullopt, fewest);
    if (moves) expect_valid(given, *moves);
    impossible += moves ? 0 : 1;
  }
  EXPECT_GT(impossible, kCases / 50);
  EXPECT_LT(impossible, kCases / 2);
}

TEST(FewestMoves, LeaveNothingToDoInALongQueue) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    MoveCase given = random_case(seed, 300, 100'000);
    for (QueuePlace& job : given.wanted) job.is_fixed = false;
    const auto moves = fewest_moves(given.wanted, given.depth, given.rules);
    ASSERT_TRUE(moves);
    expect_valid(given, *moves);
    for (const Move& move : *moves) given.wanted[move.job].priority = move.priority;
    EXPECT_TRUE(fewest_moves(given.wanted, given.depth, given.rules).value().empty());
  }
}

std::vector<std::pair<std::size_t, std::int64_t>> moves_of(
    std::initializer_list<std::int64_t> priorities, std::size_t depth) {
  std::vector<QueuePlace> wanted;
  for (const std::int64_t priority : priorities) wanted.push_back({priority, wanted.size()});
  const auto moves = fewest_moves(wanted, depth, {.highest = 1'000'000, .stride = 100});
  std::vector<std::pair<std::size_t, std::int64_t>> pairs;
  for (const Move& move : moves.value()) pairs.emplace_back(move.job, move.priority);
  return pairs;
}

TEST(FewestMoves, LeaveRoomOnBothSides) {
  using Moves = std::vector<std::pair<std::size_t, std::int64_t>>;
  EXPECT_EQ(moves_of({50, 90, 70, 60, 80}, 4), (Moves{{0, 191}, {4, 30}}));
  EXPECT_EQ(moves_of({90, 5, 6, 30, 20}, 5), (Moves{{1, 70}, {2, 50}}));
  // Raising one job costs less than lowering three.
  EXPECT_EQ(moves_of({10, 20, 30, 40}, 1), (Moves{{0, 141}}));
  EXPECT_EQ(moves_of({7, 7, 7}, 3), Moves{});
  EXPECT_EQ(moves_of({}, 3), Moves{});
}

}  // namespace
}  // namespace fairwarp
