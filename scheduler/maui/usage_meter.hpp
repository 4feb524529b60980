#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/maui_passes.hpp"

namespace fairwarp::maui {

/// Turns running jobs into charges on the fairshare windows. Each second goes to the window in
/// which it lies, so the windows do not depend on when they are brought up to date. Time does not
/// go back from call to call.
class UsageMeter {
 public:
  /// Windows begin at multiples of `window` since the epoch.
  UsageMeter(Passes& passes, std::size_t credentials, Duration window, std::uint32_t depth);

  /// `rate` is in kUsageParts for each second, and negative for a job that ends.
  void change(const CredentialIds& job, std::int64_t rate, Instant now);
  /// Sends all usage until now to the passes.
  void bring_up_to(Instant now);
  /// Loads the passes afresh with more credentials, and gives them their usage back. They lose
  /// their entries.
  void reload(const PriorityRules& rules, std::span<const Credential> credentials);

 private:
  struct Account {
    std::uint64_t rate = 0;
    /// What it had used by `since` that is not yet sent.
    std::uint64_t unsent = 0;
    Instant since{};
    /// Whether it is in `busy_`.
    bool is_listed = false;

    void settle(Instant now);
  };

  void close_windows(Instant now);
  void send(Instant now);

  Passes& passes_;
  Duration window_;
  std::uint32_t depth_;
  Instant window_end_;
  Column<CredentialId, Account> accounts_;
  std::vector<CredentialId> busy_;
  std::vector<WindowCharge> charges_;
};

}  // namespace fairwarp::maui
