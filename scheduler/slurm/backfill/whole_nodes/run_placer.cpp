#include "scheduler/slurm/backfill/whole_nodes/run_placer.hpp"

#include <algorithm>
#include <ranges>

namespace fairwarp::slurm {
namespace {

/// To set up the slot search costs about as much as a few probes for each running job, and the
/// probes of a cycle over 500 jobs are fewer than these. Other values were not measured.
constexpr std::size_t kProbesPerRunningJob = 8;
constexpr std::size_t kMostProbes = 4'096;

}  // namespace

void RunPlacer::reset(Instant /*now*/, Interval window) {
  map_.reset(window);
  profile_.reset();
  known_.forget();
  known_candidates_.forget();
  last_shape_ = {};
  probes_ = 0;
  is_searching_ = false;
}

void RunPlacer::job_started(JobKey job, Instant end) {
  map_.job_started(map_.machine().held_by(job, end), choice());
  if (!is_searching_) return profile_.note_start();
  search_->reserve(chosen(), {map_.window().begin, round_down(end, config_.bf_resolution)});
}

Instant RunPlacer::bound(std::span<const Entry> jobs, Instant time) {
  const Entry& job = jobs.front();
  const Duration length = config_.fewest_steps(job.duration());
  const SlotRequest shape{.nodes = job.nodes, .duration = length};
  const Instant known = std::max(known_.lookup(shape), map_.window().begin);
  if (known == kNever) return bound_ = kNever;
  const Instant first = time <= known ? known : round_down(time, config_.bf_resolution);
  const SlotRequest request{.nodes = job.nodes, .duration = length, .not_before = first};
  // The next job of an array mostly fits where the last one did, and a probe would cost as much as
  // its trial. Should that fail, the bound is asked for from a later time.
  const bool is_like_last = !is_searching_ && last_shape_ == std::pair(job.nodes, length) &&
                            first == bound_ && profile_.earliest(job.nodes, length, first) == first;
  last_shape_ = {job.nodes, length};
  if (!is_like_last) bound_ = first_slot(request);
  if (first == known) known_.record(shape, bound_);
  return bound_;
}

Instant RunPlacer::first_slot(const SlotRequest& request) {
  const std::size_t most_probes =
      std::min(kProbesPerRunningJob * (map_.machine().held().size() + 1), kMostProbes);
  if (!is_searching_ && probes_ > most_probes) begin_slot_search();
  Instant slot = request.not_before;
  if (is_searching_) {
    search_->probe({&request, 1}, {&slot, 1});
    return slot;
  }
  while ((slot = profile_.earliest(request.nodes, request.duration, slot)) != kNever) {
    ++probes_;
    const Instant later = probe(request.nodes, request.duration, slot);
    if (later == slot || later == kNever) return later;
    slot = later;
  }
  return kNever;
}

/// As in the profile, a job that ends within a grid step counts as released from its beginning.
void RunPlacer::begin_slot_search() {
  is_searching_ = true;
  if (!search_) search_ = make_slot_search(execution_, map_.machine().nodes(), 1);
  std::vector<BusyRun> busy;
  for (const Machine::Held& held : map_.machine().held()) {
    busy.push_back({held.nodes, round_down(held.expected_end, config_.bf_resolution)});
  }
  search_->reset(map_.window(), busy);
  for (auto& [during, nodes] : map_.promises()) search_->reserve(nodes, during);
}

/// Returns `step` if the job fits there, or else a later bound. Each node of a later slot is either
/// unpromised for `length` from `step` too, or returns from a promise in between.
Instant RunPlacer::probe(std::uint32_t nodes, Duration length, Instant step) {
  candidates_.begin({step, step + length}, nodes);
  const Instant stretch = profile_.first_stretch(step, [&](std::uint32_t returned, Instant until) {
    if (returned >= nodes) return true;
    candidates_.take_until(until - Duration{1}, nodes - returned);
    return candidates_.count() + returned >= nodes;
  });
  const ReleaseRank last = candidates_.last_rank();
  if (last == 0) return stretch;
  return std::max(stretch,
                  round_down(map_.machine().held()[last - 1].expected_end, config_.bf_resolution));
}

/// Candidates grow only when a node returns, so no other time need be tried. A full window would
/// otherwise cost each job that is given up a search at every such time.
Instant RunPlacer::first_candidates(const Trials& trials, const Entry& job) {
  const SlotRequest shape{.nodes = job.nodes, .duration = job.duration()};
  Instant time = std::max(known_candidates_.lookup(shape), trials.now());
  while (time != kNever && !has_candidates({job, shape.duration, trials.now(), time}))
    time = trials.slices().look_ahead(time, config_.bf_window, time).node_returns;
  known_candidates_.record(shape, time);
  return time;
}

bool RunPlacer::has_candidates(const Trial& trial) {
  candidates_.begin(trial.unpromised(), trial.job.nodes);
  candidates_.take_to_fit(kNever);
  return candidates_.fit();
}

std::optional<Instant> RunPlacer::earliest(const Trial& trial) {
  needs_ = trial.job.needs;
  choice_.runs.clear();
  chosen_.clear();
  candidates_.begin(unpromised_ = trial.unpromised(), trial.job.nodes);
  const std::optional<Instant> start =
      Releases(config_, map_.machine(), candidates_).until_fit(trial);
  if (!start || *start == trial.time || !config_.release.start_waits_for_chosen_nodes) return start;
  // The job did not fit by the trial's time, so one of its nodes comes from a running job.
  const auto [block, mask] = choice().runs.back();
  const ReleaseRank last = RunMap::as_block(block).ranks[std::bit_width(mask) - 1];
  return trial.start_after(map_.machine().held()[last - 1].expected_end, config_);
}

std::span<const NodeRun> RunPlacer::chosen() {
  if (!chosen_.empty()) return chosen_;
  for (const auto [selected, mask] : choice().runs) {
    const RunMap::Block& block = RunMap::as_block(selected);
    for_each_bit(mask, [&](std::uint32_t place) {
      const bool is_partial = &block == &map_.block(choice_.block) && place == choice_.place;
      chosen_.push_back({block.firsts[place], is_partial ? choice_.nodes : block.counts[place]});
    });
  }
  normalize(chosen_);
  return chosen_;
}

Placement RunPlacer::allocate(const Entry& /*job*/, Instant /*now*/) {
  return {{{chosen().begin(), chosen().end()}}};
}

/// The nodes are those that were chosen, since allocate() gives no others.
Instant RunPlacer::first_promise(std::span<const NodeRun> /*nodes*/) {
  const Offset end = map_.offset(map_.window().end);
  const auto seconds = std::views::iota(Offset{0}, end);
  const auto is_free_through = [&](Offset last) {
    return !is_any_taken(choice().runs, {0, last + 1});
  };
  const auto first = std::ranges::partition_point(seconds, is_free_through);
  return first == seconds.end() ? kNever : map_.window().begin + Duration{*first};
}

/// A plan that begins before the job's bound must overlap a promise, so no nodes need be chosen.
bool RunPlacer::chosen_are_promised(Interval during) {
  if (during.begin >= map_.window().end) return false;
  if (during.begin < bound_) return true;
  return !is_within_trial(during, unpromised_, config_) &&
         is_any_taken(choice().runs, {map_.offset(during.begin), map_.offset(during.end)});
}

Placer::Promise RunPlacer::promise_chosen(Interval during) {
  if (during.begin >= during.end) return {needs_->min_nodes};
  if (is_searching_) search_->reserve(chosen(), during);
  const Handovers handovers = map_.promise(choice(), during);
  if (!is_searching_) profile_.promise(needs_->min_nodes, during, handovers);
  return {needs_->min_nodes, handovers};
}

const RunMap::Choice& RunPlacer::choice() {
  if (choice_.runs.empty())
    chooser_.choose(candidates_.taken(), candidates_.count(), *needs_, choice_);
  return choice_;
}

}  // namespace fairwarp::slurm
