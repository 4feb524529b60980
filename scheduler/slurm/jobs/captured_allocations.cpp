#include "scheduler/slurm/jobs/captured_allocations.hpp"

#include <algorithm>
#include <numeric>

#include "scheduler/slurm/selection/share_rows.hpp"

namespace fairwarp::slurm {
namespace {

/// Splits a total into one part for each cap: evenly, but within the caps as far as they allow.
std::vector<Amount> spread(Amount total, std::span<const Amount> caps) {
  std::vector<std::size_t> order(caps.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return caps[i]; });
  const bool fits = std::accumulate(caps.begin(), caps.end(), Amount{0}) >= total;
  std::vector<Amount> parts(caps.size());
  auto left = std::ssize(caps);
  for (const std::size_t i : order) {
    parts[i] = fits ? std::min(total / left, caps[i]) : total / left;
    total -= parts[i];
    --left;
  }
  return parts;
}

class AllocationGuesser {
 public:
  AllocationGuesser(std::span<const CapturedJob> jobs, const Layout& layout)
      : layout_(layout),
        site_(layout.site()),
        size_(layout.row_size()),
        jobs_on_(layout.nodes(), 0) {
    for (std::uint32_t i = 0; i < layout.nodes(); ++i) {
      const Row capacity = layout.capacity(NodeId{i});
      unexplained_.insert(unexplained_.end(), capacity.begin(), capacity.end());
      if (!site_.allocated.empty())
        unexplained(NodeId{i})[kCpuSlot] = site_.allocated[NodeId{i}].cpus;
    }
    for (const CapturedJob& job : jobs) {
      if (job.state == JobState::kRunning)
        for_each_node(job.nodes, [&](NodeId n) { ++jobs_on_[n]; });
    }
  }

  /// Whether the job's share of each node is known without looking at the others.
  bool is_certain(const CapturedJob& job) const {
    return !job.shares.empty() || node_count(job.nodes) == 1 || tenancy_of(job).is_whole ||
           site_.requests[job.submission.request].tasks_per_node > 0;
  }

  Allocation guess(const CapturedJob& job) {
    std::vector<NodeId> nodes;
    for_each_node(job.nodes, [&](NodeId node) { nodes.push_back(node); });
    const bool is_alone = std::ranges::all_of(nodes, [&](NodeId n) { return jobs_on_[n] == 1; });
    const Tenancy tenancy = tenancy_of(job);
    if (nodes.empty() || (is_alone && tenancy.is_whole && !tenancy.shares)) return {job.nodes};

    std::vector<NodeShare> shares =
        job.shares.size() == nodes.size() ? job.shares : even_shares(job, nodes);
    Allocation allocation{job.nodes, std::vector<Amount>(nodes.size() * size_, 0)};
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      explain_row(tenancy, shares[i], nodes[i],
                  std::span(allocation.rows).subspan(i * size_, size_));
    }
    return allocation;
  }

 private:
  std::span<Amount> unexplained(NodeId node) {
    return std::span(unexplained_).subspan(index(node) * size_, size_);
  }

  Tenancy tenancy_of(const CapturedJob& job) const {
    const Request& request = site_.requests[job.submission.request];
    return layout_.sharing().tenancy_of(request, request.partitions.front());
  }

  std::vector<NodeShare> even_shares(const CapturedJob& job, std::span<const NodeId> nodes) {
    std::vector<Amount> caps;
    for (const NodeId node : nodes)
      caps.push_back(std::max<Amount>(unexplained(node)[kCpuSlot], 1));
    const auto all_cpus = std::max<Amount>(static_cast<Amount>(job.allocated[kCpuTres]), 1);
    const std::vector<Amount> cpus = spread(all_cpus, caps);
    const bool is_per_cpu = site_.requests[job.submission.request].memory.per == Memory::Per::kCpu;
    const std::uint64_t memory = job.allocated[kMemoryTres];

    std::vector<NodeShare> shares(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      shares[i].cpus = static_cast<std::uint32_t>(cpus[i]);
      shares[i].memory = is_per_cpu ? memory / all_cpus * cpus[i] : memory / nodes.size();
    }
    for (const auto& [tres, total] : devices_of(job)) {
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        shares[i].gres.at(tres) = (total + nodes.size() - 1 - i) / nodes.size();
      }
    }
    return shares;
  }

  /// Each device once: totals list a typed one under both its names, and untracked ones not at all.
  TresAmounts devices_of(const CapturedJob& job) const {
    TresAmounts devices;
    for (const auto& [tres, count] : job.allocated) {
      if (site_.tres.is_gres(tres)) devices.at(tres) = count;
    }
    for (const auto& [tres, count] : job.allocated) {
      if (const TresId untyped = site_.tres.untyped(tres); untyped != tres) {
        devices.at(untyped) -= std::min(devices[untyped], count);
      }
    }
    const Request& request = site_.requests[job.submission.request];
    const auto add_untracked = [&](const TresAmounts& counts, std::uint64_t times) {
      for (const auto& [tres, count] : counts) {
        if (job.allocated[site_.tres.untyped(tres)] == 0) devices.at(tres) = count * times;
      }
    };
    add_untracked(request.gres_per_node, node_count(job.nodes));
    add_untracked(request.gres_per_task, request.cpus / std::max(request.cpus_per_task, 1U));
    add_untracked(request.gres_per_job, 1);
    return devices;
  }

  void explain_row(const Tenancy& tenancy, const NodeShare& share, NodeId node,
                   std::span<Amount> row) {
    const std::span<Amount> left = unexplained(node);
    fill_row(layout_, node, tenancy, share, left, row);
    if (!layout_.config().consumes_memory) row[kMemorySlot] = 0;
    for (std::size_t slot = 0; slot < size_; ++slot) left[slot] -= row[slot];
  }

  const Layout& layout_;
  const Site& site_;
  std::size_t size_;
  Column<NodeId, std::uint32_t> jobs_on_;
  /// For each node, a row of what may still be some job's.
  std::vector<Amount> unexplained_;
};

}  // namespace

std::vector<Allocation> captured_allocations(std::span<const CapturedJob> jobs,
                                             const Layout& layout) {
  std::vector<Allocation> allocations(jobs.size());
  AllocationGuesser guesser(jobs, layout);
  for (const bool certain : {true, false}) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (jobs[i].state == JobState::kRunning && guesser.is_certain(jobs[i]) == certain) {
        allocations[i] = guesser.guess(jobs[i]);
      }
    }
  }
  return allocations;
}

}  // namespace fairwarp::slurm
