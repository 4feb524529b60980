#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"
#include "apps/cli/maui/views.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {

void add_showq(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<maui::ShowqOptions>();
  CLI::App& command = *app.add_subcommand("showq", "List Maui's Active, Idle and Blocked jobs");
  command.footer("Example:\n  fairwarp showq --site data/sites/atlas --at 2026-03-04T12:00");
  add_site_flags(command, options->site, notify);
  command.add_flag("-r,--running", options->shows_active, "Only the Active jobs");
  command.add_flag("-i,--idle", options->shows_idle, "Only the Idle jobs");
  command.add_flag("-b,--blocked", options->shows_blocked, "Only the Blocked jobs");
  add_names(command, "-u,--user,--users", options->filter.users, "Only these users' jobs");
  command.callback([options] { maui::run_showq(*options); });
}

void add_diagnose(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SiteOptions>();
  CLI::App& command = *app.add_subcommand("diagnose", "Show Maui's priorities or its fairshare");
  command.footer("Example:\n  fairwarp diagnose -f --site data/sites/atlas --set FSDECAY=0.5");
  add_site_flags(command, *options, notify);
  CLI::Option* const priority = command.add_flag("-p,--priority")
                                    ->description("The components of each waiting job's priority");
  const CLI::Option* const fairshare = command.add_flag("-f,--fairshare")
                                           ->description("Usage in each window, and the targets")
                                           ->excludes(priority);
  command.callback([options, priority, fairshare] {
    if (!priority->empty()) return maui::run_diagnose_priority(*options);
    if (fairshare->empty()) throw InputError("diagnose shows one of two things; add -p or -f");
    maui::run_diagnose_fairshare(*options);
  });
}

}  // namespace fairwarp
