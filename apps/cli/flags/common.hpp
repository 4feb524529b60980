#pragma once

// Flags and checks that several subcommands share. Only this folder pays for compiling CLI11.

#include <CLI/CLI.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/output/table.hpp"

namespace fairwarp {

template <class Named>
CLI::Validator one_of(std::span<const Named> choices) {
  std::vector<std::string> names;
  for (const Named& choice : choices) names.emplace_back(choice.name);
  return CLI::IsMember(names, CLI::ignore_case);
}

CLI::Validator a_backend();
/// Decimal only: CLI11 would read 010 as 8, wrap -1 round, and take an empty value for none.
CLI::Validator whole_number(std::uint64_t least, std::uint64_t most);
CLI::Validator count_up_to(std::uint32_t most);
CLI::Validator a_count();
std::string not_empty(const std::string& text);

// What each of these fills in must live as long as the command.

/// --threads and --verify.
void add_execution_flags(CLI::App& command, Execution& execution, const Notify& notify);
/// Those, and --backend.
void add_backend_flags(CLI::App& command, Execution& execution, const Notify& notify);
/// --slurm-version and --set.
void add_setting_flags(CLI::App& command, std::string& version, std::vector<Setting>& settings);
/// --csv and --json.
void add_format_flags(CLI::App& command, TableFormat& format);
/// --site, --now, --at and --workload, and all of the above.
void add_site_flags(CLI::App& command, SiteOptions& options, const Notify& notify);
void add_history_flag(CLI::App& command, Duration& period, const std::string& help);
/// -j, -u, -A, -p and --me.
void add_filter_flags(CLI::App& command, JobFilter& filter);
/// Slurm's -h, after which help is only --help.
void add_noheader_flag(CLI::App& command, bool& omits_header);
/// --policy, for a view that every policy has.
void add_view_policy_flag(CLI::App& command, SiteOptions& options);
/// A list with commas between, such as `-u u1,u2`.
CLI::Option* add_names(CLI::App& command, const std::string& flags, std::vector<std::string>& names,
                       const std::string& help);

}  // namespace fairwarp
