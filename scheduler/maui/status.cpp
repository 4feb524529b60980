// What the Scheduler tells the views and the report.

#include "scheduler/maui/status.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "scheduler/maui/policy.hpp"

namespace fairwarp::maui {
namespace {

/// Scores jobs one at a time, and keeps the parts.
class Breakdown {
 public:
  Breakdown(const PriorityRules& rules, std::vector<Credential> credentials,
            std::span<const double> usage, Instant now)
      : rules_(rules), credentials_(std::move(credentials)), now_(now) {
    for (std::size_t i = 0; i < credentials_.size(); ++i) {
      fairshare_.push_back(
          fairshare_value(rules.windows, credentials_[i].goal, usage[i], usage[index(kSystem)]));
    }
  }

  /// `waited_until` is the start of an active job.
  JobStatus of(JobId job, const Entry& entry, Instant waited_until = kNever) const {
    JobStatus status{
        job, entry,
        factor_values(rules_, entry, credentials_, fairshare_, std::min(now_, waited_until))};
    status.points =
        total_points(rules_, status.values, credentials_[entry.row_of(CredentialKind::kQos)]);
    status.priority = whole_priority(rules_, entry, status.points);
    return status;
  }

 private:
  const PriorityRules& rules_;
  std::vector<Credential> credentials_;
  std::vector<double> fairshare_;
  Instant now_;
};

void copy_usage(Passes& passes, Status& status) {
  const std::span<const double> usage = passes.usage();
  status.usage.assign(usage.begin(), usage.end());
  for (const std::uint64_t parts : passes.windows()) {
    if (status.windows.empty() || status.windows.back().size() == status.usage.size()) {
      status.windows.emplace_back();
    }
    status.windows.back().push_back(processor_seconds(parts));
  }
}

void put_in_order(Status& status) {
  std::ranges::sort(status.active, {},
                    [](const JobStatus& job) { return std::pair(job.run->deadline, job.job); });
  std::ranges::sort(status.idle, {},
                    [](const JobStatus& job) { return std::pair(-job.priority, job.job); });
  std::ranges::sort(status.blocked, {}, &JobStatus::job);
}

}  // namespace

Status Scheduler::status(Instant moment) {
  // It goes through an iteration at that moment, but starts nothing.
  const Instant previous = std::max(last_iteration_, round_down(moment, settings_.poll_interval));
  meter_.bring_up_to(moment);
  screen(moment, previous);
  refresh_counts();
  rank(moment);
  if (!keeps_reservations()) go_by_priority(false);

  Status status;
  copy_usage(*passes_, status);
  const Breakdown breakdown(settings_.priority, credentials_.for_scoring(), status.usage, moment);
  for (std::size_t i = 0; i < queue_.size(); ++i) {
    const Contender& candidate = queue_[id_at<EntryId>(i)];
    Waiting waiting = queue_.waiting(id_at<EntryId>(i));
    if (selection_.restarts_clock(candidate.standing)) waiting.entry.queued = previous;
    JobStatus job = breakdown.of(candidate.job, waiting.entry);
    job.standing = candidate.standing;
    job.violation = waiting.violation;
    job.deferred_until = waiting.deferred_until;
    if (candidate.has_reservation) {
      job.reservation = *std::ranges::find(plan_.reservations(), job.job, &JobReservation::job);
    }
    (job.standing == Standing::kIdle ? status.idle : status.blocked).push_back(std::move(job));
  }
  for (const JobId id : jobs_in(Phase::kNotEligible)) {
    Entry entry = with_user_counts(entry_of(jobs(), id));
    if (selection_.restarts_clock(Standing::kHeld)) entry.queued = moment;
    status.blocked.push_back(breakdown.of(id, entry));
    const bool is_held = jobs().details_of(id).hold != Hold::kNone;
    status.blocked.back().standing = is_held ? Standing::kHeld : Standing::kBeforeStartDate;
  }
  for (const auto& [id, active] : active_) {
    const SlotRun& run = running().at(id);
    Entry entry = active.entry;
    entry.seconds_run = static_cast<std::uint32_t>((moment - run.start).count());
    status.active.push_back(breakdown.of(id, entry, run.start));
    status.active.back().run = &run;
    status.active.back().launch = active.launch;
  }
  put_in_order(status);
  return status;
}

std::vector<ShareTarget> Scheduler::share_targets() const {
  using enum ShareGoal::Kind;
  std::vector<ShareTarget> targets;
  for (std::size_t i = 0; i < credentials_.all().size() && counts_usage(); ++i) {
    const auto id = id_at<CredentialId>(i);
    const KnownCredential& credential = credentials_[id];
    const ShareGoal goal = credential.scoring.goal;
    if (goal.kind == kNone || goal.kind == kAbsoluteCap) continue;
    ShareTarget& target = targets.emplace_back();
    target.name = credential.label();
    target.covers = [this, id, kind = index(credential.kind)](JobId job) {
      return credentials_.of(jobs(), job)[kind] == id;
    };
    target.fraction = std::min(goal.amount / 100, 1.0);
    if (goal.kind != kTarget) {
      target.bound =
          goal.kind == kFloor ? ShareTarget::Bound::kAtLeast : ShareTarget::Bound::kAtMost;
    }
  }
  return targets;
}

}  // namespace fairwarp::maui
