#pragma once

#include <cstddef>

#include "host/site/site.hpp"
#include "scheduler/slurm/config/config.hpp"

namespace fairwarp::slurm {

/// When a controller's passes fall due. Timers fall on multiples of their periods, and the
/// priority passes in step with one that is known.
///
/// While no job runs, and both schedulers have been through the queue in vain, they rest until
/// something changes. That is a rule of the model, on every back end: it lets a run with jobs that
/// can never start come to an end.
class Timers {
 public:
  Timers(const Config& config, const Site& site);

  /// Asks for a main pass, once batch_sched_delay has gone by since the last timer or delayed pass.
  void request_pass(Instant now);
  void wake() { main_rests_ = backfill_rests_ = false; }

  bool ends_period(Instant now) const { return is_due(now - period_shift_, config_.calc_period); }
  /// How deep the main scheduler goes in this second; 0 if it does not run. Call it once.
  std::size_t main_pass_depth(Instant now, bool has_freed_nodes);
  bool starts_backfill(Instant now) const;

  /// Call it after the passes of a second that leaves the machine idle.
  void note_idle(Instant now, std::size_t main_pass_depth);
  bool rests() const { return main_rests_ && (backfill_rests_ || !config_.backfills()); }

  /// The next second with a timer. Without `wants_passes` the schedulers' own do not count.
  Instant next(Instant now, bool wants_passes) const;

 private:
  static bool is_due(Instant now, Duration period) { return round_down(now, period) == now; }

  const Config& config_;
  Duration period_shift_{};
  /// A real controller looks for requests once a second.
  Duration request_lag_;
  /// Only the message at the end of an Epilog sets off a pass at once.
  bool defers_ends_;
  Instant delayed_pass_ = kNever;
  Instant last_delayed_pass_{};
  bool main_rests_ = false;
  bool backfill_rests_ = false;
};

}  // namespace fairwarp::slurm
