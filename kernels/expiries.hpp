#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// A time at which running jobs reach their limits, and a number of nodes that are free by then.
struct Expiry {
  Instant time;
  std::uint32_t nodes;
};

/// When the running jobs reach their limits, and how many nodes each such time frees. The times are
/// sorted in blocks with totals, so that no call walks or shifts them all.
class Expiries {
 public:
  void insert(const Expiry& expiry);
  /// Undoes an insert().
  void erase(const Expiry& expiry);
  /// Undoes every insert() for `now`, which no time precedes, and returns their nodes.
  std::uint32_t erase_due(Instant now);

  /// The first time by which `nodes` have come free, and all that have by then. So many are busy.
  Expiry first_to_free(std::uint32_t nodes) const;

 private:
  struct Block {
    /// Its times are before this, and not before the previous block's.
    Instant end = kNever;
    std::uint32_t nodes = 0;
    std::vector<Expiry> expiries;
  };

  std::vector<Block>::iterator block_of(Instant time);
  void split(std::vector<Block>::iterator block);

  /// The last ends at kNever. Only it may be empty.
  std::vector<Block> blocks_ = std::vector<Block>(1);
};

}  // namespace fairwarp
