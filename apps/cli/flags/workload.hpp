#pragma once

#include <CLI/CLI.hpp>

#include "apps/cli/inputs/open_workload.hpp"

namespace fairwarp {

/// The part of those below that a view takes. Slurm's commands give --format and --nodes other
/// meanings.
void add_reading_flags(CLI::App& command, WorkloadOptions& options);

/// The workload's files, --site, the machine, and how to read a history. `options` must live as
/// long as the command.
void add_workload_flags(CLI::App& command, WorkloadOptions& options);

}  // namespace fairwarp
