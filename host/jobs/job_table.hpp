#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/submission.hpp"
#include "kernels/core/column.hpp"
#include "kernels/core/types.hpp"

namespace fairwarp {

/// How a job's stay on the machine or in the queue ends.
enum class Ending : std::uint8_t {
  kCompleted,
  kFailed,
  kTimeout,
  kCancelled,
  kPreempted,
  kNodeFail,
  kRequeued,  ///< by preemption or a node's failure; it waits again
  kRejected,  ///< turned away at submission
  kPending,   ///< it can never start
};

/// As sacct names the state, such as NODE_FAIL.
std::string_view ending_name(Ending ending);

inline constexpr std::uint32_t kNoTask = Dependency::kEveryTask;

enum class DetailsId : std::uint32_t {};
inline constexpr DetailsId kNoDetails{0};

inline constexpr float kUnknownBusyCpus = -1;

/// One row of the JobTable: a job, or one task of an array.
struct Job {
  std::int64_t number = 0;
  std::uint32_t task = kNoTask;
  Instant submit{};
  /// Anything up to `submit` means at once.
  Instant eligible{};
  Duration run_time{1};
  Duration time_limit{1};
  std::uint32_t procs = 1;
  std::uint32_t nodes = 1;
  AssocId assoc{};
  RequestId request{};
  DetailsId details = kNoDetails;
  Instant recorded_start = kNever;
  Ending ending = Ending::kCompleted;
  float busy_cpus = kUnknownBusyCpus;
};

/// A workload's jobs, by submit time, job number and task.
struct JobTable {
  /// The job's id in the workload. An array's tasks share theirs.
  Column<JobId, std::int64_t> number;
  Column<JobId, std::uint32_t> task;
  /// Not negative.
  Column<JobId, Instant> submit;
  /// It does not start or age before this, which is not before `submit`.
  Column<JobId, Instant> eligible;
  /// At least 1 s and at most the limit. Policies must not read it.
  Column<JobId, Duration> run_time;
  /// May be kUnlimitedTime.
  Column<JobId, Duration> time_limit;
  /// As requested.
  Column<JobId, std::uint32_t> procs;
  /// The whole nodes that it takes under a policy that only counts them.
  Column<JobId, std::uint32_t> nodes;
  Column<JobId, AssocId> assoc;
  /// In the site's table.
  Column<JobId, RequestId> request;
  Column<JobId, DetailsId> details;
  /// When the job really started, or kNever if the workload does not say.
  Column<JobId, Instant> recorded_start;
  /// Once it has had its run time: kCompleted, kFailed, kTimeout or kCancelled.
  Column<JobId, Ending> ending;
  /// The CPU time that it uses in each second of its run, or kUnknownBusyCpus.
  Column<JobId, float> busy_cpus;

  /// The first is that of a job with none.
  Column<DetailsId, JobDetails> all_details{JobDetails{}};

  std::size_t size() const { return number.size(); }
  void reserve(std::size_t jobs);

  /// Rows that are added out of order need a sort().
  JobId add(const Job& job);
  DetailsId add_details(JobDetails job_details);

  Job row(JobId job) const;
  const JobDetails& details_of(JobId job) const { return all_details[details[job]]; }

  /// Keeps just these rows, in this order.
  void select(std::span<const JobId> rows);
  /// Restores the order.
  void sort();
};

}  // namespace fairwarp
