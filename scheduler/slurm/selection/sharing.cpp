#include "scheduler/slurm/selection/sharing.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace fairwarp::slurm {
namespace {

/// Each core has a byte of a slot, so that rows still add up slot by slot.
constexpr std::uint32_t kCoresPerSlot = 7;
constexpr Amount kMostDepth = 200;

Amount one_job_on(std::uint32_t core) {
  return Amount{1} << 8 * (core % kCoresPerSlot);
}

bool have_common_nodes(const Partition& a, const Partition& b) {
  return std::ranges::any_of(a.nodes, [&](NodeRun run) { return overlap(run, b.nodes) > 0; });
}

}  // namespace

Sharing::Sharing(const Site& site, const Config& config, std::size_t row_size)
    : partitions_(site.partitions.size()),
      row_size_(row_size),
      is_linear_(!config.cons_tres),
      preempts_(config.preempt_type != PreemptType::kNone),
      only_willing_jobs_bar_(config.release.willing_jobs_bar_others),
      bars_everywhere_(only_willing_jobs_bar_ && !config.release.bars_keep_to_their_partition) {
  const auto add_slots = [&](std::size_t count) {
    return static_cast<std::uint32_t>(std::exchange(row_size_, row_size_ + count));
  };
  find_depths(site);
  for (std::uint32_t i = 0; i < partitions_.size(); ++i) {
    const PartitionId id{i};
    const bool has_cap = site.partitions[id].max_cpus_per_node != kUnlimitedCount;
    if (!is_linear_ && (has_cap || partitions_[id].depth > 1))
      partitions_[id].cpus_slot = add_slots(1);
  }
  if (std::ranges::none_of(partitions_, &Terms::depth)) return;
  const Amount most_depth = std::ranges::max(partitions_, {}, &Terms::depth).depth;
  lone_slot_ = add_slots(1);
  sharing_slot_ = add_slots(1);
  closed_slot_ = add_slots(1);
  willing_slot_ = add_slots(1);
  if (is_linear_) return;
  if (bars_everywhere_ && most_depth > 1 &&
      (std::ranges::any_of(site.requests, &Request::allows_oversubscription) ||
       std::ranges::any_of(partitions_,
                           [](const Terms& each) { return each.is_forced && each.depth == 0; }))) {
    for (Terms& terms : partitions_) terms.jobs_per_core = std::max<Amount>(terms.jobs_per_core, 1);
  }
  std::size_t cores = 0;
  for (const NodeKind& kind : site.nodes.kinds) {
    const std::uint32_t threads = std::max(kind.cpus_per_core, 1U);
    const std::size_t own = kind.cpus % threads == 0 ? kind.cpus / threads : kind.cpus;
    cores = std::max({cores, kind.cores.size(), own});
  }
  const std::size_t slots = cores / kCoresPerSlot + 1;
  all_counts_.push_back(add_slots(slots));
  for (Terms& terms : partitions_) {
    if (terms.depth > 0) terms.counts = all_counts_.emplace_back(add_slots(slots));
  }
  for (std::uint32_t i = 0; i < partitions_.size(); ++i) list_avoided(site, config, PartitionId{i});
}

/// FORCE:1 lets a job share with those of other partitions, so by itself it changes nothing.
void Sharing::find_depths(const Site& site) {
  for (std::uint32_t i = 0; i < partitions_.size(); ++i) {
    const Partition& own = site.partitions[PartitionId{i}];
    const auto is_beside = [&](const Partition& other) {
      return &other != &own && have_common_nodes(own, other);
    };
    const bool shares = own.jobs_per_core > 1 || (own.forces_oversubscription && !is_linear_ &&
                                                  std::ranges::any_of(site.partitions, is_beside));
    Terms& terms = partitions_[PartitionId{i}];
    terms.is_forced = own.forces_oversubscription;
    terms.is_exclusive = own.is_exclusive;
    if (!shares || own.is_exclusive) continue;
    terms.depth = std::min<Amount>(own.jobs_per_core, kMostDepth);
    for (std::uint32_t other = 0; other < partitions_.size(); ++other) {
      if (!have_common_nodes(own, site.partitions[PartitionId{other}]) && other != i) continue;
      Amount& jobs = partitions_[PartitionId{other}].jobs_per_core;
      // A plan may add a job of an exclusive partition to those that are there.
      if (jobs == 0 && site.partitions[PartitionId{other}].is_exclusive) jobs = 1;
      most_jobs_per_core_ = std::max(most_jobs_per_core_, jobs += terms.depth);
    }
  }
}

/// A job first keeps off all cores in use. Then it shares with the jobs of higher tiers, then of
/// lower ones too, and then of its own tier. Under preemption by partition it never shares with
/// those that it cannot preempt for their tier or their mode.
void Sharing::list_avoided(const Site& site, const Config& config, PartitionId id) {
  Terms& terms = partitions_[id];
  terms.avoided = {all_counts_};
  const std::uint32_t tier = site.partitions[id].tier;
  std::array<std::vector<std::uint32_t>, 3> stages;
  for (std::uint32_t i = 0; i < partitions_.size() && terms.depth > 0; ++i) {
    const PartitionId other{i};
    const Partition& rules = site.partitions[other];
    if (partitions_[other].depth == 0 || other == id) continue;
    const std::string& mode = rules.preempt_mode.empty() ? config.preempt_mode : rules.preempt_mode;
    const bool is_safe =
        config.preempt_type == PreemptType::kPartition && (rules.tier > tier || mode == "off");
    const std::array is_avoided{rules.tier <= tier, rules.tier == tier, false};
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      if (is_safe || is_avoided[stage]) stages[stage].push_back(partitions_[other].counts);
    }
  }
  for (std::vector<std::uint32_t>& stage : stages) {
    // The first list has the counts of lone jobs and of its own besides.
    const std::size_t before = terms.avoided.back().size() - (terms.avoided.size() == 1 ? 2 : 0);
    if (stage.size() != before) terms.avoided.push_back(std::move(stage));
  }
  if (terms.avoided.size() == 1 && terms.depth > 1) terms.avoided.push_back(stages.back());
}

Tenancy Sharing::tenancy_of(const Request& request, PartitionId id) const {
  const Terms& terms = partitions_[id];
  const bool has_asked = request.allows_oversubscription && !request.is_exclusive;
  return {id, terms.depth > 0 && (terms.is_forced || has_asked),
          request.is_exclusive || terms.is_exclusive || is_linear_, terms.is_forced || has_asked};
}

Sharing::Stages Sharing::stages(const Tenancy& job, bool is_alone, Purpose purpose) const {
  const Terms& terms = partitions_[job.partition];
  const bool shares = job.shares && (!is_alone || (terms.is_forced && !is_linear_));
  Stages stages;
  if (is_linear_) {
    // A plan counts on a place beside one job, even for a job that will not be given it.
    const Amount most = std::max<Amount>(shares ? terms.depth - 1 : 0, purpose == Purpose::kPlan);
    for (Amount depth = purpose == Purpose::kPlan ? most : 0; depth <= most; ++depth) {
      stages.push_back({{}, depth, shares, purpose});
    }
    return stages;
  }
  const bool needs_idle_nodes =
      job.is_whole && terms.depth == 1 && purpose == Purpose::kStart && !preempts_;
  for (const std::vector<std::uint32_t>& counts : terms.avoided) {
    stages.push_back({counts, 0, shares, purpose});
    // Only the bar that it overlooks keeps a job of an exclusive partition off sharing jobs' cores.
    if (terms.is_exclusive && job.overlooks_willing && purpose == Purpose::kPlan)
      stages.push_back({{}, 0, true, purpose});
    if (!shares || needs_idle_nodes) return stages;
  }
  for (Amount depth = 1; depth < terms.depth; ++depth) {
    stages.push_back({terms.avoided.back(), depth, shares, purpose});
  }
  return stages;
}

/// A lone job keeps off the nodes of other partitions that put several jobs on a core.
bool Sharing::is_barred(const Tenancy& job, const Stage& stage, Row used) const {
  if (is_linear_) return used[lone_slot_] > 0 || used[sharing_slot_] > stage.depth;
  if (stage.purpose == Purpose::kStart && used[closed_slot_] > 0) return true;
  if (stage.shares) return used[lone_slot_] > 0;
  if (only_willing_jobs_bar_ &&
      (used[willing_slot_] == 0 || (job.overlooks_willing && stage.purpose == Purpose::kPlan)))
    return false;
  return std::ranges::any_of(partitions_, [&](const Terms& other) {
    return other.depth > 1 && &other != &partitions_[job.partition] &&
           (bars_everywhere_ || used[other.cpus_slot] > 0);
  });
}

Amount Sharing::jobs_on(std::uint32_t core, std::span<const std::uint32_t> counts, Row row) const {
  Amount jobs = 0;
  for (const std::uint32_t first : counts) {
    jobs += row[first + core / kCoresPerSlot] / one_job_on(core) % 256;
  }
  return jobs;
}

void Sharing::view(const Tenancy& job, const Stage& stage, const NodeShape& shape, Row used,
                   std::span<Amount> in_the_way) const {
  std::ranges::copy(used, in_the_way.begin());
  const Amount all = shape.capacity[kCpuSlot];
  if (is_barred(job, stage, used)) {
    in_the_way[kCpuSlot] = all;
    return;
  }
  if (used[sharing_slot_] == 0) return;
  in_the_way[kCpuSlot] = 0;
  for (const std::uint32_t slot : shape.slot_of_core) {
    if (slot != kSpecializedCore) in_the_way[slot] = 0;
  }
  if (!is_linear_) std::ranges::fill(in_the_way.subspan(all_counts_.front()), 0);
  const Terms& own = partitions_[job.partition];
  for (std::uint32_t core = 0; core < shape.slot_of_core.size(); ++core) {
    const std::uint32_t slot = shape.slot_of_core[core];
    const bool is_full =
        stage.shares && own.depth > 0 && jobs_on(core, {&own.counts, 1}, used) > stage.depth;
    if (slot == kSpecializedCore || (!is_full && jobs_on(core, stage.counts, used) == 0)) continue;
    in_the_way[all_counts_.front() + core / kCoresPerSlot] += one_job_on(core);
    in_the_way[kCpuSlot] += shape.cpus_per_core;
    if (slot != kCpuSlot) ++in_the_way[slot];
  }
  // Only jobs that started under other rules can make this the greater. ReadyTimes counts on it.
  in_the_way[kCpuSlot] = std::max(in_the_way[kCpuSlot],
                                  used[kCpuSlot] - (most_jobs_per_core(job.partition) - 1) * all);
}

void Sharing::enter(const Tenancy& job, const NodeShape& shape,
                    std::span<const std::uint32_t> cores, Row used, std::span<Amount> row) const {
  const Terms& own = partitions_[job.partition];
  if (own.cpus_slot != kCpuSlot) row[own.cpus_slot] = row[kCpuSlot];
  if (!is_on()) return;
  row[job.shares ? sharing_slot_ : lone_slot_] = 1;
  row[willing_slot_] = job.is_willing ? 1 : 0;
  row[closed_slot_] = job.is_whole && own.depth == 1 ? 1 : 0;
  if (is_linear_) return;
  std::vector<std::uint32_t> order(shape.slot_of_core.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t core) {
    return std::pair(!std::ranges::binary_search(cores, core), jobs_on(core, all_counts_, used));
  });
  std::vector<Amount> left(row.begin(), row.begin() + lone_slot_);
  left[kCpuSlot] /= shape.cpus_per_core;
  const std::uint32_t counts = job.shares ? own.counts : all_counts_.front();
  for (const std::uint32_t core : order) {
    const std::uint32_t slot = shape.slot_of_core[core];
    if (slot != kSpecializedCore && left[slot]-- > 0) {
      row[counts + core / kCoresPerSlot] += one_job_on(core);
    }
  }
}

std::vector<std::uint32_t> Sharing::cores_in(const NodeShape& shape, Row row) const {
  std::vector<std::uint32_t> cores;
  for (std::uint32_t core = 0; core < shape.slot_of_core.size(); ++core) {
    if (jobs_on(core, all_counts_, row) > 0) cores.push_back(core);
  }
  return cores;
}

}  // namespace fairwarp::slurm
