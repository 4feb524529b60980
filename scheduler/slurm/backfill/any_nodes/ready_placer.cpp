#include "scheduler/slurm/backfill/any_nodes/ready_placer.hpp"

#include <algorithm>

namespace fairwarp::slurm {
namespace {

/// Meets RankedCandidates. To release jobs is only to move a mark in Machine::held().
class CandidatesByTime {
 public:
  CandidatesByTime(Dispatch& dispatch, const NodeSet& candidates, const Needs& needs)
      : machine_(dispatch.machine()),
        selector_(dispatch.ready_selector()),
        candidates_(candidates),
        needs_(needs) {}

  ReleaseRank next_rank() {
    const std::span<const Machine::Held> held = machine_.held();
    while (next_ < held.size() && candidates_.count_in(held[next_].nodes) == 0) ++next_;
    return next_ == held.size() ? kNoRank : rank_of(next_);
  }
  void take() { next_ = released_ = next_rank(); }
  ReleaseRank last_rank() const { return released_; }

  void take_through(Instant time) {
    if (time == Instant::min()) return;
    const std::span<const Machine::Held> held = machine_.held();
    const auto end = static_cast<ReleaseRank>(
        std::ranges::upper_bound(held, time, {}, &Machine::Held::expected_end) - held.begin());
    for (ReleaseRank i = end; i-- > next_;) {
      if (candidates_.count_in(held[i].nodes) == 0) continue;
      released_ = rank_of(i);
      break;
    }
    next_ = std::max(next_, end);
  }

  bool fit() {
    const ReleaseKey key = released_ == 0 ? kNoRelease : machine_.held()[released_ - 1].key();
    if (fits_tried_ == kFitsBeforeSearch) useful_ = selector_.first_useful(needs_, candidates_);
    const bool is_first = fits_tried_++ == 0;
    return ready_time(key.first) >= useful_ &&
           selector_.choose(needs_, candidates_, key, is_first, Purpose::kPlan);
  }

 private:
  /// Batches double, so they are few. Where jobs are released singly, one search costs less.
  static constexpr std::uint32_t kFitsBeforeSearch = 16;

  ReleaseRank rank_of(ReleaseRank entry) const {
    const std::span<const Machine::Held> held = machine_.held();
    ReleaseRank rank = entry + 1;
    while (rank < held.size() && held[rank].job == held[entry].job) ++rank;
    return rank;
  }

  const Machine& machine_;
  ReadySelector& selector_;
  const NodeSet& candidates_;
  const Needs& needs_;
  /// No entry between these holds a candidate.
  ReleaseRank released_ = 0;
  ReleaseRank next_ = 0;
  std::uint32_t fits_tried_ = 0;
  ReadyTime useful_ = kReadyNow;
};

}  // namespace

ReadyPlacer::ReadyPlacer(Dispatch& dispatch, const Execution& execution)
    : BitmapPlacer(dispatch),
      blocks_(dispatch.machine().idle().words().size()),
      slot_bounds_(dispatch, execution),
      node_bounds_(dispatch) {}

void ReadyPlacer::reset(Interval window) {
  BitmapPlacer::reset(window);
  window_ = window;
  for (cpu::RunBlock& block : blocks_) block.free_all();
  node_bounds_.reset(window);
  in_slot_bounds_.reset();
  in_node_bounds_ = 0;
  known_bounds_.clear();
}

void ReadyPlacer::job_started(JobKey job) {
  if (!in_slot_bounds_) return;
  const RunningJob& running = dispatch().running().at(job);
  slot_bounds_.take(running.allocation.nodes, {running.start, running.expected_end});
}

Instant ReadyPlacer::bound(const Entry& job, Instant time) {
  Instant& known =
      known_bounds_.try_emplace({job.needs, job.duration().count()}, window_.begin).first->second;
  if (known == kNever) return kNever;
  const Instant from = round_down(time, dispatch().layout().config().bf_resolution);
  return from <= known ? known = search(job, known) : search(job, from);
}

Instant ReadyPlacer::search(const Entry& job, Instant from) {
  if (dispatch().ready_selector().demand_of(*job.needs).needs_idle_nodes &&
      job.needs->request->required_nodes.empty()) {
    if (!in_slot_bounds_) slot_bounds_.reset(window_);
    for (const auto& [during, nodes] : promises().subspan(in_slot_bounds_.value_or(0))) {
      slot_bounds_.take(nodes, during);
    }
    in_slot_bounds_ = promises().size();
    return slot_bounds_.bound(job, from);
  }
  for (const auto& [during, nodes] : promises().subspan(in_node_bounds_)) {
    node_bounds_.promise(nodes, during);
  }
  in_node_bounds_ = promises().size();
  return node_bounds_.bound(job, from);
}

Placer::Promise ReadyPlacer::promise_chosen(Interval during) {
  const Promise promise = BitmapPlacer::promise_chosen(during);
  if (during.begin >= during.end) return promise;
  const cpu::PackedInterval interval =
      cpu::pack_interval(offset_in(window_, during.begin), offset_in(window_, during.end));
  const std::span<const std::uint64_t> words = chosen_set().words();
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] != 0) blocks_[i].take(interval, words[i]);
  }
  return promise;
}

void ReadyPlacer::erase_promised(Interval during, NodeSet& nodes) const {
  if (promises().empty()) return;
  cpu::erase_taken(blocks_, offset_in(window_, during.begin), offset_in(window_, during.end),
                   nodes.words());
}

std::optional<BitmapPlacer::Fit> ReadyPlacer::release_until_fit(const Trial& trial) {
  CandidatesByTime by_time(dispatch(), candidates(), *trial.job.needs);
  const std::optional<Instant> start =
      Releases(dispatch().layout().config(), dispatch().machine(), by_time).until_fit(trial);
  if (!start) return std::nullopt;
  return Fit{*start, by_time.last_rank()};
}

std::optional<Instant> ReadyPlacer::last_end_on_chosen(ReleaseRank released) {
  const ReleaseKey last = dispatch().machine().held()[released - 1].key();
  std::optional<Instant> end;
  for_each_node(chosen(), [&](NodeId node) {
    for (const ReadyTimes::Tenant& tenant : dispatch().ready_selector().times().tenants(node)) {
      const ReleaseKey key = tenant.key;
      if (key <= last) end = std::max(end.value_or(key.first), key.first);
    }
  });
  return end;
}

}  // namespace fairwarp::slurm
