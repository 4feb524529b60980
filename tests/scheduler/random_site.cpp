#include "tests/scheduler/random_site.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <string>

#include "kernels/core/random.hpp"

namespace fairwarp::testing {
namespace {

constexpr std::uint32_t kCpus = 8;
constexpr std::uint64_t kMemory = 16'000;

class SiteMaker {
 public:
  SiteMaker(std::uint64_t seed, std::optional<PreemptionBy> rule)
      : random_(seed), network_(~seed), hardware_(seed << 32), sharing_(seed << 16), rule_(rule) {}

  RandomCase make(std::uint32_t jobs) && {
    add_machine();
    add_accounts();
    add_settings();
    if (rule_) add_preemption();
    if (network_.chance(0.3)) add_topology();
    if (has_cores_) add_cores();
    if (sharing_.chance(0.2)) add_sharing();
    while (workload_.jobs.size() < jobs) add_campaign();
    workload_.records = workload_.jobs.size();
    add_disruptions();
    return {std::move(workload_), std::move(scenario_)};
  }

 private:
  Duration minutes(std::uint32_t most) { return std::chrono::minutes{random_.between(1, most)}; }

  NodeList some_nodes(std::uint32_t most) {
    const std::uint32_t count = random_.between(1, most);
    return {{NodeId{random_.below(nodes_ - count + 1)}, count}};
  }

  void add_machine() {
    site_.nodes.kinds.push_back({.cpus = kCpus, .memory = kMemory});
    site_.nodes.kind.assign(nodes_, KindId{0});
    site_.nodes.state.assign(nodes_, NodeState::kUp);
    if (has(0.6)) {
      site_.nodes.kinds.push_back({.cpus = 2 * kCpus,
                                   .memory = 2 * kMemory,
                                   .gres = {{gpu_, 4}, {nic_, 2}},
                                   .features = {"big"},
                                   .weight = random_.between(1, 2)});
      for_each_node(some_nodes(nodes_ / 2),
                    [&](NodeId node) { site_.nodes.kind[node] = KindId{1}; });
    }
    site_.partitions.push_back({.name = "all", .nodes = {{NodeId{0}, nodes_}}, .is_default = true});
    while (has(0.5) && site_.partitions.size() < 3) {
      site_.partitions.push_back(
          {.name = "p" + std::to_string(site_.partitions.size()),
           .nodes = has(0.3) ? site_.partitions.front().nodes : some_nodes(nodes_),
           .max_time = std::chrono::minutes{100},
           .tier = random_.between(1, 3),
           .grace_time = Duration{has(0.3) ? 90 : 0}});
      if (has(0.15)) site_.partitions.back().max_cpus_per_node = kCpus - 2;
    }
  }

  void add_accounts() {
    site_.has_associations = true;
    AssociationTree& tree = site_.associations;
    for (const char* name : {"a", "b"}) {
      const AssocId account = tree.add_account(name, kRootAssoc, random_.between(1, 5));
      if (has(0.3))
        tree.edit_rules(account).limits.set({LimitKind::kGrpTres, kCpuTres, 3 * nodes_});
      for (const char* user : {"1", "2", "3"})
        users_.push_back(tree.add_user(name + std::string(user), account));
    }
    site_.qos.push_back({.name = "high", .priority = 10, .preempts = {"normal"}});
    Limits& limits = site_.qos[QosId{random_.below(2)}].limits;
    if (has(0.4)) limits.set({LimitKind::kMaxJobsPerUser, kCpuTres, random_.between(1, 6)});
    if (has(0.2)) limits.set({LimitKind::kMaxTresPerUser, kCpuTres, 2 * nodes_});
    if (has(0.2)) limits.set({LimitKind::kMaxTresPerUser, gpu_, 4});
    if (has(0.2)) limits.set({LimitKind::kMaxSubmitJobsPerUser, kCpuTres, 15});
    if (has(0.2)) limits.set({LimitKind::kMaxJobsAccruePerUser, kCpuTres, 2});
    if (has(0.1)) limits.set({LimitKind::kMaxWall, kCpuTres, 90});
    if (has(0.1)) limits.set({LimitKind::kGrpTresMins, kCpuTres, 400 * nodes_});
  }

  void add_settings() {
    const std::array versions{"22.05", "24.11", "26.05"};
    scenario_ = {.policy = "slurm", .version = versions[random_.below(3)]};
    const auto set = [&](double chance, const char* key, const std::string& value) {
      if (has(chance)) scenario_.settings.push_back({key, value});
    };
    set(1, "SelectType", has(0.8) ? "select/cons_tres" : "select/linear");
    set(1, "PriorityDecayHalfLife", "60");
    set(0.8, "DefMemPerCPU", "1000");
    set(0.5, "PriorityWeightQOS", "50000");
    set(0.5, "bf_max_job_test", std::to_string(random_.between(2, 20)));
    set(0.5, "bf_window", std::to_string(random_.between(20, 200)));
    set(0.3, "bf_resolution", "300");
    set(0.1, "bf_window_linear", "60");
    set(0.2, "bf_max_job_user", "3");
    set(0.1, "bf_min_age_reserve", "600");
    set(0.1, "default_queue_depth", "3");
    set(0.1, "defer", "yes");
    set(0.1, "SelectTypeParameters", "CR_Core_Memory,CR_LLN");
    set(0.25, "PreemptType", has(0.5) ? "preempt/qos" : "preempt/partition_prio");
    set(1, "PreemptMode", has(0.5) ? "REQUEUE" : "CANCEL");
    set(0.2, "PriorityUsageResetPeriod", "DAILY");
    set(0.3, "JobRequeue", "0");
    set(0.15, "bf_running_job_reserve", "yes");
    set(0.2, "bf_licenses", "yes");
    set(0.3, "kill_invalid_depend", "yes");
    set(0.05, "MaxJobCount", "40");
    site_.licenses = {{license_, 5}};
    if (has(0.3)) {
      const Instant begin = now_ + minutes(300);
      site_.reservations.push_back({.name = "r",
                                    .during = {begin, begin + minutes(50)},
                                    .nodes = some_nodes(nodes_ / 2),
                                    .period = std::chrono::hours{has(0.5) ? 4 : 0}});
      if (has(0.3)) {
        site_.reservations.back().nodes = site_.partitions.back().nodes;
        site_.reservations.back().closes_partitions = true;
      }
    }
  }

  /// These settings come last, and so override those of add_settings().
  void add_preemption() {
    const auto set = [&](double chance, const char* key, const std::string& value) {
      if (has(chance)) scenario_.settings.push_back({key, value});
    };
    set(1, "PreemptType",
        rule_ == PreemptionBy::kPartition ? "preempt/partition_prio" : "preempt/qos");
    set(0.3, "PreemptExemptTime", std::to_string(random_.between(1, 10)));
    set(0.2, "preempt_youngest_first", "yes");
    set(0.2, "preempt_reorder_count", std::to_string(random_.below(3)));
    set(0.3, "bf_interval", "10");
    // With few main passes, backfill does most of the preempting.
    set(0.5, "SchedulerParameters", "sched_interval=1800,default_queue_depth=1,defer");

    const auto grace_time = [&] { return Duration{has(0.35) ? random_.between(1, 300) : 0}; };
    if (rule_ == PreemptionBy::kPartition) {
      site_.partitions.push_back(
          {.name = "urgent", .nodes = site_.partitions.front().nodes, .tier = 3});
      for (Partition& partition : site_.partitions) {
        partition.grace_time = grace_time();
        if (has(0.1)) partition.preempt_mode = "off";
      }
    }
    site_.qos.push_back({.name = "top", .priority = 20, .preempts = {"high"}});
    if (has(0.5)) site_.qos.back().preempts.emplace_back("normal");
    for (Qos& qos : site_.qos) {
      qos.grace_time = grace_time();
      if (has(0.3)) qos.preempt_exempt_time = minutes(10);
      if (rule_ != PreemptionBy::kPriorityWithinQos) continue;
      qos.preempt_mode = has(0.8) ? "within" : "";
      if (has(0.7)) qos.preempts.clear();
    }
  }

  /// Equal groups of nodes, as leaves under one or two levels of switches, and as base blocks.
  void add_topology() {
    const std::uint32_t width = network_.between(2, 4);
    Topology tree{.name = "tree", .kind = TopologyKind::kTree, .switches = {{}, {}, {}}};
    Topology blocks{
        .name = "blocks", .kind = TopologyKind::kBlock, .block_sizes = {width, 4 * width}};
    tree.switches[0].children = {1, 2};
    const bool has_middle = network_.chance(0.5);
    for (std::uint32_t first = 0; first < nodes_; first += width) {
      const NodeList nodes{{NodeId{first}, std::min(width, nodes_ - first)}};
      tree.switches[has_middle && 2 * first >= nodes_ ? 2 : 1].children.push_back(
          static_cast<std::uint32_t>(tree.switches.size()));
      tree.switches.push_back({.nodes = nodes});
      blocks.blocks.push_back({.nodes = nodes});
    }
    if (!has_middle && width > 2) {
      // The leaves hang on the top switch itself.
      tree.switches.erase(tree.switches.begin() + 1, tree.switches.begin() + 3);
      tree.switches[0].children.resize(tree.switches.size() - 1);
      std::iota(tree.switches[0].children.begin(), tree.switches[0].children.end(), 1U);
    }
    link_switches(tree.switches, nodes_);
    site_.topologies = {tree, blocks};
    for (Partition& partition : site_.partitions) {
      if (network_.chance(0.4)) partition.topology = blocks.name;
    }
    if (network_.chance(0.2)) scenario_.settings.push_back({"TopologyParam", "Dragonfly"});
    scenario_.settings.push_back({"max_switch_wait", "3600"});
  }

  void add_topology_wishes(Request& request) {
    if (network_.chance(0.2)) {
      request.max_switches = network_.between(1, 2);
      request.switch_wait = Duration{network_.below(5'000)};
    }
    if (network_.chance(0.2) && request.min_nodes % 2 == 0) request.segment_size = 2;
  }

  /// Each partition has some mode of OverSubscribe.
  void add_sharing() {
    for (Partition& partition : site_.partitions) {
      partition.is_exclusive = sharing_.chance(0.15);
      partition.jobs_per_core = partition.is_exclusive ? 1 : sharing_.between(1, 3);
      partition.forces_oversubscription = !partition.is_exclusive && sharing_.chance(0.6);
    }
  }

  /// Two sockets on every node, with some of: threads, GPUs on the sockets, cores that are kept for
  /// them, shards, and partitions that oversubscribe.
  void add_cores() {
    for (NodeKind& kind : site_.nodes.kinds) {
      kind.sockets = 2;
      kind.cpus_per_socket = kind.cpus / 2;
      kind.cpus_per_core = kind.threads_per_core = hardware_.between(1, 2);
      kind.cores.assign(kind.cpus / kind.cpus_per_core, CoreRole::kOpen);
      if (kind.gres[gpu_] > 0 && hardware_.chance(0.7)) bind_gpus(kind);
    }
    for (Partition& partition : site_.partitions) {
      if (hardware_.chance(0.3)) partition.gpu_defaults = {.cpus = 2, .memory = 3'000};
      if (!hardware_.chance(0.15)) continue;
      partition.jobs_per_core = 2;
      partition.forces_oversubscription = hardware_.chance(0.5);
    }
    const std::array units{"CR_Core_Memory,CR_ONE_TASK_PER_CORE", "CR_CPU_Memory", "CR_Core",
                           "CR_Socket_Memory"};
    if (hardware_.chance(0.4)) {
      scenario_.settings.push_back({"SelectTypeParameters", units[hardware_.below(4)]});
    }
  }

  void bind_gpus(NodeKind& kind) {
    const bool has_shards = hardware_.chance(0.3);
    const TresId shard = site_.tres.track("gres/shard");
    kind.devices = {{nic_, 2}};
    for (std::uint32_t gpu = 0; gpu < 4; gpu += has_shards ? 1 : 2) {
      kind.devices.push_back({gpu_, has_shards ? 1U : 2U, gpu, gpu / 2, has_shards ? gpu : kNoGpu});
      if (has_shards) kind.devices.push_back({shard, 3, 3 * gpu, gpu / 2, gpu});
    }
    if (has_shards) kind.gres.at(shard) = 12;
    if (!hardware_.chance(0.3)) return;
    kind.restricted_per_gpu = 1;
    for (const std::size_t first : {std::size_t{0}, kind.cores.size() / 2}) {
      kind.cores[first] = kind.cores[first + 1] = CoreRole::kRestricted;
    }
  }

  void add_core_wishes(Request& request) {
    if (hardware_.chance(0.1)) request.threads_per_core = 1;
    if (hardware_.chance(0.05)) request.tasks_per_socket = hardware_.between(1, 3);
    if (hardware_.chance(0.05)) request.sockets_per_node = 2;
    request.allows_oversubscription = hardware_.chance(0.3);
    if (hardware_.chance(0.05) && request.min_nodes == request.max_nodes && request.min_nodes > 2) {
      request.node_counts = {request.min_nodes - 2, request.max_nodes};
      request.min_nodes -= 2;
      request.prefers_max_nodes = true;
    }
    if (!asks_for_devices(request) && hardware_.chance(0.2)) {
      const TresId device = hardware_.chance(0.8) ? gpu_ : site_.tres.track("gres/shard");
      (hardware_.chance(0.5) && device == gpu_ ? request.gres_per_job : request.gres_per_node) = {
          {device, hardware_.between(1, 3)}};
    }
    if (!asks_for_devices(request)) return;
    if (hardware_.chance(0.2)) request.binding = Binding::kEnforced;
    if (hardware_.chance(0.2)) request.cpus_per_gpu = hardware_.between(1, 4);
    if (hardware_.chance(0.1)) request.memory_per_gpu = hardware_.between(1, kMemory / 2);
  }

  Request random_request() {
    const auto partitions = static_cast<std::uint32_t>(site_.partitions.size());
    const std::uint32_t nodes = has(0.6) ? 1 : random_.between(1, has(0.2) ? nodes_ : 4);
    Request request{.partitions = {PartitionId{random_.below(partitions)}},
                    .qos = {QosId{random_.below(static_cast<std::uint32_t>(site_.qos.size()))}},
                    .min_nodes = nodes,
                    .max_nodes = nodes,
                    .cpus = nodes * random_.between(1, kCpus),
                    .is_exclusive = is_whole_ || has(0.2)};
    if (has(0.1) && request.partitions.front() != PartitionId{0}) request.partitions.push_back({});
    if (!is_whole_ || !is_plain_) add_wishes(request, nodes);
    if (!site_.topologies.empty()) add_topology_wishes(request);
    if (has_cores_) add_core_wishes(request);
    return request;
  }

  void add_wishes(Request& request, std::uint32_t nodes) {
    if (has(0.2)) request.cpus_per_task = request.cpus / nodes;
    if (has(0.3)) request.tasks_per_node = request.cpus / nodes / request.cpus_per_task;
    if (has(0.1) && request.tasks_per_node == 0) {
      request.min_nodes = 1;
      request.max_nodes = kUnlimitedCount;
    }
    if (has(0.3)) request.memory = {Memory::Per::kNode, random_.between(1, kMemory)};
    if (has(0.2)) request.memory = {Memory::Per::kCpu, random_.below(4'000)};
    if (has(0.15)) {
      const std::array kinds{&request.gres_per_node, &request.gres_per_job, &request.gres_per_task};
      *kinds[random_.below(3)] = {{gpu_, random_.between(1, 3)}};
    }
    if (has(0.1)) request.min_cpus_per_node = random_.between(1, kCpus);
    if (has(0.05)) request.gres_per_node.at(nic_) = 1;
    request.is_contiguous = has(0.03);
    request.is_spread = has(0.03);
    request.prefers_max_nodes = request.max_nodes > request.min_nodes && has(0.3);
    if (has(0.05)) request.features = "big";
    request.is_exclusive_to_user = has(0.03);
    if (has(0.05)) request.preferred_features = "big";
    if (has(0.1)) request.licenses = {{license_, random_.between(1, 4)}};
    if (has(0.03)) request.excluded_nodes = some_nodes(2);
    if (has(0.02) && nodes == 1) request.required_nodes = some_nodes(1);
    if (has(0.05) && !site_.reservations.empty()) request.reservation = ReservationId{0};
  }

  JobDetails random_details(Duration limit) {
    JobDetails details;
    // Requeued jobs could otherwise go on preempting each other for ever.
    if (rule_) details.cancel = now_ + std::chrono::hours{12};
    if (is_plain_) return details;
    if (has(0.1)) details.time_min = std::min(limit, minutes(10));
    if (has(0.05)) details.cancel = now_ + minutes(120);
    if (has(0.05)) details.deadline = now_ + limit + minutes(60);
    if (has(0.01)) details.hold = Hold::kByUser;
    if (has(0.2)) details.throttle = random_.between(1, 3);
    details.refuses_requeue = has(0.1);
    if (has(0.1) && number_ > 0) {
      details.dependencies = {
          {.kind = has(0.7) ? Dependency::Kind::kAfterAny : Dependency::Kind::kAfterOk,
           .number = random_.between(1, number_)}};
    }
    return details;
  }

  void add_campaign() {
    // Jobs are preempted only while the machine is full.
    now_ += Duration{random_.below(has(0.02) ? 30'000 : 12'000 / nodes_)} / (rule_ ? 6 : 1);
    const Request request = random_request();
    const Duration limit = minutes(has(rule_ ? 0.6 : 0.3) ? 120 : 20);
    const Instant begin = !is_plain_ && has(0.1) ? now_ + minutes(30) : now_;
    Submission job{.assoc = users_[random_.below(6)],
                   .request = site_.requests.add(request),
                   .time_limit = limit,
                   .submit = now_,
                   .begin = begin,
                   .details = SharedDetails(random_details(limit))};
    WorkloadFacts run{.procs = request.cpus,
                      .nodes = std::max(request.min_nodes, (request.cpus + kCpus - 1) / kCpus)};
    const std::uint32_t count = has(0.2) ? random_.between(2, 12) : 1;
    const bool is_array = count > 1 && has(0.5);
    const bool is_heterogeneous = !is_plain_ && !is_array && count > 1 && count < 5;
    for (std::uint32_t i = 0; i < count; ++i) {
      job.number = is_array && i > 0 ? number_ : ++number_;
      if (is_array) job.tasks = {i};
      if (is_heterogeneous) job.details.edit().component = Component{job.number - i, i};
      run.run_time = has(0.2)
                         ? limit
                         : Duration{random_.between(1, static_cast<std::uint32_t>(limit.count()))};
      run.ending = has(0.1) ? Ending::kFailed : Ending::kCompleted;
      workload_.jobs.add(job, run);
    }
  }

  void add_disruptions() {
    const auto span = static_cast<std::uint32_t>((now_ - kFirst).count()) + 1;
    for (std::uint32_t left = has(0.4) ? 8 : 0; left > 0; --left) {
      const Instant begin = kFirst + Duration{random_.below(span)};
      workload_.outages.push_back(
          {some_nodes(3), {begin, has(0.1) ? kNever : begin + minutes(90)}, has(0.5)});
    }
  }

  bool has(double chance) { return random_.chance(chance); }

  /// A few hours before a midnight.
  static constexpr Instant kFirst = at_second(70'000);

  Random random_;
  /// Topology, cores and sharing have their own draws, so that they leave the rest of a site as it
  /// is.
  Random network_;
  Random hardware_;
  Random sharing_;
  bool has_cores_ = hardware_.chance(0.4);
  std::optional<PreemptionBy> rule_;
  Workload workload_;
  Site& site_ = workload_.site;
  Scenario scenario_;
  TresId gpu_ = site_.tres.track("gres/gpu");
  TresId nic_ = site_.tres.track("gres/nic");
  TresId license_ = site_.tres.track("license/solver");
  std::uint32_t nodes_ = random_.between(6, random_.chance(0.2) && !rule_ ? 150 : 24);
  bool is_whole_ = has(0.3);
  bool is_plain_ = has(0.3);
  std::vector<AssocId> users_;
  Instant now_ = kFirst;
  std::uint32_t number_ = 0;
};

}  // namespace

RandomCase random_site(std::uint64_t seed, std::uint32_t jobs) {
  return SiteMaker(seed, std::nullopt).make(jobs);
}

RandomCase random_preempting_site(std::uint64_t seed, std::uint32_t jobs, PreemptionBy rule) {
  return SiteMaker(seed, rule).make(jobs);
}

}  // namespace fairwarp::testing
