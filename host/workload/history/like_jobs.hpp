#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <optional>
#include <tuple>

#include "host/workload/history/history.hpp"

namespace fairwarp {

/// Guesses how long a job that never ran would have run.
class LikeJobs {
 public:
  explicit LikeJobs(const History& history);

  /// The mean run time of the first of these that has any jobs: its user's with the same request
  /// and time limit, its user's with that limit, all its user's, everyone's with that limit, and
  /// all.
  std::optional<Duration> run_time_for(const HistoryJob& job) const;

 private:
  /// A user, a request and a limit. Each is -1 for any.
  using Likeness = std::tuple<std::int64_t, std::int64_t, std::int64_t>;
  struct Runs {
    std::uint64_t count = 0;
    std::uint64_t seconds = 0;
  };

  std::array<Likeness, 5> likenesses_of(const HistoryJob& job) const;

  Column<OwnerId, std::int64_t> users_;
  /// A job that ran has another Demand than one that did not, so they are numbered by what they
  /// ask.
  Column<DemandId, std::int64_t> requests_;
  /// Only of the likenesses of jobs that never ran.
  absl::flat_hash_map<Likeness, Runs> runs_;
};

}  // namespace fairwarp
