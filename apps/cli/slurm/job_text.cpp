#include "apps/cli/slurm/job_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "apps/cli/output/units.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp {

std::string request_text(const Submission& job, const TresAmounts& tres, const Site& site) {
  std::vector<std::string> amounts{counted(tres[kCpuTres], "CPU")};
  if (tres[kMemoryTres] > 0) amounts.push_back(write_mebibytes(tres[kMemoryTres]));
  for (const auto& [each, count] : tres) {
    const auto stands_for_it = [&, all = each, total = count](const auto& typed) {
      return typed.tres != all && site.tres.untyped(typed.tres) == all && typed.value == total;
    };
    if (count > 0 && std::ranges::none_of(tres, stands_for_it) &&
        (site.tres.is_gres(each) || site.tres.is_license(each))) {
      amounts.push_back(fmt::format("{}={}", site.tres.name(each), count));
    }
  }
  std::vector<std::string_view> partitions;
  for (const PartitionId id : site.requests[job.request].partitions) {
    partitions.emplace_back(site.partitions[id].name);
  }
  const std::string last = amounts.back();
  amounts.pop_back();
  const bool has_own_billing = tres[kBillingTres] > 0 && tres[kBillingTres] != tres[kCpuTres];
  return fmt::format(
      "{}{}{} on {} of {} for {}{}", fmt::join(amounts, ", "), amounts.empty() ? "" : " and ", last,
      counted(tres[kNodeTres], "node"), fmt::join(partitions, " or "),
      job.time_limit == kUnlimitedTime ? "unlimited time" : format_slurm_duration(job.time_limit),
      has_own_billing ? fmt::format(", billed as {}", tres[kBillingTres]) : "");
}

std::string terms_text(const slurm::PriorityFactors& factors, const OpenSite& open) {
  std::string terms;
  const auto add = [&](std::string_view name, double term, bool is_weighted = false) {
    if (term == 0 && !is_weighted) return;
    const char* const sign = term < 0 ? " -" : terms.empty() ? "" : " +";
    terms += fmt::format("{}{} {} {:.0f}", terms.empty() ? " =" : "", sign, name, std::abs(term));
  };
  const auto add_weighted = [&](std::string_view name, double factor, std::uint32_t weight) {
    add(name, factor * weight, weight != 0);
  };
  const Multifactor& rules = open.config.multifactor;
  add_weighted("age", factors.age, rules.weight_age);
  add_weighted("association", factors.assoc, rules.weight_assoc);
  add_weighted("fairshare", factors.fairshare, rules.weight_fairshare);
  add_weighted("size", factors.size, rules.weight_size);
  add_weighted("partition", factors.partition, rules.weight_partition);
  add_weighted("QOS", factors.qos, rules.weight_qos);
  for (const auto& [tres, factor] : factors.tres) {
    add(open.site.tres.name(tres), factor * open.config.priority_weight_tres[tres]);
  }
  add("site", factors.site);
  add("nice", -static_cast<double>(factors.nice));
  return terms;
}

}  // namespace fairwarp
