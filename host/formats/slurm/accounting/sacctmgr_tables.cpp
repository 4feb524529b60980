#include "host/formats/slurm/accounting/sacctmgr_tables.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/formats/slurm/accounting/accounting_keys.hpp"
#include "host/formats/slurm/accounting/indented_rows.hpp"
#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/formats/slurm/accounting/sacctmgr_script.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/settings/key_notices.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The columns that say which association a row is, and where it lies.
constexpr std::string_view kIdentityColumns =
    "Account Acct Cluster Comment DefAcct DefaultAccount Fairshare ID Lft Lineage ParentID ParID "
    "ParentName ParName Parent Partition Rgt Share Shares User";

/// A cell as sacctmgr wrote it, before any spreadsheet.
std::string in_plain_digits(std::string_view key, std::string_view cell) {
  if (is_spelled(key, "LimitFactor UsageFactor UsageThreshold UsageThres")) {
    return with_decimal_point(cell);
  }
  const bool is_count = is_spelled(key.substr(0, 3), "Grp Max Min") || same_word(key, "Priority");
  return is_count ? plain_figure(cell) : std::string(cell);
}

/// Hands the cells of each row to set_qos_key() or set_rule_key().
class KeyColumns {
 public:
  KeyColumns(TableReader& table, std::string_view left_out, const KeyNames& known, Site& site,
             const Notify& notify)
      : table_(table), known_(known), site_(site), notices_(notify) {
    for (std::size_t position = 0; position < table.columns().size(); ++position) {
      std::string key = table.columns()[position];
      std::erase(key, ' ');
      if (key.empty() || is_spelled(key, left_out)) continue;
      columns_.push_back({position, key, known.find(key) != nullptr});
    }
  }

  /// `qos` is empty for an association.
  template <class Set>
  void apply(const std::string& qos, Set set) {
    for (const KeyColumn& column : columns_) {
      const std::string_view cell = table_[column.position];
      if (cell.empty()) continue;
      if (cell.ends_with('+')) table_.reject_cell(column.position, "it is cut; save it with -P");
      const auto set_key = [&](std::string_view value) {
        return set(column.key, in_plain_digits(column.key, value));
      };
      if (!column.is_known) {
        notices_.unknown_key({table_.name(), table_.line_number()}, column.key,
                             known_.nearest(column.key));
      } else if (!table_.get(column.position, set_key)) {
        add_unmodelled_rule({column.key, std::string(cell), {table_.name(), table_.line_number()}},
                            qos, site_);
      }
    }
  }

  /// Equal for rows whose cells are.
  const std::string& signature() {
    signature_.clear();
    for (const KeyColumn& column : columns_) signature_.append(table_[column.position]) += '\n';
    return signature_;
  }

 private:
  struct KeyColumn {
    std::size_t position;
    std::string key;
    bool is_known;
  };

  TableReader& table_;
  const KeyNames& known_;
  Site& site_;
  KeyNotices notices_;
  std::vector<KeyColumn> columns_;
  std::string signature_;
};

std::string_view read_whole_name(std::string_view name) {
  if (name.empty()) throw InputError("expected a name");
  if (name.ends_with('+')) throw InputError("it is cut; save the table with -P");
  return name;
}

/// A spreadsheet's sums. The database keeps names in lower case, so `total` is a name.
bool is_row_of_totals(const TableReader& table, std::size_t name, const Notify& notify) {
  const std::string_view text = trimmed(table[name]);
  const std::string word = lower_case(text);
  if (word == text || !(is_spelled(word, "total totals total: sum") || word == "grand total"))
    return false;
  notify(fmt::format("{}:{}: the row {} is taken for a spreadsheet's sums, and left out",
                     table.name(), table.line_number(), excerpt(text)));
  return true;
}

/// `a` for `/a/b/`.
std::string_view parent_in_lineage(std::string_view lineage) {
  const std::vector<std::string_view> names = read_list(lineage, '/');
  return names.size() < 2 ? "root" : names[names.size() - 2];
}

/// Names the parents that are known by their ParentID alone.
void name_parents(AssociationRows& list, const std::map<std::size_t, std::uint32_t>& parent_ids) {
  if (parent_ids.empty()) return;
  absl::flat_hash_map<std::pair<std::string, std::uint32_t>, const AssociationRow*> accounts;
  for (const AssociationRow& row : list.rows) {
    if (row.user.empty() && row.id) accounts[{row.cluster, *row.id}] = &row;
  }
  for (const auto& [position, id] : parent_ids) {
    AssociationRow& row = list.rows[position];
    const auto parent = accounts.find(std::pair(row.cluster, id));
    if (parent != accounts.end()) {
      row.parent = parent->second->account;
    } else if (list.has_root()) {
      list.reject(row, fmt::format("ParentID is {}, but no account has that ID; add the columns "
                                   "ID and ParentName, or the account",
                                   id));
    }
  }
}

}  // namespace

void read_tres_table(const std::filesystem::path& path, TresCatalog& catalog) {
  TableReader table(path, {"Type", "Name", "ID"}, "save it with `sacctmgr -P show tres`");
  const std::size_t type = table.column("Type");
  const std::size_t name = table.column("Name");
  const std::size_t id = table.column("ID");
  std::multimap<std::uint32_t, std::string> by_id;
  while (table.next()) {
    by_id.emplace(
        table.get(id, read_figure<read_count>),
        fmt::format("{}{}{}", table.get(type, read_whole_name), table[name].empty() ? "" : "/",
                    table.get_if(name, read_whole_name).value_or("")));
  }
  for (const auto& [number, tres] : by_id) catalog.track(tres);
}

void read_qos_table(const std::filesystem::path& path, Site& site, const Notify& notify) {
  TableReader table(path, {"Name"}, "save it with `sacctmgr -P show qos`");
  const std::size_t name = table.column("Name");
  KeyColumns keys(table, "Name", qos_keys(), site, notify);
  std::map<QosId, std::uint64_t> lines;
  while (table.next()) {
    if (is_row_of_totals(table, name, notify)) continue;
    const QosId qos = site.ensure_qos(table.get(name, read_whole_name));
    if (const auto [first, is_new] = lines.emplace(qos, table.line_number()); !is_new) {
      table.reject_cell(name, fmt::format("it is on line {} already; keep one", first->second));
    }
    keys.apply(lower_case(table[name]), [&](const auto& key, const auto& value) {
      return set_qos_key(site, qos, key, value);
    });
  }
}

AssociationRows read_association_table(const std::filesystem::path& path, Site& site,
                                       const Notify& notify) {
  TableReader table(path, {"Account|Acct", "User"}, "save it with `sacctmgr -P show assoc`");
  const std::size_t account = table.column("Account|Acct");
  const std::size_t user = table.column("User");
  const auto cluster = table.find("Cluster");
  const auto partition = table.find("Partition");
  const auto shares = table.find("Share|Shares|Fairshare");
  const auto id = table.find("ID");
  const auto parent_name = table.find("ParentName|ParName|Parent");
  const auto parent_id = table.find("ParentID|ParID");
  const auto lineage = table.find("Lineage");
  const auto default_account = table.find("DefaultAccount|DefAcct");
  if (!shares) notify(table.name() + " has no column Share, so every association gets 1");
  KeyColumns keys(table, kIdentityColumns, association_keys(), site, notify);

  AssociationRows list{.file = table.name(), .has_partitions = partition.has_value()};
  absl::flat_hash_map<std::string, std::shared_ptr<AssociationRules>> distinct_rules;
  std::map<std::size_t, std::uint32_t> parent_ids;
  IndentedRows indents;
  // Blanks before root are padding, and then the others mean nothing either.
  bool is_tree = false;
  while (table.next()) {
    if (table[user].empty() && table[parent_name].empty() && table[parent_id].empty() &&
        is_row_of_totals(table, account, notify)) {
      continue;
    }
    const std::size_t position = list.rows.size();
    AssociationRow& row = list.add();
    row.line = table.line_number();
    row.cluster = table[cluster];
    row.account = table.get(account, read_whole_name);
    row.user = table.get_if(user, read_whole_name).value_or("");
    row.partition = table.get_if(partition, read_whole_name).value_or("");
    row.shares = table.get_if(shares, read_figure<read_shares>).value_or(1);
    row.id = table.get_if(id, read_figure<read_count>);
    row.is_default = same_word(table[default_account], row.account);

    std::shared_ptr<AssociationRules>& rules = distinct_rules[keys.signature()];
    if (!rules) {
      rules = std::make_shared<AssociationRules>();
      keys.apply("", [&](const auto& key, const auto& value) {
        return set_rule_key(site, *rules, key, value);
      });
    }
    row.rules = rules;

    if (!row.user.empty()) continue;
    if (row.is_root()) is_tree = table.indent(account) == 0;
    const auto indented_under = indents.parent_at(table.indent(account));
    indents.open_account(table.indent(account), position);
    if (const auto name = table.get_if(parent_name, read_whole_name)) {
      row.parent = *name;
    } else if (const auto above = table.get_if(lineage, read_whole_name)) {
      row.parent = parent_in_lineage(*above);
    } else if (const std::uint32_t number =
                   table.get_if(parent_id, read_figure<read_count>).value_or(0)) {
      parent_ids.emplace(position, number);
    } else if (indented_under && is_tree) {
      row.parent = list.rows[*indented_under].account;
    }
  }
  name_parents(list, parent_ids);
  return list;
}

}  // namespace fairwarp
