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
  };

  /// By host.
  std::vector<Part> parts;
  std::uint32_t slots = 0;

  void add(const Holding& more) {
    for (const Part& part : more.parts) {
      const auto place = std::ranges::lower_bound(parts, part.host, {}, &Part::host);
      if (place == parts.end() || place->host != part.host) {
        parts.insert(place, part);
      } else {
        *place = {part.host, place->slots + part.slots, place->taken + part.taken};
      }
    }
    slots += more.slots;
  }

  SlotAllocation allocation() const {
    SlotAllocation all;
    for (const Part& part : parts) all.add(part.host, part.taken);
    return all;
  }
};

}  // namespace fairwarp::lsf
