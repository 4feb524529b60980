#include "apps/cli/results/report/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace fairwarp::report {
namespace {

constexpr std::size_t kSampledJobs = 2000;
constexpr std::size_t kMostGroupBars = 15;

/// If there are too many, those that held most CPU time.
std::vector<const GroupFigures*> largest_groups(const std::vector<GroupFigures>& all) {
  std::vector<const GroupFigures*> groups;
  groups.reserve(all.size());
  for (const GroupFigures& group : all) groups.push_back(&group);
  if (groups.size() <= kMostGroupBars) return groups;
  std::ranges::stable_sort(groups, std::greater{}, &GroupFigures::cpu_hours);
  groups.resize(kMostGroupBars);
  return groups;
}

std::string largest_note(std::size_t groups) {
  if (groups <= kMostGroupBars) return {};
  return fmt::format("The {} of {} that held most CPU time. ", kMostGroupBars, groups);
}

std::vector<Tile> tiles_of(const Figures& figures) {
  const auto time = [](double seconds) { return readable(seconds, Unit::kSeconds); };
  const auto wait_tile = [&](const char* title, double WaitFigures::* figure) {
    Tile tile{title, time(figures.all.wait.*figure)};
    if (figures.recorded) tile.note = "recorded " + time(figures.recorded->recorded.*figure);
    if (figures.has_late_eligibility()) {
      tile.note += (tile.note.empty() ? "" : "\n") +
                   ("once eligible " + time(figures.eligible_wait.*figure));
    }
    return tile;
  };
  const bool has_gpus = !std::isnan(figures.gpu_utilization);
  std::vector<Tile> tiles{
      wait_tile("Mean wait", &WaitFigures::mean_s),
      wait_tile("Median wait", &WaitFigures::median_s),
      wait_tile("95th percentile", &WaitFigures::p95_s),
      {"Bounded slowdown", readable(figures.all.mean_bounded_slowdown, Unit::kNumber), "mean"},
      {"Utilization", readable(figures.utilization, Unit::kShare),
       has_gpus ? "GPUs " + readable(figures.gpu_utilization, Unit::kShare) : "of CPU time"},
      {"Queue length", readable(figures.mean_queue_length, Unit::kNumber), "jobs, on average"},
      {"Backfilled", readable(figures.backfilled_share, Unit::kShare), "of jobs"}};
  const auto add = [&](const char* title, double figure, std::string note) {
    if (!std::isnan(figure))
      tiles.push_back({title, readable(figure, Unit::kNumber), std::move(note)});
  };
  const EnergyFigures& energy = figures.energy;
  add("Energy", energy.kwh,
      fmt::format("kWh, and {} kW at the peak", readable(energy.peak_kw, Unit::kNumber)));
  add("Cost", energy.cost, "of that energy");
  add("Carbon", energy.carbon_kg, "kg of CO2");
  return tiles;
}

std::vector<std::string> record_lines(const Figures& figures) {
  if (!figures.recorded) return {};
  const RecordedFigures& recorded = *figures.recorded;
  std::vector lines{
      fmt::format("The {} is {}", difference_name(recorded), difference_text(recorded))};
  if (recorded.spread) lines.push_back("It is " + spread_text(recorded));
  if (!std::isnan(recorded.idle.share)) lines.push_back(idle_waits_text(recorded));
  return lines;
}

template <class Group>
void add_utilization_card(const char* title, const std::vector<Group>& groups, Section& section) {
  if (groups.size() < 2) return;
  Card card{.kind = Card::Kind::kBars,
            .title = title,
            .value_axis = {"", Unit::kShare},
            .series = {{"Utilization"}}};
  for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostGroupBars))) {
    card.labels.push_back(group.name);
    card.series[0].values.push_back(group.utilization);
  }
  section.cards.push_back(std::move(card));
}

Section waits_section(const Figures& figures) {
  Section section{"Who waits"};
  for (const Grouping& grouping : kGroupings) {
    const std::vector<GroupFigures>& all = figures.*grouping.groups;
    Card card{.kind = Card::Kind::kBars,
              .title = fmt::format("Wait by {}", grouping.noun),
              .note = largest_note(all.size()) + "The number of jobs is in brackets.",
              .value_axis = {"", Unit::kSeconds},
              .series = {{"Median"}, {"Mean"}, {"95th percentile"}}};
    for (const GroupFigures* group : largest_groups(all)) {
      card.labels.push_back(fmt::format("{} ({})", group->name, group->runs));
      card.series[0].values.push_back(group->wait.median_s);
      card.series[1].values.push_back(group->wait.mean_s);
      card.series[2].values.push_back(group->wait.p95_s);
    }
    if (figures.all.runs > 0 && !all.empty()) section.cards.push_back(std::move(card));
  }
  return section;
}

Card targets_card(const std::vector<TargetFigures>& targets) {
  Card card{
      .kind = Card::Kind::kBars,
      .title = "Delivered against target share",
      .note = largest_note(targets.size()) +
              "Jobs compete while both they and others wait. The whole run follows demand.",
      .value_axis = {"", Unit::kShare},
      .series = {{"While competing"}, {"Whole run"}, {.name = "Target", .is_reference = true}}};
  for (const TargetFigures& target :
       std::span(targets).first(std::min(targets.size(), kMostGroupBars))) {
    const char* const bound =
        target.is_floor ? " (floor)" : (target.is_ceiling ? " (ceiling)" : "");
    card.labels.push_back(target.name + bound);
    card.series[0].values.push_back(target.contended_share);
    card.series[1].values.push_back(target.delivered_share);
    card.series[2].values.push_back(target.target_share);
  }
  return card;
}

/// The part of the jobs that started within each of a rising row of waits.
Series wait_curve(std::string name, const Distribution& waits, double longest_s) {
  constexpr double kGrowth = 1.25;
  Series curve{std::move(name)};
  for (Duration wait{0}; curve.positions.empty() || curve.positions.back() < longest_s;
       wait = std::chrono::floor<Duration>(wait * kGrowth) + Duration{1}) {
    curve.positions.push_back(in_seconds(wait));
    curve.values.push_back(
        ratio(static_cast<double>(waits.count_up_to(wait)), static_cast<double>(waits.size())));
  }
  return curve;
}

Section conditions_section(const Summary& summary) {
  Card inputs{.title = "Workload", .rows = {{{"Item"}, {"Value"}}}};
  const Workload& workload = summary.simulation.workload();
  for (const auto& input : summary.inputs) inputs.rows.push_back({{"File"}, {input.string()}});
  inputs.rows.push_back({{"Records"}, {std::to_string(workload.records)}});
  inputs.rows.push_back({{"Jobs"}, {std::to_string(workload.jobs.size())}});
  for (const auto& [reason, count] : workload.skipped) {
    inputs.rows.push_back({{"Skipped: " + reason}, {std::to_string(count)}});
  }
  Card settings{.title = "Settings", .rows = {{{"Key"}, {"Value"}}}};
  for (const auto& [key, value] : summary.result.conditions)
    settings.rows.push_back({{key}, {value}});
  return {"What was run", {std::move(inputs), std::move(settings)}, true};
}

}  // namespace

RunReport::RunReport(const Scope& scope)
    : scope_(scope), nodes_(scope), sample_stride_(scope.jobs().size() / kSampledJobs + 1) {}

void RunReport::add(const Run& run) {
  nodes_.add(run);
  if (index(run.job) % sample_stride_ != 0) return;
  if (!scope_.is_measured(run) || !scope_.has_recorded_start(run)) return;
  const Instant submit = scope_.jobs().submit[run.job];
  sampled_waits_.positions.push_back(in_seconds(scope_.jobs().recorded_start[run.job] - submit));
  sampled_waits_.values.push_back(in_seconds(run.during.begin - submit));
}

Section RunReport::machine_section(const RunResult& result) const {
  Section section{"The machine over time"};
  const std::vector<TimelineRow>& timeline = result.timeline;
  if (timeline.empty()) return section;
  const auto add = [&](Card& card, const char* name, double TimelineRow::* column,
                       bool is_recorded) {
    if (std::isnan(timeline.front().*column)) return;
    card.series.push_back(timeline_series(name, timeline, column));
    card.series.back().is_reference = is_recorded;
  };
  Card use = time_card("Utilization", Unit::kShare, "The part of the machine that jobs hold.");
  add(use, "CPUs", &TimelineRow::utilization, false);
  add(use, "GPUs", &TimelineRow::gpu_utilization, false);
  add(use, "CPUs, recorded", &TimelineRow::recorded_utilization, true);
  Card queue = time_card("Queue length", Unit::kNumber, "Eligible jobs that wait.");
  add(queue, "Simulated", &TimelineRow::queue_length, false);
  add(queue, "Recorded", &TimelineRow::recorded_queue_length, true);
  section.cards = {std::move(use), std::move(queue)};
  add_utilization_card("Utilization by partition", result.figures.partitions, section);
  add_utilization_card("Utilization by GPU type", result.figures.gpu_types, section);

  Card grid = time_card("Nodes over time", Unit::kShare,
                        "Darker is busier: the part of the CPUs that jobs hold.");
  grid.kind = Card::Kind::kGrid;
  grid.is_wide = true;
  const Interval span = result.figures.span;
  for (NodeTimeline::Band& band : nodes_.bands(span.end)) {
    for (double& held : band.utilization) held = std::round(100 * held) / 100;
    grid.series.push_back({std::move(band.name), std::move(band.utilization)});
  }
  if (grid.series.empty() || span.begin == span.end) return section;
  std::vector<double>& edges = grid.series.front().positions = {position_of(span.begin)};
  for (const Interval stretch : nodes_.stretches(span.end))
    edges.push_back(position_of(stretch.end));
  section.cards.push_back(std::move(grid));
  return section;
}

Section RunReport::shares_section(const Figures& figures,
                                  const FairshareTimeline& fairshare) const {
  Section section{"Shares"};
  if (std::isnan(figures.all.delivered_share)) return section;
  Card shares{.kind = Card::Kind::kBars,
              .title = "Delivered against entitled share",
              .note = largest_note(figures.accounts.size()) +
                      "An account that asks for less than its share also gets less.",
              .value_axis = {"", Unit::kShare},
              .series = {{"Delivered"}, {.name = "Entitled", .is_reference = true}}};
  for (const GroupFigures* account : largest_groups(figures.accounts)) {
    shares.labels.push_back(account->name);
    shares.series[0].values.push_back(account->delivered_share);
    shares.series[1].values.push_back(account->entitled_share);
  }
  // A policy with targets of its own does not go by the tree's shares.
  section.cards.push_back(figures.targets.empty() ? std::move(shares)
                                                  : targets_card(figures.targets));
  if (fairshare.times().empty()) return section;

  Card factors = time_card("Fairshare over time", Unit::kNumber,
                           "The mean factor of each account's users, for those that ask for most.");
  std::vector<double> times;
  for (const Instant time : fairshare.times()) times.push_back(position_of(time));
  for (const FairshareTimeline::Line& line : fairshare.lines()) {
    factors.series.push_back(
        {scope_.workload().site.associations.name(line.account->assoc), line.factors, times});
  }
  section.cards.push_back(std::move(factors));
  return section;
}

Section RunReport::recorded_section(const Figures& figures, const Metrics& metrics) const {
  Section section{"Simulated against recorded"};
  if (!figures.recorded) return section;
  const RecordedFigures& recorded = *figures.recorded;
  const double longest_s = std::max({recorded.recorded.max_s, recorded.simulated.max_s, 1.0});
  Card curves{
      .kind = Card::Kind::kLines,
      .title = "Jobs started within a wait",
      .note = fmt::format("The {} is {}.", difference_name(recorded), difference_text(recorded)),
      .position_axis = {"Wait", Unit::kSeconds, true},
      .value_axis = {"", Unit::kShare},
      .series = {wait_curve("Simulated", metrics.simulated_waits(), longest_s),
                 wait_curve("Recorded", metrics.recorded_waits(), longest_s)}};
  curves.series.back().is_reference = true;
  section.cards.push_back(std::move(curves));
  if (sampled_waits_.values.empty()) return section;
  section.cards.push_back(
      {.kind = Card::Kind::kPoints,
       .title = "Job by job",
       .note = fmt::format("{} of {}. One above the diagonal waits longer here than it did.",
                           sampled_waits_.values.size(), counted(recorded.jobs, "job")),
       .position_axis = {"Recorded wait", Unit::kSeconds, true},
       .value_axis = {"Simulated wait", Unit::kSeconds, true},
       .series = {sampled_waits_}});
  return section;
}

std::string RunReport::html(const Summary& summary, const Metrics& metrics,
                            const FairshareTimeline& fairshare) const {
  const RunResult& result = summary.result;
  const Figures& figures = result.figures;
  return html_of({.title = "Simulation under " + policy_text(summary),
                  .subtitle = fmt::format("{} on {}, over {}", counted(result.jobs, "job"),
                                          machine_text(scope_.workload().site.nodes),
                                          readable_time(figures.span.end - figures.span.begin)),
                  .time_zone = result.time_zone,
                  .begin = figures.span.begin,
                  .tiles = tiles_of(figures),
                  .alerts = {{"Against the record", record_lines(figures)},
                             {"Starved", starvation_lines(summary)},
                             {"Never ran", never_ran_lines(summary)},
                             {"Guessed", guessed_work_lines(figures)},
                             {"Notices", {summary.notices.begin(), summary.notices.end()}}},
                  .sections = {machine_section(result), waits_section(figures),
                               shares_section(figures, fairshare),
                               recorded_section(figures, metrics), conditions_section(summary)}});
}

}  // namespace fairwarp::report
