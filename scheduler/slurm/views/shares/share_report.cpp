#include "scheduler/slurm/views/shares/share_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string>
#include <tuple>

#include "kernels/classic_fairshare.hpp"
#include "scheduler/slurm/priority/configured_tree.hpp"

namespace fairwarp::slurm {
namespace {

double part_of_usage(double usage, double whole) {
  return whole == 0 ? 0 : usage / whole;
}

ShareReport depths_and_usage(const Site& site) {
  ShareReport report(site.associations.size());
  for (std::uint32_t i = 0; i < report.size(); ++i) {
    const AssocId assoc{i};
    if (i > 0) report[assoc].depth = report[site.associations.parent(assoc)].depth + 1;
    if (i < site.usage.size()) report[assoc].usage = site.usage[assoc].raw;
  }
  return report;
}

void add_fair_tree_figures(ShareReport& report, const ShareTree& tree,
                           std::span<const double> usage, const Execution& execution) {
  const auto passes = make_priority_passes(execution, 0, tree.size());
  passes->load_tree(tree, usage);
  passes->rank_fair_tree();
  const std::span<const double> factors = passes->fairshare();
  const auto parents = fairshare_parents(tree);
  const auto sibling_shares = shares_under(tree, parents);

  report[kRootAssoc].norm_shares = 0;
  report[kRootAssoc].effective_usage = 1;
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    const ShareRow& above = report[parents[assoc]];
    ShareRow& row = report[assoc];
    const double used = part_of_usage(row.usage, above.usage);
    row.effective_usage = used;
    if (tree.is_user[assoc] != 0) row.fairshare = factors[i];
    if (tree.shares[assoc] == kParentShares) {
      row.norm_shares = above.norm_shares;
      continue;
    }
    const double shares = level_shares(tree.shares[assoc], sibling_shares[parents[assoc]]);
    const double if_unused = shares == 0 ? 0 : std::numeric_limits<double>::infinity();
    row.norm_shares = shares;
    row.level_fairshare = used == 0 ? if_unused : shares / used;
  }
}

void add_classic_figures(ShareReport& report, const ShareTree& tree, std::span<const double> usage,
                         ClassicRule rule) {
  const auto standings = classic_standings(tree, usage, usage, rule);
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    const AssocId assoc{i};
    report[assoc].norm_shares = standings[assoc].shares;
    report[assoc].effective_usage = standings[assoc].effective_usage;
    report[assoc].fairshare = standings[assoc].factor(rule);
  }
}

/// An association's own step in its `Lineage`.
std::string lineage_step(const AssociationTree& tree, AssocId assoc) {
  const std::string_view partition = tree.partition(assoc);
  return fmt::format("{}{}/{}{}", tree.is_user(assoc) ? "0-" : "", tree.name(assoc), partition,
                     partition.empty() ? "" : "/");
}

}  // namespace

ShareReport share_report(const Site& site, const Config& config, const Execution& execution) {
  ShareReport report = depths_and_usage(site);
  std::vector<double> usage(report.size());
  std::ranges::transform(report, usage.begin(), &ShareRow::usage);
  for (std::uint32_t i = 1; i < report.size(); ++i) {
    report[AssocId{i}].norm_usage = std::min(part_of_usage(usage[i], usage.front()), 1.0);
  }
  const ShareTree tree = configured_tree(config, site.associations);
  if (config.fair_tree) {
    add_fair_tree_figures(report, tree, usage, execution);
  } else {
    add_classic_figures(report, tree, usage, {config.depth_oblivious, config.dampening});
  }
  return report;
}

ShareReport captured_share_report(const Site& site) {
  ShareReport report = depths_and_usage(site);
  for (const auto& [assoc, figures] : site.captured_shares) {
    static_cast<ShareFigures&>(report[assoc]) = figures;
  }
  return report;
}

std::vector<AssocId> sshare_order(const AssociationTree& tree, const Release& release) {
  using Sibling = std::tuple<bool, std::string, std::uint32_t, AssocId>;
  Column<AssocId, std::vector<Sibling>> children(tree.size());
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    children[tree.parent(assoc)].push_back(
        release.sshare_by_lineage
            ? Sibling{false, lineage_step(tree, assoc), 0, assoc}
            : Sibling{!tree.is_user(assoc), tree.name(assoc), ~tree.serial(assoc), assoc});
  }
  std::vector<AssocId> order;
  for (std::vector to_visit{kRootAssoc}; !to_visit.empty();) {
    order.push_back(to_visit.back());
    to_visit.pop_back();
    std::vector<Sibling>& siblings = children[order.back()];
    std::ranges::sort(siblings, std::greater());
    for (const Sibling& sibling : siblings) to_visit.push_back(std::get<AssocId>(sibling));
  }
  return order;
}

}  // namespace fairwarp::slurm
