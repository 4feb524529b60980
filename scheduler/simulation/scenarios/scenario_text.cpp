#include "scheduler/simulation/scenarios/scenario_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>

#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"
#include "scheduler/simulation/scenarios/rewrite_rule.hpp"

namespace fairwarp {
namespace {

constexpr double kLeastLoad = 0.01;
constexpr double kMostLoad = 100;
constexpr Duration kMostJitter = std::chrono::days{7};
constexpr std::size_t kMostScenarioLines = 10'000;
constexpr std::size_t kLongestScenarioLine = 16'384;

void assign_policy(Scenario& scenario, std::string_view text) {
  std::vector<std::string_view> names;
  for (const PolicyKind& kind : policy_kinds()) names.push_back(kind.name);
  scenario.policy = lower_case(text);
  if (std::ranges::count(names, scenario.policy) > 0) return;
  throw InputError(fmt::format("expected one of {}", fmt::join(names, ", ")));
}

template <std::optional<Instant> Scenario::* moment>
void assign_moment(Scenario& scenario, std::string_view text, const LocalTime& clock) {
  scenario.*moment = clock.parse(text);
  if (scenario.*moment || is_blank(text)) return;
  throw InputError("expected epoch seconds, or a time such as 2026-03-29T14:05:00");
}

void assign_added_nodes(Scenario& scenario, std::string_view text) {
  if (is_blank(text)) return;
  const std::vector<std::string_view> parts = read_list(text, ':');
  if (parts.size() != 2) throw InputError("expected NODE:COUNT, such as gpu01:8");
  const auto count = static_cast<std::uint32_t>(read_integer(parts[1], 0, kMaxNodes));
  if (count > 0) scenario.added_nodes.push_back({std::string(parts[0]), count});
}

void assign_removed_nodes(Scenario& scenario, std::string_view text) {
  if (!is_blank(text)) scenario.removed_nodes.emplace_back(text);
}

void assign_outage(Scenario& scenario, std::string_view text, const LocalTime& clock) {
  if (is_blank(text)) return;
  const std::size_t at = text.find('@');
  const std::size_t plus = text.rfind('+');
  const bool has_parts = at != 0 && at < plus && plus != std::string_view::npos;
  const auto begin =
      has_parts ? clock.parse(trimmed(text.substr(at + 1, plus - at - 1))) : std::nullopt;
  if (!begin)
    throw InputError("expected HOSTLIST@FROM+LENGTH, such as c[01-20]@2026-03-02T08:00+7d");
  const Duration length = read_duration(text.substr(plus + 1));
  if (length == Duration::zero()) return;
  scenario.outages.push_back({std::string(trimmed(text.substr(0, at))), {*begin, *begin + length}});
}

void assign_group(Scenario& scenario, std::string_view text, const LocalTime& clock) {
  if (is_blank(text) || std::ranges::count(scenario.groups, text) > 0) return;
  read_conditions(text, clock);
  scenario.groups.emplace_back(text);
}

void assign_power(Scenario& scenario, std::string_view text) {
  if (!is_blank(text)) scenario.power.rules.push_back(read_power_rule(text));
}

std::string text_unless_blank(std::string_view text) {
  return is_blank(text) ? "" : std::string(text);
}

void assign_rewrite(Scenario& scenario, std::string_view text, const LocalTime& clock) {
  if (is_blank(text)) return;
  read_rewrite_rule(text, clock);
  scenario.rewrites.emplace_back(text);
}

void assign_load(Scenario& scenario, std::string_view text) {
  scenario.load = read_real(text);
  if (kLeastLoad <= scenario.load && scenario.load <= kMostLoad) return;
  throw InputError(fmt::format("expected a factor from {} to {}, such as 1.2 for a fifth more",
                               kLeastLoad, kMostLoad));
}

void assign_jitter(Scenario& scenario, std::string_view text) {
  scenario.jitter = read_duration(text);
  if (scenario.jitter > kMostJitter) throw InputError("expected at most 7d");
}

void assign_failures(Scenario& scenario, std::string_view text) {
  scenario.failures.reset();
  if (is_blank(text)) return;
  const auto times = read_list(text, text.find('/') == std::string_view::npos ? ',' : '/');
  if (times.size() != 2) throw InputError("expected MTBF,REPAIR, such as 365d,4h or 365d/4h");
  const NodeFailures failures{read_duration(times[0]), read_duration(times[1])};
  if (failures.repair == Duration::zero() || failures.mtbf <= failures.repair) {
    throw InputError("expected a repair time above 0, after a longer time between failures");
  }
  scenario.failures = failures;
}

const KeyTable<Scenario, const LocalTime>& scenario_keys() {
  const auto of_power = [](auto member) { return nested(&Scenario::power, member); };
  static const KeyTable<Scenario, const LocalTime> keys(
      "a scenario has no {quoted}; try {nearest}",
      {{"policy", assign_policy},
       {"slurm-version slurm_version", &Scenario::version, std::identity{}},
       {"from", assign_moment<&Scenario::from>},
       {"until", assign_moment<&Scenario::until>},
       {"order", &Scenario::order, text_unless_blank},
       {"rewrite", assign_rewrite},
       {"estimates", &Scenario::has_exact_estimates, choice_of("requested", "exact")},
       {"load", assign_load},
       {"jitter", assign_jitter},
       {"failures", assign_failures},
       {"add-nodes add_nodes", assign_added_nodes},
       {"remove-nodes remove_nodes", assign_removed_nodes},
       {"outage", assign_outage},
       {"group", assign_group},
       {"power", assign_power},
       {"power-cap power_cap", of_power(&PowerSettings::cap_watts), read_power_cap},
       {"price", of_power(&PowerSettings::price), text_unless_blank},
       {"carbon", of_power(&PowerSettings::carbon), text_unless_blank},
       {"SuspendTime", of_power(&PowerSettings::suspend_time), read_suspend_time},
       {"ResumeTimeout resume-time resume_time", of_power(&PowerSettings::resume_time),
        read_resume_time},
       {"SuspendExcNodes", of_power(&PowerSettings::awake_nodes), text_unless_blank},
       {"SuspendExcParts", of_power(&PowerSettings::awake_partitions), text_unless_blank},
       {"seed", &Scenario::seed, integer_from(0, std::numeric_limits<std::uint32_t>::max())}});
  return keys;
}

std::string_view without_quotes(std::string_view text) {
  text = trimmed(text);
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && text.find_first_of("'\"") == 0;
  return is_quoted ? trimmed(text.substr(1, text.size() - 2)) : text;
}

/// `load=1.2`, `load: 1.2` or `load 1.2`, and for a setting also `set KEY=VALUE`. A line that was
/// copied from a command may begin with two dashes.
std::optional<ScenarioLine> split_scenario_line(std::string_view text) {
  const std::string_view rule = text;
  if (text.starts_with("--")) text.remove_prefix(2);
  const std::string_view key = text.substr(0, text.find_first_of("=: \t"));
  std::string_view value = trimmed(text.substr(key.size()));
  const bool has_sign = value.find_first_of("=:") == 0;
  value = without_quotes(value.substr(has_sign ? 1 : 0));

  if (same_word(key, "set")) return split_scenario_line(value);
  if (scenario_keys().find(key) == nullptr) {
    if (looks_like_rewrite_rule(rule)) return ScenarioLine{"rewrite", std::string(rule)};
    if (!has_sign || key.empty() || key.find_first_of("<>!") != std::string_view::npos) {
      return std::nullopt;
    }
  } else if (value.empty()) {
    return std::nullopt;
  }
  return ScenarioLine{std::string(key), std::string(value)};
}

}  // namespace

std::vector<ScenarioLine> read_scenario_file(const std::filesystem::path& path) {
  // It asks for no change, though LineReader would refuse it.
  if (std::error_code ignored; file_size(path, ignored) == 0) return {};
  LineReader reader(path, kLongestScenarioLine);
  std::vector<ScenarioLine> lines;
  while (const std::optional<std::string_view> whole = reader.next()) {
    std::string_view text = trimmed(whole->substr(0, whole->find('#')));
    // As at the end of a line that was cut from a command.
    if (text.ends_with('\\')) text = trimmed(text.substr(0, text.size() - 1));
    if (text.empty()) continue;
    std::optional<ScenarioLine> line = split_scenario_line(without_quotes(text));
    if (!line) {
      reader.reject_line(fmt::format(
          "expected KEY=VALUE, a rewrite such as 'time_limit<=4h: qos=short' or a comment after #, "
          "but found {}",
          excerpt(text)));
    }
    if (lines.size() == kMostScenarioLines) {
      reader.reject_line(fmt::format("a scenario has at most {} lines", kMostScenarioLines));
    }
    line->origin = FileLine{reader.name(), reader.line_number()};
    lines.push_back(std::move(*line));
  }
  return lines;
}

bool adds_up(std::string_view key) {
  const auto is_key = [known = scenario_keys().find(key)](const char* name) {
    return known != nullptr && known->row == scenario_keys().at(name).row;
  };
  return std::ranges::any_of(
      std::array{"rewrite", "add-nodes", "remove-nodes", "outage", "group", "power"}, is_key);
}

Scenario make_scenario(std::span<const ScenarioLine> lines, const LocalTime& clock,
                       std::string_view usual_policy) {
  Scenario scenario{.policy = std::string(usual_policy)};
  for (const auto& [key, value, origin] : lines) {
    if (scenario_keys().find(key) == nullptr) {
      if (same_word(key, "procs") || same_word(key, "nodes") || same_word(key, "cores-per-node")) {
        throw InputError(lower_case(key) + " is not a setting, and cannot be varied; try " +
                             option("add-nodes") + " or " + option("remove-nodes"),
                         origin);
      }
      scenario.settings.push_back({key, value});
      continue;
    }
    try {
      scenario_keys().set(scenario, key, trimmed(value), clock);
    } catch (const InputError& error) {
      const std::string shown = key + " " + excerpt(value);
      if (const auto* const line = std::get_if<FileLine>(&origin)) {
        throw InputError(*line, shown + ": " + error.message());
      }
      const auto* const giver = std::get_if<RunOption>(&origin);
      throw InputError(
          giver != nullptr ? RunOption{giver->name, shown} : RunOption{key, excerpt(value)},
          error.message());
    }
  }
  return scenario;
}

std::vector<std::string> scenario_file_lines(const Scenario& scenario) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view key, const auto& value) {
    lines.push_back(fmt::format("{}={}", key, value));
  };
  add("policy", scenario.policy);
  if (!scenario.version.empty()) add("slurm-version", scenario.version);
  for (const auto& [key, value] : scenario.settings) add(key, value);
  if (scenario.from) add("from", epoch_seconds(*scenario.from));
  if (scenario.until) add("until", epoch_seconds(*scenario.until));
  if (!scenario.order.empty()) add("order", scenario.order);
  for (const std::string& rule : scenario.rewrites) add("rewrite", rule);
  if (scenario.has_exact_estimates) add("estimates", "exact");
  if (scenario.load != 1) add("load", scenario.load);
  const bool has_jitter = scenario.jitter != Duration::zero();
  if (has_jitter) add("jitter", fmt::format("{}s", scenario.jitter.count()));
  if (const auto& failures = scenario.failures) {
    add("failures", fmt::format("{}s,{}s", failures->mtbf.count(), failures->repair.count()));
  }
  if (has_jitter || scenario.failures) add("seed", scenario.seed);
  for (const auto& [model, count] : scenario.added_nodes)
    add("add-nodes", fmt::format("{}:{}", model, count));
  for (const std::string& nodes : scenario.removed_nodes) add("remove-nodes", nodes);
  for (const auto& [nodes, during] : scenario.outages) {
    add("outage", fmt::format("{}@{}+{}s", nodes, epoch_seconds(during.begin),
                              (during.end - during.begin).count()));
  }
  for (const auto& [key, value] : settings_of(scenario.power)) add(key, value);
  for (const std::string& conditions : scenario.groups) add("group", conditions);
  return lines;
}

}  // namespace fairwarp
