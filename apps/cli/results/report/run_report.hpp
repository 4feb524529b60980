#pragma once

#include <string>

#include "apps/cli/results/report/page.hpp"
#include "apps/cli/results/summary.hpp"
#include "scheduler/metrics/metrics.hpp"
#include "scheduler/metrics/timeline.hpp"

namespace fairwarp::report {

/// Gathers what only the charts need while a simulation runs, and then makes its report.html. No
/// chart grows with the number of jobs or accounts.
class RunReport {
 public:
  explicit RunReport(const Scope& scope);

  void add(const Run& run);

  std::string html(const Summary& summary, const Metrics& metrics,
                   const FairshareTimeline& fairshare) const;

 private:
  Section machine_section(const RunResult& result) const;
  Section shares_section(const Figures& figures, const FairshareTimeline& fairshare) const;
  Section recorded_section(const Figures& figures, const Metrics& metrics) const;

  const Scope& scope_;
  NodeTimeline nodes_;
  /// Of every so many jobs, the simulated wait at the recorded one.
  Series sampled_waits_{"Job"};
  std::size_t sample_stride_;
};

}  // namespace fairwarp::report
