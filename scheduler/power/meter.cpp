#include "scheduler/power/meter.hpp"

#include <algorithm>
#include <functional>

#include "kernels/core/known_value.hpp"

namespace fairwarp {
namespace {

constexpr double kJoulesPerKwh = 3.6e6;

}  // namespace

PowerMeter::PowerMeter(PowerModel model, const Workload& workload, bool policy_names_nodes)
    : model_(std::move(model)),
      workload_(workload),
      clock_(workload.site.time_zone),
      now_(workload.warm_start.value_or(std::ranges::min(workload.jobs.submit))),
      watts_(model_.base_watts),
      nodes_(model_.nodes.size()),
      policy_names_nodes_(policy_names_nodes) {
  for (auto i = static_cast<std::uint32_t>(nodes_.size()); i-- > 0;) {
    const NodeId node{i};
    const NodePower& power = model_.nodes[node];
    nodes_[node].outages = workload.site.nodes.state[node] >= NodeState::kDown ? 1 : 0;
    watts_ += nodes_[node].is_off() ? power.off : power.idle;
    free_[power.may_sleep ? 1 : 0].push_back(node);
    fall_idle(node);
  }
  for (const Outage& outage : workload.outages) {
    if (!outage.is_down && !outage.is_switched_off) continue;
    edges_.push_back({outage.during.begin, &outage, 1});
    edges_.push_back({outage.during.end, &outage, -1});
  }
  std::ranges::stable_sort(edges_, std::greater{}, &OutageEdge::time);
}

template <class Change>
void PowerMeter::change_node(NodeId node, Change change) {
  NodeUse& use = nodes_[node];
  const bool was_off = use.is_off();
  change(use);
  if (use.is_off() == was_off) return;
  const NodePower& power = model_.nodes[node];
  watts_ += was_off ? power.idle - power.off : power.off - power.idle;
}

template <class Visit>
void PowerMeter::for_each_held(const Run& run, const Draw& draw, Visit visit) {
  for_each_node(run.nodes, visit);
  std::ranges::for_each(draw.nodes, visit);
}

void PowerMeter::fall_idle(NodeId node) {
  nodes_[node].idle_since = now_;
  if (model_.nodes[node].may_sleep) bedtimes_.emplace_back(now_ + model_.suspend_time, node);
}

void PowerMeter::integrate(Instant until) {
  if (until <= now_) return;
  totals_.joules += watts_ * in_seconds(until - now_);
  totals_.peak_watts = std::max(totals_.peak_watts, watts_);
  const auto charge = [&](Bill& bill, const Tariff& tariff) {
    for (Instant from = now_; from < until && !tariff.steps.empty(); from = bill.rate.until) {
      if (bill.rate.until <= from) bill.rate = tariff.at(from, clock_);
      bill.joules_times_rate +=
          watts_ * in_seconds(std::min(until, bill.rate.until) - from) * bill.rate.value;
    }
  };
  charge(totals_.bills[0], model_.price);
  charge(totals_.bills[1], model_.carbon);
  now_ = until;
}

void PowerMeter::cross(const OutageEdge& edge) {
  if (!policy_names_nodes_) {
    wanted_ += std::int64_t{edge.change} * node_count(edge.outage->nodes);
    return switch_unnamed_nodes();
  }
  for_each_node(edge.outage->nodes, [&](NodeId node) {
    change_node(node, [&](NodeUse& use) { use.outages += edge.change; });
  });
}

void PowerMeter::switch_unnamed_nodes() {
  for (; std::ssize(taken_) > wanted_; taken_.pop_back()) {
    change_node(taken_.back(), [](NodeUse& use) { --use.outages; });
    free_[model_.nodes[taken_.back()].may_sleep ? 1 : 0].push_back(taken_.back());
  }
  for (std::vector<NodeId>& free : free_) {
    for (; std::ssize(taken_) < wanted_ && !free.empty(); free.pop_back())
      change_node(taken_.emplace_back(free.back()), [](NodeUse& use) { ++use.outages; });
  }
}

void PowerMeter::advance(Instant now) {
  while (true) {
    const Instant bedtime = bedtimes_.empty() ? kNever : bedtimes_.front().first;
    const Instant edge = edges_.empty() ? kNever : edges_.back().time;
    // A job that starts in a node's last second awake keeps it so.
    if (bedtime >= now && edge > now) return integrate(now);
    integrate(std::min(bedtime, edge));
    if (edge <= bedtime) {
      cross(edges_.back());
      edges_.pop_back();
    } else {
      change_node(bedtimes_.front().second, [&](NodeUse& use) {
        use.is_asleep |= use.runs == 0 && use.idle_since + model_.suspend_time == bedtime;
      });
      bedtimes_.pop_front();
    }
  }
}

/// A run is taken to have an even part of each of its nodes.
double PowerMeter::watts_of(const Run& run, const Draw& draw) {
  const Site& site = workload_.site;
  NodePower sum;
  double cpus = 0;
  for_each_held(run, draw, [&](NodeId node) {
    const NodePower& power = model_.nodes[node];
    sum.of_cpus += power.of_cpus;
    sum.of_gpus += power.of_gpus;
    sum.gpus += power.gpus;
    cpus += site.nodes.kind_of(node).cpus;
  });
  while (gpus_.size() < site.requests.size()) {
    gpus_.push_back(static_cast<double>(gpus_asked_for(site.requests[gpus_.next_id()], site.tres)));
  }
  const auto held = static_cast<double>(known_value(run.grant).cpus);
  double watts = cpus > 0 ? sum.of_cpus * std::min(1.0, held / cpus) : 0;
  if (sum.gpus > 0) watts += sum.of_gpus * gpus_[workload_.jobs.request[run.job]] / sum.gpus;
  const float recorded = workload_.jobs.watts[run.job];
  if (recorded == kUnknownWatts) return watts;
  return model_.is_capped ? std::min<double>(recorded, watts) : recorded;
}

Duration PowerMeter::begin_run(const Run& run) {
  Draw& draw = draws_[run.job];
  const std::size_t unnamed = run.nodes.empty() ? workload_.jobs.nodes[run.job] : 0;
  for (std::vector<NodeId>& free : free_) {
    for (; draw.nodes.size() < unnamed && !free.empty(); free.pop_back())
      draw.nodes.push_back(free.back());
  }
  Instant awake_at = now_;
  for_each_held(run, draw, [&](NodeId node) {
    change_node(node, [&](NodeUse& use) {
      ++use.runs;
      if (std::exchange(use.is_asleep, false)) {
        use.awake_at = now_ + model_.resume_time;
        ++resumes_;
      }
      awake_at = std::max(awake_at, use.awake_at);
    });
  });
  draw.watts = watts_of(run, draw);
  watts_ += draw.watts;
  return awake_at - now_;
}

void PowerMeter::end_run(const Run& run) {
  const Draw draw = std::move(draws_.extract(run.job).mapped());
  watts_ -= draw.watts;
  for_each_held(run, draw, [&](NodeId node) {
    change_node(node, [](NodeUse& use) { --use.runs; });
    if (nodes_[node].runs == 0) fall_idle(node);
  });
  for (const NodeId node : draw.nodes) free_[model_.nodes[node].may_sleep ? 1 : 0].push_back(node);
  switch_unnamed_nodes();
  at_last_end_ = totals_;
}

EnergyFigures PowerMeter::figures() const {
  EnergyFigures figures;
  if (model_.suspend_time != kUnlimitedTime) figures.resumes = static_cast<double>(resumes_);
  if (!model_.knows_watts) return figures;
  figures.kwh = at_last_end_.joules / kJoulesPerKwh;
  figures.peak_kw = at_last_end_.peak_watts / 1e3;
  const auto& [price, carbon] = at_last_end_.bills;
  if (!model_.price.steps.empty()) figures.cost = price.joules_times_rate / kJoulesPerKwh;
  if (!model_.carbon.steps.empty())
    figures.carbon_kg = carbon.joules_times_rate / kJoulesPerKwh / 1e3;
  return figures;
}

}  // namespace fairwarp
