#include "scheduler/forecast/correction.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

namespace fairwarp::forecast {
namespace {

// These and the weights of the traits were chosen on three production logs, as docs/validation.md
// says. The result changes little if one is halved or doubled.
constexpr std::size_t kNeighbours = 30;
/// The jobs of one moment tend to be off together.
constexpr int kNeighboursOfOneMoment = 5;
constexpr float kOtherPerson = 1;
constexpr float kOtherPartition = 1.5;
constexpr float kOtherQos = 0.5;
constexpr float kStaleness = 0.15F;
/// Up to this difference in level, a neighbour's real wait is trusted for a part of it.
constexpr float kLikeLevels = 2;
constexpr float kTrustedPart = 0.45F;
/// The plays' own starts count as this many of the nearest neighbour, and more where that is far.
constexpr float kOwnWeight = 0.6F;
constexpr float kFarNeighbour = 4;

constexpr double kLevelOffset = 600;
constexpr std::size_t kMostTested = 200;
/// Ranges are widened in steps if at least so many were tested, and held less than this part.
constexpr std::size_t kLeastTested = 20;
constexpr double kTooFewHeld = 0.72;
constexpr double kWideningStep = 0.25;
constexpr double kMostWidening = 3;

float level_of(Duration wait) {
  return static_cast<float>(
      std::log(kLevelOffset + static_cast<double>(std::max<std::int64_t>(wait.count(), 0))));
}

Duration wait_of(double level) {
  return Duration{std::llround(std::clamp(std::exp(level) - kLevelOffset, 0.0, 1e9))};
}

float log_of(std::size_t count) {
  return std::log1p(static_cast<float>(count));
}

/// A level that the job may have, or one that it will at least have.
struct Vote {
  float level;
  bool is_bound;
  float weight;
};

float distance(const Prospect& a, const Prospect& b) {
  float sum = (a.person != b.person ? kOtherPerson : 0) +
              (a.partition != b.partition ? kOtherPartition : 0) +
              (a.qos != b.qos ? kOtherQos : 0) +
              kStaleness * std::log1p(static_cast<float>((a.at - b.at).count()) / 3'600);
  for (std::size_t i = 0; i < a.traits.size(); ++i) sum += std::abs(a.traits[i] - b.traits[i]);
  return sum;
}

struct Neighbour {
  float distance;
  const Precedent* precedent;

  auto operator<=>(const Neighbour&) const = default;
};

/// The nearest first.
std::vector<Neighbour> neighbours_of(const Prospect& prospect,
                                     std::span<const Precedent> precedents) {
  std::vector<Neighbour> all;
  all.reserve(precedents.size());
  for (const Precedent& each : precedents) {
    if (each.at < prospect.at) all.push_back({distance(prospect, each), &each});
  }
  const auto near =
      all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), kNeighbours * kNeighboursOfOneMoment);
  std::ranges::nth_element(all, near);
  all.erase(near, all.end());
  std::ranges::sort(all);
  absl::flat_hash_map<std::int64_t, int> taken;
  std::erase_if(all, [&](const Neighbour& each) {
    return ++taken[epoch_seconds(each.precedent->at)] > kNeighboursOfOneMoment;
  });
  all.resize(std::min(all.size(), kNeighbours));
  return all;
}

std::vector<Vote> votes_on(const Prospect& prospect, std::span<const Neighbour> neighbours) {
  std::vector<Vote> votes;
  const float nearest = neighbours.empty() ? 0 : neighbours.front().distance;
  for (const auto& [far, past] : neighbours) {
    const bool has_started = past->start <= prospect.at;
    const Instant until = has_started ? past->start : std::min(past->waited_until, prospect.at);
    const float apart = prospect.level - past->level;
    votes.push_back(
        {level_of(until - past->from) + apart -
             kTrustedPart * std::clamp(apart, -kLikeLevels, kLikeLevels),
         !has_started,
         std::exp(-2 * (far - nearest) / (neighbours.back().distance - nearest + 1e-6F))});
  }
  const float own = kOwnWeight * std::max(1.0F, 1 + nearest - kFarNeighbour) /
                    static_cast<float>(prospect.levels.size());
  for (const float level : prospect.levels) votes.push_back({level, false, own});
  return votes;
}

Duration median_of(std::vector<Duration>& errors) {
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  return *middle;
}

Duration mean_of(std::span<const Duration> errors) {
  return std::reduce(errors.begin(), errors.end()) / std::ssize(errors);
}

}  // namespace

std::vector<Prospect> prospects_of(const Past& past, const Player& player,
                                   std::span<const JobId> awaited, std::span<const Play> plays) {
  const JobTable& jobs = player.jobs();
  const Instant now = player.now();
  struct Jobs {
    std::size_t running = 0;
    std::size_t waiting = 0;
  };
  absl::flat_hash_map<Person, Jobs> of_person;
  std::size_t waiting = 0;
  Duration since_a_start = std::chrono::days{1};
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    Jobs& own = of_person[past.person(jobs.assoc[JobId{i}])];
    const bool runs = player.runs(JobId{i});
    ++(runs ? own.running : own.waiting);
    waiting += runs ? 0 : 1;
    if (runs) since_a_start = std::min(since_a_start, now - jobs.recorded_start[JobId{i}]);
  }

  std::vector<Prospect> prospects;
  for (std::size_t i = 0; i < awaited.size(); ++i) {
    const JobId job = awaited[i];
    const Request& request = player.site().requests[jobs.request[job]];
    Prospect& own = prospects.emplace_back(
        Prospect{now, std::max(now, jobs.eligible[job]), past.person(jobs.assoc[job]),
                 request.partitions.front(), request.qos.front()});
    for (const Play& play : plays) {
      if (play.starts[i] != kNever) own.levels.push_back(level_of(play.starts[i] - own.from));
    }
    if (own.levels.empty()) continue;
    own.level =
        std::reduce(own.levels.begin(), own.levels.end()) / static_cast<float>(own.levels.size());
    // Jobs that the plays start at once, but that still wait, show a rule or a fault that they
    // lack.
    const bool is_at_once = plays.front().starts[i] <= now + Play::kAtOnce;
    own.traits = {0.55F * own.level,
                  0.5F * std::log(static_cast<float>(std::max(jobs.procs[job], 1U))),
                  0.5F * level_of(jobs.time_limit[job]),
                  1.0F * level_of(now - jobs.eligible[job]),
                  0.25F * level_of(past.last_wait(own.person, now)),
                  0.5F * log_of(of_person[own.person].waiting - 1),
                  0.25F * log_of(of_person[own.person].running),
                  0.5F * log_of(waiting - 1),
                  0.5F * log_of(plays.front().started_at_once - (is_at_once ? 1 : 0)),
                  0.3F * level_of(since_a_start)};
  }
  return prospects;
}

StartRange corrected_range(const Prospect& prospect, std::span<const Precedent> precedents) {
  if (prospect.levels.empty()) return {};
  std::vector<Vote> votes = votes_on(prospect, neighbours_of(prospect, precedents));
  std::ranges::stable_sort(votes, {},
                           [](const Vote& vote) { return std::tie(vote.level, vote.is_bound); });
  double at_stake = 0;
  for (const Vote& vote : votes) at_stake += vote.weight;

  // Kaplan and Meier's estimate (1958), in which a job that still waits passes its weight on to the
  // longer waits.
  StartRange range;
  double still_waiting = 1;
  for (const Vote& vote : votes) {
    if (!vote.is_bound) still_waiting *= 1 - vote.weight / at_stake;
    if (&vote == &votes.back()) still_waiting = 0;
    at_stake -= vote.weight;
    const Instant start = prospect.from + wait_of(vote.level);
    for (const auto& [share, time] :
         {std::pair(0.9, &range.early), {0.5, &range.likely}, {0.1, &range.late}}) {
      if (still_waiting <= share) *time = std::min(*time, start);
    }
  }
  return range;
}

StartRange widened(StartRange range, Instant from, double factor) {
  if (range.likely == kNever || factor == 1) return range;
  const double likely = level_of(range.likely - from);
  const auto moved = [&](Instant end) {
    return from + wait_of(likely + factor * (level_of(end - from) - likely));
  };
  return {std::min(moved(range.early), range.early), range.likely,
          std::max(moved(range.late), range.late)};
}

TrackRecord track_record_of(std::span<const Precedent> precedents) {
  std::vector<const Precedent*> started;
  for (const Precedent& each : precedents) {
    if (each.start != kNever && each.by_limits != kNever) started.push_back(&each);
  }
  if (started.empty()) return {};
  std::ranges::stable_sort(started, {}, &Precedent::at);
  std::vector<std::pair<const Precedent*, StartRange>> tested;
  std::vector<Duration> errors;
  std::vector<Duration> by_limits;
  for (std::size_t i = started.size() / 2; i < started.size();
       i += 1 + started.size() / (2 * kMostTested)) {
    const Precedent& past = *started[i];
    const StartRange& range = tested.emplace_back(&past, corrected_range(past, precedents)).second;
    errors.push_back(std::chrono::abs(range.likely - past.start));
    by_limits.push_back(std::chrono::abs(past.by_limits - past.start));
  }
  const auto held = [&](double factor) {
    const auto count = std::ranges::count_if(tested, [&](const auto& each) {
      const auto& [past, range] = each;
      const StartRange wide = widened(range, past->from, factor);
      return wide.early - TrackRecord::kGrace <= past->start &&
             past->start <= wide.late + TrackRecord::kGrace;
    });
    return static_cast<double>(count) / static_cast<double>(tested.size());
  };
  TrackRecord record{static_cast<std::uint32_t>(tested.size()),
                     held(1),
                     median_of(errors),
                     mean_of(errors),
                     median_of(by_limits),
                     mean_of(by_limits)};
  if (tested.size() < kLeastTested || record.in_range >= kTooFewHeld) return record;
  while (record.widening < kMostWidening && held(record.widening) < 0.8)
    record.widening += kWideningStep;
  return record;
}

}  // namespace fairwarp::forecast
