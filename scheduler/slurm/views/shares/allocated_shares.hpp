#pragma once

// Shares that follow from allocations, by the rules that NeSI publishes.

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "host/formats/allocations.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::slurm {

/// Where an account should lie, and with what shares.
struct PlannedAccount {
  std::string name;
  std::string parent;
  std::uint32_t shares = 0;
  bool is_project = false;
};

/// Parents come first.
using SharePlan = std::vector<PlannedAccount>;

/// Institutions share the machine by entitlement. Their projects share that by the size of their
/// current allocations over the duration. With `equal_shares`, each project that has one gets the
/// same, whatever its institution. Allocations that are not current get one notice.
SharePlan allocated_shares(const Allocations& allocations, std::chrono::sys_days today,
                           bool equal_shares, const Notify& notify);

/// The same share for each account that has users.
SharePlan equal_shares_of(const AssociationTree& tree);

/// Adds and moves accounts, and sets their shares. Usage moves along. AssocIds change, and only the
/// tree and the usage are kept up, so the site is then good for share_report() alone.
void apply_share_plan(const SharePlan& plan, Site& site);

}  // namespace fairwarp::slurm
