#pragma once

#include <span>
#include <string_view>

#include "apps/cli/inputs/view_options.hpp"

namespace fairwarp {

/// The views that each policy gives in its own terms.
struct PolicyViews {
  /// The policy's.
  std::string_view name;
  void (*squeue)(const SqueueOptions&);
  void (*explain)(const ExplainOptions&);
};

std::span<const PolicyViews> policy_views();

/// Those of `--policy`, or else of the scheduler whose site it is.
const PolicyViews& views_for(const SiteOptions& options);

}  // namespace fairwarp
