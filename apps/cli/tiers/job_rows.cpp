#include "apps/cli/tiers/job_rows.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace fairwarp::tiers {
namespace {

JobRow running_tier_row(const TierPolicy& policy, JobId job, Instant now) {
  constexpr std::array<std::string_view, 4> kProtections{"", "Protected", "Preemptible",
                                                         "Auto-preemption Off"};
  const SlotRun& run = policy.running().at(job);
  return {.job = job,
          .state = JobRow::State::kRunning,
          .tier = tier_name(policy.tier(job)),
          .protection = kProtections[static_cast<std::size_t>(policy.protection(job, now))],
          .start = run.start,
          .protected_until = policy.protected_until(job),
          .nodes = run.allocation.nodes()};
}

}  // namespace

std::vector<JobRow> job_rows(const TierPolicy& policy, Instant now) {
  using enum SlotPolicy::Phase;
  std::vector<JobRow> rows;
  for (const JobId job : policy.jobs_in(kRunning)) {
    rows.push_back(running_tier_row(policy, job, now));
  }
  if (const std::optional<Save>& save = policy.save()) {
    rows.push_back({.job = save->job,
                    .state = JobRow::State::kPreempting,
                    .tier = tier_name(Tier::kOpportunistic),
                    .nodes = save->allocation.nodes()});
  }

  std::vector<JobId> waiting = policy.jobs_in(kWaiting);
  std::erase_if(waiting, [&](JobId job) { return policy.is_being_saved(job); });
  std::ranges::stable_sort(waiting, std::greater{},
                           [&](JobId job) { return policy.priority(job); });
  for (const JobId job : waiting) {
    const Tier tier = policy.tier(job);
    rows.push_back({.job = job,
                    .tier = tier_name(tier),
                    .reason = tier == Tier::kHeld ? "Allowance" : "Resources"});
  }
  for (const JobId job : policy.jobs_in(kNotEligible)) {
    const bool is_on_hold = policy.jobs().details_of(job).hold != Hold::kNone;
    rows.push_back({.job = job,
                    .state = JobRow::State::kNotEligible,
                    .reason = is_on_hold ? "JobHeld" : "BeginTime"});
  }
  return rows;
}

}  // namespace fairwarp::tiers
