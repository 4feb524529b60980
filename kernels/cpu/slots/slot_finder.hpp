#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/cpu/slots/free_map.hpp"
#include "kernels/shape_bounds.hpp"

namespace fairwarp::cpu {

/// Searches a FreeMap. Each thread has its own. `Mask` is RankedMask or FullMask.
class SlotFinder {
 public:
  /// To be called when the map gains free time.
  void forget() { bounds_.forget(); }

  /// The requests ascend by nodes, and are otherwise equal, so that one sweep serves them all.
  /// `starts` holds kNever, which stays for a request without a slot.
  template <class Mask>
  void find_slots(const FreeMap& map, std::span<const SlotRequest> requests, const Mask& mask,
                  std::span<Instant> starts) {
    const SlotRequest& narrowest = requests.front();
    const Instant bound = std::max(map.window().begin, bounds_.lookup(narrowest));
    const Instant earliest = std::max(bound, narrowest.not_before);
    if (earliest >= map.window().end) return;
    sweep(map.gaps(), requests, mask, earliest, starts);
    for (std::size_t i = 0; i < requests.size() && earliest == bound; ++i) {
      if (starts[i] > bound) bounds_.record(requests[i], starts[i]);
    }
  }

  /// The lowest-numbered nodes for a request's slot, as parts of gaps in the order of their nodes.
  /// They are valid until the next call.
  template <class Mask>
  std::span<const Gap> lowest_nodes(const FreeMap& map, const SlotRequest& request,
                                    const Mask& mask, Instant start) {
    list_covering(map, request, mask, start);
    parts_.clear();
    std::uint32_t missing = request.nodes;
    for (auto gap = covering_.begin(); missing > 0;) {
      const NodeRun run = mask.first_run(gap->first, gap->end);
      const std::uint32_t count = std::min(run.count, missing);
      if (count > 0) {
        parts_.push_back({gap->from, gap->until, run.begin_index(), run.begin_index() + count});
      }
      missing -= count;
      gap->first = run.end_index();
      if (gap->nodes() == 0) ++gap;
    }
    return parts_;
  }

 private:
  /// Eligible nodes of a gap that ends inside the window.
  struct Offer {
    Instant until;
    std::uint32_t nodes;
  };

  /// Goes through the gaps that are long enough, as they begin, and adds up their nodes. Only when
  /// the sum would do is it cleared of the gaps that end too soon by then.
  template <class Mask>
  void sweep(const GapList& gaps, std::span<const SlotRequest> requests, const Mask& mask,
             Instant earliest, std::span<Instant> starts) {
    const Duration duration = requests.front().duration;
    std::size_t answered = 0;
    std::uint32_t wanted = requests.front().nodes;
    std::uint64_t offered = 0;
    offers_.clear();
    gaps.scan(
        {.until = earliest + duration, .length = duration},
        [=](const Gap& gap) { return gap.until - std::max(gap.from, earliest) >= duration; },
        [&](const Gap& gap) {
          const std::uint32_t nodes = mask.count(gap.first, gap.end);
          offered += nodes;
          if (gap.until != kOpenEnd) offers_.push_back({gap.until, nodes});
          if (offered < wanted) return true;
          const Instant start = std::max(gap.from, earliest);
          offered -= drop_offers_ending_before(start + duration);
          for (; offered >= wanted; wanted = requests[answered].nodes) {
            starts[answered] = start;
            if (++answered == requests.size()) return false;
          }
          return true;
        });
  }

  /// Returns how many nodes they had.
  std::uint64_t drop_offers_ending_before(Instant end) {
    std::uint64_t dropped = 0;
    auto kept = offers_.begin();
    for (const Offer offer : offers_) {
      const std::uint32_t stays = offer.until >= end ? 1 : 0;
      *kept = offer;
      kept += stays;
      dropped += offer.nodes * (1 - stays);
    }
    offers_.erase(kept, offers_.end());
    return dropped;
  }

  /// Fills `covering_`, by node, with gaps that hold the whole slot, among them the lowest.
  template <class Mask>
  void list_covering(const FreeMap& map, const SlotRequest& request, const Mask& mask,
                     Instant start) {
    const Instant end = start + request.duration;
    // The gaps that begin with the slot come last and by node, so the first few of them will do.
    const Instant last_from = start == map.window().begin ? Instant::min() : start;
    std::uint32_t among_last = 0;
    covering_.clear();
    map.gaps().scan(
        {start, end}, [=](const Gap& gap) { return gap.until >= end; },
        [&](const Gap& gap) {
          covering_.push_back(gap);
          if (gap.from >= last_from) among_last += mask.count(gap.first, gap.end);
          return among_last < request.nodes;
        });
    std::ranges::sort(covering_, [](const Gap& a, const Gap& b) { return a.first < b.first; });
  }

  ShapeBounds bounds_;
  std::vector<Offer> offers_;
  std::vector<Gap> covering_;
  std::vector<Gap> parts_;
};

}  // namespace fairwarp::cpu
