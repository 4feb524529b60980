#include "scheduler/slurm/simulated/replay_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/config/settings.hpp"
#include "scheduler/slurm/selection/sharing.hpp"

namespace fairwarp::slurm {
namespace {

/// By default a cycle yields its locks for 0.5 s after every 2 s. bf_max_time counts that, and
/// sdiag does not.
constexpr double kWorkingShare = 0.8;
/// A cycle that worked for so much of that has run out.
constexpr double kNearlyAll = 0.9;

double working_seconds(const Config& config) {
  const Duration time =
      config.bf_max_time > Duration::zero() ? config.bf_max_time : config.bf_interval;
  return kWorkingShare * static_cast<double>(time.count());
}

/// What the jobs of a workload make use of.
struct Uses {
  explicit Uses(const Workload& workload) {
    const Site& site = workload.site;
    const JobTable& jobs = workload.jobs;
    Column<RequestId, std::uint8_t> is_asked(site.requests.size(), 0);
    for (const RequestId id : jobs.request) is_asked[id] = 1;
    for (std::uint32_t i = 0; i < is_asked.size(); ++i) {
      if (is_asked[RequestId{i}] != 0) add(site.requests[RequestId{i}], site);
    }
  }

  void add(const Request& request, const Site& site) {
    for (const PartitionId id : request.partitions) {
      partitions.insert(lower_case(site.partitions[id].name));
      partition_qos.insert(site.partitions[id].qos);
    }
    for (const QosId id : request.qos) qos.insert(site.qos[id].name);
    const bool names_memory =
        request.memory.per != Memory::Per::kUnset || request.memory_per_gpu > 0;
    default_memory |= !names_memory;
    devices |= asks_for_devices(request);
    default_gpu_cpus |=
        asks_for_devices(request) && !request.names_cpus_per_task && request.cpus_per_gpu == 0;
  }

  std::set<std::string> partitions;
  std::set<std::string> qos;
  std::set<std::string> partition_qos;
  bool default_memory = false;
  bool devices = false;
  bool default_gpu_cpus = false;
};

/// The key is in lower case, without the partition or QOS that it is set on.
std::string_view why_key_is_idle(std::string_view key, const Uses& uses, const Config& config) {
  const bool is_default_memory = key == "defmempercpu" || key == "defmempernode";
  const std::initializer_list<std::pair<bool, std::string_view>> reasons{
      {is_default_memory && !uses.default_memory, "every job's memory is recorded or asked for"},
      {(key == "defmempergpu" || key == "defcpupergpu") && !uses.devices, "no job asks for GPUs"},
      {key == "defcpupergpu" && !uses.default_gpu_cpus,
       "the CPUs of every job with GPUs are known"},
      {key == "defaulttime", "each job has its time limit already; a rewrite can change those"},
      {key.starts_with("priority") && key != "priority" && key != "prioritytype" &&
           key != "prioritytier" && key.find("decay") == std::string_view::npos &&
           key.find("reset") == std::string_view::npos && key != "prioritycalcperiod" &&
           !config.multifactor_priority,
       "PriorityType is priority/basic"},
      {key == "priorityweightqos" && uses.qos.size() < 2, "every job has the same QOS"},
      {key == "priorityweightpartition" && uses.partitions.size() < 2,
       "every job is in the same partition"},
      {key == "fairshare" && config.multifactor.weight_fairshare == 0,
       "PriorityWeightFairshare is 0"},
      {key.starts_with("bf_") && key != "bf_interval" && !config.backfills(), "backfill is off"},
      {(key == "preemptmode" || key == "gracetime" || key == "preemptexempttime" ||
        key == "preempt") &&
           config.preempt_type == PreemptType::kNone,
       "PreemptType is preempt/none"}};
  const auto* const found =
      std::ranges::find(reasons, true, [](const auto& each) { return each.first; });
  return found == reasons.end() ? std::string_view() : found->second;
}

std::string_view why_setting_is_idle(const Setting& setting, const Uses& uses, const Site& site,
                                     const Config& config) {
  const std::optional<NamedKey> named = NamedKey::split(setting.key);
  const std::string key = lower_case(named ? named->key : setting.key);
  if (key == "bf_max_time" && !site.backfill_pace)
    return "the site has no sdiag.txt to give its pace";
  if (!named) return why_key_is_idle(key, uses, config);

  const std::string name = lower_case(named->name);
  const bool is_of_partition = same_word(named->family, "partition");
  // The highest factor and priority scale those of the others.
  const bool scales_others = key.starts_with("priority");
  if (is_of_partition && !scales_others && !uses.partitions.contains(name))
    return "no job is in that partition";
  if (same_word(named->family, "qos") && !scales_others && !uses.qos.contains(name) &&
      !uses.partition_qos.contains(name)) {
    return "no job has that QOS";
  }
  const bool is_limit = key.starts_with("max") || key.starts_with("grp") || key.starts_with("min");
  if (!is_of_partition && is_limit && !config.enforce_limits)
    return "AccountingStorageEnforce lacks limits";
  return why_key_is_idle(key, uses, config);
}

}  // namespace

void keep_to_backfill_pace(const Site& site, Config& config, const Notify& notify) {
  if (!site.backfill_pace || !config.backfills()) return;
  const BackfillPace& pace = *site.backfill_pace;
  Site bare{.has_settings = site.has_settings, .settings = site.settings, .tres = site.tres};
  const double own_seconds = working_seconds(configure(bare, config.release, {}, say_nothing));
  const bool has_run_out =
      pace.timeouts ? *pace.timeouts > 0 : pace.longest_cycle_s >= kNearlyAll * own_seconds;
  const double depth = std::max(pace.mean_jobs, 1U) * working_seconds(config) /
                       std::min(pace.mean_cycle_s, own_seconds);
  if (!has_run_out || own_seconds <= 0 || depth >= config.bf_max_job_test) return;

  const auto jobs = std::max(static_cast<std::uint32_t>(depth), 1U);
  notify(
      fmt::format("sdiag shows that the controller runs out of bf_max_time, so backfill tries {} "
                  "jobs in a cycle, not {}; ",
                  jobs, config.bf_max_job_test) +
      option("set", "bf_max_time=UNLIMITED") + " shows what a faster controller would bring");
  config.bf_node_space_size = config.node_space_size();
  config.bf_max_job_test = jobs;
}

void note_shared_cores(const Site& site, const Config& config, const Notify& notify) {
  if (!Sharing(site, config, 0).is_on()) return;
  notify(
      "under OverSubscribe, jobs that share a core run at full speed, and each counts towards "
      "utilization");
}

void note_idle_settings(std::span<const Setting> settings, const Workload& workload,
                        const Config& config, const Notify& notify) {
  if (settings.empty() || workload.jobs.size() == 0) return;
  const Uses uses(workload);
  for (const Setting& setting : settings) {
    const std::string_view reason = why_setting_is_idle(setting, uses, workload.site, config);
    if (!reason.empty())
      notify(set_option(setting.key) + fmt::format(" changes nothing here: {}", reason));
  }
}

}  // namespace fairwarp::slurm
