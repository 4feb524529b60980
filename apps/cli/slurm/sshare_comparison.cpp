#include "apps/cli/slurm/sshare_comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace fairwarp {
namespace {

struct ComparedFigure {
  const char* name;
  std::optional<double> ShareFigures::* figure;
};

constexpr auto kComparedFigures = std::to_array<ComparedFigure>({
    {"norm_shares", &ShareFigures::norm_shares},
    {"effective_usage", &ShareFigures::effective_usage},
    {"level_fairshare", &ShareFigures::level_fairshare},
    {"fairshare", &ShareFigures::fairshare},
});

/// sshare prints six decimals, or for a large figure five digits.
bool prints_alike(double computed, double captured, double slack) {
  const double last_digit = captured < 1'000 ? 1e-6 : captured * 1e-4;
  return computed == captured ||
         (std::isfinite(captured) && std::abs(computed - captured) <= last_digit + slack);
}

/// `drift` is how far the error in the usage can move the effective usage.
bool share_figures_agree(const ShareFigures& computed, const ShareFigures& captured, double drift,
                         bool fair_tree) {
  const auto alike = [&](std::optional<double> ShareFigures::* figure, double slack) {
    const std::optional<double> ours = computed.*figure;
    const std::optional<double> theirs = captured.*figure;
    return !theirs || (ours && prints_alike(*ours, *theirs, slack));
  };
  const double shares = computed.norm_shares.value_or(0);
  // S / U is unbounded where U is nearly 0, so the two are compared by the U that they imply.
  const double our_level = computed.level_fairshare.value_or(0);
  const double their_level = captured.level_fairshare.value_or(0);
  const bool levels_agree = alike(&ShareFigures::level_fairshare, 0) ||
                            prints_alike(shares / our_level, shares / their_level, drift);
  return levels_agree && alike(&ShareFigures::norm_shares, 0) &&
         alike(&ShareFigures::effective_usage, drift) &&
         alike(&ShareFigures::fairshare, fair_tree || shares == 0 ? 0 : drift / shares);
}

}  // namespace

SshareComparison compare_with_sshare(std::span<const ShareLine> lines, const Site& site,
                                     bool fair_tree, double usage_error, TableFormat format) {
  SshareComparison comparison;
  Table& table = comparison.table;
  table.columns = {"account", "user", "partition"};
  for (const auto& [name, figure] : kComparedFigures) {
    table.columns.emplace_back(name);
    table.columns.push_back(format == TableFormat::kText ? "slurm's"
                                                         : "captured_" + std::string(name));
  }
  table.columns.emplace_back("agrees");

  const AssociationTree& tree = site.associations;
  const auto parents = fairshare_parents(tree.shape());
  for (const ShareLine& line : lines) {
    const auto captured = site.captured_shares.find(line.assoc);
    if (captured == site.captured_shares.end()) continue;
    const bool is_user = tree.is_user(line.assoc);
    Table::Row row{is_user ? tree.account_of(line.assoc) : tree.name(line.assoc),
                   is_user ? tree.name(line.assoc) : "", std::string(tree.partition(line.assoc))};
    for (const auto& [name, figure] : kComparedFigures) {
      row.push_back(real_cell(line.figures.*figure, format));
      row.push_back(real_cell(captured->second.*figure, format));
    }
    const double whole = site.usage[fair_tree ? parents[line.assoc] : kRootAssoc].raw;
    const bool agrees = share_figures_agree(
        line.figures, captured->second, 2 * usage_error / std::max(whole, usage_error), fair_tree);
    comparison.agreeing += agrees ? 1 : 0;
    row.emplace_back(agrees ? "yes" : "no");
    table.rows.push_back(std::move(row));
  }
  return comparison;
}

}  // namespace fairwarp
