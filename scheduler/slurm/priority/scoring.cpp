#include "scheduler/slurm/priority/scoring.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/known_value.hpp"
#include "scheduler/slurm/controller/preemption.hpp"

namespace fairwarp::slurm {
namespace {

// An entry's precedence, from its lowest bits: the tier, the place in preemption, a reservation.
constexpr int kTierBits = 16;
constexpr std::uint32_t kDeepestPreemption = 255;
constexpr std::uint32_t kWithReservation = (kDeepestPreemption + 1) << kTierBits;

std::uint32_t minutes_or_none(Duration limit) {
  return static_cast<std::uint32_t>(std::min(limit, kUnlimitedTime) / std::chrono::minutes{1});
}

void count_machine(const Layout& layout, Multifactor& rules) {
  const Nodes& nodes = layout.site().nodes;
  std::uint64_t cpus = 0;
  std::uint32_t counted = 0;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const bool exists = nodes.state[NodeId{i}] != NodeState::kFuture;
    cpus += nodes.kind_of(NodeId{i}).cpus;
    counted += exists || !layout.config().release.size_counts_existing_nodes ? 1 : 0;
  }
  rules.cluster_nodes = std::max(counted, 1U);
  rules.cluster_cpus =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(cpus, 1, kUnlimitedCount));
}

std::uint32_t fixed_priority_in(PartitionId partition, const Request& request,
                                const JobDetails& details) {
  if (details.fixed_by_partition.empty()) return details.fixed_priority.value_or(0);
  return details.fixed_by_partition[std::ranges::find(request.partitions, partition) -
                                    request.partitions.begin()];
}

}  // namespace

Scoring::Scoring(const Layout& layout) : layout_(&layout) {
  read_machine();
  read_all_associations();
}

void Scoring::read_machine() {
  const Layout& layout = *layout_;
  preemption_ranks_ = preemption_depths(layout.site(), layout.config());
  const std::uint32_t deepest = std::min(std::ranges::max(preemption_ranks_), kDeepestPreemption);
  for (std::uint32_t& rank : preemption_ranks_) rank = deepest - std::min(rank, deepest);

  const Site& site = layout.site();
  const Config& config = layout.config();
  const std::uint32_t largest_assoc_priority = rules_.multifactor.largest_assoc_priority;
  rules_ = {};
  rules_.partitions.resize(std::max<std::size_t>(site.partitions.size(), 1));
  if (!config.multifactor_priority) return;

  Multifactor& rules = rules_.multifactor = config.multifactor;
  rules.largest_assoc_priority = largest_assoc_priority;
  count_machine(layout, rules);
  for (const Qos& qos : site.qos) {
    rules.largest_qos_priority = std::max(rules.largest_qos_priority, qos.priority);
  }
  for (const auto& [tres, weight] : config.priority_weight_tres)
    rules_.tres_weights.push_back(weight);
  for (std::uint32_t i = 0; i < site.partitions.size(); ++i) {
    const Partition& partition = site.partitions[PartitionId{i}];
    rules_.partitions[i] = {partition.job_factor, minutes_or_none(partition.max_time)};
    rules.largest_job_factor = std::max(rules.largest_job_factor, partition.job_factor);
    const TresAmounts totals = layout.totals(PartitionId{i});
    for (const auto& [tres, weight] : config.priority_weight_tres) {
      rules_.partition_tres.push_back(totals[tres]);
    }
  }
}

void Scoring::read_all_associations() {
  const AssociationTree& tree = layout_->site().associations;
  std::uint32_t& largest = rules_.multifactor.largest_assoc_priority = 0;
  assoc_priorities_.clear();
  if (!layout_->config().multifactor_priority) return;
  for (const auto& [assoc, own] : tree.all_rules()) {
    largest = std::max(largest, own.priority.value_or(0));
  }
  if (largest == 0) return;
  assoc_priorities_.resize(tree.size());
  for (const AssocId assoc : top_down(tree.shape())) {
    const std::uint32_t inherited = tree.is_resolved ? 0 : assoc_priorities_[tree.parent(assoc)];
    assoc_priorities_[assoc] = tree.rules(assoc).priority.value_or(inherited);
  }
}

std::vector<AssocId> Scoring::read_association(AssocId assoc) {
  const AssociationTree& tree = layout_->site().associations;
  const std::optional<std::uint32_t> own = tree.rules(assoc).priority;
  if (!layout_->config().multifactor_priority || (assoc_priorities_.empty() && !own)) return {};
  assoc_priorities_.resize(tree.size());
  if (!tree.is_resolved) {
    const Column<AssocId, std::uint32_t> before = assoc_priorities_;
    read_all_associations();
    assoc_priorities_.resize(before.size());
    std::vector<AssocId> changed;
    for (std::uint32_t i = 0; i < before.size(); ++i) {
      if (before[AssocId{i}] != assoc_priorities_[AssocId{i}]) changed.push_back(AssocId{i});
    }
    return changed;
  }
  std::uint32_t& largest = rules_.multifactor.largest_assoc_priority;
  const std::uint32_t before = std::exchange(assoc_priorities_[assoc], own.value_or(0));
  const bool may_have_fallen = before == largest && assoc_priorities_[assoc] < before;
  if (may_have_fallen && std::ranges::find(assoc_priorities_, before) == assoc_priorities_.end()) {
    largest = std::ranges::max(assoc_priorities_);
  }
  largest = std::max(largest, assoc_priorities_[assoc]);
  if (before == assoc_priorities_[assoc]) return {};
  return {assoc};
}

std::uint32_t Scoring::precedence(PartitionId partition, QosId qos) const {
  return layout_->site().partitions[partition].tier + (preemption_ranks_[qos] << kTierBits);
}

QueueEntry Scoring::queue_entry(const Entry& entry) const {
  const Submission& submission = entry.job->submission;
  const Request& request = layout_->site().requests[submission.request];
  const bool is_held = submission.details->hold != Hold::kNone;
  const bool is_set = submission.details->fixed_priority.has_value();
  const std::uint32_t fixed =
      is_ordered_ && !is_set ? entry.priority
                             : fixed_priority_in(entry.partition(), request, *submission.details);
  const std::uint32_t tried_cpus = submission.details->tried_cpus;
  const std::uint32_t sized_cpus =
      tried_cpus > 0 || submission.outside ? tried_cpus : entry.needs->sized_cpus;
  return {.submit = submission.submit,
          .accrue = entry.job->accrue,
          .assoc = submission.assoc,
          .partition = entry.partition(),
          .precedence = precedence(entry.partition(), entry.qos) +
                        (request.reservation ? kWithReservation : 0),
          .assoc_priority = assoc_priorities_.empty() ? 0 : assoc_priorities_[submission.assoc],
          .qos_priority = layout_->site().qos[entry.qos].priority,
          .nodes = request.min_nodes,
          .cpus = submission.outside ? submission.outside->cpus : sized_cpus,
          .time_limit_minutes = minutes_or_none(submission.time_limit),
          .site = submission.details->site_factor,
          .nice = submission.details->nice,
          .fixed_priority = is_held ? 0 : fixed,
          .is_fixed = is_held || is_set || is_ordered_,
          .in_several_partitions = request.partitions.size() > 1};
}

JobToOrder Scoring::to_order(const Entry& entry, double fairshare, Instant now) const {
  const QueueEntry job = queue_entry(entry);
  const auto real = [](std::int64_t number) { return static_cast<double>(number); };
  return {entry.job->submission.number,
          entry.job->submission.assoc,
          {real((now - job.submit).count()), 60 * real(job.time_limit_minutes), real(job.nodes),
           real(job.cpus), real(epoch_seconds(job.submit)), real(epoch_seconds(now)), fairshare}};
}

void Scoring::write_tres(const Entry& entry, std::span<std::uint64_t> row) const {
  const std::optional<OutsideFacts>& outside = entry.job->submission.outside;
  auto weighted = layout_->config().priority_weight_tres.begin();
  for (std::uint64_t& amount : row) {
    const TresId tres = weighted++->tres;
    amount = outside ? outside->amount_of(tres) : entry.needs->tres[tres];
  }
}

std::vector<std::uint64_t> Scoring::tres_of(const Entry& entry) const {
  std::vector<std::uint64_t> row(rules_.tres_weights.size());
  write_tres(entry, row);
  return row;
}

StandingTerms Scoring::standing_terms_of(const Entry& entry) const {
  return standing_terms(rules_.view(), queue_entry(entry), tres_of(entry));
}

PriorityFactors Scoring::factors(const Entry& entry, double fairshare, Instant now) const {
  const QueueEntry scored = queue_entry(entry);
  if (scored.is_fixed) {
    return {.sum = static_cast<double>(scored.fixed_priority),
            .priority = scored.fixed_priority,
            .is_fixed = true};
  }
  const Multifactor& rules = rules_.multifactor;
  const PartitionRule& partition = rules_.partitions[index(scored.partition)];
  PriorityFactors factors{
      .age = age_factor(age_origin(rules, scored), now, rules.max_age),
      .assoc =
          ratio_factor(scored.assoc_priority, rules.largest_assoc_priority, rules.normalize_assoc),
      .fairshare = fairshare,
      .size = size_factor(rules, scored, partition),
      .partition =
          ratio_factor(partition.job_factor, rules.largest_job_factor, rules.normalize_partition),
      .qos = ratio_factor(scored.qos_priority, rules.largest_qos_priority, rules.normalize_qos),
      .site = scored.site,
      .nice = scored.nice};
  const std::vector<std::uint64_t> amounts = tres_of(entry);
  auto weighted = layout_->config().priority_weight_tres.begin();
  for (std::size_t i = 0; i < amounts.size(); ++i, ++weighted) {
    const std::uint64_t total = rules_.partition_tres[index(scored.partition) * amounts.size() + i];
    factors.tres.at(weighted->tres) = ratio_factor(amounts[i], total, rules.normalize_tres);
  }
  factors.sum =
      priority_sum(rules, factors.age, fairshare, standing_terms(rules_.view(), scored, amounts));
  factors.priority = truncated_priority(factors.sum);
  return factors;
}

}  // namespace fairwarp::slurm
