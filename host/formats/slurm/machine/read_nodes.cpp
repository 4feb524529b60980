#include "host/formats/slurm/machine/read_nodes.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>

#include "host/formats/slurm/machine/node_devices.hpp"
#include "host/formats/slurm/machine/node_keys.hpp"
#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// Nodes in the order met, before they have ids.
class NodeDrafts {
 public:
  struct Draft {
    std::string name;
    /// Equal kinds have one address.
    const NodeKind* kind;
    NodeState state;
    /// Its GRES are as AllocTRES lists them: a typed device counts as untyped too.
    NodeShare allocated{};
    /// Its line of slurm.conf, or null.
    const NodeSpec* spec = nullptr;
    /// The controller's, which goes before `state`.
    std::optional<NodeState> shown_state;
    bool is_dynamic = false;
  };

  const NodeSpec* keep(NodeSpec spec) { return &specs_.emplace_back(std::move(spec)); }

  const NodeKind* intern(NodeKind kind) { return &*kinds_.insert(std::move(kind)).first; }

  Draft& add(const std::string& name, const NodeKind* kind, NodeState state) {
    if (!places_.try_emplace(name, drafts_.size()).second) {
      throw InputError(fmt::format("the node {} is defined twice; keep one", excerpt(name)));
    }
    check_host_count(drafts_.size() + 1);
    return drafts_.emplace_back(Draft{name, kind, state});
  }

  Draft* find(const std::string& name) {
    const auto found = places_.find(name);
    return found == places_.end() ? nullptr : &drafts_[found->second];
  }

  /// The known nodes of a host list, or of ALL.
  std::vector<Draft*> select(std::string_view text) {
    std::vector<Draft*> selected;
    if (same_word(text, "ALL")) {
      for (Draft& draft : drafts_) selected.push_back(&draft);
    }
    for (const std::string& name : expand_host_list(text)) {
      if (Draft* draft = find(name)) selected.push_back(draft);
    }
    return selected;
  }

  bool empty() const { return drafts_.empty(); }

 private:
  std::set<NodeKind> kinds_;
  std::deque<NodeSpec> specs_;
  std::vector<Draft> drafts_;
  absl::flat_hash_map<std::string, std::size_t> places_;
};

void apply_node_line(const ConfLine& line, NodeSpec& node, TresCatalog& catalog,
                     KeyNotices& notices) {
  for (const ConfLine::Pair& pair : line.pairs) {
    // Of two spellings on one line, Slurm takes the same one in either order.
    const auto yields = [&](std::string_view key, std::string_view winner) {
      return same_word(pair.key, key) && line.find(winner) != nullptr;
    };
    if (yields("Procs", "CPUs") || yields("Features", "Feature") ||
        yields("Sockets", "SocketsPerBoard")) {
      continue;
    }
    if (node_keys().find(pair.key) == nullptr) {
      notices.unknown_key(line.origin, pair.key, node_keys().nearest(pair.key));
    } else {
      line.read(pair,
                [&](std::string_view value) { node_keys().set(node, pair.key, value, catalog); });
    }
  }
}

void draft_configured_nodes(std::span<const ConfLine> conf, NodeDrafts& drafts,
                            TresCatalog& catalog, KeyNotices& notices) {
  NodeSpec defaults;
  for (const ConfLine& line : conf) {
    if (!line.describes("NodeName")) continue;
    if (same_word(line.name(), "DEFAULT")) {
      apply_node_line(line, defaults, catalog, notices);
      continue;
    }
    NodeSpec node = defaults;
    apply_node_line(line, node, catalog, notices);
    line.read(line.pairs.front(), [&](std::string_view names) {
      if (names.empty()) throw InputError("expected names such as n[01-16]");
      const NodeKind* kind = drafts.intern(node.kind());
      const NodeSpec* spec = drafts.keep(node);
      for (const std::string& name : expand_host_list(names)) {
        drafts.add(name, kind, node.state).spec = spec;
      }
    });
    if (node.cpus && *node.cpus != node.cpu_count()) {
      notices.give("CPUs", line.origin.text(),
                   fmt::format("CPUs={} does not match the sockets, cores and threads, so Slurm "
                               "takes {}",
                               *node.cpus, node.cpu_count()));
    }
  }
}

void apply_down_nodes(const ConfLine& line, NodeDrafts& drafts) {
  const ConfLine::Pair* given = line.find("State");
  const NodeState state = given != nullptr ? line.read(*given, read_node_state) : NodeState::kDown;
  line.read(line.pairs.front(), [&](std::string_view names) {
    for (NodeDrafts::Draft* node : drafts.select(names)) node->state = state;
  });
}

/// Nodes of one kind with the same lines of gres.conf are described once.
void apply_gres_lines(std::span<const ConfLine> conf, NodeDrafts& drafts, TresCatalog& catalog) {
  const auto select = [&](std::string_view names) { return drafts.select(names); };
  std::deque<GresLine> lines;
  absl::flat_hash_map<const NodeDrafts::Draft*, std::vector<const GresLine*>> lines_of;
  for (const ConfLine& line : conf) {
    if (line.find("Name") == nullptr || drafts.empty()) continue;
    const GresLine& read = lines.emplace_back(line, catalog);
    const ConfLine::Pair* hosts = line.find("NodeName");
    for (const auto* node : hosts != nullptr ? line.read(*hosts, select) : select("ALL")) {
      lines_of[node].push_back(&read);
    }
  }
  std::map<std::pair<const NodeKind*, std::vector<const GresLine*>>, const NodeKind*> described;
  for (NodeDrafts::Draft* node : select("ALL")) {
    if (node->kind->gres.empty() && node->kind->restricted_per_gpu == 0) continue;
    const auto [known, is_new] = described.try_emplace({node->kind, lines_of[node]});
    if (is_new) {
      NodeKind kind = *node->kind;
      describe_devices(known->first.second, catalog, kind);
      known->second = drafts.intern(std::move(kind));
    }
    node->kind = known->second;
  }
}

/// What the record does not show is as in `configured`, which may be null.
NodeKind shown_node_kind(const ScontrolRecord& record, const NodeSpec* configured,
                         TresCatalog& catalog) {
  NodeSpec node = configured != nullptr ? *configured : NodeSpec();
  const auto set = [&](std::string_view key) {
    record.get(key,
               [&](std::string_view value) { return node_keys().set(node, key, value, catalog); });
  };
  for (const std::string_view key : {"CPUTot", "RealMemory"}) {
    if (configured == nullptr || record.find(key)) set(key);
  }
  for (const std::string_view key :
       {"Sockets", "CoresPerSocket", "ThreadsPerCore", "CoreSpecCount", "CPUSpecList",
        "MemSpecLimit", "Gres", "Features", "AvailableFeatures", "Weight", "TmpDisk",
        "RestrictedCoresPerGPU"}) {
    if (record.find(key)) set(key);
  }
  return node.kind();
}

NodeShare shown_allocation(const ScontrolRecord& record, TresCatalog& catalog) {
  NodeShare share;
  if (record.find("CPUAlloc")) share.cpus = record.get("CPUAlloc", read_count);
  if (record.find("AllocMem")) share.memory = record.get("AllocMem", read_mebibytes);
  if (record.find("AllocTRES").value_or("").find("gres") != std::string_view::npos) {
    share.gres = record.get(
        "AllocTRES", [&](std::string_view text) { return read_tres_amounts(text, catalog); });
  }
  return share;
}

void draft_shown_nodes(const std::filesystem::path& path, NodeDrafts& configured, NodeDrafts& shown,
                       TresCatalog& catalog) {
  read_scontrol_records(path, {"NodeName"}, [&](const ScontrolRecord& record) {
    const std::string name(record.fields.front().value);
    const NodeState state = record.get("State", read_node_state);
    const NodeDrafts::Draft* known = configured.find(name);
    const NodeKind* kind =
        shown.intern(shown_node_kind(record, known != nullptr ? known->spec : nullptr, catalog));
    NodeDrafts::Draft& node = shown.add(name, kind, state);
    node.allocated = shown_allocation(record, catalog);
    node.is_dynamic = record.find("State").value_or("").find("DYNAMIC") != std::string::npos;
  });
}

/// scontrol shows shards and MPS under the type of their GPUs, which slurm.conf need not give.
TresAmounts comparable_gres(const NodeKind& kind, const TresCatalog& catalog) {
  TresAmounts gres;
  for (const auto& [tres, count] : kind.gres) {
    const TresId untyped = catalog.untyped(tres);
    const std::string& name = catalog.name(untyped);
    gres.at(name == "gres/shard" || name == "gres/mps" ? untyped : tres) += count;
  }
  return gres;
}

/// The keys of a NodeName line in which two kinds differ, or empty.
std::string differing_node_keys(const NodeKind& a, const NodeKind& b, const TresCatalog& catalog) {
  std::vector<std::string_view> keys;
  if (a.cpus != b.cpus) keys.emplace_back("CPUs");
  if (a.cpus_per_socket != b.cpus_per_socket) keys.emplace_back("Sockets");
  if (a.cpus_per_core != b.cpus_per_core) keys.emplace_back("ThreadsPerCore");
  if (a.memory != b.memory) keys.emplace_back("RealMemory");
  if (comparable_gres(a, catalog) != comparable_gres(b, catalog)) keys.emplace_back("Gres");
  if (a.restricted_per_gpu != b.restricted_per_gpu) keys.emplace_back("RestrictedCoresPerGPU");
  if (a.features != b.features) keys.emplace_back("Features");
  if (a.weight != b.weight) keys.emplace_back("Weight");
  return fmt::format("{}", fmt::join(keys, ", "));
}

/// A node that is not shown stays, since scontrol hides future and sleeping cloud nodes.
void merge_shown_nodes(const std::string& file, NodeDrafts& shown, Precedence precedence,
                       NodeDrafts& drafts, const TresCatalog& catalog, KeyNotices& notices) {
  const bool is_only_source = drafts.empty();
  const bool goes_first = precedence == Precedence::kController;
  for (NodeDrafts::Draft* live : shown.select("ALL")) {
    NodeDrafts::Draft* node = drafts.find(live->name);
    if (node == nullptr) {
      if (!is_only_source && !live->is_dynamic) {
        notices.give("unconfigured nodes", file,
                     fmt::format("nodes that slurm.conf lacks, such as {}, are {}",
                                 excerpt(live->name), goes_first ? "taken from here" : "left out"));
        if (!goes_first) continue;
      }
      node = &drafts.add(live->name, drafts.intern(*live->kind), NodeState::kUp);
    } else if (const auto keys = differing_node_keys(*node->kind, *live->kind, catalog);
               !keys.empty()) {
      notices.give("changed nodes " + keys, file,
                   fmt::format("nodes such as {} differ from slurm.conf in {}; {}",
                               excerpt(live->name), keys, what_is_followed(precedence)));
      if (goes_first) node->kind = drafts.intern(*live->kind);
    } else {
      // Only the controller knows the sockets of devices that were detected.
      node->kind = drafts.intern(*live->kind);
    }
    node->shown_state = live->state;
    node->allocated = std::move(live->allocated);
  }
}

/// Counts each allocated device once. Those whose type is not tracked go to the first with room.
TresAmounts allocated_devices(TresAmounts listed, const NodeKind& kind,
                              const TresCatalog& catalog) {
  TresAmounts devices;
  if (listed.empty()) return devices;
  const auto take = [&](TresId tres, std::uint64_t most) {
    std::uint64_t& left = listed.at(catalog.untyped(tres));
    if (most > 0) devices.at(tres) += most;
    left -= std::min(left, most);
  };
  for (const auto& [tres, count] : kind.gres) {
    if (catalog.untyped(tres) != tres) take(tres, std::min(count, listed[tres]));
  }
  for (const auto& [tres, count] : kind.gres) {
    take(tres, std::min(count - devices[tres], listed[catalog.untyped(tres)]));
  }
  return devices;
}

void number_nodes(NodeDrafts& drafts, bool has_allocations, Site& site) {
  std::vector<NodeDrafts::Draft*> sorted = drafts.select("ALL");
  std::ranges::stable_sort(sorted, node_name_precedes, &NodeDrafts::Draft::name);
  Nodes& nodes = site.nodes;
  std::map<const NodeKind*, KindId> kinds;
  for (NodeDrafts::Draft* node : sorted) {
    const auto [kind, is_new] = kinds.try_emplace(node->kind, nodes.kinds.next_id());
    if (is_new) nodes.kinds.push_back(*node->kind);
    nodes.kind.push_back(kind->second);
    const auto is_out = [](NodeState state) {
      return state != NodeState::kUp && state != NodeState::kFuture;
    };
    const NodeState state = node->shown_state.value_or(node->state);
    if (is_out(node->state) && is_out(state)) append(site.configured_down, nodes.state.next_id());
    nodes.state.push_back(state);
    nodes.names.push_back(std::move(node->name));
    if (!has_allocations) continue;
    NodeShare& share = site.allocated.emplace_back(std::move(node->allocated));
    share.gres = allocated_devices(share.gres, *node->kind, site.tres);
  }
}

void add_node_set(const ConfLine& line, Site& site) {
  NodeSet members = NodeSet::none(site.nodes.size());
  if (const ConfLine::Pair* names = line.find("Nodes")) {
    members.insert(
        line.read(*names, [&](std::string_view text) { return select_nodes(text, site); }));
  }
  if (const ConfLine::Pair* feature = line.find("Feature")) {
    for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
      if (std::ranges::binary_search(site.nodes.kind_of(NodeId{i}).features, feature->value)) {
        members.insert(NodeId{i});
      }
    }
  }
  members.list_runs(site.node_sets[line.name()]);
}

}  // namespace

void read_nodes(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                KeyNotices& notices, Precedence precedence) {
  NodeDrafts drafts;
  draft_configured_nodes(conf, drafts, site.tres, notices);
  for (const ConfLine& line : conf) {
    if (line.describes("DownNodes")) apply_down_nodes(line, drafts);
  }
  NodeDrafts shown;
  if (files.nodes) draft_shown_nodes(*files.nodes, drafts, shown, site.tres);
  const std::vector<ConfLine> gres_lines = files.gres_conf && !(drafts.empty() && shown.empty())
                                               ? read_conf_file(*files.gres_conf, notices.notify())
                                               : std::vector<ConfLine>();
  for (NodeDrafts* each : {&drafts, &shown}) apply_gres_lines(gres_lines, *each, site.tres);
  if (files.nodes)
    merge_shown_nodes(files.nodes->string(), shown, precedence, drafts, site.tres, notices);
  number_nodes(drafts, files.nodes.has_value(), site);
  for (const ConfLine& line : conf) {
    if (line.describes("NodeSet")) add_node_set(line, site);
  }
}

}  // namespace fairwarp
