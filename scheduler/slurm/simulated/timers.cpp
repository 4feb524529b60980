#include "scheduler/slurm/simulated/timers.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/slurm/priority/queue.hpp"

namespace fairwarp::slurm {

Timers::Timers(const Config& config, const Site& site)
    : config_(config),
      request_lag_(site.has_shown_settings ? 1 : 0),
      defers_ends_(config.defer || (site.has_shown_settings && site.setting("Epilog").empty())) {
  if (const std::optional<Instant> pass = site.last_priority_pass)
    period_shift_ = *pass - round_down(*pass, config.calc_period);
}

void Timers::request_pass(Instant now) {
  wake();
  if (delayed_pass_ != kNever) return;
  const Instant last = std::max(last_delayed_pass_, round_down(now, config_.sched_interval));
  const Instant wanted = std::max(now + request_lag_, last + config_.batch_sched_delay);
  // A timer pass that comes first serves the request.
  delayed_pass_ = std::min(wanted, round_up(now + request_lag_, config_.sched_interval));
}

std::size_t Timers::main_pass_depth(Instant now, bool has_freed_nodes) {
  if (has_freed_nodes) defers_ends_ ? request_pass(now) : wake();
  const bool is_delayed_pass = delayed_pass_ == now;
  if (is_delayed_pass) last_delayed_pass_ = std::exchange(delayed_pass_, kNever);

  if (is_due(now, config_.sched_interval) && !rests()) return kWholeQueue;
  // Slurm's depth limit admits one entry more than its value.
  const std::size_t depth = std::size_t{config_.default_queue_depth} + 1;
  return is_delayed_pass || (has_freed_nodes && !defers_ends_) ? depth : 0;
}

bool Timers::starts_backfill(Instant now) const {
  return config_.backfills() && is_due(now, config_.bf_interval) && !rests();
}

void Timers::note_idle(Instant now, std::size_t main_pass_depth) {
  backfill_rests_ |= starts_backfill(now);
  main_rests_ |= main_pass_depth == kWholeQueue;
}

Instant Timers::next(Instant now, bool wants_passes) const {
  const auto after = [now](Duration step) { return round_down(now, step) + step; };
  const Duration period = config_.calc_period;
  Instant next =
      std::min(round_down(now + period - period_shift_, period) + period_shift_, delayed_pass_);
  if (!wants_passes || rests()) return next;
  next = std::min(next, after(config_.sched_interval));
  return config_.backfills() ? std::min(next, after(config_.bf_interval)) : next;
}

}  // namespace fairwarp::slurm
