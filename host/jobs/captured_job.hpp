#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/jobs/submission.hpp"

namespace fairwarp {

enum class JobState : std::uint8_t {
  kPending,
  kRunning,  ///< also configuring and completing: it holds its nodes
  kSuspended,
  kCompleted,
  kFailed,  ///< ended in any other way
};

/// What a job has on one node.
struct NodeShare {
  std::uint32_t cpus = 0;
  std::uint64_t memory = 0;
  TresAmounts gres;
  /// If known, two counts for each socket: its open cores, and its restricted ones.
  std::vector<std::uint32_t> cores;
  /// If known, a count for each of NodeKind::devices.
  std::vector<std::uint64_t> devices;
  /// If known, the numbers of its cores, in order.
  std::vector<std::uint32_t> core_ids;
};

/// One record of `scontrol show job`.
struct CapturedJob {
  /// If `is_orphan`, its association means nothing.
  Submission submission;
  /// The record's own JobId, which for an array's task is not the array's.
  std::int64_t raw_number = 0;
  /// Its place among the controller's records.
  std::size_t record = 0;
  std::string user;
  std::string account;
  /// The site has no association for this user and account.
  bool is_orphan = false;
  /// Why the record could not be read whole, or empty. Such a job is held if it waits, and keeps
  /// the nodes that could be told if it runs.
  std::string defect;
  JobState state = JobState::kPending;

  // Of a job that has started. `end` is expected, unless it has come.
  Instant start = kNever;
  Instant end = kNever;
  NodeList nodes;
  TresAmounts allocated;
  /// One for each node, if the capture has the details.
  std::vector<NodeShare> shares;

  /// The controller's own answers, only ever used to compare.
  struct Answers {
    std::uint32_t priority = 0;
    std::string reason;
    Instant planned_start = kNever;
  } answers;
};

/// One row of `sprio`, only ever used to compare. Its terms are weighted and rounded.
struct CapturedPriority {
  std::int64_t raw_number = 0;
  std::string partition;
  /// Empty if the file does not say.
  std::string qos;
  double priority = 0;
  double age = 0;
  double assoc = 0;
  double fairshare = 0;
  double size = 0;
  double partition_term = 0;
  double qos_term = 0;
  /// Not weighted, if the file has it.
  std::optional<double> age_factor;
};

}  // namespace fairwarp
