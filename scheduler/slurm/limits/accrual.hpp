#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <utility>
#include <vector>

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// The places that the accrue limits give to waiting jobs. Only a job with a place ages; the others
/// stand in line for one. Each task of an array needs a place, and the array has the age of its
/// next.
class Accrual {
 public:
  explicit Accrual(Ledger& ledger) : ledger_(&ledger) {}
  /// A copy, for a copy of the ledger.
  Accrual(Accrual other, Ledger& ledger) : Accrual(std::move(other)) { ledger_ = &ledger; }

  /// Lets the job age from `since`, or else puts it in line.
  void request(WaitingJob& job, Instant since);
  /// Whether the job, or any of its tasks, has no place.
  bool lacks_a_place(const WaitingJob& job) const;
  /// Takes back the places of an array's tasks that have started. Returns whether its age changes.
  bool release_started(WaitingJob& job, std::uint32_t tasks);
  /// Takes the job's places back, if it has any.
  void release(const WaitingJob& job);

  /// Calls offer(id) for the jobs in line for each place that has come free, until it is taken.
  /// That calls request() again, if the job still waits.
  template <class Offer>
  void offer_freed_places(Offer offer) {
    for (const CounterId counter : std::exchange(freed_, {})) {
      for (turned_away_ = CounterId{0}; !lines_[counter].empty() && turned_away_ != counter;) {
        const WaitingKey next = lines_[counter].front();
        lines_[counter].pop_front();
        offer(next);
      }
      // The job that found no place keeps its turn.
      if (std::deque<WaitingKey>& line = lines_[counter]; turned_away_ == counter) {
        line.push_front(line.back());
        line.pop_back();
      }
    }
  }

 private:
  bool take_place(const WaitingJob& job);

  Ledger* ledger_;
  /// For the arrays under an accrue limit, since when each of their first tasks has had its place.
  absl::flat_hash_map<JobKey, std::deque<Instant>> task_places_;
  absl::flat_hash_map<CounterId, std::deque<WaitingKey>> lines_;
  std::vector<CounterId> freed_;
  /// The last counter to have had no place.
  CounterId turned_away_{};
};

}  // namespace fairwarp::slurm
