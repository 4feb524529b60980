#include "apps/cli/sweep/fingerprint.hpp"

#include <fmt/format.h>

#include <bit>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

#include "kernels/core/random.hpp"

#include "host/formats/tariff.hpp"
#include "scheduler/simulation/scenarios/scenario_text.hpp"

namespace fairwarp {
namespace {

// Binding every field by name makes a new field an error here, rather than a run that is taken for
// another's.
#define FAIRWARP_ADD_FIELDS(Record, ...) \
  void add(const Record& record) {       \
    const auto& [__VA_ARGS__] = record;  \
    add_all(__VA_ARGS__);                \
  }

class Hasher {
 public:
  std::string text() const { return fmt::format("{:016x}", state_); }

  template <class... Values>
  void add_all(const Values&... values) {
    (add(values), ...);
  }

 private:
  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void add(Number number) {
    state_ = Random(state_ ^ static_cast<std::uint64_t>(number)).bits();
  }
  void add(double number) { add(std::bit_cast<std::uint64_t>(number)); }
  void add(Duration duration) { add(duration.count()); }
  void add(Instant instant) { add(epoch_seconds(instant)); }

  template <std::ranges::range Items>
  void add(const Items& items) {
    add(std::ranges::distance(items));
    for (const auto& item : items) add(item);
  }
  template <class Value>
  void add(const std::optional<Value>& value) {
    add(value.has_value());
    if (value) add(*value);
  }
  template <class Key, class Value>
  void add(const std::pair<Key, Value>& pair) {
    add_all(pair.first, pair.second);
  }

  FAIRWARP_ADD_FIELDS(Interval, begin, end)
  FAIRWARP_ADD_FIELDS(NodeRun, first, count)
  FAIRWARP_ADD_FIELDS(TresAmounts::Item, tres, value)
  FAIRWARP_ADD_FIELDS(TresWeights::Item, tres, value)
  FAIRWARP_ADD_FIELDS(Memory, per, mib)

  FAIRWARP_ADD_FIELDS(GpuDefaults, cpus, memory)
  FAIRWARP_ADD_FIELDS(DeviceGroup, tres, count, first_index, socket, gpu)
  FAIRWARP_ADD_FIELDS(NodeKind, cpus, per_core, per_socket, memory, gres, features, weight,
                      shown_tres, sockets, threads, cores, restricted, devices, specialized_memory,
                      disk)
  FAIRWARP_ADD_FIELDS(Nodes, kinds, kind, state, names)
  FAIRWARP_ADD_FIELDS(NodeShare, cpus, memory, gres, cores, devices, core_ids)
  FAIRWARP_ADD_FIELDS(Switch, name, children, nodes, parents, level)
  FAIRWARP_ADD_FIELDS(Block, name, nodes)
  FAIRWARP_ADD_FIELDS(Topology, name, kind, switches, blocks, block_sizes)
  FAIRWARP_ADD_FIELDS(AccessList, allowed, denied)
  FAIRWARP_ADD_FIELDS(Partition, name, nodes, state, is_default, is_hidden, max_time, default_time,
                      min_nodes, max_nodes, max_cpus, default_memory, max_memory, gpu_defaults,
                      tier, job_factor, billing, qos, accounts, qos_access, groups, group_members,
                      requires_reservation, is_exclusive, is_exclusive_to_user, jobs_per_core,
                      forces_oversubscription, least_loaded_first, topology, preempt_mode,
                      grace_time)
  FAIRWARP_ADD_FIELDS(Reservation, name, during, nodes, users, accounts, is_flexible, is_magnetic,
                      takes_any_nodes, closes_partitions, is_maintenance, may_overlap, period, made)
  FAIRWARP_ADD_FIELDS(Outage, nodes, during, is_down, is_switched_off)

  FAIRWARP_ADD_FIELDS(ShareFigures, norm_shares, norm_usage, effective_usage, level_fairshare,
                      fairshare)
  FAIRWARP_ADD_FIELDS(Limit, kind, tres, value)
  FAIRWARP_ADD_FIELDS(Usage, raw, wall_minutes, tres_minutes, run_minutes)
  FAIRWARP_ADD_FIELDS(Qos, name, priority, usage_factor, limits, usage, deny_on_limit, no_decay,
                      no_reserve, over_partition_qos, requires_reservation, lifts_max_time,
                      lifts_max_nodes, lifts_min_nodes, preempts, preempt_mode, grace_time,
                      exempt_time)
  FAIRWARP_ADD_FIELDS(ShareTree, parent, shares, is_user, stored_order, serial)
  FAIRWARP_ADD_FIELDS(AssociationRules, limits, priority, qos, default_qos, is_default)

  FAIRWARP_ADD_FIELDS(Request, partitions, qos, reservation, min_nodes, max_nodes, prefers_max,
                      node_counts, cpus, cpus_per_task, counts_tasks, names_cpus_per_task,
                      tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu,
                      sockets_per_node, cores_per_socket, threads_per_core, specialized_cores, disk,
                      min_cpus, memory, gres_per_node, gres_per_job, gres_per_task,
                      has_gpus_per_socket, cpus_per_gpu, memory_per_gpu, binding, licenses,
                      is_exclusive, is_exclusive_to_user, allows_oversubscription, is_contiguous,
                      is_spread, features, preferred_features, max_switches, switch_wait,
                      segment_size, required, excluded, lacks_required_node, shown_tres, shown_cpus,
                      takes_any_size)
  FAIRWARP_ADD_FIELDS(Component, leader, offset)
  FAIRWARP_ADD_FIELDS(Dependency, kind, number, task, delay, has_failed)
  FAIRWARP_ADD_FIELDS(Submission, number, tasks, assoc, request, time_limit, submit, begin, accrue,
                      details, outside)
  FAIRWARP_ADD_FIELDS(OutsideFacts, is_blocked, cpus, tres)
  void add(const SharedDetails& details) { add(*details); }
  FAIRWARP_ADD_FIELDS(CapturedJob::Answers, priority, reason, planned_start)
  FAIRWARP_ADD_FIELDS(CapturedJob, submission, raw_number, record_number, user, account, is_orphan,
                      defect, state, start, end, nodes, allocated, shares, answers)
  FAIRWARP_ADD_FIELDS(JobDetails, name, throttle, time_min, hold, dependencies, needs_any, nice,
                      site_factor, fixed_priority, fixed_by_partition, tried_cpus, refuses_requeue,
                      cancel, is_resumable, user_priority, group, component, deadline,
                      ends_on_failed_dependency, begin_delay, is_filtered_out)

  /// The ids by address are left out, since addresses differ from run to run.
  void add(const JobTable& jobs) {
    const auto& [number, task, submit, eligible, run_time, time_limit, procs, nodes, assoc, request,
                 details, recorded_start, ending, busy_cpus, recorded_nodes, watts, all_details,
                 details_ids] = jobs;
    add_all(number, task, submit, eligible, run_time, time_limit, procs, nodes, assoc, request,
            details, recorded_start, ending, busy_cpus, recorded_nodes, watts, all_details);
  }

  /// Its origin is a path, which depends on the working directory.
  void add(const SiteSetting& setting) { add_all(setting.key, setting.value); }

  void add(const TresCatalog& catalog) {
    add_all(catalog.size(), catalog.tracked());
    for (std::size_t i = 0; i < catalog.size(); ++i) add(catalog.name(id_at<TresId>(i)));
  }

  void add(const AssociationTree& tree) {
    add_all(tree.shape(), tree.all_rules());
    for (std::size_t i = 0; i < tree.size(); ++i) {
      const auto assoc = id_at<AssocId>(i);
      add_all(tree.name(assoc), tree.partition(assoc), tree.serial(assoc));
    }
  }

  /// The checksums stand for other schedulers' rules. The other fields that are left out only serve
  /// to compare, to give notices, or to refuse a capture.
  void add(const Site& site) {
    const auto& [version, time_zone, captured_at, last_priority_pass, history_begin, backfill_pace,
                 captured_by, has_settings, has_shown_settings, settings, overruled_settings,
                 follows_controller, unmodelled, tres, nodes, configured_down, node_sets, allocated,
                 partitions, topologies, reservations, licenses, has_associations, associations,
                 qos, usage, captured_shares, counted_jobs, requests, jobs, captured_priorities,
                 hidden, scheduler, other_rules, other_checksums] = site;
    add_all(version, time_zone, captured_at, last_priority_pass, backfill_pace, has_settings,
            has_shown_settings, settings, tres, nodes, node_sets, allocated, partitions, topologies,
            reservations, licenses, has_associations, associations, qos, usage, captured_shares,
            requests, jobs, scheduler, other_checksums);
  }

  FAIRWARP_ADD_FIELDS(BackfillPace, mean_jobs, mean_cycle_s, longest_cycle_s, timeouts)
  FAIRWARP_ADD_FIELDS(Record::CapturedUsage, at, last_pass, associations, qos)
  FAIRWARP_ADD_FIELDS(Record, begin, other_runs, open_jobs, usage)
  FAIRWARP_ADD_FIELDS(Tariff::Step, from, value)
  FAIRWARP_ADD_FIELDS(Tariff, steps, is_daily)
  FAIRWARP_ADD_FIELDS(Workload, site, jobs, node_lists, recorded, accepts_recorded_jobs, outages,
                      warm_start, past, records, skipped)

  std::uint64_t state_ = 0;
};

#undef FAIRWARP_ADD_FIELDS

std::string tariff_hash(const Tariff& tariff) {
  Hasher hasher;
  hasher.add_all(tariff);
  return hasher.text();
}

}  // namespace

std::string fingerprint(const Workload& workload) {
  Hasher hasher;
  hasher.add_all(workload);
  return hasher.text();
}

std::string fingerprint(std::span<const std::string> texts) {
  Hasher hasher;
  hasher.add_all(texts);
  return hasher.text();
}

std::vector<std::string> ScenarioFacts::of(const Scenario& scenario, const LocalTime& clock) {
  std::vector<std::string> facts = scenario_file_lines(scenario);
  // A scenario has only the names of these tables.
  for (const Setting& table :
       {Setting{"price", scenario.power.price}, {"carbon", scenario.power.carbon}}) {
    if (table.value.empty()) continue;
    const auto [known, is_new] = tariff_hashes_.try_emplace({table.key, table.value});
    if (is_new) known->second = tariff_hash(read_tariff(table.value, table.key, clock));
    facts.push_back(known->second);
  }
  return facts;
}

}  // namespace fairwarp
