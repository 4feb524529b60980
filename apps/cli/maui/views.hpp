#pragma once

#include "apps/cli/inputs/view_options.hpp"

namespace fairwarp::maui {

struct ShowqOptions {
  SiteOptions site;
  JobFilter filter;
  // With none of these, all three lists are shown.
  bool shows_active = false;
  bool shows_idle = false;
  bool shows_blocked = false;
};

void run_showq(const ShowqOptions& options);
void run_diagnose_priority(const SiteOptions& options);
void run_diagnose_fairshare(const SiteOptions& options);
void run_squeue(const SqueueOptions& options);
void run_explain(const ExplainOptions& options);

}  // namespace fairwarp::maui
