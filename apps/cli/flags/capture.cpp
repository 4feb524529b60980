#include "apps/cli/commands/capture.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_capture(CLI::App& app, const Notify& notify) {
  constexpr std::uint32_t kMostTimeoutSeconds = 86'400;
  const auto options = std::make_shared<CaptureOptions>();
  CLI::App& command = *app.add_subcommand("capture", "Save the live Slurm cluster as a site");
  command.footer(
      "It runs only scontrol, sacctmgr, sshare, sprio, sacct and sdiag, to read, and needs no "
      "privilege.\n"
      "--anonymize keeps the names of the cluster and its nodes, partitions, QOS and licences.\n\n"
      "Example:\n  fairwarp capture site --history 30 --anonymize");
  command.add_option("folder", options->folder, "Where to save it; an earlier capture is replaced")
      ->type_name("DIR")
      ->check(not_empty)
      ->required();
  add_history_flag(command, options->request.history,
                   "Also save the jobs, node events and reservations of the last DAYS, or of a "
                   "time such as 12h");
  command.add_flag("--anonymize", options->anonymize,
                   "Replace users, accounts, job names, paths and comments");
  command.add_option("--timeout", options->request.time_limit, "End a command that takes longer")
      ->type_name("SECONDS")
      ->default_str(std::to_string(options->request.time_limit.count()))
      ->transform(count_up_to(kMostTimeoutSeconds));
  command.callback([options, notify] { run_capture(*options, notify); });
}

}  // namespace fairwarp
