#include "apps/cli/sweep/runner.hpp"

#include <fmt/format.h>

#include <memory>
#include <mutex>
#include <numeric>
#include <set>
#include <stdexcept>
#include <utility>

#include "apps/cli/sweep/job_array.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

[[noreturn]] void reject_other_inputs() {
  throw InputError(
      "the workload or the scenarios are not those that were submitted; has a file changed, or "
      "does this node see other files?");
}

/// Throws while an array is at work on the runs. Returns those that it has left undone.
std::vector<std::size_t> left_by(const JobArray& array, Sweep& sweep,
                                 std::span<const std::size_t> runs, const SweepOptions& options) {
  std::optional<std::string> job;
  try {
    job = array.queued_job();
  } catch (const InputError& error) {
    // The folder may have been carried away from the cluster.
    if (options.submit) throw;
    options.execution.notify(fmt::format("the job array is taken to have ended: {}", error.what()));
  }
  std::vector<std::size_t> left = sweep.unfinished(runs);
  if (left.empty()) return left;
  if (job) {
    throw std::runtime_error(fmt::format(
        "{} of {} runs have finished, and job {} is still in the queue; call again later",
        sweep.size() - left.size(), sweep.size(), *job));
  }
  options.execution.notify(
      fmt::format("the job array has ended with {} of these runs undone; see {}", left.size(),
                  array.logs().string()));
  return left;
}

}  // namespace

SweepRunner::SweepRunner(const SweepOptions& options, std::string kind,
                         std::vector<std::string> files)
    : options_(options), kind_(std::move(kind)), files_(std::move(files)) {}

ResultFolder& SweepRunner::folder() {
  if (folder_) return *folder_;
  // No task has come upon the sweep that it was submitted for.
  if (!options_.array_task.empty()) reject_other_inputs();
  ResultFolder& opened = folder_.emplace(options_.out, kind_);
  for (const std::string& name : files_) opened.check(name);
  return opened;
}

bool SweepRunner::finish(Sweep& sweep) {
  if (sweep.identity() == options_.array_task) {
    sweep.run(sweep.unfinished(JobArray::runs_of_this_task(sweep.size())));
    return false;
  }
  std::vector<std::size_t> left(sweep.size());
  std::iota(left.begin(), left.end(), 0);
  left = sweep.unfinished(left);
  if (!options_.array_task.empty()) {
    // A task passes over the sweeps that came before its own.
    if (left.empty()) return true;
    reject_other_inputs();
  }
  const JobArray array(options_.out);
  if (!left.empty() && array.was_submitted()) left = left_by(array, sweep, left, options_);
  sweep.validate(left);

  folder();
  make_folder(options_.out / "runs");
  const Notify& notify = options_.execution.notify;
  runs_ += sweep.size();
  kept_runs_ += sweep.size() - left.size();
  if (kept_runs_ > 0 && !left.empty() && !std::exchange(has_told_of_kept_runs_, true))
    tell_of_kept_runs();
  if (options_.submit && !left.empty()) {
    notify(fmt::format("submitted {} runs as job {}; the same command gathers them once it ends",
                       left.size(), array.submit(left, sweep.identity())));
    return false;
  }
  sweep.run(left);
  return true;
}

void SweepRunner::tell_of_kept_runs() const {
  options_.execution.notify(
      fmt::format("{} of {} runs had finished, and are kept", kept_runs_, runs_));
}

ResultFolder& SweepRunner::result_folder() {
  if (kept_runs_ > 0 && !has_told_of_kept_runs_) tell_of_kept_runs();
  return folder();
}

Notify once_each(Notify notify) {
  struct Said {
    std::mutex mutex;
    std::set<std::string> notices;
  };
  return [notify = std::move(notify), said = std::make_shared<Said>()](const Message& notice) {
    const std::scoped_lock lock(said->mutex);
    if (said->notices.insert(notice.text()).second) notify(notice);
  };
}

}  // namespace fairwarp
