// The slot search written as its rule reads: a bitmap for each time slice, and every slice tried.

#include <algorithm>
#include <iterator>
#include <map>

#include "kernels/core/column.hpp"
#include "kernels/reference/backend.hpp"

namespace fairwarp::reference {
namespace {

class Search final : public SlotSearch {
 public:
  explicit Search(std::uint32_t nodes) : masks_{NodeSet::all(nodes)} {}

  MaskId add_mask(const NodeSet& eligible) override {
    const MaskId id = masks_.next_id();
    masks_.push_back(eligible);
    return id;
  }

  void reset(Interval window, std::span<const BusyRun> busy) override {
    window_ = window;
    free_from_ = {{window.begin, masks_[kAllNodes]}};
    for (const BusyRun& run : busy) reserve({&run.nodes, 1}, {window.begin, run.until});
  }

  void advance(Instant now) override {
    free_from_.erase(free_from_.begin(), cut(now));
    window_.begin = now;
  }

  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    change(during, [&](NodeSet& free) { free.erase(nodes); });
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    change(during, [&](NodeSet& free) { free.insert(nodes); });
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    std::ranges::transform(requests, starts.begin(),
                           [&](const SlotRequest& request) { return slot(request); });
  }

  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    plan.clear();
    for (const SlotRequest& request : requests) {
      const Instant start = slot(request);
      if (start != kNever) {
        const NodeList nodes = free_for(request, start).lowest(request.nodes);
        reserve(nodes, {start, start + request.duration});
        plan.runs.insert(plan.runs.end(), nodes.begin(), nodes.end());
      }
      plan.close_answer(start);
    }
  }

 private:
  /// Each slice lasts from its key to the next one, and the last to the end of the window.
  using Slices = std::map<Instant, NodeSet>;

  /// Within a slice a later start frees no node, so only the beginnings need a try.
  Instant slot(const SlotRequest& request) const {
    Instant start = std::max(window_.begin, request.not_before);
    while (start < window_.end) {
      if (free_for(request, start).count() >= request.nodes) return start;
      const auto next = free_from_.upper_bound(start);
      start = next == free_from_.end() ? window_.end : next->first;
    }
    return kNever;
  }

  /// The request's nodes that stay free for its duration, or some set that is too small for it.
  NodeSet free_for(const SlotRequest& request, Instant start) const {
    NodeSet free = masks_[request.mask];
    const auto last = free_from_.lower_bound(start + request.duration);
    for (auto slice = std::prev(free_from_.upper_bound(start));
         slice != last && free.count() >= request.nodes; ++slice) {
      free &= slice->second;
    }
    return free;
  }

  template <class Edit>
  void change(Interval during, Edit edit) {
    const Instant begin = std::max(during.begin, window_.begin);
    const Instant end = std::min(during.end, window_.end);
    if (begin >= end) return;
    const auto first = cut(begin);
    const auto last = cut(end);
    for (auto slice = first; slice != last; ++slice) edit(slice->second);
    join_if_equal(first);
    join_if_equal(last);
  }

  /// The slice that begins at `time`, made if need be.
  Slices::iterator cut(Instant time) {
    if (time == window_.end) return free_from_.end();
    return free_from_.try_emplace(time, std::prev(free_from_.upper_bound(time))->second).first;
  }

  void join_if_equal(Slices::iterator slice) {
    if (slice == free_from_.begin() || slice == free_from_.end()) return;
    if (slice->second == std::prev(slice)->second) free_from_.erase(slice);
  }

  Column<MaskId, NodeSet> masks_;
  Interval window_;
  Slices free_from_;
};

}  // namespace

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes) {
  return std::make_unique<Search>(nodes);
}

}  // namespace fairwarp::reference
