#include "host/formats/slurm/machine/read_topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/formats/slurm/machine/conf_file.hpp"
#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

using SwitchPlaces = std::map<std::string, std::uint32_t>;

SwitchPlaces place_switches(std::span<const ConfLine> lines) {
  SwitchPlaces places;
  for (const ConfLine& line : lines) {
    if (!line.describes("SwitchName")) {
      line.reject(fmt::format("expected SwitchName= for topology/tree, but found {}",
                              excerpt(line.pairs.front().key)));
    }
    if ((line.find("Nodes") == nullptr) == (line.find("Switches") == nullptr)) {
      line.reject(
          fmt::format("the switch {} needs either Nodes or Switches", excerpt(line.name())));
    }
    if (!places.try_emplace(line.name(), static_cast<std::uint32_t>(places.size())).second) {
      line.reject(fmt::format("the switch {} is defined twice; keep one", excerpt(line.name())));
    }
  }
  return places;
}

std::vector<std::uint32_t> find_switches(std::string_view names, const SwitchPlaces& places) {
  std::vector<std::uint32_t> found;
  for (const std::string& name : expand_host_list(names)) {
    const auto place = places.find(name);
    if (place == places.end()) {
      throw InputError(
          fmt::format("there is no switch {}; define it or leave it out", excerpt(name)));
    }
    found.push_back(place->second);
  }
  return found;
}

/// Gives each switch the nodes of its children, from the leaves up.
void gather_switch_nodes(std::vector<Switch>& switches, std::span<const ConfLine> lines,
                         std::uint32_t cluster_nodes) {
  std::vector<std::vector<std::uint32_t>> parents(switches.size());
  std::vector<std::size_t> awaited(switches.size());
  std::vector<std::uint32_t> ready;
  for (std::uint32_t place = 0; place < switches.size(); ++place) {
    for (const std::uint32_t child : switches[place].children) parents[child].push_back(place);
    awaited[place] = switches[place].children.size();
    if (awaited[place] == 0) ready.push_back(place);
  }
  while (!ready.empty()) {
    const std::uint32_t done = ready.back();
    ready.pop_back();
    for (const std::uint32_t parent : parents[done]) {
      if (--awaited[parent] > 0) continue;
      NodeSet below = NodeSet::none(cluster_nodes);
      for (const std::uint32_t child : switches[parent].children)
        below.insert(switches[child].nodes);
      below.list_runs(switches[parent].nodes);
      ready.push_back(parent);
    }
  }
  for (std::size_t place = 0; place < switches.size(); ++place) {
    if (awaited[place] == 0) continue;
    lines[place].reject(
        fmt::format("the switches under {} form a loop; list each only above its "
                    "children",
                    excerpt(switches[place].name)));
  }
}

}  // namespace

std::vector<Switch> read_topology(const std::filesystem::path& path, const Site& site,
                                  KeyNotices& notices) {
  const std::vector<ConfLine> lines = read_conf_file(path, notices.notify());
  const SwitchPlaces places = place_switches(lines);
  std::vector<Switch> switches;
  for (const ConfLine& line : lines) {
    Switch& added = switches.emplace_back(Switch{.name = line.name()});
    if (const ConfLine::Pair* nodes = line.find("Nodes")) {
      added.nodes = line.read(*nodes, [&](std::string_view names) {
        return select_known_nodes(names, site, path.string(), notices);
      });
    } else {
      added.children = line.read(*line.find("Switches"), [&](std::string_view names) {
        return find_switches(names, places);
      });
    }
  }
  gather_switch_nodes(switches, lines, site.nodes.size());
  return switches;
}

}  // namespace fairwarp
