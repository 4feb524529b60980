#include "host/formats/slurm/queue/sbatch_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

std::uint32_t read_sbatch_count(std::string_view text) {
  return static_cast<std::uint32_t>(read_integer(text, 1, kMaxProcs));
}

std::uint32_t checked_cpus(std::uint64_t count) {
  if (count > kMaxProcs) throw InputError(fmt::format("a job has at most {} CPUs", kMaxProcs));
  return static_cast<std::uint32_t>(count);
}

std::vector<PartitionId> sbatch_partitions(std::string_view names, const Site& site) {
  std::vector<PartitionId> partitions;
  for (const std::string_view name : read_list(names)) {
    const auto partition = find_named(site.partitions, name);
    if (!partition)
      throw SbatchRefusal("Invalid partition name specified",
                          "the site has no partition " + excerpt(name));
    if (std::ranges::count(partitions, *partition) == 0) partitions.push_back(*partition);
  }
  if (!partitions.empty()) return partitions;
  const auto usual = std::ranges::find(site.partitions, true, &Partition::is_default);
  if (usual == site.partitions.end()) {
    throw SbatchRefusal("No partition specified or system default partition",
                        "the site has no default partition; name one with -p");
  }
  return {id_at<PartitionId>(usual - site.partitions.begin())};
}

NodeList sbatch_nodes(const SbatchWords& words, std::string_view option, const Nodes& nodes) {
  for (const auto& name : words.get_or(option, std::vector<std::string>(), expand_host_list)) {
    if (!nodes.find(name))
      throw SbatchRefusal("Invalid node name specified", "the site has no node " + excerpt(name));
  }
  return read_host_list(words[option], nodes);
}

/// `--gres`, or the `[type:]count` of `--gpus` and its like.
std::vector<NamedCount> sbatch_gres(const SbatchWords& words, std::string_view option) {
  const std::string_view prefix = option.starts_with("gpus") ? "gpu:" : "";
  return words.get_or(option, std::vector<NamedCount>(), [&](std::string_view text) {
    std::string items;
    for (const auto item : read_list(text)) items.append(prefix).append(item).push_back(',');
    return read_gres_counts(is_blank(text) ? text : items);
  });
}

std::vector<NamedCount> sbatch_licenses(const SbatchWords& words) {
  return words.get_or("licenses", std::vector<NamedCount>(), read_license_counts);
}

void check_sbatch_resources(const SbatchWords& words, const Site& site) {
  for (const std::string_view option :
       {"gres", "gpus-per-node", "gpus", "gpus-per-socket", "gpus-per-task", "tres-per-task"}) {
    for (const auto& [name, count] : sbatch_gres(words, option)) {
      if (!site.tres.find(name.substr(0, name.find(':')))) {
        throw SbatchRefusal("Invalid generic resource (gres) specification",
                            "no node has " + excerpt(name));
      }
    }
  }
  for (const auto& [name, count] : sbatch_licenses(words)) {
    const auto tres = site.tres.find(name);
    if (!tres || site.licenses[*tres] < count) {
      throw SbatchRefusal(
          "Invalid license specification",
          fmt::format("the site has {} of {}", tres ? site.licenses[*tres] : 0, excerpt(name)));
    }
  }
}

void read_sbatch_resources(const SbatchWords& words, TresCatalog& catalog, Request& request) {
  request.is_exclusive = words.has("exclusive") && words["exclusive"].empty();
  request.is_exclusive_to_user = same_word(words["exclusive"], "user");
  request.allows_oversubscription = words.has("oversubscribe");
  request.is_contiguous = words.has("contiguous");
  request.is_spread = words.has("spread-job");
  words.if_given("switches", [&](auto text) { read_switches(text, request); });
  request.segment_size = words.get_or("segment", 0U, read_sbatch_count);

  const auto gres = [&](std::string_view option) {
    return as_tres_amounts(sbatch_gres(words, option), catalog);
  };
  request.gres_per_node = gres("gres");
  for (const auto& [tres, count] : gres("gpus-per-node")) request.gres_per_node.at(tres) = count;
  request.gres_per_job = gres("gpus");
  request.gres_per_task = gres("tres-per-task");
  for (const auto& [tres, count] : gres("gpus-per-task")) request.gres_per_task.at(tres) = count;
  request.cpus_per_gpu = words.get_or("cpus-per-gpu", 0U, read_sbatch_count);
  request.memory_per_gpu = words.get_or("mem-per-gpu", std::uint64_t{0}, read_mebibytes);
  for (const std::string_view flag : read_list(words["gres-flags"])) {
    if (same_word(flag, "enforce-binding")) request.binding = Binding::kEnforced;
    if (same_word(flag, "disable-binding")) request.binding = Binding::kDisabled;
  }
  for (const auto& [name, count] : sbatch_licenses(words)) {
    request.licenses.at(catalog.add(name)) = count;
  }
  for (const auto& [option, per] :
       {std::pair("mem", Memory::Per::kNode), std::pair("mem-per-cpu", Memory::Per::kCpu)}) {
    if (words.has(option))
      request.memory = {per, words.get_or(option, std::uint64_t{0}, read_mebibytes)};
  }
}

/// Devices for the job and for each node give the number of nodes.
void count_nodes_by_devices(Request& request) {
  for (const auto& [tres, all] : request.gres_per_job) {
    const std::uint64_t each = request.gres_per_node[tres];
    if (all < request.min_nodes ||
        (each > 0 && (all / each < request.min_nodes || all / each > request.max_nodes))) {
      throw SbatchRefusal("Invalid generic resource (gres) specification",
                          "--gpus does not go with the number of nodes");
    }
    if (each == 0) continue;
    if (all % each != 0) throw InputError("--gpus is not a multiple of the GPUs for each node");
    request.min_nodes = request.max_nodes = checked_cpus(all / each);
  }
}

void read_sbatch_node_count(const SbatchWords& words, Request& request) {
  if (lists_node_counts(words["nodes"])) {
    words.if_given("nodes", [&](auto text) { read_node_counts(text, request); });
  } else if (words.has("nodes")) {
    const CountRange nodes = words.get_or("nodes", CountRange(), [](std::string_view text) {
      const CountRange range = read_count_range(text);
      if (range.least == 0 || (text.find('-') != std::string::npos && range.most < range.least)) {
        throw InputError("expected a count from 1 or a rising range, such as 4 or 2-8");
      }
      return range;
    });
    request.min_nodes = nodes.least;
    request.max_nodes = std::max(nodes.least, nodes.most);
  }
  count_nodes_by_devices(request);
}

void count_named_nodes(const Site& site, Request& request) {
  const std::uint32_t named = node_count(request.required_nodes);
  if (named <= request.max_nodes) {
    request.min_nodes = std::max(request.min_nodes, named);
    return;
  }
  // Since 23.02, a list that is longer than the job is one to choose from.
  if (!site.version.empty() && site.version < "23.02") {
    throw SbatchRefusal(fmt::format("invalid number of nodes (-N {}-{})", named, request.max_nodes),
                        "before 23.02, a job takes every node of --nodelist");
  }
  choose_among_named(site.nodes, request);
}

/// `-B sockets:cores:threads`, the options for each of those, and `--hint`.
void read_sbatch_layout(const SbatchWords& words, Request& request) {
  const std::array parts{&request.sockets_per_node, &request.cores_per_socket,
                         &request.threads_per_core};
  words.if_given("extra-node-info", [&](std::string_view text) {
    const std::vector<std::string_view> given = read_list(text, ':');
    if (given.size() > parts.size()) throw InputError("expected sockets:cores:threads");
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (given[i] != "*") *parts[i] = read_count_range(given[i]).least;
    }
  });
  for (const auto& [option, count] :
       {std::pair("sockets-per-node", parts[0]), std::pair("cores-per-socket", parts[1]),
        std::pair("threads-per-core", parts[2]),
        std::pair("ntasks-per-node", &request.tasks_per_node),
        std::pair("ntasks-per-socket", &request.tasks_per_socket),
        std::pair("ntasks-per-core", &request.tasks_per_core),
        std::pair("ntasks-per-gpu", &request.tasks_per_gpu)}) {
    *count = words.get_or(option, *count, read_sbatch_count);
  }
  request.temporary_disk = words.get_or("tmp", std::uint64_t{0}, read_mebibytes);
  words.if_given("hint", [&](std::string_view text) {
    for (const std::string_view hint : read_list(text)) {
      const std::size_t choice =
          read_choice(hint, {"multithread", "memory_bound", "nomultithread", "compute_bound"});
      if (choice == 0) request.tasks_per_core = kUnlimitedCount;
      if (choice == 1) request.cores_per_socket = 1;
      if (choice > 0) request.threads_per_core = 1;
    }
  });
}

/// The number of tasks, if an option fixes it.
std::optional<std::uint32_t> sbatch_task_count(const SbatchWords& words, const Request& request) {
  if (words.has("ntasks")) return words.get_or("ntasks", 1U, read_sbatch_count);
  if (request.tasks_per_node > 0) return std::nullopt;
  if (!request.gres_per_task.empty() && !request.gres_per_job.empty()) {
    return checked_cpus(std::max<std::uint64_t>(
        request.gres_per_job.begin()->value / request.gres_per_task.begin()->value,
        request.min_nodes));
  }
  // With a fixed number of nodes, each thread that is asked for has a task.
  const bool is_fixed =
      words.has("nodes") ? request.min_nodes == request.max_nodes : words.has("extra-node-info");
  if (!is_fixed ||
      request.sockets_per_node + request.cores_per_socket + request.threads_per_core == 0) {
    return std::nullopt;
  }
  std::uint32_t tasks = request.min_nodes;
  for (const std::uint32_t count :
       {request.sockets_per_node, request.cores_per_socket, request.threads_per_core}) {
    tasks = checked_cpus(std::uint64_t{tasks} * std::max(count, 1U));
  }
  return tasks;
}

/// The `cpu=4` of `--tres-per-task`, or 0.
std::uint32_t cpus_in_tres(std::string_view text) {
  for (const std::string_view item : read_list(text)) {
    if (item.starts_with("cpu=") || item.starts_with("cpu:"))
      return read_sbatch_count(item.substr(4));
  }
  return 0;
}

void read_sbatch_tasks(const SbatchWords& words, TresCatalog& catalog, Request& request) {
  read_sbatch_layout(words, request);
  add_gres_per_socket(as_tres_amounts(sbatch_gres(words, "gpus-per-socket"), catalog), request);
  const std::uint32_t per_task = words.get_or(
      "cpus-per-task", words.get_or("tres-per-task", 0U, cpus_in_tres), read_sbatch_count);
  request.cpus_per_task = std::max(per_task, 1U);
  const std::optional<std::uint32_t> fixed = sbatch_task_count(words, request);
  const std::uint32_t tasks = fixed.value_or(
      checked_cpus(std::uint64_t{request.min_nodes} * std::max(request.tasks_per_node, 1U)));
  // Only beside devices do these two make a difference.
  request.names_cpus_per_task = per_task > 0 && asks_for_devices(request);
  request.counts_tasks = fixed && asks_for_devices(request);
  if (words.has("ntasks")) {
    // No node is left without a task.
    request.min_nodes = std::min(request.min_nodes, tasks);
    request.max_nodes = std::min(request.max_nodes, tasks);
  }
  request.prefers_max_nodes =
      words.has("nodes") && request.max_nodes > request.min_nodes && !words.has("use-min-nodes");
  request.cpus = checked_cpus(std::uint64_t{tasks} * request.cpus_per_task);
  request.min_cpus_per_node =
      std::max(words.get_or("mincpus", 1U, read_sbatch_count),
               std::clamp(request.tasks_per_node, 1U, tasks) * request.cpus_per_task);
  if (request.tasks_per_gpu > 0) count_gpus_by_tasks(catalog, request);
}

}  // namespace

std::string missing_feature(const Nodes& nodes, std::string constraint) {
  std::ranges::replace_if(
      constraint,
      [](char letter) { return std::string_view("&|[]()!").find(letter) != std::string::npos; },
      ',');
  for (const std::string_view item : read_list(constraint)) {
    const std::string_view name = item.substr(0, item.find('*'));
    const auto has_it = [&](const NodeKind& kind) {
      return std::ranges::binary_search(kind.features, name);
    };
    if (!name.empty() && std::ranges::none_of(nodes.kinds, has_it)) return std::string(name);
  }
  return {};
}

void choose_among_named(const Nodes& nodes, Request& request) {
  NodeSet others = NodeSet::all(nodes.size());
  others.erase(request.required_nodes);
  others.insert(request.excluded_nodes);
  others.list_runs(request.excluded_nodes);
  request.required_nodes.clear();
}

void count_gpus_by_tasks(TresCatalog& catalog, Request& request) {
  const TresId gpu = catalog.add("gres/gpu");
  const auto gpus_in = [&](const TresAmounts& amounts) {
    std::uint64_t count = 0;
    for (const auto& [tres, each] : amounts) {
      if (catalog.untyped(tres) == gpu) count += std::min<std::uint64_t>(each, kMaxProcs);
    }
    return checked_cpus(count);
  };
  const std::uint32_t gpus = checked_cpus(
      std::max<std::uint64_t>(gpus_in(request.gres_per_job),
                              std::uint64_t{gpus_in(request.gres_per_node)} * request.min_nodes));
  request.counts_tasks = true;
  if (gpus > 0) {
    const std::uint32_t tasks = checked_cpus(std::uint64_t{gpus} * request.tasks_per_gpu);
    request.cpus = checked_cpus(std::uint64_t{tasks} * request.cpus_per_task);
  } else {
    request.gres_per_job.at(gpu) =
        std::max(request.cpus / request.cpus_per_task / request.tasks_per_gpu, 1U);
  }
}

Request make_sbatch_size(const SbatchWords& words, TresCatalog& catalog) {
  Request request;
  read_sbatch_resources(words, catalog, request);
  read_sbatch_node_count(words, request);
  read_sbatch_tasks(words, catalog, request);
  return request;
}

Request make_sbatch_request(const SbatchWords& words, Site& site) {
  Request request;
  request.partitions = sbatch_partitions(words["partition"], site);
  if (words.has("reservation")) {
    request.reservation = find_named(site.reservations, words["reservation"]);
    if (!request.reservation)
      throw SbatchRefusal("Requested reservation is invalid",
                          "the site has no reservation " + excerpt(words["reservation"]));
  }
  request.required_nodes = sbatch_nodes(words, "nodelist", site.nodes);
  request.excluded_nodes = sbatch_nodes(words, "exclude", site.nodes);
  request.features = words["constraint"];
  request.preferred_features = words["prefer"];
  for (const std::string* const constraint : {&request.features, &request.preferred_features}) {
    if (const std::string name = missing_feature(site.nodes, *constraint); !name.empty()) {
      throw SbatchRefusal("Invalid feature specification",
                          "no node has the feature " + excerpt(name));
    }
  }
  check_sbatch_resources(words, site);

  read_sbatch_resources(words, site.tres, request);
  read_sbatch_node_count(words, request);
  count_named_nodes(site, request);
  read_sbatch_tasks(words, site.tres, request);
  const std::uint64_t most_tasks = std::uint64_t{request.max_nodes} * request.tasks_per_node;
  if (most_tasks > 0 && request.cpus / request.cpus_per_task > most_tasks) {
    throw SbatchRefusal("Requested node configuration is not available",
                        "--ntasks is more than --nodes times --ntasks-per-node");
  }
  if (request.has_gpus_per_socket && request.sockets_per_node == 0) {
    throw SbatchRefusal("Invalid generic resource (gres) specification",
                        "--gpus-per-socket needs --sockets-per-node");
  }
  if (words.has("core-spec") && same_word(site.setting("AllowSpecResourcesUsage"), "yes")) {
    request.specialized_cores = words.get_or("core-spec", 0U, read_job_count);
    request.is_exclusive = true;
  }
  return request;
}

}  // namespace fairwarp
