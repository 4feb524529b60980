#include "scheduler/classic/ensemble/builder.hpp"

#include <algorithm>

#include "host/jobs/withdrawn_jobs.hpp"
#include "scheduler/classic/ensemble/compiled_order.hpp"
#include "scheduler/classic/ensemble/like_jobs.hpp"

namespace fairwarp::classic {

EnsembleBuilder::EnsembleBuilder(const Workload& workload, Ensemble& ensemble,
                                 const Scenario& scenario)
    : workload_(workload),
      ensemble_(ensemble),
      settings_(scenario.settings),
      version_(scenario.version) {}

std::uint32_t EnsembleBuilder::jobs_for(const OrderTraits& order) {
  std::optional<std::uint32_t>& known = firsts_[order.has_fairshare ? 1 : 0];
  if (known) return *known;
  const auto first = static_cast<std::uint32_t>(ensemble_.jobs.size());
  const JobTable& jobs = workload_.jobs;
  LikeJobs like_jobs(workload_, first, order);
  for (std::uint32_t row = 0; row < jobs.size(); ++row) {
    const JobId id{row};
    EnsembleJob& job = ensemble_.jobs.emplace_back();
    like_jobs.link(id, ensemble_.jobs);
    job.run_s = static_cast<std::uint32_t>(
        std::clamp(jobs.run_time[id], Duration{1}, jobs.time_limit[id]).count());
    job.arrival = std::max(jobs.eligible[id], workload_.warm_start.value_or(Instant{}));
    job.submit = jobs.submit[id];
    job.was_running = workload_.is_running_at_start(id);
    job.owner = jobs.assoc[id];
    if (!is_withdrawn(jobs, id)) job.cancel = jobs.details_of(id).cancel;
  }
  return known.emplace(first);
}

/// The repeats of a sweep have equal rules.
std::uint32_t EnsembleBuilder::place_of_rules() {
  if (rules_) return *rules_;
  FairshareRules rules = fairshare_rules(workload_.site, version_, settings_);
  std::vector<FairshareRules>& all = ensemble_.fairshare_rules;
  const auto place = static_cast<std::uint32_t>(std::ranges::find(all, rules) - all.begin());
  if (place == all.size()) all.push_back(std::move(rules));
  return rules_.emplace(place);
}

void EnsembleBuilder::add_member(const MemberOptions& options) {
  const CompiledOrder order(FormulaOrder(workload_, options.order).terms());
  const std::uint32_t first = jobs_for(order.traits);
  const auto jobs = std::span(ensemble_.jobs).subspan(first, workload_.jobs.size());
  const auto arrived_before = [&](Instant time) {
    return static_cast<std::uint32_t>(
        std::ranges::lower_bound(jobs, time, {}, &EnsembleJob::arrival) - jobs.begin());
  };
  const std::uint32_t skipped = arrived_before(options.arrivals.begin);
  ensemble_.members.push_back(
      {.first = JobId{first + skipped},
       .jobs = std::max(skipped, arrived_before(options.arrivals.end)) - skipped,
       .nodes = options.nodes.value_or(workload_.site.nodes.size()),
       .backfills = options.backfills,
       .order = order.traits,
       .first_instruction = static_cast<std::uint32_t>(ensemble_.programs.size()),
       .instructions = static_cast<std::uint32_t>(order.program.size()),
       .first_input = static_cast<std::uint32_t>(ensemble_.input_begins.size()),
       .rules = order.traits.has_fairshare ? place_of_rules() : 0});
  ensemble_.programs.insert(ensemble_.programs.end(), order.program.begin(), order.program.end());
  for (const std::vector<FormulaTerm>& terms : order.inputs) {
    ensemble_.input_begins.push_back(input(terms) + skipped);
  }
}

std::size_t EnsembleBuilder::input(const std::vector<FormulaTerm>& terms) {
  const auto [known, is_new] = inputs_.try_emplace(terms, ensemble_.input_values.size());
  std::vector<double> stack;
  for (std::uint32_t row = 0; is_new && row < workload_.jobs.size(); ++row) {
    ensemble_.input_values.push_back(
        evaluate(terms, order_variables(workload_, JobId{row}, Instant{}), stack));
  }
  return known->second;
}

}  // namespace fairwarp::classic
