#include "host/generator/job_draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "host/text/input_error.hpp"

// The more jobs a campaign has, the narrower they are. Sizes and run times are drawn first and then
// scaled together until they make the load. The arithmetic is only + - * / and sqrt, which round
// alike everywhere, so a seed names one trace.

namespace fairwarp {
namespace {

constexpr std::uint32_t kMinute = 60;
constexpr std::uint32_t kHour = 60 * kMinute;
constexpr std::uint32_t kDay = 24 * kHour;

constexpr double kLoadTolerance = 0.01;
/// How far run times may be stretched or shrunk to make the load.
constexpr double kMostStretch = 200;

/// The limits that people type.
constexpr auto kRoundLimits =
    std::to_array<std::uint32_t>({5 * kMinute, 15 * kMinute, 30 * kMinute, kHour, 2 * kHour,
                                  4 * kHour, 6 * kHour, 8 * kHour, 12 * kHour, kDay, 2 * kDay});
static_assert(kRoundLimits.back() == kLongestDraftLimit.count());

/// How readily work is submitted in each hour from midnight, and on each day from Monday.
constexpr std::array<double, 24> kByHour{4,  3,  3,  2,  2,  2,  3, 5, 8, 11, 13, 13,
                                         11, 12, 13, 13, 12, 10, 8, 7, 6, 6,  5,  4};
constexpr std::array<double, 7> kByWeekday{10, 11, 11, 10, 9, 5, 5};

/// The index at which the running sum of some weights passes this share of their total.
std::uint32_t quantile(const std::vector<double>& running_sum, double share) {
  const auto last = running_sum.end() - 1;
  return static_cast<std::uint32_t>(std::upper_bound(running_sum.begin(), last, share * *last) -
                                    running_sum.begin());
}

/// A running sum, by Zipf's law.
std::vector<double> activity_of(std::uint32_t users) {
  std::vector<double> activity(users);
  for (std::uint32_t rank = 0; rank < users; ++rank) activity[rank] = 1.0 / (rank + 2);
  std::partial_sum(activity.begin(), activity.end(), activity.begin());
  return activity;
}

}  // namespace

std::uint32_t group_count(std::uint32_t users) {
  return static_cast<std::uint32_t>(std::ceil(std::sqrt(users)));
}

double share_of_busiest_user(std::uint32_t users) {
  const std::vector<double> activity = activity_of(users);
  return activity.front() / activity.back();
}

JobDraft::JobDraft(const GeneratorShape& shape, std::uint32_t slots_per_node,
                   const JobHabits& habits, std::string_view partition)
    : shape_(shape), slots_per_node_(slots_per_node), habits_(habits), random_(shape.seed) {
  draw_campaigns();
  fit_load(partition);
  draw_submissions();
}

std::uint32_t JobDraft::run_time(const Campaign& campaign, std::uint32_t job) const {
  const double seconds = 1 + campaign.typical_run * run_factors_[job];
  return static_cast<std::uint32_t>(std::min<double>(seconds, campaign.time_limit));
}

/// At least 1, and above x with probability 1/x.
double JobDraft::pareto() {
  return 1 / (1 - random_.unit());
}

/// Log-logistic: around 1, and above x or below 1/x with probability 1 / (1 + x^2) each.
double JobDraft::spread() {
  return std::sqrt(pareto() - 1);
}

void JobDraft::draw_campaigns() {
  const std::vector<double> activity = activity_of(shape_.users);
  const double longest = std::clamp(shape_.jobs / 100.0, 1.0, 500.0);
  for (std::uint32_t drawn = 0; drawn < shape_.jobs; drawn += campaigns_.back().jobs) {
    const double jobs = std::min({pareto(), longest, static_cast<double>(shape_.jobs - drawn)});
    // No expression draws twice, since compilers evaluate operands in any order.
    const double usual_length = static_cast<double>(habits_.usual_run.count()) * spread();
    campaigns_.push_back({.user = quantile(activity, random_.unit()),
                          .first_job = drawn,
                          .jobs = static_cast<std::uint32_t>(jobs),
                          .width = (pareto() - 1) / std::sqrt(jobs),
                          .length = usual_length * spread(),
                          .caution = 1.1 + spread(),
                          .power_of_two = random_.chance(0.8)});
  }
  run_factors_.resize(shape_.jobs);
  for (float& factor : run_factors_) factor = static_cast<float>(draw_run_factor());
}

/// Some jobs crash early, and some hang until their limit.
double JobDraft::draw_run_factor() {
  if (random_.chance(0.08)) return 0.05 * random_.unit();
  if (random_.chance(0.03)) return 10;
  return 0.75 + 0.5 * random_.unit();
}

double JobDraft::slot_seconds(const Campaign& campaign) const {
  double seconds = 0;
  for (std::uint32_t i = 0; i < campaign.jobs; ++i) {
    seconds += run_time(campaign, campaign.first_job + i);
  }
  return seconds * campaign.slots;
}

double JobDraft::load() const {
  double used = 0;
  for (const Campaign& campaign : campaigns_) used += slot_seconds(campaign);
  return used / slots_per_node_ / shape_.nodes / shape_.days / kDay;
}

void JobDraft::scale_widths(double scale) {
  // No job takes more than half of the pool, and no campaign asks for more than all of it.
  const std::uint32_t pool = shape_.nodes * slots_per_node_;
  const std::uint32_t widest = habits_.most_nodes * slots_per_node_;
  for (Campaign& campaign : campaigns_) {
    const double most = std::clamp(pool / std::max(2U, campaign.jobs), 1U, widest);
    const auto slots = static_cast<std::uint32_t>(std::clamp(campaign.width * scale, 1.0, most));
    const std::uint32_t step = slots < slots_per_node_ ? 1 : slots_per_node_;
    campaign.slots = step * (campaign.power_of_two ? std::bit_floor(slots / step) : slots / step);
  }
}

void JobDraft::scale_runs(double scale) {
  for (Campaign& campaign : campaigns_) {
    campaign.typical_run = std::min<double>(campaign.length * scale, kDay);
  }
}

void JobDraft::scale_runs_and_limits(double scale) {
  scale_runs(scale);
  for (Campaign& campaign : campaigns_) {
    campaign.time_limit = *std::lower_bound(kRoundLimits.begin(), kRoundLimits.end() - 1,
                                            campaign.typical_run * campaign.caution);
  }
}

/// Bisects for the least scale that makes the load, which grows with it.
void JobDraft::fit(void (JobDraft::*apply)(double), double low, double high) {
  for (int step = 0; step < 24; ++step) {
    const double middle = std::sqrt(low * high);
    (this->*apply)(middle);
    (load() < shape_.load ? low : high) = middle;
  }
  (this->*apply)(high);
}

/// Widths and limits come in steps, so they only get near. Run times close the gap, and stray far
/// from the usual only when the widths can go no further.
void JobDraft::fit_load(std::string_view partition) {
  scale_runs_and_limits(1);
  fit(&JobDraft::scale_widths, 0.25, 1.0 * kMaxNodes * slots_per_node_);
  fit(&JobDraft::scale_runs_and_limits, 1 / kMostStretch, kMostStretch);
  fit(&JobDraft::scale_runs, 1 / kMostStretch, kMostStretch);
  const double reached = load();
  if (std::abs(reached - shape_.load) <= kLoadTolerance * shape_.load) return;
  const bool too_few = reached < shape_.load;
  throw InputError(fmt::format("{}{} jobs cannot make a load of {} on {} nodes in {} days: even "
                               "very {} ones make {:.3g}; "
                               "give {} ",
                               partition.empty() ? "" : fmt::format("in partition {}, ", partition),
                               shape_.jobs, shape_.load, shape_.nodes, shape_.days,
                               too_few ? "large and long" : "small and short", reached,
                               too_few ? "more" : "fewer") +
                   option("jobs") + (too_few ? " or fewer " : " or more ") + option("days"));
}

void JobDraft::draw_submissions() {
  std::vector<double> readiness(24 * shape_.days);
  for (std::size_t hour = 0; hour < readiness.size(); ++hour) {
    readiness[hour] = kByHour[hour % 24] * kByWeekday[hour / 24 % 7];
  }
  std::partial_sum(readiness.begin(), readiness.end(), readiness.begin());

  // A few campaigns hold much of the work. From the heaviest down they take turns round the
  // calendar by the golden ratio, which keeps them apart, so that no seed piles up a month's.
  std::vector<std::pair<double, std::uint32_t>> by_work;
  by_work.reserve(campaigns_.size());
  for (std::uint32_t i = 0; i < campaigns_.size(); ++i) {
    by_work.emplace_back(-slot_seconds(campaigns_[i]), i);
  }
  std::ranges::sort(by_work);

  const std::uint32_t span = shape_.days * kDay;
  double turn = random_.unit();
  jobs_.reserve(shape_.jobs);
  for (const auto& [work, i] : by_work) {
    Campaign& campaign = campaigns_[i];
    turn += std::numbers::phi;
    turn -= std::floor(turn);
    const double shaken = turn + random_.unit() / shape_.days;
    std::uint32_t time = quantile(readiness, shaken - std::floor(shaken)) * kHour;
    time += random_.below(kHour);
    campaign.is_burst = random_.chance(0.5);
    const std::uint32_t pause = campaign.is_burst ? 1 : random_.between(2, kMinute);
    for (std::uint32_t job = 0; job < campaign.jobs; ++job) {
      jobs_.push_back({time % span, campaign.first_job + job, i});
      time += random_.below(pause);
    }
  }
  std::ranges::sort(jobs_);
}

}  // namespace fairwarp
