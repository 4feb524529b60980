#include "host/formats/slurm/machine/node_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Slurm counts a node's CPUs, sockets, cores and threads in 16 bits.
constexpr std::uint32_t kMostNodeParts = 65535;
/// So that the sum over any machine fits 64 bits.
constexpr std::uint64_t kMostOnNode = std::uint64_t{1} << 40;

template <std::uint32_t Least>
std::uint32_t read_node_parts(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, Least, kMostNodeParts));
}

template <bool IsPerBoard>
void set_sockets(NodeSpec& node, std::string_view value) {
  node.sockets = read_node_parts<1>(value);
  node.sockets_are_per_board = IsPerBoard;
}

std::uint64_t read_node_memory(std::string_view text) {
  const std::uint64_t mib = read_mebibytes(text);
  if (mib > kMostOnNode) throw InputError("expected at most 2^40 MiB");
  return mib;
}

/// scontrol adds the cores, as in `2(0-1,8-9)`.
std::uint32_t read_restricted_cores(std::string_view text) {
  return read_node_parts<0>(text.substr(0, text.find('(')));
}

std::vector<std::string> read_node_features(std::string_view text) {
  if (text == "(null)") return {};
  const std::vector<std::string_view> listed = read_list(text);
  const std::set<std::string_view> sorted(listed.begin(), listed.end());
  return {sorted.begin(), sorted.end()};
}

/// Digits, and perhaps a unit. Types such as 2080ti and 1g.5gb are not.
bool is_gres_count(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return digits > 0 && text.size() <= digits + 1 &&
         text.find_first_not_of("KMGTPkmgtp", digits) == std::string_view::npos;
}

/// `name[:type][:no_consume][:count]`, on those sockets if any are known.
void add_node_gres(NodeSpec& node, TresCatalog& catalog, std::string_view item,
                   std::span<const std::uint32_t> sockets) {
  std::vector<std::string_view> parts = read_list(item, ':');
  const bool lasts = std::erase(parts, "no_consume") > 0;
  std::uint64_t count = 1;
  if (parts.size() > 1 && is_gres_count(parts.back())) {
    count = read_amount(parts.back(), kNodeTres);
    parts.pop_back();
  }
  if (parts.empty() || parts.size() > 2) {
    throw InputError("expected name:count or name:type:count, such as gpu:a100:4");
  }
  if (count == 0) return;
  const TresId tres =
      catalog.add(parts.size() == 1 ? fmt::format("gres/{}", parts[0])
                                    : fmt::format("gres/{}:{}", parts[0], parts[1]));
  std::uint64_t& total = (lasts ? node.lasting_gres : node.gres).at(tres);
  total = std::min(total + count, kMostOnNode);
  for (; !sockets.empty() && !lasts; sockets = sockets.subspan(1)) {
    const std::uint64_t part = (count + sockets.size() - 1) / sockets.size();
    node.shown_places.push_back({.tres = tres, .count = part, .socket = sockets.front()});
    count -= part;
  }
}

void set_node_gres(NodeSpec& node, std::string_view value, TresCatalog& catalog) {
  node.gres.clear();
  node.lasting_gres.clear();
  node.shown_places.clear();
  // scontrol adds the sockets, as in gpu:4(S:0,2), and prints `(null)` for none.
  while (!value.empty() && value != "(null)") {
    const std::size_t end = std::min(value.find_first_of(",("), value.size());
    const bool has_remark = end < value.size() && value[end] == '(';
    const std::size_t close = has_remark ? std::min(value.find(')', end), value.size()) : end;
    const std::string_view remark = value.substr(end, close - end);
    const std::vector<std::uint32_t> sockets =
        remark.starts_with("(S:") ? read_cpu_ids(remark.substr(3)) : std::vector<std::uint32_t>();
    if (const auto item = trimmed(value.substr(0, end)); !item.empty()) {
      add_node_gres(node, catalog, item, sockets);
    }
    value.remove_prefix(std::min(close + 1, value.size()));
  }
}

struct NodeStateWord {
  std::string_view name;
  NodeState state = NodeState::kUp;
};

constexpr auto kNodeStateWords = std::to_array<NodeStateWord>({
    {"IDLE"},
    {"MIXED"},
    {"ALLOCATED"},
    {"COMPLETING"},
    {"UNKNOWN"},
    {"CLOUD"},
    {"RESERVED"},
    {"MAINT"},
    {"PLANNED"},
    {"REBOOT"},
    {"FAIL", NodeState::kFailing},
    {"FAILING", NodeState::kFailing},
    {"DRAIN", NodeState::kDrained},
    {"DRAINED", NodeState::kDrained},
    {"DRAINING", NodeState::kDrained},
    {"DOWN", NodeState::kDown},
    {"ERROR", NodeState::kDown},
    {"FUTURE", NodeState::kFuture},
});

/// CoreSpecCount takes the last core of each socket in turn, from the last socket down. A listed
/// CPU takes its whole core along.
std::vector<CoreRole> core_roles(const NodeSpec& node) {
  const std::uint64_t sockets = node.socket_count();
  std::vector<CoreRole> roles(sockets * node.cores_per_socket, CoreRole::kOpen);
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(node.spec_cores, roles.size()); ++i) {
    roles[(sockets - i % sockets) * node.cores_per_socket - 1 - i / sockets] =
        CoreRole::kSpecialized;
  }
  // scontrol shows the list that a count came to.
  if (!node.spec_cpus.empty()) std::ranges::fill(roles, CoreRole::kOpen);
  // That list names threads, even where the node's CPUs and a configured list count cores.
  const bool names_threads =
      node.cpu_count() > roles.size() ||
      node.spec_cpus.size() == std::size_t{node.spec_cores} * node.threads_per_core;
  const std::uint32_t cpus_per_core = names_threads ? node.threads_per_core : 1;
  for (const std::uint32_t cpu : node.spec_cpus) {
    const std::uint32_t core = cpu / cpus_per_core;
    if (core < roles.size()) roles[core] = CoreRole::kSpecialized;
  }
  return roles;
}

}  // namespace

std::vector<std::uint32_t> read_cpu_ids(std::string_view text) {
  std::vector<std::uint32_t> ids;
  for (const std::string& id : expand_host_list(fmt::format("[{}]", text))) {
    ids.push_back(read_node_parts<0>(id));
  }
  return ids;
}

std::uint64_t NodeSpec::socket_count() const {
  if (sockets) return std::uint64_t{*sockets} * (sockets_are_per_board ? boards : 1);
  return cpus ? std::max(1U, *cpus / (cores_per_socket * threads_per_core)) : boards;
}

std::uint64_t NodeSpec::cpu_count() const {
  const std::uint64_t cores = socket_count() * cores_per_socket;
  return cpus && (*cpus == cores || *cpus == socket_count()) ? *cpus : cores * threads_per_core;
}

NodeKind NodeSpec::kind() const {
  const std::uint64_t all_cpus = cpu_count();
  if (all_cpus > kMostNodeParts) {
    throw InputError(
        fmt::format("the node has {} CPUs, and Slurm allows {}; check its sockets, "
                    "cores and threads",
                    all_cpus, kMostNodeParts));
  }
  NodeKind kind{.gres = gres, .features = features, .weight = weight};
  kind.cpus_per_socket = static_cast<std::uint32_t>(all_cpus / socket_count());
  kind.cpus_per_core = std::max(1U, kind.cpus_per_socket / cores_per_socket);

  kind.threads_per_core = threads_per_core;
  kind.restricted_per_gpu = restricted_per_gpu;
  kind.specialized_memory = spec_memory;
  kind.temporary_disk = temporary_disk;

  // Where CPUs counts sockets, there are no cores to tell apart.
  if (kind.cpus_per_socket >= cores_per_socket) kind.cores = core_roles(*this);
  if (!kind.cores.empty() && cores_per_socket > 1 && socket_count() <= kMostSockets) {
    kind.sockets = static_cast<std::uint32_t>(socket_count());
  }
  for (const DeviceGroup& place : shown_places) {
    if (kind.sockets > 1 && place.socket < kind.sockets) kind.devices.push_back(place);
  }
  const std::uint64_t kept_cpus =
      std::ranges::count(kind.cores, CoreRole::kSpecialized) * kind.cpus_per_core;
  if (kept_cpus >= all_cpus) {
    throw InputError("CoreSpecCount or CpuSpecList leaves no CPU for jobs; lower it");
  }
  if (spec_memory > 0 && spec_memory >= memory) {
    throw InputError("MemSpecLimit leaves no memory for jobs; set it below RealMemory");
  }
  kind.cpus = static_cast<std::uint32_t>(all_cpus - kept_cpus);
  kind.memory = memory - spec_memory;

  // Every job takes a CPU, so this many never run out.
  for (const auto& [tres, count] : lasting_gres) {
    kind.gres.at(tres) = std::min(kind.gres[tres] + count * kind.cpus, kMostOnNode);
  }
  return kind;
}

const KeyTable<NodeSpec, TresCatalog>& node_keys() {
  static const KeyTable<NodeSpec, TresCatalog> keys(
      "a node has no {quoted}; did you mean {nearest}?",
      {{"AvailableFeatures Feature Features", &NodeSpec::features, read_node_features},
       {"Boards", &NodeSpec::boards, read_node_parts<1>},
       {"CoreSpecCount", &NodeSpec::spec_cores, read_node_parts<0>},
       {"CoresPerSocket", &NodeSpec::cores_per_socket, read_node_parts<1>},
       {"CPUs CPUTot Procs", &NodeSpec::cpus, read_node_parts<1>},
       {"CpuSpecList", &NodeSpec::spec_cpus, read_cpu_ids},
       {"Gres", set_node_gres},
       {"MemSpecLimit", &NodeSpec::spec_memory, read_node_memory},
       {"RealMemory", &NodeSpec::memory, read_node_memory},
       {"RestrictedCoresPerGPU", &NodeSpec::restricted_per_gpu, read_restricted_cores},
       {"Sockets", set_sockets<false>},
       {"SocketsPerBoard", set_sockets<true>},
       {"State", &NodeSpec::state, read_node_state},
       {"ThreadsPerCore", &NodeSpec::threads_per_core, read_node_parts<1>},
       {"TmpDisk", &NodeSpec::temporary_disk, read_node_memory},
       {"Weight", &NodeSpec::weight, read_count},
       // The readers of nodes and of topologies take these from the line.
       {"NodeName Topology", [](NodeSpec&, std::string_view) {}},
       {"BcastAddr Comment CpuBind Extra NodeAddr NodeHostname Parameters Port Reason "
        "SuspendTime TRESWeights",
        KeySupport::kWithoutEffect}});
  return keys;
}

NodeState read_node_state(std::string_view text) {
  std::optional<NodeState> worst;
  for (const std::string_view marked : read_list(text, '+')) {
    const std::string_view word = marked.substr(0, marked.find_first_of("*~#!%$@^-"));
    const auto* const found = std::ranges::find_if(
        kNodeStateWords, [&](const NodeStateWord& known) { return same_word(known.name, word); });
    if (found != kNodeStateWords.end()) worst = std::max(worst, std::optional(found->state));
  }
  if (!worst) throw InputError("expected a state such as UNKNOWN, DOWN, DRAIN, FUTURE or CLOUD");

  const auto mentions = [&](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  // A node that saves power is silent too, but is woken for a job.
  const bool is_lost = (mentions("NOT_RESPONDING") || mentions("*")) && !mentions("POWER");
  return is_lost ? std::max(*worst, NodeState::kFailing) : *worst;
}

}  // namespace fairwarp
