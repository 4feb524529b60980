#include "scheduler/slurm/controller/preemption.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::uint32_t kHighestRank = 65'535;

bool has_mode(std::string_view modes, std::string_view mode) {
  return modes.find(mode) != std::string_view::npos;
}

/// For each QOS, those that its Preempt= names.
Column<QosId, std::vector<QosId>> preempt_lists(const Site& site) {
  Column<QosId, std::vector<QosId>> named;
  for (const Qos& qos : site.qos) {
    named.emplace_back();
    for (const std::string& name : qos.preempts) {
      if (const auto other = find_named(site.qos, name)) named.back().push_back(*other);
    }
  }
  return named;
}

}  // namespace

Preemption::Preemption(const Layout& layout, const Machine& machine, const RunningJobs& running)
    : site_(layout.site()), config_(layout.config()), machine_(machine), running_(running) {
  const auto add_terms = [&](const auto& owner) {
    const bool is_within = has_mode(owner.preempt_mode, "within");
    const bool inherits = owner.preempt_mode.empty() || owner.preempt_mode == "within";
    const std::string_view modes = inherits ? config_.preempt_mode : owner.preempt_mode;
    const bool requeues = has_mode(modes, "requeue");
    terms_.push_back({requeues || has_mode(modes, "cancel"), requeues,
                      is_within || has_mode(modes, "within"), owner.grace_time});
  };
  if (config_.preempt_type == PreemptType::kQos) {
    std::ranges::for_each(site_.qos, add_terms);
  } else {
    std::ranges::for_each(site_.partitions, add_terms);
  }
  if (is_on()) list_preemptable_groups();
}

void Preemption::list_preemptable_groups() {
  const bool is_by_qos = config_.preempt_type == PreemptType::kQos;
  const Column<QosId, std::vector<QosId>> lists = preempt_lists(site_);
  const auto outranks = [&](std::uint32_t own, std::uint32_t other) {
    if (is_by_qos) return other != own && std::ranges::count(lists[QosId{own}], QosId{other}) > 0;
    return site_.partitions[PartitionId{other}].tier < site_.partitions[PartitionId{own}].tier;
  };
  std::vector<bool> is_threatened(terms_.size());
  for (std::uint32_t own = 0; own < terms_.size(); ++own) {
    PreemptableGroups groups{std::vector<bool>(terms_.size())};
    if (is_by_qos && terms_[own].is_preemptable && terms_[own].is_within) {
      groups.by_priority = own;
      is_threatened[own] = true;
    }
    for (std::uint32_t other = 0; other < terms_.size(); ++other) {
      if (terms_[other].is_preemptable && outranks(own, other)) {
        groups.whole[other] = is_threatened[other] = true;
      }
    }
    const bool has_any = groups.by_priority || std::ranges::count(groups.whole, true) > 0;
    preemptable_by_.push_back(has_any ? &*distinct_groups_.insert(groups).first : nullptr);
  }
  for (std::size_t i = 0; i < terms_.size(); ++i) terms_[i].is_preemptable = is_threatened[i];
}

Exposure Preemption::exposure_of(const RunningJob& job) const {
  const Terms& terms = terms_of(job);
  if (job.is_anonymous || !terms.is_preemptable) return {};
  const Duration own = site_.qos[job.qos].preempt_exempt_time;
  const Duration exempt = own > Duration::zero() ? own : config_.preempt_exempt_time;
  return {std::max(job.start + std::max(exempt, Duration{1}), job.spared_until),
          group_of(job.partition, job.qos),
          terms.is_within ? job.priority : Exposure::kNotByPriority};
}

std::vector<JobKey> Preemption::exposed_to(const Entry& entry, const NodeSet& candidates,
                                           Instant now) const {
  const Preemptor own = preemptor(entry, now);
  if (!own.may_preempt_any()) return {};
  std::vector<std::tuple<bool, std::int64_t, std::uint32_t, JobKey>> ranked;
  for (const auto& [id, job] : running_) {
    if (!own.may_preempt(exposure_of(job)) || candidates.count_in(job.allocation.nodes) == 0)
      continue;
    const std::uint32_t rank = config_.preempt_type == PreemptType::kQos
                                   ? std::min(site_.qos[job.qos].priority, kHighestRank)
                                   : site_.partitions[job.partition].tier;
    // Those already in their grace time go first, so that waiting for them dooms no others.
    const bool is_spared = job.grace_ends == kNever;
    if (config_.preempt_youngest_first) {
      ranked.emplace_back(is_spared, -epoch_seconds(job.start), 0, id);
    } else {
      ranked.emplace_back(is_spared, rank, node_count(job.allocation.nodes), id);
    }
  }
  std::ranges::sort(ranked);
  std::vector<JobKey> jobs;
  jobs.reserve(ranked.size());
  for (const auto& each : ranked) jobs.push_back(std::get<JobKey>(each));
  return jobs;
}

std::optional<Placement> Preemption::make_room(const Entry& entry, const NodeSet& candidates,
                                               Instant now, Selector& selector) const {
  std::vector<JobKey> victims = exposed_to(entry, candidates, now);
  if (victims.empty()) return std::nullopt;
  const auto chosen_nodes_held = [&](JobKey id) {
    std::uint32_t count = 0;
    for (const NodeRun run : running_.at(id).allocation.nodes) {
      count += overlap(run, selector.chosen());
    }
    return count;
  };
  for (std::uint32_t reordered = 0;; ++reordered) {
    selector.offers().begin(*entry.needs, candidates);
    std::size_t needed = 0;
    for (; !selector.choose(); ++needed) {
      if (needed == victims.size()) return std::nullopt;
      const JobKey id = victims[needed];
      for (const Machine::Held& held : machine_.held_by(id, running_.at(id).expected_end)) {
        selector.offers().release(held, candidates);
      }
    }
    victims.resize(needed);
    if (needed < 2 || reordered == config_.preempt_reorder_count) break;
    std::ranges::rotate(victims, victims.end() - 1);
    std::ranges::stable_sort(victims.begin() + 1, victims.end(), std::greater{}, chosen_nodes_held);
  }
  std::erase_if(victims, [&](JobKey id) { return chosen_nodes_held(id) == 0; });
  return Placement{selector.allocation(), std::move(victims)};
}

Column<QosId, std::uint32_t> preemption_depths(const Site& site, const Config& config) {
  Column<QosId, std::uint32_t> depths(site.qos.size(), 0);
  if (config.preempt_type != PreemptType::kQos) return depths;
  const Column<QosId, std::vector<QosId>> named = preempt_lists(site);
  // No chain is longer than this, unless it is a loop.
  for (std::size_t round = 0; round < named.size(); ++round) {
    for (std::uint32_t i = 0; i < named.size(); ++i) {
      for (const QosId other : named[QosId{i}]) {
        if (other != QosId{i}) depths[other] = std::max(depths[other], depths[QosId{i}] + 1);
      }
    }
  }
  return depths;
}

bool suspends_jobs(const Site& site, const Config& config) {
  const auto suspends = [](const auto& owner) { return has_mode(owner.preempt_mode, "suspend"); };
  return has_mode(config.preempt_mode, "gang") ||
         (config.preempt_type != PreemptType::kNone &&
          (suspends(config) || std::ranges::any_of(site.partitions, suspends) ||
           std::ranges::any_of(site.qos, suspends)));
}

}  // namespace fairwarp::slurm
