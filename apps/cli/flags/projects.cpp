#include "apps/cli/slurm/projects.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_projects(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<ProjectsOptions>();
  CLI::App& command =
      *app.add_subcommand("projects", "Rank accounts by fairshare, with entitlement and use");
  command.footer(
      "A project's score is the best fairshare factor among its users. Allocations have the "
      "columns\n"
      "institution, entitlement, project, allocation, start and end; both days count. "
      "Institutions\n"
      "share the machine by entitlement, and their projects by allocation over duration.\n\n"
      "Example:\n  fairwarp projects --site data/sites/nesi");
  command
      .add_option("--allocations", options->allocations,
                  "Derive the shares from this table [the site's allocations.csv]")
      ->type_name("FILE")
      ->check(not_empty);
  command.add_flag("--equal-shares", options->equal_shares, "Give every project the same share");
  add_names(command, "-A,--accounts,--account", options->filter.accounts,
            "Only these projects, or those under these accounts");
  add_names(command, "-u,--users,--user", options->filter.users, "Only these users' projects");
  command.add_flag("--me", options->filter.is_me, "Only the projects of whoever captured the site");
  add_site_flags(command, options->site, notify);
  command.add_flag("--sacctmgr", options->sacctmgr, "Print the commands that would set the shares")
      ->excludes("--csv", "--json", "--accounts", "--users", "--me");
  command.callback([options] { run_projects(*options); });
}

}  // namespace fairwarp
