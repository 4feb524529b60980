#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "kernels/core/notify.hpp"
#include "scheduler/lsf/holding.hpp"
#include "scheduler/lsf/slot_limits.hpp"

namespace fairwarp::lsf {

/// Reserved slots that a job may backfill, by host.
using Spare = std::map<NodeId, std::uint32_t>;

/// What a job wants of the hosts.
struct HostSearch {
  /// How much of the present is left out of account. Each includes those before it.
  enum class Ignoring : std::uint8_t { kNothing, kRest, kHostLimits, kJobs, kOutages };

  const SlotNeeds& needs;
  /// The job takes only hosts that are both allowed and suitable.
  const NodeSet& allowed;
  const NodeSet& suitable;
  const Caps& caps;
  /// What it has already, or null.
  const Holding* held = nullptr;
  const Spare* spare = nullptr;
  Ignoring ignoring = Ignoring::kNothing;
};

/// Finds slots, on the lowest-numbered hosts that have some. LSF goes by their live load instead.
class Hosts {
 public:
  /// All outlive it. Where MXJ is below a host's CPUs, it takes the rest from `slots` for good.
  Hosts(const LsfRules& rules, const Nodes& nodes, SlotMap& slots, const SlotLimits& limits,
        const Notify& notify);

  /// Replaces `found` with as much of what the job lacks as there is. Returns whether that is all.
  /// With HostSearch::held or HostSearch::spare, each part has one host.
  bool gather(const HostSearch& search, Holding& found) const;

  /// JOB_ACCEPT_INTERVAL: they take no job until then.
  void rest(const Holding& holding, Instant until);
  void wake(Instant now);
  /// Or kNever.
  Instant next_waking() const { return wakings_.empty() ? kNever : wakings_.top().first; }

 private:
  std::uint64_t offered(const HostSearch& search, std::size_t word) const;
  std::uint32_t room_on(const HostSearch& search, NodeId host) const;

  const SlotMap& slots_;
  const SlotLimits& limits_;
  Column<NodeId, std::uint32_t> usable_;
  NodeSet up_;
  NodeSet awake_;
  /// How many more wakings than one each host has ahead of it, where it has any.
  std::map<NodeId, std::uint32_t> further_rests_;
  using Waking = std::pair<Instant, NodeRun>;
  std::priority_queue<Waking, std::vector<Waking>, std::greater<>> wakings_;
};

}  // namespace fairwarp::lsf
