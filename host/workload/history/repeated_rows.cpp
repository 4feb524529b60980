// The part of History that finds the rows which speak of one job.

#include <fmt/format.h>

#include <algorithm>
#include <array>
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

/// `sacct -T` cuts a run at the ends of its period, and a resize begins a new row.
bool is_continued_by(const HistoryJob& earlier, const HistoryJob& later) {
  const JobTimes& first = earlier.times;
  if (!earlier.has_run || !later.has_run || first.elapsed == kUnknownSeconds ||
      later.times.start == kUnknownSeconds || later.times.elapsed == kUnknownSeconds) {
    return false;
  }
  if (earlier.state == SacctState::kResized) {
    return later.times.submit <= first.end + kLongestRequeueGap;
  }
  // One period may end a second before the next begins.
  return earlier.state != SacctState::kInterrupted && first.submit == later.times.submit &&
         first.start < later.times.start &&
         later.times.start <= std::int64_t{first.start} + first.elapsed + 1;
}

void extend_run(HistoryJob& job, const HistoryJob& piece) {
  JobTimes& times = job.times;
  if (piece.times.elapsed != kUnknownSeconds) {
    const PackedSeconds end = std::max(piece.times.start + piece.times.elapsed, times.start);
    times.elapsed = std::max(times.elapsed, end - times.start);
  }
  times.end = piece.times.end;
  job.state = piece.state;
}

/// A requeue gives a job new submit and eligible times, and a Reason of its own.
HistoryJob submitted_as(const HistoryJob& first, HistoryJob last) {
  last.times.submit = first.times.submit;
  last.times.eligible = first.times.eligible;
  last.delay = first.delay;
  return last;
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

History::Sequel History::sequel_of(const HistoryJob& earlier, const HistoryJob& later) const {
  const JobOwner& owner = owners[earlier.owner];
  if (!has_same_id(earlier, later) || owner.user != owners[later.owner].user ||
      owner.cluster != owners[later.owner].cluster) {
    return Sequel::kOtherJob;
  }
  if (is_continued_by(earlier, later)) return Sequel::kContinued;
  if (is_same_row(earlier, later)) return Sequel::kDuplicate;
  return was_requeued(earlier, later) ? Sequel::kRequeued : Sequel::kOtherJob;
}

void History::merge_repeated_rows() {
  expand_arrays();
  if (!std::ranges::is_sorted(jobs, {}, order_of_rows)) {
    std::ranges::stable_sort(jobs, {}, order_of_rows);
  }
  std::size_t kept = 0;
  HistoryJob previous{.number = -1};
  // Of the job that is being put together.
  bool has_pieces = false;
  bool has_earlier_runs = false;
  for (HistoryJob row : jobs) {
    const bool was_resized = previous.state == SacctState::kResized;
    const Sequel sequel = sequel_of(std::exchange(previous, row), row);
    if (sequel == Sequel::kOtherJob) {
      jobs[kept++] = row;
      has_pieces = has_earlier_runs = false;
      continue;
    }
    has_pieces = sequel == Sequel::kContinued || (has_pieces && sequel == Sequel::kDuplicate);
    has_earlier_runs |= sequel == Sequel::kRequeued;
    HistoryJob& job = jobs[kept - 1];
    if (sequel == Sequel::kRequeued && is_over(job) && job.has_run) {
      other_runs.emplace_back(job).state = SacctState::kInterrupted;
    } else if (sequel == Sequel::kContinued && was_resized) {
      other_runs.emplace_back(row).state = SacctState::kResized;
    }
    if (has_pieces) {
      extend_run(job, row);
    } else {
      job = has_earlier_runs ? submitted_as(job, row) : row;
    }
    constexpr std::array<std::string_view, 3> kReasons{"duplicate", "continued", "requeued"};
    tally(kReasons[static_cast<std::size_t>(sequel)], 1);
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
