#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/cli/commands/simulate.hpp"
#include "python/core/job_columns.hpp"
#include "python/core/notices.hpp"

namespace fairwarp::python {

/// A workload that several sessions share.
struct SharedWorkload {
  /// The arguments are those of `fairwarp simulate`, here and below.
  explicit SharedWorkload(std::span<const std::string> arguments);

  Notices notices;
  ReadWorkload read;
};

/// A run of `fairwarp simulate` that its caller drives. One thread uses it at a time, but any may
/// read it once it is done. After an exception from advance() or submit() it can only be abandoned.
class Session {
 public:
  struct Options {
    /// Whether `--order` only names a function, which each advance() is given.
    bool has_order_function = false;
    /// If not, only the summary can be asked for, and no job can be added.
    bool keeps_runs = true;
    /// The workload's file only carries the caller's columns, so the results do not name it.
    bool has_columns = false;
  };

  /// Where advance() stops: at the first of these, or when the simulation is done.
  struct Goal {
    /// The last second that it may take.
    Instant until = kNever;
    /// Counted from the beginning.
    std::uint64_t steps = 0;
  };

  /// `shared` may be null.
  Session(std::span<const std::string> arguments, const SharedWorkload* shared, Options options);

  /// Returns false if it has stopped early, after a moment in which its caller can look up.
  bool advance(Goal goal, const OrderFunction& order);
  std::int64_t submit(const NewJob& job);
  /// Removes its unfinished files, and frees their folder. Python may keep the object for long.
  void abandon() { recorder_.reset(); }
  /// It differs if a file that the scenario names has changed.
  std::vector<std::string> scenario_facts();

  Simulation& simulation() { return run_.simulation(); }
  Notices& notices() { return notices_; }
  std::uint64_t steps() const { return steps_; }

  JobColumns ended();
  JobColumns running();
  JobColumns waiting();

  // The simulation is done.
  std::string summary();
  std::string report();

 private:
  RunRecorder& recorder();
  const RunResult& result();
  template <class Runs>
  JobColumns columns_of(const Runs& runs);

  Notices notices_;
  /// Set during advance().
  const OrderFunction* order_ = nullptr;
  SimulateRun run_;
  bool keeps_runs_;
  /// Only the first recorder sees every step.
  bool watches_fairshare_;
  std::uint64_t steps_ = 0;
  std::deque<Run> runs_;

  // A new job outdates these, and they are made again when they are needed.
  std::mutex reading_;
  std::optional<RunRecorder> recorder_;
  std::optional<JobRows> rows_;
  std::optional<RunResult> result_;
};

}  // namespace fairwarp::python
