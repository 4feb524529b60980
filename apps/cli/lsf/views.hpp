#pragma once

#include <string>
#include <vector>

#include "apps/cli/inputs/view_options.hpp"

namespace fairwarp::lsf {

struct BqueuesOptions {
  SiteOptions site;
  /// Empty is all.
  std::vector<std::string> queues;
  bool is_long = false;
  /// With the tables of subgroups.
  bool is_recursive = false;
};

void run_bqueues(const BqueuesOptions& options);
void run_squeue(const SqueueOptions& options);
void run_explain(const ExplainOptions& options);

}  // namespace fairwarp::lsf
