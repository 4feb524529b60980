#include "scheduler/slurm/backfill/bitmap_placer.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace fairwarp::slurm {
namespace {

/// Walks the running jobs, and stops at those that hold a candidate.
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
      selector_.offers().release(held_[next_], candidates_);
    }
  }

  void take_through(Instant time) {
    while (next_rank() != kNoRank && held_[next_].expected_end <= time) take();
  }
  ReleaseRank last_rank() const { return static_cast<ReleaseRank>(released_); }

  /// Only the first selection sees full offers. After it, all that the job may preempt are gone.
  bool fit() {
    if (selector_.choose(Purpose::kPlan)) return true;
    if (!std::exchange(is_first_, false)) return false;
    selector_.offers().shrink();
    set_aside_ = dispatch_.preemption().exposed_to(trial_.job, candidates_, trial_.now);
    if (set_aside_.empty()) return false;
    std::ranges::sort(set_aside_);
    for (const Machine::Held& held : held_.subspan(released_)) {
      if (std::ranges::binary_search(set_aside_, held.job))
        selector_.offers().release(held, candidates_);
    }
    return selector_.choose(Purpose::kPlan);
  }

 private:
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

void BitmapPlacer::reset(Interval /*window*/) {
  promises_.clear();
  returning_.clear();
}

bool BitmapPlacer::has_return(const Entry& job, Instant time) {
  const NodeSet& usable = layout_.usable(job.partition());
  const NodeList& excluded = job.needs->request->excluded_nodes;
  return std::ranges::any_of(returning_[epoch_seconds(time)], [&](NodeRun run) {
    bool found = false;
    split_run(run, excluded, [&](NodeRun part, bool is_excluded) {
      found |=
          !(is_excluded && config_.release.candidates_are_suitable) && usable.count_in(part) > 0;
    });
    return found;
  });
}

bool BitmapPlacer::has_candidates(const Trial& trial) {
  const Needs& needs = *trial.job.needs;
  candidates_ = layout_.usable(needs.partition);
  erase_promised(trial.unpromised(), candidates_);
  dispatch_.eligibility().withhold(needs, {trial.time, trial.time + trial.duration}, candidates_);
  const std::uint32_t of_any_kind = candidates_.count();
  candidates_ &= dispatch_.eligibility().large_enough(needs);
  const NodeList& required = needs.request->required_nodes;
  return (config_.release.candidates_are_suitable ? candidates_.count() : of_any_kind) >=
             needs.request->min_nodes &&
         candidates_.count_in(required) == node_count(required);
}

std::optional<Instant> BitmapPlacer::earliest(const Trial& trial) {
  if (!has_candidates(trial) || candidates_.count() < trial.job.nodes) return std::nullopt;
  const std::optional<Fit> fit = release_until_fit(trial);
  if (!fit) return std::nullopt;
  chosen_ = dispatch_.selector().chosen();
  chosen_set_ = NodeSet::of(layout_.nodes(), chosen_);
  if (fit->start == trial.time || !config_.release.start_waits_for_chosen_nodes) return fit->start;
  const std::optional<Instant> end = last_end_on_chosen(fit->released);
  return end ? trial.start_after(*end, config_) : fit->start;
}

std::optional<BitmapPlacer::Fit> BitmapPlacer::release_until_fit(const Trial& trial) {
  dispatch_.selector().offers().begin(*trial.job.needs, candidates_, true);
  CandidatesByJob by_job(dispatch_, candidates_, trial);
  const std::optional<Instant> start =
      Releases(config_, dispatch_.machine(), by_job).until_fit(trial);
  if (!start) return std::nullopt;
  return Fit{*start, by_job.last_rank()};
}

std::optional<Instant> BitmapPlacer::last_end_on_chosen(ReleaseRank released) {
  for (const Machine::Held& held :
       std::views::reverse(dispatch_.machine().held().first(released))) {
    if (chosen_set_.count_in(held.nodes) > 0) return held.expected_end;
  }
  return std::nullopt;
}

/// Placed afresh among the same candidates, with ordinary offers.
Placement BitmapPlacer::allocate(const Entry& job, Instant now) {
  return dispatch_.place(job, candidates_, now).value_or(Placement{});
}

Instant BitmapPlacer::first_promise(std::span<const NodeRun> nodes) {
  Instant first = kNever;
  for (const auto& [during, promised] : promises_) {
    const auto is_shared = [&](NodeRun run) { return overlap(run, nodes) > 0; };
    if (std::ranges::any_of(promised, is_shared)) first = std::min(first, during.begin);
  }
  return first;
}

void BitmapPlacer::erase_promised(Interval during, NodeSet& nodes) const {
  for (const auto& [other, promised] : promises_) {
    if (other.begin < during.end && other.end > during.begin) nodes.erase(promised);
  }
}

bool BitmapPlacer::chosen_are_promised(Interval during) {
  scratch_ = chosen_set_;
  erase_promised(during, scratch_);
  return scratch_ != chosen_set_;
}

Placer::Promise BitmapPlacer::promise_chosen(Interval during) {
  if (during.begin >= during.end) return {node_count(chosen_)};
  Handovers handovers;
  scratch_.clear();
  scratch_.insert(returning_[epoch_seconds(during.begin)]);
  handovers.at_begin = scratch_.count_in(chosen_);
  scratch_ -= chosen_set_;
  scratch_.list_runs(returning_[epoch_seconds(during.begin)]);

  scratch_ = chosen_set_;
  erase_promised({during.end, during.end + Duration{1}}, scratch_);
  handovers.at_end = node_count(chosen_) - scratch_.count();
  scratch_.insert(returning_[epoch_seconds(during.end)]);
  scratch_.list_runs(returning_[epoch_seconds(during.end)]);

  promises_.push_back({during, chosen_});
  return {node_count(chosen_), handovers};
}

}  // namespace fairwarp::slurm
