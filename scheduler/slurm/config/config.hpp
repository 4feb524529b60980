#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "host/jobs/request.hpp"
#include "host/settings/setting.hpp"
#include "host/site/topology.hpp"
#include "kernels/arithmetic/billing.hpp"
#include "kernels/queue_entry.hpp"
#include "scheduler/slurm/config/release.hpp"

namespace fairwarp::slurm {

/// What cons_tres hands out: CR_CPU, CR_Core or CR_Socket.
enum class CpuUnit : std::uint8_t { kCpu, kCore, kSocket };

/// EnforcePartLimits: in how many of its partitions a job must keep to the limits to be accepted.
enum class PartitionCheck : std::uint8_t { kNone, kAny, kAll };

enum class PreemptType : std::uint8_t { kNone, kPartition, kQos };

/// PriorityUsageResetPeriod.
enum class ResetPeriod : std::uint8_t {
  kNone,
  kNow,
  kDaily,
  kWeekly,
  kMonthly,
  kQuarterly,
  kYearly
};

/// The cluster-wide settings. The built-in ones are Slurm's defaults, but for the two priority
/// weights and the enforcement of limits. Where a cap is 0 there is none.
struct Config {
  explicit Config(Release rules) : release(rules), cons_tres(rules.cons_tres_by_default) {}

  Release release;
  /// The settings of partitions, QOS, accounts and users, as applied to the site.
  std::vector<Setting> site_overrides;

  // Node selection.
  /// Also for cons_res, which differs only on a tree.
  bool cons_tres;
  bool cons_res = false;
  CpuUnit cpu_unit = CpuUnit::kCore;
  bool consumes_memory = true;
  bool least_loaded_first = false;
  bool one_task_per_core = false;
  /// CR_CORE_DEFAULT_DIST_BLOCK: a job's cores fill a socket, and do not go round them.
  bool cores_in_blocks = false;
  /// ENFORCE_BINDING_GRES and MULTIPLE_SHARING_GRES_PJ.
  bool enforces_binding = false;
  bool spreads_shares = false;
  bool pack_serial_at_end = false;
  TopologyKind topology_plugin = TopologyKind::kFlat;
  /// TopologyParam: Dragonfly and TopoOptional.
  bool dragonfly = false;
  bool topology_is_optional = false;
  Duration max_switch_wait{300};
  Memory default_memory;
  Memory max_memory;
  GpuDefaults gpu_defaults;

  // Admission.
  /// Only with AccountingStorageEnforce=limits is a job charged for its last, partial period.
  bool enforce_limits = true;
  bool enforce_safe = false;
  bool enforce_qos = false;
  PartitionCheck partition_check = PartitionCheck::kNone;
  std::uint32_t max_array_size = 1001;
  std::uint32_t max_array_tasks = 0;
  /// Of the jobs that wait, run, or ended less than `min_job_age` ago.
  std::uint32_t max_job_count = 0;
  Duration min_job_age{300};
  bool kill_invalid_depend = false;
  bool ignore_prefer_validation = false;
  Duration over_time_limit{0};
  Duration kill_wait{30};

  // Priority.
  bool multifactor_priority = true;
  /// Weights and flags. The cluster's figures are filled in when the queue is made.
  Multifactor multifactor{.weight_age = 10'000, .weight_fairshare = 100'000};
  TresWeights priority_weight_tres;
  /// `sprio -w` prints it as it was written.
  std::string priority_weight_tres_text;
  Duration calc_period = std::chrono::minutes{5};

  // Fairshare.
  Duration decay_half_life = std::chrono::days{7};
  ResetPeriod usage_reset = ResetPeriod::kNone;
  bool fair_tree = true;
  bool depth_oblivious = false;
  std::uint32_t dampening = 1;
  BillingMode billing_mode = BillingMode::kSum;

  // Preemption.
  PreemptType preempt_type = PreemptType::kNone;
  /// In lower case.
  std::string preempt_mode = "off";
  Duration preempt_exempt_time{0};
  bool preempt_youngest_first = false;
  std::uint32_t preempt_reorder_count = 1;
  bool job_requeue = true;

  // The main scheduler.
  Duration sched_interval{60};
  Duration batch_sched_delay{3};
  bool defer = false;
  bool assoc_limit_stop = false;
  std::uint32_t default_queue_depth = 100;
  std::uint32_t partition_job_depth = 0;
  std::uint32_t sched_max_job_start = 0;

  // The backfill scheduler.
  bool sched_backfill = true;
  /// Negative turns it off.
  Duration bf_interval{30};
  /// It bears only on the replay of a site whose pace is known. 0 is bf_interval.
  Duration bf_max_time{0};
  Duration bf_window = std::chrono::minutes{1440};
  Duration bf_resolution{60};
  Duration bf_window_linear{0};
  Duration bf_min_age_reserve{0};
  std::uint32_t bf_min_prio_reserve = 0;
  std::uint32_t bf_max_job_test = 500;
  std::uint32_t bf_max_job_user = 0;
  std::uint32_t bf_max_job_part = 0;
  std::uint32_t bf_max_job_assoc = 0;
  std::uint32_t bf_max_job_user_part = 0;
  std::uint32_t bf_max_job_start = 0;
  std::uint32_t bf_job_part_count_reserve = 0;
  std::uint32_t bf_max_job_array_resv = 20;
  bool bf_one_resv_per_job = false;
  bool bf_running_job_reserve = false;
  bool bf_licenses = false;
  /// 0 is bf_max_job_test.
  std::uint32_t bf_node_space_size = 0;
  /// No setting of Slurm's: the search for a job's next trial time never runs out.
  bool never_gives_up = false;

  bool backfills() const { return sched_backfill && bf_interval > Duration::zero(); }
  bool releases_stop_at_next_trial() const {
    return cons_tres && release.releases_stop_at_next_trial;
  }
  bool reserves_running_jobs() const { return bf_running_job_reserve || bf_licenses; }
  bool plans_licenses() const { return bf_licenses || never_gives_up; }
  bool caps_examined_jobs() const {
    return (bf_max_job_part | bf_max_job_user | bf_max_job_user_part | bf_max_job_assoc) != 0;
  }
  std::uint32_t node_space_size() const {
    return bf_node_space_size != 0 ? bf_node_space_size : bf_max_job_test;
  }

  /// What on_grid() makes of a duration that begins on the grid. No other start takes fewer steps.
  Duration fewest_steps(Duration duration) const {
    return on_grid({Instant{}, Instant{} + duration}).end.time_since_epoch();
  }

  /// The grid steps that a backfill reservation for `planned` takes: at least one.
  Interval on_grid(Interval planned) const {
    const Instant begin = round_down(planned.begin, bf_resolution);
    const Instant end = release.reservation_end_rounds_up ? round_up(planned.end, bf_resolution)
                                                          : round_down(planned.end, bf_resolution);
    return {begin, std::max(end, begin + bf_resolution)};
  }
};

/// Whether `count` has come to a cap, where a cap of 0 is none.
constexpr bool reaches(std::size_t count, std::uint32_t cap) {
  return cap != 0 && count >= cap;
}

}  // namespace fairwarp::slurm
