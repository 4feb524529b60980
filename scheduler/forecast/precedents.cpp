#include "scheduler/forecast/precedents.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

namespace fairwarp::forecast {
namespace {

/// Moments come from the last two weeks, or from so many last jobs if those go further back.
constexpr Duration kRecent = std::chrono::weeks{2};
constexpr std::size_t kRecentJobs = 3'000;
constexpr std::size_t kMostMoments = 1'500;
/// In the unit of Play::work.
constexpr std::uint64_t kWorkOnThePast = 150'000'000;
constexpr std::uint64_t kWorkOnAPlay = kWorkOnThePast / 32;
/// Few moments each give many precedents, and many give a few.
constexpr std::size_t kJobsOfFewMoments = 600;
constexpr std::size_t kLeastJobsOfAMoment = 2;

/// Van der Corput's sequence: any first part of it is spread evenly over [0, 1).
double evenly_spread(std::uint32_t i) {
  double share = 0;
  for (double bit = 0.5; i > 0; i /= 2, bit /= 2) share += i % 2 * bit;
  return share;
}

/// The jobs whose arrivals are the moments, in the order in which they are played.
std::vector<JobId> moments_of(const Past& past) {
  if (!past.has_starts()) return {};
  const auto time_of = [&](JobId job) { return past.jobs().eligible[job]; };
  std::span<const JobId> all = past.arrivals();
  all = {all.begin(), std::ranges::lower_bound(all, past.known_until(), {}, time_of)};
  if (const std::optional<Record>& record = past.workload().record; record && record->begin) {
    all = {std::ranges::lower_bound(all, *record->begin, {}, time_of), all.end()};
  }
  const auto lately = static_cast<std::size_t>(
      all.end() - std::ranges::lower_bound(all, past.known_until() - kRecent, {}, time_of));
  const std::size_t count = std::min(all.size(), std::max(lately, kRecentJobs));

  std::vector<JobId> moments;
  std::set<Instant> taken;
  for (std::uint32_t i = 1;
       count > 0 && i <= 2 * std::min(count, kMostMoments) && moments.size() < kMostMoments; ++i) {
    const double share = evenly_spread(i);
    const JobId job =
        all[all.size() - 1 - static_cast<std::size_t>(share * share * static_cast<double>(count))];
    if (taken.insert(time_of(job)).second) moments.push_back(job);
  }
  return moments;
}

struct PlayedMoment {
  std::vector<Precedent> precedents;
  std::uint64_t work = 0;
};

PlayedMoment play_moment(const Past& past, JobId arrival, std::size_t most_jobs,
                         std::uint32_t count, const Execution& execution) {
  const Instant at = past.jobs().eligible[arrival];
  std::vector<JobId> rows;
  Workload queue = past.queue_at(at, rows, arrival);
  // Under slurm, usage is worked out from the whole history.
  PlayedMoment played{.work = past.jobs().size() / (past.scenario().policy == "slurm" ? 1 : 32)};
  if (rows.empty()) return played;
  Player player(past, std::move(queue), execution, kWorkOnAPlay);

  std::vector<JobId> awaited;
  for (std::uint32_t i = 0; i < rows.size(); ++i) {
    const bool is_held = player.jobs().details_of(JobId{i}).hold != Hold::kNone;
    if (player.runs(JobId{i}) || is_held || player.jobs().eligible[JobId{i}] > at) continue;
    awaited.push_back(JobId{i});
    if (rows[i] == arrival) std::swap(awaited.front(), awaited.back());
  }
  Random random(index(arrival));
  for (std::uint32_t i = 1; i < std::min(awaited.size(), most_jobs); ++i) {
    std::swap(awaited[i],
              awaited[random.between(i, static_cast<std::uint32_t>(awaited.size() - 1))]);
  }
  awaited.resize(std::min(awaited.size(), most_jobs));

  Play by_limits = player.by_limits(awaited);
  played.work += by_limits.work;
  leave_out_stuck(awaited, by_limits);
  player.draw(count, index(arrival));
  std::vector<Play> plays;
  for (std::uint32_t play = 0; play < count; ++play) {
    played.work += plays.emplace_back(player.as_drawn(play, awaited)).work;
  }
  std::vector<Prospect> prospects = prospects_of(past, player, awaited, plays);
  for (std::size_t i = 0; i < awaited.size(); ++i) {
    if (prospects[i].levels.empty()) continue;
    const JobId row = rows[index(awaited[i])];
    played.precedents.push_back({std::move(prospects[i]), past.start(row),
                                 std::min(past.end(row), past.known_until()), by_limits.starts[i]});
  }
  return played;
}

}  // namespace

std::vector<Precedent> find_precedents(const Past& past, std::uint32_t plays,
                                       const Execution& execution, Workers& workers) {
  const std::vector<JobId> moments = moments_of(past);
  std::vector<Precedent> precedents;
  std::uint64_t work = 0;
  for (std::size_t done = 0; done < moments.size() && work < kWorkOnThePast;) {
    // The batches double while the work allows it, whatever the number of threads.
    const std::size_t affordable =
        done == 0 ? 2 : std::min<std::size_t>(done, (kWorkOnThePast - work) * done / (work + 1));
    std::vector<PlayedMoment> batch(std::min(affordable, moments.size() - done));
    if (batch.empty()) break;
    const std::size_t most_jobs =
        std::max(kLeastJobsOfAMoment, kJobsOfFewMoments / (done + batch.size()));
    workers.run(batch.size(), [&](std::size_t i) {
      batch[i] = play_moment(past, moments[done + i], most_jobs, plays, execution);
    });
    for (PlayedMoment& played : batch) {
      work += played.work;
      std::ranges::move(played.precedents, std::back_inserter(precedents));
    }
    done += batch.size();
  }
  return precedents;
}

}  // namespace fairwarp::forecast
