// The slot search on a map of gaps. A plan is one chain of dependent steps and stays on one
// thread. A large probe is sorted, so that like requests share a sweep, and shared out.

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <tuple>
#include <utility>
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
    put_off_.clear();
    is_fresh_ = true;
    finder_.forget();
  }
  void advance(Instant now) override {
    catch_up();
    map_.advance(now);
  }

  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    is_fresh_ ? put_off_.add(nodes, during) : map_.reserve(nodes, during);
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    catch_up();
    map_.release(nodes, during);
    finder_.forget();
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    catch_up();
    if (requests.size() > tuning::kProbesPerTask) return probe_in_order(requests, starts);
    std::ranges::transform(requests, starts.begin(),
                           [&](const SlotRequest& request) { return slot(request); });
  }

  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    catch_up();
    plan.clear();
    for (const SlotRequest& request : requests) {
      const Instant start = slot(request);
      if (start != kNever) take_lowest(request, start, plan.runs);
      plan.close_answer(start);
    }
  }

 private:
  void catch_up() {
    if (std::exchange(is_fresh_, false)) map_.reserve_after_reset(put_off_);
  }

  void find_slots(SlotFinder& finder, std::span<const SlotRequest> like,
                  std::span<Instant> starts) const {
    const RankedMask& mask = masks_[like.front().mask];
    std::ranges::fill(starts, kNever);
    while (!like.empty() && like.back().nodes > mask.size()) like = like.first(like.size() - 1);
    if (like.empty()) return;
    mask.size() == nodes_ ? finder.find_slots(map_, like, FullMask{}, starts)
                          : finder.find_slots(map_, like, mask, starts);
  }

  Instant slot(const SlotRequest& request) {
    Instant start;
    find_slots(finder_, {&request, 1}, {&start, 1});
    return start;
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

  /// A request of a large probe, and its place in the batch.
  struct Placed {
    SlotRequest request;
    std::size_t place;
  };

  static auto likeness(const SlotRequest& request) {
    return std::tuple(request.mask, request.duration, request.not_before);
  }

  void probe_in_order(std::span<const SlotRequest> requests, std::span<Instant> starts) {
    gather_like(requests);
    const std::size_t tasks = (requests.size() - 1) / tuning::kProbesPerTask + 1;
    team_.resize(workers_.threads());
    std::atomic<std::size_t> next_task{0};
    workers_.run(std::min(tasks, team_.size()), [&](std::size_t member) {
      team_[member].forget();
      for (std::size_t task = next_task++; task < tasks; task = next_task++) {
        const std::size_t end = std::min(requests.size(), (task + 1) * tuning::kProbesPerTask);
        const std::size_t first = task * tuning::kProbesPerTask;
        probe_part(team_[member], std::span(gathered_).subspan(first, end - first), starts);
      }
    });
  }

  /// The shorter go first, so that they bound the others' slots.
  void probe_part(SlotFinder& finder, std::span<Placed> part, std::span<Instant> starts) const {
    std::ranges::sort(part, {}, [](const Placed& each) {
      return std::pair(likeness(each.request), each.request.nodes);
    });
    std::array<SlotRequest, tuning::kProbesPerTask> like;
    std::array<Instant, tuning::kProbesPerTask> found;
    while (!part.empty()) {
      std::size_t count = 0;
      for (; count < part.size() && likeness(part[count].request) == likeness(part[0].request);
           ++count) {
        like[count] = part[count].request;
      }
      find_slots(finder, std::span(like).first(count), std::span(found).first(count));
      for (std::size_t i = 0; i < count; ++i) starts[part[i].place] = found[i];
      part = part.subspan(count);
    }
  }

  /// Requests with the same mask go together, so that it stays in the cache. Among them a hash
  /// brings those of one duration together, which leaves the sorting to the threads.
  void gather_like(std::span<const SlotRequest> requests) {
    const std::size_t per_mask = requests.size() / tuning::kProbesPerBucket / masks_.size() + 1;
    const auto bucket_of = [&](const SlotRequest& request) {
      const std::uint32_t hash = static_cast<std::uint32_t>(request.duration.count()) * 0x9e3779b9U;
      return index(request.mask) * per_mask + (hash * per_mask >> 32);
    };
    bucket_begin_.assign(masks_.size() * per_mask, 0);
    for (const SlotRequest& request : requests) ++bucket_begin_[bucket_of(request)];
    std::exclusive_scan(bucket_begin_.begin(), bucket_begin_.end(), bucket_begin_.begin(), 0U);
    gathered_.resize(requests.size());
    for (std::size_t i = 0; i < requests.size(); ++i) {
      gathered_[bucket_begin_[bucket_of(requests[i])]++] = {requests[i], i};
    }
  }

  std::uint32_t nodes_;
  Column<MaskId, RankedMask> masks_;
  FreeMap map_;
  SlotFinder finder_;
  /// The reservations that follow a reset are put off, since many are quicker to make together.
  bool is_fresh_ = false;
  Reservations put_off_;

  // For large probes.
  Workers workers_;
  std::vector<SlotFinder> team_;
  std::vector<std::uint32_t> bucket_begin_;
  std::vector<Placed> gathered_;
};

}  // namespace

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes, unsigned threads) {
  return std::make_unique<Search>(nodes, threads);
}

}  // namespace fairwarp::cpu
