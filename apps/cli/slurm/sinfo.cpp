#include "apps/cli/slurm/sinfo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/queue/read_queue.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/slurm_time.hpp"

namespace fairwarp {
namespace {

/// By PartitionState.
constexpr std::array kAvailability{"up", "down", "drain", "inact"};

struct PartitionSummary {
  const Partition* partition = nullptr;
  /// Without future ones, which sinfo does not show.
  NodeList nodes{};
  std::int64_t allocated = 0;
  std::int64_t idle = 0;
  std::int64_t other = 0;

  std::int64_t total() const { return allocated + idle + other; }
  const char* availability() const { return kAvailability[static_cast<int>(partition->state)]; }
  std::string marked_name() const { return partition->name + (partition->is_default ? "*" : ""); }
};

NodeSet nodes_in_use(const Site& site) {
  NodeSet busy = NodeSet::none(site.nodes.size());
  for (std::uint32_t node = 0; node < site.allocated.size(); ++node) {
    if (site.allocated[NodeId{node}].cpus > 0) busy.insert(NodeId{node});
  }
  for (const CapturedJob& job : site.jobs) {
    if (job.state == JobState::kRunning) busy.insert(job.nodes);
  }
  return busy;
}

PartitionSummary summary_of(const Partition& partition, const Nodes& nodes, const NodeSet& busy) {
  PartitionSummary summary{&partition};
  for_each_node(partition.nodes, [&](NodeId node) {
    const NodeState state = nodes.state[node];
    if (state == NodeState::kFuture) return;
    append(summary.nodes, node);
    if (busy.contains(node) && state != NodeState::kDown) {
      ++summary.allocated;
    } else {
      ++(state >= NodeState::kDrained ? summary.other : summary.idle);
    }
  });
  return summary;
}

std::string sinfo_text(const std::vector<PartitionSummary>& summaries, const Nodes& nodes,
                       bool omits_header) {
  std::size_t width = std::string_view("PARTITION").size();
  for (const PartitionSummary& summary : summaries) {
    width = std::max(width, summary.marked_name().size());
  }
  std::string text;
  // Like sinfo, this cuts off what is too wide.
  const auto add_line = [&](std::string_view name, std::string_view availability,
                            std::string_view limit, std::string_view counts,
                            std::string_view list) {
    text += fmt::format("{:<{}} {:>5} {:>10.10} {:>16.16} {}\n", name, width, availability, limit,
                        counts, list);
  };
  if (!omits_header) add_line("PARTITION", "AVAIL", "TIMELIMIT", "NODES(A/I/O/T)", "NODELIST");
  for (const PartitionSummary& summary : summaries) {
    const Duration limit = summary.partition->max_time;
    add_line(
        summary.marked_name(), summary.availability(),
        limit == kUnlimitedTime ? "infinite" : format_short_duration(limit),
        fmt::format("{}/{}/{}/{}", summary.allocated, summary.idle, summary.other, summary.total()),
        format_host_list(nodes, summary.nodes));
  }
  return text;
}

Table sinfo_table(const std::vector<PartitionSummary>& summaries, const Nodes& nodes) {
  Table table{.columns = {"partition", "default", "avail", "time_limit", "allocated", "idle",
                          "other", "total", "nodelist"}};
  for (const PartitionSummary& summary : summaries) {
    const Partition& partition = *summary.partition;
    Table::Cell limit;
    if (partition.max_time != kUnlimitedTime) limit = partition.max_time.count();
    table.rows.push_back({partition.name, partition.is_default ? "yes" : "no",
                          summary.availability(), limit, summary.allocated, summary.idle,
                          summary.other, summary.total(), format_host_list(nodes, summary.nodes)});
  }
  return table;
}

}  // namespace

std::string summarize_partitions(const Site& site, const SinfoOptions& options) {
  const NodeSet busy = nodes_in_use(site);
  std::vector<PartitionSummary> summaries;
  for (const Partition& partition : site.partitions) {
    const bool is_shown = options.partitions.empty()
                              ? options.shows_hidden || !partition.is_hidden
                              : std::ranges::count(options.partitions, partition.name) > 0;
    if (is_shown) summaries.push_back(summary_of(partition, site.nodes, busy));
  }
  return options.site.format == TableFormat::kText
             ? sinfo_text(summaries, site.nodes, options.omits_header)
             : render(sinfo_table(summaries, site.nodes), options.site.format);
}

void run_sinfo(const SinfoOptions& options) {
  const Notify& notify = options.site.execution.notify;
  OpenSite opened = open_site(options.site, {.machine = Need::kRequired});
  // Without the nodes' own records, only the jobs tell which are in use.
  if (!opened.files.nodes) read_queue(opened.files, Need::kIfPresent, opened.site, notify);
  for (const std::string& name : options.partitions) {
    if (std::ranges::count(opened.site.partitions, name, &Partition::name) == 0) {
      notify(fmt::format("there is no partition {}; -a lists them all", excerpt(name)));
    }
  }
  fmt::print("{}", summarize_partitions(opened.site, options));
}

}  // namespace fairwarp
