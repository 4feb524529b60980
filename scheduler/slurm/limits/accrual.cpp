#include "scheduler/slurm/limits/accrual.hpp"

namespace fairwarp::slurm {

/// If there is none, the job stands in line.
bool Accrual::take_place(const WaitingJob& job) {
  if (const auto breach = ledger_->test(job.rules, Stage::kAccrual, {TresAmounts()})) {
    turned_away_ = breach->counter;
    lines_[turned_away_].push_back(job.key());
    return false;
  }
  ledger_->count(job.rules, Measure::kAccruingJobs, 1);
  return true;
}

void Accrual::request(WaitingJob& job, Instant since) {
  if (job.submission.tasks.size() <= 1 || !ledger_->counts(job.rules, Measure::kAccruingJobs)) {
    if (take_place(job)) job.accrue = since;
    return;
  }
  std::deque<Instant>& places = task_places_[job.id];
  while (places.size() < job.tasks_left() && take_place(job)) places.push_back(since);
  if (!places.empty()) job.accrue = places.front();
}

bool Accrual::lacks_a_place(const WaitingJob& job) const {
  const auto places = task_places_.find(job.id);
  return places == task_places_.end() ? job.accrue == kNever
                                      : places->second.size() < job.tasks_left();
}

bool Accrual::release_started(WaitingJob& job, std::uint32_t tasks) {
  const auto found = task_places_.find(job.id);
  if (found == task_places_.end()) return false;
  std::deque<Instant>& places = found->second;
  for (; tasks > 0 && !places.empty(); --tasks, places.pop_front()) {
    ledger_->count(job.rules, Measure::kAccruingJobs, -1, &freed_);
  }
  const Instant next = places.empty() ? kNever : places.front();
  return std::exchange(job.accrue, next) != next;
}

void Accrual::release(const WaitingJob& job) {
  std::size_t places = job.accrue != kNever && !job.submission.outside ? 1 : 0;
  if (!task_places_.empty()) {
    if (const auto held = task_places_.extract(job.id)) places = held.mapped().size();
  }
  if (places == 0) return;
  ledger_->count(job.rules, Measure::kAccruingJobs, -static_cast<double>(places), &freed_);
}

}  // namespace fairwarp::slurm
