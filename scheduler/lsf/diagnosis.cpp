// What the dispatcher tells views about a job.

#include <algorithm>

#include "scheduler/lsf/dispatcher.hpp"
#include "scheduler/lsf/shares/share_tables.hpp"

namespace fairwarp::lsf {

std::optional<std::pair<Caps::InAll, std::uint64_t>> Dispatcher::limit_in_the_way(JobId job) const {
  const Caps::InAll* const cap =
      limits_.broken_by(layout_.submitter_of(job).caps, slots_lacking(job));
  if (cap == nullptr) return std::nullopt;
  return std::pair(*cap, limits_.in_use(*cap));
}

Obstacle Dispatcher::obstacle_on(JobId job, StageId stage) const {
  using enum HostSearch::Ignoring;
  Holding found;
  if (hosts_.gather(search_for(job, stage), found)) return Obstacle::kNextCycle;
  if (hosts_.gather(search_for(job, stage, kRest), found)) return Obstacle::kHostsRest;
  const bool is_limited = hosts_.gather(search_for(job, stage, kHostLimits), found);
  return is_limited ? Obstacle::kHostLimit : Obstacle::kSlots;
}

Obstacle Dispatcher::obstacle_of(JobId job) const {
  if (const auto limit = limit_in_the_way(job)) return limit->first.obstacle;
  if (const SlotReservation* const reservation = reservations_.find(job)) {
    if (obstacle_on(job, reservation->route.stage) != Obstacle::kNextCycle)
      return Obstacle::kCollecting;
    return reservation->lent.empty() ? Obstacle::kNextCycle : Obstacle::kBackfilled;
  }
  Obstacle least = Obstacle::kSlots;
  for (const Route route : layout_.submitter_of(job).routes) {
    const Obstacle obstacle = obstacle_on(job, route.stage);
    if (least == Obstacle::kSlots || obstacle == Obstacle::kNextCycle) least = obstacle;
  }
  return least;
}

std::string Dispatcher::reason_to_wait(JobId job) const {
  return std::string(obstacle_name(obstacle_of(job)));
}

Route Dispatcher::route_of(JobId job) const {
  if (const auto run = runs_.find(job); run != runs_.end()) return run->second.route;
  if (const SlotReservation* const reservation = reservations_.find(job)) return reservation->route;
  const std::vector<Route>& routes = layout_.submitter_of(job).routes;
  return routes.empty() ? Route{} : routes.front();
}

std::vector<AccountRank> Dispatcher::rungs_of(Route route, Instant now) const {
  std::vector<AccountRank> ranks;
  if (route.account == kTopAccount) return ranks;
  const std::size_t fairshare = layout_.stages[route.stage].fairshare;
  const ShareAccounts& accounts = layout_.fairshares[fairshare].accounts;
  for (ShareId id = route.account; id != kTopAccount; id = accounts[id].parent) {
    AccountRank rank{share_row(accounts, id, now)};
    for (const ShareId sibling : accounts[accounts[id].parent].children) {
      if (sibling == id || !rankings_[fairshare].has_pending(sibling)) continue;
      ++rank.rivals;
      rank.place += share_row(accounts, sibling, now).priority > rank.account.priority ? 1 : 0;
    }
    ranks.insert(ranks.begin(), std::move(rank));
  }
  return ranks;
}

void Dispatcher::tell_of_dispatch(JobId job, Route route, bool has_backfilled) {
  if (!trace_) return;
  JobTrace& trace = *trace_;
  if (job != trace.job) {
    ++trace.others_started;
    trace.later_started += job > trace.job ? 1 : 0;
    return;
  }
  trace.wait_for(trace.obstacle, now());
  trace.since = kNever;
  const SlotReservation* const reservation = reservations_.find(job);
  trace.dispatch = {
      now(), rungs_of(route, now()), started_in_cycle_, has_backfilled,
      reservation != nullptr ? std::optional(reservation->during.begin) : std::nullopt};
}

}  // namespace fairwarp::lsf
