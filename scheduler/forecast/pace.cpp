#include "scheduler/forecast/pace.hpp"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <string>

#include "scheduler/slurm/config/settings.hpp"

namespace fairwarp::forecast {
namespace {

constexpr Duration kRareCycles = std::chrono::minutes{2};
constexpr std::size_t kJobsForASecond = 30;
constexpr Duration kRarestCycles = std::chrono::minutes{10};
constexpr std::uint32_t kHastyDepth = 100;

std::int64_t number_set(std::span<const Setting> settings, std::string_view key) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  std::int64_t number = 0;
  return found != settings.end() && absl::SimpleAtoi(found->value, &number) ? number : 0;
}

}  // namespace

std::vector<Setting> hastening_settings(const Site& site, const Scenario& scenario,
                                        std::size_t waiting) {
  Site copy = site;
  const slurm::Release release =
      slurm::release_of(slurm::version_to_follow(scenario.version, site, say_nothing));
  const slurm::Config config = slurm::configure(copy, release, scenario.settings, say_nothing);
  const Duration interval =
      std::clamp(Duration{waiting / kJobsForASecond}, kRareCycles, kRarestCycles);
  const auto period =
      std::chrono::ceil<std::chrono::minutes>(std::max(config.calc_period, 4 * interval));
  std::vector<Setting> settings{{"PriorityCalcPeriod", std::to_string(period.count())}};
  if (!config.backfills()) return settings;
  settings.push_back(
      {"bf_interval", std::to_string(std::max(config.bf_interval, interval).count())});
  settings.push_back(
      {"bf_max_job_test", std::to_string(std::min(config.bf_max_job_test, kHastyDepth))});
  return settings;
}

WorkCount::WorkCount(const Workload& queue, const Scenario& scenario, const Policy& policy)
    : is_plain_((scenario.policy == "easy" || scenario.policy == "fcfs") && scenario.order.empty()),
      total_(queue.jobs.size() + queue.past.size()) {
  if (is_plain_) return;
  total_ = 10 * (total_ + queue.site.nodes.size() + queue.site.associations.size() +
                 queue.site.requests.size());
  if (scenario.policy != "slurm") return;
  const std::vector<Setting> settings = policy.settings();
  backfill_interval_ = Duration{std::max<std::int64_t>(number_set(settings, "bf_interval"), 1)};
  backfill_depth_ = number_set(settings, "bf_max_job_test");
}

void WorkCount::add_step(Instant now, std::size_t waiting, std::size_t running) {
  if (is_plain_) {
    total_ += 3;
  } else if (backfill_interval_ == Duration::zero()) {
    total_ += 10 + waiting;
  } else {
    has_news_ |= std::exchange(counts_, {waiting, running}) != std::pair(waiting, running);
    const bool is_cycle =
        round_down(now, backfill_interval_) == now && std::exchange(has_news_, false);
    total_ += 20 + waiting / 100 + (is_cycle ? 50 * std::min(waiting, backfill_depth_) : 0);
  }
}

}  // namespace fairwarp::forecast
