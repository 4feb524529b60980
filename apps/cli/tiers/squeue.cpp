#include <algorithm>
#include <array>
#include <iostream>

#include "apps/cli/inputs/replay_to.hpp"
#include "apps/cli/tiers/job_rows.hpp"
#include "apps/cli/tiers/views.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp::tiers {
namespace {

constexpr std::array<std::string_view, 4> kTierStateNames{"RUNNING", "PREEMPTING", "PENDING",
                                                          "PENDING"};

class TierListing {
 public:
  TierListing(const ReplayedSite& replay, const JobFilter& filter)
      : replay_(replay), rows_(job_rows(policy_, replay.now())) {
    std::erase_if(rows_, [&](const JobRow& row) { return !filter.passes(workload_, row.job); });
  }

  Table for_people() const {
    Table table{{"JOBID", "USER", "STATE", "TIER", "PROTECTION", "TIME", "TIME_LIMIT", "RESUMABLE",
                 "WORKERS(REASON)"}};
    for (const JobRow& row : rows_) {
      const Duration limit = roster_.requested_time(row.job);
      table.rows.push_back(
          {job_label(workload_.jobs, row.job), owner(row).name, state(row), std::string(row.tier),
           std::string(row.protection), format_short_duration(time_run(row)),
           limit < kUnlimitedTime ? format_short_duration(limit) : "UNLIMITED",
           roster_.is_resumable(row.job) ? "yes" : "no",
           row.reason.empty() ? workers(row) : '(' + std::string(row.reason) + ')'});
    }
    return table;
  }

  Table for_programs() const {
    Table table{{"job_id", "partition", "user", "state", "reason", "priority", "start", "nodelist",
                 "role", "tier", "protection", "protected_until", "time_run", "time_limit",
                 "resumable"}};
    const auto moment = [](Instant at) { return at == kNever ? Table::Cell() : epoch_seconds(at); };
    for (const JobRow& row : rows_) {
      const Duration limit = roster_.requested_time(row.job);
      const bool has_tier =
          row.state == JobRow::State::kRunning || row.state == JobRow::State::kPending;
      table.rows.push_back(
          {job_label(workload_.jobs, row.job),
           workload_.site.partitions[policy_.needs(row.job).partition].name, owner(row).name,
           state(row), std::string(row.reason.empty() ? "None" : row.reason),
           has_tier ? std::int64_t{policy_.priority(row.job)} : Table::Cell(), moment(row.start),
           workers(row), owner(row).role, std::string(row.tier), std::string(row.protection),
           moment(row.protected_until), time_run(row).count(),
           limit < kUnlimitedTime ? limit.count() : Table::Cell(),
           std::int64_t{roster_.is_resumable(row.job) ? 1 : 0}});
    }
    return table;
  }

 private:
  const Roster::User& owner(const JobRow& row) const {
    return roster_.users()[roster_.owner(row.job)];
  }
  static std::string state(const JobRow& row) {
    return std::string(kTierStateNames[static_cast<std::size_t>(row.state)]);
  }
  std::string workers(const JobRow& row) const {
    return format_host_list(workload_.site.nodes, row.nodes);
  }
  /// With what it has saved.
  Duration time_run(const JobRow& row) const {
    return policy_.progress(row.job) + (replay_.now() - std::min(row.start, replay_.now()));
  }

  const ReplayedSite& replay_;
  const Workload& workload_ = replay_.workload();
  const TierPolicy& policy_ = replay_.policy<TierPolicy>();
  const Roster& roster_ = policy_.roster();
  std::vector<JobRow> rows_;
};

}  // namespace

void run_squeue(const SqueueOptions& options) {
  if (options.shows_starts || options.plans_every_job) {
    throw InputError("the tier policy plans no starts; `explain JOB` says when a job did start");
  }
  ReplayedSite replay(options.site, "tiers");
  const JobFilter filter = options.filter.resolved(replay.workload().site);
  filter.note_unknown_owners(replay.workload().site, options.site.execution.notify);
  replay.run_to_moment();
  const TierListing listing(replay, filter);
  const bool is_text = options.site.format == TableFormat::kText;
  const std::string text =
      render(is_text ? listing.for_people() : listing.for_programs(), options.site.format);
  std::cout << text.substr(is_text && options.omits_header ? text.find('\n') + 1 : 0);
}

}  // namespace fairwarp::tiers
