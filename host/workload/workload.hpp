#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/jobs/job_table.hpp"
#include "host/site/site.hpp"

namespace fairwarp {

/// Nodes that are out of service for a while.
struct Outage {
  NodeList nodes;
  /// It may end at kNever.
  Interval during;
  /// Down nodes lose their jobs. Drained ones only take no more.
  bool is_down = false;
  /// Each is switched off once it has no job, as a down one always is.
  bool is_switched_off = false;
};

/// What goes with a history of jobs that really ran. A simulation uses it up as it begins.
struct Record {
  /// Set if the history lacks the jobs that had ended by then.
  std::optional<Instant> begin;
  /// The rows that became part of a job: its runs that ended as kRequeued, and what was left of its
  /// run after each resize. They are in the order of their numbers, tasks and starts.
  JobTable other_runs;
  /// The numbers and tasks of the jobs that still ran or waited when it was saved, in order.
  std::vector<std::pair<std::int64_t, std::uint32_t>> open_jobs;

  /// The site's usage, if it was captured where the history ends.
  struct CapturedUsage {
    Instant at;
    /// Running jobs had been charged until then.
    Instant last_pass;
    Column<AssocId, Usage> associations;
    Column<QosId, Usage> qos;
  };
  std::optional<CapturedUsage> usage;
};

/// All that a simulation runs on.
struct Workload {
  /// It has nodes, a partition, and every job's association and request. Its captured queue, usage
  /// and node states are gone unless they are what is simulated.
  Site site;
  JobTable jobs;
  /// The first is empty.
  Column<NodeListId, NodeList> node_lists{NodeList{}};
  std::optional<Record> record;
  /// Whether a job that has a recorded start is let past the limits on submitted jobs, which it met
  /// in the real queue.
  bool accepts_recorded_jobs = false;
  /// In any order. They may overlap.
  std::vector<Outage> outages;
  /// If set, the run begins then. Jobs whose recorded start is earlier are running, and have only
  /// the rest of their run time and limit in `jobs`.
  std::optional<Instant> warm_start;
  /// What ran before that, from each recorded start for its run time.
  JobTable past;
  /// The number of records read or added: those in `jobs`, and those in `skipped`.
  std::uint64_t records = 0;
  /// Records that cannot run, by reason.
  std::map<std::string, std::uint64_t> skipped;

  bool is_running_at_start(JobId job) const {
    return warm_start && jobs.recorded_start[job] < *warm_start;
  }
};

}  // namespace fairwarp
