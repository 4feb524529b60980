#pragma once

// One member of an ensemble from its first arrival to its last end, on a core or on a warp.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/arithmetic/slowdown.hpp"
#include "kernels/easy/meter.hpp"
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
  JobId id;
  std::uint32_t run_s;
};

/// How far a member has come.
struct Progress {
  /// The id of the first job that has not arrived.
  std::uint32_t arriving = 0;
  std::uint32_t started = 0;
  /// Of the jobs that have ended.
  MemberFigures figures{.is_valid = 1};
};

/// The Cluster of a member's Step. Each back end keeps the `Running` jobs in its own way:
///
/// | add(job)             | Takes a RunningJob                                                  |
/// | next_end()           | The earliest end, or kNever                                         |
/// | take_next()          | Of the jobs that end then, the first to start. It has no nodes if   |
/// |                      | release_expired() has taken them                                    |
/// | release_expired(now) | As in Step                                                          |
/// | first_to_free(nodes) | As in Expiries                                                      |
template <class Team, class Running, class Meter>
class MemberCluster {
 public:
  static constexpr bool kHasFairshare = Meter::kHasFairshare;

  /// `schedule` may be null.
  FAIRWARP_HOST_DEVICE MemberCluster(const Team& team, Running& running, Meter& meter,
                                     const EnsembleView& ensemble, const Member& member,
                                     const Progress& progress, ScheduledJob* schedule)
      : team_(team),
        running_(running),
        meter_(meter),
        ensemble_(ensemble),
        member_(member),
        schedule_(schedule),
        progress_(progress) {
    find_arrival();
  }

  /// That of the next arrival or end, or kNever after the last.
  FAIRWARP_HOST_DEVICE Instant next_second() const {
    return std::min(next_arrival_, running_.next_end());
  }
  FAIRWARP_HOST_DEVICE const Progress& progress() const { return progress_; }

  FAIRWARP_HOST_DEVICE EasyJob job(JobId id) const {
    return static_cast<const EasyJob&>(ensemble_.jobs[index(id)]);
  }
  FAIRWARP_HOST_DEVICE double input(std::uint32_t k, JobId id) const {
    return ensemble_.input_values[ensemble_.input_begins[member_.first_input + k] + own_index(id)];
  }

  FAIRWARP_HOST_DEVICE void rank_users(Instant now) { meter_.rank_users(now); }
  FAIRWARP_HOST_DEVICE double fairshare(JobId id) const {
    return meter_.fairshare(ensemble_.jobs[index(id)].owner);
  }

  FAIRWARP_HOST_DEVICE void start(JobId id, Instant now) {
    const EnsembleJob& job = ensemble_.jobs[index(id)];
    const Duration run = std::clamp(job.cancel - now, Duration{1}, Duration{job.run_s});
    if (schedule_ != nullptr) {
      for (const auto only : team_.share(progress_.started, progress_.started + 1)) {
        schedule_[only] = {now, own_index(id)};
      }
    }
    meter_.add_nodes(job.owner, job.nodes, now);
    running_.add({now + run, progress_.started++, job.nodes, now + job.limit, id,
                  static_cast<std::uint32_t>(run.count())});
  }

  FAIRWARP_HOST_DEVICE Expiry first_to_free(std::uint32_t nodes) const {
    return running_.first_to_free(nodes);
  }
  FAIRWARP_HOST_DEVICE std::uint32_t release_expired(Instant now) {
    return has_end(now) ? running_.release_expired(now) : 0;
  }

  FAIRWARP_HOST_DEVICE bool has_arrival(Instant now) const { return next_arrival_ == now; }
  FAIRWARP_HOST_DEVICE JobId take_arrival() {
    const JobId id{progress_.arriving++};
    find_arrival();
    return id;
  }

  FAIRWARP_HOST_DEVICE bool has_end(Instant now) const { return running_.next_end() == now; }
  FAIRWARP_HOST_DEVICE std::uint32_t take_end(Instant now) {
    const RunningJob ended = running_.take_next();
    const EnsembleJob& job = ensemble_.jobs[index(ended.id)];
    meter_.add_nodes(job.owner, -static_cast<double>(job.nodes), now);
    MemberFigures& figures = progress_.figures;
    ++figures.jobs;
    figures.node_seconds += std::uint64_t{job.nodes} * ended.run_s;
    figures.last_end = now;
    const Duration run{ended.run_s};
    if (!job.was_running || now - run != job.arrival) {
      const Duration wait = now - run - job.submit;
      ++figures.measured_jobs;
      figures.total_wait += wait;
      figures.longest_wait = std::max(figures.longest_wait, wait);
      figures.total_slowdown += bounded_slowdown(wait, run);
    }
    return ended.nodes;
  }

 private:
  FAIRWARP_HOST_DEVICE std::uint32_t own_index(JobId id) const {
    return index(id) - index(member_.first);
  }

  FAIRWARP_HOST_DEVICE void find_arrival() {
    for (; own_index(JobId{progress_.arriving}) < member_.jobs; ++progress_.arriving) {
      next_arrival_ = ensemble_.jobs[progress_.arriving].arrival;
      if (ensemble_.jobs[progress_.arriving].nodes <= member_.nodes) return;
    }
    next_arrival_ = Instant{kNever};
  }

  const Team& team_;
  Running& running_;
  Meter& meter_;
  const EnsembleView& ensemble_;
  const Member& member_;
  ScheduledJob* schedule_;
  Progress progress_;
  Instant next_arrival_;
};

template <class Team, class Running, class Meter>
FAIRWARP_HOST_DEVICE MemberFigures run_member(Team& team, Running& running, Meter meter,
                                              const EnsembleView& ensemble, const Member& member,
                                              ScheduledJob* schedule) {
  using Cluster = MemberCluster<Team, Running, Meter>;
  Cluster cluster(team, running, meter, ensemble, member, {index(member.first)}, schedule);
  Step<Team, Cluster> step(team, cluster,
                           {ensemble.programs + member.first_instruction, member.instructions},
                           member.order, member.backfills, {.free = member.nodes});
  while (cluster.next_second() != Instant{kNever}) {
    step.run_second(cluster.next_second());
    if (team.has_given_up()) return {};
  }
  return cluster.progress().figures;
}

}  // namespace fairwarp::easy
