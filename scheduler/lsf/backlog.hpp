#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "host/jobs/request.hpp"
#include "kernels/core/column.hpp"

namespace fairwarp::lsf {

enum class QueueId : std::uint32_t {};
enum class SubmitterId : std::uint32_t {};

inline constexpr JobId kNoJob{0xffffffff};

/// A job's place among those of its share account. The least goes first.
struct JobRank {
  /// Both negated. The queue's matters where queues share their accounts.
  std::int64_t queue_priority = 0;
  std::int64_t job_priority = 0;
  JobId job{};

  auto operator<=>(const JobRank&) const = default;
};

/// All that decides whether a job can start. Within a cycle slots and limits only run out, so when
/// one job can do nothing, neither can any other with its key.
struct LineKey {
  /// With fewer slots on offer there is no point in trying it.
  std::uint32_t least_slots = 0;
  SubmitterId submitter{};
  RequestId request{};
  /// It is set only for a job that may backfill, since no other job's start depends on it.
  Duration run_limit{0};
  /// It is set for a job that must have a line to itself.
  JobId only_job = kNoJob;

  auto operator<=>(const LineKey&) const = default;
};

/// Pending jobs that are alike.
struct Line {
  std::set<JobRank> jobs;
  /// The last turn in which it was passed over.
  std::uint64_t passed_in = 0;
};

/// Each queue's pending jobs, in lines from the smallest to the largest.
class Backlog {
 public:
  using Lines = std::map<LineKey, Line>;

  explicit Backlog(std::size_t queues) : lines_(queues) {}

  bool empty() const { return jobs_ == 0; }
  Lines& lines_of(QueueId queue) { return lines_[queue]; }

  void add(QueueId queue, const LineKey& key, const JobRank& rank);
  /// A line that this empties stays until sweep(), since a ranking may point to it.
  void remove(QueueId queue, const LineKey& key, const JobRank& rank);
  void sweep();

 private:
  Column<QueueId, Lines> lines_;
  std::vector<std::pair<QueueId, LineKey>> emptied_;
  std::size_t jobs_ = 0;
};

}  // namespace fairwarp::lsf
