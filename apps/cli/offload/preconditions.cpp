#include "apps/cli/offload/preconditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/formats/slurm/values.hpp"

namespace fairwarp {

std::int64_t total_weight(const slurm::Config& config) {
  const Multifactor& rules = config.multifactor;
  std::int64_t total = std::int64_t{rules.weight_age} + rules.weight_assoc +
                       rules.weight_fairshare + rules.weight_size + rules.weight_partition +
                       rules.weight_qos;
  for (const auto& [tres, weight] : config.priority_weight_tres) {
    total += static_cast<std::int64_t>(std::min(std::abs(weight), 1e12));
  }
  return total;
}

void check_weights(const Site& site, const slurm::Config& config, std::size_t depth) {
  if (!config.multifactor_priority) {
    throw InputError(
        "the controller has priority/basic, which has no site factor; set "
        "PriorityType=priority/multifactor in slurm.conf, and restart it");
  }
  if (const std::string_view plugin = site.setting("PrioritySiteFactorPlugin");
      !is_blank(plugin) && plugin != "site_factor/none") {
    throw InputError(fmt::format(
        "{} sets the site factors; remove PrioritySiteFactorPlugin from slurm.conf", plugin));
  }
  if (config.multifactor.increase_only) {
    throw InputError(
        "the controller never lowers a priority; remove INCR_ONLY from PriorityFlags in "
        "slurm.conf");
  }
  // The lowest job must be able to pass the highest, with room for the whole head.
  const std::int64_t most = 2 * kLargestSiteFactor - static_cast<std::int64_t>(depth);
  if (const std::int64_t total = total_weight(config); total > most) {
    throw InputError(fmt::format(
        "the controller's weights add up to {}, and site factors can outweigh only {}; divide "
        "every PriorityWeight* in slurm.conf by {}",
        total, most, total / most + 1));
  }
}

void check_rights(const Site& site, const SlurmClient& client) {
  const std::string& user = site.captured_by;
  // scontrol shows it as `slurm(64030)`.
  const std::string_view slurm_user = site.setting("SlurmUser");
  if (user == "root" || slurm_user.substr(0, slurm_user.find('(')) == user) return;
  const std::string record =
      client.run({"scontrol", "-o", "show", "assoc_mgr", "flags=users", "users=" + user});
  for (const char* level : {" AdminLevel=Operator", " AdminLevel=Administrator"}) {
    if (record.find(level) != std::string::npos) return;
  }
  throw InputError(
      fmt::format("only an operator may set site factors, and {0} is none; an administrator can "
                  "run `sacctmgr modify user {0} set AdminLevel=Operator`",
                  user));
}

}  // namespace fairwarp
