#include "scheduler/slurm/controller/refusal.hpp"

#include <algorithm>

#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

/// Only with EnforcePartLimits is a job refused for these.
bool is_partition_limit(Cause cause, const Release& release) {
  if (cause == Cause::kGroupNotAllowed) return release.groups_are_a_partition_limit;
  return cause == Cause::kPartitionConfig || cause == Cause::kPartitionTimeLimit ||
         cause == Cause::kPartitionNodeLimit || cause == Cause::kAccountNotAllowed ||
         cause == Cause::kQosNotAllowed;
}

/// A list names either those that may, or after `-` those that may not. An empty one admits all.
template <class IsOurs>
bool list_admits(const std::vector<std::string>& names, IsOurs is_ours) {
  const bool denies = names.empty() || names.front().starts_with('-');
  return denies != std::ranges::any_of(names, [&](std::string_view name) {
           return is_ours(name.substr(name.starts_with('-') ? 1 : 0));
         });
}

/// Whether the limit on TRES would be broken even if no other job ran.
bool is_lone(const Reason& reason) {
  const Breach& breach = reason.breach;
  return reason && measure_of(breach.limit.kind) == Measure::kTresInUse &&
         breach.wanted > static_cast<double>(breach.limit.value);
}

/// DenyOnLimit goes by the request as it was made, before any rounding to cores or nodes.
Reason denial_by_limit(Controller& controller, const Entry& entry) {
  const Site& site = controller.layout().site();
  const std::optional<QosId> own = find_named(site.qos, site.partitions[entry.partition()].qos);
  if (!site.qos[entry.qos].deny_on_limit && !(own && site.qos[*own].deny_on_limit)) return {};
  if (const Reason reason = controller.dispatch().test_alone(entry)) return reason;
  const Reason reason = Reason::of(
      controller.ledger().test(entry.rules, Stage::kAfterSelection, {.tres = entry.needs->tres}));
  return is_lone(reason) ? reason : Reason{};
}

/// Whether the controller takes the job without asking if any nodes could hold it.
bool skips_nodes(Controller& controller, const Entry& entry) {
  const Needs& needs = *entry.needs;
  const Partition& partition = controller.layout().site().partitions[entry.partition()];
  const bool tests_barred =
      controller.config().release.barred_jobs_must_fit || needs.request->partitions.size() > 1;
  switch (entry.bar) {
    case Cause::kPartitionNodeLimit:
      return !tests_barred || needs.min_nodes > partition.max_nodes ||
             needs.request->max_nodes < partition.min_nodes;
    case Cause::kPartitionConfig:
      return !tests_barred &&
             std::ranges::any_of(controller.layout().kinds(entry.partition()),
                                 [&](Layout::KindCount each) {
                                   return needs.is_large_enough(controller.layout(), each.kind);
                                 });
    case Cause::kPartitionTimeLimit: return !tests_barred;
    case Cause::kNone:
    case Cause::kPartitionDown: return needs.breaks_node_limit;
    default: return true;
  }
}

/// Whether the job would fit on idle nodes, and on no more of them than its limits allow.
bool could_fit(Controller& controller, const Entry& entry, const Needs& needs) {
  Dispatch& dispatch = controller.dispatch();
  const std::uint32_t most = controller.ledger().node_limit(entry.rules);
  if (!dispatch.could_ever_fit(needs)) return false;
  if (most >= needs.max_nodes || dispatch.counts_nodes()) return true;
  Needs capped = needs;
  capped.max_nodes = std::max(most, needs.min_nodes);
  capped.wanted_nodes = std::min(capped.wanted_nodes, capped.max_nodes);
  return dispatch.selector().fits_when_idle(capped, dispatch.eligibility().suitable(needs));
}

/// Slurm asks only once the reservation is open to the job, and takes one that others leave no
/// node.
bool outgrows_its_reservation(Controller& controller, const Entry& entry) {
  const Needs& needs = *entry.needs;
  if (!needs.request->reservation) return false;
  const Reservation& own = controller.site().reservations[*needs.request->reservation];
  const Instant now = entry.job->submission.submit;
  const Interval held = occurrence(own, now);
  const Outlook run{{now, now + entry.time_limit}};
  Dispatch& dispatch = controller.dispatch();
  if ((!own.is_flexible && (now < held.begin || now >= held.end)) || own.nodes.empty() ||
      dispatch.eligibility().is_crowded_out(needs, run)) {
    return false;
  }
  NodeSet nodes = dispatch.eligibility().suitable(needs);
  dispatch.eligibility().withhold(needs, run, nodes);
  return !dispatch.selector().fits_when_idle(needs, nodes);
}

Reason refusal_in_partition(Controller& controller, const Entry& entry) {
  const Cause bar = entry.bar;
  const Site& site = controller.layout().site();
  const Partition& partition = site.partitions[entry.partition()];
  if (partition.state == PartitionState::kDrain || partition.state == PartitionState::kInactive) {
    return {Cause::kPartitionInactive};
  }
  const Config& config = controller.config();
  const bool is_lenient = config.partition_check == PartitionCheck::kNone;
  const bool may_wait =
      bar == Cause::kPartitionDown || (is_partition_limit(bar, config.release) && is_lenient);
  if (bar != Cause::kNone && !may_wait) return {bar};

  const Claim tasks{.tres = entry.needs->tres, .jobs = entry.job->tasks_left()};
  if (const auto breach = controller.ledger().test(entry.rules, Stage::kSubmission, tasks)) {
    return Reason::of(breach);
  }
  const bool tests_preference =
      entry.needs->preferred != nullptr && !config.ignore_prefer_validation;
  const Needs& needs = tests_preference ? *entry.needs->preferred : *entry.needs;
  if (skips_nodes(controller, entry)) return {};
  if (!could_fit(controller, entry, needs)) return {Cause::kBadConstraints};
  return {outgrows_its_reservation(controller, entry) ? Cause::kReservation : Cause::kNone};
}

}  // namespace

bool may_use(const Reservation& reservation, AssocId assoc, const AssociationTree& tree) {
  // An account stands for those below it.
  const auto is_above = [&](std::string_view name) {
    AssocId account = tree.parent(assoc);
    while (account != kRootAssoc && !same_word(tree.name(account), name)) {
      account = tree.parent(account);
    }
    return same_word(tree.name(account), name);
  };
  return list_admits(reservation.users,
                     [&](std::string_view name) { return name == tree.name(assoc); }) &&
         list_admits(reservation.accounts, is_above);
}

Reason refusal_by_caps(Controller& controller, std::size_t jobs,
                       std::optional<std::uint32_t> last_task, Instant now) {
  const Config& config = controller.config();
  if (last_task &&
      (*last_task >= config.max_array_size || reaches(jobs - 1, config.max_array_tasks))) {
    return {Cause::kArrayTooLarge};
  }
  if (reaches(controller.job_records(now) + jobs, config.max_job_count)) return {Cause::kQueueFull};
  return {};
}

Reason refusal_of(Controller& controller, std::span<const Entry> entries) {
  const Site& site = controller.layout().site();
  const Entry& any = entries.front();
  if (const std::optional<ReservationId> id = any.needs->request->reservation;
      id && !may_use(site.reservations[*id], any.job->submission.assoc, site.associations)) {
    return {Cause::kReservation};
  }
  const Submission& job = any.job->submission;
  if (std::max(job.submit, job.begin) > std::min(latest_start(job), job.details->deadline)) {
    return {Cause::kDeadline};
  }
  const bool needs_all = controller.layout().config().partition_check == PartitionCheck::kAll;
  Reason first;
  bool is_taken = false;
  for (const Entry& entry : entries) {
    if (const Reason denial = denial_by_limit(controller, entry)) return denial;
    const Reason reason = refusal_in_partition(controller, entry);
    if (needs_all && is_partition_limit(reason.cause, controller.config().release)) return reason;
    is_taken |= !reason;
    if (!first) first = reason;
  }
  return is_taken ? Reason{} : first;
}

std::pair<const Entry*, Reason> lasting_obstacle(Controller& controller,
                                                 std::span<const Entry> entries) {
  std::pair<const Entry*, Reason> first{&entries.front(), {}};
  for (const Entry& entry : entries) {
    Reason reason{entry.bar};
    if (!reason) reason = refusal_of(controller, {&entry, 1});
    if (!reason) reason = controller.dispatch().test_alone(entry);
    if (const Reason late = controller.dispatch().test_after_selection(entry, nullptr);
        !reason && is_lone(late))
      reason = late;
    const Claim claim{.tres = entry.needs->tres, .time_limit = entry.duration()};
    if (!reason)
      reason = Reason::of(controller.ledger().test(entry.rules, Stage::kBeforeSelection, claim));
    if (!reason) reason = controller.dispatch().test_after_selection(entry, nullptr);
    if (!reason && (entries.size() == 1 || !refusal_of(controller, entries))) return {&entry, {}};
    if (reason && !first.second) first = {&entry, reason};
  }
  return first;
}

}  // namespace fairwarp::slurm
