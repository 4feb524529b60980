#include "scheduler/simulation/simulation.hpp"

#include <utility>

#include "scheduler/simulation/counted_jobs.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/scenarios/arrivals.hpp"
#include "scheduler/simulation/scenarios/rewrite.hpp"
#include "scheduler/simulation/starting_state.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"

namespace fairwarp {
namespace {

Workload changed_by(const Scenario& scenario, Workload workload, const Notify& notify) {
  if (workload.jobs.size() == 0) take_captured_queue(workload, notify);
  // Early, so that the steps below can name the partitions and QOS that these create.
  if (scenario.policy == "slurm") slurm::override_site(workload.site, scenario.settings, notify);
  for (const std::string& rule : scenario.rewrites) rewrite_jobs(workload, rule, notify);
  if (scenario.has_exact_estimates) make_estimates_exact(workload.jobs);

  const Instant origin =
      scenario.from.value_or(workload.warm_start.value_or(workload.jobs.submit.front()));
  // Before the load, so that one seed moves the same jobs at every load.
  if (scenario.jitter != Duration::zero()) {
    jitter_arrivals(workload, origin, scenario.jitter, scenario.seed);
  }
  if (scenario.load != 1) scale_arrivals(workload, origin, scenario.load);
  if (scenario.failures) add_failures(workload, origin, *scenario.failures, scenario.seed);

  if (scenario.from) start_warm(workload, *scenario.from);
  const PolicyKind& kind = policy_kind(scenario.policy);
  if (kind.only_counts_nodes) keep_counted_jobs(workload, kind.names_nodes, notify);
  return workload;
}

}  // namespace

Simulation::Simulation(Workload workload, Scenario scenario, const Execution& execution)
    : scenario_(std::move(scenario)),
      workload_(changed_by(scenario_, std::move(workload), execution.notify)),
      policy_(make_policy(scenario_.policy, {workload_, execution, scenario_.settings,
                                             scenario_.version, scenario_.order})),
      loop_(workload_, *policy_) {}

}  // namespace fairwarp
