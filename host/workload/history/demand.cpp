#include "host/workload/history/demand.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "host/formats/history/sacct_values.hpp"
#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/queue/sbatch_request.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/tables/spreadsheet_values.hpp"

namespace fairwarp {
namespace {

std::string_view known_text(std::string_view text) {
  return is_blank(text) ? std::string_view() : text;
}

std::uint64_t read_shown_count(std::string_view text) {
  return read_amount(text, kCpuTres);
}

/// A list of resources. The count in a column of its own serves where the list has none.
TresAmounts read_amounts(const HistoryRow& row, HistoryField list, HistoryField cpus,
                         HistoryField nodes, TresCatalog& catalog) {
  TresAmounts amounts = row.get(list, [&](std::string_view text) {
    return read_tres_amounts(is_unknown_value(text) ? "" : text, catalog);
  });
  for (const auto& [tres, field] : {std::pair(kCpuTres, cpus), std::pair(kNodeTres, nodes)}) {
    const bool is_listed = amounts[tres] > 0;
    if (!is_listed && !is_unknown_value(row[field])) {
      amounts.at(tres) = row.get(field, read_figure<read_shown_count>);
    }
    if (amounts[tres] > kMaxProcs) {
      row.reject(is_listed ? list : field, fmt::format("expected at most {}", kMaxProcs));
    }
  }
  return amounts;
}

/// What a row's own columns say.
struct ShownAmounts {
  TresAmounts asked;
  /// Empty if the job did not run.
  TresAmounts held;
};

/// An exclusive job holds all the devices of its nodes, whether or not it needs any.
ShownAmounts read_shown_amounts(const HistoryRow& row, bool has_run, bool is_exclusive,
                                TresCatalog& catalog) {
  using enum HistoryField;
  ShownAmounts shown{read_amounts(row, kReqTres, kReqCpus, kReqNodes, catalog),
                     read_amounts(row, kAllocTres, kCpus, kNodes, catalog)};
  // A job may have been given a type of device that it did not ask for.
  const TresAmounts listed = shown.asked;
  const auto is_asked = [&](TresId untyped) {
    return std::ranges::any_of(listed, [&](const auto& each) {
      return each.value > 0 && catalog.untyped(each.tres) == untyped;
    });
  };
  for (const auto& [tres, count] : shown.held) {
    const bool is_device = catalog.is_gres(tres) && catalog.untyped(tres) == tres;
    const bool stands_in = tres == kCpuTres || tres == kNodeTres || (is_device && !is_exclusive);
    if (stands_in && !is_asked(tres)) shown.asked.at(tres) = count;
  }
  if (!is_unknown_value(row[kReqGpus])) {
    const auto gpus = row.get(kReqGpus, read_figure<read_shown_count>);
    if (gpus > 0) shown.asked.at(catalog.add("gres/gpu")) = gpus;
  }
  if (!has_run) shown.held.clear();
  return shown;
}

void apply_shown_size(const ShownAmounts& shown, const SbatchWords& options, Request& request) {
  const auto cpus = static_cast<std::uint32_t>(shown.asked[kCpuTres]);
  const auto nodes = static_cast<std::uint32_t>(shown.asked[kNodeTres]);
  const auto held_nodes = static_cast<std::uint32_t>(shown.held[kNodeTres]);
  // `-n` without `-N` leaves the number of nodes to the scheduler.
  const bool counts_tasks = options.has("ntasks") && cpus == request.cpus;
  if (!options.has("nodes") && nodes > 0) {
    request.min_nodes = nodes;
    const bool is_open = held_nodes > nodes || counts_tasks || (held_nodes == 0 && nodes == 1);
    request.max_nodes = is_open ? kUnlimitedCount : nodes;
  } else if (held_nodes > request.max_nodes) {
    request.min_nodes = request.max_nodes = held_nodes;
  }
  // The CPUs that go with GPUs are in the total, but are no tasks.
  if (cpus > 0 && cpus != request.cpus && request.cpus_per_gpu == 0) {
    // The script added to the command line, or Slurm rounded it up.
    if (cpus % request.cpus_per_task != 0) request.cpus_per_task = 1;
    const std::uint64_t per_node = std::uint64_t{request.tasks_per_node} * request.cpus_per_task;
    if (per_node * request.max_nodes < cpus) request.tasks_per_node = 0;
    request.min_cpus_per_node = std::min(request.min_cpus_per_node, cpus / request.min_nodes);
    request.cpus = cpus;
  }
  request.cpus = std::max(request.cpus, request.min_nodes);
  request.min_cpus_per_node = std::max(request.min_cpus_per_node, 1U);
}

/// Before 21.08 the figure ends in `c` for each CPU or `n` for each node. Since then it is the
/// job's total, and `per` is left unset.
Memory read_requested_memory(std::string_view text) {
  using enum Memory::Per;
  if (is_unknown_value(text) || text.ends_with('?')) return {};
  // The database marks memory for each CPU with its top bit, which a sacct of another width prints.
  std::uint64_t figure = 0;
  std::from_chars(text.data(), text.data() + text.size(), figure);
  for (const std::uint64_t flag : {std::uint64_t{1} << 63, std::uint64_t{1} << 31}) {
    if (figure >= flag && figure - flag < flag / 2 && text.find('M') != std::string_view::npos) {
      return {kCpu, figure - flag};
    }
  }
  const Memory::Per per = text.ends_with('c') ? kCpu : (text.ends_with('n') ? kNode : kUnset);
  return {per, read_mebibytes(text.substr(0, text.size() - (per == kUnset ? 0 : 1)))};
}

/// sacct rounds a figure to two decimals of its unit.
bool is_about(std::uint64_t figure, std::uint64_t other) {
  return 100 * (std::max(figure, other) - std::min(figure, other)) <= other;
}

/// What the job asked for, as the columns have it.
Memory asked_memory(const HistoryRow& row, const ShownAmounts& shown, const Request& request) {
  using enum Memory::Per;
  const Memory column = row.get(HistoryField::kReqMem, read_requested_memory);
  const std::uint64_t listed = shown.asked[kMemoryTres];
  if (column.per != kUnset) {
    const std::uint64_t count = column.per == kCpu ? request.cpus : request.min_nodes;
    const bool is_rounded = listed % count == 0 && is_about(column.mib * count, listed);
    return {column.per, is_rounded ? listed / count : column.mib};
  }
  const std::uint64_t total = listed > 0 ? listed : column.mib;
  if (total == 0) return {};
  // Memory that grew with the CPUs given, or did not with the nodes, was asked for each CPU.
  const std::uint64_t each = total / request.cpus;
  const bool was_given_more =
      shown.held[kCpuTres] > request.cpus || shown.held[kNodeTres] > request.min_nodes;
  if (was_given_more && each > 0 && shown.held[kMemoryTres] / each == shown.held[kCpuTres]) {
    return {kCpu, each};
  }
  return {kNode, std::max<std::uint64_t>(total / request.min_nodes, 1)};
}

/// Where the request does not explain the allocation, as under DefMemPerGPU, that counts.
void apply_shown_memory(const HistoryRow& row, const ShownAmounts& shown,
                        const TresCatalog& catalog, Request& request) {
  using enum Memory::Per;
  const Memory asked = request.memory = asked_memory(row, shown, request);
  const std::uint64_t held = shown.held[kMemoryTres];
  const std::uint64_t nodes = std::max<std::uint64_t>(shown.held[kNodeTres], 1);
  const std::uint64_t count = asked.per == kCpu ? shown.held[kCpuTres] : nodes;
  // Some old releases list the figure for one CPU or node as the total.
  const bool is_explained = is_about(asked.mib * count, held) || is_about(asked.mib, held);
  if (held == 0 || is_explained || asked == Memory{kNode, 0}) return;
  const std::optional<TresId> gpu = catalog.find("gres/gpu");
  const std::uint64_t gpus = gpu ? shown.held[*gpu] : 0;
  if (gpu && gpus > 0 &&
      gpus == count_devices(request, *gpu, static_cast<std::uint32_t>(nodes), catalog)) {
    request.memory = {};
    request.memory_per_gpu = std::max<std::uint64_t>(held / gpus, 1);
  } else {
    request.memory = {kNode, std::max<std::uint64_t>(held / nodes, 1)};
  }
}

void apply_shown_devices(const ShownAmounts& shown, const TresCatalog& catalog, Request& request) {
  const TresAmounts& asked = shown.asked;
  for (auto [tres, count] : asked) {
    if (!catalog.is_gres(tres)) continue;
    // A typed device is listed a second time without its type.
    for (const auto& [other, typed] : asked) {
      if (other != tres && catalog.untyped(other) == tres) count -= std::min(count, typed);
    }
    if (count == 0) continue;
    // Devices that grew with the nodes given were asked for each node.
    const bool has_grown =
        shown.held[kNodeTres] > request.min_nodes &&
        shown.held[catalog.untyped(tres)] * request.min_nodes == count * shown.held[kNodeTres];
    if ((request.min_nodes == request.max_nodes || has_grown) && count % request.min_nodes == 0) {
      request.gres_per_node.at(tres) = count / request.min_nodes;
    } else {
      request.gres_per_job.at(tres) = count;
    }
  }
}

void apply_shown_resources(const HistoryRow& row, const ShownAmounts& shown, TresCatalog& catalog,
                           Request& request) {
  if (!asks_for_devices(request) && !is_unknown_value(row[HistoryField::kReqGres])) {
    request.gres_per_node =
        as_tres_amounts(row.get(HistoryField::kReqGres, read_gres_counts), catalog);
  }
  if (!asks_for_devices(request)) {
    apply_shown_devices(shown, catalog, request);
    // A job that asked for CPUs of its own, or held no more than it asked for, had no DefCpuPerGPU.
    const std::uint64_t held = shown.held[kCpuTres];
    request.names_cpus_per_task = asks_for_devices(request) && (request.cpus > request.min_nodes ||
                                                                (held > 0 && held <= request.cpus));
  }
  if (request.memory.per == Memory::Per::kUnset && request.memory_per_gpu == 0) {
    apply_shown_memory(row, shown, catalog, request);
  }
  for (const auto& [tres, count] : shown.asked) {
    if (catalog.is_license(tres)) request.licenses.at(tres) = count;
  }
}

}  // namespace

Demand read_demand(const HistoryRow& row, bool has_run, const SbatchWords& options,
                   TresCatalog& catalog) {
  using enum HistoryField;
  Demand demand{.partition = std::string(known_text(row[kPartition])),
                .named_partitions = std::string(options["partition"]),
                .qos = std::string(known_text(row[kQos])),
                .reservation = std::string(known_text(row[kReservation])),
                .required_nodes = std::string(options["nodelist"]),
                .excluded_nodes = std::string(options["exclude"])};
  try {
    demand.size = make_sbatch_size(options, catalog);
  } catch (const InputError&) {
    if (row.is_planned) throw;
    return read_demand(row, has_run, {}, catalog);
  }
  const ShownAmounts shown = read_shown_amounts(row, has_run, demand.size.is_exclusive, catalog);
  apply_shown_size(shown, options, demand.size);
  apply_shown_resources(row, shown, catalog, demand.size);
  demand.size.features = known_text(row[kConstraints]);
  // `capture` saves a bar inside a value as a blank.
  std::ranges::replace(demand.size.features, ' ', '|');
  demand.held_cpus = static_cast<std::uint32_t>(shown.held[kCpuTres]);
  demand.held_nodes = static_cast<std::uint32_t>(shown.held[kNodeTres]);
  demand.counts_cpus =
      row.is_planned || shown.asked[kCpuTres] > 0 || demand.size.cpus > demand.size.min_nodes;
  return demand;
}

std::uint64_t count_devices(const Request& request, TresId untyped, std::uint32_t nodes,
                            const TresCatalog& catalog) {
  const auto in = [&](const TresAmounts& amounts) {
    std::uint64_t sum = 0;
    for (const auto& [tres, count] : amounts) {
      if (catalog.untyped(tres) == untyped) sum += std::min<std::uint64_t>(count, kMaxNodes);
    }
    return sum;
  };
  return std::max({in(request.gres_per_job), in(request.gres_per_node) * nodes,
                   in(request.gres_per_task) * (request.cpus / request.cpus_per_task)});
}

}  // namespace fairwarp
