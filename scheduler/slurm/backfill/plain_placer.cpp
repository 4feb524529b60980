#include "scheduler/slurm/backfill/plain_placer.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "scheduler/slurm/backfill/releases.hpp"

namespace fairwarp::slurm {
namespace {

/// Meets RankedCandidates. It walks the running jobs, and stops at those that hold a candidate.
class CandidatesByJob {
 public:
  CandidatesByJob(Dispatch& dispatch, const NodeSet& candidates, const Trial& trial)
      : dispatch_(dispatch),
        held_(dispatch.machine().held()),
        selector_(dispatch.selector()),
        candidates_(candidates),
        trial_(trial) {}

  ReleaseRank next_rank() {
    const auto holds_candidate = [&](std::size_t i) {
      return candidates_.count_in(held_[i].nodes) > 0 &&
             !std::ranges::binary_search(set_aside_, held_[i].job);
    };
    while (next_ < held_.size() && !holds_candidate(next_)) ++next_;
    if (next_ == held_.size()) return kNoRank;
    std::size_t rank = next_ + 1;
    while (rank < held_.size() && held_[rank].job == held_[next_].job) ++rank;
    return static_cast<ReleaseRank>(rank);
  }

  void take() {
    for (released_ = next_rank(); next_ < released_; ++next_) {
      if (!is_first_) selector_.offers().release(held_[next_], candidates_);
    }
  }

  void take_through(Instant time) {
    while (next_rank() != kNoRank && held_[next_].expected_end <= time) take();
  }
  ReleaseRank last_rank() const { return static_cast<ReleaseRank>(released_); }

  bool may_preempt(const Machine::Held& held) const {
    const Preemption& preemption = dispatch_.preemption();
    return preemption.is_on() &&
           preemption.preemptor(trial_.job, trial_.now)
               .may_preempt(preemption.exposure_of(dispatch_.running().at(held.job))) &&
           dispatch_.layout()
                   .members(trial_.job.partition())
                   .count_in(dispatch_.running().at(held.job).allocation.nodes) > 0;
  }

  bool fit() {
    if (!std::exchange(is_first_, false)) return choose();
    const bool may_preempt =
        dispatch_.preemption().preemptor(trial_.job, trial_.now).may_preempt_any();
    set_aside_ = dispatch_.preemption().exposed_to(trial_.job, candidates_, trial_.now);
    std::ranges::sort(set_aside_);
    for (const Trial::Attempt& attempt : trial_.first_attempts(dispatch_.layout(), may_preempt)) {
      offer_for(attempt);
      if (choose()) return true;
    }
    offer_for({&trial_.job.needs->in_look_ahead(), false, true});
    return false;
  }

 private:
  bool choose() {
    if (dispatch_.leaves_weights()) selector_.weights().leave_gpus(selector_.offers(), candidates_);
    return selector_.choose(Purpose::kPlan);
  }

  void offer_for(const Trial::Attempt& attempt) {
    selector_.offers().begin(*attempt.needs, candidates_, attempt.in_full);
    const bool preempts = attempt.preempts && !set_aside_.empty();
    for (std::size_t i = 0; i < (preempts ? held_.size() : released_); ++i) {
      if (i < released_ || std::ranges::binary_search(set_aside_, held_[i].job)) {
        selector_.offers().release(held_[i], candidates_);
      }
    }
  }

  Dispatch& dispatch_;
  std::span<const Machine::Held> held_;
  Selector& selector_;
  const NodeSet& candidates_;
  const Trial& trial_;
  std::vector<JobKey> set_aside_;
  std::size_t next_ = 0;
  std::size_t released_ = 0;
  bool is_first_ = true;
};

}  // namespace

std::optional<Instant> PlainPlacer::fit(const Trial& trial, const NodeSet& candidates) {
  const Config& config = dispatch_.layout().config();
  CandidatesByJob by_job(dispatch_, candidates, trial);
  const std::optional<Instant> start =
      Releases(config, dispatch_.machine(), by_job).until_fit(trial);
  if (!start || *start == trial.time || !config.release.start_waits_for_chosen_nodes) return start;

  const NodeSet chosen = NodeSet::of(candidates.cluster_nodes(), dispatch_.selector().chosen());
  for (const Machine::Held& held :
       std::views::reverse(dispatch_.machine().held().first(by_job.last_rank()))) {
    if (chosen.count_in(held.nodes) > 0) return trial.start_after(held.expected_end, config);
  }
  return start;
}

}  // namespace fairwarp::slurm
