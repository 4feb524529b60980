#include "apps/cli/results/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "apps/cli/output/jobs_csv.hpp"
#include "apps/cli/output/table.hpp"
#include "apps/cli/output/units.hpp"
#include "scheduler/metrics/starvation.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostSummaryLines = 5;
constexpr double kLeastTellingGuess = 0.01;

std::string time_text(double seconds) {
  return readable(seconds, Unit::kSeconds);
}

std::string waits_text(const WaitFigures& waits) {
  return fmt::format("mean {}, median {}, 95th percentile {}, longest {}", time_text(waits.mean_s),
                     time_text(waits.median_s), time_text(waits.p95_s), time_text(waits.max_s));
}

/// `12, 15_3, 16, ...`
std::string examples_text(const Summary& summary, std::span<const JobId> examples,
                          std::uint64_t count) {
  std::vector<std::string> labels;
  for (const JobId job : examples)
    labels.push_back(job_label(summary.simulation.workload().jobs, job));
  if (count > examples.size()) labels.emplace_back("...");
  return fmt::to_string(fmt::join(labels, ", "));
}

std::string starved_text(const StarvedGroup& starved) {
  const GroupFigures& group = *starved.group;
  const std::string subject = fmt::format("{} {}", starved.grouping.noun, group.name);
  if (starved.is_stuck) {
    return fmt::format("{}: {} of {} can never run", subject, group.stuck,
                       counted(group.stuck + group.runs, "job"));
  }
  return fmt::format("{}: a mean wait of {} over {}, against {} for the rest", subject,
                     time_text(group.mean_eligible_wait_s), counted(group.runs, "job"),
                     time_text(starved.others_mean_wait_s));
}

std::string target_text(const TargetFigures& target) {
  const char* const bound = target.is_floor ? "at least " : (target.is_ceiling ? "at most " : "");
  const std::string contended =
      std::isnan(target.contended_share)
          ? ""
          : fmt::format(", {} while it competed", readable(target.contended_share, Unit::kShare));
  return fmt::format("{}: {} in all{}, for a target of {}{}", target.name,
                     readable(target.delivered_share, Unit::kShare), contended, bound,
                     readable(target.target_share, Unit::kShare));
}

template <class Item, class Spell>
std::vector<std::string> first_lines(const std::vector<Item>& items, Spell spell) {
  std::vector<std::string> lines;
  for (const Item& item : std::span(items).first(std::min(items.size(), kMostSummaryLines))) {
    lines.push_back(spell(item));
  }
  if (items.size() > lines.size())
    lines.push_back(fmt::format("and {} more", items.size() - lines.size()));
  return lines;
}

template <class Group>
std::string utilization_text(const std::vector<Group>& groups) {
  const auto spell = [](const Group& group) {
    return fmt::format("{} {}", group.name, readable(group.utilization, Unit::kShare));
  };
  return fmt::to_string(fmt::join(first_lines(groups, spell), ", "));
}

std::vector<std::string> energy_lines(const EnergyFigures& energy) {
  std::vector<std::string> lines;
  const auto add = [&](double figure, const char* before, const char* after) {
    if (!std::isnan(figure)) lines.push_back(before + readable(figure, Unit::kNumber) + after);
  };
  add(energy.kwh, "", " kWh");
  add(energy.peak_kw, "", " kW at the peak");
  add(energy.cost, "a cost of ", "");
  add(energy.carbon_kg, "", " kg of CO2");
  add(energy.resumes, "nodes were woken ", " times");
  return lines;
}

}  // namespace

std::string policy_text(const Summary& summary) {
  const std::string release = summary.simulation.policy().version();
  return summary.simulation.scenario().policy + (release.empty() ? "" : " " + release);
}

std::uint32_t present_nodes(const Nodes& nodes) {
  return nodes.size() -
         static_cast<std::uint32_t>(std::ranges::count(nodes.state, NodeState::kFuture));
}

std::string machine_text(const Nodes& nodes) {
  std::uint32_t least = kUnlimitedCount;
  std::uint32_t most = 0;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    if (nodes.state[NodeId{i}] == NodeState::kFuture) continue;
    least = std::min(least, nodes.kind_of(NodeId{i}).cpus);
    most = std::max(most, nodes.kind_of(NodeId{i}).cpus);
  }
  std::string text = counted(present_nodes(nodes), "node");
  if (most > 1)
    text += least < most ? fmt::format(" of {} to {} cores", least, most)
                         : fmt::format(" of {} cores", most);
  const auto down = std::ranges::count(nodes.state, NodeState::kDown);
  return down > 0 ? fmt::format("{}, {} of them down", text, down) : text;
}

std::string_view difference_name(const RecordedFigures& figures) {
  return figures.is_effect ? "effect" : "error";
}

std::string difference_text(const RecordedFigures& figures) {
  const double change_s = figures.simulated.mean_s - figures.recorded.mean_s;
  const double change = figures.relative_difference();
  return fmt::format("{}{}{} in the mean wait; a job's start {} by a median of {}, a mean of {}",
                     change_s < 0 ? "-" : "+", time_text(std::abs(change_s)),
                     std::isnan(change) ? "" : fmt::format(" ({:+.0f}%)", 100 * change),
                     figures.is_effect ? "moves" : "is off", time_text(figures.error.median_s),
                     time_text(figures.error.mean_s));
}

std::string spread_text(const RecordedFigures& figures) {
  if (!figures.spread) return {};
  const ErrorSpread& spread = *figures.spread;
  return fmt::format("{:+.0f}% to {:+.0f}% in {} repeats, with arrivals moved by up to {}",
                     100 * spread.least, 100 * spread.most, spread.repeats,
                     readable_time(spread.jitter));
}

std::string idle_waits_text(const RecordedFigures& figures) {
  if (std::isnan(figures.idle.share)) return {};
  std::vector<std::string> users;
  users.reserve(figures.idle.users.size());
  for (const auto& [name, share] : figures.idle.users) {
    users.push_back(fmt::format("{} {}", name, readable(share, Unit::kShare)));
  }
  return fmt::format("{} of the recorded wait passed beside idle nodes{}{}",
                     readable(figures.idle.share, Unit::kShare), users.empty() ? "" : "; of that, ",
                     fmt::join(users, ", "));
}

std::vector<std::string> never_ran_lines(const Summary& summary) {
  return first_lines(summary.result.figures.never_ran, [&](const NeverRan& jobs) {
    return fmt::format("{} {}{}: {}", jobs.count, ending_name(jobs.ending),
                       jobs.reason.empty() ? "" : " (" + jobs.reason + ")",
                       examples_text(summary, jobs.examples, jobs.count));
  });
}

std::vector<std::string> starvation_lines(const Summary& summary) {
  const Figures& figures = summary.result.figures;
  std::vector<std::string> lines = first_lines(starved_groups(figures), starved_text);
  if (const LongWaits& waits = figures.long_waits; waits.count > 0) {
    lines.insert(lines.begin(), fmt::format("{} waited over {}: {}", counted(waits.count, "job"),
                                            readable_time(waits.threshold),
                                            examples_text(summary, waits.examples, waits.count)));
  }
  return lines;
}

std::vector<std::string> guessed_work_lines(const Figures& figures) {
  if (figures.withdrawn_runs == 0 || figures.withdrawn_share < kLeastTellingGuess) return {};
  return {fmt::format("{} of the CPU time went to {} that the history has cancelled while waiting",
                      readable(figures.withdrawn_share, Unit::kShare),
                      counted(figures.withdrawn_runs, "job")),
          "--rewrite 'withdrawn=yes: run_time=1s' leaves that work out"};
}

std::string summary_text(const Summary& summary) {
  const Workload& workload = summary.simulation.workload();
  const Figures& figures = summary.result.figures;
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<18}{}\n", label, printable(value));
  };
  const auto lines = [&](std::string_view label, const std::vector<std::string>& values) {
    for (const std::string& value : values) line(std::exchange(label, ""), value);
  };
  line("Policy", fmt::format("{}, on the {} back end", policy_text(summary),
                             backend_name(summary.simulation.policy().backend())));
  line("Machine", machine_text(workload.site.nodes));
  line("Jobs", fmt::format("{} of {} records, over {}", workload.jobs.size(), workload.records,
                           readable_time(figures.span.end - figures.span.begin)));
  for (const auto& [reason, count] : workload.skipped) {
    line("Skipped", fmt::format("{} {}", count, reason));
  }
  lines("Never ran", never_ran_lines(summary));
  if (figures.all.runs == 0) return text + "No job started.\n";

  if (figures.requeues > 0) line("Requeued", counted(figures.requeues, "time"));
  lines("Guessed", guessed_work_lines(figures));
  line("Wait", waits_text(figures.all.wait));
  if (figures.has_late_eligibility()) {
    line("  once eligible", waits_text(figures.eligible_wait));
  }
  if (const auto& recorded = figures.recorded) {
    line("  recorded", waits_text(recorded->recorded));
    if (recorded->jobs != figures.all.runs) {
      line("  same jobs here",
           waits_text(recorded->simulated) + "; " + counted(recorded->jobs, "job"));
    }
    line(fmt::format("  {}", difference_name(*recorded)), difference_text(*recorded));
    if (recorded->spread) line("  spread", spread_text(*recorded));
    if (!std::isnan(recorded->idle.share)) line("  idle nodes", idle_waits_text(*recorded));
  }
  line("Bounded slowdown", fmt::format("{:.2f}", figures.all.mean_bounded_slowdown));
  const std::string gpus =
      " of CPUs, " + readable(figures.gpu_utilization, Unit::kShare) + " of GPUs";
  line("Utilization", readable(figures.utilization, Unit::kShare) +
                          (std::isnan(figures.gpu_utilization) ? "" : gpus));
  if (figures.partitions.size() > 1) line("  by partition", utilization_text(figures.partitions));
  if (figures.gpu_types.size() > 1) line("  by GPU type", utilization_text(figures.gpu_types));
  line("Queue length", readable(figures.mean_queue_length, Unit::kNumber) + " jobs on average");
  line("Backfilled", readable(figures.backfilled_share, Unit::kShare) + " of jobs");
  lines("Energy", energy_lines(figures.energy));
  for (const GroupFigures& group : figures.chosen) {
    line("Group", fmt::format("{}: {}, with a mean wait of {}", group.name,
                              counted(group.runs, "job"), time_text(group.wait.mean_s)));
  }
  lines("Shares", first_lines(figures.targets, target_text));
  lines("Starved", starvation_lines(summary));
  return text;
}

}  // namespace fairwarp
