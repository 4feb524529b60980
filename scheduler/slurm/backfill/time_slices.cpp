#include "scheduler/slurm/backfill/time_slices.hpp"

#include <utility>

namespace fairwarp::slurm {
namespace {

/// The first position after `first`, up to `last`, whose time is more than `step` after the one
/// before it; or else last + 1.
std::size_t first_long_step(const std::int32_t* times, std::size_t first, std::size_t last,
                            std::int32_t step) {
  // Whole blocks, which the compiler turns into vector code.
  constexpr std::size_t kBlock = 16;
  for (; first + kBlock <= last; first += kBlock) {
    std::int32_t any = 0;
    for (std::size_t i = first; i < first + kBlock; ++i) any |= step - (times[i + 1] - times[i]);
    if (any < 0) break;
  }
  while (first < last && times[first + 1] - times[first] <= step) ++first;
  return first + 1;
}

}  // namespace

void TimeSlices::reset(Interval window) {
  window_ = window;
  begins_ = {0};
  changes_ = {Change{}};
  returns_.clear();
  records_ = 1;
  has_early_promise_ = false;
}

Instant TimeSlices::last_return_before(Instant time, Duration duration, Instant bound) const {
  const std::size_t end = count_up_to(std::span(returns_), offset(bound) - 1);
  const std::int32_t step = offset(window_.begin + duration);
  for (std::size_t next = count_up_to(std::span(returns_), offset(time)); next < end;) {
    if (!search_finds(time, duration, window_.begin + Duration{returns_[next]})) break;
    next = first_long_step(returns_.data(), next, end - 1, step);
    time = window_.begin + Duration{returns_[next - 1]};
  }
  return time;
}

void TimeSlices::add_promise(Interval during, std::uint32_t nodes, Handovers handovers,
                             const LicensePlan* licenses) {
  // Slurm cuts the first slice even at its beginning, and keeps the empty part.
  if (during.begin <= window_.begin && !std::exchange(has_early_promise_, true)) ++records_;
  const std::size_t first = cut(during.begin);
  const std::size_t after = cut(during.end);
  // A node that passes straight from one promise to another makes no difference between slices.
  add_change(first, -handovers.at_begin, nodes - handovers.at_begin);
  add_change(after, nodes - handovers.at_end, -handovers.at_end);

  const auto searched_end =
      changes_.begin() + static_cast<std::ptrdiff_t>(std::min(after + 1, changes_.size()));
  const auto equal = std::find_if(
      changes_.begin() + static_cast<std::ptrdiff_t>(std::max<std::size_t>(first, 2) - 1),
      searched_end, [&](const Change& change) {
        return (change.returned | change.taken) == 0 &&
               (licenses == nullptr || !licenses->changes_at(begin_of(&change - changes_.data())));
      });
  if (equal == searched_end) return;
  begins_.erase(begins_.begin() + (equal - changes_.begin()));
  changes_.erase(equal);
}

/// The slice that begins at `time`, made if need be; past the last if the window has ended.
std::size_t TimeSlices::cut(Instant time) {
  if (time >= window_.end) return begins_.size();
  const std::size_t holder = slice_holding(time);
  if (begin_of(holder) == time) return holder;
  begins_.insert(begins_.begin() + static_cast<std::ptrdiff_t>(holder) + 1, offset(time));
  changes_.insert(changes_.begin() + static_cast<std::ptrdiff_t>(holder) + 1, Change{});
  ++records_;
  return holder + 1;
}

/// The counts are added modulo 2^32, so they may be negated.
void TimeSlices::add_change(std::size_t slice, std::uint32_t returned, std::uint32_t taken) {
  if (slice == changes_.size()) return;
  Change& change = changes_[slice];
  const bool had_return = change.returned > 0;
  change = {change.returned + returned, change.taken + taken};
  if (had_return == (change.returned > 0)) return;
  const auto after = returns_.begin() +
                     static_cast<std::ptrdiff_t>(count_up_to(std::span(returns_), begins_[slice]));
  had_return ? returns_.erase(after - 1) : returns_.insert(after, begins_[slice]);
}

}  // namespace fairwarp::slurm
