#include "host/formats/history/sacct_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/formats/history/sacct_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/table_reader.hpp"

namespace fairwarp {
namespace {

// What a cell must look like. These only tell columns apart, so they are quick and not strict.

bool looks_like_job_id(std::string_view cell) {
  const std::optional<SacctJobId> id = parse_sacct_job_id(cell);
  return id && !id->is_cut && cell.find(',', cell.find('.')) == cell.npos;
}

bool looks_like_state(std::string_view cell) {
  return parse_sacct_state(cell).has_value();
}

bool looks_like_figure(std::string_view cell) {
  return is_unknown_value(cell) || (cell.front() >= '0' && cell.front() <= '9') ||
         is_unlimited(cell) || cell == "Partition_Limit";
}

bool looks_like_time(std::string_view cell) {
  constexpr std::size_t kEpochDigits = 10;
  return !cell.empty() && looks_like_figure(cell) &&
         (cell.size() >= kEpochDigits || is_unknown_value(cell));
}

bool looks_like_name(std::string_view cell) {
  return std::ranges::none_of(cell, [](char letter) { return letter == ' ' || letter == '='; });
}

bool looks_like_nodes(std::string_view cell) {
  return cell == "None assigned" ||
         (looks_like_name(cell) && std::ranges::count(cell, '[') == std::ranges::count(cell, ']'));
}

/// A list names each resource once. That tells apart two lists that stand side by side in a CSV.
bool looks_like_tres(std::string_view cell) {
  for (std::string_view rest = cell; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    const std::string_view key = item.substr(0, item.find('=') + 1);
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    if (key.empty() || rest.find(key) != std::string_view::npos) return false;
  }
  return !cell.ends_with(',');
}

bool looks_like_word(std::string_view cell) {
  return cell.find(' ') == std::string_view::npos;
}

bool looks_like_folder(std::string_view cell) {
  return cell.empty() || cell.front() == '/';
}

CellRule rule_of_other_column(std::string_view heading, bool has_commas) {
  const std::string name = folded_heading(heading);
  if (name == "workdir") return {CellRule::Kind::kText, looks_like_folder};
  const bool is_text = name.ends_with("comment") || name == "extra" || name.starts_with("std") ||
                       name == "licenses" ||
                       (has_commas && (name == "flags" || name.starts_with("tres")));
  if (is_text) return {CellRule::Kind::kText};
  return {CellRule::Kind::kUnread, name == "wckey" ? nullptr : looks_like_word};
}

CellRule rule_of_field(HistoryField field, bool has_commas) {
  using enum HistoryField;
  using enum CellRule::Kind;
  const CellRule::Kind comma_list = has_commas ? kList : kValue;
  // clang-format off
  switch (field) {
    case kJobId: case kJobIdRaw: return {comma_list, looks_like_job_id};
    case kJobName: case kSubmitLine: return {kText};
    case kState: return {kValue, looks_like_state};
    case kNodeList: return {comma_list, looks_like_nodes};
    case kSubmit: case kEligible: case kStart: case kEnd: return {kValue, looks_like_time};
    case kCluster: case kUser: case kAccount: case kQos: case kReservation: case kResumable:
      return {kValue, looks_like_name};
    case kGroup: return {kValue};
    // It only gives a hint, so a row is not lost over two readings of it.
    case kReason: return {kUnread};
    case kEnergy: return {kUnread, looks_like_word};
    case kUserPriority: return {kValue, looks_like_word};
    case kPartition: case kReqGres: return {comma_list, looks_like_name};
    case kConstraints: return {kList, looks_like_name};
    case kReqTres: case kAllocTres: return {comma_list, looks_like_tres};
    default: return {kValue, looks_like_figure};
  }
  // clang-format on
}

/// Says which field a heading stands for.
class Headings {
 public:
  explicit Headings(const std::vector<std::string>& renamed) {
    for (const std::string& each : renamed) {
      const RunOption origin{"column", excerpt(each)};
      const std::size_t equals = each.rfind('=');
      if (equals == std::string::npos) {
        throw InputError(origin, "expected NAME=FIELD, such as cores=NCPUS");
      }
      const std::string name = each.substr(equals + 1);
      const std::optional<HistoryField> field = find_history_field(name);
      if (!field && find_history_field(each.substr(0, equals))) {
        throw InputError(origin, "the heading comes first, and then the field");
      }
      if (!field) {
        throw InputError(origin, fmt::format("a replay reads no field {}; try {}", excerpt(name),
                                             nearest_history_field(name)));
      }
      renamed_[folded_heading(each.substr(0, equals))] = *field;
    }
  }

  const std::map<std::string, HistoryField>& renamed() const { return renamed_; }

  std::optional<HistoryField> field_of(std::string_view heading) const {
    const auto found = renamed_.find(folded_heading(heading));
    return found == renamed_.end() ? find_history_field(heading) : found->second;
  }

 private:
  std::map<std::string, HistoryField> renamed_;
};

using FieldColumns = std::vector<std::pair<HistoryField, std::size_t>>;

/// Of two columns for one field, a renamed one counts, or else the first.
FieldColumns columns_of_fields(const TableReader& table, const Headings& headings,
                               const Notify& notify) {
  std::map<HistoryField, std::size_t> found;
  for (const auto& [name, field] : headings.renamed()) {
    if (const auto column = table.find(name)) {
      found[field] = *column;
    } else {
      notify(fmt::format("{} has no column {} for ", table.name(), excerpt(name)) +
             option("column"));
    }
  }
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (const auto field = headings.field_of(table.columns()[column]))
      found.emplace(*field, column);
  }
  return {found.begin(), found.end()};
}

void check_needed_fields(const FieldColumns& columns, const std::string& file) {
  using enum HistoryField;
  const auto has = [&](auto... fields) {
    return (... || (std::ranges::count(columns, fields, &FieldColumns::value_type::first) > 0));
  };
  std::vector<std::string_view> missing;
  if (!has(kJobId, kJobIdRaw)) missing.emplace_back("JobID");
  if (!has(kSubmit)) missing.emplace_back("Submit");
  if (!has(kElapsed) && !has(kStart, kWait)) missing.emplace_back("Start");
  if (!has(kElapsed) && !has(kEnd)) missing.emplace_back("End (or Elapsed)");
  if (!has(kReqCpus, kCpus, kReqNodes, kNodes, kReqTres, kAllocTres)) {
    missing.emplace_back("NCPUS (or ReqCPUS, NNodes or ReqTRES)");
  }
  if (missing.empty()) return;
  throw InputError(
      fmt::format("{} lacks fields that a replay needs: {}; name a renamed column with ", file,
                  fmt::join(missing, ", ")) +
          option("column", "NAME=FIELD") + ", or " + kSacctAdvice,
      FileLine{std::string(file)});
}

/// In columns of fixed width, a value that is too long ends in `+`. A cut name still tells jobs
/// apart, but a cut list is worse than none.
void note_cut_values(HistoryRow& row, std::set<std::string_view>& cut_fields) {
  using enum HistoryField;
  for (const HistoryField field : {kUser, kAccount, kPartition, kQos, kReservation, kConstraints,
                                   kReqTres, kReqGres, kAllocTres, kSubmitLine}) {
    if (!row[field].ends_with('+')) continue;
    cut_fields.insert(history_field_name(field));
    if (field > kQos || field == kSubmitLine) row[field] = {};
  }
}

TableReader open_sacct_table(LineReader lines, const Headings& headings,
                             const std::vector<std::string>& fields,
                             std::function<void(const std::string&)> on_broken_row) {
  return TableReader(
      std::move(lines),
      {.is_header =
           [&](const std::vector<std::string>& cells) {
             const auto is_known = [&](const std::string& heading) {
               return headings.field_of(heading).has_value();
             };
             const auto has_digit_first = [](const std::string& cell) {
               return !cell.empty() && cell.front() >= '0' && cell.front() <= '9';
             };
             return std::ranges::count_if(cells, is_known) >= 3 &&
                    std::ranges::none_of(cells, has_digit_first);
           },
       .headings = fields,
       .rule_of =
           [&](std::string_view heading, std::string_view separator) {
             const auto field = headings.field_of(heading);
             return field ? rule_of_field(*field, separator == ",")
                          : rule_of_other_column(heading, separator == ",");
           },
       .key = "JobID|JobIDRaw",
       .on_broken_row = std::move(on_broken_row),
       .remedy = "name its columns with " + option("fields", "JobID,Submit,Start,End,NCPUS") +
                 " or the like, or " + kSacctAdvice});
}

/// The columns whose values a spreadsheet rewrites. Counts are read by read_figure() instead.
void respell_columns(TableReader& table, const FieldColumns& columns) {
  using enum HistoryField;
  for (const auto& [field, column] : columns) {
    if (field == kJobId || field == kJobIdRaw) {
      table.respell(column, TableReader::Content::kJobId);
    } else if (field >= kSubmit && field <= kEnd) {
      table.respell(column, TableReader::Content::kTime);
    } else if ((field >= kWait && field <= kTimelimitSeconds) || field == kCpuSeconds ||
               field == kEnergy) {
      table.respell(column, TableReader::Content::kNumber);
    }
  }
}

}  // namespace

void read_sacct_text(LineReader lines, const SacctColumns& columns, HistorySink& sink,
                     const Notify& notify) {
  const Headings headings(columns.renamed);
  std::string first_broken;
  std::uint64_t broken = 0;
  TableReader table =
      open_sacct_table(std::move(lines), headings, columns.fields, [&](const std::string& problem) {
        if (broken++ == 0) first_broken = problem;
      });
  const FieldColumns fields = columns_of_fields(table, headings, notify);
  check_needed_fields(fields, table.name());
  respell_columns(table, fields);

  std::set<std::string_view> cut_fields;
  while (table.next()) {
    HistoryRow row;
    for (const auto& [field, column] : fields) row[field] = table[column];
    if (table.separator() == ' ') note_cut_values(row, cut_fields);
    try {
      sink.add(row);
    } catch (const InputError& error) {
      table.reject_row(error.what());
    }
  }
  if (!cut_fields.empty()) {
    notify(fmt::format("{}: values of {} are cut short with +; `sacct -P` gives them whole",
                       table.name(), fmt::join(cut_fields, ", ")));
  }
  if (broken > 0) {
    sink.skip("unreadable", broken);
    notify(fmt::format(
        "{}, so it is cut off or its cells cannot be told apart; such rows are skipped: {}",
        first_broken, broken));
  }
}

}  // namespace fairwarp
