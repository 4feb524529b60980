#include "apps/cli/flags/common.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "apps/cli/commands/policy_views.hpp"
#include "apps/cli/flags/workload.hpp"
#include "host/text/input_error.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"

namespace fairwarp {
namespace {

constexpr std::uint32_t kMostThreads = 4'096;

Setting parse_setting(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError("--set " + text + ": expected KEY=VALUE, such as bf_window=2880");
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Duration read_period_back(const std::string& text) try {
  constexpr std::chrono::days kLongest{3'660};
  const bool is_days = text.find_first_not_of("0123456789") == std::string::npos;
  const Duration period = read_duration(is_days ? text + "d" : text);
  if (period <= Duration::zero() || period > kLongest) throw InputError("expected up to 3660 days");
  return period;
} catch (const InputError&) {
  throw CLI::ValidationError("--history", "expected days from 1 to 3660, or a time such as 12h");
}

}  // namespace

CLI::Validator a_backend() {
  return CLI::IsMember({"auto", "reference", "cpu", "cuda"}, CLI::ignore_case);
}

CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
  const auto check = [=](std::string& text) -> std::string {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < least || value > most) {
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    }
    text = std::to_string(value);
    return {};
  };
  return {check, ""};
}

CLI::Validator count_up_to(std::uint32_t most) {
  return whole_number(1, most);
}

CLI::Validator a_count() {
  return count_up_to(std::numeric_limits<std::uint32_t>::max());
}

std::string not_empty(const std::string& text) {
  return text.empty() ? "the value is empty" : "";
}

void add_execution_flags(CLI::App& command, Execution& execution, const Notify& notify) {
  execution.notify = notify;
  command.add_option("--threads", execution.threads, "Use at most N threads [one for each core]")
      ->type_name("N")
      ->transform(count_up_to(kMostThreads));
  command.add_flag("--verify", execution.verify,
                   "Run the reference beside every pass, and stop at the first difference");
}

void add_backend_flags(CLI::App& command, Execution& execution, const Notify& notify) {
  command.add_option("--backend", "Where the passes run; it never changes a result [auto]")
      ->type_name("NAME")
      ->transform(a_backend())
      ->each([&execution](const std::string& name) {
        execution.backend = backend_named(name).value_or(Backend::kAuto);
      });
  add_execution_flags(command, execution, notify);
}

void add_setting_flags(CLI::App& command, std::string& version, std::vector<Setting>& settings) {
  command
      .add_option("--slurm-version", version, "Follow this release [the site's, else the newest]")
      ->type_name("X.Y[.Z]")
      ->check(not_empty);
  command.add_option("--set", "Override a setting, under its scheduler's name; repeatable")
      ->type_name("KEY=VALUE")
      ->take_all()
      ->each([&settings](const std::string& text) { settings.push_back(parse_setting(text)); });
}

void add_format_flags(CLI::App& command, TableFormat& format) {
  CLI::Option* const csv =
      command.add_flag_callback("--csv", [&format] { format = TableFormat::kCsv; }, "Print CSV");
  command.add_flag_callback(
             "--json", [&format] { format = TableFormat::kJson; }, "Print JSON")
      ->excludes(csv);
}

void add_site_flags(CLI::App& command, SiteOptions& options, const Notify& notify) {
  command.add_option("--site", options.site, "A captured folder, or one file [the live cluster]")
      ->type_name("DIR")
      ->check(not_empty);
  CLI::Option* const now =
      command
          .add_option(
              "--now", options.now,
              "Move ages and plans to this moment: epoch seconds or ISO 8601 [the capture's]")
          ->type_name("TIME")
          ->check(not_empty);
  command.add_option("--at", options.at, "Replay the history, and show this moment of it")
      ->type_name("TIME")
      ->check(not_empty)
      ->excludes(now);
  command
      .add_option("--workload", options.workload.files,
                  "The workload to replay [the site's history]")
      ->type_name("FILE")
      ->check(not_empty)
      ->allow_extra_args(false);
  add_reading_flags(command, options.workload);
  add_setting_flags(command, options.slurm_version, options.settings);
  add_format_flags(command, options.format);
  add_backend_flags(command, options.execution, notify);
}

void add_history_flag(CLI::App& command, Duration& period, const std::string& help) {
  command.add_option("--history", help)
      ->type_name("DAYS")
      ->each([&period](const std::string& text) { period = read_period_back(text); });
}

void add_filter_flags(CLI::App& command, JobFilter& filter) {
  add_names(command, "-j,--jobs,--job", filter.jobs, "Only these jobs");
  add_names(command, "-u,--user,--users", filter.users, "Only these users' jobs");
  add_names(command, "-A,--account,--accounts", filter.accounts, "Only these accounts' jobs");
  add_names(command, "-p,--partition", filter.partitions, "Only jobs in these partitions");
  command.add_flag("--me", filter.is_me, "Only the jobs of whoever captured the site");
}

void add_noheader_flag(CLI::App& command, bool& omits_header) {
  command.set_help_flag("--help", command.get_parent()->get_help_ptr()->get_description());
  command.add_flag("-h,--noheader", omits_header, "Leave out the header");
}

void add_view_policy_flag(CLI::App& command, SiteOptions& options) {
  command.add_option("--policy", options.policy, "Replay under these rules [the site's]")
      ->type_name("NAME")
      ->transform(one_of(policy_views()));
}

CLI::Option* add_names(CLI::App& command, const std::string& flags, std::vector<std::string>& names,
                       const std::string& help) {
  return command.add_option(flags, names, help)
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

}  // namespace fairwarp
