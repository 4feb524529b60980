#include "scheduler/maui/reservations.hpp"

#include <algorithm>

namespace fairwarp::maui {
namespace {

Instant begin_of(const JobReservation& reservation) {
  return reservation.during.begin;
}

/// Leaves in `free` only what is also free when the reservation begins. No other node gets busier.
void narrow(SlotMap& free, const SlotMap& later, const JobReservation& reservation) {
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
  const auto take_lost = [&](auto offered, std::uint32_t longest) {
    for (const SlotAllocation::Share& share : reservation.allocation.shares) {
      free.for_each_stretch(share.nodes, longest, offered, lose);
    }
    free.take(lost);
    lost.shares.clear();
  };
  take_lost(closed, kUnlimitedCount);
  take_lost(shared, 1);
}

}  // namespace

void ReservationTable::add_run(JobId job, const SlotAllocation& slots, Instant end) {
  releases_.emplace(std::pair(end, job), &slots);
  // A job that outlasts the beginning of every reservation has its slots from the last window. So
  // each window loses just those.
  if (reservations_.empty() || end <= begin_of(reservations_.back())) return later_windows_.clear();
  for (SlotMap& window : later_windows_) window.take(slots);
  if (at_first_reservation_) at_first_reservation_->take(slots);
}

void ReservationTable::remove_run(JobId job, Instant end) {
  releases_.erase({end, job});
  forget_future();
}

void ReservationTable::cancel(JobId job) {
  std::erase_if(reservations_, [&](const JobReservation& each) { return each.job == job; });
  forget_future();
}

void ReservationTable::forget_future() {
  later_windows_.clear();
  at_first_reservation_.reset();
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
      forget_future();
      if (reservations_.size() == 1) {
        future.free.take(reservations_.front().allocation);
        at_first_reservation_ = std::move(future.free);
      }
      return true;
    }
  }
}

std::optional<SlotAllocation> ReservationTable::place_at(const Future& start,
                                                         const SlotNeeds& needs,
                                                         Instant end) const {
  if (start.free.free_slots() < needs.slots) return std::nullopt;
  auto next = std::ranges::upper_bound(reservations_, start.time, {}, begin_of);
  const auto is_in_the_way = [&] { return next != reservations_.end() && begin_of(*next) < end; };
  if (!is_in_the_way()) return place_sparing_idle_nodes(start.free, needs);
  if (!start.free.fits(needs)) return std::nullopt;
  SlotMap free = start.free;
  for (Future future = start; is_in_the_way(); ++next) {
    advance(future, begin_of(*next));
    narrow(free, future.free, *next);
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

  if (free.for_each_stretch(free.all_nodes(), needs.slots, busy_now, count)) {
    through = {};
  } else if (!free.for_each_stretch(free.all_nodes(), needs.slots, idle_now, count)) {
    return std::nullopt;
  }
  NodeSet chosen = free.in_service();
  chosen -= free_now_.idle();
  if (through.count > 0) chosen.insert(through);
  return free.place(needs, &chosen);
}

Instant ReservationTable::window_end(std::size_t window) const {
  return window < reservations_.size() ? begin_of(reservations_[window]) : kNever;
}

const SlotMap& ReservationTable::window(std::size_t window) {
  if (window == 0) return free_now_;
  if (later_windows_.empty() && at_first_reservation_) {
    narrow(later_windows_.emplace_back(free_now_), *at_first_reservation_, reservations_.front());
  } else if (later_windows_.empty()) {
    Future future{free_now_, releases_.begin()};
    for (const JobReservation& reservation : reservations_) {
      later_windows_.push_back(later_windows_.empty() ? free_now_ : later_windows_.back());
      advance(future, begin_of(reservation));
      narrow(later_windows_.back(), future.free, reservation);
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
