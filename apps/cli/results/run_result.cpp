#include "apps/cli/results/run_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "apps/cli/output/json.hpp"
#include "apps/cli/results/figure_keys.hpp"
#include "apps/cli/results/result_tables.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/nesting.hpp"
#include "host/text/values/stored_version.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/scenarios/scenario_text.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kNameAResult = "name a folder that `fairwarp simulate --out` wrote";

void add_conditions(const std::string& key, const Json& value, std::vector<Setting>& conditions) {
  if (value.is_object()) {
    for (const auto& item : value.items()) add_conditions(item.key(), item.value(), conditions);
  } else if (!value.is_null() && !value.empty()) {
    conditions.push_back({key, value.is_string() ? value.get<std::string>() : value.dump()});
  }
}

/// Unless the settings in force have said it already.
void add_scenario_line(const std::string& line, std::vector<Setting>& conditions) {
  const std::size_t equals = line.find('=');
  const Setting added{line.substr(0, equals), line.substr(equals + 1)};
  const auto known = std::ranges::find_if(
      conditions, [&](const Setting& each) { return same_word(each.key, added.key); });
  if (known == conditions.end()) {
    if (added.key != "slurm-version") conditions.push_back(added);
  } else if (adds_up(added.key)) {
    known->value += "; " + added.value;
  }
}

std::vector<Setting> conditions_of(const Json& summary) {
  std::vector<Setting> conditions;
  for (const char* key : {"policy", "slurm_version", "nodes", "cores_per_node", "settings"}) {
    if (summary.contains(key)) add_conditions(key, summary[key], conditions);
  }
  for (const std::string& line : summary.value("scenario", std::vector<std::string>{})) {
    add_scenario_line(line, conditions);
  }
  return conditions;
}

/// The library would cast a fraction, or a number of any size.
std::int64_t stored_count(const Json& object, const std::string& key,
                          std::int64_t most = std::numeric_limits<std::int64_t>::max()) {
  const Json& value = object.at(key);
  if (!value.is_number_unsigned() ||
      value.get<std::uint64_t>() > static_cast<std::uint64_t>(most)) {
    throw InputError(fmt::format("{} is not a whole number from 0 to {}", key, most));
  }
  return value.get<std::int64_t>();
}

struct FigureReader {
  const Json& object;

  void operator()(const std::string& key, double& figure) const {
    figure = object.at(key).is_null() ? kNoFigure : object.at(key).get<double>();
  }
  void operator()(const std::string& key, std::uint64_t& count) const {
    count = stored_count(object, key);
  }
};

RunResult result_of(const Json& summary) {
  RunResult result{.jobs = static_cast<std::uint64_t>(stored_count(summary, "jobs")),
                   .workload_digest = summary.at("workload_digest"),
                   .time_zone = summary.at("time_zone"),
                   .conditions = conditions_of(summary)};
  Figures& figures = result.figures;
  figures.span = {at_second(stored_count(summary, "begin", epoch_seconds(kNever))),
                  at_second(stored_count(summary, "end", epoch_seconds(kNever)))};
  visit_overall(figures, FigureReader{summary});
  visit_energy(figures.energy, [&](const std::string& key, double& figure) {
    if (summary.contains(key)) FigureReader{summary}(key, figure);
  });
  if (summary.contains("machine")) {
    MachineSize& machine = result.machine.emplace();
    visit_machine(machine, FigureReader{summary["machine"]});
    summary["machine"].at("outages").get_to(machine.outages);
  }
  for (const Grouping& grouping :
       {kBySize, kByPartition, kByQos, kByTimeLimit, kByGpus, kByGroupOption}) {
    const std::string key = fmt::format("by_{}", grouping.key);
    // A run of 0.1.0 has none of the last three.
    const bool may_lack = grouping.key == kByTimeLimit.key || grouping.key == kByGpus.key ||
                          grouping.key == kByGroupOption.key;
    if (may_lack && !summary.contains(key)) continue;
    for (const Json& entry : summary.at(key)) {
      GroupFigures& group = (figures.*grouping.groups).emplace_back();
      entry.at("name").get_to(group.name);
      visit_group(group, FigureReader{entry});
    }
  }
  return result;
}

/// What `read` returns. An error gains the file's name and the remedy.
template <class Read>
auto blaming_summary(const std::filesystem::path& path, Read read) {
  std::string problem;
  try {
    return read();
  } catch (const Json::exception& error) {
    problem = error.what();
    problem.erase(0, problem.find(' ') + 1);
  } catch (const InputError& error) {
    problem = error.what();
  }
  throw InputError(fmt::format("{}: {}; {}", path.string(), problem, kNameAResult));
}

RunResult read_summary(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "summary.json";
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    throw InputError(
        fmt::format("{}: there is no summary.json; {}", folder.string(), kNameAResult));
  }
  const Json summary = blaming_summary(path, [&] {
    return Json::parse(std::ifstream(path), [](int depth, Json::parse_event_t, const Json&) {
      check_nesting(depth, "it");
      return true;
    });
  });
  const std::int64_t version =
      blaming_summary(path, [&] { return stored_count(summary, "format_version"); });
  check_stored_version(path.string(), version, kResultFormatVersion);
  return blaming_summary(path, [&] { return result_of(summary); });
}

}  // namespace

std::vector<Setting> conditions_in(const std::string& summary_json) {
  return conditions_of(Json::parse(summary_json));
}

RunResult read_run_result(const std::filesystem::path& folder) {
  RunResult result = read_summary(folder);
  result.figures.accounts = read_accounts_csv(folder / "accounts.csv");
  result.timeline = read_timeline_csv(folder / "timeline.csv");
  return result;
}

}  // namespace fairwarp
