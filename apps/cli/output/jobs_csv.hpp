#pragma once

#include <array>
#include <ostream>
#include <string>
#include <string_view>

#include "scheduler/metrics/scope.hpp"

namespace fairwarp {

/// `12`, or `12_3` for an array's task.
std::string job_label(const JobTable& jobs, JobId job);

/// Makes the rows of a schedule, one for each run. The scope outlives it.
class JobRows {
 public:
  static constexpr auto kColumns = std::to_array<std::string_view>(
      {"job_id", "user", "account", "partition", "submit", "start", "end", "procs", "nodes",
       "nodelist", "state", "qos", "eligible", "time_limit", "priority", "backfilled",
       "recorded_start", "reason", "gpus"});
  using Quote = std::string(std::string_view);

  /// All text that a user has chosen goes through `quote`.
  JobRows(const Scope& scope, Quote& quote);

  /// Calls row.text(), row.number() or row.unknown() for each column in turn. A column has either
  /// text or numbers.
  template <class Row>
  void fill(const Run& run, Row& row) const {
    const auto number_if = [&](bool is_known, std::int64_t value) {
      is_known ? row.number(value) : row.unknown();
    };
    const auto time = [&](Instant instant) {
      number_if(instant != kNever, epoch_seconds(instant));
    };
    const JobTable& jobs = scope_.jobs();
    const JobId job = run.job;
    const Start::Grant& grant = Scope::grant_of(run);
    has_plain_ids_ ? row.number(jobs.number[job]) : row.text(job_label(jobs, job));
    row.text(users_[jobs.assoc[job]]);
    row.text(accounts_[jobs.assoc[job]]);
    row.text(partitions_[grant.partition]);
    time(jobs.submit[job]);
    time(run.start());
    time(run.has_run() ? run.during.end : kNever);
    row.number(jobs.procs[job]);
    row.number(scope_.nodes_of(run));
    row.text(node_list(run.nodes));
    row.text(ending_name(run.ending));
    row.text(qos_[grant.qos]);
    time(grant.eligible);
    number_if(grant.time_limit != kUnlimitedTime, grant.time_limit.count());
    number_if(run.priority.has_value(), run.priority.value_or(0));
    row.number(run.backfilled ? 1 : 0);
    time(jobs.recorded_start[job]);
    row.text(run.reason.empty() ? "" : quote_(run.reason));
    row.number(static_cast<std::int64_t>(scope_.gpus_of(run)));
  }

 private:
  std::string node_list(const NodeList& nodes) const;

  const Scope& scope_;
  Quote* quote_;
  /// Whether no job is a task of an array or a component.
  bool has_plain_ids_;
  Column<AssocId, std::string> users_;
  Column<AssocId, std::string> accounts_;
  Column<PartitionId, std::string> partitions_;
  Column<QosId, std::string> qos_;
};

/// Writes jobs.csv: a header, and then a row for each run as it ends.
class JobsCsv {
 public:
  JobsCsv(const Scope& scope, std::ostream& out);

  void write(const Run& run);

 private:
  JobRows rows_;
  std::ostream& out_;
};

}  // namespace fairwarp
