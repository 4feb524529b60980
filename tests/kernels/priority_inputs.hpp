#pragma once

// Hand-built and seeded inputs for the tests of the priority passes.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/priority_passes.hpp"

namespace fairwarp::testing {

/// Either side of a warp, of a vector and of the usual blocks.
inline constexpr std::array<std::uint32_t, 10> kEdgeSizes{0, 1, 2, 31, 32, 33, 255, 256, 257, 1025};
/// Past every size at which a back end changes its method or starts threads.
inline constexpr std::uint32_t kLargeSize = 70'001;

inline constexpr Instant kNow = at_second(1'700'000'000);

/// A tree in which each account's usage is the total of the users under it.
struct UsedTree {
  ShareTree tree;
  std::vector<double> usage{0};
  std::vector<AssocId> users;

  AssocId account(AssocId under, std::uint32_t shares);
  AssocId user(AssocId under, std::uint32_t shares, double used);
  void load_into(PriorityPasses& passes) const { passes.load_tree(tree, usage); }
};

/// Mostly small counts, but also 0, `parent` and the largest count.
std::uint32_t random_shares(Random& random);

/// A tree of `size` associations under the root, the first of them a user. It has ties, near ties,
/// zero and `parent` shares, empty accounts, and usage from zero and the floor up to 2^60.
UsedTree random_tree(Random& random, std::uint32_t size);

/// Charges on users and accounts, some of them repeated, zero or below the unit.
std::vector<Charge> random_charges(Random& random, const ShareTree& tree, std::uint32_t count);

/// A tree with the factors that a real Slurm printed for it, from tests/data/fairshare.
struct CapturedTree {
  explicit CapturedTree(const std::string& name);

  struct Factor {
    AssocId assoc;
    std::string row;
    double printed;
  };

  ShareTree tree;
  std::vector<double> usage;
  std::vector<Factor> factors;
};

/// Half of the last of the six decimals that Slurm prints, with room for their conversion.
inline constexpr double kSixDecimals = 0.50001e-6;

/// Any mix of flags, up to three TRES, and weights from 0 to those that overflow a priority.
ScoreRules random_rules(Random& random);

/// Random rules that set_rules() takes after `rules`. Some have one more partition.
ScoreRules random_successor(Random& random, const ScoreRules& rules);

/// An EntryBatch that owns its rows.
struct Entries {
  std::vector<QueueEntry> entries;
  std::vector<std::uint64_t> tres;

  EntryBatch batch() const { return {entries, tres}; }
};

/// Entries in every state, submitted before kNow by some of `users`.
Entries random_entries(Random& random, const ScoreRules& rules, std::span<const AssocId> users,
                       std::uint32_t count);

template <class T>
std::vector<T> copied(std::span<const T> values) {
  return {values.begin(), values.end()};
}

}  // namespace fairwarp::testing
