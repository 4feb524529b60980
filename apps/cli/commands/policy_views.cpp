#include "apps/cli/commands/policy_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "apps/cli/lsf/views.hpp"
#include "apps/cli/maui/views.hpp"
#include "apps/cli/slurm/views.hpp"
#include "apps/cli/tiers/views.hpp"
#include "host/formats/site_kinds.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

constexpr std::array kPolicyViews{
    PolicyViews{"slurm", run_squeue, run_explain},
    PolicyViews{"lsf", lsf::run_squeue, lsf::run_explain},
    PolicyViews{"tiers", tiers::run_squeue, tiers::run_explain},
    PolicyViews{"maui", maui::run_squeue, maui::run_explain},
};

}  // namespace

std::span<const PolicyViews> policy_views() {
  return kPolicyViews;
}

const PolicyViews& views_for(const SiteOptions& options) {
  std::string_view policy = options.policy;
  if (policy.empty())
    policy = options.site ? scheduler_of(find_site_files(*options.site)) : "slurm";
  const auto* const views = std::ranges::find(kPolicyViews, policy, &PolicyViews::name);
  if (views != kPolicyViews.end()) return *views;
  throw InputError(fmt::format("the {} policy has no such view; try --policy slurm", policy));
}

}  // namespace fairwarp
