#include "host/workload/history/like_jobs.hpp"

#include <algorithm>
#include <map>
#include <string_view>

namespace fairwarp {

LikeJobs::LikeJobs(const History& history) {
  const auto needs_guess = [](const HistoryJob& job) { return !job.has_run && !job.is_planned; };
  if (std::ranges::none_of(history.jobs, needs_guess)) return;

  std::map<std::string_view, std::int64_t> users;
  for (const JobOwner& owner : history.owners) {
    users_.push_back(users.try_emplace(owner.user, std::ssize(users)).first->second);
  }
  std::map<std::tuple<std::string_view, std::uint32_t, bool>, std::int64_t> requests;
  for (const Demand& demand : history.demands) {
    const auto asked = std::tuple(std::string_view(demand.partition), demand.size.cpus,
                                  asks_for_devices(demand.size));
    requests_.push_back(requests.try_emplace(asked, std::ssize(requests)).first->second);
  }

  for (const HistoryJob& job : history.jobs) {
    if (!needs_guess(job)) continue;
    for (const Likeness& likeness : likenesses_of(job)) runs_.try_emplace(likeness);
  }
  // One that still ran would have gone on, so it serves only if none has ended.
  const auto has_ended = [](const HistoryJob& job) {
    return job.has_run && job.state != SacctState::kRunning;
  };
  const bool needs_end = std::ranges::any_of(history.jobs, has_ended);
  for (const HistoryJob& job : history.jobs) {
    if (needs_end ? !has_ended(job) : !job.has_run) continue;
    for (const Likeness& likeness : likenesses_of(job)) {
      const auto runs = runs_.find(likeness);
      if (runs == runs_.end()) continue;
      ++runs->second.count;
      runs->second.seconds += job.times.elapsed;
    }
  }
}

std::array<LikeJobs::Likeness, 5> LikeJobs::likenesses_of(const HistoryJob& job) const {
  const std::int64_t user = users_[job.owner];
  const std::int64_t limit = job.limit == HistoryJob::Limit::kGiven ? job.limit_seconds : 0;
  return {{{user, requests_[job.demand], limit},
           {user, -1, limit},
           {user, -1, -1},
           {-1, -1, limit},
           {-1, -1, -1}}};
}

std::optional<Duration> LikeJobs::run_time_for(const HistoryJob& job) const {
  for (const Likeness& likeness : likenesses_of(job)) {
    const Runs& runs = runs_.at(likeness);
    if (runs.count > 0) return Duration{runs.seconds / runs.count};
  }
  return std::nullopt;
}

}  // namespace fairwarp
