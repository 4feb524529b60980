#include "apps/cli/commands/compare.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_compare(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<CompareOptions>();
  options->notify = notify;
  CLI::App& command = *app.add_subcommand("compare", "Show what changed between simulations");
  command.footer(
      "Example:\n"
      "  fairwarp simulate trace.swf --out today\n"
      "  fairwarp simulate trace.swf --set PriorityWeightAge=0 --out no-age\n"
      "  fairwarp compare today no-age --out changes");
  command
      .add_option("runs", options->runs, "Folders that simulate wrote; the first is the baseline")
      ->type_name("DIR")
      ->check(not_empty)
      ->required();
  command.add_option("--out", options->out, "Write report.html and comparison.csv in this folder")
      ->type_name("DIR")
      ->check(not_empty);
  add_format_flags(command, options->format);
  command.callback([options] { run_compare(*options); });
}

}  // namespace fairwarp
