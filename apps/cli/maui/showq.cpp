// `showq`, and `squeue` under Maui's policy.

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "apps/cli/maui/replayed_policy.hpp"
#include "apps/cli/maui/views.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"
#include "kernels/core/known_value.hpp"

namespace fairwarp::maui {
namespace {

using JobList = std::vector<JobStatus>;

std::string state_in_showq(const JobStatus& job) {
  if (job.run != nullptr) return "Running";
  if (job.standing == Standing::kHeld) return "Hold";
  return job.standing == Standing::kDeferred ? "Deferred" : "Idle";
}

std::string list_of(const JobStatus& job) {
  if (job.run != nullptr) return "Active";
  return job.standing == Standing::kIdle ? "Idle" : "Blocked";
}

std::string reason_in_queue(const JobStatus& job) {
  if (job.run != nullptr) return "None";
  if (job.standing == Standing::kIdle) return job.reservation ? "Resources" : "Priority";
  return std::string(standing_name(job.standing));
}

class QueueListing {
 public:
  QueueListing(const ReplayedPolicy& replayed_policy, const JobFilter& filter)
      : scene_(replayed_policy),
        active_(passing(replayed_policy.status.active, filter)),
        idle_(passing(replayed_policy.status.idle, filter)),
        blocked_(passing(replayed_policy.status.blocked, filter)) {}

  std::string showq(const ShowqOptions& options) const {
    const bool shows_all = !options.shows_active && !options.shows_idle && !options.shows_blocked;
    std::string text;
    JobList shown;
    const auto show = [&](bool is_asked, const JobList& jobs, const std::string& section) {
      if (!is_asked && !shows_all) return;
      text += section;
      shown.insert(shown.end(), jobs.begin(), jobs.end());
    };
    show(options.shows_active, active_,
         section("ACTIVE JOBS--------------------", active_, true) + load_lines());
    show(options.shows_idle, idle_,
         section("IDLE JOBS----------------------", idle_, false) +
             fmt::format("{} Idle Job{}\n\n", idle_.size(), idle_.size() == 1 ? "" : "s"));
    show(options.shows_blocked, blocked_, section("BLOCKED JOBS----------------", blocked_, false));
    if (options.site.format != TableFormat::kText) {
      return render(for_programs(shown), options.site.format);
    }
    return text +
           fmt::format("Total Jobs: {}   Active Jobs: {}   Idle Jobs: {}   Blocked Jobs: {}\n",
                       active_.size() + idle_.size() + blocked_.size(), active_.size(),
                       idle_.size(), blocked_.size());
  }

  std::string squeue(const SqueueOptions& options) const {
    JobList shown = options.shows_starts ? JobList() : active_;
    shown.insert(shown.end(), idle_.begin(), idle_.end());
    shown.insert(shown.end(), blocked_.begin(), blocked_.end());
    if (options.site.format != TableFormat::kText) {
      return render(for_programs(shown), options.site.format);
    }
    Table table{{"JOBID", "CLASS", "USER", "STATE", "PRIORITY", "PROCS", "START", "NODES(REASON)"}};
    for (const JobStatus& job : shown) {
      const Instant start = start_of(job);
      table.rows.push_back({scene_.label(job.job), scene_.name(job, CredentialKind::kClass),
                            scene_.name(job, CredentialKind::kUser), list_of(job),
                            priority_shown(job), std::int64_t{job.entry.procs},
                            start == kNever ? "N/A" : scene_.replay.clock().format(start),
                            job.run != nullptr ? nodes_of(job) : '(' + reason_in_queue(job) + ')'});
    }
    const std::string text = render(table, TableFormat::kText);
    return text.substr(options.omits_header ? text.find('\n') + 1 : 0);
  }

 private:
  JobList passing(JobList jobs, const JobFilter& filter) const {
    std::erase_if(jobs,
                  [&](const JobStatus& job) { return !filter.passes(scene_.workload, job.job); });
    return jobs;
  }

  static std::int64_t priority_shown(const JobStatus& job) {
    return job.run != nullptr ? job.launch.priority : job.priority;
  }

  /// Real or reserved.
  static Instant start_of(const JobStatus& job) {
    if (job.run != nullptr) return job.run->start;
    return job.reservation ? job.reservation->during.begin : kNever;
  }

  std::string nodes_of(const JobStatus& job) const {
    if (job.run == nullptr && !job.reservation) return {};
    const SlotAllocation& slots =
        job.run != nullptr ? job.run->allocation : known_value(job.reservation).allocation;
    return format_host_list(scene_.workload.site.nodes, slots.nodes());
  }

  Duration time_left(const JobStatus& job) const {
    return job.run != nullptr ? job.run->deadline - scene_.now
                              : scene_.workload.jobs.time_limit[job.job];
  }

  std::string section(std::string_view title, const JobList& jobs, bool is_active) const {
    constexpr std::string_view kRow = "{:<18} {:>8} {:>10} {:>5} {:>11}  {:>19}\n";
    std::string text =
        fmt::format("{}\n", title) +
        fmt::format(kRow, "JOBNAME", "USERNAME", "STATE", "PROC",
                    is_active ? "REMAINING" : "WCLIMIT", is_active ? "STARTTIME" : "QUEUETIME") +
        '\n';
    for (const JobStatus& job : jobs) {
      const Instant since = is_active ? job.run->start : scene_.workload.jobs.submit[job.job];
      text += fmt::format(
          kRow, scene_.label(job.job), printable(scene_.name(job, CredentialKind::kUser)),
          state_in_showq(job), job.entry.procs, clock_text(time_left(job)),
          absl::FormatTime("%a %b %e %H:%M:%S", absl::FromUnixSeconds(epoch_seconds(since)),
                           scene_.replay.clock().zone()));
    }
    return text + '\n';
  }

  /// Of the whole machine, whatever the filter.
  std::string load_lines() const {
    const SlotMap& slots = scene_.policy.slots();
    std::uint64_t procs = 0;
    std::uint64_t busy_procs = 0;
    std::uint64_t nodes = 0;
    std::uint64_t busy_nodes = 0;
    for (std::uint32_t i = 0; i < scene_.workload.site.nodes.size(); ++i) {
      const std::uint32_t used = slots.used(NodeId{i});
      if (used == 0 && !slots.in_service().contains(NodeId{i})) continue;
      procs += slots.capacity(NodeId{i});
      busy_procs += used;
      ++nodes;
      busy_nodes += used > 0 ? 1 : 0;
    }
    const auto share = [](std::uint64_t part, std::uint64_t whole) {
      return usage_percent(static_cast<double>(part), static_cast<double>(whole));
    };
    return fmt::format(
        "{:6} Active Job{}   {:5} of {:4} Processors Active ({:.2f}%)\n"
        "{:26} of {:4} Nodes Active      ({:.2f}%)\n\n",
        active_.size(), active_.size() == 1 ? ' ' : 's', busy_procs, procs,
        share(busy_procs, procs), busy_nodes, nodes, share(busy_nodes, nodes));
  }

  Table for_programs(const JobList& jobs) const {
    Table table{{"job_id", "partition", "user", "state", "reason", "priority", "start", "nodelist",
                 "list", "group", "account", "qos", "procs", "submit", "time_left", "limit",
                 "bypassed"}};
    for (const JobStatus& job : jobs) {
      using enum CredentialKind;
      const bool is_limited =
          job.standing == Standing::kOverSoftLimit || job.standing == Standing::kOverHardLimit;
      const bool is_endless = scene_.workload.jobs.time_limit[job.job] >= kUnlimitedTime;
      table.rows.push_back(
          {scene_.label(job.job), scene_.name(job, kClass), scene_.name(job, kUser),
           job.run != nullptr ? "RUNNING" : "PENDING", reason_in_queue(job), priority_shown(job),
           start_of(job) == kNever ? Table::Cell() : epoch_seconds(start_of(job)), nodes_of(job),
           list_of(job), scene_.name(job, kGroup), scene_.name(job, kAccount),
           scene_.name(job, kQos), std::int64_t{job.entry.procs},
           epoch_seconds(scene_.workload.jobs.submit[job.job]),
           is_endless ? Table::Cell() : time_left(job).count(),
           is_limited ? limit_name(job.violation) : "", std::int64_t{job.entry.bypassed}});
    }
    return table;
  }

  const ReplayedPolicy& scene_;
  JobList active_;
  JobList idle_;
  JobList blocked_;
};

}  // namespace

void run_showq(const ShowqOptions& options) {
  ReplayedSite replay(options.site, "maui");
  const JobFilter filter = options.filter.resolved(replay.workload().site);
  filter.note_unknown_owners(replay.workload().site, options.site.execution.notify);
  replay.run_to_moment();
  std::cout << QueueListing(ReplayedPolicy(replay), filter).showq(options);
}

void run_squeue(const SqueueOptions& options) {
  if (options.plans_every_job) {
    throw InputError(
        "--all-jobs: Maui plans only the jobs with a reservation; try --set RESERVATIONDEPTH=1000");
  }
  ReplayedSite replay(options.site, "maui");
  const JobFilter filter = options.filter.resolved(replay.workload().site);
  filter.note_unknown_owners(replay.workload().site, options.site.execution.notify);
  replay.run_to_moment();
  std::cout << QueueListing(ReplayedPolicy(replay), filter).squeue(options);
}

}  // namespace fairwarp::maui
