#include "apps/cli/capture/slurm_client.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "apps/cli/capture/run_program.hpp"
#include "apps/cli/capture/slurm_text.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Variables that begin so filter the output or change its form, and are not passed on. Those that
/// lead to the controller, such as SLURM_CONF and SLURM_JWT, are.
constexpr auto kOutputVariables = std::to_array<std::string_view>(
    {"SACCT_", "SACCTMGR_", "SCONTROL_", "SINFO_", "SPRIO_", "SQUEUE_", "SSHARE_",
     "SLURM_BITSTR_LEN=", "SLURM_CLUSTERS=", "SLURM_DEBUG",
     "SLURM_JSON=", "SLURM_TIME_FORMAT=", "SLURM_TOPO_LEN=", "SLURM_YAML=", "LC_ALL=", "TZ="});

std::string shell_word(const std::string& word) {
  const auto is_ordinary = [](unsigned char letter) {
    return absl::ascii_isalnum(letter) ||
           std::string_view("%+,-./:=_").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_ordinary)) return word;
  const std::string escaped = absl::CEscape(word);
  return (escaped == word ? "'" : "$'") + escaped + "'";
}

/// A Slurm command prints a line for each failed attempt, and gives its reason in the last line.
std::string complaint_of(const ProgramResult& result) {
  constexpr std::size_t kMostLetters = 200;
  const auto lines = lines_of(result.errors.empty() ? result.output : result.errors);
  return lines.empty() ? "it gave no reason" : on_one_line(lines.back().substr(0, kMostLetters));
}

}  // namespace

std::string spelled_out(const SlurmCommand& command) {
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

std::string chosen_cluster() {
  const char* const names = std::getenv("SLURM_CLUSTERS");
  if (names == nullptr) return {};
  const std::vector<std::string_view> listed = read_list(names);
  if (listed.empty()) return {};
  if (listed.size() == 1 && !same_word(listed.front(), "all")) return std::string(listed.front());
  throw InputError(fmt::format("SLURM_CLUSTERS is {}, but a site is one cluster; name just one",
                               excerpt(names)));
}

SlurmClient::SlurmClient(const std::string& time_zone, std::chrono::seconds time_limit,
                         std::string clusters)
    : environment_{"TZ=" + time_zone, "LC_ALL=C", "SLURM_TIME_FORMAT=%Y-%m-%dT%H:%M:%S%z",
                   "SLURM_BITSTR_LEN=0",
                   // FederationParameters=fed_display would mix in the jobs of other clusters.
                   "SACCT_LOCAL=1", "SCONTROL_LOCAL=1", "SPRIO_LOCAL=1", "SQUEUE_LOCAL=1"},
      time_limit_(time_limit),
      clusters_(std::move(clusters)) {
  if (!clusters_.empty()) environment_.push_back("SLURM_CLUSTERS=" + clusters_);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto begins_it = [&](std::string_view start) { return variable.starts_with(start); };
    if (std::ranges::none_of(kOutputVariables, begins_it)) environment_.emplace_back(variable);
  }
}

std::string SlurmClient::run(SlurmCommand command) const {
  using enum ProgramResult::End;
  // These two do not read the variable.
  if (!clusters_.empty() && (command.front() == "sacct" || command.front() == "sshare")) {
    command.push_back("--clusters=" + clusters_);
  }
  ProgramResult result = run_program(command, environment_, time_limit_);
  if (result.end == kSucceeded) {
    const bool has_title = !clusters_.empty() && result.output.starts_with(kClusterTitle);
    if (has_title) result.output.erase(0, result.output.find('\n') + 1);
    return std::move(result.output);
  }
  if (result.end == kNotStarted) {
    throw SlurmCommandFailed(fmt::format("cannot run {}: {}", command.front(), result.errors));
  }
  // The name stops before any long list of columns.
  const std::string name =
      spelled_out({command.begin(), std::ranges::find_if(command, [](const std::string& word) {
                     return word.find_first_of("=|") != std::string::npos;
                   })});
  throw SlurmCommandFailed(
      result.end == kTimedOut
          ? fmt::format("`{}` was ended after {} s without an answer", name, time_limit_.count())
          : fmt::format("`{}` failed: {}", name, complaint_of(result)));
}

}  // namespace fairwarp
