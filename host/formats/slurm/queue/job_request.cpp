#include "host/formats/slurm/queue/job_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/queue/sbatch_request.hpp"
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
  request.is_spread = job_flag(fields, "SpreadJob").value_or(false);
  // A job that asked for nothing shows the mode of the partition in which it was last tried.
  const auto may_be_a_partitions = [&](bool Partition::* mode) {
    return request.partitions.size() > 1 &&
           std::ranges::any_of(request.partitions,
                               [&](PartitionId id) { return site.partitions[id].*mode; });
  };
  request.is_exclusive_to_user =
      (fields["Exclusive"] == "USER" || fields["OverSubscribe"] == "USER") &&
      !may_be_a_partitions(&Partition::is_exclusive_to_user);
  request.allows_oversubscription = fields["OverSubscribe"] == "YES";
  // Where there is a field Exclusive, ordinary jobs show OverSubscribe=NO too.
  request.is_exclusive =
      fields.has("Exclusive") ? fields["Exclusive"] == "NODE" : fields["OverSubscribe"] == "NO";
  // Every job of an exclusive partition shows that, and few of them have asked for it.
  request.is_exclusive &= !std::ranges::all_of(
      request.partitions, [&](PartitionId id) { return site.partitions[id].is_exclusive; });
}

void read_job_size(const JobFields& fields, bool has_started, const Nodes& machine,
                   Request& request) {
  CountRange nodes;
  if (lists_node_counts(fields["NumNodes"])) {
    fields.get("NumNodes", [&](auto text) { read_node_counts(text, request); });
    nodes = {request.min_nodes, request.max_nodes};
  } else {
    nodes = fields.get("NumNodes", read_count_range);
  }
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
  // A job that was never tried shows that estimate as its most too, though it has no most.
  const bool is_estimate = nodes.most == nodes.least && nodes.least > request.min_nodes &&
                           !has_started &&
                           std::ranges::any_of(machine.kinds, [&](const NodeKind& kind) {
                             return (tasks + kind.cpus - 1) / kind.cpus == nodes.least;
                           });
  if (nodes.most > 0 && !is_estimate) {
    request.max_nodes = std::max(nodes.most, request.min_nodes);
    // The releases that print Exclusive make the task count the maximum by themselves.
    const bool is_implied = fields.has("Exclusive") && nodes.most == tasks;
    request.prefers_max_nodes = nodes.most > request.min_nodes && !is_implied;
  } else if (has_started) {
    request.max_nodes = std::max(nodes.least, request.min_nodes);
  }

  request.cpus_per_task = as_count(fields.get_or("CPUs/Task", 1U, read_job_count));
  const CountRange cpus = fields.get_or("NumCPUs", CountRange(), read_count_range);
  if (!has_started) request.shown_cpus = cpus.least;
  request.cpus = as_count(
      std::max(shown_or(kCpuTres, cpus.least), std::uint64_t{tasks} * request.cpus_per_task));
  // The CPUs that go with GPUs are in the total, but are no tasks.
  if (fields["CpusPerTres"].starts_with("gres") && tasks > 0) {
    request.cpus = as_count(std::uint64_t{tasks} * request.cpus_per_task);
  }
  request.min_cpus_per_node =
      as_count(fields.get_or("MinCPUsNode", CountRange(), read_count_range).least);
}

/// The figures between the colons of a field such as `0:0:*:2`, with 0 for any.
std::array<std::uint32_t, 4> read_job_parts(std::string_view text) {
  std::array<std::uint32_t, 4> parts{};
  for (std::size_t i = 0; const std::string_view part : read_list(text, ':')) {
    if (i < parts.size() && part != "*") parts[i] = read_job_count(part);
    ++i;
  }
  return parts;
}

void read_job_layout(const JobFields& fields, Request& request) {
  const auto tasks = fields.get("NtasksPerN:B:S:C", read_job_parts);
  request.tasks_per_node = tasks[0];
  request.tasks_per_socket = tasks[2];
  // The record shows what CR_ONE_TASK_PER_CORE came to.
  request.tasks_per_core =
      tasks[3] == 0 && fields.has("NtasksPerN:B:S:C") ? kUnlimitedCount : tasks[3];
  request.tasks_per_gpu = fields.get_or("NtasksPerTRES", 0U, read_job_count);
  const auto least = fields.get("ReqB:S:C:T", read_job_parts);
  request.cores_per_socket = least[2];
  request.threads_per_core = least[3];
  request.sockets_per_node = fields.get("Socks/Node", read_job_parts)[0];
  request.specialized_cores = fields.get("CoreSpec", read_job_parts)[0];
  request.temporary_disk = fields.get_or("MinTmpDiskNode", std::uint64_t{0}, read_mebibytes);
}

/// What the job itself asks for each GPU. A default of the site's is shown as a bare `gpu:8`.
std::uint64_t own_amount_per_gpu(const JobFields& fields, JobKey key) {
  if (!fields[key].starts_with("gres")) return 0;
  const std::vector<NamedCount> counts = fields.get(key, read_gres_counts);
  return counts.empty() ? 0 : counts.front().count;
}

void read_job_memory(const JobFields& fields, const Site& site, Request& request) {
  request.memory_per_gpu = own_amount_per_gpu(fields, "MemPerTres");
  if (!fields["MinMemoryCPU"].empty()) {
    request.memory = {Memory::Per::kCpu, fields.get("MinMemoryCPU", read_mebibytes)};
  } else if (!fields["MinMemoryNode"].empty()) {
    request.memory = {Memory::Per::kNode, fields.get("MinMemoryNode", read_mebibytes)};
  }
  // A job in several partitions shows the default of the one that was tried last.
  const bool is_a_default =
      request.partitions.size() > 1 && std::ranges::any_of(request.partitions, [&](PartitionId id) {
        return site.partitions[id].default_memory == request.memory;
      });
  const bool is_by_gpu =
      !fields["MemPerTres"].empty() && (request.memory.mib == 0 || request.memory_per_gpu > 0);
  // A DefMemPerGPU wipes the job's memory for its other partitions too, where none means all.
  const bool is_wiped = request.partitions.size() > 1 && request.memory_per_gpu == 0 &&
                        request.memory == Memory{Memory::Per::kNode, 0};
  if ((is_a_default || is_by_gpu) && !is_wiped) request.memory = {};
}

void read_job_devices(const JobFields& fields, TresCatalog& catalog, Request& request) {
  const auto gres = [&](JobKey key) {
    return as_tres_amounts(fields.get(key, read_gres_counts), catalog);
  };
  request.gres_per_node = gres("TresPerNode");
  add_gres_per_socket(gres("TresPerSocket"), request);
  request.gres_per_job = gres("TresPerJob");
  request.gres_per_task = gres("TresPerTask");
  request.licenses = as_tres_amounts(fields.get("Licenses", read_license_counts), catalog);
  if (!asks_for_devices(request)) return;
  request.cpus_per_gpu = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(own_amount_per_gpu(fields, "CpusPerTres"), kMaxProcs));
  // A job that the default applies to shows it.
  request.names_cpus_per_task = request.cpus_per_task > 1 && fields["CpusPerTres"].empty();
  request.names_cpus_per_task |=
      fields["TresPerTask"].starts_with("cpu") && fields["CpusPerTres"].empty();
  if (const auto bound = job_flag(fields, "GresEnforceBind")) {
    request.binding = *bound ? Binding::kEnforced : Binding::kDisabled;
  }
}

}  // namespace

/// scontrol joins a job's flags into one word, as in `GresEnforceBind=Yes,SpreadJob=Yes`, so only
/// the first is a field.
std::optional<bool> job_flag(const JobFields& fields, JobKey flag) {
  if (!fields[flag].empty()) return fields[flag].starts_with("Yes");
  const std::string word = fmt::format(",{}=", flag.name());
  for (const JobKey first : {JobKey("GresAllowTaskSharing"), JobKey("GresEnforceBind"),
                             JobKey("GresOneTaskPerSharing"), JobKey("KillOInInvalidDependent")}) {
    const std::size_t at = fields[first].find(word);
    if (at != std::string_view::npos)
      return fields[first].substr(at + word.size()).starts_with("Yes");
  }
  return std::nullopt;
}

Request read_job_request(const JobFields& fields, bool has_started, Site& site) {
  Request request;
  // Where TRES is not split in two, that of a started job is its allocation.
  if (fields.has("ReqTRES") || !has_started) {
    request.shown_tres = fields.get(fields.has("ReqTRES") ? JobKey("ReqTRES") : JobKey("TRES"),
                                    [&](auto text) { return read_tres_amounts(text, site.tres); });
  }
  read_job_place(fields, site, request);
  read_job_size(fields, has_started, site.nodes, request);
  if (node_count(request.required_nodes) > request.max_nodes)
    choose_among_named(site.nodes, request);
  read_job_layout(fields, request);
  read_job_memory(fields, site, request);
  read_job_devices(fields, site.tres, request);
  if (request.tasks_per_gpu > 0) count_gpus_by_tasks(site.tres, request);
  return request;
}

}  // namespace fairwarp
