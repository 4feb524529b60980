#include "host/formats/slurm/machine/partition_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp {
namespace {

/// Slurm keeps a partition's priorities in 16 bits, and the two highest values for itself.
constexpr std::int64_t kHighestPartitionPriority = 65533;

struct PartitionEdit {
  Site& site;
  Partition& partition;
  std::string_view value;
};

struct PartitionKey {
  std::string_view name;
  /// Returns whether the value is modelled.
  bool (*set)(const PartitionEdit&);
};

template <auto Field, auto Read>
bool set_partition_field(const PartitionEdit& edit) {
  edit.partition.*Field = Read(edit.value);
  return true;
}

template <auto List, auto Side>
bool set_access(const PartitionEdit& edit) {
  std::vector<std::string>& names = edit.partition.*List.*Side;
  names.clear();
  const bool allows_all = Side == &AccessList::allowed && same_word(edit.value, "ALL");
  if (allows_all || edit.value == "(null)") return true;
  for (const std::string_view name : read_list(edit.value)) names.push_back(lower_case(name));
  return true;
}

template <auto Field, Memory::Per Per>
bool set_partition_memory(const PartitionEdit& edit) {
  const std::uint64_t mib = is_unlimited(edit.value) ? 0 : read_mebibytes(edit.value);
  edit.partition.*Field = mib == 0 ? Memory{} : Memory{Per, mib};
  return true;
}

std::uint32_t read_partition_priority(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, 0, kHighestPartitionPriority));
}

/// It may end in K or M.
std::uint32_t read_partition_size(std::string_view text) {
  if (is_unlimited(text)) return kUnlimitedCount;
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(read_amount(text, kNodeTres), kUnlimitedCount));
}

std::optional<Duration> read_default_time(std::string_view text) {
  return is_blank(text) ? std::nullopt : std::optional(read_time_limit(text));
}

Duration read_grace_time(std::string_view text) {
  return Duration{read_integer(text, 0, kMaxSeconds)};
}

PartitionState read_partition_state(std::string_view text) {
  return static_cast<PartitionState>(read_choice(text, {"UP", "DOWN", "DRAIN", "INACTIVE"}));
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

bool set_default_partition(const PartitionEdit& edit) {
  const bool is_default = read_yes_no(edit.value);
  for (Partition& other : edit.site.partitions) other.is_default &= !is_default;
  edit.partition.is_default = is_default;
  return true;
}

bool set_partition_nodes(const PartitionEdit& edit) {
  edit.partition.nodes = select_nodes(edit.value, edit.site);
  return true;
}

bool set_both_priorities(const PartitionEdit& edit) {
  edit.partition.tier = edit.partition.job_factor = read_partition_priority(edit.value);
  return true;
}

bool set_billing_weights(const PartitionEdit& edit) {
  edit.partition.billing_weights = read_tres_weights(edit.value, edit.site.tres);
  return true;
}

bool set_over_subscribe(const PartitionEdit& edit) {
  const std::string_view mode = edit.value.substr(0, edit.value.find(':'));
  const std::size_t choice = read_choice(mode, {"NO", "EXCLUSIVE", "YES", "FORCE"});
  edit.partition.is_exclusive = choice == 1;
  // One job to a resource is no sharing.
  return choice <= 1 || edit.value.ends_with(":1");
}

bool set_exclusive(const PartitionEdit& edit) {
  const std::size_t choice = read_choice(edit.value, {"NO", "NODE", "TOPO", "USER"});
  edit.partition.is_exclusive = choice == 1 || choice == 2;
  return choice <= 1;
}

// Keys that are not modelled. Each of these says which values leave the schedule as it is.
bool any_value(const PartitionEdit& /*edit*/) {
  return true;
}
bool only_no(const PartitionEdit& edit) {
  return !read_yes_no(edit.value);
}
bool only_all(const PartitionEdit& edit) {
  return is_blank(edit.value) || same_word(edit.value, "ALL");
}
bool only_unlimited(const PartitionEdit& edit) {
  return is_unlimited(edit.value);
}
bool only_unset(const PartitionEdit& edit) {
  return is_blank(edit.value) || edit.value == "0";
}

constexpr auto kPartitionKeys = std::to_array<PartitionKey>({
    {"AllocNodes", any_value},
    {"AllowAccounts", set_access<&Partition::accounts, &AccessList::allowed>},
    {"AllowGroups", only_all},
    {"AllowQos", set_access<&Partition::qos_access, &AccessList::allowed>},
    {"Alternate", only_unset},
    {"CpuBind", any_value},
    {"Default", set_default_partition},
    {"DefaultTime", set_partition_field<&Partition::default_time, read_default_time>},
    {"DefCpuPerGPU", only_unset},
    {"DefMemPerCPU", set_partition_memory<&Partition::default_memory, Memory::Per::kCpu>},
    {"DefMemPerGPU", only_unset},
    {"DefMemPerNode", set_partition_memory<&Partition::default_memory, Memory::Per::kNode>},
    {"DenyAccounts", set_access<&Partition::accounts, &AccessList::denied>},
    {"DenyQos", set_access<&Partition::qos_access, &AccessList::denied>},
    {"DisableRootJobs", any_value},
    {"Exclusive", set_exclusive},
    {"ExclusiveTopo", only_no},
    {"ExclusiveUser", only_no},
    {"GraceTime", set_partition_field<&Partition::grace_time, read_grace_time>},
    {"Hidden", set_partition_field<&Partition::is_hidden, read_yes_no>},
    {"JobDefaults", only_unset},
    {"LLN", set_partition_field<&Partition::least_loaded_first, read_yes_no>},
    {"MaxCPUsPerNode", set_partition_field<&Partition::max_cpus_per_node, read_count>},
    {"MaxCPUsPerSocket", only_unlimited},
    {"MaxMemPerCPU", set_partition_memory<&Partition::max_memory, Memory::Per::kCpu>},
    {"MaxMemPerNode", set_partition_memory<&Partition::max_memory, Memory::Per::kNode>},
    {"MaxNodes", set_partition_field<&Partition::max_nodes, read_partition_size>},
    {"MaxTime", set_partition_field<&Partition::max_time, read_time_limit>},
    {"MinNodes", set_partition_field<&Partition::min_nodes, read_partition_size>},
    {"Nodes", set_partition_nodes},
    {"OverSubscribe", set_over_subscribe},
    {"OverTimeLimit", only_unset},
    {"PowerDownOnIdle", any_value},
    {"PreemptMode", set_partition_field<&Partition::preempt_mode, read_partition_preempt_mode>},
    {"Priority", set_both_priorities},
    {"PriorityJobFactor", set_partition_field<&Partition::job_factor, read_partition_priority>},
    {"PriorityTier", set_partition_field<&Partition::tier, read_partition_priority>},
    {"QOS", set_partition_field<&Partition::qos, read_partition_qos>},
    {"ReqResv", set_partition_field<&Partition::requires_reservation, read_yes_no>},
    {"ResumeTimeout", any_value},
    {"RootOnly", only_no},
    {"SelectTypeParameters", only_unset},
    {"Shared", set_over_subscribe},
    {"State", set_partition_field<&Partition::state, read_partition_state>},
    {"SuspendTime", any_value},
    {"SuspendTimeout", any_value},
    {"Topology", only_unset},
    {"TRESBillingWeights", set_billing_weights},
});

const PartitionKey* find_partition_key(std::string_view key) {
  const auto* const found = std::ranges::find_if(
      kPartitionKeys, [&](const PartitionKey& known) { return same_word(known.name, key); });
  return found == kPartitionKeys.end() ? nullptr : found;
}

}  // namespace

std::vector<std::string_view> partition_keys() {
  std::vector<std::string_view> names(kPartitionKeys.size());
  std::ranges::transform(kPartitionKeys, names.begin(), &PartitionKey::name);
  return names;
}

bool is_partition_key(std::string_view key) {
  return find_partition_key(key) != nullptr;
}

bool set_partition_key(Site& site, Partition& partition, std::string_view key,
                       std::string_view value) {
  if (const PartitionKey* known = find_partition_key(key)) {
    return known->set({site, partition, value});
  }
  throw InputError(fmt::format("a partition has no {}; did you mean {}?", excerpt(key),
                               nearest_word(key, partition_keys())));
}

}  // namespace fairwarp
