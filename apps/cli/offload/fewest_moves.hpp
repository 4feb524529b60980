#pragma once

// Puts the head of a queue in a given order by changing as few priorities as possible.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fairwarp {

/// Where a job stands. The higher priority goes first, and of equal ones the lower seniority.
struct QueuePlace {
  std::int64_t priority = 0;
  std::size_t seniority = 0;
  bool is_fixed = false;

  bool is_ahead_of(const QueuePlace& other) const {
    return priority != other.priority ? priority > other.priority : seniority < other.seniority;
  }
};

struct MoveRules {
  /// Any job that is not fixed can be given any priority in this range.
  std::int64_t lowest = 1;
  std::int64_t highest = 1;
  /// A job that moves stays this far from those that it must precede or follow. It is at least 1.
  std::int64_t clearance = 1;
  /// The most room that is left around a job that moves to the very top, for later moves.
  std::int64_t stride = 0;
};

struct Move {
  /// A position in the wanted order.
  std::size_t job;
  std::int64_t priority;
};

/// The fewest moves after which the first `depth` jobs of `wanted` are in that order, and ahead of
/// all the others. There is no answer if the fixed jobs leave no room. Moves come by position, and
/// are spread over the room that there is. The cost is at most depth^2 + n log n.
///
/// With priorities {50, 90, 70, 60, 80} and a depth of 4, the first rises above 90 and the last
/// falls below 60.
std::optional<std::vector<Move>> fewest_moves(std::span<const QueuePlace> wanted, std::size_t depth,
                                              const MoveRules& rules);

}  // namespace fairwarp
