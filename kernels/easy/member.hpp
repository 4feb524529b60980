#pragma once

// One member of an ensemble from its first arrival to its last end, on a core or on a warp.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/arithmetic/slowdown.hpp"
#include "kernels/easy/step.hpp"

namespace fairwarp::easy {

/// The arrays of an Ensemble, on the host or on the device.
struct EnsembleView {
  const EnsembleJob* jobs;
  const Instruction* programs;
  const std::size_t* input_begins;
  const double* input_values;
};

struct alignas(16) RunningJob {
  Instant end;
  /// How many jobs started before it.
  std::uint32_t sequence;
  std::uint32_t nodes;
  /// When it reaches its limit.
  Instant expiry;
  double slowdown;
};

/// The Cluster of a member's Step. Each back end keeps the `Running` jobs in its own way:
///
/// | add(job)             | Takes a RunningJob                                                  |
/// | next_end()           | The earliest end, or kNever                                         |
/// | take_next()          | Of the jobs that end then, the first to start. It has no nodes if   |
/// |                      | release_expired() has taken them                                    |
/// | release_expired(now) | As in Step                                                          |
/// | first_to_free(nodes) | As in Expiries                                                      |
template <class Team, class Running>
class MemberCluster {
 public:
  /// `schedule` may be null.
  FAIRWARP_HOST_DEVICE MemberCluster(const Team& team, Running& running,
                                     const EnsembleView& ensemble, const Member& member,
                                     ScheduledJob* schedule)
      : team_(team),
        running_(running),
        ensemble_(ensemble),
        member_(member),
        schedule_(schedule),
        arriving_(index(member.first)) {
    find_arrival();
  }

  /// That of the next arrival or end, or kNever after the last.
  FAIRWARP_HOST_DEVICE Instant next_second() const {
    return std::min(next_arrival_, running_.next_end());
  }
  FAIRWARP_HOST_DEVICE const MemberFigures& figures() const { return figures_; }

  FAIRWARP_HOST_DEVICE EasyJob job(JobId id) const {
    return static_cast<const EasyJob&>(ensemble_.jobs[index(id)]);
  }
  FAIRWARP_HOST_DEVICE double input(std::uint32_t k, JobId id) const {
    return ensemble_.input_values[ensemble_.input_begins[member_.first_input + k] + own_index(id)];
  }

  FAIRWARP_HOST_DEVICE void start(JobId id, Instant now) {
    const EnsembleJob& job = ensemble_.jobs[index(id)];
    const Duration run = std::clamp(job.cancel - now, Duration{1}, Duration{job.run_s});
    figures_.node_seconds += job.nodes * static_cast<std::uint64_t>(run.count());
    double slowdown = 0;
    if (!job.was_running || now != job.arrival) {
      const Duration wait = now - job.submit;
      ++figures_.measured_jobs;
      figures_.total_wait += wait;
      figures_.longest_wait = std::max(figures_.longest_wait, wait);
      slowdown = bounded_slowdown(wait, run);
    }
    if (schedule_ != nullptr) {
      for (const auto only : team_.share(figures_.jobs, figures_.jobs + 1)) {
        schedule_[only] = {now, own_index(id)};
      }
    }
    running_.add({now + run, figures_.jobs++, job.nodes, now + job.limit, slowdown});
  }

  FAIRWARP_HOST_DEVICE Expiry first_to_free(std::uint32_t nodes) const {
    return running_.first_to_free(nodes);
  }
  FAIRWARP_HOST_DEVICE std::uint32_t release_expired(Instant now) {
    return has_end(now) ? running_.release_expired(now) : 0;
  }

  FAIRWARP_HOST_DEVICE bool has_arrival(Instant now) const { return next_arrival_ == now; }
  FAIRWARP_HOST_DEVICE JobId take_arrival() {
    const JobId id{arriving_++};
    find_arrival();
    return id;
  }

  FAIRWARP_HOST_DEVICE bool has_end(Instant now) const { return running_.next_end() == now; }
  FAIRWARP_HOST_DEVICE std::uint32_t take_end(Instant now) {
    const RunningJob ended = running_.take_next();
    figures_.total_slowdown += ended.slowdown;
    figures_.last_end = now;
    return ended.nodes;
  }

 private:
  FAIRWARP_HOST_DEVICE std::uint32_t own_index(JobId id) const {
    return index(id) - index(member_.first);
  }

  FAIRWARP_HOST_DEVICE void find_arrival() {
    for (; own_index(JobId{arriving_}) < member_.jobs; ++arriving_) {
      next_arrival_ = ensemble_.jobs[arriving_].arrival;
      if (ensemble_.jobs[arriving_].nodes <= member_.nodes) return;
    }
    next_arrival_ = Instant{kNever};
  }

  const Team& team_;
  Running& running_;
  const EnsembleView& ensemble_;
  const Member& member_;
  ScheduledJob* schedule_;
  std::uint32_t arriving_;
  Instant next_arrival_;
  MemberFigures figures_{.is_valid = 1};
};

template <class Team, class Running>
FAIRWARP_HOST_DEVICE MemberFigures run_member(Team& team, Running& running,
                                              const EnsembleView& ensemble, const Member& member,
                                              ScheduledJob* schedule) {
  using Cluster = MemberCluster<Team, Running>;
  Cluster cluster(team, running, ensemble, member, schedule);
  Step<Team, Cluster> step(team, cluster,
                           {ensemble.programs + member.first_instruction, member.instructions},
                           member.order, member.nodes, member.backfills);
  while (cluster.next_second() != Instant{kNever}) {
    step.run_second(cluster.next_second());
    if (team.has_given_up()) return {};
  }
  return cluster.figures();
}

}  // namespace fairwarp::easy
