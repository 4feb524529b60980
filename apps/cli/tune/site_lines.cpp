#include "apps/cli/tune/site_lines.hpp"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/manual_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "scheduler/slurm/config/setting_keys.hpp"

namespace fairwarp {
namespace {

bool is_scheduler_parameter(std::string_view key) {
  return find_manual_key(KeyPlace::kCluster, key) == nullptr &&
         find_manual_key(KeyPlace::kCluster, slurm::kSchedulerParameters, key) != nullptr;
}

std::string line_of_named(const NamedKey& named, const std::string& value) {
  if (same_word(named.family, "partition")) {
    return fmt::format("# On the line of PartitionName={}: {}={}", named.name, named.key, value);
  }
  return fmt::format("# sacctmgr modify {} where name={} set {}={}", lower_case(named.family),
                     named.name, named.key, value);
}

}  // namespace

std::vector<std::string> site_lines(std::span<const ScenarioLine> changes, const Scenario& today,
                                    const Site& site) {
  std::vector<std::string> lines;
  // slurm.conf takes one line for all of these.
  std::vector<std::string> parameters;
  for (const std::string_view item : read_list(site.setting(slurm::kSchedulerParameters))) {
    if (!is_blank(item)) parameters.emplace_back(item);
  }
  bool has_parameter = false;
  const auto add = [&](const std::string& key, const std::string& value) {
    if (today.policy != "slurm") {
      lines.push_back(fmt::format("{}={}", key, value));
    } else if (const std::optional<NamedKey> named = NamedKey::split(key)) {
      lines.push_back(line_of_named(*named, value));
    } else if (same_word(key, "order")) {
      std::string formula = value;
      std::erase(formula, ' ');
      lines.insert(lines.end(),
                   {"PriorityType=priority/fairwarp", "PriorityParameters=order=" + formula});
    } else if (is_scheduler_parameter(key)) {
      std::erase_if(parameters, [&](const std::string& item) {
        return same_word(item.substr(0, item.find('=')), key);
      });
      parameters.push_back(fmt::format("{}={}", key, value));
      has_parameter = true;
    } else {
      const bool is_of_conf = find_manual_key(KeyPlace::kCluster, key) != nullptr;
      lines.push_back(
          fmt::format("{}{}={}", is_of_conf ? "" : "# No setting of Slurm's: ", key, value));
    }
  };
  // The winner was tested with what the flags set, which the site's files lack too.
  for (const Setting& setting : today.settings) {
    const auto is_same = [&](const ScenarioLine& line) { return same_word(line.key, setting.key); };
    if (std::ranges::none_of(changes, is_same)) add(setting.key, setting.value);
  }
  for (const ScenarioLine& change : changes) add(change.key, change.value);
  if (has_parameter)
    lines.push_back(
        fmt::format("{}={}", slurm::kSchedulerParameters, absl::StrJoin(parameters, ",")));
  return lines;
}

}  // namespace fairwarp
