#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <utility>
#include <vector>

#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// The places that the accrue limits give to waiting jobs. Only a job with a place ages; the others
/// stand in line for one.
class Accrual {
 public:
  explicit Accrual(Ledger& ledger) : ledger_(&ledger) {}
  /// A copy, for a copy of the ledger.
  Accrual(Accrual other, Ledger& ledger) : Accrual(std::move(other)) { ledger_ = &ledger; }

  /// Lets the job age from `since`, or else puts it in line.
  void request(WaitingJob& job, Instant since);
  /// Takes the job's place back, if it has one.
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
  Ledger* ledger_;
  absl::flat_hash_map<CounterId, std::deque<WaitingKey>> lines_;
  std::vector<CounterId> freed_;
  /// The last counter to have had no place.
  CounterId turned_away_{};
};

inline void Accrual::request(WaitingJob& job, Instant since) {
  if (const auto breach = ledger_->test(job.rules, Stage::kAccrual, {TresAmounts()})) {
    turned_away_ = breach->counter;
    return lines_[turned_away_].push_back(job.key());
  }
  ledger_->count(job.rules, Measure::kAccruingJobs, 1);
  job.accrue = since;
}

inline void Accrual::release(const WaitingJob& job) {
  if (job.accrue != kNever && !job.submission.outside)
    ledger_->count(job.rules, Measure::kAccruingJobs, -1, &freed_);
}

}  // namespace fairwarp::slurm
