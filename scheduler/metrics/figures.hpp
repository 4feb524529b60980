#pragma once

// Figures of merit of one simulation. A mean or percentile of nothing is NaN.

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/job_table.hpp"

namespace fairwarp {

inline constexpr double kNoFigure = std::numeric_limits<double>::quiet_NaN();

inline double in_seconds(Duration duration) {
  return static_cast<double>(duration.count());
}

inline double ratio(double part, double whole) {
  return whole > 0 ? part / whole : kNoFigure;
}

struct WaitFigures {
  double mean_s = kNoFigure;
  double median_s = kNoFigure;
  double p95_s = kNoFigure;
  double max_s = kNoFigure;
};

/// Of all jobs, or of those of one size, account, partition or QOS.
struct GroupFigures {
  std::string name;
  /// A requeued job has several.
  std::uint64_t runs = 0;
  /// Jobs that were rejected, or can never start.
  std::uint64_t stuck = 0;
  /// From submission.
  WaitFigures wait;
  double mean_eligible_wait_s = kNoFigure;
  /// The mean of max(1, (end - submit) / max(10 s, run time)).
  double mean_bounded_slowdown = kNoFigure;
  double cpu_hours = 0;
  /// Its part of the CPU time that jobs held.
  double delivered_share = kNoFigure;
  /// For an account, the part that the tree's shares give its users.
  double entitled_share = kNoFigure;
  /// For a partition, the part of its nodes' CPU time that its own jobs held.
  double utilization = kNoFigure;
};

/// The part of the recorded waits, from eligibility, during which enough nodes for the job stood
/// idle.
struct IdleWaits {
  struct User {
    std::string name;
    /// Of all such waiting.
    double share = 0;
  };

  double share = kNoFigure;
  /// The few who had most of it.
  std::vector<User> users;
};

/// Of the mean wait's relative error, over repeats of a run with arrivals a little moved.
struct ErrorSpread {
  std::uint32_t repeats = 0;
  Duration jitter{0};
  double least = kNoFigure;
  double most = kNoFigure;
};

/// Over the jobs that started both in the history and in the simulation.
struct RecordedFigures {
  std::uint64_t jobs = 0;
  WaitFigures recorded;
  WaitFigures simulated;
  /// Of the distance between a job's two starts.
  WaitFigures error;
  /// A scenario has changed something, so the difference is its effect as well as the model's
  /// error.
  bool is_effect = false;
  std::optional<ErrorSpread> spread;
  IdleWaits idle;

  double relative_difference() const {
    return ratio(simulated.mean_s - recorded.mean_s, recorded.mean_s);
  }
};

struct GpuTypeFigures {
  /// Such as `a100`, or `gpu` for those of no type.
  std::string name;
  double gpus = 0;
  double utilization = kNoFigure;
};

/// The jobs that left the queue without running, in one way and for one reason.
struct NeverRan {
  Ending ending = Ending::kPending;
  std::string reason;
  std::uint64_t count = 0;
  /// The first few.
  std::vector<JobId> examples;
};

/// The jobs that waited far longer than the rest, from when they were eligible.
struct LongWaits {
  Duration threshold{0};
  std::uint64_t count = 0;
  /// The longest few.
  std::vector<JobId> examples;
};

/// A share that the policy's settings promise, beside the part of the CPU time that it got.
struct TargetFigures {
  std::string name;
  double target_share = 0;
  bool is_floor = false;
  bool is_ceiling = false;
  double cpu_hours = 0;
  double delivered_share = kNoFigure;
  /// While both its jobs and others waited, and for how long that was.
  double contended_share = kNoFigure;
  double contended_s = kNoFigure;
};

/// Over the span of a run. One that nothing gives the means for is NaN.
struct EnergyFigures {
  double kwh = kNoFigure;
  double peak_kw = kNoFigure;
  double cost = kNoFigure;
  double carbon_kg = kNoFigure;
  /// How often a node was woken.
  double resumes = kNoFigure;
};

struct Figures {
  /// From the first submission, or a warm start, to the last end.
  Interval span;
  GroupFigures all;
  WaitFigures eligible_wait;
  /// The part of the machine's CPU time, and GPU time, that jobs held during the span.
  double utilization = kNoFigure;
  double gpu_utilization = kNoFigure;
  /// Of eligible jobs, without those that can never start.
  double mean_queue_length = kNoFigure;
  double backfilled_share = kNoFigure;
  /// Runs that ended in a requeue.
  std::uint64_t requeues = 0;
  /// Runs of jobs that the history has cancelled while they waited, and their part of the CPU time.
  std::uint64_t withdrawn_runs = 0;
  double withdrawn_share = kNoFigure;
  std::optional<RecordedFigures> recorded;
  /// The most frequent first.
  std::vector<NeverRan> never_ran;
  LongWaits long_waits;
  EnergyFigures energy;

  // Those that have jobs.
  std::vector<GroupFigures> sizes;
  std::vector<GroupFigures> accounts;
  std::vector<GroupFigures> partitions;
  std::vector<GroupFigures> qos;
  std::vector<GroupFigures> time_limits;
  /// Empty if no job has a GPU.
  std::vector<GroupFigures> gpu_counts;
  /// These have only what tells whether they starve. A user who is alone in an account is left out.
  std::vector<GroupFigures> users;
  std::vector<GpuTypeFigures> gpu_types;
  /// One for each of Scenario::groups, even if it has no jobs.
  std::vector<GroupFigures> chosen;

  std::vector<TargetFigures> targets;

  /// Whether any run became eligible after its submission.
  bool has_late_eligibility() const { return eligible_wait.mean_s < all.wait.mean_s; }
};

/// A way to divide the jobs into groups.
struct Grouping {
  std::string_view key;
  /// What a sentence calls one such group.
  std::string_view noun;
  std::vector<GroupFigures> Figures::* groups;
};

inline constexpr Grouping kBySize{"size", "size", &Figures::sizes};
inline constexpr Grouping kByAccount{"account", "account", &Figures::accounts};
inline constexpr Grouping kByPartition{"partition", "partition", &Figures::partitions};
inline constexpr Grouping kByQos{"qos", "QOS", &Figures::qos};
inline constexpr Grouping kByTimeLimit{"time_limit", "time limit", &Figures::time_limits};
inline constexpr Grouping kByGpus{"gpus", "GPU count", &Figures::gpu_counts};
inline constexpr Grouping kByGroupOption{"group", "group", &Figures::chosen};
inline constexpr std::array kGroupings{kByGroupOption, kBySize,      kByAccount, kByPartition,
                                       kByQos,         kByTimeLimit, kByGpus};
inline constexpr Grouping kByUser{"user", "user", &Figures::users};

/// Means over one stretch of a simulation.
struct TimelineRow {
  Interval during;
  double utilization = 0;
  double gpu_utilization = kNoFigure;
  double running_jobs = 0;
  double queue_length = 0;
  /// By the history's own starts, if it has them.
  double recorded_utilization = kNoFigure;
  double recorded_queue_length = kNoFigure;
};

}  // namespace fairwarp
