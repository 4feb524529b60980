#include "scheduler/slurm/config/setting_keys.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "host/formats/slurm/values.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/setting_flags.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::int64_t kUint32Max = 0xffffffff;

template <std::uint32_t Multifactor::* Member>
constexpr Key weight(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) {
            draft.config.multifactor.*Member =
                static_cast<std::uint32_t>(read_integer(text, 0, kUint32Max));
          },
          [](const Config& config) { return std::to_string(config.multifactor.*Member); }};
}

template <std::uint32_t Config::* Member, int Least = 0>
constexpr Key count(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) {
            draft.config.*Member =
                static_cast<std::uint32_t>(read_integer(text, Least, kUint32Max));
          },
          [](const Config& config) { return std::to_string(config.*Member); }};
}

/// A duration that is written as a number of units.
template <Duration Config::* Member, int Least, int Most, int UnitSeconds = 1>
constexpr Key period(std::string_view name) {
  return {
      name,
      [](Draft& draft, std::string_view text) {
        draft.config.*Member = Duration{read_integer(text, Least, Most) * UnitSeconds};
      },
      [](const Config& config) { return std::to_string((config.*Member).count() / UnitSeconds); }};
}

template <Duration Config::* Member, int LeastSeconds>
constexpr Key time(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) {
            draft.config.*Member = read_minutes(text, Duration{LeastSeconds});
          },
          [](const Config& config) { return format_slurm_duration(config.*Member); }};
}

std::string either(bool condition, const char* if_true, const char* if_false) {
  return condition ? if_true : if_false;
}

template <bool Config::* Member>
constexpr Key flag(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) { draft.config.*Member = read_yes_no(text); },
          [](const Config& config) { return either(config.*Member, "yes", "no"); }};
}

/// One of a pair such as DefMemPerCPU and DefMemPerNode, where 0 leaves the other in force.
template <Memory Config::* Member, Memory::Per Per>
constexpr Key memory(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) {
            const std::uint64_t mib = is_unlimited(text) ? 0 : read_mebibytes(text);
            Memory& value = draft.config.*Member;
            if (mib > 0 || value.per == Per) value = mib > 0 ? Memory{Per, mib} : Memory{};
          },
          [](const Config& config) {
            return std::to_string((config.*Member).per == Per ? (config.*Member).mib : 0);
          }};
}

void read_select_type(Draft& draft, std::string_view text) {
  const std::size_t plugin = read_choice(
      text, {"select/linear", "select/cons_res", "select/cons_tres", "select/cray_aries"});
  draft.config.cons_tres = plugin > 0;
  draft.config.cons_res = plugin == 1;
}

void read_topology(Draft& draft, std::string_view text) {
  const std::size_t plugin =
      read_choice(text, {"topology/tree", "topology/none", "topology/flat", "topology/default",
                         "topology/block", "topology/3d_torus", "topology/torus3d", "topology/ring",
                         "topology/hypercube", "topology/node_rank"});
  constexpr std::size_t kFirstUnmodelled = 4;
  draft.config.tree_topology = plugin == 0;
  if (plugin >= kFirstUnmodelled) draft.unmodelled.emplace_back(text);
}

void read_partition_check(Draft& draft, std::string_view text) {
  const std::size_t choice = read_choice(text, {"NO", "ANY", "ALL", "0", "YES"});
  draft.config.partition_check = static_cast<PartitionCheck>(choice % 3);
}

constexpr std::array<std::string_view, 3> kPreemptTypes{"preempt/none", "preempt/partition_prio",
                                                        "preempt/qos"};
constexpr std::array<std::string_view, 7> kResetPeriods{"NONE",    "NOW",       "DAILY", "WEEKLY",
                                                        "MONTHLY", "QUARTERLY", "YEARLY"};

/// An enumeration whose values have these names.
template <auto Member, const auto& Names>
constexpr Key choice(std::string_view name) {
  return {name,
          [](Draft& draft, std::string_view text) {
            using Value = std::remove_reference_t<decltype(draft.config.*Member)>;
            const auto read = [&](auto... names) { return read_choice(text, {names...}); };
            draft.config.*Member = static_cast<Value>(is_blank(text) ? 0 : std::apply(read, Names));
          },
          [](const Config& c) { return std::string(Names[static_cast<std::size_t>(c.*Member)]); }};
}

void read_preempt_mode(Draft& draft, std::string_view text) {
  for (const std::string_view mode : read_list(text)) {
    read_choice(mode, {"OFF", "CANCEL", "REQUEUE", "SUSPEND", "GANG", "WITHIN", "PRIORITY"});
  }
  draft.config.preempt_mode = lower_case(text);
}

constexpr std::array kKeys{
    Key{"SelectType", read_select_type,
        [](const Config& c) {
          return either(c.cons_tres, c.cons_res ? "select/cons_res" : "select/cons_tres",
                        "select/linear");
        }},
    Key{"SelectTypeParameters",
        [](Draft& draft, std::string_view text) {
          std::ranges::move(read_select_flags(text, draft.config),
                            std::back_inserter(draft.unmodelled));
        },
        write_select_flags},
    Key{"TopologyPlugin", read_topology,
        [](const Config& c) { return either(c.tree_topology, "topology/tree", "topology/flat"); }},
    flag<&Config::pack_serial_at_end>("pack_serial_at_end"),
    memory<&Config::default_memory, Memory::Per::kCpu>("DefMemPerCPU"),
    memory<&Config::default_memory, Memory::Per::kNode>("DefMemPerNode"),
    memory<&Config::max_memory, Memory::Per::kCpu>("MaxMemPerCPU"),
    memory<&Config::max_memory, Memory::Per::kNode>("MaxMemPerNode"),

    Key{"SchedulerType",
        [](Draft& draft, std::string_view text) {
          draft.config.sched_backfill = read_choice(text, {"sched/builtin", "sched/backfill"}) > 0;
        },
        [](const Config& c) {
          return either(c.sched_backfill, "sched/backfill", "sched/builtin");
        }},
    Key{"PriorityType",
        [](Draft& draft, std::string_view text) {
          draft.config.multifactor_priority =
              read_choice(text, {"priority/basic", "priority/multifactor"}) > 0;
        },
        [](const Config& c) {
          return either(c.multifactor_priority, "priority/multifactor", "priority/basic");
        }},
    Key{"AccountingStorageEnforce",
        [](Draft& draft, std::string_view text) { read_enforcement(text, draft.config); },
        write_enforcement},
    Key{"EnforcePartLimits", read_partition_check,
        [](const Config& c) {
          return either(c.partition_check == PartitionCheck::kNone, "NO",
                        c.partition_check == PartitionCheck::kAny ? "ANY" : "ALL");
        }},
    count<&Config::max_array_size>("MaxArraySize"),
    Key{"OverTimeLimit",
        [](Draft& draft, std::string_view text) {
          draft.config.over_time_limit =
              std::min<Duration>(read_time_limit(text), std::chrono::days{365});
        },
        [](const Config& c) { return format_slurm_duration(c.over_time_limit); }},
    period<&Config::kill_wait, 0, 65'533>("KillWait"),

    weight<&Multifactor::weight_age>("PriorityWeightAge"),
    weight<&Multifactor::weight_assoc>("PriorityWeightAssoc"),
    weight<&Multifactor::weight_fairshare>("PriorityWeightFairshare"),
    weight<&Multifactor::weight_size>("PriorityWeightJobSize"),
    weight<&Multifactor::weight_partition>("PriorityWeightPartition"),
    weight<&Multifactor::weight_qos>("PriorityWeightQOS"),
    Key{"PriorityWeightTRES",
        [](Draft& draft, std::string_view text) {
          draft.config.priority_weight_tres = read_tres_weights(text, draft.tres);
          draft.config.priority_weight_tres_text = text;
        },
        [](const Config& c) { return c.priority_weight_tres_text; }},
    Key{"PriorityMaxAge",
        [](Draft& draft, std::string_view text) {
          draft.config.multifactor.max_age = read_minutes(text, Duration{0});
        },
        [](const Config& c) { return format_slurm_duration(c.multifactor.max_age); }},
    Key{"PriorityFavorSmall",
        [](Draft& draft, std::string_view text) {
          draft.config.multifactor.favor_small = read_yes_no(text);
        },
        [](const Config& c) { return either(c.multifactor.favor_small, "yes", "no"); }},
    Key{"PriorityFlags",
        [](Draft& draft, std::string_view text) { read_priority_flags(text, draft.config); },
        write_priority_flags},
    time<&Config::calc_period, 60>("PriorityCalcPeriod"),
    time<&Config::decay_half_life, 0>("PriorityDecayHalfLife"),
    choice<&Config::usage_reset, kResetPeriods>("PriorityUsageResetPeriod"),
    count<&Config::dampening, 1>("FairShareDampeningFactor"),

    choice<&Config::preempt_type, kPreemptTypes>("PreemptType"),
    Key{"PreemptMode", read_preempt_mode, [](const Config& c) { return c.preempt_mode; }},
    Key{"PreemptExemptTime",
        [](Draft& draft, std::string_view text) {
          const bool is_off = is_unlimited(text) || same_word(text, "NONE");
          draft.config.preempt_exempt_time = is_off ? Duration{0} : read_minutes(text, Duration{0});
        },
        [](const Config& c) { return format_slurm_duration(c.preempt_exempt_time); }},
    flag<&Config::preempt_youngest_first>("preempt_youngest_first"),
    count<&Config::preempt_reorder_count>("preempt_reorder_count"),
    flag<&Config::job_requeue>("JobRequeue"),

    period<&Config::sched_interval, 1, 86'400>("sched_interval"),
    period<&Config::batch_sched_delay, 0, 86'400>("batch_sched_delay"),
    flag<&Config::defer>("defer"),
    flag<&Config::assoc_limit_stop>("assoc_limit_stop"),
    count<&Config::default_queue_depth>("default_queue_depth"),
    count<&Config::partition_job_depth>("partition_job_depth"),
    count<&Config::sched_max_job_start>("sched_max_job_start"),

    period<&Config::bf_interval, -1, 10'800>("bf_interval"),
    period<&Config::bf_window, 1, 43'200, 60>("bf_window"),
    period<&Config::bf_resolution, 1, 3'600>("bf_resolution"),
    period<&Config::bf_window_linear, 0, 2'592'000>("bf_window_linear"),
    period<&Config::bf_min_age_reserve, 0, 2'592'000>("bf_min_age_reserve"),
    count<&Config::bf_min_prio_reserve>("bf_min_prio_reserve"),
    count<&Config::bf_max_job_test, 1>("bf_max_job_test"),
    count<&Config::bf_max_job_user>("bf_max_job_user"),
    count<&Config::bf_max_job_part>("bf_max_job_part"),
    count<&Config::bf_max_job_assoc>("bf_max_job_assoc"),
    count<&Config::bf_max_job_user_part>("bf_max_job_user_part"),
    count<&Config::bf_max_job_start>("bf_max_job_start"),
    count<&Config::bf_job_part_count_reserve>("bf_job_part_count_reserve"),
    count<&Config::bf_max_job_array_resv>("bf_max_job_array_resv"),
    flag<&Config::bf_one_resv_per_job>("bf_one_resv_per_job"),
    count<&Config::bf_node_space_size>("bf_node_space_size"),
};

}  // namespace

std::span<const Key> modelled_keys() {
  return kKeys;
}

}  // namespace fairwarp::slurm
