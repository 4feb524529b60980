#include "apps/cli/sweep/job_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <set>

#include "apps/cli/capture/run_program.hpp"
#include "apps/cli/capture/slurm_client.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "apps/cli/output/table.hpp"
#include "apps/cli/sweep/fingerprint.hpp"
#include "host/formats/slurm/values.hpp"

namespace fairwarp {
namespace {

constexpr std::chrono::seconds kControllerPatience{120};
constexpr const char* kTaskScriptName = "task.sh";
/// It holds the clusters to which the array was submitted, or an empty line for the local one.
constexpr const char* kClusterFileName = "cluster";

/// It never changes: whatever the user typed reaches it as arguments.
constexpr std::string_view kTaskScript =
    "#!/bin/sh\n"
    "# usage: task.sh WORKING_DIRECTORY COMMAND...\n"
    "cd \"$1\" && shift && exec \"$@\"\n";

/// This process's, with the flag that makes it a task.
std::vector<std::string> task_command(const std::string& identity) {
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  const auto subcommand = std::ranges::find_first_of(words, std::array{"sweep", "tune"});
  if (subcommand == words.end()) throw std::runtime_error("cannot read /proc/self/cmdline");
  words.erase(words.begin(), subcommand);
  words.insert(words.begin() + 1, "--array-task=" + identity);
  words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe").string());
  return words;
}

/// Unchanged, since sbatch takes options from it and hands it to the tasks.
std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

/// Those among which sbatch chooses, or empty.
std::string clusters_for_sbatch() {
  for (const char* name : {"SLURM_CLUSTERS", "SBATCH_CLUSTERS"}) {
    if (const char* const names = std::getenv(name)) return names;
  }
  return {};
}

void write_array_files(const std::filesystem::path& path, std::string_view clusters) {
  ResultFolder folder(path, "job array");
  folder.create(kClusterFileName) << clusters << '\n';
  folder.create(kTaskScriptName) << kTaskScript;
  folder.commit();
}

}  // namespace

JobArray::JobArray(const std::filesystem::path& out)
    : folder_(weakly_canonical(absolute(out / "array"))),
      name_("fairwarp-" + fingerprint(std::array{folder_.string()})) {}

bool JobArray::was_submitted() const {
  return exists(folder_ / kTaskScriptName);
}

std::optional<std::string> JobArray::queued_job() const {
  // This shell may name other clusters than the one from which the array was submitted.
  std::string clusters;
  if (std::ifstream file(folder_ / kClusterFileName); !std::getline(file, clusters)) {
    clusters = clusters_for_sbatch();
  }
  const std::string ids =
      SlurmClient("UTC", kControllerPatience, clusters)
          .run({"squeue", "--all", "--me", "--noheader", "--name=" + name_, "--format=%F"});
  std::vector<std::string_view> lines = read_list(ids, '\n');
  std::erase_if(lines, [](std::string_view line) { return line.starts_with(kClusterTitle); });
  return lines.empty() ? std::nullopt : std::optional(printable(lines.front()));
}

std::string JobArray::submit(std::span<const std::size_t> runs, const std::string& identity) const {
  const bool is_first = !was_submitted();
  write_array_files(folder_, clusters_for_sbatch());
  std::set<std::size_t> tasks;
  for (const std::size_t run : runs) tasks.insert(run % kMostTasks);
  SlurmCommand command{"sbatch",
                       "--parsable",
                       "--job-name=" + name_,
                       fmt::format("--array={}", fmt::join(tasks, ",")),
                       "--chdir=" + folder_.string(),
                       "--output=%A_%a.log",
                       (folder_ / kTaskScriptName).string(),
                       std::filesystem::current_path().string()};
  std::ranges::copy(task_command(identity), std::back_inserter(command));

  const ProgramResult result = run_program(command, own_environment(), kControllerPatience);
  if (result.end == ProgramResult::End::kSucceeded) {
    // After a semicolon comes the cluster.
    return printable(result.output.substr(0, result.output.find_first_of(";\n")));
  }
  if (result.end == ProgramResult::End::kTimedOut) {
    throw InputError("--submit: sbatch gave no answer; call again, to see whether it took the job");
  }
  if (is_first) {
    for (const char* name : {kTaskScriptName, kClusterFileName}) remove(folder_ / name);
  }
  if (result.end == ProgramResult::End::kNotStarted) {
    throw InputError(fmt::format(
        "--submit: cannot run sbatch: {}; try a login node, or leave --submit out", result.errors));
  }
  throw InputError(fmt::format(
      "--submit: {}; give sbatch its options in variables such as SBATCH_PARTITION, SBATCH_ACCOUNT "
      "and SBATCH_TIMELIMIT",
      printable(fmt::to_string(fmt::join(read_list(result.errors, '\n'), "; ")))));
}

std::vector<std::size_t> JobArray::runs_of_this_task(std::size_t runs) {
  const char* const task = std::getenv("SLURM_ARRAY_TASK_ID");
  if (task == nullptr) throw InputError("--array-task is for the tasks that --submit starts");
  std::vector<std::size_t> own;
  for (std::size_t run = read_integer(task, 0, kMostTasks - 1); run < runs; run += kMostTasks) {
    own.push_back(run);
  }
  return own;
}

}  // namespace fairwarp
