#pragma once

#include <bit>
#include <span>
#include <vector>

#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

namespace fairwarp::slurm {

/// The runs that are unpromised over an interval, in the order in which Slurm releases them. It
/// meets RankedCandidates, and takes whole blocks at a time where it can.
class FreeRuns {
 public:
  explicit FreeRuns(const RunMap& map) : map_(map) {}

  void begin(Interval during, std::uint32_t wanted) {
    begin_ = map_.offset(during.begin);
    end_ = map_.offset(during.end);
    wanted_ = wanted;
    held_ = map_.machine().held();
    if (masks_.size() < map_.blocks().size()) masks_.resize(2 * map_.blocks().size());
    seen_ = 0;
    rest_ = 0;
    count_ = 0;
    last_ = 0;
  }

  ReleaseRank next_rank() {
    if (rest_ == 0) take_blocks(map_.blocks().size(), count_ + 1);
    return rest_ == 0 ? kNoRank : current().ranks[std::countr_zero(rest_)];
  }
  void take() {
    for (last_ = next_rank(); next_rank() == last_; rest_ &= rest_ - 1) {
      count_ += current().counts[std::countr_zero(rest_)];
    }
  }
  ReleaseRank last_rank() const { return last_; }
  /// Equal nodes suffice exactly when there are enough.
  bool fit() const { return count_ >= wanted_; }
  std::uint32_t count() const { return count_; }

  /// Takes the jobs that end by `time`.
  void take_through(Instant time) { take_until(time, kUnlimitedCount); }
  /// Takes the jobs that end by `time`, but stops once the job fits.
  void take_to_fit(Instant time) { take_until(time, wanted_); }

  /// Takes the jobs that end by `time`, but stops once it has `wanted` nodes.
  void take_until(Instant time, std::uint32_t wanted) {
    if (count_ >= wanted || !take_in_block(time, wanted)) return;
    const std::size_t blocks = map_.blocks().size();
    std::size_t end = time == kNever ? blocks : seen_;
    while (end < blocks && ends_by(map_.block(end).last_rank(), time)) ++end;
    const std::size_t first = seen_;
    if (first < end) take_blocks(end, wanted);
    for (std::size_t i = seen_ - (rest_ != 0 ? 1 : 0); i-- > first;) {
      if (masks_[i] == 0) continue;
      last_ = map_.block(i).ranks[std::bit_width(masks_[i]) - 1];
      break;
    }
    while (take_in_block(time, wanted) && seen_ < blocks &&
           should_take(map_.block(seen_).ranks.front(), time, wanted)) {
      take_blocks(seen_ + 1, 0);
    }
  }

  /// The runs taken so far, as a mask for each of the first blocks.
  std::span<const std::uint64_t> taken() {
    if (seen_ > 0) masks_[seen_ - 1] &= ~rest_;
    return std::span(masks_).first(seen_);
  }

 private:
  const RunMap::Block& current() const { return map_.block(seen_ - 1); }
  bool ends_by(ReleaseRank rank, Instant time) const {
    return rank == 0 || held_[rank - 1].expected_end <= time;
  }
  /// Whether to take a run of this rank. The runs of one job are all taken, or none is.
  bool should_take(ReleaseRank rank, Instant time, std::uint32_t wanted) const {
    return (count_ < wanted || rank == last_) && ends_by(rank, time);
  }

  /// Returns whether it has taken all the rest of the block.
  bool take_in_block(Instant time, std::uint32_t wanted) {
    if (rest_ == 0) return true;
    const RunMap::Block& block = current();
    for (; rest_ != 0; rest_ &= rest_ - 1) {
      const int place = std::countr_zero(rest_);
      const ReleaseRank rank = block.ranks[place];
      if (!should_take(rank, time, wanted)) return false;
      count_ += block.counts[place];
      last_ = rank;
    }
    return true;
  }

  /// Takes whole blocks before `end`, and opens the one that would bring the count to `wanted`.
  void take_blocks(std::size_t end, std::uint32_t wanted) {
    seen_ += gather_free(map_.blocks().subspan(seen_, end - seen_), begin_, end_, wanted, count_,
                         masks_.data() + seen_);
    if (seen_ < end) rest_ = masks_[seen_++];
  }

  const RunMap& map_;
  std::span<const Machine::Held> held_;
  Offset begin_ = 0;
  Offset end_ = 0;
  std::uint32_t wanted_ = 0;

  /// The free runs of the blocks seen. Of the last of those, `rest_` are not taken yet.
  std::vector<std::uint64_t> masks_;
  std::size_t seen_ = 0;
  std::uint64_t rest_ = 0;
  std::uint32_t count_ = 0;
  ReleaseRank last_ = 0;
};

}  // namespace fairwarp::slurm
