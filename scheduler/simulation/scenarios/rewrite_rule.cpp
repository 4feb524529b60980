#include "scheduler/simulation/scenarios/rewrite_rule.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>

#include "host/formats/slurm/values.hpp"
#include "host/jobs/request.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kSigns = "<>=!*";
constexpr double kLargestFactor = 1'000;
/// Slurm's.
constexpr std::int64_t kLargestNice = 2'147'483'645;

/// In the order of RewriteRule::Field.
constexpr auto kTestedFields = std::to_array<std::string_view>(
    {"user", "account", "partition", "qos", "features", "time_limit", "run_time", "nodes", "procs",
     "gpus", "memory", "memory_per_cpu", "job_id", "submit", "withdrawn"});
constexpr auto kChangedFields = std::to_array<std::string_view>(
    {"account", "partition", "qos", "time_limit", "run_time", "nice", "exclusive", "memory",
     "memory_per_cpu", "features", "reject"});

/// `partition=a,b` has two values.
struct Term {
  std::string field;
  std::string sign;
  std::vector<std::string> values;
  /// All of them, with the marks that were between.
  std::string_view written;

  const std::string& only_value() const {
    if (values.size() == 1) return values.front();
    throw InputError(fmt::format("{} takes one value, but has {}", field,
                                 excerpt(fmt::to_string(fmt::join(values, ",")))));
  }
};

/// `TimeLimit` and `time-limit` are `time_limit`.
std::optional<std::string_view> find_field(std::string_view name,
                                           std::span<const std::string_view> fields) {
  const auto bare = [](std::string_view text) {
    std::string letters = lower_case(trimmed(text));
    std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
    return letters;
  };
  constexpr auto kOtherNames =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"cpus", "procs"},
                                                                    {"mem", "memory"},
                                                                    {"mempercpu", "memorypercpu"},
                                                                    {"feature", "features"},
                                                                    {"constraint", "features"}});
  std::string wanted = bare(name);
  for (const auto& [other, usual] : kOtherNames) {
    if (wanted == other) wanted = usual;
  }
  const auto field = std::ranges::find(fields, wanted, bare);
  return field == fields.end() ? std::nullopt : std::optional(*field);
}

/// The first colon before a word: those in a time come before digits.
std::size_t colon_of(std::string_view text) {
  std::size_t at = text.find(':');
  while (at != std::string_view::npos && text.substr(at + 1, 1).find_first_of("0123456789") == 0) {
    at = text.find(':', at + 1);
  }
  return at;
}

Term begin_term(std::string_view name, std::string_view sign,
                std::span<const std::string_view> fields) {
  const std::optional<std::string_view> field = find_field(name, fields);
  if (!field) {
    throw InputError(fmt::format("expected one of {}, but found {}", fmt::join(fields, ", "),
                                 excerpt(trimmed(name))));
  }
  return {.field = std::string(*field), .sign = std::string(sign == "==" ? "=" : sign)};
}

std::vector<Term> read_terms(std::string_view text, std::span<const std::string_view> fields) {
  if (lower_case(text).find(" or ") != std::string::npos) {
    throw InputError("there is no `or`; list names as user=a,b, or write two rewrites");
  }
  // The length stays, so that an item's place in the list is its place in the text.
  const std::string list = absl::StrReplaceAll(std::string(text), {{" and ", " ,   "},
                                                                   {" AND ", " ,   "},
                                                                   {" And ", " ,   "},
                                                                   {"&", ","},
                                                                   {";", ","},
                                                                   {"|", ","}});
  std::vector<Term> terms;
  for (std::string_view item : read_list(list)) {
    if (find_field(item, fields) == "reject") {
      terms.push_back({"reject", "=", {"yes"}});
      continue;
    }
    if (const std::size_t sign = item.find_first_of(kSigns); sign != std::string_view::npos) {
      const std::size_t value = std::min(item.find_first_not_of(kSigns, sign), item.size());
      terms.push_back(begin_term(item.substr(0, sign), item.substr(sign, value - sign), fields));
      item = trimmed(item.substr(value));
    }
    if (terms.empty() || item.empty()) {
      throw InputError(fmt::format("expected a field, a sign and a value, but found {}",
                                   excerpt(trimmed(text))));
    }
    if (item.find_first_of(kSigns) != std::string_view::npos) {
      throw InputError(
          fmt::format("{} is not one value; put a comma between terms", excerpt(item)));
    }
    if (item.size() > 2 && item.front() == item.back() && item.find_first_of("'\"") == 0) {
      item = item.substr(1, item.size() - 2);
    }
    const std::string_view written = text.substr(item.data() - list.data(), item.size());
    Term& term = terms.back();
    term.written = {term.written.empty() ? written.begin() : term.written.begin(), written.end()};
    term.values.emplace_back(item);
  }
  return terms;
}

Duration read_job_time(std::string_view text) {
  return is_unlimited(text) ? kUnlimitedTime : read_duration(text);
}

std::int64_t read_tested_number(RewriteRule::Field field, std::string_view text,
                                const LocalTime& clock) {
  using enum RewriteRule::Field;
  if (field == kTimeLimit || field == kRunTime) return read_job_time(text).count();
  if (field == kMemory || field == kMemoryPerCpu)
    return static_cast<std::int64_t>(read_mebibytes(text));
  if (field == kWithdrawn) return read_yes_no(text) ? 1 : 0;
  if (field != kSubmit) return read_integer(text, 0, std::numeric_limits<std::int64_t>::max());
  if (const std::optional<Instant> time = clock.parse(text)) return epoch_seconds(*time);
  throw InputError("expected epoch seconds, or a time such as 2026-03-29T14:05:00");
}

RewriteRule::Condition read_condition(const Term& term, const LocalTime& clock) {
  const auto field = static_cast<RewriteRule::Field>(std::ranges::find(kTestedFields, term.field) -
                                                     kTestedFields.begin());
  const bool is_name = field <= RewriteRule::Field::kFeatures;
  constexpr auto kComparisons = std::to_array<std::string_view>({"=", "!=", "<", "<=", ">", ">="});
  const auto signs = std::span(kComparisons).first(is_name ? 2 : kComparisons.size());
  if (std::ranges::count(signs, term.sign) == 0) {
    throw InputError(fmt::format("{} is compared with one of {}, not with {}", term.field,
                                 fmt::join(signs, " "), term.sign));
  }
  const bool is_negated = term.sign == "!=";
  RewriteRule::Condition condition{.field = field,
                                   .takes_less = is_negated || term.sign.starts_with('<'),
                                   .takes_equal = !is_negated && term.sign.ends_with('='),
                                   .takes_greater = is_negated || term.sign.starts_with('>')};
  if (is_name) {
    condition.names = term.values;
  } else {
    condition.number = read_tested_number(field, term.only_value(), clock);
  }
  return condition;
}

double read_factor(const Term& term) {
  const double factor = read_real(term.only_value());
  if (factor > 0 && factor <= kLargestFactor) return factor;
  throw InputError(fmt::format("expected a factor above 0, up to {}", kLargestFactor));
}

std::string read_constraint(const Term& term) {
  if (is_blank(term.written)) return {};
  std::string constraint = absl::StrReplaceAll(
      std::string(term.written), {{" and ", "&"}, {" AND ", "&"}, {",", "&"}, {";", "&"}});
  std::erase_if(constraint, [](char letter) {
    return std::string_view(" '\"").find(letter) != std::string_view::npos;
  });
  return constraint;
}

RewriteRule::TimeChange read_time_change(const Term& term) {
  if (term.sign == "*=") return {.factor = read_factor(term)};
  const Duration value = term.field == "time_limit" ? read_job_time(term.only_value())
                                                    : read_duration(term.only_value());
  if (value == Duration::zero()) throw InputError(term.field + " cannot be 0");
  return {.value = value};
}

void read_change(const Term& term, RewriteRule& rule) {
  const bool is_time = term.field == "time_limit" || term.field == "run_time";
  const bool is_memory = term.field.starts_with("memory");
  const bool scales = is_time || is_memory;
  if (term.sign != "=" && (!scales || term.sign != "*=")) {
    throw InputError(fmt::format("{} is changed with {}, not with {}", term.field,
                                 scales ? "= or *=" : "=", term.sign));
  }
  if (is_time) {
    (term.field == "time_limit" ? rule.time_limit : rule.run_time) = read_time_change(term);
  } else if (is_memory && term.sign == "*=") {
    rule.memory_factor = read_factor(term);
  } else if (is_memory) {
    rule.memory = {term.field == "memory" ? Memory::Per::kNode : Memory::Per::kCpu,
                   read_mebibytes(term.only_value())};
  } else if (term.field == "features") {
    rule.features = read_constraint(term);
  } else if (term.field == "reject") {
    rule.rejects = read_yes_no(term.only_value());
  } else if (term.field == "partition") {
    rule.partitions = term.values;
  } else if (term.field == "nice") {
    rule.nice = read_integer(term.only_value(), -kLargestNice, kLargestNice);
  } else if (term.field == "exclusive") {
    rule.is_exclusive = read_yes_no(term.only_value());
  } else {
    (term.field == "qos" ? rule.qos : rule.account) = term.only_value();
  }
}

}  // namespace

std::vector<RewriteRule::Condition> read_conditions(std::string_view text, const LocalTime& clock) {
  std::vector<RewriteRule::Condition> conditions;
  if (same_word(trimmed(text), "all")) return conditions;
  for (const Term& term : read_terms(text, kTestedFields))
    conditions.push_back(read_condition(term, clock));
  return conditions;
}

RewriteRule read_rewrite_rule(std::string_view text, const LocalTime& clock) {
  const std::size_t colon = colon_of(text);
  if (colon == std::string_view::npos || read_list(text.substr(colon + 1)).empty()) {
    throw InputError(
        "expected CONDITIONS: CHANGES, such as 'time_limit<=4h: qos=short' or 'all: qos=short'");
  }
  RewriteRule rule{read_conditions(text.substr(0, colon), clock)};
  for (const Term& term : read_terms(text.substr(colon + 1), kChangedFields)) {
    read_change(term, rule);
  }
  return rule;
}

bool looks_like_rewrite_rule(std::string_view text) {
  const std::size_t colon = colon_of(text);
  if (colon == std::string_view::npos) return false;
  const std::string_view changes = text.substr(colon + 1);
  const std::size_t sign = changes.find_first_of(kSigns);
  const std::optional<std::string_view> field = find_field(changes.substr(0, sign), kChangedFields);
  return field && (sign != std::string_view::npos || field == "reject");
}

}  // namespace fairwarp
