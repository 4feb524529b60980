#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/formats/history/workload_format.hpp"
#include "host/workload/trace_machine.hpp"
#include "host/workload/workload.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// How to read a workload's files. An empty value was not given.
struct HistoryOptions {
  /// Without it, each file is recognised by its content.
  const WorkloadFormat* format = nullptr;
  /// The columns of a history that has no header.
  std::vector<std::string> fields;
  /// Each is `NAME=FIELD`.
  std::vector<std::string> columns;
  /// The zone of the local times in the files. Without it, the site's zone is used.
  std::string timezone;
  /// Saved `sacctmgr show event`, `sacctmgr show reservation` and `sdiag`.
  std::optional<std::filesystem::path> node_events;
  std::optional<std::filesystem::path> past_reservations;
  std::optional<std::filesystem::path> sdiag;
  /// The history was captured with the site, so it has the site's period and led to its usage.
  bool is_sites_own = false;
  /// Whether notices say what run times the jobs get that still ran or waited. A forecast draws its
  /// own.
  bool tells_of_open_jobs = true;
};

/// Merges SWF traces, or else histories in any of the other formats, into one workload with at
/// least one job, or throws InputError. See load_swf_workload() and replay_history().
///
/// Of the site it keeps the configuration, and drops what held only at its capture: jobs and
/// the states of nodes, and usage unless the Record takes it. `machine` serves a site that has no
/// nodes.
Workload load_workload(std::span<const std::filesystem::path> files, const MachineRequest& machine,
                       const Notify& notify, const HistoryOptions& options = {}, Site site = {});

/// Gives `site`, which load_workload() made of `captured`, all that it dropped. It keeps the owners
/// and requests that the history added.
void restore_capture(Site& site, Site captured);

}  // namespace fairwarp
