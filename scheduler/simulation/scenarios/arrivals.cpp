#include "scheduler/simulation/scenarios/arrivals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/site/association_index.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "kernels/core/random.hpp"

namespace fairwarp {
namespace {

/// Keeps the failures' random numbers apart from the jitter's.
constexpr std::uint64_t kFailureStream = std::uint64_t{1} << 32;

/// Applies `move` to the times that the job's owner chose.
template <class Move>
void move_job(JobTable& jobs, JobId job, const Move& move) {
  jobs.submit[job] = move(jobs.submit[job]);
  jobs.eligible[job] = move(jobs.eligible[job]);
  if (jobs.details_of(job).cancel == kNever) return;
  JobDetails details = jobs.details_of(job);
  details.cancel = move(details.cancel);
  jobs.set_details(job, std::move(details));
}

std::size_t first_submitted_from(const JobTable& jobs, Instant origin) {
  return std::ranges::lower_bound(jobs.submit, origin) - jobs.submit.begin();
}

}  // namespace

void jitter_arrivals(Workload& workload, Instant origin, Duration most, std::uint32_t seed) {
  struct Burst {
    Instant last_submit = Instant::min();
    Duration shift{0};
  };
  JobTable& jobs = workload.jobs;
  const AssociationTree& tree = workload.site.associations;
  const AssociationIndex names(tree);
  // Under each user's first association.
  Column<AssocId, Burst> bursts(tree.size());
  Random random(seed);
  const auto reach = static_cast<std::uint32_t>(most.count());

  for (std::size_t i = first_submitted_from(jobs, origin); i < jobs.size(); ++i) {
    const auto job = id_at<JobId>(i);
    const std::span<const AssocId> of_user = names.of_user(tree.name(jobs.assoc[job]));
    Burst& burst = bursts[of_user.empty() ? jobs.assoc[job] : of_user.front()];
    // After so long a pause no two shifts can swap the jobs on either side of it.
    if (jobs.submit[job] - 2 * most > std::exchange(burst.last_submit, jobs.submit[job])) {
      burst.shift =
          std::max(Duration{random.between(0, 2 * reach)} - most, origin - jobs.submit[job]);
    }
    const auto shifted = [&](Instant time) { return time == kNever ? time : time + burst.shift; };
    move_job(jobs, job, shifted);
    jobs.recorded_start[job] = shifted(jobs.recorded_start[job]);
  }
  jobs.sort();
}

void scale_arrivals(Workload& workload, Instant origin, double load) {
  const auto scaled = [&](Instant time) {
    if (time <= origin || time == kNever) return time;
    return origin + Duration{std::llround(static_cast<double>((time - origin).count()) / load)};
  };
  JobTable& jobs = workload.jobs;
  if (epoch_seconds(scaled(jobs.submit.back())) > kMaxSeconds) {
    const RunOption blamed{"load", fmt::to_string(load)};
    throw InputError(
        option(blamed.name, blamed.value) +
            fmt::format(" spreads the jobs past second {}; try a higher load", kMaxSeconds),
        blamed);
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const auto job = id_at<JobId>(i);
    move_job(jobs, job, scaled);
    if (jobs.recorded_start[job] >= origin) {
      jobs.recorded_start[job] = kNever;
    }
  }
  jobs.sort();

  for (Outage& outage : workload.outages) {
    const Instant begin = scaled(outage.during.begin);
    outage.during = {begin, std::max(scaled(outage.during.end), begin + Duration{1})};
  }
  for (Reservation& reservation : workload.site.reservations) {
    if (reservation.period != Duration::zero()) continue;
    reservation.made = scaled(reservation.made);
    // It gets no shorter, or its jobs would no longer fit.
    const auto [begin, end] = reservation.during;
    reservation.during = {scaled(begin), std::max(scaled(end), end - (begin - scaled(begin)))};
  }
}

void add_failures(Workload& workload, Instant origin, const NodeFailures& failures,
                  std::uint32_t seed) {
  const JobTable& jobs = workload.jobs;
  Instant horizon = origin;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    horizon = std::max(horizon, jobs.submit[id_at<JobId>(i)] + jobs.run_time[id_at<JobId>(i)]);
  }
  const std::uint32_t nodes = workload.site.nodes.size();
  const auto length = static_cast<double>((horizon - origin).count());
  const double mean_gap = static_cast<double>(failures.mtbf.count()) / nodes;
  if (length / mean_gap > kMostFailures) {
    throw InputError(
        RunOption{"failures"},
        fmt::format("that is about {:.0f} failures, and the limit is {:.0f}; the MTBF is that of "
                    "one node, so try a longer one",
                    length / mean_gap, kMostFailures));
  }

  // The nodes' Poisson processes add up to one, each of whose events hits any node.
  Random random(kFailureStream + seed);
  const auto gap = [&] { return -mean_gap * std::log(1 - random.unit()); };
  double elapsed = gap();
  while (elapsed < length) {
    const Instant begin = origin + Duration{static_cast<std::int64_t>(elapsed)};
    workload.outages.push_back({.nodes = {{NodeId{random.below(nodes)}, 1}},
                                .during = {begin, begin + failures.repair},
                                .is_down = true});
    elapsed += gap();
  }
}

}  // namespace fairwarp
