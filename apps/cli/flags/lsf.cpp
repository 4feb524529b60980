#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/lsf/views.hpp"

namespace fairwarp {

void add_bqueues(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<lsf::BqueuesOptions>();
  CLI::App& command = *app.add_subcommand("bqueues", "List LSF's queues and their share tables");
  command.footer("Example:\n  fairwarp bqueues -l --site data/sites/gsi --at 2026-03-02T18:00");
  add_site_flags(command, options->site, notify);
  command.add_option("queue", options->queues, "Only these queues")->type_name("");
  command.add_flag("-l", options->is_long, "Each queue's settings and share table");
  command.add_flag("-r", options->is_recursive, "Likewise, with a table for each subgroup");
  command.callback([options] { lsf::run_bqueues(*options); });
}

}  // namespace fairwarp
