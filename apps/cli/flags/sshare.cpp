#include "apps/cli/slurm/sshare.hpp"

#include <memory>

#include "apps/cli/flags/common.hpp"
#include "apps/cli/flags/subcommands.hpp"

namespace fairwarp {

void add_sshare(CLI::App& app, const Notify& notify) {
  const auto options = std::make_shared<SshareOptions>();
  CLI::App& command = *app.add_subcommand("sshare", "Show shares, usage and fairshare");
  // Scripts pass -h to Slurm's commands for no header, and must not get the help in its place.
  command.set_help_flag("--help", app.get_help_ptr()->get_description());
  command.footer(
      "Without -a or -u it lists the accounts and your own rows.\n\n"
      "Example:\n  fairwarp sshare --site site -a -l --set account.physics.Fairshare=40");
  command.add_flag("-a,--all", options->all_users, "List all users");
  add_names(command, "-A,--accounts,--account", options->accounts, "Only these accounts");
  add_names(command, "-u,--users,--user", options->users, "Only these users");
  command.add_flag("--me", options->me, "Only the rows of whoever captured the site");
  command.add_flag("-U,--Users", options->users_only, "Leave out the accounts' own rows");
  command.add_flag("-l,--long", options->long_listing, "Add NormUsage, LevelFS and TRES minutes");
  command.add_flag("-m,--partition", options->partitions, "Add each association's partition");
  add_names(command, "-o,--format", options->layout.columns,
            "These columns, such as Account%30,User,FairShare");
  command.add_flag("-n,--noheader", options->layout.no_header, "Leave out the header");
  command.add_flag("-p,--parsable", options->layout.parsable, "End each field with a bar");
  command.add_flag("-P,--parsable2", options->layout.parsable2, "Put bars between the fields");
  command.add_flag("--compare", options->compare, "Set the computed figures beside Slurm's own");
  add_site_flags(command, options->site, notify);
  command.callback([options] { run_sshare(*options); });
}

}  // namespace fairwarp
