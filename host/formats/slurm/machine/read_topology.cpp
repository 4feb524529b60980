#include "host/formats/slurm/machine/read_topology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/machine/topology_yaml.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The first release that reads topology.yaml.
constexpr std::string_view kReleaseWithYaml = "25.05";
/// What nodes call the topology of topology.conf.
constexpr std::string_view kConfTopology = "default";
/// Without BlockSizes there are blocks of 1, 2, 4, 8 and 16 base blocks.
constexpr std::uint32_t kDefaultBlockLevels = 5;

using SwitchPlaces = std::map<std::string, std::uint32_t>;

SwitchPlaces place_switches(std::span<const ConfLine> lines) {
  SwitchPlaces places;
  for (const ConfLine& line : lines) {
    if (!line.describes("SwitchName")) {
      line.reject(fmt::format("expected SwitchName= for topology/tree, but found {}",
                              excerpt(line.pairs.front().key)));
    }
    if (line.find("Nodes") != nullptr && line.find("Switches") != nullptr) {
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

std::vector<std::uint32_t> read_block_sizes(std::string_view text) {
  std::set<std::uint32_t> sizes;
  for (const std::string_view word : read_list(text)) {
    const auto size = static_cast<std::uint32_t>(read_integer(word, 1, 0x7fffffff));
    const std::uint32_t base = sizes.empty() ? size : *sizes.begin();
    if (size % base != 0 || !std::has_single_bit(size / base)) {
      throw InputError("expected the first size times powers of two, such as 4,16");
    }
    sizes.insert(size);
  }
  return {sizes.begin(), sizes.end()};
}

/// The place of the switch or block of that name, which is added if need be.
template <class Unit>
std::uint32_t ensure_unit(std::vector<Unit>& units, std::string_view name) {
  const auto place =
      static_cast<std::uint32_t>(std::ranges::find(units, name, &Unit::name) - units.begin());
  if (place == units.size()) units.emplace_back().name = name;
  return place;
}

class TopologyBuilder {
 public:
  TopologyBuilder(std::span<const ConfLine> slurm_conf, const Site& site, KeyNotices& notices)
      : slurm_conf_(slurm_conf), site_(site), notices_(notices) {}

  Topology build(const TopologyText& text) {
    Topology topology{.name = text.name, .kind = text.kind};
    if (text.kind == TopologyKind::kTree) read_tree(text.lines, topology);
    if (text.kind == TopologyKind::kBlock) read_blocks(text.lines, topology);
    return topology;
  }

 private:
  NodeList nodes_of(const ConfLine& line, std::string_view key) {
    const ConfLine::Pair* const nodes = line.find(key);
    if (nodes == nullptr) return {};
    return line.read(*nodes, [&](std::string_view names) {
      return select_known_nodes(names, site_, line.origin.text(), notices_);
    });
  }

  /// Follows each `NodeName=... Topology=NAME:UNIT`, where switches from the top may precede a
  /// leaf. place_of(path) gives the unit.
  template <class Unit, class PlaceOf>
  void move_nodes(const Topology& topology, std::vector<Unit>& units, PlaceOf place_of) {
    for (const ConfLine& line : slurm_conf_) {
      const ConfLine::Pair* const pair = line.find("Topology");
      if (!line.describes("NodeName") || pair == nullptr) continue;
      for (const std::string_view item : read_list(pair->value)) {
        const std::vector<std::string_view> path = read_list(item, ':');
        if (path.size() < 2 || path[0] != (topology.name.empty() ? kConfTopology : topology.name)) {
          continue;
        }
        const std::uint32_t place = place_of(std::span(path).subspan(1));
        const NodeList moved = nodes_of(line, "NodeName");
        for (std::uint32_t i = 0; i < units.size(); ++i) {
          NodeSet nodes = NodeSet::of(site_.nodes.size(), units[i].nodes);
          i == place ? nodes.insert(moved) : nodes.erase(moved);
          nodes.list_runs(units[i].nodes);
        }
      }
    }
  }

  void read_tree(std::span<const ConfLine> lines, Topology& topology) {
    std::vector<Switch>& switches = topology.switches;
    const SwitchPlaces places = place_switches(lines);
    for (const ConfLine& line : lines) {
      Switch& added = switches.emplace_back(Switch{.name = line.name()});
      added.nodes = nodes_of(line, "Nodes");
      if (const ConfLine::Pair* const children = line.find("Switches")) {
        added.children = line.read(
            *children, [&](std::string_view names) { return find_switches(names, places); });
      }
    }
    move_nodes(topology, switches, [&](std::span<const std::string_view> path) {
      std::uint32_t place = ensure_unit(switches, path.front());
      for (const std::string_view name : path.subspan(1)) {
        const std::size_t known = switches.size();
        const std::uint32_t child = ensure_unit(switches, name);
        if (child == known) switches[place].children.push_back(child);
        place = child;
      }
      return place;
    });
    // Switches that nodes add come last, and lead to no older one.
    if (const auto place = link_switches(switches, site_.nodes.size())) {
      lines[*place].reject(
          fmt::format("the switches under {} form a loop; list each only above its children",
                      excerpt(switches[*place].name)));
    }
  }

  void read_blocks(std::span<const ConfLine> lines, Topology& topology) {
    std::vector<Block>& blocks = topology.blocks;
    std::set<std::string> names;
    for (const ConfLine& line : lines) {
      if (line.describes("BlockLevels")) continue;
      if (line.describes("BlockSizes")) {
        topology.block_sizes = line.read(line.pairs.front(), read_block_sizes);
      } else if (!line.describes("BlockName")) {
        line.reject(
            fmt::format("expected BlockName= or BlockSizes= for topology/block, but found {}",
                        excerpt(line.pairs.front().key)));
      } else if (!names.insert(line.name()).second) {
        line.reject(fmt::format("the block {} is defined twice; keep one", excerpt(line.name())));
      } else {
        blocks.emplace_back(Block{.name = line.name()}).nodes = nodes_of(line, "Nodes");
      }
    }
    move_nodes(topology, blocks, [&](auto path) { return ensure_unit(blocks, path.back()); });
    const auto first =
        std::ranges::find_if(blocks, [](const Block& block) { return !block.nodes.empty(); });
    if (!topology.block_sizes.empty() || first == blocks.end()) return;
    for (std::uint32_t level = 0; level < kDefaultBlockLevels; ++level) {
      topology.block_sizes.push_back(node_count(first->nodes) << level);
    }
  }

  std::span<const ConfLine> slurm_conf_;
  const Site& site_;
  KeyNotices& notices_;
};

std::vector<TopologyText> read_topology_files(const SiteFiles& files, const Site& site,
                                              KeyNotices& notices) {
  if (files.topology_yaml && (site.version.empty() || site.version >= kReleaseWithYaml)) {
    return read_topology_yaml(*files.topology_yaml, notices);
  }
  const std::string plugin = lower_case(site.setting("TopologyPlugin"));
  const bool is_tree = plugin.ends_with("tree");
  if (!is_tree && !plugin.ends_with("block")) return {};
  if (!files.topology_conf) {
    notices.give(
        "topology", files.named.string(),
        fmt::format("TopologyPlugin is {}, but there is no topology.conf, so {} are ignored",
                    is_tree ? "tree" : "block", is_tree ? "switches" : "blocks"));
    return {};
  }
  std::vector<TopologyText> texts(1);
  texts[0].kind = is_tree ? TopologyKind::kTree : TopologyKind::kBlock;
  texts[0].lines = read_conf_file(*files.topology_conf, notices.notify());
  return texts;
}

}  // namespace

std::vector<Topology> read_topologies(const SiteFiles& files, std::span<const ConfLine> slurm_conf,
                                      const Site& site, KeyNotices& notices) {
  std::vector<Topology> topologies;
  TopologyBuilder builder(slurm_conf, site, notices);
  for (const TopologyText& text : read_topology_files(files, site, notices)) {
    topologies.push_back(builder.build(text));
  }
  for (const Partition& partition : site.partitions) {
    const std::string& name = partition.topology;
    if (name.empty() || std::ranges::count(topologies, name, &Topology::name) > 0) {
      continue;
    }
    notices.give(
        "topology " + name, files.named.string(),
        fmt::format("no topology.yaml defines {}, so partition {} has the default topology",
                    excerpt(name), partition.name));
  }
  return topologies;
}

}  // namespace fairwarp
