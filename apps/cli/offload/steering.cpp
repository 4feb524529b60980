#include "apps/cli/offload/steering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

#include "apps/cli/offload/preconditions.hpp"
#include "host/site/touched_jobs.hpp"
#include "host/text/lines/line_reader.hpp"
#include "kernels/arithmetic/multifactor.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

constexpr auto kSteeringVariables = std::to_array<std::string_view>(
    {"wait", "limit", "nodes", "procs", "submit", "now", "priority", "fairshare"});

/// A user who asks for more wants the back of the queue, and no site factor could lift the job far.
constexpr std::int32_t kLargestSteeredNice = 1'000'000'000;

bool stays_put(const LiveJob& job, const Site& site) {
  return job.place.is_fixed ||
         site.jobs[job.position].submission.details->nice > kLargestSteeredNice;
}

MoveRules move_rules_for(const OpenSite& open, std::span<const LiveJob> jobs) {
  const Multifactor& rules = open.config.multifactor;
  // An update scores a job afresh, so at the next pass the others gain up to a period's age on it.
  const double drift =
      rules.weight_age * age_factor(Instant{}, Instant{} + open.config.calc_period, rules.max_age);
  MoveRules moves{.highest = static_cast<std::int64_t>(kLargestPriority),
                  .clearance = static_cast<std::int64_t>(std::ceil(drift)) + 1,
                  .stride = std::max<std::int64_t>(total_weight(open.config) / 100, 1'000)};
  for (const LiveJob& job : jobs) {
    if (stays_put(job, open.site)) continue;
    moves.lowest = std::max(moves.lowest, job.base_priority - kLargestSiteFactor);
    moves.highest = std::min(moves.highest, job.base_priority + kLargestSiteFactor);
  }
  return moves;
}

/// For jobs of one precedence.
std::vector<Move> moves_within(const OpenSite& open, std::span<const LiveJob> jobs,
                               std::size_t depth, const Notify& notify) {
  std::vector<QueuePlace> places;
  for (const LiveJob& job : jobs) {
    places.push_back({job.place.priority, job.place.seniority, stays_put(job, open.site)});
  }
  const MoveRules rules = move_rules_for(open, jobs);
  std::size_t reach = depth = std::min(depth, jobs.size());
  std::optional<std::vector<Move>> moves;
  while (!(moves = fewest_moves(places, reach, rules))) reach /= 2;
  if (reach < depth) {
    notify(
        "there is no room between the priorities that cannot move, so fewer jobs than --depth are "
        "put in order");
  }
  const auto bearing = [&](const Move& move) {
    return std::max(move.priority, places[move.job].priority);
  };
  std::ranges::stable_sort(*moves, std::greater{}, bearing);
  return std::move(*moves);
}

}  // namespace

SteeringPolicy::SteeringPolicy(std::vector<Setting> settings, const std::string& formula)
    : settings_(std::move(settings)), label_("--order " + excerpt(formula)) {
  try {
    if (!formula.empty()) formula_.emplace(formula, kSteeringVariables);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", label_, error.what()));
  }
}

std::vector<double> SteeringPolicy::values_of(const OpenSite& open, std::span<const LiveJob> queue,
                                              const SteeredJobs& steered,
                                              const Execution& execution) {
  Site site = open.site;
  for (CapturedJob& job : site.jobs) {
    job.submission.details.edit().site_factor =
        steered.original_factor(job).value_or(job.submission.details->site_factor);
  }
  // The site's own have been reported.
  site.overruled_settings.clear();
  slurm::Config config = slurm::configure(site, open.config.release, settings_, execution.notify);
  std::erase_if(site.unmodelled, [](const Unmodelled& setting) { return !setting.is_override; });
  note_unmodelled(site, Concern::kQueue, execution.notify);
  slurm::Snapshot snapshot(site, std::move(config), execution, open.now);

  std::vector<double> values;
  for (const LiveJob& job : queue) {
    const std::vector<slurm::Entry> entries = snapshot.entries(job.position);
    const slurm::Entry& entry = *std::ranges::find_if(entries, [&](const slurm::Entry& each) {
      return each.partition() == job.partition && each.qos == job.qos;
    });
    double& value = values.emplace_back(entry.priority);
    if (!formula_ || stays_put(job, site)) continue;
    const Submission& submission = entry.job->submission;
    const auto real = [](auto number) { return static_cast<double>(number); };
    const std::array<double, kSteeringVariables.size()> variables{
        real(std::max(open.now - submission.submit, Duration{0}).count()),
        real(entry.time_limit.count()),
        real(entry.nodes),
        real(entry.needs->tres[kCpuTres]),
        real(epoch_seconds(submission.submit)),
        real(epoch_seconds(open.now)),
        value,
        snapshot.controller().fairshare(submission.assoc)};
    value = formula_->evaluate(variables);
    if (!std::isfinite(value)) {
      throw InputError(fmt::format(
          "{}: the value is not finite for job {} ({}); guard a division or a logarithm, as in "
          "log(wait + 1)",
          label_, site.jobs[job.position].raw_number, formula_->describe(variables)));
    }
  }
  return values;
}

std::vector<LiveJob> SteeringPolicy::order(const OpenSite& open, std::span<const LiveJob> queue,
                                           const SteeredJobs& steered, const Execution& execution) {
  const std::vector<double> values = values_of(open, queue, steered, execution);
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    if (!stays_put(queue[i], open.site)) places.push_back(i);
  }
  std::vector<std::size_t> ranked = places;
  std::ranges::sort(ranked, {}, [&](std::size_t i) {
    return std::tuple(~queue[i].precedence, -values[i], queue[i].place.seniority);
  });
  std::vector<LiveJob> wanted(queue.begin(), queue.end());
  for (std::size_t i = 0; i < places.size(); ++i) wanted[places[i]] = queue[ranked[i]];
  return wanted;
}

std::vector<FactorUpdate> steering_updates(const OpenSite& open, std::span<const LiveJob> wanted,
                                           std::size_t depth, const Notify& notify) {
  std::vector<FactorUpdate> updates;
  while (!wanted.empty()) {
    const std::span<const LiveJob> peers(wanted.begin(),
                                         std::ranges::find_if(wanted, [&](const LiveJob& job) {
                                           return job.precedence != wanted.front().precedence;
                                         }));
    for (const Move& move : moves_within(open, peers, depth, notify)) {
      const LiveJob& job = peers[move.job];
      updates.push_back({&open.site.jobs[job.position],
                         static_cast<std::int32_t>(move.priority - job.base_priority)});
    }
    wanted = wanted.subspan(peers.size());
  }
  return updates;
}

}  // namespace fairwarp
