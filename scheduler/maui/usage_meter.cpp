#include "scheduler/maui/usage_meter.hpp"

#include <utility>

namespace fairwarp::maui {

void UsageMeter::Account::settle(Instant now) {
  unsent += rate * static_cast<std::uint64_t>((now - since).count());
  since = now;
}

UsageMeter::UsageMeter(Passes& passes, std::size_t credentials, Duration window,
                       std::uint32_t depth)
    : passes_(passes),
      window_(window),
      depth_(depth),
      window_end_(window),
      accounts_(credentials) {}

void UsageMeter::change(const CredentialIds& job, std::int64_t rate, Instant now) {
  close_windows(now);
  const auto change_one = [&](CredentialId id) {
    Account& account = accounts_[id];
    account.settle(now);
    account.rate += static_cast<std::uint64_t>(rate);
    if (!std::exchange(account.is_listed, true)) busy_.push_back(id);
  };
  change_one(kSystem);
  for (const CredentialId id : job) {
    if (id != kSystem) change_one(id);
  }
}

void UsageMeter::bring_up_to(Instant now) {
  close_windows(now);
  send(now);
}

void UsageMeter::reload(const PriorityRules& rules, std::span<const Credential> credentials) {
  const std::span<const std::uint64_t> resident = passes_.windows();
  std::vector<std::uint64_t> windows(resident.begin(), resident.end());
  passes_.load(rules, credentials);
  // The oldest window goes in first, and each roll makes it one older.
  for (std::uint32_t age = depth_; age-- > 0;) {
    charges_.clear();
    for (std::size_t i = 0; i < accounts_.size(); ++i) {
      const std::uint64_t parts = WindowRow{windows, accounts_.size(), i}[age];
      if (parts > 0) charges_.push_back({id_at<CredentialId>(i), parts});
    }
    if (!charges_.empty()) passes_.charge(charges_);
    if (age > 0) passes_.roll(1);
  }
  accounts_.resize(credentials.size());
}

void UsageMeter::close_windows(Instant now) {
  if (now < window_end_) return;
  // Windows that would be forgotten by now pass as one.
  const std::int64_t forgotten = (now - window_end_) / window_ - depth_;
  if (forgotten > 0) window_end_ += forgotten * window_;
  for (; window_end_ <= now; window_end_ += window_) {
    send(window_end_);
    passes_.roll(1);
  }
}

void UsageMeter::send(Instant now) {
  charges_.clear();
  for (const CredentialId id : busy_) {
    Account& account = accounts_[id];
    account.settle(now);
    if (account.unsent > 0) charges_.push_back({id, std::exchange(account.unsent, 0)});
    account.is_listed = account.rate > 0;
  }
  std::erase_if(busy_, [&](CredentialId id) { return !accounts_[id].is_listed; });
  if (!charges_.empty()) passes_.charge(charges_);
}

}  // namespace fairwarp::maui
