#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/text/lines/line_reader.hpp"
#include "host/workload/trace_machine.hpp"
#include "host/workload/workload.hpp"

namespace fairwarp {

struct SwfWorkload {
  Workload workload;
  /// The moment that the trace's second 0 stands for: its UnixStartTime, or else the epoch.
  Instant origin;
};

/// Lists the counts of skipped records, such as `2 no_run_time, 1 duplicate`.
std::string skipped_text(const Workload& workload);

/// Merges SWF traces into one workload with at least one job, or throws InputError. `source` names
/// them in messages.
///
/// - The machine is the site's default partition. If the site has no nodes it is that of the flags,
///   where a node has one core unless they say otherwise, or else that of the largest MaxProcs.
/// - A job has its requested processors, or else those it was allocated, on whole nodes. It runs no
///   longer than its requested time, which is its run time where the trace has none.
/// - Records are skipped for `no_submit_time`, `no_run_time`, `no_processors`,
///   `larger_than_machine`, and as a `duplicate` of another record.
/// - Job numbers come out unique. Of different jobs that share one, the first submitted keeps it,
///   and the others get new numbers above the highest.
/// - User 7 of group 3 is the association root > g3 > u7. With no group a user sits under root,
///   and a job with no user belongs to `unknown`. They are created in order of first submission.
SwfWorkload load_swf_workload(const std::function<std::optional<LineReader>()>& next_trace,
                              const std::string& source, Site site, const MachineRequest& machine,
                              const Notify& notify);

}  // namespace fairwarp
