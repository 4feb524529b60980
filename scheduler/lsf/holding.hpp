#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/slots/slot_map.hpp"

namespace fairwarp::lsf {

/// Slots that a job runs on, or has gathered so far.
struct Holding {
  struct Part {
    NodeId host;
    /// What limits count.
    std::uint32_t slots;
    /// What others cannot have: all the host's, for an exclusive job.
    std::uint32_t taken;
    /// So many consecutive hosts, from `host` on, give the same each.
    std::uint32_t count = 1;

    NodeRun hosts() const { return {host, count}; }
  };

  /// By host.
  std::vector<Part> parts;
  std::uint32_t slots = 0;

  /// Each part of this holding has one host, and still has afterwards.
  void add(const Holding& more) {
    for (const Part& part : more.parts) {
      const NodeRun hosts = part.hosts();
      for_each_node({&hosts, 1}, [&](NodeId host) {
        auto place = std::ranges::lower_bound(parts, host, {}, &Part::host);
        if (place == parts.end() || place->host != host) place = parts.insert(place, {host, 0, 0});
        place->slots += part.slots;
        place->taken += part.taken;
      });
    }
    slots += more.slots;
  }

  SlotAllocation allocation() const {
    SlotAllocation all;
    for (const Part& part : parts) all.add(part.hosts(), part.taken);
    return all;
  }
};

}  // namespace fairwarp::lsf
