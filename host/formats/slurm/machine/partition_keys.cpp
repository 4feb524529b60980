#include "host/formats/slurm/machine/partition_keys.hpp"

#include <algorithm>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Slurm keeps a partition's priorities in 16 bits, and the two highest values for itself.
std::uint32_t read_partition_priority(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, 0, 65533));
}

std::vector<std::string> read_denied(std::string_view text) {
  std::vector<std::string> names;
  if (text == "(null)") return names;
  for (const std::string_view name : read_list(text)) names.push_back(lower_case(name));
  return names;
}

std::vector<std::string> read_allowed(std::string_view text) {
  return read_denied(same_word(text, "ALL") ? "" : text);
}

template <Memory::Per Per>
Memory read_partition_memory(std::string_view text) {
  const std::uint64_t mib = is_unlimited(text) ? 0 : read_mebibytes(text);
  return mib == 0 ? Memory{} : Memory{Per, mib};
}

/// It may end in K or M.
std::uint64_t read_partition_size(std::string_view text) {
  if (is_unlimited(text)) return kUnlimitedCount;
  return std::min<std::uint64_t>(read_amount(text, kNodeTres), kUnlimitedCount);
}

std::optional<Duration> read_default_time(std::string_view text) {
  return is_blank(text) ? std::nullopt : std::optional(read_time_limit(text));
}

/// scontrol gives the default topology a name too.
std::string read_partition_topology(std::string_view text) {
  return text.empty() || text == "(null)" || text == "default" ? "" : std::string(text);
}

/// scontrol shows `DefCpuPerGPU=8,DefMemPerGPU=45000`.
GpuDefaults read_job_defaults(std::string_view text) {
  GpuDefaults defaults;
  for (const std::string_view item : read_list(text)) {
    const std::string_view value = item.substr(item.find('=') + 1);
    if (item.starts_with("DefCpuPerGPU=")) defaults.cpus = read_count(value);
    if (item.starts_with("DefMemPerGPU=")) defaults.memory = read_mebibytes(value);
  }
  return defaults;
}

std::string read_partition_qos(std::string_view text) {
  return text == "N/A" || text == "(null)" ? "" : lower_case(text);
}

std::string read_partition_preempt_mode(std::string_view text) {
  for (const std::string_view mode : read_list(text)) {
    read_choice(mode, {"OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY", "ON",
                       "CLUSTER"});
  }
  return same_word(text, "CLUSTER") ? "" : lower_case(text);
}

void set_default_partition(Partition& partition, std::string_view text, Site& site) {
  const bool is_default = read_yes_no(text);
  for (Partition& other : site.partitions) other.is_default &= !is_default;
  partition.is_default = is_default;
}

void set_partition_nodes(Partition& partition, std::string_view text, Site& site) {
  partition.nodes = select_nodes(text, site);
}

/// What was known of the members of other groups no longer counts.
void set_allowed_groups(Partition& partition, std::string_view text) {
  const auto names = read_list(is_blank(text) || same_word(text, "ALL") ? "" : text);
  if (std::ranges::equal(names, partition.groups)) return;
  partition.groups.assign(names.begin(), names.end());
  partition.group_members.clear();
}

void set_both_priorities(Partition& partition, std::string_view text) {
  partition.tier = partition.job_factor = read_partition_priority(text);
}

void set_billing_weights(Partition& partition, std::string_view text, Site& site) {
  partition.billing_weights = read_tres_weights(text, site.tres);
}

void set_over_subscribe(Partition& partition, std::string_view text) {
  const std::string_view mode = text.substr(0, text.find(':'));
  const std::size_t choice = read_choice(mode, {"NO", "EXCLUSIVE", "YES", "FORCE"});
  partition.is_exclusive = choice == 1;
  constexpr std::int64_t kUsualJobsPerCore = 4;
  const std::int64_t jobs =
      mode == text ? kUsualJobsPerCore : read_integer(text.substr(mode.size() + 1), 0, 32767);
  partition.jobs_per_core =
      choice > 1 ? static_cast<std::uint32_t>(std::max<std::int64_t>(jobs, 1)) : 1;
  partition.forces_oversubscription = choice == 3;
}

bool set_exclusive(Partition& partition, std::string_view text) {
  const std::size_t choice = read_choice(text, {"NO", "NODE", "TOPO", "USER"});
  partition.is_exclusive = choice == 1 || choice == 2;
  partition.is_exclusive_to_user = choice == 3;
  return choice != 2;
}

const KeyTable<Partition, Site>& partition_table() {
  using enum KeySupport;
  using enum Memory::Per;
  static const KeyTable<Partition, Site> table(
      "a partition has no {quoted}; did you mean {nearest}?",
      {
          {"AllowAccounts", nested(&Partition::accounts, &AccessList::allowed), read_allowed},
          {"AllowGroups", set_allowed_groups},
          {"AllowQos", nested(&Partition::qos_access, &AccessList::allowed), read_allowed},
          {"Default", set_default_partition},
          {"DefaultTime", &Partition::default_time, read_default_time},
          {"DefCpuPerGPU", nested(&Partition::gpu_defaults, &GpuDefaults::cpus), read_count},
          {"DefMemPerGPU", nested(&Partition::gpu_defaults, &GpuDefaults::memory), read_mebibytes},
          {"DefMemPerCPU", &Partition::default_memory, read_partition_memory<kCpu>},
          {"DefMemPerNode", &Partition::default_memory, read_partition_memory<kNode>},
          {"DenyAccounts", nested(&Partition::accounts, &AccessList::denied), read_denied},
          {"DenyQos", nested(&Partition::qos_access, &AccessList::denied), read_denied},
          {"Exclusive", set_exclusive},
          {"ExclusiveUser", &Partition::is_exclusive_to_user, read_yes_no},
          {"GraceTime", &Partition::grace_time, integer_from(0, kMaxSeconds)},
          {"Hidden", &Partition::is_hidden, read_yes_no},
          {"JobDefaults", &Partition::gpu_defaults, read_job_defaults},
          {"LLN", &Partition::least_loaded_first, read_yes_no},
          {"MaxCPUsPerNode", &Partition::max_cpus_per_node, read_count},
          {"MaxMemPerCPU", &Partition::max_memory, read_partition_memory<kCpu>},
          {"MaxMemPerNode", &Partition::max_memory, read_partition_memory<kNode>},
          {"MaxNodes", &Partition::max_nodes, read_partition_size},
          {"MaxTime", &Partition::max_time, read_time_limit},
          {"MinNodes", &Partition::min_nodes, read_partition_size},
          {"Nodes", set_partition_nodes},
          {"OverSubscribe Shared", set_over_subscribe},
          {"PreemptMode", &Partition::preempt_mode, read_partition_preempt_mode},
          {"Priority", set_both_priorities},
          {"PriorityJobFactor", &Partition::job_factor, read_partition_priority},
          {"PriorityTier", &Partition::tier, read_partition_priority},
          {"QOS", &Partition::qos, read_partition_qos},
          {"ReqResv", &Partition::requires_reservation, read_yes_no},
          {"State", &Partition::state, choice_of("UP", "DOWN", "DRAIN", "INACTIVE")},
          {"Topology", &Partition::topology, read_partition_topology},
          {"TRESBillingWeights", set_billing_weights},

          {"Alternate OverTimeLimit SelectTypeParameters", kNotModelled,
           [](std::string_view text) { return is_blank(text) || text == "0"; }},
          {"ExclusiveTopo RootOnly", kNotModelled,
           [](std::string_view text) { return !read_yes_no(text); }},
          {"MaxCPUsPerSocket", kNotModelled, is_unlimited},
          {"AllocNodes CpuBind DisableRootJobs PowerDownOnIdle ResumeTimeout SuspendTime "
           "SuspendTimeout",
           kWithoutEffect},
      });
  return table;
}

}  // namespace

const KeyNames& partition_keys() {
  return partition_table();
}

bool set_partition_key(Site& site, Partition& partition, std::string_view key,
                       std::string_view value) {
  return partition_table().set(partition, key, value, site);
}

}  // namespace fairwarp
