#include "host/formats/slurm/queue/job_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

std::vector<PartitionId> read_job_partitions(std::string_view text, const Site& site) {
  std::vector<PartitionId> partitions;
  for (const std::string_view name : read_list(text)) {
    const auto partition = find_named(site.partitions, name);
    if (!partition) {
      throw InputError(fmt::format(
          "the site has no partition {}; save the partitions and the jobs at the same time",
          excerpt(name)));
    }
    if (std::ranges::count(partitions, *partition) == 0) partitions.push_back(*partition);
  }
  if (partitions.empty()) throw InputError("expected the name of a partition");
  return partitions;
}

void read_job_place(const JobFields& fields, Site& site, Request& request) {
  request.partitions =
      fields.get("Partition", [&](auto text) { return read_job_partitions(text, site); });
  for (const auto name : read_list(fields["QOS"])) request.qos.push_back(site.ensure_qos(name));
  if (request.qos.empty()) request.qos = {site.ensure_qos("normal")};
  request.reservation = find_named(site.reservations, fields["Reservation"]);

  const auto nodes = [&](std::string_view text) { return read_host_list(text, site.nodes); };
  request.required_nodes = fields.get_or("ReqNodeList", NodeList(), nodes);
  request.excluded_nodes = fields.get_or("ExcNodeList", NodeList(), nodes);
  request.features = fields["Features"];
  request.preferred_features = fields["Prefer"];
  fields.get("Switches", [&](auto text) { read_switches(text, request); });
  request.segment_size = fields.get_or("SegmentSize", 0U, read_job_count);
  request.is_contiguous = fields.get("Contiguous", read_yes_no);
  request.is_spread = fields.get_or("SpreadJob", false, read_yes_no);
  // Where there is a field Exclusive, ordinary jobs show OverSubscribe=NO too.
  request.is_exclusive =
      fields.has("Exclusive") ? fields["Exclusive"] == "NODE" : fields["OverSubscribe"] == "NO";
}

void read_job_size(const JobFields& fields, bool has_started, Request& request) {
  const CountRange nodes = fields.get("NumNodes", read_count_range);
  const std::uint32_t tasks = fields.get_or("NumTasks", 0U, read_job_count);
  const auto shown_or = [&](TresId tres, std::uint64_t otherwise) {
    const std::uint64_t shown = request.shown_tres[tres];
    return shown > 0 ? shown : otherwise;
  };
  const auto as_count = [](std::uint64_t count) {
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(count, 1, kMaxProcs));
  };

  // The first number of a pending job's NumNodes is only an estimate.
  request.min_nodes = as_count(shown_or(kNodeTres, nodes.least));
  if (nodes.most > 0) {
    request.max_nodes = std::max(nodes.most, request.min_nodes);
    // The releases that print Exclusive make the task count the maximum by themselves.
    const bool is_implied = fields.has("Exclusive") && nodes.most == tasks;
    request.prefers_max_nodes = nodes.most > request.min_nodes && !is_implied;
  } else if (has_started) {
    request.max_nodes = std::max(nodes.least, request.min_nodes);
  }

  request.cpus_per_task = as_count(fields.get_or("CPUs/Task", 1U, read_job_count));
  const CountRange cpus = fields.get_or("NumCPUs", CountRange(), read_count_range);
  request.cpus = as_count(
      std::max(shown_or(kCpuTres, cpus.least), std::uint64_t{tasks} * request.cpus_per_task));
  request.tasks_per_node = fields.get_or("NtasksPerN:B:S:C", 0U, [](std::string_view text) {
    return text.starts_with('*') ? 0 : read_job_count(text.substr(0, text.find(':')));
  });
  request.min_cpus_per_node =
      as_count(fields.get_or("MinCPUsNode", CountRange(), read_count_range).least);
}

void read_job_resources(const JobFields& fields, TresCatalog& catalog, Request& request) {
  if (!fields["MinMemoryCPU"].empty()) {
    request.memory = {Memory::Per::kCpu, fields.get("MinMemoryCPU", read_mebibytes)};
  } else if (!fields["MinMemoryNode"].empty()) {
    request.memory = {Memory::Per::kNode, fields.get("MinMemoryNode", read_mebibytes)};
  }
  const auto gres = [&](JobKey key) {
    return as_tres_amounts(fields.get(key, read_gres_counts), catalog);
  };
  request.gres_per_node = gres("TresPerSocket");
  for (const auto& [tres, count] : gres("TresPerNode")) request.gres_per_node.at(tres) = count;
  request.gres_per_job = gres("TresPerJob");
  request.gres_per_task = gres("TresPerTask");
  add_cpus_per_gres(gres("CpusPerTres"), catalog, request);
  set_memory_per_gres(gres("MemPerTres"), catalog, request);
  request.licenses = as_tres_amounts(fields.get("Licenses", read_license_counts), catalog);
}

/// How many CPUs a list such as `0-3,8` names.
std::uint32_t count_cpu_ids(std::string_view text) {
  std::uint64_t count = 0;
  for (const std::string_view item : read_list(text)) {
    const CountRange range = read_count_range(item);
    count += std::max(range.most, range.least) - range.least + 1;
  }
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(count, kMaxProcs));
}

}  // namespace

Request read_job_request(const JobFields& fields, bool has_started, Site& site) {
  Request request;
  // Where TRES is not split in two, that of a started job is its allocation.
  if (fields.has("ReqTRES") || !has_started) {
    request.shown_tres = fields.get(fields.has("ReqTRES") ? JobKey("ReqTRES") : JobKey("TRES"),
                                    [&](auto text) { return read_tres_amounts(text, site.tres); });
  }
  read_job_place(fields, site, request);
  read_job_size(fields, has_started, request);
  read_job_resources(fields, site.tres, request);
  return request;
}

std::vector<NodeShare> read_node_shares(const JobFields& fields, const NodeList& nodes,
                                        Site& site) {
  std::vector<std::pair<NodeList, NodeShare>> groups;
  for (const ScontrolRecord::Field& field : fields.body()) {
    const auto value = [&](auto read) { return read_value(field.key, field.value, read); };
    if (field.key == "Nodes") {
      groups.emplace_back(value([&](auto text) { return read_host_list(text, site.nodes); }),
                          NodeShare());
    }
    if (groups.empty()) continue;
    NodeShare& share = groups.back().second;
    if (field.key == "CPU_IDs") share.cpus = value(count_cpu_ids);
    if (field.key == "Mem") share.memory = value(read_mebibytes);
    if (field.key == "GRES") share.gres = as_tres_amounts(value(read_gres_counts), site.tres);
  }
  if (groups.empty()) return {};

  // A completing job's groups also name the nodes that it has left.
  std::vector<NodeId> held;
  for_each_node(nodes, [&](NodeId node) { held.push_back(node); });
  std::vector<NodeShare> shares(held.size());
  for (const auto& group : groups) {
    for_each_node(group.first, [&](NodeId node) {
      const auto place = std::ranges::lower_bound(held, node);
      if (place != held.end() && *place == node) shares[place - held.begin()] = group.second;
    });
  }
  if (std::ranges::count(shares, 0U, &NodeShare::cpus) > 0) {
    throw InputError("the groups Nodes= CPU_IDs= leave out a node of NodeList; is a line missing?");
  }
  return shares;
}

}  // namespace fairwarp
