#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/core/types.hpp"
#include "scheduler/classic/shape.hpp"

namespace fairwarp::classic {

enum class SliceId : std::uint32_t {};

/// How many nodes are free from now on, as a linked list of slices. A reservation pins the slices
/// that begin at its start and at its end, and keeps their ids. So what lies just before it is one
/// step away, and moving it touches only the slices that it enters and leaves.
///
/// Before the first slice and after the last lie guards with no free node, which end every walk.
class Timeline {
 public:
  explicit Timeline(std::uint32_t nodes);

  /// The slice that begins now.
  SliceId first() const { return next(kPast); }
  /// The guard that begins at kNever.
  static SliceId end() { return kEnd; }
  SliceId next(SliceId slice) const { return slices_[slice].next; }
  SliceId previous(SliceId slice) const { return slices_[slice].previous; }
  Instant time(SliceId slice) const { return slices_[slice].time; }
  std::uint32_t free(SliceId slice) const { return slices_[slice].free; }
  std::uint32_t pins(SliceId slice) const { return slices_[slice].pins; }
  bool is_pinned(SliceId slice) const { return pins(slice) > 0; }

  /// No pinned slice begins before `now`.
  void advance(Instant now);

  void pin(SliceId slice, std::uint32_t count) { slices_[slice].pins += count; }
  /// With its last pin a slice joins the one before, which then has as many nodes free.
  void unpin(SliceId slice, std::uint32_t count);

  /// The slice that begins at `at`, which is not past, split off if need be and then to be
  /// pinned. The cost is its distance from `near`.
  SliceId cut(SliceId near, Instant at);

  /// A slice that begins by `at`, or else the first. `hint` may since have been removed.
  SliceId rewind(SliceId hint, Instant at) const;

  /// The start of the stretch that leads up to `slice` with `nodes` free throughout.
  SliceId stretch_before(SliceId slice, std::uint32_t nodes) const {
    while (free(previous(slice)) >= nodes) slice = previous(slice);
    return slice;
  }

  /// The first slice from `from` at which the shape fits, and ends by the start of `stop`; or else
  /// `stop`.
  SliceId first_hole(const Shape& shape, SliceId from, SliceId stop) const;

  /// The fewest nodes free from the start of a slice up to a later time.
  std::uint32_t least_free(SliceId from, Instant until) const;

  // These cover the slices from `from` up to but not including `to`.
  void take(SliceId from, SliceId to, std::uint32_t nodes);
  void give_back(SliceId from, SliceId to, std::uint32_t nodes);

 private:
  static constexpr SliceId kPast{0};
  static constexpr SliceId kEnd{1};

  struct Slice {
    /// kNever once it is removed.
    Instant time;
    SliceId previous;
    SliceId next;
    std::uint32_t free;
    std::uint32_t pins;
  };

  void remove(SliceId slice);

  Column<SliceId, Slice> slices_;
  std::vector<SliceId> unused_;
};

}  // namespace fairwarp::classic
