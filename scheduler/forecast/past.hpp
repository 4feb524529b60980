#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/workload/workload.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp::forecast {

/// One person, under all their accounts. It is the first of their associations.
using Person = AssocId;

/// A history as it was known at one time, which tells what was known at any earlier one.
class Past {
 public:
  /// The history is fitted to the scenario's policy, and may have no jobs. Nothing that it holds of
  /// the time after `now` is used, but for when jobs became eligible. The scenario outlives it.
  Past(Workload history, const Scenario& scenario, Instant now);

  const Workload& workload() const { return history_; }
  const JobTable& jobs() const { return history_.jobs; }
  const Scenario& scenario() const { return scenario_; }
  /// Its last event up to `now`. What has not happened by then may have since.
  Instant known_until() const { return known_until_; }
  bool has_starts() const {
    return std::ranges::any_of(started_,
                               [](const std::vector<JobId>& rows) { return !rows.empty(); });
  }

  Person person(AssocId assoc) const { return people_[assoc]; }
  /// kNever if it is not known to have.
  Instant start(JobId job) const { return starts_[job]; }
  /// When it left the machine or the queue, or kNever.
  Instant end(JobId job) const { return ends_[job]; }
  /// The jobs that are submitted by known_until(), in the order they became eligible.
  std::span<const JobId> arrivals() const { return arrivals_; }
  /// The wait of the person's job that last started by `at`, or 0.
  Duration last_wait(Person who, Instant at) const;

  /// A warm start with the jobs that ran and waited then, each with its limit as its run time.
  /// `rows` gets their rows in this history. With an `arrival`, that job and those after it that
  /// arrive in the same second have not started yet.
  Workload queue_at(Instant at, std::vector<JobId>& rows, std::optional<JobId> arrival = {}) const;

  /// Draws whole run times for a job that has already run for `elapsed`, from those of the person's
  /// jobs that had ended by `at`. Recent jobs and like jobs are drawn most.
  void draw_run_times(Person who, Duration limit, std::uint32_t procs, Duration elapsed, Instant at,
                      Random& random, std::span<Duration> drawn) const;

 private:
  void index_jobs(Instant now);

  Workload history_;
  const Scenario& scenario_;
  Instant known_until_{};
  Column<AssocId, Person> people_;
  Column<JobId, Instant> starts_;
  Column<JobId, Instant> ends_;
  std::vector<JobId> arrivals_;
  /// Each person's jobs that have started, by their starts; and those that have ended, by their
  /// ends.
  Column<Person, std::vector<JobId>> started_;
  Column<Person, std::vector<JobId>> ended_;
};

/// The time of a history's last event, or of its last submission if it shows no job as unfinished.
Instant end_of_history(const Workload& history);

}  // namespace fairwarp::forecast
