#include "scheduler/simulation/policies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/text/input_error.hpp"
#include "scheduler/classic/conservative_nodes.hpp"
#include "scheduler/classic/policies.hpp"
#include "scheduler/lsf/policy.hpp"
#include "scheduler/maui/policy.hpp"
#include "scheduler/slurm/simulated/policy.hpp"
#include "scheduler/tiers/policy.hpp"

namespace fairwarp {
namespace {

constexpr std::array kPolicies{
    PolicyKind{.name = "slurm", .make = slurm::make_policy, .takes_order = true},
    PolicyKind{"tiers", tiers::make_policy},
    PolicyKind{"maui", maui::make_policy},
    PolicyKind{"lsf", lsf::make_policy},
    PolicyKind{
        .name = "fcfs", .make = classic::make_fcfs, .only_counts_nodes = true, .takes_order = true},
    PolicyKind{
        .name = "easy", .make = classic::make_easy, .only_counts_nodes = true, .takes_order = true},
    PolicyKind{.name = "conservative",
               .make = classic::make_conservative,
               .only_counts_nodes = true,
               .takes_order = true},
    PolicyKind{.name = "conservative-nodes",
               .make = classic::make_conservative_nodes,
               .only_counts_nodes = true,
               .names_nodes = true},
};

}  // namespace

std::span<const PolicyKind> policy_kinds() {
  return kPolicies;
}

const PolicyKind& policy_kind(std::string_view name) {
  const auto* const kind = std::ranges::find(kPolicies, name, &PolicyKind::name);
  if (kind == kPolicies.end()) throw InputError(fmt::format("there is no policy '{}'", name));
  return *kind;
}

std::unique_ptr<Policy> make_policy(std::string_view name, const PolicyInputs& inputs) {
  const PolicyKind& kind = policy_kind(name);
  std::unique_ptr<Policy> policy = kind.make(inputs);
  if (!inputs.settings.empty() && policy->settings().empty()) {
    const Setting& first = inputs.settings.front();
    throw InputError(set_option(first.key) +
                         fmt::format(": the {} policy has no settings; try ", name) +
                         option("policy", "slurm"),
                     first);
  }
  if (!inputs.order.empty() && !kind.takes_order) {
    throw InputError(RunOption{"order"},
                     fmt::format("the {} policy has an order of its own; try ", name) +
                         option("policy", "easy") + ", conservative or slurm");
  }
  if (!inputs.version.empty() && policy->version().empty()) {
    inputs.execution.notify(option("slurm-version") +
                            fmt::format(" has no effect on the {} policy", name));
  }
  return policy;
}

void say_what_only_slurm_models(const Workload& workload, const Notify& notify) {
  const auto depends = [](const SharedDetails& job) {
    return !job->dependencies.empty() && !job->begin_delay;
  };
  if (std::ranges::any_of(workload.jobs.all_details, depends))
    notify("this policy does not model dependencies");
  if (!workload.site.reservations.empty())
    notify("this policy does not model advance reservations");
}

}  // namespace fairwarp
