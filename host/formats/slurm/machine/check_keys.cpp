#include "host/formats/slurm/machine/check_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/values.hpp"

namespace fairwarp {

void note_unknown_keys(const ConfLine& line, KeyPlace place, KeyNotices& notices) {
  for (const auto& [key, value] : line.pairs) {
    if (find_manual_key(place, key) != nullptr) continue;
    notices.unknown_key(line.origin, key, nearest_manual_key(place, key));
  }
}

void add_unmodelled(KeyPlace place, const SiteSetting& setting, Site& site) {
  const ManualKey* const key = find_manual_key(place, setting.key);
  if (key == nullptr || is_switched_off(setting.value)) return;
  for (const std::string_view item : read_list(setting.value)) {
    const ManualKey* const value = find_manual_key(place, key->key, item.substr(0, item.find('=')));
    const ManualKey& entry = value != nullptr ? *value : *key;
    std::string name = entry.value.empty() ? entry.key : entry.key + "=" + entry.value;
    if (place != KeyPlace::kCluster) name = fmt::format("{}'s {}", place_name(place), name);
    if (entry.support != KeySupport::kNotModelled ||
        std::ranges::count(site.unmodelled, name, &Unmodelled::name) > 0) {
      continue;
    }
    site.unmodelled.push_back(
        {name, fmt::format("{}: {}", setting.origin.text(), excerpt(setting.value)), entry.reach});
  }
}

bool is_switched_off(std::string_view value) {
  const std::string word = lower_case(value);
  return is_blank(word) || word == "0" || word == "no" || word == "off" || word == "unlimited" ||
         word.ends_with("/none");
}

}  // namespace fairwarp
