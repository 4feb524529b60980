#include "apps/cli/offload/offload.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_offload(CLI::App& app, const Notify& notify) {
  constexpr std::uint32_t kMostSeconds = 86'400;
  constexpr std::uint32_t kHighestRate = 1'000;
  const auto options = std::make_shared<OffloadOptions>();
  CLI::App& command =
      *app.add_subcommand("offload", "Compute priorities and start times beside a live controller");
  command.footer(
      "Without --apply or --release it changes nothing in Slurm.\n\n"
      "Example:\n  fairwarp offload --apply --order '(wait + limit) / limit' --depth 200");
  command
      .add_option("--out", options->folder,
                  "The folder for its forecast, metrics and state [~/.local/state/fairwarp]")
      ->type_name("DIR")
      ->check(not_empty);
  const auto add_seconds = [&](const char* flag, std::chrono::seconds& time, const char* help) {
    command.add_option(flag, time, help)
        ->type_name("SECONDS")
        ->default_str(std::to_string(time.count()))
        ->transform(count_up_to(kMostSeconds));
  };
  add_seconds("--interval", options->interval, "Begin a round so often");
  add_seconds("--timeout", options->time_limit, "End a command of Slurm's that takes longer");
  command.add_flag("--once", options->runs_once, "Stop after one round");
  add_history_flag(
      command, options->history,
      "Give likely starts, from the jobs of the last DAYS, which it fetches every hour");

  add_setting_flags(command, options->slurm_version, options->settings);
  CLI::Option* const order =
      command.add_option("--order", options->order, "Order the queue by a formula, highest first")
          ->type_name("EXPR")
          ->check(not_empty);
  CLI::Option* const apply = command.add_flag(
      "--apply", options->applies, "Steer the queue by that policy, through site factors");
  command
      .add_option("--depth", options->depth,
                  "Put the first N jobs in order [the controller's bf_max_job_test]")
      ->type_name("N")
      ->transform(count_up_to(kDeepestSteering));
  command.add_option("--rate", options->updates_per_second, "Send at most N updates a second")
      ->type_name("N")
      ->capture_default_str()
      ->transform(count_up_to(kHighestRate));
  command.add_flag("--dry-run", options->is_dry_run, "Print one round's updates, and send none");
  command.add_flag("--release", options->releases, "Take back every update, and stop")
      ->excludes(apply, order, command.get_option("--set"));
  add_backend_flags(command, options->execution, notify);
  command.callback([options] { run_offload(*options); });
}

}  // namespace fairwarp
