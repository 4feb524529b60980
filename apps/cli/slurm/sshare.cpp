#include "apps/cli/slurm/sshare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "apps/cli/inputs/job_filter.hpp"
#include "apps/cli/slurm/sshare_comparison.hpp"
#include "host/text/input_error.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// An empty list takes any.
bool takes_share_name(const std::vector<std::string>& names, std::string_view name) {
  return names.empty() ||
         std::ranges::any_of(names, [&](const std::string& each) { return same_word(each, name); });
}

std::vector<std::string> listed_share_users(const OpenSite& opened, const SshareOptions& options) {
  std::vector<std::string> users = options.users;
  const bool wants_all = options.all_users || options.compare;
  if (options.me || (users.empty() && !wants_all)) users.push_back(caller_at(opened.site));
  return users;
}

std::vector<ShareLine> chosen_share_lines(const OpenSite& opened, const slurm::ShareReport& report,
                                          const SshareOptions& options) {
  const AssociationTree& tree = opened.site.associations;
  const std::vector<std::string> users = listed_share_users(opened, options);
  const auto is_listed = [&](AssocId assoc) {
    if (!opened.site.hidden.usage.empty() && !opened.site.captured_shares.contains(assoc)) {
      return false;
    }
    if (!tree.is_user(assoc)) {
      return !options.users_only && takes_share_name(options.accounts, tree.name(assoc));
    }
    return takes_share_name(users, tree.name(assoc)) &&
           takes_share_name(options.accounts, tree.account_of(assoc));
  };
  std::vector<ShareLine> lines;
  Column<AssocId, std::uint32_t> indent_below(tree.size(), 0);
  for (const AssocId assoc : slurm::sshare_order(tree, opened.config.release)) {
    if (!is_listed(assoc)) continue;
    lines.push_back({opened.site, assoc, report[assoc], indent_below[tree.parent(assoc)]});
    indent_below[assoc] = lines.back().indent + 1;
  }
  return lines;
}

std::vector<std::string> usual_share_columns(const SshareOptions& options, bool fair_tree) {
  const bool is_long = options.long_listing;
  const std::initializer_list<std::pair<const char*, bool>> all{{"Account", true},
                                                                {"User", true},
                                                                {"Partition", options.partitions},
                                                                {"RawShares", true},
                                                                {"NormShares", true},
                                                                {"RawUsage", true},
                                                                {"NormUsage", is_long},
                                                                {"EffectvUsage", true},
                                                                {"FairShare", true},
                                                                {"LevelFS", is_long && fair_tree},
                                                                {"GrpTRESMins", is_long},
                                                                {"TRESRunMins", is_long}};
  std::vector<std::string> columns;
  for (const auto& [name, shown] : all) {
    if (shown) columns.emplace_back(name);
  }
  return columns;
}

void require_captured_shares(const OpenSite& opened, std::string_view purpose) {
  if (!opened.site.captured_shares.empty()) return;
  throw InputError(
      fmt::format("{}, but {} has none; save them with `sshare -a -l -m -P > "
                  "sshare.psv`",
                  purpose, opened.files.named.string()));
}

void print_share_comparison(const OpenSite& opened, std::span<const ShareLine> lines,
                            const SiteOptions& options) {
  require_captured_shares(opened, "--compare needs Slurm's own figures");
  // assoc_mgr has two decimals, and sshare none.
  const double usage_error = opened.files.assoc_mgr ? 0.005 : 1;
  const auto [table, agreeing] =
      compare_with_sshare(lines, opened.site, opened.config.fair_tree, usage_error, options.format);
  std::string verdict =
      fmt::format("{} of {} rows agree with Slurm's", agreeing, table.rows.size());
  if (agreeing < table.rows.size() && options.settings.empty()) {
    verdict += opened.files.slurm_conf || opened.files.config
                   ? "; its figures are from its last priority pass, and usage may have grown since"
                   : "; sshare alone does not tell the settings, nor the order that breaks ties";
  }
  std::cout << render(table, options.format);
  if (options.format == TableFormat::kText) {
    std::cout << verdict << '\n';
  } else {
    options.execution.notify(verdict);
  }
}

}  // namespace

slurm::ShareReport shares_to_show(const OpenSite& opened, const SiteOptions& options) {
  const Site& site = opened.site;
  if (site.hidden.usage.empty()) return slurm::share_report(site, opened.config, options.execution);
  const std::string cause = fmt::format(
      "part of the tree is hidden, by PrivateData or by sshare without -a ({})", site.hidden.usage);
  require_captured_shares(opened, cause + ", so only Slurm's own figures can be shown");
  options.execution.notify(fmt::format("{}, so these are the captured figures, not computed ones{}",
                                       cause,
                                       options.settings.empty() ? "" : ", whatever --set says"));
  return slurm::captured_share_report(site);
}

void run_sshare(const SshareOptions& options) {
  const OpenSite opened = open_site(options.site, {.accounting = Need::kRequired});
  const AssociationTree& tree = opened.site.associations;
  if (options.compare && !opened.site.hidden.usage.empty()) {
    throw InputError(
        fmt::format("--compare needs the whole tree, but {}; capture the site as an "
                    "operator",
                    opened.site.hidden.usage));
  }
  JobFilter{.users = options.users, .accounts = options.accounts}.note_unknown_names(
      opened.site, options.site.execution.notify);
  slurm::ShareReport report = shares_to_show(opened, options.site);
  const std::vector<ShareLine> lines = chosen_share_lines(opened, report, options);
  if (options.compare) return print_share_comparison(opened, lines, options.site);

  if (opened.config.release.accounts_have_no_fairshare && opened.site.hidden.usage.empty()) {
    for (std::uint32_t i = 0; i < tree.size(); ++i) {
      if (!tree.is_user(AssocId{i})) report[AssocId{i}].fairshare.reset();
    }
  }
  SshareLayout layout = options.layout;
  if (layout.columns.empty())
    layout.columns = usual_share_columns(options, opened.config.fair_tree);
  std::cout << (options.site.format == TableFormat::kText
                    ? render_sshare(lines, layout)
                    : render(sshare_table(lines, layout), options.site.format));
}

}  // namespace fairwarp
