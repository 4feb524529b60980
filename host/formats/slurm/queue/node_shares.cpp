#include "host/formats/slurm/queue/node_shares.hpp"

#include <algorithm>
#include <map>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// The values of one group `Nodes= CPU_IDs= Mem= GRES=`.
struct ShownShare {
  NodeList nodes;
  std::vector<CountRange> cpu_ids;
  std::uint64_t memory = 0;
  TresAmounts gres;
  /// For each GRES that names its devices, how much the job has of the device of each index.
  std::map<std::pair<TresId, std::uint32_t>, std::uint64_t> by_index;
};

std::vector<CountRange> read_id_ranges(std::string_view text) {
  std::vector<CountRange> ranges;
  for (const std::string_view item : read_list(text)) {
    const CountRange range = read_count_range(item);
    ranges.push_back({range.least, std::max(range.most, range.least)});
  }
  return ranges;
}

/// `gpu:a100:2(IDX:0-1)`, `shard:3(IDX:1)` or `shard:3(0/4,3/4)`, with commas between.
void read_shown_devices(std::string_view text, TresCatalog& catalog, ShownShare& shown) {
  constexpr std::uint32_t kMostIndex = 1023;
  shown.gres = as_tres_amounts(read_gres_counts(text), catalog);
  for (std::size_t close = 0; (close = text.find(')')) != std::string_view::npos;
       text.remove_prefix(close + 1)) {
    const std::size_t open = std::min(text.find('('), close);
    const std::vector<NamedCount> named = read_gres_counts(text.substr(0, open));
    const std::string_view remark = text.substr(open + 1, close - open - 1);
    if (named.empty() || remark == "IDX:N/A") continue;
    const TresId family = catalog.untyped(catalog.add(named.back().name));
    if (remark.starts_with("IDX:")) {
      std::vector<std::uint32_t> ids;
      for (const auto [first, last] : read_id_ranges(remark.substr(4))) {
        for (std::uint32_t id = first; id <= std::min(last, kMostIndex); ++id) ids.push_back(id);
      }
      for (const std::uint32_t id : ids) {
        shown.by_index[{family, id}] = named.back().count / ids.size();
      }
    } else if (remark.find('/') != std::string_view::npos) {
      for (std::uint32_t id = 0; const std::string_view part : read_list(remark)) {
        shown.by_index[{family, id++}] = read_job_count(part.substr(0, part.find('/')));
      }
    }
  }
}

/// CPU_IDs numbers every thread, even where the node's CPUs are its cores.
std::uint32_t ids_per_core(const NodeKind& kind) {
  return std::max({kind.threads_per_core, kind.cpus_per_core, 1U});
}

std::vector<std::uint32_t> core_ids_on(const NodeKind& kind, const ShownShare& shown) {
  const std::uint32_t threads = ids_per_core(kind);
  const std::size_t all_cores = std::max<std::size_t>(kind.cores.size(), kind.cpus);
  std::vector<std::uint32_t> ids;
  for (const auto [first, last] : shown.cpu_ids) {
    for (std::uint32_t core = first / threads; core <= last / threads && core < all_cores; ++core) {
      if (ids.empty() || ids.back() < core) ids.push_back(core);
    }
  }
  return ids;
}

NodeShare share_on(const NodeKind& kind, const ShownShare& shown, const TresCatalog& catalog) {
  NodeShare share{.memory = shown.memory, .gres = shown.gres};
  share.core_ids = core_ids_on(kind, shown);
  const std::uint32_t threads = ids_per_core(kind);
  if (!kind.cores.empty()) share.cores.resize(std::size_t{2} * kind.sockets);
  std::uint64_t cores = 0;
  for (const auto [first, last] : shown.cpu_ids) {
    cores += last / threads - first / threads + 1;
    for (std::uint32_t core = first / threads; core <= last / threads && core < kind.cores.size();
         ++core) {
      if (kind.cores[core] == CoreRole::kSpecialized) {
        --cores;
      } else {
        ++share.cores[2 * kind.socket_of(core) +
                      (kind.cores[core] == CoreRole::kRestricted ? 1 : 0)];
      }
    }
  }
  share.cpus =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(cores * kind.cpus_per_core, kind.cpus));

  for (const DeviceGroup& group : kind.devices) {
    std::uint64_t& count = share.devices.emplace_back();
    const TresId family = catalog.untyped(group.tres);
    const std::uint64_t end = group.first_index + (group.gpu == kNoGpu ? group.count : 1);
    for (auto each = shown.by_index.lower_bound({family, group.first_index});
         each != shown.by_index.end() && each->first.first == family && each->first.second < end;
         ++each) {
      count += each->second;
    }
  }
  return share;
}

}  // namespace

std::vector<NodeShare> read_node_shares(const JobFields& fields, const NodeList& nodes,
                                        Site& site) {
  std::vector<ShownShare> groups;
  for (const ScontrolRecord::Field& field : fields.body()) {
    const auto value = [&](auto read) { return read_value(field.key, field.value, read); };
    if (field.key == "Nodes") {
      NodeList named = value([&](auto text) { return read_host_list(text, site.nodes); });
      groups.emplace_back().nodes = std::move(named);
    }
    if (groups.empty()) continue;
    ShownShare& shown = groups.back();
    if (field.key == "CPU_IDs") shown.cpu_ids = value(read_id_ranges);
    if (field.key == "Mem") shown.memory = value(read_mebibytes);
    if (field.key == "GRES") value([&](auto text) { read_shown_devices(text, site.tres, shown); });
  }
  if (groups.empty()) return {};

  // A completing job's groups also name the nodes that it has left.
  std::vector<NodeId> held;
  for_each_node(nodes, [&](NodeId node) { held.push_back(node); });
  std::vector<NodeShare> shares(held.size());
  for (const ShownShare& shown : groups) {
    for_each_node(shown.nodes, [&](NodeId node) {
      const auto place = std::ranges::lower_bound(held, node);
      if (place == held.end() || *place != node) return;
      shares[place - held.begin()] = share_on(site.nodes.kind_of(node), shown, site.tres);
    });
  }
  if (std::ranges::count(shares, 0U, &NodeShare::cpus) > 0) {
    throw InputError("the groups Nodes= CPU_IDs= leave out a node of NodeList; is a line missing?");
  }
  return shares;
}

}  // namespace fairwarp
