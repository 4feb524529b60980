#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "scheduler/maui/queue.hpp"
#include "scheduler/slots/slot_map.hpp"

namespace fairwarp::maui {

/// Decides which waiting jobs are Idle, and which are Blocked and why.
class NodeSelection {
 public:
  /// All of these outlive it.
  NodeSelection(const Settings& settings, const Credentials& credentials, const Site& site,
                IdleJobs& queue);

  /// To be called whenever there are more credentials.
  void take_credentials();

  /// What the running jobs hold. The policy keeps it.
  Throttle& active() { return active_; }
  const Throttle& active() const { return active_; }
  /// Whether screen() needs the usage.
  bool has_caps() const { return has_caps_; }
  bool has_idle_limits() const { return idle_hard_.has_limits(); }
  /// If not, every job is Idle, but for a negative priority or a deferral that has yet to end.
  bool may_block() const { return has_rules_ || in_service_; }

  /// Returns whether the nodes in service are others than at the last call.
  bool note_outages(const SlotMap& machine);

  /// The checks that need no priority. `previous` is the time of the iteration before this one,
  /// whether or not it was skipped.
  void screen(std::span<const double> usage, Instant now, Instant previous);
  /// The others. Leaves the jobs that can start; sorted, if there are limits on idle jobs.
  void admit(std::vector<Rank>& ranks);

  /// Whether those two could come out otherwise when nothing but time has passed.
  bool is_restless() const { return is_restless_; }
  /// Whether a job's wait counts from nothing again after an iteration in that standing.
  bool restarts_clock(Standing standing) const;

 private:
  Standing standing_of(Waiting& job, std::span<const double> usage, Instant now);
  bool is_deferred(Waiting& job, Instant now);
  bool breaks(const Throttle& throttle, Strictness level, Waiting& job, Instant now = {});
  bool breaks_cap(Waiting& job, std::span<const double> usage) const;

  const Settings& settings_;
  const Credentials& credentials_;
  const Site& site_;
  IdleJobs& queue_;
  Throttle active_;
  Throttle idle_soft_;
  Throttle idle_hard_;
  bool has_caps_ = false;
  bool has_rules_ = false;
  bool is_restless_ = false;
  /// Whether every standing is kIdle.
  bool is_clear_ = true;

  NodeSet all_up_;
  /// The machine without its jobs, while it has an outage.
  std::optional<SlotMap> in_service_;
  absl::flat_hash_map<const SlotNeeds*, bool> fits_in_service_;
};

}  // namespace fairwarp::maui
