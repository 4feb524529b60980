#include "host/formats/slurm/machine/node_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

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

std::vector<std::uint32_t> read_cpu_ids(std::string_view text) {
  std::vector<std::uint32_t> ids;
  for (const std::string& id : expand_host_list(fmt::format("[{}]", text))) {
    ids.push_back(read_node_parts<0>(id));
  }
  return ids;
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

/// `name[:type][:no_consume][:count]`
void add_node_gres(NodeSpec& node, TresCatalog& catalog, std::string_view item) {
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
}

void set_node_gres(NodeSpec& node, std::string_view value, TresCatalog& catalog) {
  node.gres.clear();
  node.lasting_gres.clear();
  // scontrol adds the sockets, as in gpu:4(S:0,2), and prints `(null)` for none.
  std::string text(value);
  for (std::size_t open = 0; (open = text.find('(', open)) != std::string::npos;) {
    text.erase(open, std::min(text.find(')', open), text.size()) - open + 1);
  }
  for (const std::string_view item : read_list(text)) add_node_gres(node, catalog, item);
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

}  // namespace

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

  // A CPU that is kept for the system takes its whole core along.
  std::set<std::uint32_t> listed_cores;
  for (const std::uint32_t cpu : spec_cpus) listed_cores.insert(cpu / threads_per_core);
  const std::uint64_t kept_cpus =
      (spec_cores > 0 ? spec_cores : listed_cores.size()) * kind.cpus_per_core;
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
       {"Sockets", set_sockets<false>},
       {"SocketsPerBoard", set_sockets<true>},
       {"State", &NodeSpec::state, read_node_state},
       {"ThreadsPerCore", &NodeSpec::threads_per_core, read_node_parts<1>},
       {"Weight", &NodeSpec::weight, read_count},
       {"BcastAddr Comment CpuBind Extra NodeAddr NodeHostname NodeName Parameters Port Reason "
        "RestrictedCoresPerGPU SuspendTime TmpDisk Topology TRESWeights",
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
