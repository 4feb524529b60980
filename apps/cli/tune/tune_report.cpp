#include "apps/cli/tune/tune_report.hpp"

#include <fmt/format.h>

#include <cmath>

#include "apps/cli/output/json.hpp"
#include "apps/cli/output/topics.hpp"

namespace fairwarp {
namespace {

std::string method_text(const Tuning& tuning) {
  return fmt::format(
      "{} on the jobs before {}, and {} of the winner and of today's settings on the later ones",
      counted(tuning.trials.size(), "trial"), tuning.split,
      counted(tuning.tested.front().repeats.size(), "repeat"));
}

report::Card trials_card(const Tuning& tuning, std::size_t place) {
  const SearchAxis& axis = tuning.space.axes()[place];
  const TunedFigure& figure = tuning.goal.figure;
  const bool is_time = axis.kind == SearchAxis::Kind::kTime;
  report::Card card{
      .kind = report::Card::Kind::kScatter,
      .title = fmt::format("{} against {}", figure.text(), axis.key),
      .note = fmt::format("A point for each trial on the earlier jobs. Today's settings give {}.",
                          readable(tuning.today.figures.front(), figure.unit())),
      .position_axis = {axis.key, is_time ? Unit::kSeconds : Unit::kNumber,
                        axis.is_logarithmic() && axis.kind != SearchAxis::Kind::kReal},
      .value_axis = {figure.text(), figure.unit()},
      .series = {
          {"Keeps the constraints"}, {"The winner"}, {.name = "Breaks one", .is_reference = true}}};
  for (std::size_t kind = 0; kind < card.series.size(); ++kind) {
    for (const Trial& trial : tuning.trials) {
      if (kind != (trial.point.label == tuning.winner.label ? 1
                   : trial.score.violation() > 0            ? 2
                                                            : 0))
        continue;
      card.series[kind].positions.push_back(axis.number_of(trial.point.coordinates[place].value));
      card.series[kind].values.push_back(trial.figures.front());
      card.labels.push_back(trial.point.label);
    }
  }
  std::erase_if(card.series, [](const report::Series& series) { return series.values.empty(); });
  return card;
}

std::string tuning_json(const Tuning& tuning, const Verdict& verdict) {
  Json json{{"recommends_change", verdict.recommends_change},
            {"advice", verdict.advice},
            {"winner", Json::object()}};
  for (const auto& [key, value] : tuning.winner.coordinates) json["winner"][key] = value;
  const Outcome& today = verdict.goal.front();
  const Outcome& winner = verdict.goal.back();
  json["goal"] = {
      {"figure", tuning.goal.figure.text()}, {"today", today.mean},
      {"today_margin", today.margin},        {"winner", winner.mean},
      {"winner_margin", winner.margin},      {"within_noise", winner.is_noise.value_or(true)}};
  json["findings"] = verdict.findings;
  json["losers"] = verdict.losers;
  json["lines"] = tuning.site_lines;
  json["trials"] = tuning.trials.size();
  return json_text(json);
}

}  // namespace

Table trials_table(const Tuning& tuning) {
  Table table{{"trial"}};
  for (const SearchAxis& axis : tuning.space.axes()) table.columns.push_back(axis.key);
  table.columns.insert(table.columns.end(), {"goal", "keeps_constraints"});
  for (std::size_t i = 1; i <= tuning.goal.constraints.size(); ++i)
    table.columns.push_back(fmt::format("constraint_{}", i));
  const auto cell = [](double figure) { return std::isnan(figure) ? Table::Cell() : figure; };
  const auto add = [&](const Trial& trial) {
    Table::Row row{std::ssize(table.rows)};
    for (std::size_t i = 0; i < trial.point.coordinates.size(); ++i) {
      const SearchAxis& axis = tuning.space.axes()[i];
      const std::string& value = trial.point.coordinates[i].value;
      row.push_back(axis.kind == SearchAxis::Kind::kChoice ? Table::Cell(value)
                                                           : axis.number_of(value));
    }
    row.resize(1 + tuning.space.axes().size());
    row.insert(row.end(),
               {cell(trial.figures.front()), std::int64_t{trial.score.violation() > 0 ? 0 : 1}});
    for (const double figure : std::span(trial.figures).subspan(1)) row.push_back(cell(figure));
    table.rows.push_back(std::move(row));
  };
  add(tuning.today);
  for (const Trial& trial : tuning.trials) add(trial);
  return table;
}

std::string render_tuning(const Tuning& tuning, const Verdict& verdict, TableFormat format) {
  if (format == TableFormat::kJson) return tuning_json(tuning, verdict);
  if (format == TableFormat::kCsv) return render(trials_table(tuning), format);
  Topics topics;
  topics.add("Method", method_text(tuning));
  topics.add("Winner", tuning.winner.label);
  for (const std::string& line : verdict.findings) topics.add("Tested", line);
  for (const std::string& line : verdict.losers) topics.add("Who loses", line);
  if (verdict.losers.empty()) topics.add("Who loses", "no group waits longer, beyond noise");
  topics.add("Advice", verdict.advice);
  std::string text = render_comparison(tuning.tested, format) + '\n' + topics.render(format);
  if (!verdict.recommends_change) return text;
  text += '\n';
  for (const std::string& line : tuning.site_lines)
    text += fmt::format("    {}\n", printable(line));
  return text;
}

std::string tuning_report(const Tuning& tuning, const Verdict& verdict) {
  report::Page page = comparison_page(tuning.tested);
  const TunedFigure& figure = tuning.goal.figure;
  page.title = verdict.advice.substr(0, verdict.advice.find(':'));
  page.subtitle = fmt::format("The goal is the {} {}. There were {}.",
                              tuning.goal.is_maximized ? "highest" : "lowest", figure.text(),
                              method_text(tuning));
  const auto tile = [&](const char* title, const Outcome& outcome) {
    return report::Tile{title, readable(outcome.mean, figure.unit()),
                        "±" + readable(outcome.margin, figure.unit())};
  };
  Outcome unmarked = verdict.goal.back();
  unmarked.is_noise.reset();
  page.tiles = {tile("Today", verdict.goal.front()),
                tile("The winner", verdict.goal.back()),
                {"Change", change_text(unmarked, figure.unit()),
                 verdict.goal.back().is_noise.value_or(true) ? "within noise" : "beyond noise"}};
  page.alerts.insert(
      page.alerts.begin(),
      {{verdict.advice, verdict.findings},
       {verdict.recommends_change ? "The change" : "The winner, which is not advised",
        tuning.site_lines},
       {"Who waits longer", verdict.losers}});
  report::Section search{"The search"};
  for (std::size_t i = 0; i < tuning.space.axes().size(); ++i) {
    if (tuning.space.axes()[i].kind != SearchAxis::Kind::kChoice)
      search.cards.push_back(trials_card(tuning, i));
  }
  page.sections.insert(page.sections.begin() + 1, std::move(search));
  return html_of(page);
}

std::string best_scenario(const Tuning& tuning, const Verdict& verdict) {
  std::string text = fmt::format("# {}\n", printable(verdict.advice));
  const std::size_t todays =
      tuning.winner.lines.size() - tuning.space.changes_of(tuning.winner).size();
  for (std::size_t i = 0; i < tuning.winner.lines.size(); ++i) {
    const ScenarioLine& line = tuning.winner.lines[i];
    text += fmt::format("{}{}={}\n", i < todays || verdict.recommends_change ? "" : "# ",
                        printable(line.key), printable(line.value));
  }
  return text;
}

}  // namespace fairwarp
