#include "scheduler/slurm/config/setting_keys.hpp"

#include <algorithm>
#include <array>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/machine/check_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_flags.hpp"

namespace fairwarp::slurm {
namespace {

using ClusterKeys = KeyTable<Config, ConfigReading>;
using ClusterRow = ClusterKeys::Row;

/// Stands for INFINITE, which Slurm too keeps as more than a century.
constexpr Duration kEndless = std::chrono::days{36'500};

template <class Member>
ClusterRow count_row(std::string_view name, Member member, int least = 0) {
  return {name, member, integer_from(least, 0xffffffff),
          [](std::uint32_t count) { return std::to_string(count); }};
}

/// A duration that is written as a number of units of so many seconds.
ClusterRow period_row(std::string_view name, Duration Config::* member, int least, int most,
                      int unit = 1) {
  return {name, member,
          [=](std::string_view text) { return read_integer(text, least, most) * unit; },
          [unit](Duration period) { return std::to_string(period.count() / unit); }};
}

template <class Member>
ClusterRow time_row(std::string_view name, Member member, Duration least = Duration{0}) {
  return {name, member,
          [least](std::string_view text) {
            return is_unlimited(text) ? kEndless : read_minutes(text, least);
          },
          format_slurm_duration};
}

template <class Member>
ClusterRow flag_row(std::string_view name, Member member) {
  return {name, member, read_yes_no, [](bool is_set) { return is_set ? "yes" : "no"; }};
}

/// One of a pair such as DefMemPerCPU and DefMemPerNode, where 0 leaves the other in force.
ClusterRow memory_row(std::string_view name, Memory Config::* member, Memory::Per per) {
  return {name,
          [=](Config& config, std::string_view text) {
            const std::uint64_t mib = is_unlimited(text) ? 0 : read_mebibytes(text);
            Memory& value = config.*member;
            if (mib > 0 || value.per == per) value = mib > 0 ? Memory{per, mib} : Memory{};
          },
          [=](const Config& config) {
            return std::to_string((config.*member).per == per ? (config.*member).mib : 0);
          }};
}

/// An enumeration or a bool whose values have these words. If the first means none, so does a
/// blank.
template <class Value, class... Words>
ClusterRow choice_row(std::string_view name, Value Config::* member, Words... words) {
  const std::array<const char*, sizeof...(Words)> all{words...};
  return {name, member,
          [=](std::string_view text) {
            return is_blank(text) && is_switched_off(all[0]) ? 0 : read_choice(text, {words...});
          },
          [all](Value value) { return all[static_cast<std::size_t>(value)]; }};
}

void set_select_type(Config& config, std::string_view text) {
  const std::size_t plugin = read_choice(
      text, {"select/linear", "select/cons_res", "select/cons_tres", "select/cray_aries"});
  config.cons_tres = plugin > 0;
  config.cons_res = plugin == 1;
}

std::string write_select_type(const Config& config) {
  if (!config.cons_tres) return "select/linear";
  return config.cons_res ? "select/cons_res" : "select/cons_tres";
}

void set_topology(Config& config, std::string_view text, ConfigReading& reading) {
  const std::size_t plugin =
      read_choice(text, {"topology/flat", "topology/tree", "topology/block", "topology/none",
                         "topology/default", "topology/3d_torus", "topology/torus3d",
                         "topology/ring", "topology/hypercube", "topology/node_rank"});
  constexpr std::size_t kKinds = 3;
  constexpr std::size_t kFirstUnmodelled = 5;
  config.topology_plugin =
      plugin < kKinds ? static_cast<TopologyKind>(plugin) : TopologyKind::kFlat;
  if (plugin >= kFirstUnmodelled) reading.unmodelled.emplace(text);
}

std::string write_topology(const Config& config) {
  constexpr std::array kPlugins{"topology/flat", "topology/tree", "topology/block"};
  return kPlugins[static_cast<std::size_t>(config.topology_plugin)];
}

/// The items that begin with Route only direct messages, and the node ranks only order tasks.
void set_topology_parameters(Config& config, std::string_view list, ConfigReading& reading) {
  config.dragonfly = config.topology_is_optional = false;
  for (const auto& [key, value] : split_parameters(is_switched_off(list) ? "" : list)) {
    const std::string word = lower_case(key);
    if (word == "dragonfly") {
      config.dragonfly = true;
    } else if (word == "topooptional") {
      config.topology_is_optional = true;
    } else if (!word.starts_with("route") && !word.ends_with("asnoderank")) {
      reading.unmodelled.insert("TopologyParam=" + key);
    }
  }
}

std::string write_topology_parameters(const Config& config) {
  if (!config.dragonfly) return config.topology_is_optional ? "TopoOptional" : "no";
  return config.topology_is_optional ? "Dragonfly,TopoOptional" : "Dragonfly";
}

void set_tres_weights(Config& config, std::string_view text, ConfigReading& reading) {
  config.priority_weight_tres = read_tres_weights(text, reading.tres);
  config.priority_weight_tres_text = text;
}

std::size_t read_partition_check(std::string_view text) {
  if (is_spelled(text, "yes up true 1 no down false 0")) return read_yes_no(text) ? 1 : 0;
  return read_choice(text, {"NO", "ANY", "ALL"});
}

std::string write_partition_check(PartitionCheck check) {
  return std::array{"NO", "ANY", "ALL"}[static_cast<std::size_t>(check)];
}

Duration read_over_time_limit(std::string_view text) {
  return std::min<Duration>(read_time_limit(text), std::chrono::days{365});
}

std::string read_preempt_mode(std::string_view text) {
  for (const std::string_view mode : read_list(text)) {
    read_choice(mode, {"OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY"});
  }
  return lower_case(text);
}

Duration read_exempt_time(std::string_view text) {
  return is_unlimited(text) || same_word(text, "NONE") ? Duration{0} : read_minutes(text);
}

/// Its items were once SchedulerParameters, with a prefix.
void set_preempt_parameters(Config& config, std::string_view list, ConfigReading& reading) {
  for (const auto& [key, value] : split_parameters(is_switched_off(list) ? "" : list)) {
    if (cluster_keys().find("preempt_" + key) != nullptr) {
      set_cluster_key(config, "preempt_" + key, value, reading);
    } else {
      reading.unmodelled.insert("PreemptParameters=" + key);
    }
  }
}

/// Its other items concern federations, and how far loops are searched for.
void set_dependency_parameters(Config& config, std::string_view list) {
  const auto is_the_flag = [](auto item) { return same_word(item, "kill_invalid_depend"); };
  config.kill_invalid_depend |= std::ranges::any_of(read_list(list), is_the_flag);
}

/// configure() takes the list apart, so the key comes here only from within itself.
void refuse_nested_parameters(Config& /*config*/, std::string_view /*list*/) {
  throw InputError("it cannot be one of its own items");
}

ClusterKeys make_cluster_keys() {
  const auto score = [](auto member) { return nested(&Config::multifactor, member); };
  ClusterKeys keys("fairwarp knows no setting {key}; the nearest is {nearest}", {});
  keys.add({
      {"SelectType", set_select_type, write_select_type},
      {"SelectTypeParameters", read_select_flags, write_select_flags},
      {"TopologyPlugin", set_topology, write_topology},
      {"TopologyParam", set_topology_parameters, write_topology_parameters},
      period_row("max_switch_wait", &Config::max_switch_wait, 0, 0x7fffffff),
      flag_row("pack_serial_at_end", &Config::pack_serial_at_end),
      memory_row("DefMemPerCPU", &Config::default_memory, Memory::Per::kCpu),
      memory_row("DefMemPerNode", &Config::default_memory, Memory::Per::kNode),
      count_row("DefCpuPerGPU", nested(&Config::gpu_defaults, &GpuDefaults::cpus)),
      {"DefMemPerGPU", nested(&Config::gpu_defaults, &GpuDefaults::memory), read_mebibytes,
       [](std::uint64_t mib) { return std::to_string(mib); }},
      memory_row("MaxMemPerCPU", &Config::max_memory, Memory::Per::kCpu),
      memory_row("MaxMemPerNode", &Config::max_memory, Memory::Per::kNode),

      choice_row("SchedulerType", &Config::sched_backfill, "sched/builtin", "sched/backfill",
                 "sched/fairwarp"),
      choice_row("PriorityType", &Config::multifactor_priority, "priority/basic",
                 "priority/multifactor", "priority/fairwarp"),
      {"AccountingStorageEnforce", read_enforcement, write_enforcement},
      {"EnforcePartLimits", &Config::partition_check, read_partition_check, write_partition_check},
      count_row("MaxArraySize", &Config::max_array_size),
      count_row("max_array_tasks", &Config::max_array_tasks),
      count_row("MaxJobCount", &Config::max_job_count),
      period_row("MinJobAge", &Config::min_job_age, 0, 0x7fffffff),
      {"DependencyParameters", set_dependency_parameters},
      flag_row("kill_invalid_depend", &Config::kill_invalid_depend),
      flag_row("ignore_prefer_validation", &Config::ignore_prefer_validation),
      {"OverTimeLimit", &Config::over_time_limit, read_over_time_limit, format_slurm_duration},
      period_row("KillWait", &Config::kill_wait, 0, 65'533),

      count_row("PriorityWeightAge", score(&Multifactor::weight_age)),
      count_row("PriorityWeightAssoc", score(&Multifactor::weight_assoc)),
      count_row("PriorityWeightFairshare", score(&Multifactor::weight_fairshare)),
      count_row("PriorityWeightJobSize", score(&Multifactor::weight_size)),
      count_row("PriorityWeightPartition", score(&Multifactor::weight_partition)),
      count_row("PriorityWeightQOS", score(&Multifactor::weight_qos)),
      {"PriorityWeightTRES", set_tres_weights, &Config::priority_weight_tres_text},
      time_row("PriorityMaxAge", score(&Multifactor::max_age)),
      flag_row("PriorityFavorSmall", score(&Multifactor::favor_small)),
      {"PriorityFlags", read_priority_flags, write_priority_flags},
      time_row("PriorityCalcPeriod", &Config::calc_period, Duration{60}),
      time_row("PriorityDecayHalfLife", &Config::decay_half_life),
      choice_row("PriorityUsageResetPeriod", &Config::usage_reset, "NONE", "NOW", "DAILY", "WEEKLY",
                 "MONTHLY", "QUARTERLY", "YEARLY"),
      count_row("FairShareDampeningFactor", &Config::dampening, 1),

      choice_row("PreemptType", &Config::preempt_type, "preempt/none", "preempt/partition_prio",
                 "preempt/qos"),
      {"PreemptMode", &Config::preempt_mode, read_preempt_mode, std::identity{}},
      {"PreemptExemptTime", &Config::preempt_exempt_time, read_exempt_time, format_slurm_duration},
      {"PreemptParameters", set_preempt_parameters},
      flag_row("preempt_youngest_first", &Config::preempt_youngest_first),
      count_row("preempt_reorder_count", &Config::preempt_reorder_count),
      flag_row("JobRequeue", &Config::job_requeue),

      {kSchedulerParameters, refuse_nested_parameters},
      period_row("sched_interval", &Config::sched_interval, 1, 86'400),
      period_row("batch_sched_delay", &Config::batch_sched_delay, 0, 86'400),
      flag_row("defer", &Config::defer),
      flag_row("assoc_limit_stop", &Config::assoc_limit_stop),
      count_row("default_queue_depth", &Config::default_queue_depth),
      count_row("partition_job_depth", &Config::partition_job_depth),
      count_row("sched_max_job_start", &Config::sched_max_job_start),

      period_row("bf_interval", &Config::bf_interval, -1, 10'800),
      {"bf_max_time", &Config::bf_max_time,
       [](std::string_view text) {
         return is_unlimited(text) ? kEndless : Duration{read_integer(text, 0, 3'600)};
       },
       [](Duration time) { return time == kEndless ? "UNLIMITED" : std::to_string(time.count()); }},
      period_row("bf_window", &Config::bf_window, 1, 43'200, 60),
      period_row("bf_resolution", &Config::bf_resolution, 1, 3'600),
      period_row("bf_window_linear", &Config::bf_window_linear, 0, 2'592'000),
      period_row("bf_min_age_reserve", &Config::bf_min_age_reserve, 0, 2'592'000),
      count_row("bf_min_prio_reserve", &Config::bf_min_prio_reserve),
      count_row("bf_max_job_test", &Config::bf_max_job_test, 1),
      count_row("bf_max_job_user", &Config::bf_max_job_user),
      count_row("bf_max_job_part", &Config::bf_max_job_part),
      count_row("bf_max_job_assoc", &Config::bf_max_job_assoc),
      count_row("bf_max_job_user_part", &Config::bf_max_job_user_part),
      count_row("bf_max_job_start", &Config::bf_max_job_start),
      count_row("bf_job_part_count_reserve", &Config::bf_job_part_count_reserve),
      count_row("bf_max_job_array_resv", &Config::bf_max_job_array_resv),
      flag_row("bf_one_resv_per_job", &Config::bf_one_resv_per_job),
      flag_row("bf_running_job_reserve", &Config::bf_running_job_reserve),
      flag_row("bf_licenses", &Config::bf_licenses),
      count_row("bf_node_space_size", &Config::bf_node_space_size),
  });
  return keys;
}

}  // namespace

const KeyTable<Config, ConfigReading>& cluster_keys() {
  static const ClusterKeys keys = make_cluster_keys();
  return keys;
}

void set_cluster_key(Config& config, std::string_view key, std::string_view value,
                     ConfigReading& reading) {
  if (!cluster_keys().set(config, key, value, reading))
    reading.unmodelled.insert(cluster_keys().at(key).name);
}

std::vector<Setting> split_parameters(std::string_view list) {
  std::vector<Setting> items;
  for (std::string_view item : read_list(list)) {
    if (item.starts_with('=')) item.remove_prefix(1);
    const std::size_t equals = item.find('=');
    items.push_back({std::string(item.substr(0, equals)),
                     equals == std::string::npos ? "yes" : std::string(item.substr(equals + 1))});
  }
  return items;
}

}  // namespace fairwarp::slurm
