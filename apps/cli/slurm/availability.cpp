#include "scheduler/slurm/views/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <iostream>

#include "apps/cli/output/progress.hpp"
#include "apps/cli/slurm/views.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp {
namespace {

using std::chrono::hours;

struct PartitionGrid {
  PartitionId partition;
  std::vector<std::uint32_t> sizes;
  std::vector<Duration> limits;
};

std::vector<std::uint32_t> sizes_for(const Partition& partition,
                                     const AvailabilityOptions& options) {
  const std::uint32_t least = std::max(partition.min_nodes, 1U);
  const std::uint32_t most = std::min(partition.max_nodes, node_count(partition.nodes));
  std::vector<std::uint32_t> sizes = options.nodes;
  if (sizes.empty()) {
    for (std::uint32_t size = least; size < most; size = std::bit_ceil(size + 1))
      sizes.push_back(size);
    sizes.push_back(most);
  }
  std::erase_if(sizes, [&](std::uint32_t size) { return size < least || size > most; });
  return sizes;
}

std::vector<Duration> limits_for(const Partition& partition, const AvailabilityOptions& options) {
  std::vector<Duration> limits;
  for (const std::string& text : options.time_limits) {
    try {
      limits.push_back(read_minutes(text, std::chrono::minutes{1}));
    } catch (const InputError& error) {
      throw InputError(fmt::format("--time {}: {}", text, error.what()));
    }
  }
  if (limits.empty()) {
    const Duration longest =
        partition.max_time == kUnlimitedTime ? hours{7 * 24} : partition.max_time;
    limits = {hours{1}, hours{4}, hours{12}, hours{24}, hours{48}};
    std::erase_if(limits, [&](Duration limit) { return limit >= longest; });
    limits.push_back(std::max<Duration>(longest, std::chrono::minutes{1}));
  }
  std::erase_if(limits, [&](Duration limit) { return limit > partition.max_time; });
  return limits;
}

/// Takes its starts from the front of `starts`.
std::string grid_text(const OpenSite& open, const PartitionGrid& grid,
                      std::span<const Instant>& starts) {
  const std::string& name = open.site.partitions[grid.partition].name;
  if (open.site.partitions[grid.partition].state != PartitionState::kUp) {
    starts = starts.subspan(grid.sizes.size() * grid.limits.size());
    return fmt::format("Partition {} is not up\n", name);
  }
  if (grid.sizes.empty() || grid.limits.empty())
    return fmt::format("Partition {} takes no such job\n", name);
  Table table{{"nodes"}};
  for (const Duration limit : grid.limits) table.columns.push_back(format_slurm_duration(limit));
  for (const std::uint32_t size : grid.sizes) {
    Table::Row& row = table.rows.emplace_back(Table::Row{std::int64_t{size}});
    for (const Instant start : starts.first(grid.limits.size())) {
      row.emplace_back(start == kNever     ? "never"
                       : start <= open.now ? "now"
                                           : readable_time(start - open.now));
    }
    starts = starts.subspan(grid.limits.size());
  }
  return fmt::format("Partition {}\n{}", name, render(table, TableFormat::kText));
}

}  // namespace

void run_availability(const AvailabilityOptions& options) {
  const OpenSite open = open_site(options.site, kSiteForNewJob);
  const JobFilter filter = options.filter.resolved(open.site);
  std::vector<PartitionGrid> grids;
  std::vector<slurm::JobShape> shapes;
  for (std::uint32_t i = 0; i < open.site.partitions.size(); ++i) {
    const Partition& partition = open.site.partitions[PartitionId{i}];
    if (!filter.passes(partition) || (partition.is_hidden && filter.partitions.empty())) continue;
    grids.push_back(
        {PartitionId{i}, sizes_for(partition, options), limits_for(partition, options)});
    for (const std::uint32_t size : grids.back().sizes) {
      for (const Duration limit : grids.back().limits)
        shapes.push_back({PartitionId{i}, size, limit});
    }
  }
  slurm::Snapshot snapshot = open.snapshot(options.site.execution, open.now);
  if (options.plans_every_job) snapshot.plan_every_job();
  const std::vector<Instant> starts = snapshot.earliest_starts(shapes);

  if (options.site.format == TableFormat::kText) {
    std::cout << fmt::format("The wait from {} of a new job of whole nodes, by its time limit\n",
                             open.clock.format(open.now));
    std::span<const Instant> rest = starts;
    for (const PartitionGrid& grid : grids) std::cout << '\n' << grid_text(open, grid, rest);
    return;
  }
  Table table{{"partition", "nodes", "time_limit", "start", "wait"}};
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const bool has_start = starts[i] != kNever;
    table.rows.push_back({open.site.partitions[shapes[i].partition].name,
                          std::int64_t{shapes[i].nodes}, shapes[i].time_limit.count(),
                          has_start ? epoch_seconds(starts[i]) : Table::Cell(),
                          has_start ? (starts[i] - open.now).count() : Table::Cell()});
  }
  std::cout << render(table, options.site.format);
}

}  // namespace fairwarp
