#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/dynamic_priority.hpp"
#include "scheduler/lsf/shares/membership.hpp"

namespace fairwarp::lsf {

/// It has no priority, and is never charged. Without fairshare it is the only account.
inline constexpr ShareId kTopAccount{0};

/// What one job adds to its accounts while it runs.
struct JobLoad {
  std::uint32_t slots = 1;
  double busy_cpus = 1;
  double gpus = 0;
  Instant start{};
  /// The end of its run limit, or kNever.
  Instant deadline = kNever;
};

/// The share accounts of a queue, a set of queues or a host partition, and their usage. Whatever is
/// charged to an account is charged to those above it.
class ShareAccounts {
 public:
  struct Account {
    std::string name;
    ShareId parent = kTopAccount;
    /// Whether it is one user's, by `default` or `group@`.
    bool is_implied = false;
    /// Whether LSF would have made it by now.
    bool is_listed = true;
    std::vector<ShareId> children{};
    std::uint32_t reserved = 0;
  };

  /// The rules and the membership outlive it.
  ShareAccounts(const Shares& shares, const ShareFormula& formula, const LsfRules& rules,
                const Membership& membership);

  /// The undivided accounts through which the user can be reached, made if need be. If some lie
  /// under `chosen_group`, only those.
  std::vector<ShareId> accounts_of(const Identity& user, std::string_view chosen_group);
  /// Makes the priority pass, and returns its back end. It is called before anything below, and
  /// again whenever accounts have been added.
  Backend begin(const Execution& execution);

  std::size_t size() const { return accounts_.size(); }
  const Account& operator[](ShareId id) const { return accounts_[id]; }
  const ShareFormula& formula() const { return formula_; }
  std::uint32_t shares(ShareId id) const { return states_[id].usage.shares; }
  bool is_under(ShareId id, ShareId above) const;
  /// What USER_SHARES give a member of these nested groups, by name or by default.
  std::optional<std::uint32_t> shares_of(const Names& groups, std::string_view name) const;
  ShareUsage usage(ShareId id, Instant now) const;

  void list(ShareId id) { accounts_[id].is_listed = true; }
  /// Negative to let them go.
  void reserve(ShareId id, std::int64_t slots, Instant now);
  /// The job may have begun before `now`, at a warm start. Its CPU time so far is add_past()'s.
  void add_running(ShareId id, const JobLoad& job, Instant now);
  void remove_running(ShareId id, const JobLoad& job, Instant now);
  /// A run, or with `end` at `now` the first part of one, from before the simulation.
  void add_past(ShareId id, const JobLoad& job, Instant end, Instant now);

  /// Brings the priorities of these accounts up to `now`, in one pass.
  void refresh(std::span<const ShareId> accounts, Instant now);
  /// As of its last refresh or charge.
  float priority(ShareId id) const { return states_[id].priority; }

 private:
  struct State {
    ShareUsage usage;
    float priority = 0;
    std::uint32_t running = 0;
    bool is_sent = false;
  };

  /// What an account's USER_SHARES say, apart from the accounts that they name.
  struct Division {
    std::map<std::string, std::uint32_t, std::less<>> for_each_member;
    std::optional<std::uint32_t> by_default;
    std::optional<ShareId> others;
    /// Both those that are named and those that are implied.
    std::map<std::string, ShareId, std::less<>> by_name;
  };

  ShareId add(std::string name, ShareId parent, std::uint32_t shares, bool is_implied);
  ShareId own_account(const std::string& user, ShareId parent, std::uint32_t shares);
  void divide(ShareId id, const Shares& shares);
  void find_accounts(ShareId id, const Identity& user, std::vector<ShareId>& found);
  template <class Change>
  void charge(ShareId id, Instant now, Change change);
  /// The seconds that a job has added to a run-time meter, for each unit of its rate.
  double metered(Duration ran) const;
  double run_rate(const JobLoad& job) const;

  ShareFormula formula_;
  const LsfRules& rules_;
  const Membership& membership_;
  DecayTable decay_;
  Column<ShareId, Account> accounts_;
  Column<ShareId, State> states_;
  std::map<ShareId, Division> divisions_;

  std::unique_ptr<DynamicPriorityPass> pass_;
  std::vector<ShareId> changed_;
  std::vector<ShareUsage> changed_usage_;
};

}  // namespace fairwarp::lsf
