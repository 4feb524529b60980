#include "scheduler/maui/reservations.hpp"

#include <algorithm>

namespace fairwarp::maui {
namespace {

Instant begin_of(const JobReservation& reservation) {
  return reservation.during.begin;
}

}  // namespace

void ReservationTable::add_run(JobId job, const SlotAllocation& slots, Instant end) {
  releases_.emplace(std::pair(end, job), &slots);
  later_windows_.clear();
}

void ReservationTable::remove_run(JobId job, Instant end) {
  releases_.erase({end, job});
  later_windows_.clear();
}

void ReservationTable::cancel(JobId job) {
  std::erase_if(reservations_, [&](const JobReservation& each) { return each.job == job; });
  later_windows_.clear();
}

void ReservationTable::advance(Future& future, Instant to) const {
  for (auto& run = future.next_release; run != releases_.end() && run->first.first <= to; ++run) {
    future.free.release(*run->second);
  }
  const auto covers = [](const JobReservation& reservation, Instant time) {
    return reservation.during.begin <= time && time < reservation.during.end;
  };
  for (const JobReservation& each : reservations_) {
    if (covers(each, future.time) && !covers(each, to)) future.free.release(each.allocation);
  }
  for (const JobReservation& each : reservations_) {
    if (!covers(each, future.time) && covers(each, to)) future.free.take(each.allocation);
  }
  future.time = to;
}

/// Leaves in `free` only what is also free when the reservation begins. No other node gets busier.
void ReservationTable::narrow(SlotMap& free, Future& future,
                              const JobReservation& reservation) const {
  advance(future, reservation.during.begin);
  const SlotMap& later = future.free;
  SlotAllocation lost;
  const auto lose = [&](NodeRun stretch) {
    const std::uint32_t before = free.free(stretch.first);
    if (before > later.free(stretch.first)) lost.add(stretch, before - later.free(stretch.first));
    return false;
  };
  const auto closed = [&](std::size_t i) {
    return free.open().words()[i] & ~later.open().words()[i];
  };
  const auto shared = [&](std::size_t i) {
    return free.open().words()[i] & later.open().words()[i] & ~later.idle().words()[i];
  };
  for (const SlotAllocation::Share& share : reservation.allocation.shares) {
    free.for_each_stretch(share.nodes, share.nodes.count, closed, lose);
    free.for_each_stretch(share.nodes, 1, shared, lose);
  }
  free.take(lost);
}

bool ReservationTable::reserve(JobId job, const SlotNeeds& needs, Duration time_limit) {
  Future future{free_now_, releases_.begin()};
  while (true) {
    Instant start =
        future.next_release == releases_.end() ? kNever : future.next_release->first.first;
    for (const JobReservation& each : reservations_) {
      if (each.during.end > future.time) start = std::min(start, each.during.end);
    }
    if (start == kNever) return false;
    advance(future, start);
    const Interval during{start, start + time_limit};
    if (std::optional<SlotAllocation> slots = place_at(future, needs, during.end)) {
      const auto place = std::ranges::upper_bound(reservations_, start, {}, begin_of);
      reservations_.insert(place, {job, during, std::move(*slots)});
      later_windows_.clear();
      return true;
    }
  }
}

std::optional<SlotAllocation> ReservationTable::place_at(const Future& start,
                                                         const SlotNeeds& needs,
                                                         Instant end) const {
  if (!start.free.fits(needs)) return std::nullopt;
  auto next = std::ranges::upper_bound(reservations_, start.time, {}, begin_of);
  const auto is_in_the_way = [&] { return next != reservations_.end() && begin_of(*next) < end; };
  if (!is_in_the_way()) return place_sparing_idle_nodes(start.free, needs);
  SlotMap free = start.free;
  for (Future future = start; is_in_the_way(); ++next) {
    narrow(free, future, *next);
    if (free.free_slots() < needs.slots) return std::nullopt;
  }
  return place_sparing_idle_nodes(free, needs);
}

/// It takes as few as it can of the nodes that are idle now, which backfill can then use.
std::optional<SlotAllocation> ReservationTable::place_sparing_idle_nodes(
    const SlotMap& free, const SlotNeeds& needs) const {
  const std::span<const std::uint64_t> open =
      (needs.is_exclusive ? free.idle() : free.open()).words();
  const std::span<const std::uint64_t> pool = needs.pool->nodes.words();
  const std::span<const std::uint64_t> idle = free_now_.idle().words();
  std::int64_t slots = needs.slots;
  std::int64_t nodes = needs.min_nodes;
  NodeRun through;
  const auto count = [&](NodeRun stretch) {
    const std::uint32_t room = free.free(stretch.first);
    if (room < needs.least_per_node) return false;
    const std::int64_t each = std::min(room, needs.most_per_node);
    const std::int64_t wanted = std::max((slots + each - 1) / each, nodes);
    through.count = stretch.begin_index() +
                    static_cast<std::uint32_t>(std::min<std::int64_t>(wanted, stretch.count));
    slots -= each * stretch.count;
    nodes -= stretch.count;
    return wanted <= stretch.count;
  };
  const auto busy_now = [&](std::size_t i) { return open[i] & pool[i] & ~idle[i]; };
  const auto idle_now = [&](std::size_t i) { return open[i] & pool[i] & idle[i]; };

  NodeSet chosen = free.in_service();
  chosen -= free_now_.idle();
  if (!free.for_each_stretch(free.all_nodes(), needs.slots, busy_now, count)) {
    if (!free.for_each_stretch(free.all_nodes(), needs.slots, idle_now, count)) return std::nullopt;
    chosen.insert(through);
  }
  return free.place(needs, &chosen);
}

Instant ReservationTable::window_end(std::size_t window) const {
  return window < reservations_.size() ? begin_of(reservations_[window]) : kNever;
}

const SlotMap& ReservationTable::window(std::size_t window) {
  if (window == 0) return free_now_;
  if (later_windows_.empty()) {
    Future future{free_now_, releases_.begin()};
    for (const JobReservation& reservation : reservations_) {
      later_windows_.push_back(later_windows_.empty() ? free_now_ : later_windows_.back());
      narrow(later_windows_.back(), future, reservation);
    }
  }
  return later_windows_[window - 1];
}

std::optional<SlotAllocation> ReservationTable::place_now(const SlotNeeds& needs, Instant end) {
  if (needs.slots > free_now_.free_slots()) return std::nullopt;
  const auto first_after = std::ranges::lower_bound(reservations_, end, {}, begin_of);
  return window(first_after - reservations_.begin()).place(needs);
}

}  // namespace fairwarp::maui
