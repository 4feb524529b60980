#include "scheduler/lsf/shares/share_accounts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/text/input_error.hpp"

namespace fairwarp::lsf {
namespace {

/// Groups that share subgroups can multiply far beyond the length of their file.
constexpr std::size_t kMaxShareAccounts = std::size_t{1} << 21;

double seconds_of(Duration time) {
  return static_cast<double>(time.count());
}

}  // namespace

ShareAccounts::ShareAccounts(const Shares& shares, const ShareFormula& formula,
                             const LsfRules& rules, const Membership& membership)
    : formula_(formula),
      rules_(rules),
      membership_(membership),
      decay_(formula.factors.hist_hours),
      accounts_(1),
      states_(1) {
  if (!shares.empty()) divide(kTopAccount, shares);
}

ShareId ShareAccounts::add(std::string name, ShareId parent, std::uint32_t shares,
                           bool is_implied) {
  if (accounts_.size() > kMaxShareAccounts) {
    throw InputError(fmt::format("USER_SHARES make over the limit of {} share accounts for a queue",
                                 kMaxShareAccounts));
  }
  const ShareId id = accounts_.next_id();
  accounts_[parent].children.push_back(id);
  accounts_.push_back({std::move(name), parent, is_implied, !is_implied});
  states_.push_back({.usage = {.shares = shares}});
  return id;
}

ShareId ShareAccounts::own_account(const std::string& user, ShareId parent, std::uint32_t shares) {
  const auto [place, is_new] = divisions_[parent].by_name.try_emplace(user);
  if (is_new) place->second = add(user, parent, shares, true);
  return place->second;
}

void ShareAccounts::divide(ShareId id, const Shares& shares) {
  using enum ShareEntry::Kind;
  Division& division = divisions_[id];
  for (const ShareEntry& entry : shares) {
    if (entry.kind == kDefault) division.by_default = entry.shares;
    if (entry.kind == kOthers) division.others = add(entry.name, id, entry.shares, false);
    if (entry.kind != kNamed) continue;
    const ShareId child = division.by_name[entry.name] = add(entry.name, id, entry.shares, false);
    const auto group = rules_.user_groups.find(entry.name);
    if (group != rules_.user_groups.end() && !group->second.shares.empty()) {
      divide(child, group->second.shares);
    }
  }
  for (const ShareEntry& entry : shares) {
    if (entry.kind != kEachMember) continue;
    division.for_each_member[entry.name] = entry.shares;
    for (const std::string& user : membership_.users_in(entry.name)) {
      list(own_account(user, id, entry.shares));
    }
  }
}

void ShareAccounts::find_accounts(ShareId id, const Identity& user, std::vector<ShareId>& found) {
  const auto divided = divisions_.find(id);
  if (divided == divisions_.end()) return found.push_back(id);
  const Division& division = divided->second;
  std::set<ShareId> children;
  if (const auto own = division.by_name.find(user.user); own != division.by_name.end()) {
    children.insert(own->second);
  }
  for (const std::string& group : user.groups) {
    const auto whole = division.by_name.find(group);
    if (whole != division.by_name.end() && !accounts_[whole->second].is_implied) {
      children.insert(whole->second);
    }
    const auto each = division.for_each_member.find(group);
    if (each != division.for_each_member.end()) {
      children.insert(own_account(user.user, id, each->second));
    }
  }
  if (children.empty() && division.others) children.insert(*division.others);
  if (children.empty() && division.by_default) {
    children.insert(own_account(user.user, id, *division.by_default));
  }
  for (const ShareId child : children) find_accounts(child, user, found);
}

std::vector<ShareId> ShareAccounts::accounts_of(const Identity& user,
                                                std::string_view chosen_group) {
  std::vector<ShareId> found;
  find_accounts(kTopAccount, user, found);
  const auto is_elsewhere = [&](ShareId id) {
    while (id != kTopAccount && accounts_[id].name != chosen_group) id = accounts_[id].parent;
    return id == kTopAccount;
  };
  if (!std::ranges::all_of(found, is_elsewhere)) std::erase_if(found, is_elsewhere);
  return found;
}

Backend ShareAccounts::begin(const Execution& execution) {
  if (size() > 1) pass_ = make_dynamic_priority_pass(execution, formula_.factors, size());
  for (State& state : states_) state.is_sent = false;
  return priority_backend(execution, 0, size());
}

bool ShareAccounts::is_under(ShareId id, ShareId above) const {
  while (id != above && id != kTopAccount) id = accounts_[id].parent;
  return id == above;
}

std::optional<std::uint32_t> ShareAccounts::shares_of(const Names& groups,
                                                      std::string_view name) const {
  auto divided = divisions_.find(kTopAccount);
  for (auto group = groups.begin(); group != groups.end() && divided != divisions_.end(); ++group) {
    const auto child = divided->second.by_name.find(*group);
    divided =
        child == divided->second.by_name.end() ? divisions_.end() : divisions_.find(child->second);
  }
  if (divided == divisions_.end()) return std::nullopt;
  const Division& division = divided->second;
  if (name == "others" && division.others) return states_[*division.others].usage.shares;
  const auto own = division.by_name.find(name);
  if (own != division.by_name.end()) return states_[own->second].usage.shares;
  // A Unix group's members are not known here.
  return division.for_each_member.empty() ? division.by_default : std::nullopt;
}

ShareUsage ShareAccounts::usage(ShareId id, Instant now) const {
  return usage_at(states_[id].usage, now, formula_.factors, decay_.curve());
}

template <class Change>
void ShareAccounts::charge(ShareId id, Instant now, Change change) {
  for (; id != kTopAccount; id = accounts_[id].parent) {
    State& state = states_[id];
    state.usage = usage(id, now);
    change(state, accounts_[id]);
    state.priority = dynamic_priority(state.usage, formula_.factors);
    state.is_sent = false;
  }
}

double ShareAccounts::metered(Duration ran) const {
  const DecayCurve curve = decay_.curve();
  return formula_.factors.decays_run_time ? curve.accrued(ran, curve.weight(ran)) : seconds_of(ran);
}

double ShareAccounts::run_rate(const JobLoad& job) const {
  return formula_.counts_run_time_per_slot ? job.slots : 1;
}

void ShareAccounts::reserve(ShareId id, std::int64_t slots, Instant now) {
  charge(id, now, [&](State& state, Account& account) {
    state.usage.slots = static_cast<std::uint32_t>(state.usage.slots + slots);
    account.reserved = static_cast<std::uint32_t>(account.reserved + slots);
  });
}

void ShareAccounts::add_running(ShareId id, const JobLoad& job, Instant now) {
  const double so_far = metered(now - job.start);
  const auto add_to = [&](Meter& meter, double rate) {
    meter = {meter.seconds + rate * so_far, meter.rate + rate};
  };
  charge(id, now, [&](State& state, Account& /*account*/) {
    ShareUsage& used = state.usage;
    ++state.running;
    used.slots += job.slots;
    used.cpu.rate += job.busy_cpus;
    add_to(used.run, run_rate(job));
    add_to(used.gpu_run, job.gpus);
    if (job.deadline == kNever) return;
    used.committed.seconds += run_rate(job) * seconds_of(job.deadline - now);
    used.committed.rate -= run_rate(job);
  });
}

void ShareAccounts::remove_running(ShareId id, const JobLoad& job, Instant now) {
  const double ran = metered(now - job.start);
  const auto move_out = [&](Meter& meter, double rate, double& finished) {
    meter = {std::max(meter.seconds - rate * ran, 0.0), meter.rate - rate};
    if (formula_.keeps_finished_run_time) finished += rate * ran;
  };
  charge(id, now, [&](State& state, Account& /*account*/) {
    ShareUsage& used = state.usage;
    used.slots -= job.slots;
    used.cpu.rate = std::max(used.cpu.rate - job.busy_cpus, 0.0);
    move_out(used.run, run_rate(job), used.hist_seconds);
    move_out(used.gpu_run, job.gpus, used.gpu_hist_seconds);
    if (job.deadline != kNever) {
      used.committed.seconds -= run_rate(job) * seconds_of(job.deadline - now);
      used.committed.rate += run_rate(job);
    }
    if (--state.running > 0) return;
    // What rounding has left must not go on counting.
    used.cpu.rate = 0;
    used.run = used.gpu_run = used.committed = {};
  });
}

void ShareAccounts::add_past(ShareId id, const JobLoad& job, Instant end, Instant now) {
  const DecayCurve curve = decay_.curve();
  const Duration ran = end - job.start;
  const double kept = curve.weight(now - end);
  charge(id, now, [&](State& state, Account& /*account*/) {
    state.usage.cpu.seconds += job.busy_cpus * curve.accrued(ran, curve.weight(ran)) * kept;
    if (!formula_.keeps_finished_run_time || end == now) return;
    state.usage.hist_seconds += run_rate(job) * metered(ran) * kept;
    state.usage.gpu_hist_seconds += job.gpus * metered(ran) * kept;
  });
}

void ShareAccounts::refresh(std::span<const ShareId> accounts, Instant now) {
  if (accounts.empty()) return;
  changed_.clear();
  changed_usage_.clear();
  for (const ShareId id : accounts) {
    if (std::exchange(states_[id].is_sent, true)) continue;
    changed_.push_back(id);
    changed_usage_.push_back(states_[id].usage);
  }
  pass_->update(changed_, changed_usage_);
  const std::span<const float> priorities = pass_->priorities(accounts, now);
  for (std::size_t i = 0; i < accounts.size(); ++i) states_[accounts[i]].priority = priorities[i];
}

}  // namespace fairwarp::lsf
