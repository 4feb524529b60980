#include <functional>
#include <limits>

#include "host/formats/slurm/accounting/indented_rows.hpp"
#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/accounting/usage_rows.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

double read_share_figure(std::string_view text) {
  if (same_word(text, "inf")) return std::numeric_limits<double>::infinity();
  return read_real(with_decimal_point(text));
}

std::shared_ptr<AssociationRules> read_minutes_limit(std::string_view text, TresCatalog& catalog) {
  // What is left of an item that sshare has cut is of no use.
  if (text.ends_with('+')) text = text.substr(0, text.rfind(',') + 1);
  auto rules = std::make_shared<AssociationRules>();
  set_limit(rules->limits, *find_limit_key("GrpTRESMins", LimitHolder::kAssociation), text,
            catalog);
  return rules;
}

/// A user's row is indented further than its account's, so its name is cut sooner.
bool is_row_of_account(const AssociationRow& user, const AssociationRow& account) {
  return same_word(user.account, account.account) || user.account.ends_with('+');
}

}  // namespace

UsageRows read_sshare_table(const std::filesystem::path& path, bool gives_tree,
                            TresCatalog& catalog) {
  TableReader table(path, {"Account", "User", "RawUsage"}, "save it with `sshare -a -l -m -P`");
  if (gives_tree && !table.find("RawShares")) {
    throw InputError(table.name() + " has no column RawShares; save it with `sshare -a -l -m -P`");
  }
  const std::size_t account = table.column("Account");
  const std::size_t user = table.column("User");
  const std::size_t raw_usage = table.column("RawUsage");
  const auto partition = table.find("Partition");
  const auto shares = table.find("RawShares");
  const auto id = table.find("ID");
  const auto norm_shares = table.find("NormShares");
  const auto norm_usage = table.find("NormUsage");
  const auto effective_usage = table.find("EffectvUsage");
  const auto level_fairshare = table.find("LevelFS");
  const auto fairshare = table.find("FairShare");
  const auto minutes_limit = table.find("GrpTRESMins");
  const auto minutes = table.find("GrpTRESRaw");
  const auto run_minutes = table.find("TRESRunMins");

  UsageRows result{.associations = {.file = table.name(), .has_partitions = partition.has_value()}};
  auto& rows = result.associations.rows;
  TresCounterReader counters(catalog);
  const auto counters_or_none = [&](std::optional<std::size_t> column) {
    return table.get_if(column, std::ref(counters)).value_or(TresAmounts());
  };
  const auto read_limit = [&](std::string_view text) { return read_minutes_limit(text, catalog); };
  IndentedRows indents;
  bool is_under_root = false;
  while (table.next()) {
    AssociationRow& row = result.associations.add();
    row.line = table.line_number();
    row.account = table[account];
    if (row.account.empty()) table.reject_cell(account, "expected a name");
    row.user = table[user];
    row.partition = table[partition];
    row.shares = table.get_if(shares, read_figure<read_shares>).value_or(1);
    row.id = table.get_if(id, read_figure<read_count>);
    row.rules = table.get_if(minutes_limit, read_limit).value_or(nullptr);
    result.usage.push_back({.raw = table.get(raw_usage, read_figure<read_raw_usage>),
                            .tres_minutes = counters_or_none(minutes),
                            .run_minutes = counters_or_none(run_minutes)});
    result.figures.push_back({table.get_if(norm_shares, read_share_figure),
                              table.get_if(norm_usage, read_share_figure),
                              table.get_if(effective_usage, read_share_figure),
                              table.get_if(level_fairshare, read_share_figure),
                              table.get_if(fairshare, read_share_figure)});

    row.parent_row = indents.parent_at(table.indent(account));
    if (row.is_root()) {
      is_under_root = true;
      // Fair Tree gives root 0.
      result.is_classic = result.figures.back().norm_shares == 1.0;
    } else if (is_under_root && !row.parent_row && row.user.empty()) {
      table.reject_cell(account,
                        "the blanks before it, which show its depth, are lost; give the "
                        "output of `sshare -a -l -m -P` unchanged");
    }
    if (row.user.empty()) {
      indents.open_account(table.indent(account), rows.size() - 1);
      if (row.parent_row) row.parent = rows[*row.parent_row].account;
    } else if (row.parent_row && !is_row_of_account(row, rows[*row.parent_row])) {
      row.parent_row.reset();
    }
  }
  if (gives_tree && !id) {
    // Before 23.11 newer rows go first, and so the file's order is kept.
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].id = rows.size() - i;
  }
  return result;
}

}  // namespace fairwarp
