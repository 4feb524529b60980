#include "scheduler/lsf/reservations.hpp"

#include <algorithm>

namespace fairwarp::lsf {

const SlotReservation* Reservations::find(JobId job) const {
  const auto found = reservations_.find(job);
  return found == reservations_.end() ? nullptr : &found->second;
}

Instant Reservations::next_expiry() const {
  Instant next = kNever;
  for (const auto& [job, each] : reservations_) next = std::min(next, each.during.end);
  return next;
}

std::uint32_t Reservations::idle_on(const SlotReservation& reservation, const Holding::Part& part) {
  const auto lent = reservation.lent.find(part.host);
  return part.taken - (lent == reservation.lent.end() ? 0 : lent->second);
}

void Reservations::change_map(NodeRun hosts, std::uint32_t slots, bool takes) {
  const SlotAllocation share{{{hosts, slots}}};
  takes ? slots_.take(share) : slots_.release(share);
  idle_slots_ = takes ? idle_slots_ + share.slots() : idle_slots_ - share.slots();
}

void Reservations::open(JobId job, SlotReservation reservation) {
  reservations_.emplace(job, std::move(reservation));
}

void Reservations::collect(JobId job, const Holding& more) {
  SlotReservation& reservation = reservations_.at(job);
  reservation.holding.add(more);
  for (const Holding::Part& part : more.parts) change_map(part.hosts(), part.taken, true);
  reservation.predicted_start =
      std::min(reservation.predicted_start, predict_start(job, reservation));
}

SlotReservation Reservations::close(JobId job) {
  SlotReservation reservation = std::move(reservations_.extract(job).mapped());
  for (const Holding::Part& part : reservation.holding.parts) {
    change_map(part.hosts(), idle_on(reservation, part), false);
  }
  if (reservation.lent.empty()) return reservation;
  for (auto& [key, run] : running_) {
    std::erase_if(run.loans, [&](const Loan& loan) { return loan.lender == job; });
  }
  return reservation;
}

/// If the rest is reserved by others, it is the last end: no earlier start can be expected.
Instant Reservations::predict_start(JobId job, const SlotReservation& reservation) const {
  Instant start{};
  if (!predicts_starts_) return start;
  std::int64_t lacking = std::int64_t{reservation.wanted} - reservation.holding.slots;
  const auto offered = [&](std::size_t word) {
    return slots_.open().words()[word] & reservation.hosts.words()[word];
  };
  slots_.for_each_stretch(slots_.all_nodes(), kUnlimitedCount, offered, [&](NodeRun hosts) {
    lacking -= std::int64_t{hosts.count} * slots_.free(hosts.first);
    return false;
  });
  std::int64_t lent = 0;
  for (const auto& [host, slots] : reservation.lent) lent += slots;

  for (auto run = running_.begin(); run != running_.end() && (lacking > 0 || lent > 0); ++run) {
    for (const Holding::Part& part : run->second.holding.parts) {
      lacking -= std::int64_t{reservation.hosts.count_in(part.hosts())} * part.taken;
    }
    // Borrowed slots do not come free: they go back.
    for (const Loan& loan : run->second.loans) {
      if (reservation.hosts.contains(loan.host)) lacking += loan.slots;
      if (loan.lender == job) lent -= loan.slots;
    }
    start = run->first.first;
  }
  return start;
}

void Reservations::predict_starts() {
  for (auto& [job, each] : reservations_) each.predicted_start = predict_start(job, each);
}

Spare Reservations::spare_until(Instant end) const {
  Spare spare;
  for (const auto& [job, reservation] : reservations_) {
    if (reservation.predicted_start < end) continue;
    for (const Holding::Part& part : reservation.holding.parts) {
      spare[part.host] += idle_on(reservation, part);
    }
  }
  return spare;
}

bool Reservations::lend(JobId job, const Holding& holding, Instant end) {
  std::vector<Loan>& loans = running_[{end, job}].loans;
  for (const Holding::Part& part : holding.parts) {
    for (auto& [lender, reservation] : reservations_) {
      if (slots_.free(part.host) >= part.taken) break;
      const auto held =
          std::ranges::find(reservation.holding.parts, part.host, &Holding::Part::host);
      if (held == reservation.holding.parts.end() || reservation.predicted_start < end) continue;
      const std::uint32_t slots =
          std::min(idle_on(reservation, *held), part.taken - slots_.free(part.host));
      if (slots == 0) continue;
      reservation.lent[part.host] += slots;
      change_map(part.hosts(), slots, false);
      loans.push_back({lender, part.host, slots});
    }
  }
  return !loans.empty();
}

void Reservations::job_started(JobId job, const Holding& holding, Instant deadline) {
  if (predicts_starts_) running_[{deadline, job}].holding = holding;
}

void Reservations::job_ended(JobId job, Instant deadline) {
  if (!predicts_starts_) return;
  const auto run = running_.extract({deadline, job});
  for (const Loan& loan : run.mapped().loans) {
    std::map<NodeId, std::uint32_t>& lent = reservations_.at(loan.lender).lent;
    lent[loan.host] -= loan.slots;
    if (lent[loan.host] == 0) lent.erase(loan.host);
    change_map({loan.host, 1}, loan.slots, true);
  }
}

}  // namespace fairwarp::lsf
