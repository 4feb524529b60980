#pragma once

#include <absl/container/flat_hash_map.h>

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
  kDeadline,  ///< it waited until it could no longer meet its deadline
};

/// As sacct names the state, such as NODE_FAIL.
std::string_view ending_name(Ending ending);

inline constexpr std::uint32_t kNoTask = Dependency::kEveryTask;

enum class DetailsId : std::uint32_t {};
inline constexpr DetailsId kNoDetails{0};

enum class NodeListId : std::uint32_t {};
inline constexpr NodeListId kUnknownNodes{0};

inline constexpr float kUnknownBusyCpus = -1;
inline constexpr float kUnknownWatts = -1;

/// What a workload knows of a job beyond its Submission. JobTable explains each field.
struct WorkloadFacts {
  Duration run_time{1};
  std::uint32_t procs = 1;
  std::uint32_t nodes = 1;
  Instant recorded_start = kNever;
  Ending ending = Ending::kCompleted;
  float busy_cpus = kUnknownBusyCpus;
  NodeListId recorded_nodes = kUnknownNodes;
  float watts = kUnknownWatts;
};

/// A workload's jobs, by submit time, job number and task. Each task of an array has a row.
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
  /// Where it really ran, in Workload::node_lists.
  Column<JobId, NodeListId> recorded_nodes;
  /// The mean power of its nodes while it really ran, or kUnknownWatts.
  Column<JobId, float> watts;

  /// The first is that of a job with none.
  Column<DetailsId, SharedDetails> all_details{SharedDetails{}};
  /// Finds details in `all_details` by their address, so that rows which share them share an id.
  absl::flat_hash_map<const JobDetails*, DetailsId> details_ids;

  std::size_t size() const { return number.size(); }
  void reserve(std::size_t jobs);

  /// Appends the job, or each of its tasks, and returns the first new row. Rows that are added out
  /// of order need a sort(). Submission::accrue and Submission::outside are not kept.
  JobId add(const Submission& job, const WorkloadFacts& facts);

  /// Of one row, which may be one task of an array. It shares the row's details.
  Submission submission(JobId job) const;
  WorkloadFacts facts(JobId job) const;
  const JobDetails& details_of(JobId job) const { return *all_details[details[job]]; }
  void set_details(JobId job, JobDetails job_details);

  /// Moves a row up to `place`. The rows from there to its old place move down by one.
  void move_up(JobId job, JobId place);
  /// Keeps just these rows, in this order.
  void select(std::span<const JobId> rows);
  /// Restores the order.
  void sort();
};

}  // namespace fairwarp
