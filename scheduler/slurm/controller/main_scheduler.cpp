#include "scheduler/slurm/controller/main_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/slurm/backfill/reservation_times.hpp"

namespace fairwarp::slurm {

void MainScheduler::pass(Instant now, QueueCursor queue, bool wants_reasons,
                         std::vector<JobStart>& starts) {
  now_ = now;
  wants_reasons_ = wants_reasons;
  starts_before_ = starts.size();
  has_stopped_ = false;
  unavailable_.clear();
  tested_.assign(layout_.site().partitions.size(), 0);
  closed_.clear();
  half_closed_.clear();
  closed_reservations_.clear();
  has_withdrawn_ = false;

  // Only a partition with entries can be closed, or start a job.
  std::size_t partitions = 0;
  for (std::uint32_t i = 0; i < tested_.size(); ++i) {
    partitions += !dispatch_.takes_shortcuts() || queue.may_have_entries_in(PartitionId{i}) ? 1 : 0;
  }

  const bool takes_shortcuts = dispatch_.takes_shortcuts() && !wants_reasons;
  std::optional<std::size_t> starts_seen;
  for (std::size_t i = 0; queue.has(i); ++i) {
    if (takes_shortcuts && std::exchange(starts_seen, starts.size()) != starts.size() &&
        dispatch_.is_at_limits(queue))
      return;
    const Entry& entry = queue[i];
    // Jobs in reservations, which no partition stops, come first.
    const bool is_over = closed_.size() == partitions || has_started_enough(starts);
    if (is_over && !wants_reasons && !entry.needs->request->reservation) return;

    is_held_by_limit_ = false;
    try_entry(entry, starts);
    if (takes_shortcuts && is_held_by_limit_ && fare_alike(entry)) {
      i = queue.skip_likes(i + 1, entry.likeness()) - 1;
    }
  }
}

/// Whether the entries that are like one which a limit holds would change nothing that it has not.
bool MainScheduler::fare_alike(const Entry& entry) const {
  return !config_.assoc_limit_stop && config_.partition_job_depth == 0 &&
         entry.needs->preferred == nullptr && dispatch_.waiting_components().empty();
}

void MainScheduler::try_entry(const Entry& entry, std::vector<JobStart>& starts) {
  WaitingJob& job = *entry.job;
  if (!entry.needs->request->reservation && std::erase(half_closed_, entry.partition()) > 0)
    withdrawn() |= layout_.members(entry.partition());
  if (entry.bar != Cause::kNone && !job.leader()) return pass_over_barred(entry);
  if (job.leader()) {
    // Only backfill starts a heterogeneous job, so no job behind it may take its nodes.
    has_stopped_ |= config_.release.component_ends_pass && is_closed(entry);
    if (!has_stopped_) close(entry.partition());
    if (wants_reasons_ && !job.reason) job.reason = reason_to_pass_over(entry, Cause::kResources);
    return;
  }
  is_preference_ = entry.needs->preferred != nullptr;
  if (is_preference_) {
    try_tasks(entry.preferred(), starts);
    // What kept it from its preference is not why it waits.
    if (job.reason.cause != Cause::kLimit) job.reason = {};
    is_preference_ = false;
  }
  try_tasks(entry, starts);
}

/// Slurm finds a bar only as it selects nodes, so by then the entry may have closed its partition.
void MainScheduler::pass_over_barred(const Entry& entry) {
  if (has_stopped_ || is_closed(entry)) return;
  has_too_few_nodes(entry) ? close(entry.partition()) : block(entry, entry.bar);
}

/// On equal nodes every partition has them all, so one that is closed has withdrawn them.
bool MainScheduler::has_too_few_nodes(const Entry& entry) const {
  if (dispatch_.counts_nodes()) return !closed_.empty();
  const Request& request = *entry.needs->request;
  const NodeSet& usable = layout_.usable(entry.partition());
  return usable.count_in(request.required_nodes) == node_count(request.required_nodes) &&
         !request.reservation &&
         usable.count() - (has_withdrawn_ ? usable.count_in(withdrawn_) : 0) < request.min_nodes;
}

/// An array goes on until a task fails.
void MainScheduler::try_tasks(const Entry& entry, std::vector<JobStart>& starts) {
  WaitingJob& job = *entry.job;
  while (job.tasks_left() > 0) {
    if (reaches(tested_[entry.partition()]++, config_.partition_job_depth) || is_closed(entry) ||
        has_started_enough(starts)) {
      if (wants_reasons_ && !job.reason) job.reason = reason_to_pass_over(entry, Cause::kPriority);
      return;
    }
    job.reason = try_to_start(entry, starts);
    if (job.reason) return;
  }
}

bool MainScheduler::has_started_enough(const std::vector<JobStart>& starts) const {
  return has_stopped_ || reaches(starts.size() - starts_before_, config_.sched_max_job_start);
}

/// A controller tests limits and nodes at submission too, and their Reason then stays.
Reason MainScheduler::reason_to_pass_over(const Entry& entry, Cause otherwise) {
  if (const Reason reason = dispatch_.test_before_selection(entry, now_)) return reason;
  if (const Reason reason = dispatch_.test_alone(entry)) return reason;
  const bool lacks_nodes = !dispatch_.counts_nodes() && lacks_available_nodes(entry, false) &&
                           dispatch_.could_ever_fit(*entry.needs);
  return {lacks_nodes ? Cause::kReqNodeNotAvail : otherwise};
}

bool MainScheduler::is_closed(const Entry& entry) const {
  if (const std::optional<ReservationId> reservation = entry.needs->request->reservation) {
    return std::ranges::count(closed_reservations_, *reservation) > 0;
  }
  return std::ranges::count(closed_, entry.partition()) > 0;
}

Reason MainScheduler::try_to_start(const Entry& entry, std::vector<JobStart>& starts) {
  if (const Reason reason = dispatch_.test_before_selection(entry, now_)) {
    is_held_by_limit_ = reason.cause == Cause::kLimit;
    return reason;
  }
  if (has_too_few_nodes(entry)) {
    close(entry.partition());
    return {Cause::kResources};
  }
  if (!dispatch_.has_licenses(entry)) {
    const bool is_in_selection = config_.release.licenses_tested_in_selection;
    Reason reason = is_in_selection ? dispatch_.test_after_selection(entry, nullptr) : Reason{};
    if (!reason) reason.cause = Cause::kLicenses;
    has_stopped_ = config_.bf_licenses && reason.cause == Cause::kLicenses;
    if (is_in_selection) block(entry, reason.cause);
    return reason;
  }

  // No nodes need be chosen for a job that a limit would stop on any.
  if (dispatch_.takes_shortcuts() && !wants_reasons_ && dispatch_.is_at_a_limit(entry)) {
    if (const Reason reason = dispatch_.test_after_selection(entry, nullptr)) {
      is_held_by_limit_ = true;
      block(entry, reason.cause);
      return reason;
    }
  }

  std::optional<Placement> placement = place(entry);
  if (Amount* const tried = dispatch_.tried_cpus_of(entry); tried != nullptr && placement) {
    *tried = static_cast<Amount>(entry.needs->tres_of(layout_, placement->allocation)[kCpuTres]);
  }
  Reason reason =
      dispatch_.test_after_selection(entry, placement ? &placement->allocation : nullptr);
  if (placement && !reason) {
    const Interval during{now_, now_ + entry.time_limit};
    if (dispatch_.start(entry, std::move(*placement), during, false, starts)) return {};
    reason.cause = Cause::kResources;
  }
  if (!reason) reason.cause = why_no_room(entry);
  block(entry, reason.cause);
  return reason;
}

std::optional<Placement> MainScheduler::place(const Entry& entry) {
  const Machine& machine = dispatch_.machine();
  if (dispatch_.counts_nodes()) {
    if (entry.nodes > machine.idle_count()) return std::nullopt;
    if (entry.needs->takes_first_fit) return Placement{{machine.idle().lowest(1)}};
    return Placement{{best_fit_.choose(machine.idle(), entry.nodes)}};
  }
  list_candidates(entry);
  if (has_withdrawn_) candidates_ -= withdrawn_;
  return dispatch_.place(entry, candidates_, now_);
}

Cause MainScheduler::why_no_room(const Entry& entry) {
  if (dispatch_.counts_nodes()) return Cause::kResources;
  if (!dispatch_.could_ever_fit(*entry.needs) && !is_crowded_out(entry))
    return Cause::kBadConstraints;
  return lacks_available_nodes(entry, true) ? Cause::kReqNodeNotAvail : Cause::kResources;
}

/// Whether a node that the job requires is out of its reach, or it would not fit those within reach
/// even if they were idle. Slurm overlooks the second if it could not share one of them.
bool MainScheduler::lacks_available_nodes(const Entry& entry, bool heeds_withdrawn) {
  const Needs& needs = *entry.needs;
  list_candidates(entry);
  if (heeds_withdrawn && has_withdrawn_) candidates_ -= withdrawn_;
  if (candidates_ == dispatch_.eligibility().suitable(needs)) return false;
  if (is_crowded_out(entry)) {
    if (wants_reasons_) unavailable_[entry.job->id] = {.is_for_maintenance = true};
    return true;
  }
  const NodeList& required = needs.request->required_nodes;
  const bool lacks_nodes = candidates_.count_in(required) < node_count(required) ||
                           (!has_unshareable_node(entry, heeds_withdrawn) &&
                            (candidates_.count() < needs.min_nodes ||
                             !dispatch_.selector().fits_when_idle(needs, candidates_)));
  if (lacks_nodes && wants_reasons_) note_unavailable(entry, heeds_withdrawn);
  return lacks_nodes;
}

/// It looks at the nodes that lack the job's devices too. Where jobs can be preempted, every node
/// counts as one that can be shared.
bool MainScheduler::has_unshareable_node(const Entry& entry, bool heeds_withdrawn) {
  if (dispatch_.preemption().is_on()) return false;
  const Machine& machine = dispatch_.machine();
  const Needs& needs = *entry.needs;
  NodeSet nodes = dispatch_.eligibility().large_enough(needs);
  nodes &= layout_.usable(entry.partition());
  dispatch_.eligibility().withhold(needs, {{now_, now_ + entry.time_limit}}, nodes);
  if (heeds_withdrawn && has_withdrawn_) nodes -= withdrawn_;
  bool found = false;
  if (dispatch_.heeds_owners(entry)) {
    dispatch_.owners().for_each_kept_from(
        entry, [&](NodeId node, Instant) { found |= nodes.contains(node); });
    if (found) return true;
  }
  nodes.for_each_until([&](NodeId node) {
    return found = !machine.idle().contains(node) &&
                   (needs.is_whole || machine.used(node)[kCpuSlot] == 0);
  });
  return found;
}

void MainScheduler::note_unavailable(const Entry& entry, bool heeds_withdrawn) {
  const NodeList& required = entry.needs->request->required_nodes;
  const Nodes& nodes = layout_.site().nodes;
  NodeSet listed = NodeSet::none(layout_.nodes());
  layout_.members(entry.partition()).for_each([&](NodeId node) {
    const bool is_withheld = !layout_.usable(entry.partition()).contains(node) ||
                             (heeds_withdrawn && has_withdrawn_ && withdrawn_.contains(node));
    if (config_.release.lists_only_down_nodes
            ? nodes.state[node] == NodeState::kDown
            : is_withheld && nodes.state[node] != NodeState::kFuture) {
      listed.insert(node);
    }
  });
  if (!required.empty()) listed &= NodeSet::of(layout_.nodes(), required);
  Unavailability& noted = unavailable_[entry.job->id];
  noted.is_for_maintenance = meets_maintenance(layout_, entry, now_);
  listed.list_runs(noted.nodes);
}

bool MainScheduler::is_crowded_out(const Entry& entry) const {
  return dispatch_.eligibility().is_crowded_out(*entry.needs, {{now_, now_ + entry.time_limit}});
}

void MainScheduler::list_candidates(const Entry& entry) {
  candidates_ = dispatch_.eligibility().suitable(*entry.needs);
  candidates_ &= layout_.usable(entry.partition());
  dispatch_.eligibility().withhold(*entry.needs, {{now_, now_ + entry.time_limit}}, candidates_);
}

void MainScheduler::block(const Entry& entry, Cause cause) {
  const Request& request = *entry.needs->request;
  if (cause == Cause::kBadConstraints) return;
  if (cause == Cause::kReqNodeNotAvail && request.reservation && is_crowded_out(entry))
    withdrawn().insert(layout_.site().reservations[*request.reservation].nodes);
  if (node_count(request.required_nodes) >= entry.nodes)
    return withdrawn().insert(request.required_nodes);
  if (is_preference_ && cause == Cause::kResources &&
      config_.release.preference_closes_no_partition) {
    return;
  }
  const bool stops_at_limit = cause == Cause::kLimit && config_.assoc_limit_stop;
  if (cause != Cause::kResources && !stops_at_limit) return;
  if (request.reservation) {
    closed_reservations_.push_back(*request.reservation);
    const Reservation& own = layout_.site().reservations[*request.reservation];
    if (!config_.release.flexible_job_closes_partition || own.confines_its_jobs()) return;
  }
  if (!dispatch_.may_hold_nodes(entry, now_)) return;
  request.reservation ? close_but_for_reservations(entry.partition()) : close(entry.partition());
}

void MainScheduler::close(PartitionId partition) {
  if (std::ranges::count(closed_, partition) > 0) return;
  closed_.push_back(partition);
  if (!dispatch_.counts_nodes()) withdrawn() |= layout_.members(partition);
}

/// The reserved nodes follow once a job without a reservation finds the partition closed.
void MainScheduler::close_but_for_reservations(PartitionId partition) {
  if (std::ranges::count(closed_, partition) > 0) return;
  closed_.push_back(partition);
  half_closed_.push_back(partition);
  NodeSet unreserved = layout_.members(partition);
  for (const Reservation& each : layout_.site().reservations) {
    if (occurrence(each, now_).end > now_) unreserved.erase(each.nodes);
  }
  withdrawn() |= unreserved;
}

NodeSet& MainScheduler::withdrawn() {
  if (!std::exchange(has_withdrawn_, true)) withdrawn_ = NodeSet::none(layout_.nodes());
  return withdrawn_;
}

}  // namespace fairwarp::slurm
