#include "apps/cli/slurm/keys.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_keys(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<KeysOptions>();
  options->site.execution.notify = notify;
  CLI::App& command =
      *app.add_subcommand("keys", "List Slurm's keys, or what is not modelled of a site");
  command.footer("Example:\n  fairwarp keys bf_max");
  command.add_option("word", options->words, "Only the keys and values that hold such a word")
      ->type_name("WORD");
  CLI::Option* const site =
      command.add_option("--site", options->site.site, "List what is not modelled of this site")
          ->type_name("DIR")
          ->check(not_empty);
  command.add_flag("--live", options->is_live, "Likewise, of the live cluster")->excludes(site);
  add_format_flags(command, options->site.format);
  command.callback([options] { run_keys(*options); });
}

}  // namespace fairwarp
