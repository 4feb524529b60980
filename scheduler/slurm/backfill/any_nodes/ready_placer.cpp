#include "scheduler/slurm/backfill/any_nodes/ready_placer.hpp"

#include <algorithm>
#include <utility>

#include "kernels/core/search.hpp"
#include "scheduler/slurm/backfill/releases.hpp"

namespace fairwarp::slurm {
namespace {

/// Meets RankedCandidates. To release jobs is only to move a mark in Machine::held().
class CandidatesByTime {
 public:
  CandidatesByTime(Dispatch& dispatch, const NodeSet& candidates, const Trial& trial,
                   ReadyTime useful)
      : held_(dispatch.machine().held()),
        selector_(dispatch.ready_selector()),
        candidates_(candidates),
        members_(dispatch.layout().members(trial.job.partition())),
        needs_(trial.job.needs->in_look_ahead()),
        preemptor_(dispatch.preemption().preemptor(trial.job, trial.now)),
        attempts_(trial.first_attempts(dispatch.layout(), preemptor_.may_preempt_any())),
        end_(dispatch.layout().config().releases_stop_at_next_trial()
                 ? ended_by(trial.next)
                 : static_cast<ReleaseRank>(held_.size())),
        useful_(useful) {}

  ReleaseRank next_rank() {
    while (next_ < end_ && !is_in_the_way(held_[next_])) ++next_;
    return next_ >= end_ ? kNoRank : rank_of(next_);
  }
  void take() { next_ = released_ = next_rank(); }
  ReleaseRank last_rank() const { return released_; }

  void take_through(Instant time) {
    if (time == Instant::min()) return;
    const ReleaseRank end = ended_by(time);
    for (ReleaseRank i = end; i-- > next_;) {
      // Before the first selection any job will do as the mark, since no batch starts from it.
      if (fits_tried_ > 0 && !is_in_the_way(held_[i])) continue;
      released_ = rank_of(i);
      break;
    }
    next_ = std::max(next_, end);
  }

  bool may_preempt(const Machine::Held& held) const {
    if (!preemptor_.may_preempt_any() || !is_exposed(held)) return false;
    auto first = static_cast<ReleaseRank>(&held - held_.data());
    while (first > 0 && held_[first - 1].job == held.job) --first;
    return std::ranges::any_of(held_.first(rank_of(first)).subspan(first),
                               [&](const auto& run) { return members_.count_in(run.nodes) > 0; });
  }

  bool fit() {
    const ReleaseKey key = released_ == 0 ? kNoRelease.through : held_[released_ - 1].key();
    if (fits_tried_++ == 0) {
      if ((released_ == 0 ? kReadyNow : ready_time(key.first)) < useful_) return false;
      return std::ranges::any_of(attempts_, [&](const Trial::Attempt& attempt) {
        return selector_.choose(*attempt.needs, candidates_,
                                {key, attempt.preempts ? preemptor_ : Preemptor{}}, attempt.in_full,
                                Purpose::kPlan);
      });
    }
    if (fits_tried_ == kFitsBeforeSearch) {
      useful_ = selector_.first_useful(needs_, preemptor_, candidates_);
    }
    return ready_time(key.first) >= useful_ &&
           selector_.choose(needs_, candidates_, {key, preemptor_}, false, Purpose::kPlan);
  }

 private:
  /// Batches double, so they are few. Where jobs are released singly, it costs less to find once
  /// when enough nodes are ready than to count them after each.
  static constexpr std::uint32_t kFitsBeforeSearch = 16;

  ReleaseRank ended_by(Instant time) const {
    return static_cast<ReleaseRank>(count_up_to(held_, time, &Machine::Held::expected_end));
  }

  /// It is asked only after the first selection, when the jobs that may be preempted have left.
  bool is_in_the_way(const Machine::Held& held) const {
    const bool holds_candidate = held.nodes.count == 1 ? candidates_.contains(held.nodes.first)
                                                       : candidates_.count_in(held.nodes) > 0;
    return holds_candidate && !(preemptor_.may_preempt_any() && is_exposed(held));
  }
  bool is_exposed(const Machine::Held& held) const {
    return preemptor_.may_preempt(selector_.times().exposure_at(&held - held_.data()));
  }

  ReleaseRank rank_of(ReleaseRank entry) const {
    ReleaseRank rank = entry + 1;
    while (rank < held_.size() && held_[rank].job == held_[entry].job) ++rank;
    return rank;
  }

  std::span<const Machine::Held> held_;
  ReadySelector& selector_;
  const NodeSet& candidates_;
  const NodeSet& members_;
  const Needs& needs_;
  Preemptor preemptor_;
  absl::InlinedVector<Trial::Attempt, 4> attempts_;
  /// No job from this entry on is released.
  ReleaseRank end_;
  /// No entry between these two is in the way.
  ReleaseRank released_ = 0;
  ReleaseRank next_ = 0;
  std::uint32_t fits_tried_ = 0;
  /// No selection fits before this.
  ReadyTime useful_;
};

}  // namespace

void ReadyPlacer::reset(Instant now, Interval window) {
  NodeSetPlacer::reset(now, window);
  now_ = now;
  window_ = window;
  known_.clear();
}

bool ReadyPlacer::chosen_are_promised(Interval during) {
  return !is_within_trial(during, last_unpromised_, config_) &&
         NodeSetPlacer::chosen_are_promised(during);
}

Placer::Promise ReadyPlacer::promise_chosen(Interval during) {
  note_change();
  return NodeSetPlacer::promise_chosen(during);
}

void ReadyPlacer::note_change() {
  ++changes_;
  batch_size_ = 1;
}

std::optional<Instant> ReadyPlacer::fit(const Trial& trial, const NodeSet& candidates) {
  last_unpromised_ = trial.unpromised();
  const ReadyTime useful = dispatch_.ready_selector().soonest_useful(
      *trial.job.needs, dispatch_.preemption().preemptor(trial.job, now_), candidates,
      ready_time(config_.releases_stop_at_next_trial() ? trial.next : kNever));
  if (useful == kNeverReady) return std::nullopt;
  CandidatesByTime by_time(dispatch_, candidates, trial, useful);
  const std::optional<Instant> start =
      Releases(config_, dispatch_.machine(), by_time).until_fit(trial);
  if (!start || *start == trial.time || !config_.release.start_waits_for_chosen_nodes) return start;

  const ReleaseKey last = dispatch_.machine().held()[by_time.last_rank() - 1].key();
  Instant end = Instant::min();
  for_each_node(dispatch_.selector().chosen(), [&](NodeId node) {
    for (const ReadyTimes::Tenant& tenant : dispatch_.ready_selector().times().tenants(node)) {
      if (tenant.key <= last) end = std::max(end, tenant.key.first);
    }
  });
  return end == Instant::min() ? start : trial.start_after(end, config_);
}

/// A bound from before the latest promises still holds, and the search resumes from it.
Instant ReadyPlacer::bound(std::span<const Entry> jobs, Instant time) {
  const Entry& job = jobs.front();
  const Shape shape = shape_of(job);
  auto place = known_.find(shape);
  if (place == known_.end()) {
    probe_new_shapes(jobs);
    place = known_.find(shape);
  }
  KnownBound& known = place->second;
  if (known.time == kNever) return kNever;
  const Instant from = round_down(time, config_.bf_resolution);
  if (from > known.time) return probe(job, from);
  if (known.changes != changes_) known = {probe(job, known.time), changes_};
  return known.time;
}

ReadyPlacer::Shape ReadyPlacer::shape_of(const Entry& job) const {
  const Preemptor preemptor = dispatch_.preemption().preemptor(job, now_);
  return {job.needs, job.duration().count(), preemptor.groups, preemptor.priority};
}

/// Finds the first job's bound, in one batch with those of the next jobs that have none yet. A
/// change to the map outdates the rest of a batch, so batches grow only while there is none.
void ReadyPlacer::probe_new_shapes(std::span<const Entry> jobs) {
  shapes_.clear();
  requests_.clear();
  for (const Entry& job : jobs.first(std::min(jobs.size(), batch_size_))) {
    const Shape shape = shape_of(job);
    // Jobs that preempt by priority take turns with one table of ready times.
    const bool needs_own_batch = std::get<std::uint32_t>(shape) != 0;
    if ((needs_own_batch && !shapes_.empty()) || !known_.try_emplace(shape).second) continue;
    requests_.push_back(request_of(job, window_.begin, eligible_[shapes_.size()]));
    shapes_.push_back(shape);
    if (needs_own_batch) break;
  }
  batch_size_ = std::min(2 * batch_size_, eligible_.size());
  times_.resize(requests_.size());
  map().probe(requests_, times_);
  for (std::size_t i = 0; i < shapes_.size(); ++i) {
    known_[shapes_[i]] = {on_grid(times_[i]), changes_};
  }
}

Instant ReadyPlacer::probe(const Entry& job, Instant from) {
  const StartRequest request = request_of(job, from, eligible_.front());
  Instant start;
  map().probe({&request, 1}, {&start, 1});
  return on_grid(start);
}

/// Promises are on the grid, and a node that is ready at any time in a step serves a plan that
/// begins with that step. So the job fits at a step exactly if it fits at some second of that step
/// with a duration that is a second less than a step shorter.
StartRequest ReadyPlacer::request_of(const Entry& job, Instant from, NodeSet& eligible) {
  ReadySelector& selector = dispatch_.ready_selector();
  const Needs& needs = *job.needs;
  const Preemptor preemptor = dispatch_.preemption().preemptor(job, now_);
  const ReadySelector::Demand& demand = selector.demand_of(needs, preemptor);
  StartRequest request{
      .nodes = demand.nodes,
      .eligible = &eligible,
      .ready = selector.times().times(*demand.useful, preemptor),
      .duration = config_.fewest_steps(job.duration()) - config_.bf_resolution + Duration{1},
      .not_before = from};
  if (const NodeList& required = needs.request->required_nodes; !required.empty()) {
    eligible = NodeSet::of(dispatch_.layout().nodes(), required);
    StartRequest for_required = request;
    for_required.nodes = node_count(required);
    map().probe({&for_required, 1}, {&request.not_before, 1});
  }
  eligible = dispatch_.eligibility().suitable(needs);
  eligible &= dispatch_.layout().usable(job.partition());
  return request;
}

Instant ReadyPlacer::on_grid(Instant start) const {
  return start == kNever ? kNever : round_down(start, config_.bf_resolution);
}

Instant ReadyPlacer::last_return_before(const Trials& trials, const Entry& job, Instant time,
                                        Instant bound) {
  const Instant last = std::min(bound, window_.end);
  map().list_returns(
      heeded_nodes(job, outlook_of(config_, trials.now(), {time, last + job.duration()})), time,
      last, times_);
  const Duration reach = trials.search_reach(job);
  for (const Instant next : times_) {
    if (!trials.slices().search_finds(time, reach, next)) break;
    time = next;
  }
  return time;
}

}  // namespace fairwarp::slurm
