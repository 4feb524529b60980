// The slot search on a map of gaps. A plan is one chain of dependent steps and stays on one
// thread. A large probe is shared out by mask.

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/slots/free_map.hpp"
#include "kernels/cpu/slots/ranked_mask.hpp"
#include "kernels/cpu/slots/slot_finder.hpp"
#include "kernels/cpu/slots/slot_tuning.hpp"

namespace fairwarp::cpu {
namespace {

class Search final : public SlotSearch {
 public:
  Search(std::uint32_t nodes, unsigned threads)
      : nodes_(nodes), masks_{RankedMask(NodeSet::all(nodes))}, map_(nodes), workers_(threads) {}

  MaskId add_mask(const NodeSet& eligible) override {
    const MaskId id = masks_.next_id();
    masks_.emplace_back(eligible);
    return id;
  }

  void reset(Interval window, std::span<const BusyRun> busy) override {
    map_.reset(window, busy);
    finder_.forget();
  }
  void advance(Instant now) override { map_.advance(now); }

  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    map_.reserve(nodes, during);
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    map_.release(nodes, during);
    finder_.forget();
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    if (requests.size() > tuning::kProbesPerTask) return probe_by_mask(requests, starts);
    std::ranges::transform(requests, starts.begin(),
                           [&](const SlotRequest& request) { return slot(finder_, request); });
  }

  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    plan.clear();
    for (const SlotRequest& request : requests) {
      const Instant start = slot(finder_, request);
      if (start != kNever) take_lowest(request, start, plan.runs);
      plan.close_answer(start);
    }
  }

 private:
  Instant slot(SlotFinder& finder, const SlotRequest& request) const {
    const RankedMask& mask = masks_[request.mask];
    if (request.nodes > mask.size()) return kNever;
    return mask.size() == nodes_ ? finder.slot(map_, request, FullMask{})
                                 : finder.slot(map_, request, mask);
  }

  /// Reserves the nodes for a slot, and appends them to `runs`.
  void take_lowest(const SlotRequest& request, Instant start, NodeList& runs) {
    const RankedMask& mask = masks_[request.mask];
    const std::span<const Gap> parts = mask.size() == nodes_
                                           ? finder_.lowest_nodes(map_, request, FullMask{}, start)
                                           : finder_.lowest_nodes(map_, request, mask, start);
    map_.take(parts, {start, start + request.duration});
    runs.push_back({NodeId{parts.front().first}, 0});
    for (const Gap& part : parts) {
      if (runs.back().end_index() != part.first) runs.push_back({NodeId{part.first}, 0});
      runs.back().count += part.nodes();
    }
  }

  /// Requests with the same mask go together, so that it stays in the cache and they bound each
  /// other's slots.
  void probe_by_mask(std::span<const SlotRequest> requests, std::span<Instant> starts) {
    order_by_mask(requests);
    const std::size_t tasks = (requests.size() - 1) / tuning::kProbesPerTask + 1;
    team_.resize(workers_.threads());
    std::atomic<std::size_t> next_task{0};
    workers_.run(std::min(tasks, team_.size()), [&](std::size_t member) {
      SlotFinder& finder = team_[member];
      finder.forget();
      for (std::size_t task = next_task++; task < tasks; task = next_task++) {
        const std::size_t end = std::min(requests.size(), (task + 1) * tuning::kProbesPerTask);
        for (std::size_t i = task * tuning::kProbesPerTask; i < end; ++i) {
          starts[order_[i]] = slot(finder, requests[order_[i]]);
        }
      }
    });
  }

  void order_by_mask(std::span<const SlotRequest> requests) {
    mask_begin_.assign(masks_.size(), 0);
    for (const SlotRequest& request : requests) ++mask_begin_[request.mask];
    std::exclusive_scan(mask_begin_.begin(), mask_begin_.end(), mask_begin_.begin(), 0U);
    order_.resize(requests.size());
    for (std::uint32_t i = 0; i < requests.size(); ++i) order_[mask_begin_[requests[i].mask]++] = i;
  }

  std::uint32_t nodes_;
  Column<MaskId, RankedMask> masks_;
  FreeMap map_;
  SlotFinder finder_;

  // For large probes.
  Workers workers_;
  std::vector<SlotFinder> team_;
  Column<MaskId, std::uint32_t> mask_begin_;
  std::vector<std::uint32_t> order_;
};

}  // namespace

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes, unsigned threads) {
  return std::make_unique<Search>(nodes, threads);
}

}  // namespace fairwarp::cpu
