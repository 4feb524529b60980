#include "host/site/topology.hpp"

#include <algorithm>

namespace fairwarp {

std::optional<std::uint32_t> link_switches(std::span<Switch> switches,
                                           std::uint32_t cluster_nodes) {
  std::vector<std::size_t> awaited(switches.size());
  std::vector<std::uint32_t> ready;
  for (std::uint32_t place = 0; place < switches.size(); ++place) {
    for (const std::uint32_t child : switches[place].children) {
      switches[child].parents.push_back(place);
    }
    awaited[place] = switches[place].children.size();
    if (awaited[place] == 0) ready.push_back(place);
  }
  while (!ready.empty()) {
    const std::uint32_t done = ready.back();
    ready.pop_back();
    for (const std::uint32_t place : switches[done].parents) {
      Switch& parent = switches[place];
      parent.level = std::max(parent.level, switches[done].level + 1);
      if (--awaited[place] > 0) continue;
      NodeSet below = NodeSet::none(cluster_nodes);
      for (const std::uint32_t child : parent.children) below.insert(switches[child].nodes);
      below.list_runs(parent.nodes);
      ready.push_back(place);
    }
  }
  const auto stuck = std::ranges::find_if(awaited, [](std::size_t count) { return count > 0; });
  if (stuck == awaited.end()) return std::nullopt;
  return static_cast<std::uint32_t>(stuck - awaited.begin());
}

}  // namespace fairwarp
