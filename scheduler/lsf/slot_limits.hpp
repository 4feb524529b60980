#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "host/site/nodes.hpp"
#include "scheduler/lsf/holding.hpp"
#include "scheduler/lsf/obstacle.hpp"
#include "scheduler/lsf/shares/membership.hpp"

namespace fairwarp::lsf {

enum class SlotCounterId : std::uint32_t {};

/// The limits on one user's jobs in one queue. Where none is set, nothing is counted.
struct Caps {
  struct InAll {
    SlotCounterId counter;
    std::uint32_t slots;
    Obstacle obstacle;
  };
  struct OnEachHost {
    SlotCounterId counter;
    std::uint32_t slots = kUnlimitedCount;
    std::optional<double> per_processor;
    /// Whether the host's JL/U holds.
    bool is_hosts_own = false;
  };

  std::vector<InAll> in_all;
  std::vector<OnEachHost> on_each_host;
};

/// The slots that running jobs hold and pending ones reserve, against every limit but MXJ.
class SlotLimits {
 public:
  /// The rules and the nodes must outlive this object.
  SlotLimits(const LsfRules& rules, const Nodes& nodes);

  Caps caps_of(const QueueRules& queue, const Identity& user);

  /// The first limit that so many more slots would break, or null.
  const Caps::InAll* broken_by(const Caps& caps, std::uint32_t slots) const;
  std::uint64_t in_use(const Caps::InAll& cap) const { return totals_[cap.counter]; }
  /// How many more a host may give; with `is_idle`, if nothing were counted there.
  std::uint32_t room_on(const Caps& caps, NodeId host, bool is_idle) const;

  void add(const Caps& caps, const Holding& holding) { count(caps, holding, 1); }
  void remove(const Caps& caps, const Holding& holding) { count(caps, holding, -1); }

 private:
  SlotCounterId counter(Obstacle kind, std::string_view queue, std::string_view owner);
  UserSlotLimits own_limits(const Identity& user) const;
  void count(const Caps& caps, const Holding& holding, std::int64_t sign);

  const LsfRules& rules_;
  const Nodes& nodes_;
  /// JL/U, or empty if no host has one.
  Column<NodeId, std::uint32_t> per_user_;
  std::map<std::tuple<Obstacle, std::string, std::string>, SlotCounterId> counters_;
  Column<SlotCounterId, std::uint64_t> totals_;
  absl::flat_hash_map<std::pair<SlotCounterId, NodeId>, std::uint32_t> on_hosts_;
};

}  // namespace fairwarp::lsf
