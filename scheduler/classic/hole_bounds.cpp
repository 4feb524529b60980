#include "scheduler/classic/hole_bounds.hpp"

#include <algorithm>
#include <iterator>

#include "scheduler/classic/tuning.hpp"

namespace fairwarp::classic {

ShapeId HoleBounds::enter(const Shape& shape) {
  auto width = std::ranges::lower_bound(widths_, shape.nodes, {}, &Width::nodes);
  if (width == widths_.end() || width->nodes != shape.nodes) {
    width = widths_.insert(width, {.nodes = shape.nodes});
  }
  auto place = std::ranges::lower_bound(width->shapes, shape, {},
                                        [this](ShapeId id) { return bounds_[id].shape; });
  if (place == width->shapes.end() || bounds_[*place].shape != shape) {
    if (unused_.empty()) {
      unused_.push_back(bounds_.next_id());
      bounds_.emplace_back();
    }
    place = width->shapes.insert(place, unused_.back());
    unused_.pop_back();
    bounds_[*place] = {.shape = shape, .hint = timeline_.first()};
  }
  ++bounds_[*place].jobs;
  return *place;
}

void HoleBounds::leave(ShapeId id, std::uint32_t jobs) {
  bounds_[id].jobs -= jobs;
  if (bounds_[id].jobs > 0) return;
  const auto width = std::ranges::lower_bound(widths_, shape(id).nodes, {}, &Width::nodes);
  std::erase(width->shapes, id);
  if (width->shapes.empty()) widths_.erase(width);
  unused_.push_back(id);
}

SliceId HoleBounds::first_hole(ShapeId id, SliceId stop) {
  if (!may_fit_by(id, timeline_.time(stop))) return stop;
  Bound& bound = bounds_[id];
  const SliceId from = timeline_.rewind(bound.hint, bound.earliest_end - bound.shape.length);
  bound.hint = timeline_.first_hole(bound.shape, from, stop);
  bound.earliest_end = timeline_.time(bound.hint) + bound.shape.length;
  return bound.hint;
}

void HoleBounds::gave_back(SliceId from, SliceId to, std::uint32_t nodes) {
  if (widths_.empty()) return;
  ++calls_;
  // The first width that was too wide for the slice. Neighbouring slices differ little.
  auto wider = std::ranges::upper_bound(widths_, timeline_.free(from) - nodes, {}, &Width::nodes);
  for (SliceId slice = from; slice != to; slice = timeline_.next(slice)) {
    const std::uint32_t free = timeline_.free(slice);
    while (wider != widths_.begin() && std::prev(wider)->nodes > free - nodes) --wider;
    while (wider != widths_.end() && wider->nodes <= free - nodes) ++wider;
    for (auto width = wider; width != widths_.end() && width->nodes <= free; ++width) {
      if (width->measured_in_call != calls_ || width->measured_until <= timeline_.time(slice)) {
        measure(*width, slice, timeline_.time(to));
      }
    }
  }
}

/// Lowers the bounds of the shapes that fit the hole of this width around a slice.
void HoleBounds::measure(Width& width, SliceId through, Instant changed_until) {
  // Every new hole ends after this slice begins, so it cannot lower a bound that is no later.
  const Instant opened = timeline_.time(through);
  const auto longest = std::ranges::find_if(width.shapes.rbegin(), width.shapes.rend(),
                                            [&](ShapeId id) { return !may_fit_by(id, opened); });
  width.measured_in_call = calls_;
  width.measured_until = kNever;
  if (longest == width.shapes.rend()) return;

  const Duration length = shape(*longest).length;
  SliceId start = through;
  Instant begin = opened;
  // A hole that goes far back is taken to go back far enough. A bound that is too early costs one
  // search, and the walk would be repeated for every job that moves up.
  for (std::size_t slices = 0; begin + length > opened; ++slices) {
    if (timeline_.free(timeline_.previous(start)) < width.nodes) break;
    start = timeline_.previous(start);
    begin = slices < kSlicesMeasuredBack ? timeline_.time(start) : opened - length;
  }
  const Instant far_enough = std::max(changed_until, begin + length);
  SliceId end = through;
  do {
    end = timeline_.next(end);
  } while (timeline_.free(end) >= width.nodes && timeline_.time(end) < far_enough);
  width.measured_until = timeline_.time(end);

  for (const ShapeId id : width.shapes) {
    Bound& bound = bounds_[id];
    const Instant ends = begin + bound.shape.length;
    if (ends > width.measured_until) break;
    if (std::max(ends, opened) < bound.earliest_end) {
      bound.earliest_end = std::max(ends, opened);
      bound.hint = start;
    }
  }
}

}  // namespace fairwarp::classic
