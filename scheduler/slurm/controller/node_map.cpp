#include "scheduler/slurm/controller/node_map.hpp"

#include <algorithm>
#include <map>

#include "scheduler/slurm/selection/share_out.hpp"

namespace fairwarp::slurm {
namespace {

/// After so many, a recurring reservation is taken to hold for good.
constexpr int kMostOccurrences = 1'000;

/// A shared node is busy until its last job ends.
std::vector<BusyRun> busy_runs(const Dispatch& dispatch, Instant now) {
  std::vector<BusyRun> busy;
  if (!dispatch.has_shared_nodes()) {
    for (const Machine::Held& held : dispatch.machine().held()) {
      busy.push_back({held.nodes, std::max(held.expected_end, now + Duration{1})});
    }
    return busy;
  }
  Column<NodeId, Instant> until(dispatch.layout().nodes(), now);
  for (const Machine::Held& held : dispatch.machine().held()) {
    for_each_node({&held.nodes, 1}, [&](NodeId node) {
      until[node] = std::max({until[node], held.expected_end, now + Duration{1}});
    });
  }
  for (std::uint32_t i = 0; i < until.size(); ++i) {
    if (until[NodeId{i}] > now) busy.push_back({{NodeId{i}, 1}, until[NodeId{i}]});
  }
  return busy;
}

void reserve_occurrences(const Reservation& reservation, Instant from, SlotSearch& map) {
  for (int i = 1; i <= kMostOccurrences; ++i) {
    const Interval held = occurrence(reservation, from);
    if (held.end <= from) return;
    map.reserve(reservation.nodes, {held.begin, i == kMostOccurrences ? kNever : held.end});
    from = held.end;
  }
}

/// Turns what jobs need into counts of whole nodes out of a mask.
class WholeNodeRequests {
 public:
  WholeNodeRequests(SlotSearch& map, Dispatch& dispatch) : map_(map), dispatch_(dispatch) {}

  SlotRequest of(const Entry& entry, Instant now) {
    const auto [known, is_new] = by_needs_.try_emplace(entry.needs);
    if (is_new) known->second = {nodes_for(*entry.needs), mask_for(*entry.needs)};
    return {known->second.nodes, known->second.mask, entry.duration(), now};
  }

 private:
  /// Enough even if all are of the smallest kind that suits it.
  std::uint32_t nodes_for(const Needs& needs) const {
    const Layout& layout = dispatch_.layout();
    std::uint32_t nodes = needs.min_nodes;
    for (const auto& [kind, count] : layout.kinds(needs.partition)) {
      if (needs.suits(layout, kind))
        nodes = std::max(nodes, idle_nodes_needed(layout, needs, kind));
    }
    return nodes;
  }

  MaskId mask_for(const Needs& needs) {
    const Request& request = *needs.request;
    NodeSet nodes = dispatch_.eligibility().suitable(needs);
    nodes &= dispatch_.layout().usable(needs.partition);
    nodes.erase(request.excluded_nodes);
    if (node_count(request.required_nodes) >= needs.min_nodes) {
      nodes &= NodeSet::of(dispatch_.layout().nodes(), request.required_nodes);
    }
    NodeList runs;
    nodes.list_runs(runs);
    const auto [known, is_new] = masks_.try_emplace(std::move(runs));
    if (is_new) known->second = map_.add_mask(nodes);
    return known->second;
  }

  SlotSearch& map_;
  Dispatch& dispatch_;
  absl::flat_hash_map<const Needs*, SlotRequest> by_needs_;
  std::map<NodeList, MaskId> masks_;
};

/// As many of a job's tasks as backfill would keep nodes for.
std::uint32_t tasks_to_plan(const Entry& entry, Dispatch& dispatch, Instant now) {
  WaitingJob& job = *entry.job;
  if (job.tasks_left() == 0 || entry.needs->request->reservation) return 0;
  Reason limit = dispatch.test_before_selection(entry, now);
  if (!limit) limit = dispatch.test_after_selection(entry, nullptr);
  if (limit) job.reason = limit;
  if (limit || !dispatch.has_licenses(entry) || !dispatch.could_ever_fit(*entry.needs)) return 0;
  return std::clamp(dispatch.layout().config().bf_max_job_array_resv, 1U, job.tasks_left());
}

}  // namespace

Occupancy::Occupancy(const CyclePlan& plan, const Dispatch& dispatch, Instant now)
    : now_(now), nodes_(dispatch.layout().nodes()), busy_(busy_runs(dispatch, now)) {
  for (const auto& [key, job] : plan.started) {
    promised_.emplace_back(job.allocation.nodes, Interval{now, job.expected_end});
  }
  // Backfill does not let a job end just as a promise begins.
  for (const Estimate& estimate : plan.estimates) {
    const auto [begin, end] = estimate.promised;
    if (begin < end) promised_.emplace_back(estimate.nodes, Interval{begin - Duration{1}, end});
  }
  const Site& site = dispatch.layout().site();
  reservations_ = site.reservations;
  for (const Partition& partition : site.partitions) {
    const bool is_up = partition.state == PartitionState::kUp;
    usable_.push_back(is_up ? dispatch.layout().usable(usable_.next_id()) : NodeSet::none(nodes_));
  }
}

std::unique_ptr<SlotSearch> Occupancy::map(const Execution& execution,
                                           std::size_t probe_batch) const {
  auto map = make_slot_search(execution, nodes_, probe_batch);
  map->reset({now_, now_ + kLongestPlan}, busy_);
  for (const auto& [nodes, during] : promised_) map->reserve(nodes, during);
  for (const Reservation& reservation : reservations_) reserve_occurrences(reservation, now_, *map);
  return map;
}

std::vector<Instant> Occupancy::earliest_starts(std::span<const JobShape> shapes,
                                                const Execution& execution) {
  std::vector<Instant> starts(shapes.size(), kNever);
  if (nodes_ == 0) return starts;
  if (const Backend backend = slot_backend(execution, nodes_, shapes.size());
      backend != probed_on_) {
    probed_on_ = Backend::kAuto;  // Until the new map is whole.
    probed_ = map(execution, shapes.size());
    masks_.clear();
    for (const NodeSet& nodes : usable_) masks_.push_back(probed_->add_mask(nodes));
    probed_on_ = backend;
  }
  std::vector<SlotRequest> requests;
  for (const auto& [partition, nodes, time_limit] : shapes) {
    requests.push_back({nodes, masks_[partition], time_limit, now_});
  }
  probed_->probe(requests, starts);
  return starts;
}

void plan_on_map(SlotSearch& map, std::span<const Entry> entries, Dispatch& dispatch, Instant now,
                 std::vector<Estimate>& estimates) {
  WholeNodeRequests whole_nodes(map, dispatch);
  std::vector<SlotRequest> requests;
  const std::size_t first = estimates.size();
  for (const Entry& entry : entries) {
    for (std::uint32_t tasks = tasks_to_plan(entry, dispatch, now); tasks > 0; --tasks) {
      requests.push_back(whole_nodes.of(entry, now));
      estimates.push_back({.job = entry.job->id, .start = kNever, .partition = entry.partition()});
    }
  }
  SlotPlan plan;
  map.plan(requests, plan);
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (plan.starts[i] == kNever) continue;
    Estimate& estimate = estimates[first + i];
    estimate.start = plan.starts[i];
    estimate.nodes.assign(plan.nodes(i).begin(), plan.nodes(i).end());
    estimate.promised = {estimate.start, estimate.start + requests[i].duration};
  }
}

}  // namespace fairwarp::slurm
