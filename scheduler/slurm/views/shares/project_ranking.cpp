#include "scheduler/slurm/views/shares/project_ranking.hpp"

#include <algorithm>
#include <tuple>

namespace fairwarp::slurm {
namespace {

/// Each association's part of the whole machine. Under Fair Tree, NormShares is only that among its
/// siblings. A `parent` account has what its members have together.
Column<AssocId, std::optional<double>> parts_of_machine(const ShareTree& tree,
                                                        const ShareReport& report, bool fair_tree) {
  const auto parents = fairshare_parents(tree);
  Column<AssocId, std::optional<double>> parts(tree.size());
  parts[kRootAssoc] = 1;
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    const std::optional<double> above = fair_tree ? parts[parents[assoc]] : 1;
    const std::optional<double> own =
        tree.shares[assoc] == kParentShares ? 0 : report[assoc].norm_shares;
    if (above && own) parts[assoc] = *above * *own;
  }
  for (std::size_t i = tree.size() - 1; i > 0; --i) {
    const AssocId parent = tree.parent[id_at<AssocId>(i)];
    std::optional<double>& sum = parts[parent];
    if (sum && tree.shares[parent] == kParentShares) *sum += parts[id_at<AssocId>(i)].value_or(0);
  }
  return parts;
}

}  // namespace

Column<AssocId, bool> accounts_with_users(const AssociationTree& tree) {
  Column<AssocId, bool> has_users(tree.size(), false);
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    if (tree.is_user(AssocId{i})) has_users[tree.parent(AssocId{i})] = true;
  }
  has_users[kRootAssoc] = false;
  return has_users;
}

std::vector<RankedProject> rank_projects(const AssociationTree& tree, const ShareReport& report,
                                         const Column<AssocId, bool>& is_project, bool fair_tree) {
  const auto parts = parts_of_machine(tree.shape(), report, fair_tree);
  Column<AssocId, std::optional<double>> scores(tree.size());
  Column<AssocId, AssocId> topmost(tree.size());
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    const AssocId parent = tree.parent(assoc);
    topmost[assoc] = parent == kRootAssoc ? assoc : topmost[parent];
    if (tree.is_user(assoc)) scores[parent] = std::max(scores[parent], report[assoc].fairshare);
  }

  std::vector<RankedProject> projects;
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    if (!is_project[assoc]) continue;
    projects.push_back(
        {.account = assoc,
         .institution = topmost[assoc] == assoc ? std::nullopt : std::optional(topmost[assoc]),
         .entitlement = parts[topmost[assoc]],
         .expected_share = parts[assoc],
         .actual_share = report[assoc].norm_usage,
         .level_fairshare = report[assoc].level_fairshare,
         .score = scores[assoc]});
  }
  std::ranges::sort(projects, [&](const RankedProject& a, const RankedProject& b) {
    return std::tie(b.score, b.expected_share, tree.name(a.account), a.account) <
           std::tie(a.score, a.expected_share, tree.name(b.account), b.account);
  });
  for (std::uint32_t i = 0; i < projects.size() && projects[i].score; ++i) {
    projects[i].rank =
        i > 0 && projects[i].score == projects[i - 1].score ? projects[i - 1].rank : i + 1;
  }
  return projects;
}

}  // namespace fairwarp::slurm
