#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/jobs/job_table.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp {

class PowerMeter;

/// Drives a policy through a workload, one eventful second at a time. Beyond the job table it
/// holds only the running jobs, and a bit for each job.
class EventLoop {
 public:
  /// A `meter` is told of every run, and may delay it while its nodes wake.
  EventLoop(Workload& workload, Policy& policy, PowerMeter* meter = nullptr);

  bool done() const { return finished_ == jobs_.size(); }
  std::size_t finished() const { return finished_; }
  /// The second of the last step.
  Instant now() const { return now_; }
  /// The second of the next step, or kNever.
  Instant next_second() const;
  std::size_t running() const { return ends_.size(); }
  /// The jobs that have arrived, and neither run nor have finished.
  std::size_t waiting() const { return submitted_count_ - finished_ - running(); }
  /// Of all the jobs, or 0 if there are none.
  std::int64_t highest_number();
  /// Whether the last step started the job.
  bool has_started(JobId job) const { return std::ranges::count(starts_, job, &Start::job) > 0; }
  /// Calls visit(job) for each job that it started.
  template <class Visit>
  void for_each_started(Visit visit) const {
    for (const Start& start : starts_) visit(start.job);
  }
  /// Calls visit(run) for each run that is under way.
  template <class Visit>
  void for_each_running(Visit visit) const {
    for (const End& end : ends_) visit(running_[end.slot]);
  }

  /// Each waiting job as a run that is kPending, in the order of their arrival.
  std::vector<Run> waiting_runs() const;

  /// Goes to the next eventful second. Returns the runs that ended in it, in the order they
  /// started, and then those that the policy stopped. They are valid until the next call.
  std::span<const Run> step();

  /// Adds a job, or the tasks of an array, to the workload, and returns the first of its rows. That
  /// may happen between any two steps, in any order of submit times, and after done(). The second
  /// now() is over, so a job that is submitted in it reaches the policy in the next.
  ///
  /// The table stays in the order of arrival, so the ids of the jobs that arrive after this one
  /// rise, at a cost for each of them. A job's id is final once it has arrived.
  ///
  /// Throws InputError, and changes nothing, if the job is submitted before now(), has the number
  /// and task of another, or is not valid on the site.
  JobId add(const Submission& job, WorkloadFacts facts);

  /// Sets the run time and the ending of a job that has not finished; see JobTable. Its limit still
  /// ends it, and a job that has run so long already ends in the next second. Throws InputError if
  /// the job has finished, or if the policy does not allow it.
  void change_run_time(JobId job, Duration run_time, Ending ending);

 private:
  struct End {
    Instant time;
    std::uint32_t start_order;
    std::uint32_t slot;

    /// By time and then by start order. It has no branch, which the heap would mispredict at every
    /// level.
    bool operator>(const End& other) const {
      return time + Duration{start_order > other.start_order ? 1 : 0} > other.time;
    }
  };

  Instant arrival(std::size_t row) const {
    return std::max(arrivals_[id_at<JobId>(row)], earliest_arrival_);
  }
  void check_addition(const Submission& job, const WorkloadFacts& facts);
  JobId place_for(JobId job) const;
  void plan_end(Run& run) const;
  std::optional<std::uint32_t> slot_of(JobId job);
  /// Takes the end of the run in that slot out of the heap.
  End take_end(std::uint32_t slot);
  Start::Grant request_of(JobId job) const;
  void begin_run(Start& start);
  void end_run(std::uint32_t slot);
  void apply(const Stop& stop);
  void restore_beginning(Run& run) const;

  Workload& workload_;
  JobTable& jobs_;
  Policy& policy_;
  PowerMeter* meter_;
  const Column<JobId, Instant>& arrivals_;
  Instant begin_;
  Instant now_;
  /// The first second that is still to come.
  Instant earliest_arrival_;
  std::size_t submitted_count_ = 0;
  std::uint32_t started_ = 0;
  std::size_t finished_ = 0;
  std::vector<bool> has_finished_;
  /// All rows before this one have finished.
  mutable std::size_t finished_rows_ = 0;
  /// Of the job numbers. It is found when it is first needed.
  std::optional<std::int64_t> highest_number_;

  /// A heap with the earliest on top. Runs stay put in `running_`, so that it moves little.
  std::vector<End> ends_;
  std::vector<Run> running_;
  std::vector<std::uint32_t> free_slots_;

  /// Each running job's place in `running_`. It is made when slot_of() is first called.
  std::optional<absl::flat_hash_map<JobId, std::uint32_t>> slots_;

  std::vector<Run> ended_;
  std::vector<JobId> submitted_;
  std::vector<Start> starts_;
};

}  // namespace fairwarp
