#include "kernels/cpu/slots/free_map.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fairwarp::cpu {
namespace {

constexpr std::uint32_t kWordBits = NodeSet::kWordBits;

void sort_by_node(std::span<Gap> gaps) {
  std::ranges::sort(gaps, [](const Gap& a, const Gap& b) { return a.first < b.first; });
}

/// Puts gaps in the order of a GapList, and joins neighbours. It is quick if `from` ascends.
void sort_and_join(std::vector<Gap>& gaps) {
  if (!std::ranges::is_sorted(gaps, {}, &Gap::from)) std::ranges::sort(gaps, {}, &Gap::from);
  auto kept = gaps.begin();
  for (auto group = gaps.begin(); group != gaps.end();) {
    const auto end = std::find_if(group + 1, gaps.end(),
                                  [&](const Gap& gap) { return gap.from != group->from; });
    if (end - group > 1) sort_by_node({group, end});
    *kept++ = *group++;
    for (; group != end; ++group) {
      if (kept[-1].joins(*group)) {
        kept[-1].end = group->end;
      } else {
        *kept++ = *group;
      }
    }
  }
  gaps.erase(kept, gaps.end());
}

/// Wants the gaps that last to `until` and lie among `nodes`, if not on them.
auto near(std::span<const NodeRun> nodes, Instant until) {
  return
      [until, first = nodes.front().begin_index(), end = nodes.back().end_index()](const Gap& gap) {
        return (gap.until >= until) & (gap.first < end) & (gap.end > first);
      };
}

/// Drops the leading gaps that end before `gap` begins, among nodes. If the next holds the first
/// node of `gap`, it is returned. `gap` is cut short where that answer changes.
const Gap* align(Gap& gap, std::span<const Gap>& by_node) {
  while (!by_node.empty() && by_node.front().end <= gap.first) by_node = by_node.subspan(1);
  if (by_node.empty()) return nullptr;
  const Gap& next = by_node.front();
  const bool holds = next.first <= gap.first;
  gap.end = std::min(gap.end, holds ? next.end : next.first);
  return holds ? &next : nullptr;
}

}  // namespace

FreeMap::FreeMap(std::uint32_t nodes) : nodes_(nodes), edges_(nodes / kWordBits + 1) {}

void FreeMap::reset(Interval window, std::span<const BusyRun> busy) {
  origin_ = window.begin;
  window_ = window;
  parts_.clear();
  list_idle(busy);
  for (const auto& [nodes, until] : busy) {
    if (until >= window.end) continue;
    parts_.push_back({std::max(until, origin_), kOpenEnd, nodes.begin_index(), nodes.end_index()});
  }
  sort_and_join(parts_);
  gaps_.fill(parts_);
}

// Each run flips the boundaries at its ends, as does the cluster. Those between two busy runs
// cancel, and the rest enclose the idle runs.
void FreeMap::list_idle(std::span<const BusyRun> busy) {
  const auto flip = [&](std::uint32_t edge) {
    edges_[edge / kWordBits] ^= std::uint64_t{1} << (edge % kWordBits);
  };
  flip(0);
  flip(nodes_);
  for (const BusyRun& run : busy) {
    flip(run.nodes.begin_index());
    flip(run.nodes.end_index());
  }
  bool inside = false;
  std::uint32_t first = 0;
  std::uint32_t base = 0;
  for (std::uint64_t& word : edges_) {
    for (; word != 0; word &= word - 1) {
      const std::uint32_t edge = base + std::countr_zero(word);
      if (inside) parts_.push_back({origin_, kOpenEnd, first, edge});
      first = edge;
      inside = !inside;
    }
    base += kWordBits;
  }
}

void FreeMap::advance(Instant now) {
  window_.begin = now;
  parts_.clear();
  gaps_.scan(
      {.from_by = now}, [&](const Gap& gap) { return (gap.from != origin_) | (gap.until <= now); },
      [&](const Gap& gap) {
        parts_.push_back(gap);
        return true;
      });
  // In this order a node's ended gap is gone before its next one takes the place.
  for (const Gap& gap : parts_) {
    gaps_.assign({gap.from, gap.from, gap.first, gap.end});
    if (gap.until > now) gaps_.assign({origin_, gap.until, gap.first, gap.end});
  }
}

void FreeMap::reserve(std::span<const NodeRun> nodes, Interval during) {
  const Interval filed = as_filed(during);
  if (nodes.empty() || filed.begin >= filed.end) return;
  if (!find_covering_parts(nodes, filed)) find_parts(nodes, filed);
  take(parts_, during);
}

// In the order of their beginnings, each reservation ends the gap that its nodes were last left in.
void FreeMap::reserve_after_reset(Reservations& reservations) {
  std::size_t visited = nodes_;
  for (const NodeRun run : reservations.runs) visited += run.count;
  if (visited > tuning::kNodesPerReservedRun * reservations.runs.size()) {
    for (const auto& call : reservations.calls) reserve(reservations.nodes(call), call.during);
    return;
  }
  free_from_.assign(nodes_, kOpenEnd);
  gaps_.scan(
      {}, [](const Gap& /*gap*/) { return true; },
      [&](const Gap& gap) {
        std::ranges::fill(std::span(free_from_).subspan(gap.first, gap.nodes()), gap.from);
        return true;
      });
  parts_.clear();
  std::ranges::sort(reservations.calls, {}, [](const auto& call) { return call.during.begin; });
  for (const auto& call : reservations.calls) {
    const auto [begin, end] = as_filed(call.during);
    if (begin >= end) continue;
    for (const NodeRun run : reservations.nodes(call)) {
      close_gaps(run, begin);
      for (Instant& from : std::span(free_from_).subspan(run.begin_index(), run.count)) {
        from = std::max(from, end);
      }
    }
  }
  close_gaps({NodeId{0}, nodes_}, kOpenEnd);
  sort_and_join(parts_);
  gaps_.fill(parts_);
}

void FreeMap::close_gaps(NodeRun nodes, Instant until) {
  for (std::uint32_t first = nodes.begin_index(); first < nodes.end_index();) {
    const Instant from = free_from_[first];
    std::uint32_t end = first + 1;
    while (end < nodes.end_index() && free_from_[end] == from) ++end;
    if (from < until) parts_.push_back({from, until, first, end});
    first = end;
  }
}

void FreeMap::take(std::span<const Gap> parts, Interval during) {
  const auto [begin, end] = as_filed(during);
  Gap after{};
  for (const Gap& part : parts) {
    gaps_.assign({part.from, begin, part.first, part.end});
    if (part.until <= end) continue;
    const Gap next{end, part.until, part.first, part.end};
    if (after.nodes() > 0 && after.joins(next)) {
      after.end = next.end;
      continue;
    }
    if (after.nodes() > 0) gaps_.assign(after);
    after = next;
  }
  if (after.nodes() > 0) gaps_.assign(after);
}

void FreeMap::release(std::span<const NodeRun> nodes, Interval during) {
  const auto [begin, end] = as_filed(during);
  if (nodes.empty() || begin >= end) return;

  // On each node the freed time swallows the gaps that it overlaps or touches. At most one of them
  // begins earlier, and it grows in place. At most one ends later.
  find_parts(nodes, {begin - Duration{1}, end + Duration{1}});
  earlier_.clear();
  later_.clear();
  for (const Gap& part : parts_) {
    if (part.until > end) later_.push_back(part);
    if (part.from < begin) {
      earlier_.push_back(part);
    } else {
      gaps_.assign({part.from, part.from, part.first, part.end});
    }
  }
  sort_by_node(earlier_);
  sort_by_node(later_);

  std::span<const Gap> earlier = earlier_;
  std::span<const Gap> later = later_;
  for (const NodeRun run : nodes) {
    for (std::uint32_t node = run.begin_index(); node < run.end_index();) {
      Gap gap{begin, end, node, run.end_index()};
      if (const Gap* const before = align(gap, earlier)) gap.from = before->from;
      if (const Gap* const after = align(gap, later)) gap.until = after->until;
      gaps_.assign(gap);
      node = gap.end;
    }
  }
}

Interval FreeMap::as_filed(Interval during) const {
  if (during.end <= window_.begin || during.begin >= window_.end || during.begin >= during.end) {
    return {};
  }
  return {during.begin <= window_.begin ? origin_ : during.begin,
          during.end >= window_.end ? kOpenEnd : during.end};
}

void FreeMap::find_parts(std::span<const NodeRun> nodes, Interval during) {
  parts_.clear();
  const GapList::Filter filter{during.end - Duration{1}, during.begin + Duration{1}};
  gaps_.scan(filter, near(nodes, filter.until), [&](const Gap& gap) {
    add_parts(gap, nodes);
    return true;
  });
}

// A job is mostly put where a gap has just begun, so the search goes backwards from its start.
bool FreeMap::find_covering_parts(std::span<const NodeRun> nodes, Interval during) {
  parts_.clear();
  std::uint32_t missing = node_count(nodes);
  gaps_.scan_back({during.begin, during.end}, near(nodes, during.end), [&](const Gap& gap) {
    missing -= add_parts(gap, nodes);
    return missing > 0;
  });
  sort_by_node(parts_);
  return missing == 0;
}

std::uint32_t FreeMap::add_parts(const Gap& gap, std::span<const NodeRun> nodes) {
  std::uint32_t added = 0;
  auto run = std::ranges::partition_point(
      nodes, [&](NodeRun each) { return each.end_index() <= gap.first; });
  for (; run != nodes.end() && run->begin_index() < gap.end; ++run) {
    parts_.push_back({gap.from, gap.until, std::max(gap.first, run->begin_index()),
                      std::min(gap.end, run->end_index())});
    added += parts_.back().nodes();
  }
  return added;
}

}  // namespace fairwarp::cpu
