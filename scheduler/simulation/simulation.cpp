#include "scheduler/simulation/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/formats/slurm/queue/sbatch_options.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/local_time.hpp"
#include "host/text/words.hpp"
#include "host/workload/history/site_mapping.hpp"
#include "host/workload/trace_machine.hpp"
#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/scenarios/arrivals.hpp"
#include "scheduler/simulation/scenarios/rewrite.hpp"
#include "scheduler/simulation/starting_state.hpp"
#include "scheduler/slurm/config/site_overrides.hpp"
#include "scheduler/slurm/simulated/recorded_rules.hpp"
#include "scheduler/slurm/simulated/starting_usage.hpp"

namespace fairwarp {
namespace {

/// Whether the scenario has a say in which submissions are too many.
bool bears_on_submit_limits(const Scenario& scenario) {
  return !scenario.rewrites.empty() ||
         std::ranges::any_of(scenario.settings, [](const Setting& each) {
           const std::string text = lower_case(each.key + each.value);
           return std::ranges::any_of(
               std::array{"submit", "maxjobcount", "maxarraysize", "max_array_tasks", ".qos"},
               [&](const char* word) { return text.find(word) != std::string::npos; });
         });
}

bool has_start_from(const JobTable& jobs, Instant time) {
  return std::ranges::any_of(jobs.recorded_start, [&](Instant start) { return start >= time; });
}

/// Uses up the workload's record. Returns the moment at which the run starts warm, if it does.
std::optional<Instant> follow_record(const Scenario& scenario, Workload& workload,
                                     const Notify& notify) {
  const std::optional<Record> record = std::exchange(workload.record, {});
  if (!record) return scenario.from;
  JobTable& jobs = workload.jobs;
  std::optional<Instant> from = scenario.from;
  const Instant begin = record->begin.value_or(jobs.submit.front());
  if (!from && jobs.submit.front() < begin && has_start_from(jobs, begin)) {
    from = begin;
    notify(
        fmt::format("the history begins at {}, so the replay starts then, with the jobs that ran "
                    "and waited in place",
                    LocalTime(workload.site.time_zone).format(begin)));
  }
  if (scenario.policy == "slurm") {
    slurm::admit_recorded_jobs(workload, scenario.version, notify);
    workload.accepts_recorded_jobs = !bears_on_submit_limits(scenario);
    slurm::date_reservations(workload, notify);
    slurm::release_by_rules(jobs, from.value_or(Instant{}));
    slurm::take_usage_back(workload.site, workload, *record, from.value_or(jobs.submit.front()),
                           scenario.version, notify);
  }
  if (from) take_runs_under_way(record->other_runs, *from, jobs);
  return from;
}

Workload changed_by(const Scenario& scenario, Workload workload, const Notify& notify) {
  if (workload.jobs.size() == 0) {
    take_captured_queue(workload);
    if (workload.jobs.size() == 0) throw InputError("the captured queue has no job to run");
    notify("run times are not known, so every captured job runs to its time limit");
  }
  if (scenario.from) check_warm_start(workload, *scenario.from);
  const std::optional<Instant> from = follow_record(scenario, workload, notify);
  if (scenario.until)
    keep_jobs_submitted(workload, {Instant{}, *scenario.until}, "submitted_after_until");
  resize_machine(workload, scenario, notify);
  // Early, so that the steps below can name the partitions and QOS that these create.
  if (scenario.policy == "slurm") slurm::override_site(workload.site, scenario.settings, notify);
  for (const std::string& rule : scenario.rewrites) rewrite_jobs(workload, rule, notify);
  if (scenario.has_exact_estimates) make_estimates_exact(workload.jobs);

  const Instant origin = from.value_or(workload.warm_start.value_or(workload.jobs.submit.front()));
  // Before the load, so that one seed moves the same jobs at every load.
  if (scenario.jitter != Duration::zero()) {
    jitter_arrivals(workload, origin, scenario.jitter, scenario.seed);
  }
  if (scenario.load != 1) scale_arrivals(workload, origin, scenario.load);
  if (scenario.failures) add_failures(workload, origin, *scenario.failures, scenario.seed);

  if (from) start_warm(workload, *from);
  plan_outages(workload, scenario, notify);
  return workload;
}

void check_parent_account(const AssociationTree& tree, const std::string& name, AssocId parent) {
  if (index(parent) >= tree.size() || tree.is_user(parent)) {
    throw InputError(fmt::format("{} cannot be added: its parent is not an account", name));
  }
}

}  // namespace

Simulation::Simulation(Workload workload, Scenario scenario, const Execution& execution)
    : scenario_(std::move(scenario)),
      workload_(changed_by(scenario_, std::move(workload), execution.notify)),
      policy_(set_up(execution)),
      loop_(workload_, *policy_, meter_.get()) {}

std::unique_ptr<Policy> Simulation::set_up(const Execution& execution) {
  std::optional<PowerModel> power = make_power_model(workload_, scenario_.power, execution.notify);
  machine_ = size_of_machine(workload_.site, scenario_);
  const PolicyKind& kind = policy_kind(scenario_.policy);
  if (kind.only_counts_nodes) {
    const Column<NodeId, NodeState> states = workload_.site.nodes.state;
    cpu_pool_ = keep_counted_jobs(workload_, kind.names_nodes, execution.notify);
    if (power) pool_power(*power, states, workload_.site.nodes.size());
  }
  const bool names_nodes = kind.names_nodes || !kind.only_counts_nodes;
  if (power) meter_ = std::make_unique<PowerMeter>(std::move(*power), workload_, names_nodes);
  return make_policy(scenario_.policy, {workload_, execution, scenario_.settings, scenario_.version,
                                        scenario_.order, scenario_.order_function});
}

JobId Simulation::add(Submission job, WorkloadFacts facts) {
  if (policy_kind(scenario_.policy).only_counts_nodes) {
    fit_counted_job(workload_.site, cpu_pool_, job, facts);
  }
  const JobId first = loop_.add(job, facts);
  workload_.records += std::max<std::size_t>(job.tasks.size(), 1);
  return first;
}

std::int64_t Simulation::submit(const NewJob& job, const Notify& notify) {
  Site& site = workload_.site;
  SiteMapping mapping(site, false);
  const AssocId assoc = mapping.association_of(job.user, job.account, default_partition(site));
  std::vector<std::string> arguments = job.arguments;
  arguments.push_back("-A" + std::string(site.associations.account_of(assoc)));
  SbatchJob read = read_sbatch_job(arguments, job.user, job.submit, site, notify);
  if (!read.refusal.empty())
    throw InputError(fmt::format("{}: {}", read.refusal, read.refusal_cause));
  Submission& submission = read.submission;
  const QosId qos = std::ranges::max(site.requests[submission.request].qos);
  if (index(qos) >= known_qos_) throw InputError("the site has no QOS " + site.qos[qos].name);
  if (!submission.details->dependencies.empty() && scenario_.policy != "slurm")
    throw InputError(fmt::format("the {} policy does not model dependencies", scenario_.policy));

  submission.number = loop_.highest_number() + 1;
  submission.time_limit = job.time_limit.value_or(submission.time_limit);
  WorkloadFacts facts = requested_facts(site, submission.request);
  facts.run_time = job.run_time;
  add(submission, facts);
  mapping.report(notify);
  return submission.number;
}

RequestId Simulation::add_request(const Request& request) {
  Site& site = workload_.site;
  const auto are_among = [](const auto& ids, const auto& table) {
    return !ids.empty() && index(std::ranges::max(ids)) < table.size();
  };
  if (!are_among(request.partitions, site.partitions) || !are_among(request.qos, site.qos) ||
      (request.reservation && index(*request.reservation) >= site.reservations.size())) {
    throw InputError(
        "a request needs a partition and a QOS, and may name only the site's partitions, QOS and "
        "reservations");
  }
  return site.requests.add(request);
}

AssocId Simulation::add_account(std::string name, AssocId parent, std::uint32_t shares) {
  check_parent_account(workload_.site.associations, name, parent);
  return workload_.site.associations.add_account(std::move(name), parent, shares);
}

AssocId Simulation::add_user(std::string name, AssocId account, std::uint32_t shares) {
  check_parent_account(workload_.site.associations, name, account);
  return workload_.site.associations.add_user(std::move(name), account, shares);
}

}  // namespace fairwarp
