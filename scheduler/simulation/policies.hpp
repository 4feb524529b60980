#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp {

struct PolicyKind {
  /// As the option `policy` spells it.
  std::string_view name;
  std::unique_ptr<Policy> (*make)(const PolicyInputs&);
  /// If so, the workload first goes through keep_counted_jobs().
  bool only_counts_nodes = false;
  /// Whether such a policy gives a job particular ones.
  bool names_nodes = false;
  /// Whether it follows PolicyInputs::order.
  bool takes_order = false;
};

std::span<const PolicyKind> policy_kinds();

/// Throws InputError if there is no such policy.
const PolicyKind& policy_kind(std::string_view name);

/// Throws InputError if there is no such policy, or if it has no use for the settings given.
std::unique_ptr<Policy> make_policy(std::string_view name, const PolicyInputs& inputs);

/// For every other policy: a notice if the workload has dependencies, or reservations.
void say_what_only_slurm_models(const Workload& workload, const Notify& notify);

}  // namespace fairwarp
