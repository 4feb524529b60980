#include "scheduler/slurm/backfill/whole_nodes/free_profile.hpp"

namespace fairwarp::slurm {

void FreeProfile::reset() {
  begins_ = {0, map_.offset(map_.window().end)};
  steps_.assign(2, {0, 0});
  recount_releases();
}

void FreeProfile::recount_releases() {
  starts_uncounted_ = 0;
  const std::span<const Machine::Held> held = map_.machine().held();
  release_times_.resize(held.size() + 1);
  released_.resize(held.size() + 1);
  std::uint32_t released = released_[0] = map_.machine().idle_count();
  const Instant begin = map_.window().begin;
  for (std::size_t i = 0; i < held.size(); ++i) {
    release_times_[i + 1] = map_.offset(std::max(held[i].expected_end, begin));
    released_[i + 1] = released += held[i].nodes.count;
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i].released = released_by(begins_[i]);
}

void FreeProfile::promise(std::uint32_t nodes, Interval during, Handovers handovers) {
  const std::size_t first = cut(map_.offset(during.begin));
  const std::size_t after = cut(map_.offset(during.end));
  for (std::size_t i = first; i < after; ++i) steps_[i].promised += nodes;
  steps_[first].returned -= handovers.at_begin;
  steps_[after].returned += nodes - handovers.at_end;
}

Instant FreeProfile::earliest(std::uint32_t nodes, Duration length, Instant not_before) {
  constexpr std::uint32_t kStartsPerRecount = 16;
  if (starts_uncounted_ >= kStartsPerRecount) recount_releases();
  const Instant window_begin = map_.window().begin;
  const Offset seconds = map_.offset(window_begin + length);
  const auto resolution = static_cast<Offset>(map_.config().bf_resolution.count());
  Offset start = map_.offset(not_before);
  for (std::size_t i = count_up_to(std::span(begins_), start) - 1;
       i + 1 < steps_.size() && begins_[i] < start + seconds; ++i) {
    // Within a step the free nodes only grow.
    const std::uint32_t needed = nodes + steps_[i].promised;
    if (steps_[i].released >= needed) continue;
    if (steps_[i + 1].released < needed) {
      start = begins_[i + 1];
    } else {
      const Offset time = release_times_[count_up_to(std::span(released_), needed - 1)];
      start = std::max(start, time - time % resolution);
    }
  }
  return start < begins_.back() ? window_begin + Duration{start} : kNever;
}

/// A job that ends within a step counts as released from its beginning.
std::uint32_t FreeProfile::released_by(Offset step) const {
  const auto last = static_cast<Offset>(step + map_.config().bf_resolution.count() - 1);
  return released_[count_up_to(std::span(release_times_), last) - 1];
}

std::size_t FreeProfile::cut(Offset time) {
  const std::size_t after = count_up_to(std::span(begins_), time);
  if (begins_[after - 1] == time) return after - 1;
  const Step step{released_by(time), steps_[after - 1].promised};
  begins_.insert(begins_.begin() + static_cast<std::ptrdiff_t>(after), time);
  steps_.insert(steps_.begin() + static_cast<std::ptrdiff_t>(after), step);
  return after;
}

}  // namespace fairwarp::slurm
