#include "scheduler/slurm/jobs/keyed_allocation.hpp"

#include <algorithm>
#include <ranges>

#include "scheduler/slurm/selection/share_rows.hpp"

namespace fairwarp::slurm {

std::vector<NodeShare> node_shares_of(const Allocation& allocation, const Layout& layout) {
  std::vector<NodeShare> shares;
  if (allocation.rows.empty()) return shares;
  for_each_node(allocation.nodes, [&](NodeId node) {
    shares.push_back(
        share_of(layout, node, Row(allocation.rows).subspan(shares.size() * layout.row_size())));
  });
  return shares;
}

KeyedAllocation keyed(const Allocation& allocation, const LiveSite& site) {
  if (allocation.rows.empty()) return {site.node_keys().ranges_of(allocation.nodes)};
  KeyedAllocation result{.shares = node_shares_of(allocation, site.layout())};
  for_each_node(allocation.nodes, [&](NodeId node) {
    result.ranges.push_back({site.node_keys()[node], site.node_keys()[node]});
  });
  return result;
}

Allocation numbered(const KeyedAllocation& keyed, const std::optional<Tenancy>& tenancy,
                    const LiveSite& site) {
  const Layout& layout = site.layout();
  Allocation allocation{site.node_keys().nodes_in(keyed.ranges)};
  for (std::size_t i = 0; i < keyed.shares.size(); ++i) {
    const NodeRun run = site.node_keys().run_in(keyed.ranges[i]);
    for_each_node({&run, 1}, [&](NodeId node) {
      allocation.rows.resize(allocation.rows.size() + layout.row_size());
      fill_row(layout, node, tenancy, keyed.shares[i], layout.capacity(node),
               std::span(allocation.rows).last(layout.row_size()));
    });
  }
  return allocation;
}

TresAmounts tres_held(const Allocation& allocation, TresAmounts licenses, PartitionId partition,
                      const Layout& layout) {
  TresAmounts held = std::move(licenses);
  Row rows = allocation.rows;
  for_each_node(allocation.nodes, [&](NodeId node) {
    layout.add_row(rows.empty() ? layout.capacity(node) : rows.first(layout.row_size()), 1, held);
    if (!rows.empty()) rows = rows.subspan(layout.row_size());
  });
  held.at(kBillingTres) = static_cast<std::uint64_t>(layout.billing(partition, held));
  return held;
}

bool fits_beside(const Allocation& allocation, const Machine& machine) {
  if (allocation.rows.empty()) {
    return machine.idle().count_in(allocation.nodes) == node_count(allocation.nodes);
  }
  bool fits = true;
  for_each_node(allocation.nodes, [&](NodeId node) {
    fits &= machine.idle().contains(node) || machine.used(node)[kCpuSlot] > 0;
  });
  return fits;
}

bool settle_overlaps(RunningJobs& jobs, const Layout& layout) {
  NodeSet shared = NodeSet::none(layout.nodes());
  std::vector<RunningJob*> whole;
  for (auto& [id, job] : jobs) {
    job.allocation.rows.empty() ? whole.push_back(&job) : shared.insert(job.allocation.nodes);
  }
  std::ranges::stable_sort(whole, {}, &RunningJob::limit_ends);

  bool has_overlaps = false;
  NodeSet taken = NodeSet::none(layout.nodes());
  for (RunningJob* const job : std::views::reverse(whole)) {
    NodeList& nodes = job->allocation.nodes;
    if (taken.count_in(nodes) > 0) {
      has_overlaps = true;
      for_each_node(std::exchange(nodes, {}), [&](NodeId node) {
        if (!taken.contains(node)) append(nodes, node);
      });
    }
    taken.insert(nodes);
    if (shared.count_in(nodes) == 0) continue;
    has_overlaps = true;
    for_each_node(nodes, [&](NodeId node) {
      std::ranges::copy(layout.capacity(node), std::back_inserter(job->allocation.rows));
    });
  }
  return has_overlaps;
}

}  // namespace fairwarp::slurm
