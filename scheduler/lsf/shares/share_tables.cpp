#include "scheduler/lsf/shares/share_tables.hpp"

#include <algorithm>
#include <functional>

namespace fairwarp::lsf {
namespace {

void sort_share_rows(ShareTable& table) {
  std::ranges::stable_sort(table.rows, std::greater{}, &ShareAccountRow::priority);
}

void add_share_tables(const ShareAccounts& accounts, ShareId above, const Names& groups,
                      Instant now, std::vector<ShareTable>& tables) {
  ShareTable& table = tables.emplace_back(ShareTable{groups, {}});
  for (const ShareId id : accounts[above].children) {
    if (accounts[id].is_listed) table.rows.push_back(share_row(accounts, id, now));
  }
  sort_share_rows(table);
  for (const ShareId id : accounts[above].children) {
    if (accounts[id].children.empty()) continue;
    Names path = groups;
    path.push_back(accounts[id].name);
    add_share_tables(accounts, id, path, now, tables);
  }
}

}  // namespace

ShareAccountRow share_row(const ShareAccounts& accounts, ShareId id, Instant now) {
  const LoadFactors& factors = accounts.formula().factors;
  const ShareUsage usage = accounts.usage(id, now);
  return {accounts[id].name, usage, accounts[id].reserved, load_terms(usage, factors),
          dynamic_priority(usage, factors)};
}

std::vector<ShareTable> share_tables(const ShareAccounts& accounts, Instant now) {
  std::vector<ShareTable> tables;
  add_share_tables(accounts, kTopAccount, {}, now, tables);
  return tables;
}

std::vector<ShareTable> saved_share_tables(const LsfRules& rules, std::string_view queue,
                                           const ShareAccounts& accounts,
                                           const Execution& execution) {
  const LoadFactors& factors = accounts.formula().factors;
  std::vector<ShareTable> tables;
  for (const SavedTable& saved : rules.saved_tables) {
    if (saved.queue != queue) continue;
    std::vector<ShareId> ids;
    std::vector<ShareUsage> usage;
    for (const SavedAccount& account : saved.accounts) {
      ids.push_back(id_at<ShareId>(ids.size()));
      usage.push_back(account.usage);
      usage.back().shares =
          accounts.shares_of(saved.groups, account.name).value_or(account.usage.shares);
    }
    const auto pass = make_dynamic_priority_pass(execution, factors, ids.size());
    pass->update(ids, usage);
    const std::span<const float> priorities = pass->priorities(ids, Instant{});

    ShareTable& table = tables.emplace_back(ShareTable{saved.groups, {}});
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const SavedAccount& account = saved.accounts[i];
      table.rows.push_back({account.name, usage[i], account.reserved, load_terms(usage[i], factors),
                            priorities[i], account.printed_priority});
    }
    sort_share_rows(table);
  }
  return tables;
}

}  // namespace fairwarp::lsf
