// The part of History that finds the rows which speak of one job.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "host/workload/history/history.hpp"

namespace fairwarp {
namespace {

/// A requeued job is submitted again when its run ends. Ids take far longer to wrap round.
constexpr std::int64_t kLongestRequeueGap = 86'400;

bool has_same_id(const HistoryJob& a, const HistoryJob& b) {
  return a.number == b.number && a.task == b.task;
}

bool is_over(const HistoryJob& job) {
  return job.state != SacctState::kPending && job.state != SacctState::kRunning;
}

/// Orders the rows of one submission so that the one that was saved last comes last.
auto order_of_rows(const HistoryJob& job) {
  return std::tuple(job.number, job.task, job.times.submit, is_over(job), job.has_run,
                    job.times.start, job.times.elapsed, job.owner);
}

bool was_requeued(const HistoryJob& earlier, const HistoryJob& later) {
  if (!is_over(earlier)) return true;
  // Torque keeps the submit time of a job that is run again, and may write an end for each run.
  const bool follows = earlier.has_run && later.has_run && earlier.times.end <= later.times.start;
  if (follows && earlier.times.submit == later.times.submit) return true;
  return earlier.state == SacctState::kInterrupted &&
         later.times.submit <= earlier.times.end + kLongestRequeueGap;
}

}  // namespace

bool History::is_same_row(const HistoryJob& earlier, const HistoryJob& later) const {
  // Two files may have settled an hour that came twice in different ways.
  const auto is_same_time = [&](PackedSeconds a, PackedSeconds b) {
    return a == b || times_.second_reading(a) == b;
  };
  return is_same_time(earlier.times.submit, later.times.submit) &&
         (!is_over(earlier) || (is_same_time(earlier.times.start, later.times.start) &&
                                earlier.times.elapsed == later.times.elapsed));
}

void History::merge_repeated_rows() {
  expand_arrays();
  if (!std::ranges::is_sorted(jobs, {}, order_of_rows)) {
    std::ranges::stable_sort(jobs, {}, order_of_rows);
  }
  std::size_t kept = 0;
  for (const HistoryJob& job : jobs) {
    if (kept > 0 && has_same_id(jobs[kept - 1], job)) {
      const HistoryJob& earlier = jobs[kept - 1];
      const bool is_same_user = owners[earlier.owner].user == owners[job.owner].user &&
                                owners[earlier.owner].cluster == owners[job.owner].cluster;
      const bool is_copy = is_same_row(earlier, job);
      if (is_same_user && (is_copy || was_requeued(earlier, job))) {
        tally(is_copy ? "duplicate" : "requeued", 1);
        --kept;
      }
    }
    jobs[kept++] = job;
  }
  jobs.resize(kept);
  renumber_repeated_ids();
}

void History::renumber_repeated_ids() {
  if (jobs.empty()) return;
  const std::int64_t highest = jobs.back().number;
  // The tasks of one array were submitted together, and stay together.
  std::map<std::tuple<std::int64_t, PackedSeconds, OwnerId>, std::int64_t> new_numbers;
  HistoryJob previous{.number = -1};
  std::int64_t last_given = highest;
  std::set<std::int64_t> given_to_this_id;
  for (HistoryJob& job : jobs) {
    if (!has_same_id(std::exchange(previous, job), job)) {
      given_to_this_id.clear();
      continue;
    }
    std::int64_t& given = new_numbers[{job.number, job.times.submit, job.owner}];
    if (given == 0 || given_to_this_id.contains(given)) given = ++last_given;
    given_to_this_id.insert(given);
    job.number = given;
  }
  if (last_given > highest) {
    std::ranges::stable_sort(jobs, {}, order_of_rows);
    notify_(fmt::format("jobs that repeat an earlier job's id are renumbered from {} to {}",
                        highest + 1, last_given));
  }
}

}  // namespace fairwarp
