#pragma once

#include <CLI/CLI.hpp>

#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Makes `app` the command, with every subcommand.
void define_command_line(CLI::App& app, const Notify& notify);

// Each adds its subcommand, which runs once its flags are parsed.
void add_availability(CLI::App& app, const Notify& notify);
void add_bench(CLI::App& app, const Notify& notify);
void add_bqueues(CLI::App& app, const Notify& notify);
void add_capture(CLI::App& app, const Notify& notify);
void add_compare(CLI::App& app, const Notify& notify);
void add_diagnose(CLI::App& app, const Notify& notify);
void add_explain(CLI::App& app, const Notify& notify);
void add_forecast(CLI::App& app, const Notify& notify);
void add_generate(CLI::App& app, const Notify& notify);
void add_keys(CLI::App& app, const Notify& notify);
void add_offload(CLI::App& app, const Notify& notify);
void add_projects(CLI::App& app, const Notify& notify);
void add_sbatch(CLI::App& app, const Notify& notify);
void add_showq(CLI::App& app, const Notify& notify);
void add_simulate(CLI::App& app, const Notify& notify);
void add_sinfo(CLI::App& app, const Notify& notify);
void add_sprio(CLI::App& app, const Notify& notify);
void add_squeue(CLI::App& app, const Notify& notify);
void add_sshare(CLI::App& app, const Notify& notify);
void add_sweep(CLI::App& app, const Notify& notify);
void add_tune(CLI::App& app, const Notify& notify);

}  // namespace fairwarp
