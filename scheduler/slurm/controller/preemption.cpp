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

Column<QosId, std::vector<QosId>> prey_of_each_qos(const Site& site) {
  Column<QosId, std::vector<QosId>> prey;
  for (const Qos& qos : site.qos) {
    prey.emplace_back();
    for (const std::string& name : qos.preempts) {
      if (const auto other = find_named(site.qos, name)) prey.back().push_back(*other);
    }
  }
  return prey;
}

}  // namespace

Preemption::Preemption(const Layout& layout, const Machine& machine, const RunningJobs& running)
    : site_(layout.site()),
      config_(layout.config()),
      machine_(machine),
      running_(running),
      prey_(prey_of_each_qos(site_)) {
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
}

const Preemption::Terms& Preemption::terms_of(const RunningJob& job) const {
  return terms_[config_.preempt_type == PreemptType::kQos ? index(job.qos) : index(job.partition)];
}

bool Preemption::may_preempt(const Entry& entry, const RunningJob& job, Instant now) const {
  const Terms& terms = terms_of(job);
  const Duration own = site_.qos[job.qos].preempt_exempt_time;
  const Duration exempt = own > Duration::zero() ? own : config_.preempt_exempt_time;
  if (job.is_anonymous || !terms.is_preemptable || now - job.start < std::max(exempt, Duration{1})) return false;
  if (config_.preempt_type == PreemptType::kPartition) {
    return site_.partitions[job.partition].tier < site_.partitions[entry.partition()].tier;
  }
  if (job.qos == entry.qos) return terms.is_within && job.priority < entry.priority;
  return std::ranges::count(prey_[entry.qos], job.qos) > 0;
}

std::vector<JobKey> Preemption::exposed_to(const Entry& entry, const NodeSet& candidates,
                                          Instant now) const {
  if (!is_on()) return {};
  std::vector<std::tuple<bool, std::int64_t, std::uint32_t, JobKey>> ranked;
  for (const auto& [id, job] : running_) {
    if (!may_preempt(entry, job, now) || candidates.count_in(job.allocation.nodes) == 0) continue;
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
  const Column<QosId, std::vector<QosId>> prey = prey_of_each_qos(site);
  // No chain is longer than this, unless it is a loop.
  for (std::size_t round = 0; round < prey.size(); ++round) {
    for (std::uint32_t i = 0; i < prey.size(); ++i) {
      for (const QosId other : prey[QosId{i}]) {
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
