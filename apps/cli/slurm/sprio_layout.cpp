#include "apps/cli/slurm/sprio_layout.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/cli/slurm/field_format.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "kernels/arithmetic/multifactor.hpp"

namespace fairwarp {
namespace {

using slurm::PriorityFactors;

struct FactorColumn {
  std::string_view heading;
  /// Of the factor. The capital is of its weighted term.
  char letter;
  double PriorityFactors::* factor;
  std::uint32_t Multifactor::* weight;
};

constexpr std::array kFactorColumns{
    FactorColumn{"AGE", 'a', &PriorityFactors::age, &Multifactor::weight_age},
    FactorColumn{"ASSOC", 'b', &PriorityFactors::assoc, &Multifactor::weight_assoc},
    FactorColumn{"FAIRSHARE", 'f', &PriorityFactors::fairshare, &Multifactor::weight_fairshare},
    FactorColumn{"JOBSIZE", 'j', &PriorityFactors::size, &Multifactor::weight_size},
    FactorColumn{"PARTITION", 'p', &PriorityFactors::partition, &Multifactor::weight_partition},
    FactorColumn{"QOS", 'q', &PriorityFactors::qos, &Multifactor::weight_qos},
};

constexpr std::string_view kSprioLetters = "iruonYySNTtAaBbFfJjPpQq";

/// Null for a letter that is not a factor's.
const FactorColumn* factor_column(char letter) {
  const auto* const found =
      std::ranges::find(kFactorColumns, absl::ascii_tolower(letter), &FactorColumn::letter);
  return found == kFactorColumns.end() ? nullptr : found;
}

/// Halves go to even, as with printf.
std::string rounded_term(double term) {
  return std::to_string(std::llrint(term));
}

std::string tres_terms(const SprioLayout& layout, const SprioRow& row, bool is_normalized) {
  std::vector<std::string> terms;
  for (const auto& [tres, factor] : row.factors.tres) {
    const double term = is_normalized ? factor : factor * layout.config.priority_weight_tres[tres];
    if (term != 0) {
      terms.push_back(
          fmt::format("{}={:.{}f}", layout.site.tres.name(tres), term, is_normalized ? 2 : 0));
    }
  }
  return fmt::format("{}", fmt::join(terms, ","));
}

std::string normalized_priority(const PriorityFactors& factors) {
  if (factors.is_fixed) return fmt::format("{:.14f}", factors.sum);
  return fmt::format("{:.14f}", std::clamp(factors.sum, 1.0, kLargestPriority) / kLargestPriority);
}

std::string factor_cell(const SprioLayout& layout, char letter, const PriorityFactors& factors) {
  const FactorColumn& column = *factor_column(letter);
  if (letter != column.letter) {
    return rounded_term(factors.*column.factor * (layout.config.multifactor.*column.weight));
  }
  if (factors.is_fixed && layout.config.release.sprio_has_names) return "0";
  return fmt::format("{:.7f}", factors.*column.factor);
}

std::string sprio_cell(const SprioLayout& layout, const SprioRow& row, char letter) {
  switch (letter) {
    case 'i': return std::to_string(row.job->raw_number);
    case 'r': return layout.site.partitions[row.partition].name;
    case 'u': return row.job->user;
    case 'o': return row.job->account;
    case 'n': return layout.site.qos[row.qos].name;
    case 'Y': return std::to_string(row.factors.priority);
    case 'y': return normalized_priority(row.factors);
    case 'S': return std::to_string(row.factors.site);
    case 'N': return std::to_string(row.factors.nice);
    case 'T':
    case 't': return tres_terms(layout, row, letter == 't');
    default: return factor_cell(layout, letter, row.factors);
  }
}

std::string sprio_heading(char letter) {
  switch (letter) {
    case 'i': return "JOBID";
    case 'r': return "PARTITION";
    case 'u': return "USER";
    case 'o': return "ACCOUNT";
    case 'n': return "QOSNAME";
    case 'Y':
    case 'y': return "PRIORITY";
    case 'S': return "SITE";
    case 'N': return "NICE";
    case 'T':
    case 't': return "TRES";
    default: return std::string(factor_column(letter)->heading);
  }
}

std::string weight_cell(const slurm::Config& config, char letter) {
  if (const FactorColumn* const column = factor_column(letter)) {
    return std::to_string(config.multifactor.*column->weight);
  }
  if (letter == 'T') return config.priority_weight_tres_text;
  if (letter == 'S') return "1";
  return letter == 'i' ? "Weights" : "";
}

std::string usual_sprio_format(const SprioLayout& layout) {
  const bool has_names = layout.is_long && layout.config.release.sprio_has_names;
  std::string format = "%.15i %9r";
  const auto add = [&](bool is_shown, std::string_view field) {
    if (is_shown) format.append(" ").append(field);
  };
  const auto figure = [&](int width, char letter) {
    return layout.is_normalized ? fmt::format("%{}{}", width, letter)
                                : fmt::format("%.{}{}", width, absl::ascii_toupper(letter));
  };
  add(layout.is_long || layout.shows_user, "%.8u");
  add(has_names, "%.8o");
  add(true, figure(10, 'y'));
  add(!layout.is_normalized, "%.10S");
  for (const FactorColumn& column : kFactorColumns) {
    add(has_names && column.letter == 'q', layout.is_normalized ? "%10n" : "%.10n");
    add(layout.is_long || layout.config.multifactor.*column.weight != 0, figure(10, column.letter));
  }
  add(layout.is_long && !layout.is_normalized, "%.11N");
  add(layout.is_long || !layout.config.priority_weight_tres.empty(), figure(20, 't'));
  return format;
}

FieldFormat fields_of(const SprioLayout& layout) {
  return {layout.format.empty() ? usual_sprio_format(layout) : layout.format, kSprioLetters};
}

Table::Cell sort_value(const SprioRow& row, char letter, const Site& site) {
  switch (letter) {
    case 'i': return row.job->raw_number;
    case 'u': return row.job->user;
    case 'o': return row.job->account;
    case 'r': return site.partitions[row.partition].name;
    case 'n': return site.qos[row.qos].name;
    case 'Y':
    case 'y': return std::int64_t{row.factors.priority};
    case 'N': return std::int64_t{row.factors.nice};
    case 'S': return std::int64_t{row.factors.site};
    default: return row.factors.*factor_column(letter)->factor;
  }
}

}  // namespace

std::string SprioLayout::rows(std::span<const SprioRow> all) const {
  const FieldFormat fields = fields_of(*this);
  std::string text;
  if (!omits_header) fields.add_line(text, sprio_heading);
  for (const SprioRow& row : all) {
    fields.add_line(text, [&](char letter) { return sprio_cell(*this, row, letter); });
  }
  return text;
}

std::string SprioLayout::weights() const {
  std::string text = rows({});
  fields_of(*this).add_line(text, [&](char letter) { return weight_cell(config, letter); });
  return text;
}

Table SprioLayout::table(std::span<const SprioRow> all) const {
  Table table{{"job_id", "partition", "user", "account", "qos_name", "priority", "site", "age",
               "assoc", "fairshare", "job_size", "partition_factor", "qos", "tres", "nice"}};
  for (const auto& [job, partition, qos, factors] : all) {
    Table::Row& row = table.rows.emplace_back(
        Table::Row{job->raw_number, site.partitions[partition].name, job->user, job->account,
                   site.qos[qos].name, std::int64_t{factors.priority}, std::int64_t{factors.site}});
    for (const FactorColumn& column : kFactorColumns) {
      row.emplace_back(factors.*column.factor *
                       (is_normalized ? 1 : config.multifactor.*column.weight));
    }
    double tres_sum = 0;
    for (const auto& [tres, factor] : factors.tres) {
      tres_sum += factor * (is_normalized ? 1 : config.priority_weight_tres[tres]);
    }
    row.insert(row.end(), {tres_sum, std::int64_t{factors.nice}});
  }
  return table;
}

Table SprioLayout::weights_table() const {
  Table table{{"factor", "weight"}};
  for (const FactorColumn& column : kFactorColumns) {
    table.rows.push_back(
        {lower_case(column.heading), std::int64_t{config.multifactor.*column.weight}});
  }
  for (const auto& [tres, weight] : config.priority_weight_tres)
    table.rows.push_back({site.tres.name(tres), weight});
  return table;
}

std::vector<std::string_view> differing_terms(const PriorityFactors& factors,
                                              const Multifactor& rules,
                                              const CapturedPriority& captured, double allowed) {
  const std::array terms{captured.age,  captured.assoc,          captured.fairshare,
                         captured.size, captured.partition_term, captured.qos_term};
  std::vector<std::string_view> headings;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const FactorColumn& column = kFactorColumns[i];
    // The captured term is rounded.
    if (std::abs(factors.*column.factor * (rules.*column.weight) - terms[i]) > allowed + 0.5) {
      headings.push_back(column.heading);
    }
  }
  return headings;
}

void sort_sprio_rows(std::span<SprioRow> rows, std::string_view keys, const Site& site) {
  constexpr std::string_view kLetters = "iruonYySNAaBbFfJjPpQq";
  // Stable sorts, from the last key to the first.
  std::vector<std::string_view> list = read_list(keys);
  std::ranges::reverse(list);
  for (const std::string_view key : list) {
    const char letter = key.back();
    if (key.find_first_not_of("+-") != key.size() - 1 ||
        kLetters.find(letter) == std::string_view::npos) {
      throw InputError(fmt::format("--sort {}: expected one of the letters {}, such as -y",
                                   excerpt(key), kLetters));
    }
    const auto value = [&](const SprioRow& row) { return sort_value(row, letter, site); };
    std::ranges::stable_sort(rows, [&](const SprioRow& a, const SprioRow& b) {
      return key.starts_with('-') ? value(b) < value(a) : value(a) < value(b);
    });
  }
}

}  // namespace fairwarp
