#include "apps/cli/slurm/projects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "apps/cli/slurm/sacctmgr_commands.hpp"
#include "apps/cli/slurm/sshare.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"
#include "scheduler/slurm/views/shares/project_ranking.hpp"

namespace fairwarp {
namespace {

std::chrono::sys_days local_day(const OpenSite& opened) {
  const absl::CivilDay day =
      absl::ToCivilDay(absl::FromUnixSeconds(epoch_seconds(opened.now)), opened.clock.zone());
  return std::chrono::sys_days(std::chrono::days{day - absl::CivilDay(1970, 1, 1)});
}

slurm::SharePlan share_plan_for(const OpenSite& opened, const ProjectsOptions& options) {
  const Notify& notify = options.site.execution.notify;
  if (const auto& file = options.allocations ? options.allocations : opened.files.allocations) {
    return slurm::allocated_shares(read_allocations(*file), local_day(opened), options.equal_shares,
                                   notify);
  }
  if (!opened.site.has_associations) {
    throw InputError(
        fmt::format("{} has no allocations.csv and no associations; save them with "
                    "`sshare -a -l -m -P > sshare.psv`",
                    opened.files.named.string()));
  }
  if (options.equal_shares) return slurm::equal_shares_of(opened.site.associations);
  if (options.sacctmgr) {
    throw InputError("--sacctmgr has no shares to set; give --allocations or --equal-shares");
  }
  return {};
}

/// The accounts that have users, and the projects that have an allocation but no users yet.
Column<AssocId, bool> listed_projects(const AssociationTree& tree, const slurm::SharePlan& plan,
                                      const Notify& notify) {
  std::map<std::string, const slurm::PlannedAccount*> planned;
  for (const auto& account : plan) planned.emplace(lower_case(account.name), &account);
  Column<AssocId, bool> listed = slurm::accounts_with_users(tree);
  std::vector<std::string_view> unplanned;
  for (std::uint32_t i = 1; i < tree.size() && !plan.empty(); ++i) {
    const AssocId assoc{i};
    if (tree.is_user(assoc)) continue;
    const auto found = planned.find(lower_case(tree.name(assoc)));
    if (found == planned.end()) {
      if (listed[assoc]) unplanned.push_back(tree.name(assoc));
    } else if (found->second->is_project && found->second->shares > 0) {
      listed[assoc] = true;
    }
  }
  if (!unplanned.empty()) {
    notify(
        fmt::format("the account {} has no allocation and keeps its shares, which count for "
                    "little beside the derived ones (accounts like this: {})",
                    excerpt(unplanned.front()), unplanned.size()));
  }
  return listed;
}

/// Those that stay keep their ranks.
void filter_projects(std::vector<slurm::RankedProject>& projects, const AssociationTree& tree,
                     const JobFilter& filter) {
  const auto is_among = [&](const std::vector<std::string>& names, AssocId assoc) {
    return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
             return same_word(name, tree.name(assoc));
           });
  };
  Column<AssocId, bool> has_user(tree.size(), filter.users.empty());
  Column<AssocId, bool> is_under_account(tree.size(), is_among(filter.accounts, kRootAssoc));
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    if (!tree.is_user(assoc)) {
      is_under_account[assoc] =
          is_under_account[tree.parent(assoc)] || is_among(filter.accounts, assoc);
    } else if (is_among(filter.users, assoc)) {
      has_user[tree.parent(assoc)] = true;
    }
  }
  std::erase_if(projects, [&](const slurm::RankedProject& project) {
    return !has_user[project.account] || !is_under_account[project.account];
  });
}

Table projects_table(const AssociationTree& tree, std::span<const slurm::RankedProject> projects,
                     TableFormat format) {
  Table table{{"rank", "project", "institution", "entitlement", "expected_share", "actual_share",
               "level_fairshare", "score"}};
  const auto part = [&](std::optional<double> share) {
    return share && format == TableFormat::kText ? fmt::format("{:.2f}%", 100 * *share)
                                                 : real_cell(share, format);
  };
  for (const slurm::RankedProject& project : projects) {
    table.rows.push_back(
        {project.rank ? Table::Cell(std::int64_t{*project.rank}) : Table::Cell(),
         tree.name(project.account), project.institution ? tree.name(*project.institution) : "",
         part(project.entitlement), part(project.expected_share), part(project.actual_share),
         real_cell(project.level_fairshare, format), real_cell(project.score, format)});
  }
  return table;
}

}  // namespace

void run_projects(const ProjectsOptions& options) {
  const Notify& notify = options.site.execution.notify;
  OpenSite opened = open_site(options.site, {.accounting = Need::kIfPresent});
  Site& site = opened.site;
  slurm::SharePlan plan = share_plan_for(opened, options);
  if (options.sacctmgr) {
    std::cout << sacctmgr_commands(plan, site);
    return;
  }
  if (!plan.empty() && !site.hidden.usage.empty()) {
    notify("other shares cannot be tried on a part of the tree, so the site's own are shown");
    plan.clear();
  }
  if (!plan.empty()) {
    if (std::ranges::any_of(options.site.settings, [](const Setting& setting) {
          return lower_case(setting.key).starts_with("account.");
        })) {
      notify("where --set gives shares to an account that has derived ones, the derived ones hold");
    }
    slurm::apply_share_plan(plan, site);
  }
  const AssociationTree& tree = site.associations;
  auto projects =
      slurm::rank_projects(tree, shares_to_show(opened, options.site),
                           listed_projects(tree, plan, notify), opened.config.fair_tree);
  options.filter.note_unknown_names(site, notify);
  filter_projects(projects, tree, options.filter.resolved(site));
  std::cout << render(projects_table(tree, projects, options.site.format), options.site.format);
}

}  // namespace fairwarp
