#include "scheduler/slurm/jobs/admission.hpp"

#include <algorithm>
#include <utility>

#include "host/text/words.hpp"
#include "scheduler/slurm/controller/node_owners.hpp"
#include "scheduler/slurm/jobs/running_job.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp::slurm {
namespace {

/// `is_named` says whether a name in the list stands for the job.
template <class IsNamed>
bool admits(const AccessList& list, IsNamed is_named) {
  return list.allowed.empty() ? std::ranges::none_of(list.denied, is_named)
                              : std::ranges::any_of(list.allowed, is_named);
}

/// A job whose group is not known is given the benefit of the doubt.
bool is_in_allowed_group(const Submission& job, const Partition& partition, const Site& site) {
  const std::string& group = job.details->group;
  return partition.groups.empty() || group.empty() ||
         std::ranges::count(partition.groups, group) > 0 ||
         partition.group_members.contains(site.associations.name(job.assoc));
}

Cause access_bar(const Submission& job, QosId qos, const Partition& partition,
                 const Layout& layout) {
  const Site& site = layout.site();
  const AssociationTree& tree = site.associations;
  const AssocId assoc = job.assoc;
  const bool covers_subaccounts = layout.config().release.access_lists_cover_subaccounts;
  const auto is_above_job = [&](const std::string& name) {
    AssocId account = tree.parent(assoc);
    while (covers_subaccounts && account != kRootAssoc && !same_word(tree.name(account), name)) {
      account = tree.parent(account);
    }
    return same_word(tree.name(account), name);
  };
  if (!admits(partition.accounts, is_above_job)) return Cause::kAccountNotAllowed;
  if (!is_in_allowed_group(job, partition, site)) return Cause::kGroupNotAllowed;
  if (!admits(partition.qos_access, [&](const auto& name) { return name == site.qos[qos].name; })) {
    return Cause::kQosNotAllowed;
  }
  if (!layout.config().enforce_qos) return Cause::kNone;
  const auto& own = tree.inherited(assoc, &AssociationRules::qos);
  return !own || std::ranges::count(*own, qos) > 0 ? Cause::kNone : Cause::kInvalidQos;
}

/// The partition's state, its limits, or who may use it.
Cause bar_of(const Submission& submission, const Needs& needs, QosId qos_id, const Layout& layout) {
  const Partition& partition = layout.site().partitions[needs.partition];
  const Qos& qos = layout.site().qos[qos_id];
  const Request& request = *needs.request;
  if (partition.state != PartitionState::kDown && !partition.nodes.empty() &&
      !request.takes_any_size && request.cpus > layout.cpus_in(needs.partition)) {
    return Cause::kPartitionConfig;
  }
  if ((needs.min_nodes > partition.max_nodes && !qos.lifts_max_nodes) ||
      (request.max_nodes < partition.min_nodes && !qos.lifts_min_nodes) ||
      needs.min_nodes > node_count(partition.nodes)) {
    return Cause::kPartitionNodeLimit;
  }
  if (partition.state == PartitionState::kDown) return Cause::kPartitionDown;
  if (partition.state == PartitionState::kInactive) return Cause::kPartitionInactive;
  const bool has_minimum = submission.details->time_min > Duration::zero();
  if ((has_minimum ? submission.details->time_min : submission.time_limit) > partition.max_time &&
      !qos.lifts_max_time) {
    return Cause::kPartitionTimeLimit;
  }
  if (request.lacks_required_node) return Cause::kReqNodeNotAvail;
  if (needs.breaks_memory_limit) return Cause::kMaxMemPerLimit;
  if ((partition.requires_reservation || qos.requires_reservation) && !request.reservation) {
    return Cause::kReservation;
  }
  return access_bar(submission, qos_id, partition, layout);
}

Duration time_limit_of(const Submission& submission, const Partition& partition, const Qos& qos) {
  const bool is_capped = submission.details->time_min > Duration::zero() && !qos.lifts_max_time;
  const Duration limit =
      is_capped ? std::min(submission.time_limit, partition.max_time) : submission.time_limit;
  if (limit == kUnlimitedTime) return kLongestExpectedRun;
  return std::max<Duration>(limit, std::chrono::minutes{1});
}

Dependencies::Outcome own_gate_of(const WaitingJob& job, const Dependencies& dependencies,
                                  Instant now) {
  const Submission& submission = job.submission;
  if (submission.outside) return {submission.outside->is_blocked ? Cause::kBlocked : Cause::kNone};
  if (submission.details->hold != Hold::kNone) {
    return {submission.details->hold == Hold::kByUser ? Cause::kJobHeldUser : Cause::kJobHeldAdmin};
  }
  if (const auto outcome = dependencies.test(job, now); outcome.cause != Cause::kNone)
    return outcome;
  if (submission.begin > std::max(now, submission.submit)) {
    return {Cause::kBeginTime, submission.begin};
  }
  return {};
}

Dependencies::Outcome gate_but_deadline(const WaitingJob& job, const Site& site,
                                        const Dependencies& dependencies, Instant now) {
  const Submission& submission = job.submission;
  if (const auto own = own_gate_of(job, dependencies, now); own.cause != Cause::kNone) return own;
  const std::optional<ReservationId> id = site.requests[submission.request].reservation;
  if (!id || site.reservations[*id].is_flexible) return {};
  const Interval held = occurrence(site.reservations[*id], now);
  if (held.end <= now) return {Cause::kReservation};
  return held.begin > now ? Dependencies::Outcome{Cause::kReservation, held.begin}
                          : Dependencies::Outcome{Cause::kNone, held.end};
}

Request with_preferred_features(Request request) {
  request.features = std::exchange(request.preferred_features, {});
  return request;
}

}  // namespace

Instant latest_start(const Submission& submission) {
  const JobDetails& details = *submission.details;
  const Duration least =
      details.time_min > Duration::zero() ? details.time_min : submission.time_limit;
  return details.deadline == kNever || least == kUnlimitedTime ? kNever : details.deadline - least;
}

Dependencies::Outcome gate_of(const WaitingJob& job, const Site& site,
                              const Dependencies& dependencies, Instant now) {
  const Instant latest = latest_start(job.submission);
  if (now > latest) return {Cause::kDeadline};
  Dependencies::Outcome outcome = gate_but_deadline(job, site, dependencies, now);
  if (latest != kNever) outcome.until = std::min(outcome.until, latest + Duration{1});
  return outcome;
}

/// The wait begins with the test of the job at its submission.
std::optional<Instant> switch_wait_end(const Submission& submission, const Layout& layout) {
  if (layout.site().topologies.empty()) return std::nullopt;
  const Request& request = layout.site().requests[submission.request];
  const Duration wait = std::min(request.switch_wait, layout.config().max_switch_wait);
  if (request.max_switches == 0 || wait == Duration::zero()) return std::nullopt;
  return submission.submit + wait;
}

void EntryResolver::resolve(Entry& entry) {
  const Site& site = layout_.site();
  const Submission& submission = entry.job->submission;
  entry.rules = ledger_.rules_for(submission.assoc, entry.qos, entry.partition());
  entry.needs = &needs(submission.request, entry.partition(), ledger_.node_limit(entry.rules),
                       !entry.job->takes_any_switches && switch_wait_end(submission, layout_));
  entry.nodes = entry.needs->min_nodes;
  entry.time_limit =
      time_limit_of(submission, site.partitions[entry.partition()], site.qos[entry.qos]);
  entry.time_min_s = static_cast<std::uint32_t>(
      std::min(submission.details->time_min, Duration{kUnlimitedCount}).count());
  if (submission.details->deadline != kNever) entry.time_min_s = 0;
  entry.bar = bar_of(submission, *entry.needs, entry.qos, layout_);
  // These need a map of promises that takes any set of nodes at any time.
  if (submission.details->component || layout_.config().reserves_running_jobs() ||
      is_exclusive_to_user(*entry.needs->request, entry.partition(), site)) {
    all_want_counts_ = false;
  }
}

EntryResolver::Preference::Preference(const Layout& layout, const Needs& plain,
                                      std::uint32_t node_limit)
    : request(with_preferred_features(*plain.request)),
      needs(layout, request, plain.partition, node_limit) {
  needs.waits_for_switches = plain.waits_for_switches;
}

void EntryResolver::add_look_ahead(Needs& needs) {
  const auto has_rivals = [](const GresNeed& need) {
    return std::ranges::any_of(need.sources,
                               [](const DeviceSlot& each) { return !each.rivals.empty(); });
  };
  const bool overlooks_willing =
      needs.meets_sharing && layout_.config().release.willing_jobs_bar_others;
  if (!layout_.config().cons_tres ||
      (std::ranges::none_of(needs.gres, has_rivals) && !overlooks_willing))
    return;
  Needs& copy = look_aheads_.emplace_back(needs);
  copy.tenancy.overlooks_willing = overlooks_willing;
  for (GresNeed& need : copy.gres) {
    for (DeviceSlot& source : need.sources) source.rivals.clear();
  }
  needs.look_ahead = &copy;
}

const Needs& EntryResolver::needs(RequestId request, PartitionId partition,
                                  std::uint32_t node_limit, bool waits_for_switches) {
  const auto [place, is_new] =
      needs_.try_emplace({request, partition, node_limit, waits_for_switches}, layout_, request,
                         partition, node_limit);
  if (is_new) {
    place->second.waits_for_switches = waits_for_switches;
    add_look_ahead(place->second);
    if (!place->second.request->preferred_features.empty()) {
      Needs& preferred = preferences_.emplace_back(layout_, place->second, node_limit).needs;
      add_look_ahead(preferred);
      place->second.preferred = &preferred;
      all_want_counts_ = false;
    }
    all_want_counts_ = all_want_counts_ && place->second.wants_only_a_count(layout_);
  }
  return place->second;
}

}  // namespace fairwarp::slurm
