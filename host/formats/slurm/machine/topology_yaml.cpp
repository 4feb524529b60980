#include "host/formats/slurm/machine/topology_yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr auto kTopologyYamlKeys =
    std::to_array<std::string_view>({"topology",    "cluster_default",
                                     "flat",        "alpha_step_rank",
                                     "tree",        "switches",
                                     "switch",      "children",
                                     "nodes",       "block",
                                     "block_sizes", "blocks",
                                     "ring",        "rings",
                                     "torus3d",     "toruses",
                                     "name",        "dims",
                                     "x",           "y",
                                     "z",           "regions",
                                     "anchor",      "placements",
                                     "anchor_seed", "anchor_spacing"});

/// Aliases let a short file stand for a huge or an endless one.
constexpr std::size_t kMostYamlItems = 1'000'000;
constexpr int kDeepestYamlItem = 12;

bool is_topology_yaml_key(const YAML::Node& key) {
  return std::ranges::count(kTopologyYamlKeys, key.Scalar()) > 0;
}

bool has_yaml_value(const YAML::Node& node) {
  return node.IsDefined() && !node.IsNull();
}

class TopologyYamlReader {
 public:
  TopologyYamlReader(std::string file, KeyNotices& notices)
      : file_(std::move(file)), notices_(notices) {}

  std::vector<TopologyText> read(const YAML::Node& root) {
    std::vector<TopologyText> all;
    std::optional<std::ptrdiff_t> first_default;
    for_each_record(root, "topology", [&](const YAML::Node& record, const std::string& name) {
      if (std::ranges::count(all, name, &TopologyText::name) > 0) {
        reject(record, fmt::format("the topology {} is defined twice; keep one", excerpt(name)));
      }
      if (!first_default && record["cluster_default"].as<bool>(false)) {
        first_default = std::ssize(all);
      }
      all.push_back(topology_of(record, name));
    });
    if (first_default) {
      std::rotate(all.begin(), all.begin() + *first_default, all.begin() + *first_default + 1);
    }
    return all;
  }

  FileLine place_of(const YAML::Mark& mark) const {
    return {file_, static_cast<std::uint64_t>(std::max(mark.line, 0)) + 1};
  }

 private:
  [[noreturn]] void reject(const YAML::Node& node, const std::string& problem) const {
    throw InputError(place_of(node.Mark()), problem);
  }

  void check_keys(const YAML::Node& record) {
    if (!record.IsMap()) reject(record, "expected keys with values, such as `nodes: n[1-4]`");
    for (const auto& pair : record) {
      if (is_topology_yaml_key(pair.first)) continue;
      const std::string key = pair.first.Scalar();
      notices_.unknown_key(place_of(pair.first.Mark()), key, nearest_word(key, kTopologyYamlKeys));
    }
  }

  /// A list stands for its items with commas between them.
  std::string text_of(const YAML::Node& value) {
    if (!value.IsSequence()) return scalar_of(value);
    std::string text;
    for (const YAML::Node& item : value) text += (text.empty() ? "" : ",") + scalar_of(item);
    return text;
  }

  std::string scalar_of(const YAML::Node& value) {
    if (!value.IsScalar()) reject(value, "expected a name, a number or a list of them");
    if (++items_ > kMostYamlItems) reject(value, "there are too many items; write out the aliases");
    return value.Scalar();
  }

  /// Calls visit(record, name) for each item of a list of records that are named by `key`.
  template <class Visit>
  void for_each_record(const YAML::Node& list, const char* key, Visit visit) {
    if (!has_yaml_value(list)) return;
    if (!list.IsSequence()) reject(list, fmt::format("expected a list of `- {}: NAME`", key));
    for (const YAML::Node& record : list) {
      check_keys(record);
      if (!has_yaml_value(record[key])) reject(record, fmt::format("expected `{}: NAME`", key));
      visit(record, scalar_of(record[key]));
    }
  }

  ConfLine& add_line(TopologyText& topology, const YAML::Node& node, const char* key,
                     const std::string& value) const {
    ConfLine& line = topology.lines.emplace_back();
    line.pairs.push_back({key, value});
    line.origin = place_of(node.Mark());
    return line;
  }

  void add_pair(ConfLine& line, const char* key, const YAML::Node& value) {
    const std::string text = has_yaml_value(value) ? text_of(value) : "";
    if (!text.empty()) line.pairs.push_back({key, text});
  }

  TopologyText topology_of(const YAML::Node& record, const std::string& name) {
    TopologyText topology{.name = name};
    // `scontrol show topoconf` lists the kinds that a topology is not of, with nothing in them.
    const auto has = [&](const char* kind) {
      return has_yaml_value(record[kind]) && (!record[kind].IsMap() || record[kind].size() > 0);
    };
    if (has("tree") && has("block")) {
      reject(record, fmt::format("{} has both a tree and blocks; keep one", excerpt(name)));
    }
    if (has("tree")) read_tree(record["tree"], topology);
    if (has("block")) read_blocks(record["block"], topology);
    for (const char* const kind : {"ring", "torus3d"}) {
      if (has(kind)) notices_.not_modelled(place_of(record.Mark()), kind, name);
    }
    return topology;
  }

  void read_tree(const YAML::Node& tree, TopologyText& topology) {
    topology.kind = TopologyKind::kTree;
    check_keys(tree);
    for_each_record(tree["switches"], "switch", [&](const YAML::Node& record, const auto& name) {
      ConfLine& line = add_line(topology, record, "SwitchName", name);
      add_pair(line, "Nodes", record["nodes"]);
      add_pair(line, "Switches", record["children"]);
    });
  }

  void read_blocks(const YAML::Node& blocks, TopologyText& topology) {
    topology.kind = TopologyKind::kBlock;
    check_keys(blocks);
    if (const YAML::Node sizes = blocks["block_sizes"]; has_yaml_value(sizes)) {
      add_line(topology, sizes, "BlockSizes", text_of(sizes));
    }
    for_each_record(blocks["blocks"], "block", [&](const YAML::Node& record, const auto& name) {
      add_pair(add_line(topology, record, "BlockName", name), "Nodes", record["nodes"]);
    });
  }

  std::string file_;
  KeyNotices& notices_;
  std::size_t items_ = 0;
};

std::string yaml_text_of(const std::filesystem::path& path) {
  LineReader lines(path);
  std::string text;
  while (const auto line = lines.next_line()) text.append(*line).push_back('\n');
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion): kDeepestYamlItem bounds it.
void emit_known_keys(const YAML::Node& node, int depth, std::size_t& items, YAML::Emitter& out) {
  if (depth > kDeepestYamlItem || ++items > kMostYamlItems) {
    throw InputError("it is nested too deeply or has too many items; write out the aliases");
  }
  if (node.IsSequence()) {
    out << YAML::BeginSeq;
    for (const YAML::Node& item : node) emit_known_keys(item, depth + 1, items, out);
    out << YAML::EndSeq;
  } else if (node.IsMap()) {
    out << YAML::BeginMap;
    for (const auto& pair : node) {
      if (!is_topology_yaml_key(pair.first)) continue;
      out << YAML::Key << pair.first.Scalar() << YAML::Value;
      emit_known_keys(pair.second, depth + 1, items, out);
    }
    out << YAML::EndMap;
  } else if (node.IsScalar()) {
    out << node.Scalar();
  } else {
    out << YAML::Null;
  }
}

}  // namespace

std::vector<TopologyText> read_topology_yaml(const std::filesystem::path& path,
                                             KeyNotices& notices) {
  const std::string text = yaml_text_of(path);
  TopologyYamlReader reader(path.string(), notices);
  try {
    return reader.read(YAML::Load(text));
  } catch (const YAML::Exception& error) {
    throw InputError(reader.place_of(error.mark), "this is not valid YAML: " + error.msg);
  }
}

std::string bare_topology_yaml(std::string_view text) {
  YAML::Emitter out;
  std::size_t items = 0;
  try {
    emit_known_keys(YAML::Load(std::string(text)), 0, items, out);
  } catch (const YAML::Exception& error) {
    throw InputError("it is not valid YAML: " + error.msg);
  }
  return std::string(out.c_str()) + '\n';
}

std::string copy_topology_yaml(const std::filesystem::path& path) {
  return bare_topology_yaml(yaml_text_of(path));
}

}  // namespace fairwarp
