#include "scheduler/power/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// Slurm's default for ResumeTimeout.
constexpr Duration kUsualResumeTime{60};

NodeList nodes_of_rule(const PowerRule& rule, const Site& site) try {
  if (same_word(rule.nodes, "all")) return {{NodeId{0}, site.nodes.size()}};
  if (const auto id = find_named(site.partitions, rule.nodes)) return site.partitions[*id].nodes;
  return read_host_list(rule.nodes, site.nodes);
} catch (const InputError& error) {
  throw InputError(RunOption{"power", excerpt(rule.nodes)},
                   error.message() + "; name all, a partition or nodes");
}

/// A node that no rule names is like one of its kind that some rule does.
void apply_power_rules(std::span<const PowerRule> rules, const Site& site, PowerModel& model) {
  const Nodes& nodes = site.nodes;
  Column<NodeId, const PowerRule*> named(nodes.size(), nullptr);
  Column<KindId, const PowerRule*> of_kind(nodes.kinds.size(), nullptr);
  for (const PowerRule& rule : rules) {
    for_each_node(nodes_of_rule(rule, site),
                  [&](NodeId node) { named[node] = of_kind[nodes.kind[node]] = &rule; });
  }
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const NodeId node{i};
    if (nodes.state[node] == NodeState::kFuture) continue;
    const PowerRule* const rule = named[node] != nullptr ? named[node] : of_kind[nodes.kind[node]];
    if (rule == nullptr) {
      throw InputError(
          RunOption{"power"},
          fmt::format("nothing gives the power of {} or a node like it; begin with a line for all",
                      nodes.name(node)));
    }
    const auto gpus = static_cast<double>(gpus_among(nodes.kind_of(node).gres, site.tres));
    model.nodes[node] = {rule->idle + gpus * rule->gpu_idle, rule->off, rule->busy - rule->idle,
                         gpus * (rule->gpu_busy - rule->gpu_idle), gpus};
  }
}

/// Slurm records the energy of a job's whole nodes, even if it shares them. Returns the mean of
/// what a CPU added to that of idle nodes.
double take_recorded_watts(Workload& workload, const PowerModel& model) {
  const Site& site = workload.site;
  JobTable& jobs = workload.jobs;
  double joules = 0;
  double cpu_seconds = 0;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    if (jobs.watts[job] == kUnknownWatts) continue;
    const Request& request = site.requests[jobs.request[job]];
    const Partition& partition = site.partitions[request.partitions.front()];
    const NodeList& recorded = workload.node_lists[jobs.recorded_nodes[job]];
    const NodeList& likely = recorded.empty() ? partition.nodes : recorded;
    const NodeId node = likely.empty() ? NodeId{0} : likely.front().first;
    const double nodes = jobs.nodes[job];
    const double all = nodes * site.nodes.kind_of(node).cpus;
    const double held = request.is_exclusive || partition.is_exclusive
                            ? all
                            : std::min<double>(all, jobs.procs[job]);
    const double added =
        std::max(0.0, jobs.watts[job] - nodes * model.nodes[node].idle) * held / all;
    jobs.watts[job] = static_cast<float>(added);
    joules += added * static_cast<double>(jobs.run_time[job].count());
    cpu_seconds += held * static_cast<double>(jobs.run_time[job].count());
  }
  return cpu_seconds > 0 ? joules / cpu_seconds : 0;
}

/// `c[1-9]:4,login` keeps any four of the nine awake, for which the first four stand.
void keep_nodes_awake(std::string_view text, const Nodes& nodes, PowerModel& model) {
  while (!text.empty()) {
    const std::size_t colon = std::min(text.find(':'), text.size());
    const std::size_t end = std::min(text.find(',', colon), text.size());
    std::int64_t left = colon < end
                            ? read_integer(text.substr(colon + 1, end - colon - 1), 0, nodes.size())
                            : nodes.size();
    for_each_node(read_host_list(text.substr(0, colon), nodes), [&](NodeId node) {
      if (left-- > 0) model.nodes[node].may_sleep = false;
    });
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

void set_power_saving(const PowerSettings& settings, const Site& site, PowerModel& model,
                      const Notify& notify) {
  const auto of_site = [&](std::string_view key) {
    return is_blank(site.setting(key)) ? std::string() : std::string(site.setting(key));
  };
  const auto blaming = [](const Setting& setting, auto read) {
    try {
      return read(setting.value);
    } catch (const InputError& error) {
      throw InputError(setting.key + " " + excerpt(setting.value) + ": " + error.message());
    }
  };
  model.suspend_time = settings.suspend_time.value_or(kUnlimitedTime);
  if (!settings.suspend_time && !of_site("SuspendProgram").empty()) {
    model.suspend_time = blaming({"SuspendTime", of_site("SuspendTime")}, read_suspend_time);
  }
  if (model.suspend_time == kUnlimitedTime) return;

  model.resume_time = settings.resume_time.value_or(kUsualResumeTime);
  if (!settings.resume_time) {
    if (const std::string timeout = of_site("ResumeTimeout"); !timeout.empty()) {
      model.resume_time = blaming({"ResumeTimeout", timeout}, read_resume_time);
    }
    notify(fmt::format("a node is taken to wake in {} s, its ResumeTimeout; ",
                       model.resume_time.count()) +
           option("resume-time") + " gives the real time");
  }
  for (NodePower& node : model.nodes) node.may_sleep = true;
  blaming({"SuspendExcNodes", settings.awake_nodes.value_or(of_site("SuspendExcNodes"))},
          [&](std::string_view text) { keep_nodes_awake(text, site.nodes, model); });
  const std::string partitions = settings.awake_partitions.value_or(of_site("SuspendExcParts"));
  for (const std::string_view name : read_list(partitions)) {
    const std::optional<PartitionId> id = find_named(site.partitions, name);
    if (!id) throw InputError("SuspendExcParts: there is no partition " + excerpt(name));
    for_each_node(site.partitions[*id].nodes,
                  [&](NodeId node) { model.nodes[node].may_sleep = false; });
  }
}

/// Nodes of one kind in the same partitions go from their last on, and all such sets in proportion.
std::vector<NodeId> order_of_switching_off(const Site& site) {
  Column<NodeId, std::vector<std::uint32_t>> partitions(site.nodes.size());
  for (std::uint32_t i = 0; i < site.partitions.size(); ++i) {
    for_each_node(site.partitions[PartitionId{i}].nodes,
                  [&](NodeId node) { partitions[node].push_back(i); });
  }
  std::map<std::pair<KindId, std::vector<std::uint32_t>>, std::vector<NodeId>> sets;
  std::vector<NodeId> order;
  for (std::uint32_t i = site.nodes.size(); i-- > 0;) {
    if (site.nodes.state[NodeId{i}] >= NodeState::kDown) continue;
    sets[{site.nodes.kind[NodeId{i}], partitions[NodeId{i}]}].push_back(
        order.emplace_back(NodeId{i}));
  }
  Column<NodeId, double> turn(site.nodes.size());
  for (const auto& [likeness, members] : sets) {
    for (double gone = 0; const NodeId node : members)
      turn[node] = ++gone / static_cast<double>(members.size());
  }
  std::ranges::stable_sort(order, {}, [&](NodeId node) { return turn[node]; });
  return order;
}

void keep_to_cap(double cap_watts, Site& site, const PowerModel& model, const Notify& notify) {
  double watts = 0;
  for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
    const NodePower& node = model.nodes[NodeId{i}];
    watts += site.nodes.state[NodeId{i}] < NodeState::kDown ? node.full() : node.off;
  }
  const double uncapped = watts;
  const std::vector<NodeId> order = order_of_switching_off(site);
  std::size_t off = 0;
  for (; off < order.size() && watts > cap_watts; ++off) {
    watts -= model.nodes[order[off]].full() - model.nodes[order[off]].off;
    site.nodes.state[order[off]] = NodeState::kDown;
  }
  if (off == order.size()) {
    throw InputError(RunOption{"power-cap"},
                     fmt::format("that leaves no node on; all of them draw {:.4g} kW when busy",
                                 uncapped / 1e3));
  }
  notify(
      fmt::format("the busy machine draws {:.4g} kW, so the cap keeps {} of {} nodes switched off",
                  uncapped / 1e3, off, order.size()));
}

void note_uncovered_time(const Tariff& tariff, const char* name, const Workload& workload,
                         const Notify& notify) {
  if (tariff.is_daily || tariff.steps.size() < 2) return;
  const Instant first{tariff.steps.front().from};
  const Duration last = tariff.steps.back().from;
  const Instant end{last + (last - tariff.steps[tariff.steps.size() - 2].from)};
  if (first <= workload.warm_start.value_or(workload.jobs.submit.front()) &&
      workload.jobs.submit.back() <= end)
    return;
  notify("the table of " + option(name) +
         " does not cover the whole run, so its first and last rows hold beyond it");
}

}  // namespace

std::optional<PowerModel> make_power_model(Workload& workload, const PowerSettings& settings,
                                           const Notify& notify) {
  const auto unrecorded =
      static_cast<std::size_t>(std::ranges::count(workload.jobs.watts, kUnknownWatts));
  const std::size_t recorded = workload.jobs.size() - unrecorded;
  if (recorded == 0 && settings == PowerSettings{}) return std::nullopt;
  Site& site = workload.site;
  const bool has_rules = !settings.rules.empty();
  const LocalTime clock(site.time_zone);
  PowerModel model{.nodes = Column<NodeId, NodePower>(site.nodes.size()),
                   .knows_watts = has_rules || recorded > 0,
                   .is_capped = settings.cap_watts.has_value(),
                   .price = read_tariff(settings.price, "price", clock),
                   .carbon = read_tariff(settings.carbon, "carbon", clock)};
  const auto require = [](bool holds, const char* name) {
    if (holds) return;
    throw InputError(RunOption{name}, "the nodes' power is not known; give " +
                                          option("power", "'all: idle=120, busy=450'") +
                                          " with their watts");
  };
  require(has_rules || !model.is_capped, "power-cap");
  require(model.knows_watts || settings.price.empty(), "price");
  require(model.knows_watts || settings.carbon.empty(), "carbon");
  note_uncovered_time(model.price, "price", workload, notify);
  note_uncovered_time(model.carbon, "carbon", workload, notify);

  if (has_rules) apply_power_rules(settings.rules, site, model);
  const double per_cpu = take_recorded_watts(workload, model);
  for (std::uint32_t i = 0; i < site.nodes.size() && !has_rules; ++i) {
    if (site.nodes.state[NodeId{i}] == NodeState::kFuture) continue;
    model.nodes[NodeId{i}].of_cpus = per_cpu * site.nodes.kind_of(NodeId{i}).cpus;
  }
  if (recorded > 0) {
    notify(
        fmt::format("the history has the energy of {} of {} jobs", recorded, workload.jobs.size()) +
        (has_rules ? Message()
                   : "; the others draw the mean for each CPU, and idle nodes nothing until " +
                         option("power") + " gives their watts"));
  }
  // The record's energy alone must not change a replay's schedule.
  if (settings != PowerSettings{}) set_power_saving(settings, site, model, notify);
  if (settings.cap_watts) keep_to_cap(*settings.cap_watts, site, model, notify);
  return model;
}

void pool_power(PowerModel& model, const Column<NodeId, NodeState>& states, std::uint32_t nodes) {
  NodePower mean;
  double present = 0;
  double sleepers = 0;
  for (std::uint32_t i = 0; i < states.size(); ++i) {
    const NodePower& node = model.nodes[NodeId{i}];
    if (states[NodeId{i}] >= NodeState::kDown) {
      model.base_watts += node.off;
      continue;
    }
    ++present;
    sleepers += node.may_sleep ? 1 : 0;
    for (const auto part : {&NodePower::idle, &NodePower::off, &NodePower::of_cpus,
                            &NodePower::of_gpus, &NodePower::gpus}) {
      mean.*part += node.*part / nodes;
    }
  }
  model.nodes.assign(nodes, mean);
  const auto awake = static_cast<std::uint32_t>(std::llround(nodes * (1 - sleepers / present)));
  for (std::uint32_t i = awake; i < nodes; ++i) model.nodes[NodeId{i}].may_sleep = true;
}

}  // namespace fairwarp
