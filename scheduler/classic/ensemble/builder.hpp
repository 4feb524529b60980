#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/workload/workload.hpp"
#include "kernels/ensemble.hpp"
#include "scheduler/simulation/formula.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp::classic {

/// Whether a member can stand for a simulation of this workload under `fcfs` or `easy`.
inline bool fits_ensemble(const Workload& workload) {
  return workload.outages.empty();
}

/// How a member differs from the others over its workload.
struct MemberOptions {
  /// A formula, as the option `order` takes it, or empty.
  std::string order;
  bool backfills = true;
  /// The default is the site's.
  std::optional<std::uint32_t> nodes;
  /// It has only the jobs that arrive during this.
  Interval arrivals{Instant{}, kNever};
};

/// Adds members over one workload to an ensemble. They share its jobs, and the inputs that their
/// orders have in common. Jitter and drawn run times make another workload, with its own builder.
class EnsembleBuilder {
 public:
  /// The workload is that of a Simulation under `fcfs` or `easy`. Both outlive the builder. Of that
  /// simulation's scenario it reads the settings and the version, which bear on `fairshare`.
  EnsembleBuilder(const Workload& workload, Ensemble& ensemble, const Scenario& scenario = {});

  /// Throws InputError if the formula is wrong.
  void add_member(const MemberOptions& options);

 private:
  /// Returns the id of the first. Lines are shorter under an order with fairshare, so such members
  /// share another copy of the jobs.
  std::uint32_t jobs_for(const OrderTraits& order);
  std::uint32_t place_of_rules();
  /// Where the input's values begin.
  std::size_t input(const std::vector<FormulaTerm>& terms);

  const Workload& workload_;
  Ensemble& ensemble_;
  std::vector<Setting> settings_;
  std::string version_;
  /// Without fairshare, and with it.
  std::array<std::optional<std::uint32_t>, 2> firsts_;
  std::optional<std::uint32_t> rules_;
  absl::flat_hash_map<std::vector<FormulaTerm>, std::size_t> inputs_;
};

}  // namespace fairwarp::classic
