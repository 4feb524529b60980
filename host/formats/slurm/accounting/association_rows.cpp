#include "host/formats/slurm/accounting/association_rows.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <tuple>

#include "host/formats/slurm/accounting/limit_keys.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The cluster whose rows count, or empty if there is only one.
std::string_view chosen_cluster(const AssociationRows& list, const Site& site) {
  const std::string_view wanted = site.setting("ClusterName");
  std::string_view first;
  const AssociationRow* other = nullptr;
  for (const AssociationRow& row : list.rows) {
    if (row.cluster.empty()) continue;
    if (same_word(row.cluster, wanted)) return wanted;
    if (first.empty()) first = row.cluster;
    if (other == nullptr && !same_word(row.cluster, first)) other = &row;
  }
  if (other == nullptr) return {};
  list.reject(*other, fmt::format("the file has the clusters {} and {}, and slurm.conf names "
                                  "neither as ClusterName; save the rows of one alone",
                                  excerpt(first), excerpt(other->cluster)));
}

/// Takes out what an association would inherit anyway, so that a later change above reaches it.
AssociationRules own_rules(const AssociationRules& printed, const AssociationRules& above) {
  AssociationRules own;
  for (const Limit& limit : printed.limits) {
    if (above.limits.find(limit.kind, limit.tres) != limit.value || !is_inherited(limit.kind)) {
      own.limits.set(limit);
    }
  }
  if (printed.priority.value_or(0) != above.priority.value_or(0)) own.priority = printed.priority;
  if (printed.qos != above.qos) own.qos = printed.qos;
  if (printed.default_qos != above.default_qos) own.default_qos = printed.default_qos;
  return own;
}

class TreeBuilder {
 public:
  TreeBuilder(const AssociationRows& list, Site& site)
      : list_(list),
        site_(site),
        tree_(site.associations),
        is_partial_(list.may_be_partial && !list.has_root()),
        placed_(list.rows.size()),
        on_path_(list.rows.size()) {}

  RowAssociations build() && {
    tree_ = AssociationTree::without_users();
    const std::string_view cluster = chosen_cluster(list_, site_);
    std::vector<std::uint32_t> kept;
    for (std::uint32_t row = 0; row < list_.rows.size(); ++row) {
      const std::string& own = list_.rows[row].cluster;
      if (cluster.empty() || own.empty() || same_word(own, cluster)) kept.push_back(row);
    }
    for (const std::uint32_t row : kept) note_account(row);
    for (const std::uint32_t row : kept) place_with_ancestors(row);
    if (list_.has_partitions) reject_repeated_users();
    return std::move(placed_);
  }

 private:
  void note_account(std::uint32_t position) {
    const AssociationRow& row = list_.rows[position];
    if (!row.user.empty()) return;
    const auto [known, is_new] = account_rows_.emplace(lower_case(row.account), position);
    // Names that sshare has cut may well be equal.
    if (!is_new && !row.account.ends_with('+')) reject_repeat(position, known->second);
    if (row.is_root()) adopt(position, kRootAssoc);
  }

  static std::string_view parent_name(const AssociationRow& row) {
    if (!row.user.empty()) return row.account;
    return row.parent.empty() ? "root" : std::string_view(row.parent);
  }

  std::optional<std::uint32_t> parent_row(const AssociationRow& row) const {
    if (row.parent_row) return row.parent_row;
    const auto found = account_rows_.find(lower_case(parent_name(row)));
    return found == account_rows_.end() ? std::nullopt : std::optional(found->second);
  }

  void place_with_ancestors(std::uint32_t start) {
    path_.clear();
    std::optional<std::uint32_t> row = start;
    for (; row && !placed_[*row]; row = parent_row(list_.rows[*row])) {
      if (on_path_[*row]) reject_cycle(list_.rows[*row]);
      on_path_[*row] = true;
      path_.push_back(*row);
    }
    if (path_.empty()) return;
    const std::optional<AssocId> listed = row ? placed_[*row] : std::nullopt;
    AssocId parent = listed ? *listed : unlisted_parent(list_.rows[path_.back()]);
    for (const std::uint32_t below : path_ | std::views::reverse) {
      const AssociationRow& each = list_.rows[below];
      parent = each.user.empty() ? tree_.add_account(each.account, parent, each.shares)
                                 : tree_.add_user(each.user, parent, each.shares, each.partition);
      adopt(below, parent);
    }
  }

  AssocId unlisted_parent(const AssociationRow& row) {
    const std::string_view name = parent_name(row);
    if (same_word(name, "root")) return kRootAssoc;
    if (!is_partial_) {
      list_.reject(row, fmt::format("{} lies under {}, but there is no such account; add it, or "
                                    "mend the name",
                                    row.described(), excerpt(name)));
    }
    if (site_.hidden.usage.empty()) {
      site_.hidden.usage =
          fmt::format("{} lacks the account {}",
                      std::filesystem::path(list_.file).filename().string(), excerpt(name));
    }
    const auto [made_up, is_new] = made_up_.try_emplace(lower_case(name));
    if (is_new) made_up->second = tree_.add_account(std::string(name), kRootAssoc);
    return made_up->second;
  }

  void adopt(std::uint32_t position, AssocId assoc) {
    static const AssociationRules none;
    const AssociationRow& row = list_.rows[position];
    placed_[position] = assoc;
    if (row.user.empty() && assoc != kRootAssoc) check_depth(row, assoc);
    if (row.id) tree_.set_serial(assoc, *row.id);
    printed_.resize(tree_.size(), &none);
    const AssociationRules& above = *printed_[tree_.parent(assoc)];
    printed_[assoc] = row.rules ? row.rules.get() : &none;
    AssociationRules own = own_rules(*printed_[assoc], above);
    own.is_default = row.is_default;
    if (!own.limits.empty() || own.priority || own.qos || own.default_qos || own.is_default) {
      tree_.edit_rules(assoc) = std::move(own);
    }
  }

  void check_depth(const AssociationRow& row, AssocId account) {
    depths_.resize(tree_.size(), 0);
    depths_[account] = depths_[tree_.parent(account)] + 1;
    if (depths_[account] <= kMaxTreeDepth) return;
    list_.reject(row, fmt::format("{} lies deeper than the limit of {} levels", row.described(),
                                  kMaxTreeDepth));
  }

  void reject_repeated_users() const {
    absl::flat_hash_map<std::tuple<AssocId, std::string, std::string>, std::uint32_t> seen;
    seen.reserve(placed_.size());
    for (std::uint32_t position = 0; position < placed_.size(); ++position) {
      const AssociationRow& row = list_.rows[position];
      const std::optional<AssocId> assoc = placed_[position];
      const bool is_cut = row.user.ends_with('+') || row.partition.ends_with('+');
      if (!assoc || row.user.empty() || is_cut) continue;
      const auto [known, is_new] = seen.try_emplace(
          {tree_.parent(*assoc), lower_case(row.user), lower_case(row.partition)}, position);
      if (!is_new) reject_repeat(position, known->second);
    }
  }

  [[noreturn]] void reject_repeat(std::uint32_t row, std::uint32_t first) const {
    const std::uint64_t line = list_.rows[first].line;
    list_.reject(list_.rows[row],
                 fmt::format("{} is {} already; remove this line", list_.rows[row].described(),
                             line == 0 ? "in every new cluster" : fmt::format("on line {}", line)));
  }

  [[noreturn]] void reject_cycle(const AssociationRow& row) const {
    list_.reject(row, fmt::format("the tree has a cycle: {} lies under itself, by way of its "
                                  "parent {}; give it another",
                                  row.described(), excerpt(parent_name(row))));
  }

  const AssociationRows& list_;
  Site& site_;
  AssociationTree& tree_;
  bool is_partial_;
  absl::flat_hash_map<std::string, std::uint32_t> account_rows_;
  absl::flat_hash_map<std::string, AssocId> made_up_;
  RowAssociations placed_;
  Column<AssocId, const AssociationRules*> printed_;
  Column<AssocId, std::uint32_t> depths_;
  /// The rows from one that is being placed up to the first that has been.
  std::vector<std::uint32_t> path_;
  std::vector<bool> on_path_;
};

}  // namespace

bool AssociationRow::is_root() const {
  return user.empty() && same_word(account, "root");
}

std::string AssociationRow::described() const {
  if (user.empty()) return "the account " + excerpt(account);
  return fmt::format("the user {} in {}{}", excerpt(user), excerpt(account),
                     partition.empty() ? "" : " for the partition " + excerpt(partition));
}

AssociationRow& AssociationRows::add() {
  if (rows.size() == kMaxAssociations) {
    throw InputError(
        fmt::format("{} is over the limit of {} associations", file, kMaxAssociations));
  }
  return rows.emplace_back();
}

bool AssociationRows::has_root() const {
  return std::ranges::any_of(rows, &AssociationRow::is_root);
}

void AssociationRows::reject(const AssociationRow& row, std::string_view problem) const {
  throw InputError(FileLine{file, row.line}, problem);
}

std::vector<std::pair<AssocId, std::size_t>> rows_by_association(const RowAssociations& placed) {
  std::vector<std::pair<AssocId, std::size_t>> order;
  for (std::size_t row = 0; row < placed.size(); ++row) {
    if (const auto assoc = placed[row]) order.emplace_back(*assoc, row);
  }
  std::ranges::sort(order);
  return order;
}

RowAssociations build_association_tree(const AssociationRows& list, Site& site) {
  site.has_associations = true;
  return TreeBuilder(list, site).build();
}

}  // namespace fairwarp
