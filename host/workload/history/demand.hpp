#pragma once

#include <cstdint>
#include <string>

#include "host/formats/history/history_row.hpp"
#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "host/jobs/request.hpp"

namespace fairwarp {

/// What a job of a history asked for and held, before any name is looked up in a site. Many jobs
/// share one.
struct Demand {
  /// Where it ran, or all that it named if it did not.
  std::string partition;
  /// All that its command line named.
  std::string named_partitions;
  std::string qos;
  std::string reservation;
  std::string required_nodes;
  std::string excluded_nodes;
  /// All but the above.
  Request size;
  /// 0 if it did not run, or the history does not say.
  std::uint32_t held_cpus = 0;
  std::uint32_t held_nodes = 0;
  /// Whether a column or an option gave its CPUs. If not, it has one on each node.
  bool counts_cpus = true;
};

/// The columns come first, and the command line's `options` fill in what they lack. If those are
/// not well formed they are left out, unless the row is a planned one. Adds new names to the
/// catalog.
Demand read_demand(const HistoryRow& row, bool has_run, const SbatchWords& options,
                   TresCatalog& catalog);

/// The devices of one kind, with or without a type, that a request comes to on `nodes` nodes.
std::uint64_t count_devices(const Request& request, TresId untyped, std::uint32_t nodes,
                            const TresCatalog& catalog);

}  // namespace fairwarp
