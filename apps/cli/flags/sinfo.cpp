#include "apps/cli/slurm/sinfo.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

void add_sinfo(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SinfoOptions>();
  CLI::App& command = *app.add_subcommand("sinfo", "List partitions and their nodes");
  command.footer("Example:\n  fairwarp sinfo -s --site slurm.conf");
  add_site_flags(command, options->site, notify);
  const CLI::Option* summarize =
      command.add_flag("-s,--summarize")
          ->description("Count nodes as allocated, idle, other and total");
  add_names(command, "-p,--partition", options->partitions, "Only these partitions");
  command.add_flag("-a,--all", options->shows_hidden, "Hidden partitions too");
  add_noheader_flag(command, options->omits_header);
  command.callback([options, summarize] {
    if (summarize->empty() && options->site.format == TableFormat::kText) {
      throw InputError("sinfo offers only the summary of partitions; add -s");
    }
    run_sinfo(*options);
  });
}

}  // namespace fairwarp
