#pragma once

#include <span>
#include <vector>

#include "host/workload/workload.hpp"

namespace fairwarp {

/// Which nodes are out of service, as time goes by.
class OutageCalendar {
 public:
  /// The outages outlive it.
  OutageCalendar(std::span<const Outage> outages, std::uint32_t nodes);

  /// When an outage next begins or ends, or kNever.
  Instant next_change() const { return changes_.empty() ? kNever : changes_.back().time; }
  /// When the last outage begins or ends, or the epoch if there is none.
  Instant last_change() const { return changes_.empty() ? Instant{} : changes_.front().time; }

  /// Applies the changes up to `now`. Returns the nodes that these take down.
  NodeSet advance(Instant now);
  const NodeSet& out_of_service() const { return out_; }

 private:
  struct Change {
    Instant time;
    const Outage* outage;
    bool begins;
  };

  /// The changes that are still to come, latest first, so that the next is at the back.
  std::vector<Change> changes_;
  Column<NodeId, std::uint32_t> outages_on_;
  NodeSet out_;
};

}  // namespace fairwarp
