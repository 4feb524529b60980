// One scheduling cycle, and when the next is due.

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/core/known_value.hpp"
#include "scheduler/lsf/dispatcher.hpp"

namespace fairwarp::lsf {

void Dispatcher::schedule() {
  is_due_ = round_down(now(), cycle_time_) != now();
  hosts_.wake(now());
  if (is_due_ || backlog_.empty()) return;
  const Obstacle before = follows_waiting_job() ? obstacle_of(known_value(trace_).job) : Obstacle{};
  run_cycle();
  if (!follows_waiting_job()) return;
  JobTrace& trace = known_value(trace_);
  trace.ended.clear();
  if (trace.since == now() && trace.obstacle == Obstacle::kSitsOut) return;
  const bool could_start = before == Obstacle::kNextCycle;
  const bool reserves = reservations_.find(trace.job) != nullptr;
  trace.wait_for(reserves ? obstacle_of(trace.job) : (could_start ? Obstacle::kOutranked : before),
                 now());
}

Instant Dispatcher::next_pass() const {
  if (backlog_.empty()) return kNever;
  const Instant next_cycle = round_down(now(), cycle_time_) + cycle_time_;
  const Instant change = std::min(hosts_.next_waking(), reservations_.next_expiry());
  const bool is_at_rest = runs_.empty() && change == kNever;
  if (is_due_ || (!takes_shortcuts_ && !is_at_rest)) return next_cycle;
  return change == kNever ? kNever : std::max(next_cycle, round_up(change, cycle_time_));
}

void Dispatcher::run_cycle() {
  started_in_cycle_ = 0;
  std::vector<JobId> expired;
  std::vector<JobId> stranded;
  for (const auto& [job, reservation] : reservations_.all()) {
    const auto serves = [&](const Holding::Part& part) {
      return slots().in_service().contains(part.host);
    };
    if (reservation.during.end <= now()) {
      expired.push_back(job);
    } else if (!std::ranges::all_of(reservation.holding.parts, serves)) {
      stranded.push_back(job);
    }
  }
  for (const JobId job : stranded) let_go(job);
  for (const JobId job : expired) {
    let_go(job);
    dequeue(job);
    if (trace_ && trace_->job == job) trace_->wait_for(Obstacle::kSitsOut, now());
  }
  reservations_.predict_starts();

  for (std::uint32_t stage = 0; stage < layout_.stages.size(); ++stage) serve(StageId{stage});

  for (const JobId job : expired) enqueue(job);
  // With no job left to end, those that hold slots could pass them to and fro for ever.
  if (runs_.empty() && hosts_.next_waking() == kNever) {
    while (!reservations_.all().empty()) let_go(reservations_.all().begin()->first);
  }
}

void Dispatcher::offer_lines(StageId id, Ranking& ranking) {
  const DispatchStage& stage = layout_.stages[id];
  for (const auto& [queue, hosts] : stage.queues) {
    const std::uint64_t on_offer =
        slots().free_slots() + (layout_.queue(queue).backfills ? reservations_.idle_slots() : 0);
    for (auto& [key, line] : backlog_.lines_of(queue)) {
      if (key.least_slots > on_offer) break;
      const JobId job = line.jobs.begin()->job;
      const SlotReservation* const reservation = reservations_.find(job);
      if (reservation != nullptr) {
        if (reservation->route.stage == id) ranking.offer(reservation->route.account, line);
        continue;
      }
      for (const Route route : layout_.submitter_of(job).routes) {
        if (route.stage == id) ranking.offer(route.account, line);
      }
    }
  }
}

void Dispatcher::serve(StageId id) {
  Ranking& ranking = rankings_[layout_.stages[id].fairshare];
  backlog_.sweep();
  offer_lines(id, ranking);
  ranking.rank(now());
  ++turn_;
  while (const auto choice = ranking.choose(turn_)) {
    if (!try_job(choice->job(), {id, choice->account})) choice->line->passed_in = turn_;
    if (takes_shortcuts_ && slots().free_slots() == 0 && reservations_.all().empty()) break;
  }
  ranking.end_turn();
}

bool Dispatcher::try_job(JobId job, Route route) {
  if (limits_.broken_by(layout_.submitter_of(job).caps, slots_lacking(job)) != nullptr)
    return false;
  const SlotReservation* const reservation = reservations_.find(job);
  const bool is_whole = hosts_.gather(search_for(job, route.stage), found_);
  if (is_whole && (reservation == nullptr || reservation->lent.empty())) {
    dispatch(job, route, false);
    return true;
  }
  if (reservation == nullptr) return try_backfill(job, route) || try_reserving(job, route);
  try_reserving(job, route);
  return false;
}

bool Dispatcher::try_backfill(JobId job, Route route) {
  if (!queue_of(job).backfills || reservations_.idle_slots() == 0) return false;
  if (run_limit(job) >= kUnlimitedTime) return false;
  const Instant end = now() + run_limit(job);
  const Spare spare = reservations_.spare_until(end);
  HostSearch search = search_for(job, route.stage);
  search.spare = &spare;
  Holding with_spare;
  if (spare.empty() || !hosts_.gather(search, with_spare)) return false;
  found_ = std::move(with_spare);
  dispatch(job, route, reservations_.lend(job, found_, end));
  return true;
}

/// A job that begins to reserve gets a line of its own, which this turn does not have.
bool Dispatcher::try_reserving(JobId job, Route route) {
  if (found_.slots == 0 || reserve_time(job) == Duration{0}) return false;
  if (reservations_.find(job) == nullptr) {
    const HostSearch search = search_for(job, route.stage, HostSearch::Ignoring::kJobs);
    if (Holding all; !hosts_.gather(search, all)) return false;
    dequeue(job);
    reservations_.open(job, {route,
                             needs(job).slots,
                             NodeSet(search.allowed) &= search.suitable,
                             {now(), now() + reserve_time(job)}});
    enqueue(job);
  }
  reservations_.collect(job, found_);
  limits_.add(layout_.submitter_of(job).caps, found_);
  accounts_on(route).reserve(route.account, found_.slots, now());
  is_due_ = true;
  return true;
}

SlotReservation Dispatcher::end_reservation(JobId job) {
  SlotReservation reservation = reservations_.close(job);
  limits_.remove(layout_.submitter_of(job).caps, reservation.holding);
  accounts_on(reservation.route)
      .reserve(reservation.route.account, -std::int64_t{reservation.holding.slots}, now());
  return reservation;
}

void Dispatcher::let_go(JobId job) {
  dequeue(job);
  end_reservation(job);
  enqueue(job);
  is_due_ = true;
}

/// On the slots that were last found, and any that it has reserved.
void Dispatcher::dispatch(JobId job, Route route, bool has_backfilled) {
  ++started_in_cycle_;
  is_due_ = true;
  if (follows_waiting_job()) tell_of_dispatch(job, route, has_backfilled);
  const double priority = accounts_on(route).priority(route.account);
  end_waiting(job);
  Running run{found_, route, load_of(jobs(), job, now())};
  if (reservations_.find(job) != nullptr) run.holding.add(end_reservation(job).holding);

  const Duration limit = run_limit(job);
  Start& decision = start(job, run.holding.allocation());
  if (decision.grant) decision.grant->time_limit = limit;
  decision.backfilled = has_backfilled;
  if (route.account != kTopAccount) {
    decision.priority =
        static_cast<std::uint32_t>(std::min(std::round(priority * 1000), 0x1p32 - 1));
  }
  if (limit < kUnlimitedTime) run.load.deadline = now() + limit;

  const Period interval =
      queue_of(job).accept_interval.value_or(Period{rules_.parameters.accept_interval});
  if (interval.count > 0) hosts_.rest(run.holding, now() + interval.length(rules_.parameters));
  record_run(job, std::move(run));
}

}  // namespace fairwarp::lsf
