#include "scheduler/simulation/outage_calendar.hpp"

#include <algorithm>
#include <functional>

namespace fairwarp {

OutageCalendar::OutageCalendar(std::span<const Outage> outages, std::uint32_t nodes)
    : outages_on_(outages.empty() ? 0 : nodes, 0), out_(NodeSet::none(nodes)) {
  for (const Outage& outage : outages) {
    if (outage.during.end <= outage.during.begin) continue;
    changes_.push_back({outage.during.begin, &outage, true});
    if (outage.during.end != kNever) changes_.push_back({outage.during.end, &outage, false});
  }
  std::ranges::sort(changes_, std::greater{}, &Change::time);
}

NodeSet OutageCalendar::advance(Instant now) {
  NodeSet down = NodeSet::none(out_.cluster_nodes());
  for (; next_change() <= now; changes_.pop_back()) {
    const Change& change = changes_.back();
    for_each_node(change.outage->nodes, [&](NodeId node) {
      outages_on_[node] += change.begins ? 1 : -1;
      outages_on_[node] > 0 ? out_.insert(node) : out_.erase(node);
    });
    if (change.begins && change.outage->is_down) down.insert(change.outage->nodes);
  }
  return down;
}

}  // namespace fairwarp
