#include "host/formats/slurm/accounting/captured_usage.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

bool fits_printed_name(std::string_view name, std::string_view printed) {
  if (!printed.ends_with('+')) return same_word(name, printed);
  printed.remove_suffix(1);
  return name.size() > printed.size() && same_word(name.substr(0, printed.size()), printed);
}

class RowMatcher {
 public:
  RowMatcher(const AssociationRows& list, const AssociationTree& tree) : list_(list), tree_(tree) {
    by_serial_.reserve(tree.size());
    for (std::uint32_t i = 0; i < tree.size(); ++i)
      by_serial_[tree.serial(AssocId{i})] = AssocId{i};
  }

  RowAssociations match() && {
    for (const AssociationRow& row : list_.rows) placed_.push_back(find(row));
    return std::move(placed_);
  }

 private:
  bool fits(const AssociationRow& row, AssocId assoc) const {
    if (tree_.is_user(assoc) == row.user.empty()) return false;
    if (row.user.empty()) return fits_printed_name(tree_.name(assoc), row.account);
    return fits_printed_name(tree_.name(assoc), row.user) &&
           fits_printed_name(tree_.account_of(assoc), row.account) &&
           (!list_.has_partitions || fits_printed_name(tree_.partition(assoc), row.partition));
  }

  std::optional<AssocId> find(const AssociationRow& row) {
    if (const auto same_id = row.id ? by_serial_.find(*row.id) : by_serial_.end();
        same_id != by_serial_.end() && fits(row, same_id->second)) {
      return same_id->second;
    }
    if (by_name_.empty()) index_names();
    const std::string& name = row.user.empty() ? row.account : row.user;
    if (!name.ends_with('+')) return only_fit(row, by_name_[lower_case(name)]);
    const auto parent = row.parent_row ? placed_[*row.parent_row] : std::nullopt;
    return parent ? only_fit(row, children_[*parent]) : std::nullopt;
  }

  std::optional<AssocId> only_fit(const AssociationRow& row,
                                  const std::vector<AssocId>& candidates) const {
    const auto fits_row = [&](AssocId assoc) { return fits(row, assoc); };
    if (std::ranges::count_if(candidates, fits_row) != 1) return std::nullopt;
    return *std::ranges::find_if(candidates, fits_row);
  }

  void index_names() {
    children_.resize(tree_.size());
    for (std::uint32_t i = 0; i < tree_.size(); ++i) {
      by_name_[lower_case(tree_.name(AssocId{i}))].push_back(AssocId{i});
      children_[tree_.parent(AssocId{i})].push_back(AssocId{i});
    }
  }

  const AssociationRows& list_;
  const AssociationTree& tree_;
  absl::flat_hash_map<std::uint32_t, AssocId> by_serial_;
  absl::flat_hash_map<std::string, std::vector<AssocId>> by_name_;
  Column<AssocId, std::vector<AssocId>> children_;
  RowAssociations placed_;
};

/// Whether the association has that limit already, of its own or from above.
bool is_limit_in_force(const AssociationTree& tree, AssocId assoc, const Limit& limit) {
  const auto own = [&] { return tree.rules(assoc).limits.find(limit.kind, limit.tres); };
  while (!own() && assoc != kRootAssoc && is_inherited(limit.kind)) assoc = tree.parent(assoc);
  return own() == limit.value;
}

void take_controller_rules(const AssociationRow& row, AssocId assoc, AssociationTree& tree) {
  if (row.id) tree.set_serial(assoc, *row.id);
  if (row.is_default) tree.edit_rules(assoc).is_default = true;
  if (!row.rules) return;
  for (const Limit& limit : row.rules->limits) {
    if (!is_limit_in_force(tree, assoc, limit)) tree.edit_rules(assoc).limits.set(limit);
  }
}

/// An account whose listed members, by sshare's own NormShares, hold only some of its shares.
const AssociationRow* account_with_unlisted_members(const UsageRows& captured) {
  // NormShares has six decimals.
  constexpr double kRounding = 1e-6;
  const auto& rows = captured.associations.rows;
  std::vector<std::uint32_t> competes_under(rows.size());
  std::vector<double> listed(rows.size(), 0);
  std::vector<bool> has_shares(rows.size(), false);
  for (std::uint32_t i = 0; i < captured.figures.size(); ++i) {
    const auto parent = rows[i].parent_row;
    const auto part = captured.figures[i].norm_shares;
    competes_under[i] = i;
    if (!parent || !part) continue;
    const std::uint32_t group = competes_under[*parent];
    if (rows[i].shares == kParentShares) {
      competes_under[i] = group;
    } else if (rows[i].shares != 0) {
      listed[group] += *part + kRounding;
      has_shares[group] = true;
    }
  }
  for (std::size_t i = 0; i < captured.figures.size(); ++i) {
    const double whole = captured.is_classic ? captured.figures[i].norm_shares.value_or(0) : 1;
    if (has_shares[i] && listed[i] < whole - kRounding) return &rows[i];
  }
  return nullptr;
}

}  // namespace

RowAssociations match_rows(const AssociationRows& list, const AssociationTree& tree) {
  return RowMatcher(list, tree).match();
}

void take_usage(UsageRows& rows, const RowAssociations& placed, Site& site, const Notify& notify) {
  site.usage.resize(site.associations.size());
  std::vector<const AssociationRow*> strays;
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const AssociationRow& row = rows.associations.rows[i];
    if (const auto assoc = placed[i]) {
      site.usage[*assoc] = std::move(rows.usage[i]);
      take_controller_rules(row, *assoc, site.associations);
    } else {
      strays.push_back(&row);
    }
  }
  if (strays.empty()) return;
  notify(fmt::format(
      "{}:{}: {} matches no single association of sacctmgr's, so its usage counts "
      "only in the accounts above it (rows like this: {})",
      rows.associations.file, strays.front()->line, strays.front()->described(), strays.size()));
}

std::string evidence_of_hidden_rows(const UsageRows& rows, const AssociationTree& tree) {
  const std::string file = std::filesystem::path(rows.associations.file).filename().string();
  const std::size_t listed = rows.associations.rows.size();
  if (!rows.associations.has_root()) return file + " has no row for root";
  if (listed < tree.size() / 2) {
    return fmt::format("{} has {} of the {} associations", file, listed, tree.size());
  }
  if (const AssociationRow* account = account_with_unlisted_members(rows)) {
    return fmt::format("{} lacks some members of {}", file, excerpt(account->account));
  }
  return {};
}

}  // namespace fairwarp
