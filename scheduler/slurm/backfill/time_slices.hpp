#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/core/search.hpp"
#include "scheduler/slurm/backfill/license_plan.hpp"
#include "scheduler/slurm/backfill/placer.hpp"

namespace fairwarp::slurm {

/// The slices of backfill's node-time map. Where they begin decides the trial times, so they are
/// cut and merged exactly as Slurm's are. Slurm keeps a bitmap in each; this keeps only how each
/// differs from the one before, and leaves the nodes to the Placer.
class TimeSlices {
 public:
  /// Starts with one slice.
  void reset(Interval window);

  Interval window() const { return window_; }
  /// What bf_node_space_size limits: 1 + the cuts made. A merge gives none back.
  std::uint32_t records() const { return records_; }

  /// Where the first slice after `time` begins, or else where the window ends.
  Instant boundary_after(Instant time) const {
    const std::size_t next = slice_holding(time) + 1;
    return next < begins_.size() ? begin_of(next) : window_.end;
  }

  struct Lookahead {
    /// The end of the first slice that lacks a node which the next one has, or kNever.
    Instant node_returns = kNever;
    /// If the search ran out, the end of the slice after its last, unless the window ends there.
    Instant past_search = kNever;
  };

  /// Searches from the slice that holds `time` to the first that begins after time + duration.
  /// It passes over the nodes that return before `first_heeded`.
  Lookahead look_ahead(Instant time, Duration duration, Instant first_heeded) const {
    for (std::size_t i = slice_holding(time); i + 1 < begins_.size(); ++i) {
      if (changes_[i + 1].returned > 0 && begin_of(i + 1) >= first_heeded)
        return {.node_returns = begin_of(i + 1)};
      if (begin_of(i) > time + duration) {
        return {.past_search = i + 2 < begins_.size() ? begin_of(i + 2) : kNever};
      }
    }
    return {};
  }

  /// Whether that search gets as far as `boundary`, at which a slice begins.
  bool search_finds(Instant time, Duration duration, Instant boundary) const {
    if (boundary - time <= duration) return true;
    const std::size_t last_boundary = slice_holding(time + duration) + 2;
    return last_boundary >= begins_.size() || begin_of(last_boundary) >= boundary;
  }
  /// Follows Lookahead::node_returns from `time` for as long as it is before `bound`, heeding all
  /// returns. One that is at most `duration` after the last is always found, so only the longer
  /// steps need a look at the slices.
  Instant last_return_before(Instant time, Duration duration, Instant bound) const;

  /// Cuts at both ends of a promise, and then merges only the earliest pair of equal neighbours,
  /// from the second slice before it to the first after it. With `licenses`, those must be equal
  /// too.
  void add_promise(Interval during, std::uint32_t nodes, Handovers handovers,
                   const LicensePlan* licenses = nullptr);

 private:
  /// The nodes that a slice has and the one before it lacks, and the reverse.
  struct Change {
    std::uint32_t returned = 0;
    std::uint32_t taken = 0;
  };

  /// Seconds into the window, and not far past it.
  std::int32_t offset(Instant time) const {
    return static_cast<std::int32_t>(
        (std::clamp(time, window_.begin, window_.end) - window_.begin).count());
  }
  Instant begin_of(std::size_t slice) const { return window_.begin + Duration{begins_[slice]}; }
  std::size_t slice_holding(Instant time) const {
    return count_up_to(std::span(begins_), offset(time)) - 1;
  }
  std::size_t cut(Instant time);
  void add_change(std::size_t slice, std::uint32_t returned, std::uint32_t taken);

  Interval window_;
  std::vector<std::int32_t> begins_;
  std::vector<Change> changes_;
  /// The beginnings at which a node returns.
  std::vector<std::int32_t> returns_;
  std::uint32_t records_ = 1;
  bool has_early_promise_ = false;
};

}  // namespace fairwarp::slurm
