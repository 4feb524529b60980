// How jobs come and go. The cycle is in cycle.cpp.

#include "scheduler/lsf/dispatcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/workload/history/demand.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/lsf/policy.hpp"
#include "scheduler/lsf/settings.hpp"
#include "scheduler/lsf/shares/share_targets.hpp"

namespace fairwarp::lsf {

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs) {
  return std::make_unique<Dispatcher>(inputs);
}

Dispatcher::Dispatcher(const PolicyInputs& inputs)
    : SlotPolicy(inputs),
      execution_(inputs.execution),
      given_(inputs.settings),
      rules_(rules_in_force(inputs.workload.site, given_)),
      is_own_site_(inputs.workload.site.scheduler == "lsf"),
      takes_shortcuts_(inputs.execution.backend != Backend::kReference),
      cycle_time_(rules_.parameters.scheduling_interval.value_or(rules_.parameters.mbd_sleep_time)),
      gpu_(inputs.workload.site.tres.find("gres/gpu")),
      limits_(rules_, inputs.workload.site.nodes),
      layout_(rules_, inputs.workload, limits_, inputs.execution.notify),
      hosts_(rules_, inputs.workload.site.nodes, edit_slots(), limits_, inputs.execution.notify),
      reservations_(edit_slots(), std::ranges::any_of(rules_.queues, &QueueRules::backfills)),
      backlog_(rules_.queues.size()) {
  note_idle_settings(rules_, workload(), given_, inputs.execution.notify);
  note_runs_cut_short(inputs.execution.notify);
  const JobTable& past = workload().past;
  for (std::uint32_t i = 0; i < past.size(); ++i) {
    const JobId job{i};
    const Submitter& submitter = layout_.submitters[layout_.add_submitter(past, job)];
    if (submitter.routes.empty()) continue;
    const Route route = submitter.routes.front();
    const Instant began = past.recorded_start[job];
    accounts_on(route).list(route.account);
    accounts_on(route).add_past(route.account, load_of(past, job, began),
                                began + past.run_time[job], workload().warm_start.value_or(began));
  }
  for (Fairshare& fairshare : layout_.fairshares) {
    backend_ = std::max(backend_, fairshare.accounts.begin(inputs.execution));
    rankings_.emplace_back(fairshare.accounts);
  }
}

std::vector<Setting> Dispatcher::settings() const {
  return settings_of(rules_, given_);
}

std::vector<ShareTarget> Dispatcher::share_targets() const {
  return share_targets_of(layout_);
}

bool Dispatcher::allows_run_time(JobId job, Duration run_time) const {
  return run_limit(job, run_time) == run_limit(job);
}

/// A new user may get share accounts.
void Dispatcher::job_added(JobId job) {
  const SubmitterId submitter = layout_.add_submitter(jobs(), job);
  layout_.submitter_ids.insert(layout_.submitter_ids.begin() + index(job), submitter);
  for (const Route route : layout_.submitters[submitter].routes) {
    if (!rankings_[layout_.stages[route.stage].fairshare].grow()) continue;
    backend_ = std::max(backend_, accounts_on(route).begin(execution_));
  }
}

ShareAccounts& Dispatcher::accounts_on(Route route) {
  return layout_.fairshares[layout_.stages[route.stage].fairshare].accounts;
}

/// lsb.acct has no limits, so its jobs were given their queue's as the files have it.
Duration Dispatcher::run_limit(JobId job, Duration run_time) const {
  const Duration limit = jobs().time_limit[job];
  const QueueRules& queue = queue_of(job);
  const Partition& as_read = workload().site.partitions[needs(job).partition];
  const Duration usual = queue.default_run_limit.value_or(queue.run_limit);
  const bool is_changed = is_own_site_ && (queue.run_limit != as_read.max_time ||
                                           queue.default_run_limit != as_read.default_time);
  if (is_changed && (limit == as_read.max_time || limit == as_read.default_time)) {
    return run_time <= usual ? usual : queue.run_limit;
  }
  return limit < kUnlimitedTime ? limit : usual;
}

/// Reading the history has cut them to the files' RUNLIMIT, which a setting cannot undo.
void Dispatcher::note_runs_cut_short(const Notify& notify) const {
  if (given_.empty() || !is_own_site_) return;
  std::size_t cut = 0;
  for (std::uint32_t i = 0; i < jobs().size(); ++i) {
    const JobId job{i};
    const Duration limit = jobs().time_limit[job];
    cut += jobs().run_time[job] == limit && run_limit(job) > limit ? 1 : 0;
  }
  if (cut == 0) return;
  notify(fmt::format(
      "jobs that reach the RUNLIMIT in lsb.queues still end there: {}; raise it in the file", cut));
}

Duration Dispatcher::reserve_time(JobId job) const {
  const QueueRules& queue = queue_of(job);
  if (queue.resource_reserve) return queue.resource_reserve->length(rules_.parameters);
  const bool reserves = queue.slot_reserve && needs(job).slots > 1;
  return reserves ? queue.slot_reserve->length(rules_.parameters) : Duration{0};
}

/// A job whose CPU time is unknown keeps its slots busy.
JobLoad Dispatcher::load_of(const JobTable& table, JobId job, Instant start) const {
  const Site& site = workload().site;
  const Request& request = site.requests[table.request[job]];
  const std::uint32_t slots = std::max({request.cpus, request.min_nodes, 1U});
  const std::uint64_t gpus = gpu_ ? count_devices(request, *gpu_, table.nodes[job], site.tres) : 0;
  const double busy = table.busy_cpus[job];
  return {slots, busy < 0 ? slots : busy, static_cast<double>(gpus), start};
}

/// On its own site a partition's nodes only repeat HOSTS, which a setting may have changed since.
HostSearch Dispatcher::search_for(JobId job, StageId stage, HostSearch::Ignoring ignoring) const {
  const Submitter& submitter = layout_.submitter_of(job);
  const NodeSet& allowed = layout_.stages[stage].queues.at(submitter.queue);
  const SlotReservation* const reservation = reservations_.find(job);
  const bool has_kept = reservation != nullptr && ignoring < HostSearch::Ignoring::kHostLimits;
  return {.needs = needs(job),
          .allowed = allowed,
          .suitable = is_own_site_ ? allowed : needs(job).pool->nodes,
          .caps = submitter.caps,
          .held = has_kept ? &reservation->holding : nullptr,
          .ignoring = ignoring};
}

std::uint32_t Dispatcher::slots_lacking(JobId job) const {
  const SlotReservation* const reservation = reservations_.find(job);
  return needs(job).slots - (reservation != nullptr ? reservation->holding.slots : 0);
}

LineKey Dispatcher::key_of(JobId job) const {
  if (!takes_shortcuts_ || reservations_.find(job) != nullptr) return {.only_job = job};
  return {reserve_time(job) > Duration{0} ? 1 : needs(job).slots, layout_.submitter_ids[job],
          jobs().request[job], queue_of(job).backfills ? run_limit(job) : Duration{0}};
}

JobRank Dispatcher::rank_of(JobId job) const {
  const std::int64_t own = jobs().details_of(job).user_priority.value_or(0);
  return {-std::int64_t{queue_of(job).priority}, -own, job};
}

void Dispatcher::enqueue(JobId job) {
  backlog_.add(layout_.submitter_of(job).queue, key_of(job), rank_of(job));
}

void Dispatcher::dequeue(JobId job) {
  backlog_.remove(layout_.submitter_of(job).queue, key_of(job), rank_of(job));
}

std::string Dispatcher::refusal(JobId job) {
  const Submitter& submitter = layout_.submitter_of(job);
  if (!submitter.refusal.empty()) return std::string(submitter.refusal);
  if (run_limit(job) > queue_of(job).run_limit) return "RUNLIMIT";
  for (const Caps::InAll& cap : submitter.caps.in_all) {
    if (needs(job).slots > cap.slots) return std::string(obstacle_name(cap.obstacle));
  }
  const auto [known, is_new] =
      can_run_.try_emplace({layout_.submitter_ids[job], jobs().request[job]});
  if (is_new) {
    known->second = std::ranges::any_of(submitter.routes, [&](Route route) {
      return hosts_.gather(search_for(job, route.stage, HostSearch::Ignoring::kOutages), found_);
    });
  }
  return known->second ? "" : "NotEnoughHosts";
}

void Dispatcher::job_waits(JobId job) {
  enqueue(job);
  for (const Route route : layout_.submitter_of(job).routes) {
    accounts_on(route).list(route.account);
    rankings_[layout_.stages[route.stage].fairshare].add_pending(route.account, job);
  }
  if (trace_ && trace_->job == job) trace_->wait_for(Obstacle::kNextCycle, now());
}

void Dispatcher::end_waiting(JobId job) {
  dequeue(job);
  for (const Route route : layout_.submitter_of(job).routes) {
    rankings_[layout_.stages[route.stage].fairshare].remove_pending(route.account, job);
  }
}

void Dispatcher::job_leaves(JobId job) {
  end_waiting(job);
  if (reservations_.find(job) != nullptr) end_reservation(job);
}

void Dispatcher::record_run(JobId job, Running&& run) {
  limits_.add(layout_.submitter_of(job).caps, run.holding);
  accounts_on(run.route).add_running(run.route.account, run.load, now());
  reservations_.job_started(job, run.holding, run.load.deadline);
  runs_.emplace(job, std::move(run));
}

/// It counts against its limits even if it breaks them. One with no share charges nobody.
void Dispatcher::job_adopted(JobId job, const SlotRun& run) {
  const std::vector<Route>& routes = layout_.submitter_of(job).routes;
  Running adopted{{.slots = needs(job).slots},
                  routes.empty() ? Route{} : routes.front(),
                  load_of(jobs(), job, run.start)};
  adopted.load.deadline = run.deadline;
  for (const SlotAllocation::Share& share : run.allocation.shares) {
    adopted.holding.parts.push_back(
        {share.nodes.first, share.slots, share.slots, share.nodes.count});
  }
  record_run(job, std::move(adopted));
}

void Dispatcher::job_ended(JobId job, const SlotRun& /*run*/) {
  const auto ended = runs_.extract(job);
  const Running& run = ended.mapped();
  limits_.remove(layout_.submitter_of(job).caps, run.holding);
  accounts_on(run.route).remove_running(run.route.account, run.load, now());
  reservations_.job_ended(job, run.load.deadline);
  if (follows_waiting_job()) known_value(trace_).ended.push_back(job);
}

}  // namespace fairwarp::lsf
