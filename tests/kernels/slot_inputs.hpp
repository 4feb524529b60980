#pragma once

// Seeded random input for a slot search.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/core/random.hpp"
#include "kernels/slot_search.hpp"

namespace fairwarp::testing {

struct SlotScale {
  std::uint32_t nodes = 1;
  /// The longest duration, in seconds. A window lasts several times that.
  std::uint32_t ticks = 100;
};

class SlotInputs {
 public:
  SlotInputs(std::uint64_t seed, SlotScale scale)
      : random_(seed), scale_(scale), masks_{NodeSet::all(scale.nodes)} {}

  const NodeSet& mask(MaskId id) const { return masks_[id]; }

  /// Adds a mask of a few runs, or one that is chosen node by node.
  void add_mask(SlotSearch& search) {
    NodeSet mask = NodeSet::none(scale_.nodes);
    if (random_.chance(0.4)) {
      mask.insert(node_list());
    } else {
      const double density = 0.2 + 0.8 * random_.unit();
      for (std::uint32_t node = 0; node < scale_.nodes; ++node) {
        if (random_.chance(density)) mask.insert(NodeRun{NodeId{node}, 1});
      }
    }
    search.add_mask(mask);
    masks_.push_back(mask);
  }

  /// Starts a new map, and returns its running jobs.
  std::vector<BusyRun> reset(SlotSearch& search) {
    window_.begin = at_second(1'700'000'000) + duration();
    window_.end = random_.chance(0.3) ? kNever : window_.begin + 8 * duration();
    std::vector<BusyRun> busy;
    for (std::uint32_t node = 0; node < scale_.nodes;) {
      const std::uint32_t count = std::min(size(), scale_.nodes - node);
      if (random_.chance(0.8)) {
        busy.push_back({{NodeId{node}, count}, instant()});
        std::swap(busy.back(), busy[random_.below(static_cast<std::uint32_t>(busy.size()))]);
      }
      node += count;
    }
    if (random_.chance(0.5)) std::ranges::stable_sort(busy, {}, &BusyRun::until);
    search.reset(window_, busy);
    return busy;
  }

  std::vector<SlotRequest> requests(std::uint32_t count) {
    std::vector<SlotRequest> requests;
    while (requests.size() < count) {
      const MaskId any_mask{random_.below(static_cast<std::uint32_t>(masks_.size()))};
      requests.push_back({.nodes = random_.chance(0.1) ? random_.between(1, scale_.nodes) : size(),
                          .mask = random_.chance(0.5) ? kAllNodes : any_mask,
                          .duration = duration(),
                          .not_before = random_.chance(0.2) ? instant() : Instant{}});
    }
    return requests;
  }

  /// Makes every kind of call, with batches of up to `batch` requests.
  void make_random_calls(SlotSearch& search, int calls, std::uint32_t batch) {
    add_mask(search);
    reset(search);
    for (int call = 0; call < calls; ++call) {
      const std::uint32_t kind = random_.below(100);
      if (kind < 2) {
        reset(search);
      } else if (kind < 4) {
        add_mask(search);
      } else if (kind < 10) {
        window_.begin = std::min(window_.begin + duration() / 2, window_.end - Duration{1});
        search.advance(window_.begin);
      } else if (kind < 45) {
        edit(search, kind < 25);
      } else if (kind < 70) {
        std::vector<Instant> starts(random_.between(1, batch));
        search.probe(requests(static_cast<std::uint32_t>(starts.size())), starts);
      } else {
        plan(search, random_.between(1, batch));
      }
    }
  }

  void edit(SlotSearch& search, bool take) {
    const Instant begin = instant();
    const Interval during{begin, random_.chance(0.03) ? kNever : begin + duration()};
    take ? search.reserve(node_list(), during) : search.release(node_list(), during);
  }

 private:
  /// Now and then gives one reservation back, as a policy that replans does.
  void plan(SlotSearch& search, std::uint32_t count) {
    const std::vector<SlotRequest> batch = requests(count);
    search.plan(batch, plan_);
    if (plan_.starts[0] == kNever || random_.chance(0.7)) return;
    search.release(plan_.nodes(0), {plan_.starts[0], plan_.starts[0] + batch[0].duration});
  }

  Duration duration() { return Duration{random_.between(1, scale_.ticks)}; }

  /// Mostly near the beginning of the window, and sometimes outside it.
  Instant instant() {
    const Duration offset = duration() * (random_.chance(0.7) ? 1 : 6);
    return window_.begin + offset - Duration{1 + scale_.ticks / 8};
  }

  std::uint32_t size() { return random_.between(1, random_.between(1, (scale_.nodes + 5) / 6)); }

  NodeList node_list() {
    NodeList runs;
    for (std::uint32_t node = random_.below(scale_.nodes); node < scale_.nodes;) {
      runs.push_back({NodeId{node}, std::min(size(), scale_.nodes - node)});
      node = runs.back().end_index() + size();
    }
    return runs;
  }

  Random random_;
  SlotScale scale_;
  Column<MaskId, NodeSet> masks_;
  Interval window_;
  SlotPlan plan_;
};

}  // namespace fairwarp::testing
