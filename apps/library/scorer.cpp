#include "apps/library/scorer.hpp"

#include <algorithm>

#include "apps/library/checks.hpp"
#include "kernels/core/known_value.hpp"
#include "scheduler/simulation/order_formula.hpp"

namespace fairwarp::library {

fairwarp_factors weighted_factors(const Multifactor& rules, double age, double fairshare,
                                  const StandingTerms& terms) {
  return {.age = age * rules.weight_age,
          .association = terms.assoc,
          .fairshare = fairshare * rules.weight_fairshare,
          .job_size = terms.size,
          .partition = terms.partition,
          .qos = terms.qos,
          .tres = terms.tres};
}

Scorer::Scorer(const slurm::Config& config, const TresList& tres) {
  if (!config.multifactor_priority) return;
  rules_.multifactor = config.multifactor;
  for (const auto& [weighted, weight] : config.priority_weight_tres) {
    rules_.tres_weights.push_back(weight);
    places_.push_back(tres.place_of(weighted));
  }
  amounts_.resize(places_.size());
  rules_.partition_tres.resize(places_.size());
}

void Scorer::set_scale(const fairwarp_scale& scale) {
  checked("unused", scale.unused, 0, 0);
  Multifactor& rules = rules_.multifactor;
  rules.cluster_nodes = std::max(scale.nodes, 1U);
  rules.cluster_cpus = std::max(scale.cpus, 1U);
  rules.largest_assoc_priority = scale.association_priority;
  rules.largest_job_factor = scale.job_factor;
  rules.largest_qos_priority = scale.qos_priority;

  const std::string_view order = scale.order == nullptr ? "" : scale.order;
  if (order == order_) return;
  formula_ = order.empty() ? std::nullopt : std::optional(order_formula(order));
  order_ = order;
}

std::uint32_t Scorer::score(const fairwarp_standing& job, Instant now, fairwarp_factors* factors,
                            std::span<double> tres_factors) {
  checked("unused", job.unused, 0, 0);
  checked("fairshare", job.fairshare, 0, 1);
  const QueueEntry entry{
      .submit = checked_time("submit", job.submit),
      .accrue = checked_time_or_never("accrue", job.accrue),
      .assoc_priority = job.association_priority,
      .qos_priority = job.qos_priority,
      .nodes = job.nodes,
      .cpus = job.cpus,
      .time_limit_minutes =
          checked("time_limit_minutes", job.time_limit_minutes, 1, FAIRWARP_UNLIMITED),
      .site = job.site_factor,
      .nice = job.nice,
      .in_several_partitions = checked_flag("in_several_partitions", job.in_several_partitions)};
  std::ranges::fill(tres_factors, 0);
  if (formula_) {
    if (factors != nullptr) *factors = {};
    return by_formula(job, now);
  }

  const Multifactor& rules = rules_.multifactor;
  rules_.partitions.front().job_factor = job.job_factor;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const std::size_t place = places_[i];
    amounts_[i] = job.tres == nullptr ? 0 : job.tres[place];
    rules_.partition_tres[i] = job.partition_tres == nullptr ? 0 : job.partition_tres[place];
    if (tres_factors.empty()) continue;
    tres_factors[place] =
        ratio_factor(amounts_[i], rules_.partition_tres[i], rules.normalize_tres) *
        rules_.tres_weights[i];
  }
  const double age = age_factor(age_origin(rules, entry), now, rules.max_age);
  const StandingTerms terms = standing_terms(rules_.view(), entry, amounts_);
  if (factors != nullptr) *factors = weighted_factors(rules, age, job.fairshare, terms);
  return truncated_priority(priority_sum(rules, age, job.fairshare, terms));
}

std::uint32_t Scorer::by_formula(const fairwarp_standing& job, Instant now) {
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  return priority_of_value(known_value(formula_).evaluate(OrderVariables{
      real(epoch_seconds(now) - job.submit), 60 * real(job.time_limit_minutes), real(job.nodes),
      real(job.cpus), real(job.submit), real(epoch_seconds(now)), job.fairshare}));
}

}  // namespace fairwarp::library
