#include "scheduler/slurm/views/shares/allocated_shares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/formats/slurm/accounting/association_rows.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/views/shares/project_ranking.hpp"

namespace fairwarp::slurm {
namespace {

/// Siblings divide this many shares: enough that neither rounding nor the root user's one share
/// shows in six decimals, and few enough for Slurm's sums in 32 bits.
constexpr double kSharesOfSiblings = 1e8;

std::uint32_t shares_for_part(double part, double whole) {
  if (part == 0) return 0;
  return static_cast<std::uint32_t>(std::max(std::round(part / whole * kSharesOfSiblings), 1.0));
}

struct ProjectRate {
  std::string institution;
  /// Over its current allocations.
  double per_day = 0;
};

std::map<std::string, ProjectRate> project_rates(const Allocations& allocations,
                                                 std::chrono::sys_days today,
                                                 const Notify& notify) {
  std::map<std::string, ProjectRate> projects;
  std::vector<std::uint64_t> other_lines;
  for (const ProjectAllocation& row : allocations.rows) {
    const auto reject = [&](const std::string& problem) {
      throw InputError(fmt::format("{}:{}: the project {} {}", allocations.file, row.line,
                                   excerpt(row.project), problem));
    };
    if (allocations.entitlements.contains(row.project)) {
      reject("has the name of an institution; each account needs its own");
    }
    ProjectRate& project =
        projects.try_emplace(row.project, ProjectRate{row.institution}).first->second;
    if (today < row.first_day || row.last_day < today) {
      other_lines.push_back(row.line);
      continue;
    }
    if (project.per_day > 0 && project.institution != row.institution) {
      reject(fmt::format("has a current allocation at {} too; keep one institution",
                         excerpt(project.institution)));
    }
    project.institution = row.institution;
    project.per_day += row.amount / static_cast<double>((row.last_day - row.first_day).count() + 1);
  }
  if (other_lines.size() == allocations.rows.size()) {
    throw InputError(FileLine{allocations.file},
                     "no allocation is current; choose another day with " + option("now"));
  }
  if (!other_lines.empty()) {
    notify(
        fmt::format("{}:{}: the allocation is over or has not begun, so it does not count (rows "
                    "like this: {})",
                    allocations.file, other_lines.front(), other_lines.size()));
  }
  return projects;
}

AssociationRows rows_of_tree(const AssociationTree& tree) {
  AssociationRows list{.file = "the allocations"};
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    const AssocId assoc{i};
    AssociationRow& row = list.rows.emplace_back();
    row.shares = tree.shape().shares[assoc];
    row.id = tree.serial(assoc);
    row.partition = tree.partition(assoc);
    row.account = tree.is_user(assoc) ? tree.account_of(assoc) : tree.name(assoc);
    if (tree.is_user(assoc)) row.user = tree.name(assoc);
    if (row.account.ends_with('+')) {
      throw InputError(
          fmt::format("the name {} is cut, so shares cannot be given to it; save the tree with "
                      "`sshare -a -l -m -P`",
                      excerpt(row.account)));
    }
    if (i > 0) row.parent_row = index(tree.parent(assoc));
  }
  // Rows of the tree are distinct already.
  list.has_partitions = false;
  return list;
}

/// Adds to the usage of every account above a row.
void add_above(const AssociationRows& list, std::uint32_t row, double amount,
               std::vector<double>& usage) {
  for (auto above = list.rows[row].parent_row; above; above = list.rows[*above].parent_row) {
    usage[*above] = std::max(usage[*above] + amount, 0.0);
  }
}

}  // namespace

SharePlan allocated_shares(const Allocations& allocations, std::chrono::sys_days today,
                           bool equal_shares, const Notify& notify) {
  const auto projects = project_rates(allocations, today, notify);
  double entitled = 0;
  for (const auto& [name, entitlement] : allocations.entitlements) entitled += entitlement;
  if (!equal_shares && std::abs(entitled - 1) > 0.005) {
    notify(fmt::format("{}: the entitlements add up to {:.4g}%, and are scaled to 100%",
                       allocations.file, 100 * entitled));
  }
  SharePlan plan;
  for (const auto& [name, entitlement] : allocations.entitlements) {
    plan.push_back(
        {name, "root", equal_shares ? kParentShares : shares_for_part(entitlement, entitled)});
  }
  std::map<std::string, double> per_day;
  double current = 0;
  for (const auto& [name, project] : projects) {
    per_day[project.institution] += project.per_day;
    current += project.per_day > 0 ? 1 : 0;
  }
  for (const auto& [name, project] : projects) {
    const std::uint32_t shares =
        equal_shares ? shares_for_part(project.per_day > 0 ? 1 : 0, current)
                     : shares_for_part(project.per_day, per_day[project.institution]);
    plan.push_back({name, project.institution, shares, true});
  }
  return plan;
}

SharePlan equal_shares_of(const AssociationTree& tree) {
  const Column<AssocId, bool> is_project = accounts_with_users(tree);
  const auto projects = static_cast<double>(std::ranges::count(is_project, true));
  SharePlan plan;
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    if (tree.is_user(assoc)) continue;
    plan.push_back({tree.name(assoc), tree.name(tree.parent(assoc)),
                    is_project[assoc] ? shares_for_part(1, projects) : kParentShares,
                    is_project[assoc]});
  }
  return plan;
}

void apply_share_plan(const SharePlan& plan, Site& site) {
  AssociationRows list = rows_of_tree(site.associations);
  std::vector<double> usage(list.rows.size() + plan.size(), 0);
  std::ranges::transform(site.usage, usage.begin(), &Usage::raw);
  std::map<std::string, std::uint32_t> account_rows;
  for (std::uint32_t row = 0; row < list.rows.size(); ++row) {
    if (list.rows[row].user.empty()) account_rows.emplace(lower_case(list.rows[row].account), row);
  }
  for (const PlannedAccount& account : plan) {
    const auto [found, is_new] = account_rows.emplace(lower_case(account.name), list.rows.size());
    const std::uint32_t row = found->second;
    if (is_new) list.rows.push_back({.account = account.name});
    list.rows[row].shares = account.shares;
    const std::uint32_t parent = account_rows.at(lower_case(account.parent));
    if (list.rows[row].parent_row == parent) continue;
    add_above(list, row, -usage[row], usage);
    list.rows[row].parent_row = parent;
    add_above(list, row, usage[row], usage);
  }
  const RowAssociations placed = build_association_tree(list, site);
  site.captured_shares.clear();
  site.usage.assign(site.associations.size(), {});
  for (const auto& [assoc, row] : rows_by_association(placed)) site.usage[assoc].raw = usage[row];
}

}  // namespace fairwarp::slurm
