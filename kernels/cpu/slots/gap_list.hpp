#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "kernels/core/types.hpp"
#include "kernels/cpu/slots/slot_tuning.hpp"

namespace fairwarp::cpu {

/// The end of a gap that reaches the end of the window. Every slot ends before it.
inline constexpr Instant kOpenEnd = kNever + 2 * kNever.time_since_epoch();

/// Nodes [first, end) are free during [from, until), and neither just before nor just after.
struct Gap {
  Instant from;
  Instant until;
  std::uint32_t first = 0;
  std::uint32_t end = 0;

  std::uint32_t nodes() const { return end - first; }
  Duration length() const { return until - from; }
  /// Whether `next` has the same times on the nodes that follow.
  bool joins(const Gap& next) const {
    return end == next.first && from == next.from && until == next.until;
  }
};

/// Gaps in the order of `from` and then of nodes. They are kept in small blocks, so that an edit
/// moves little and a scan passes over a block whose gaps are all too short or end too soon.
class GapList {
 public:
  /// What a scan looks for: the gaps that begin by `from_by`, last to `until` or later, and are at
  /// least `length` long.
  struct Filter {
    Instant from_by = kOpenEnd;
    Instant until = Instant::min();
    Duration length{0};
  };

  /// Replaces the contents with gaps that are in order.
  void fill(std::span<const Gap> gaps);

  /// Makes `gap` the one that begins at `gap.from` on its nodes; if it is empty, none does. At
  /// that time the nodes must now begin one and the same gap, or none.
  void assign(Gap gap);

  /// Calls visit(gap), in order and until it returns false, for each gap that passes the filter
  /// and satisfies `wanted`, which should not branch.
  template <class Wanted, class Visit>
  void scan(const Filter& filter, Wanted wanted, Visit visit) const {
    for (const Block& block : blocks_) {
      if (block.key.first > filter.from_by) return;
      if (!block.may_pass(filter)) continue;
      for (std::uint64_t bits = block.select(wanted); bits != 0; bits &= bits - 1) {
        const Gap& gap = block.gaps[std::countr_zero(bits)];
        if (gap.from > filter.from_by || !visit(gap)) return;
      }
    }
  }

  /// The same, but the blocks are taken from last to first.
  template <class Wanted, class Visit>
  void scan_back(const Filter& filter, Wanted wanted, Visit visit) const {
    const Key last{filter.from_by, std::numeric_limits<std::uint32_t>::max()};
    for (std::size_t position = blocks_up_to(last); position-- > 0;) {
      const Block& block = blocks_[position];
      if (!block.may_pass(filter)) continue;
      for (std::uint64_t bits = block.select(wanted); bits != 0; bits &= bits - 1) {
        const Gap& gap = block.gaps[std::countr_zero(bits)];
        if (gap.from <= filter.from_by && !visit(gap)) return;
      }
    }
  }

 private:
  using Key = std::pair<Instant, std::uint32_t>;
  /// An assignment adds up to two gaps to a block before it is split.
  using Storage = std::array<Gap, tuning::kGapsPerBlock + 2>;
  static_assert(tuning::kGapsPerBlock <= 64);

  /// Never empty.
  struct Block {
    /// That of the first gap.
    Key key;
    Instant latest_until;
    Duration longest;
    Gap* gaps = nullptr;
    std::uint32_t size = 0;

    void summarize();

    bool may_pass(const Filter& filter) const {
      return latest_until >= filter.until && longest >= filter.length;
    }

    /// A bit for each gap. Which gaps are wanted is unpredictable, so branches would cost more.
    template <class Wanted>
    std::uint64_t select(Wanted wanted) const {
      std::uint64_t bits = 0;
      for (std::uint32_t i = size; i-- > 0;) bits = 2 * bits + (wanted(gaps[i]) ? 1 : 0);
      return bits;
    }
  };

  /// How many blocks begin at or before `key`.
  std::size_t blocks_up_to(Key key) const;
  Block new_block(std::span<const Gap> gaps);
  /// Splits, joins or drops a block that an edit has left too large or too small.
  void rebalance(std::size_t position);

  std::vector<Block> blocks_;
  std::deque<Storage> storage_;
  std::vector<Gap*> spare_storage_;
};

}  // namespace fairwarp::cpu
