#include "host/site/site.hpp"

#include <ranges>

#include "host/text/words.hpp"

namespace fairwarp {

QosId Site::ensure_qos(std::string_view name) {
  if (const auto known = find_named(qos, name)) return *known;
  qos.push_back({.name = lower_case(name)});
  return id_at<QosId>(qos.size() - 1);
}

std::string_view Site::setting(std::string_view key) const {
  for (const auto& each : std::views::reverse(settings)) {
    if (same_word(each.key, key)) return each.value;
  }
  return {};
}

}  // namespace fairwarp
