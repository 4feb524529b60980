#include "host/formats/slurm/machine/node_selection.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

template <class OnUnknown>
NodeList select_nodes_or(std::string_view text, const Site& site, OnUnknown on_unknown) {
  if (is_blank(text)) return {};
  const Nodes& nodes = site.nodes;
  NodeSet selected = NodeSet::none(nodes.size());
  // Lists mostly follow the order of nodes, which saves the search.
  std::uint32_t next = 0;
  for (const std::string& name : expand_host_list(text)) {
    const bool is_next = next < nodes.size() && nodes.name(NodeId{next}) == name;
    if (const auto node = is_next ? NodeId{next} : nodes.find(name)) {
      selected.insert(*node);
      next = index(*node) + 1;
    } else if (const auto set = site.node_sets.find(name); set != site.node_sets.end()) {
      selected.insert(set->second);
    } else if (same_word(name, "ALL")) {
      selected.fill();
    } else {
      on_unknown(name);
    }
  }
  NodeList list;
  selected.list_runs(list);
  return list;
}

}  // namespace

NodeList select_nodes(std::string_view text, const Site& site) {
  return select_nodes_or(text, site, [](const std::string& name) {
    throw InputError(
        fmt::format("there is no node or NodeSet {}; define it or leave it out", excerpt(name)));
  });
}

NodeList select_known_nodes(std::string_view text, const Site& site, std::string_view file,
                            KeyNotices& notices) {
  return select_nodes_or(text, site, [&](const std::string& name) {
    notices.give(file, file,
                 fmt::format("nodes that the site lacks, such as {}, are left out", excerpt(name)));
  });
}

}  // namespace fairwarp
