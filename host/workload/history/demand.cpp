#include "host/workload/history/demand.hpp"

#include <fmt/format.h>

#include <algorithm>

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

ShownAmounts read_shown_amounts(const HistoryRow& row, bool has_run, TresCatalog& catalog) {
  using enum HistoryField;
  ShownAmounts shown{read_amounts(row, kReqTres, kReqCpus, kReqNodes, catalog),
                     read_amounts(row, kAllocTres, kCpus, kNodes, catalog)};
  // A job may have been given a type of device that it did not ask for.
  const bool lists_devices = !is_unknown_value(row[kReqTres]);
  for (const auto& [tres, count] : shown.held) {
    const bool is_device = catalog.is_gres(tres) && catalog.untyped(tres) == tres;
    const bool stands_in = tres == kCpuTres || tres == kNodeTres || (is_device && !lists_devices);
    if (stands_in && shown.asked[tres] == 0) shown.asked.at(tres) = count;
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
  const Memory::Per per = text.ends_with('c') ? kCpu : (text.ends_with('n') ? kNode : kUnset);
  return {per, read_mebibytes(text.substr(0, text.size() - (per == kUnset ? 0 : 1)))};
}

Memory shown_memory(const HistoryRow& row, const ShownAmounts& shown, const Request& request) {
  const Memory column = row.get(HistoryField::kReqMem, read_requested_memory);
  if (column.per != Memory::Per::kUnset) return column;
  const std::uint64_t total = shown.asked[kMemoryTres] > 0 ? shown.asked[kMemoryTres] : column.mib;
  if (total == 0) return {};
  // Memory that grew with the CPUs given, or did not with the nodes, was asked for each CPU.
  const std::uint64_t each = total / request.cpus;
  const bool was_given_more =
      shown.held[kCpuTres] > request.cpus || shown.held[kNodeTres] > request.min_nodes;
  if (was_given_more && each > 0 && shown.held[kMemoryTres] / each == shown.held[kCpuTres]) {
    return {Memory::Per::kCpu, each};
  }
  return {Memory::Per::kNode, std::max<std::uint64_t>(total / request.min_nodes, 1)};
}

void apply_shown_devices(const TresAmounts& asked, const TresCatalog& catalog, Request& request) {
  for (auto [tres, count] : asked) {
    if (!catalog.is_gres(tres)) continue;
    // A typed device is listed a second time without its type.
    for (const auto& [other, typed] : asked) {
      if (other != tres && catalog.untyped(other) == tres) count -= std::min(count, typed);
    }
    if (count == 0) continue;
    if (request.min_nodes == request.max_nodes && count % request.min_nodes == 0) {
      request.gres_per_node.at(tres) = count / request.min_nodes;
    } else {
      request.gres_per_job.at(tres) = count;
    }
  }
}

void apply_shown_resources(const HistoryRow& row, const ShownAmounts& shown, TresCatalog& catalog,
                           Request& request) {
  if (request.memory.per == Memory::Per::kUnset && request.memory_per_gpu == 0) {
    request.memory = shown_memory(row, shown, request);
  }
  if (!asks_for_devices(request) && !is_unknown_value(row[HistoryField::kReqGres])) {
    request.gres_per_node =
        as_tres_amounts(row.get(HistoryField::kReqGres, read_gres_counts), catalog);
  }
  if (!asks_for_devices(request)) {
    apply_shown_devices(shown.asked, catalog, request);
    // A job that asked for CPUs of its own, or held no more than it asked for, had no DefCpuPerGPU.
    const std::uint64_t held = shown.held[kCpuTres];
    request.names_cpus_per_task = asks_for_devices(request) && (request.cpus > request.min_nodes ||
                                                                (held > 0 && held <= request.cpus));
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
  const ShownAmounts shown = read_shown_amounts(row, has_run, catalog);
  apply_shown_size(shown, options, demand.size);
  apply_shown_resources(row, shown, catalog, demand.size);
  demand.size.features = known_text(row[kConstraints]);
  // `capture` saves a bar inside a value as a blank.
  std::ranges::replace(demand.size.features, ' ', '|');
  demand.held_cpus = static_cast<std::uint32_t>(shown.held[kCpuTres]);
  demand.held_nodes = static_cast<std::uint32_t>(shown.held[kNodeTres]);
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
