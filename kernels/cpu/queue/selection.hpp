#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/cpu/queue/queue.hpp"

namespace fairwarp::cpu {

/// The least and the most of some values. It is empty while `least` is above `most`.
struct ValueRange {
  std::uint32_t least = 0xffffffff;
  std::uint32_t most = 0;

  void include(ValueRange other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
};

/// Some entries, by rising id, and the ranges of the two halves of their keys.
struct Selection {
  std::span<const EntryId> ids;
  ValueRange precedence;
  ValueRange priority;
};

/// Selects the queued entries with ids in [begin, end) that go at or before `cutoff`. The ids are
/// stored from out[begin] on, and nothing is written from out[end] on.
Selection select_entries(const ResidentQueue& queue, Place cutoff, std::size_t begin,
                         std::size_t end, EntryId* out);

}  // namespace fairwarp::cpu
