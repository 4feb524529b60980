#include "apps/cli/commands/forecast.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/scenario.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/flags/workload.hpp"

namespace fairwarp {

void add_forecast(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<ForecastOptions>();
  CLI::App& command =
      *app.add_subcommand("forecast", "Give each waiting job a likely start and a range");
  command.footer(
      "The queue is the site's captured one, or else what the history has running and waiting at "
      "--now.\n\n"
      "Example:\n  fairwarp forecast --site site --out page");
  add_workload_flags(command, options->workload);
  command.remove_option(command.get_option("--queue"));
  add_policy_flags(command, options->scenario);
  command
      .add_option("--now", options->now,
                  "Epoch seconds or ISO 8601 [the capture's time, else the history's end]")
      ->type_name("TIME")
      ->check(not_empty);
  add_filter_flags(command, options->filter);
  command.add_option("--out", options->out, "Write a page for users here, and the same as JSON")
      ->type_name("DIR")
      ->check(not_empty);
  add_format_flags(command, options->format);
  add_backend_flags(command, options->execution, notify);
  command.callback([options] { run_forecast(*options); });
}

}  // namespace fairwarp
