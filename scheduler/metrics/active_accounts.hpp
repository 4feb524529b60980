#pragma once

#include <cstdint>
#include <vector>

#include "host/workload/workload.hpp"

namespace fairwarp {

/// The accounts whose own users have jobs, in the tree's order.
struct ActiveAccounts {
  struct Account {
    AssocId assoc{};
    /// The users that have jobs.
    std::vector<AssocId> users;
    /// Their part of the machine by the tree's shares. Associations with no job at or below them
    /// are left out, since fairshare gives their part to the rest. So these add up to 1, or to less
    /// where all siblings have 0 shares.
    double entitled_share = 0;
  };

  explicit ActiveAccounts(const Workload& workload);

  std::vector<Account> accounts;
  /// For each user that has jobs, a position in `accounts`.
  Column<AssocId, std::uint32_t> position;
};

}  // namespace fairwarp
