#include "scheduler/slurm/backfill/whole_nodes/run_horizon.hpp"

#include <algorithm>

namespace fairwarp::slurm {

void RunHorizon::reset(Instant now, QueueCursor& queue, bool counts_each_once) {
  now_ = now;
  queue_ = open(queue, config_);
  sure_.clear();
  sure_passed_ = unsure_tested_ = 0;
  idle_changes_ = map_.idle_changes();

  const auto all_idle = [&](Instant /*through*/) { return machine_.idle_count(); };
  pull_in(all_idle);
  if (end() <= config_.bf_max_job_test || !counts_each_once) return;
  find_sure_tests();
  pull_in(all_idle);
}

void RunHorizon::follow_map() {
  if (std::exchange(idle_changes_, map_.idle_changes()) != map_.idle_changes()) pull_in();
}

void RunHorizon::tested(std::size_t position) {
  while (sure_passed_ < sure_.size() && sure_[sure_passed_] < position) ++sure_passed_;
  if (sure_passed_ >= sure_.size() || sure_[sure_passed_] == position) return;
  if (sure_.size() + ++unsure_tested_ > config_.bf_max_job_test) sure_.pop_back();
  if (!sure_.empty() && sure_.back() + 1 < end()) pull_in();
}

/// Time limits are whole minutes. If the grid is too, the same running jobs outlast each limit
/// until the present minute is over.
Instant RunHorizon::repeats_until() const {
  constexpr Duration kMinute{60};
  if (sure_.empty()) return kNever;
  return config_.bf_resolution % kMinute == Duration::zero() ? round_down(now_, kMinute) + kMinute
                                                             : now_;
}

void RunHorizon::find_sure_tests() {
  const std::span<const Machine::Held> held = machine_.held();
  held_from_.resize(held.size() + 1);
  held_from_.back() = 0;
  for (std::size_t i = held.size(); i-- > 0;)
    held_from_[i] = held_from_[i + 1] + held[i].nodes.count;

  std::uint64_t nodes_so_far = 0;
  Duration limit{0};
  std::uint32_t outlasting_nodes = 0;
  const std::size_t depth = std::min(end(), queue_.size());
  for (std::size_t i = 0; i < depth && sure_.size() < config_.bf_max_job_test; ++i) {
    const Entry& job = queue_[i];
    if (std::exchange(limit, job.time_limit) != job.time_limit) {
      const Instant step_after = round_up(now_ + limit + Duration{1}, config_.bf_resolution);
      const auto outlasting =
          std::ranges::lower_bound(held, step_after, {}, &Machine::Held::expected_end);
      outlasting_nodes = held_from_[outlasting - held.begin()];
    }
    nodes_so_far += job.nodes;
    if (nodes_so_far <= machine_.nodes() || job.nodes <= outlasting_nodes) sure_.push_back(i);
  }
}

template <class IdleThrough>
void RunHorizon::pull_in(IdleThrough idle_through) {
  if (!sure_.empty() && sure_.size() + unsure_tested_ >= config_.bf_max_job_test) {
    pull_in_to(sure_.back() + 1);
  }
  // Neighbours in the queue often have the same duration, and then share one count of idle nodes.
  Duration duration{0};
  std::uint32_t idle = 0;
  pull_in_to_last(queue_, [&](const Entry& job) {
    if (job.nodes > machine_.idle_count()) return false;
    if (job.duration() != duration) idle = idle_through(now_ + (duration = job.duration()));
    return job.nodes <= idle;
  });
}

void RunHorizon::pull_in() {
  pull_in([&](Instant through) {
    idle_.begin({map_.window().begin, through + Duration{1}}, 0);
    idle_.take_through(Instant::min());
    return idle_.count();
  });
}

}  // namespace fairwarp::slurm
