#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "apps/cli/output/jobs_csv.hpp"
#include "apps/cli/output/json.hpp"
#include "apps/cli/results/figure_keys.hpp"
#include "apps/cli/results/summary.hpp"
#include "kernels/gpu.hpp"
#include "scheduler/metrics/starvation.hpp"
#include "scheduler/simulation/scenarios/scenario_text.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostStarvedGroups = 20;

/// NaN becomes null.
auto figure_writer(Json& object) {
  return [&object](const std::string& key, auto figure) { object[key] = figure; };
}

Json labels_json(const JobTable& jobs, std::span<const JobId> listed) {
  Json labels = Json::array();
  for (const JobId job : listed) labels.push_back(job_label(jobs, job));
  return labels;
}

Json recorded_json(const RecordedFigures& figures) {
  Json json;
  json["jobs"] = figures.jobs;
  visit_waits(figures.recorded, "wait", figure_writer(json));
  visit_waits(figures.simulated, "simulated_wait", figure_writer(json));
  visit_waits(figures.error, "start_error", figure_writer(json));
  json["mean_wait_error"] = figures.relative_difference();
  json["difference"] = difference_name(figures);
  json["spread"] = nullptr;
  if (const std::optional<ErrorSpread>& spread = figures.spread) {
    json["spread"] = {{"repeats", spread->repeats},
                      {"jitter_s", spread->jitter.count()},
                      {"least", spread->least},
                      {"most", spread->most}};
  }
  json["idle_wait_share"] = figures.idle.share;
  Json users = Json::array();
  for (const auto& [name, share] : figures.idle.users)
    users.push_back({{"name", name}, {"share", share}});
  json["idle_wait_users"] = std::move(users);
  return json;
}

Json never_ran_json(const JobTable& jobs, const Figures& figures) {
  Json list = Json::array();
  for (const NeverRan& alike : figures.never_ran) {
    list.push_back({{"state", ending_name(alike.ending)},
                    {"reason", alike.reason},
                    {"jobs", alike.count},
                    {"examples", labels_json(jobs, alike.examples)}});
  }
  return list;
}

Json starved_json(const JobTable& jobs, const Figures& figures) {
  const std::vector<StarvedGroup> all = starved_groups(figures);
  Json worst = Json::array();
  for (const StarvedGroup& each : std::span(all).first(std::min(all.size(), kMostStarvedGroups))) {
    worst.push_back({{"by", each.grouping.key},
                     {"name", each.group->name},
                     {"runs", each.group->runs},
                     {"stuck", each.group->stuck},
                     {"mean_eligible_wait_s", each.group->mean_eligible_wait_s},
                     {"others_mean_eligible_wait_s", each.others_mean_wait_s}});
  }
  return {{"jobs", figures.long_waits.count},
          {"threshold_s", figures.long_waits.threshold.count()},
          {"examples", labels_json(jobs, figures.long_waits.examples)},
          {"groups", all.size()},
          {"worst_groups", worst}};
}

Json targets_json(const Figures& figures) {
  Json list = Json::array();
  for (const TargetFigures& target : figures.targets) {
    list.push_back(
        {{"name", target.name},
         {"target_share", target.target_share},
         {"kind", target.is_floor ? "floor" : (target.is_ceiling ? "ceiling" : "target")},
         {"cpu_hours", target.cpu_hours},
         {"delivered_share", target.delivered_share},
         {"contended_share", target.contended_share},
         {"contended_s", target.contended_s}});
  }
  return list;
}

void add_figures(const Summary& summary, Json& json) {
  const JobTable& jobs = summary.simulation.workload().jobs;
  const Figures& figures = summary.result.figures;
  visit_overall(figures, figure_writer(json));
  visit_energy(figures.energy, [&](const std::string& key, double figure) {
    if (!std::isnan(figure)) json[key] = figure;
  });
  json["begin"] = epoch_seconds(figures.span.begin);
  json["end"] = epoch_seconds(figures.span.end);
  json["makespan_s"] = (figures.span.end - figures.span.begin).count();
  json["recorded"] = figures.recorded ? recorded_json(*figures.recorded) : Json();
  json["withdrawn_runs"] = figures.withdrawn_runs;
  json["withdrawn_share"] = figures.withdrawn_share;
  json["never_ran"] = never_ran_json(jobs, figures);
  json["starved"] = starved_json(jobs, figures);
  json["share_targets"] = targets_json(figures);
  // There may be a hundred thousand accounts, so they have a file of their own.
  for (const Grouping& grouping :
       {kBySize, kByPartition, kByQos, kByTimeLimit, kByGpus, kByGroupOption}) {
    Json& list = json[fmt::format("by_{}", grouping.key)] = Json::array();
    for (const GroupFigures& group : figures.*grouping.groups) {
      Json& entry = list.emplace_back();
      entry["name"] = group.name;
      visit_group(group, figure_writer(entry));
      if (grouping.key == kByPartition.key) entry["utilization"] = group.utilization;
    }
  }
  Json& types = json["by_gpu_type"] = Json::array();
  for (const auto& [name, gpus, utilization] : figures.gpu_types) {
    types.push_back(
        {{"name", name}, {"gpus", static_cast<std::uint64_t>(gpus)}, {"utilization", utilization}});
  }
}

/// What repeats the run.
void add_question(const Summary& summary, Json& json) {
  const Policy& policy = summary.simulation.policy();
  const Nodes& nodes = summary.simulation.workload().site.nodes;
  json["policy"] = summary.simulation.scenario().policy;
  json["slurm_version"] = policy.version().empty() ? Json() : Json(policy.version());
  json["backend"] = backend_name(policy.backend());
  json["device"] = policy.backend() == Backend::kCuda ? Json(cuda::device_name()) : Json();
  json["version"] = FAIRWARP_VERSION;
  json["inputs"] = Json::array();
  for (const std::filesystem::path& input : summary.inputs)
    json["inputs"].push_back(input.string());
  json["input_flags"] = Json::array();
  for (const std::string& flag : summary.input_flags) json["input_flags"].push_back(flag);
  json["scenario"] = scenario_file_lines(summary.simulation.scenario());
  json["workload_digest"] = summary.result.workload_digest;
  json["time_zone"] = summary.result.time_zone;
  json["nodes"] = present_nodes(nodes);
  json["cores_per_node"] = std::ranges::max_element(nodes.kinds, {}, &NodeKind::cpus)->cpus;
  const MachineSize& machine = summary.simulation.machine();
  visit_machine(machine, figure_writer(json["machine"]));
  json["machine"]["outages"] = machine.outages;
  json["settings"] = Json::object();
  for (const auto& [key, value] : policy.settings()) json["settings"][key] = value;
}

}  // namespace

std::string summary_json(const Summary& summary) {
  const Workload& workload = summary.simulation.workload();
  Json json{{"format_version", kResultFormatVersion},
            {"records", workload.records},
            {"jobs", workload.jobs.size()},
            {"skipped", workload.skipped}};
  add_figures(summary, json);
  add_question(summary, json);
  json["notices"] = Json::array();
  for (const std::string& notice : summary.notices) json["notices"].push_back(notice);
  return json_text(json);
}

}  // namespace fairwarp
