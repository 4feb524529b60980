#pragma once

#include <cstdint>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"
#include "apps/cli/inputs/open_workload.hpp"
#include "apps/cli/output/table.hpp"
#include "kernels/backend.hpp"

namespace fairwarp {

struct BenchOptions {
  enum class Pass { kPriority, kLibrary, kPlan, kBackfill, kProbe, kEnsemble };

  Pass pass = Pass::kPriority;
  std::uint32_t jobs = 10'000;
  std::uint32_t associations = 10'000;
  std::uint32_t nodes = 10'000;
  /// An ensemble has these in place of the sizes above.
  WorkloadOptions workload;
  std::uint32_t simulations = 100;
  unsigned runs = 5;
  std::vector<Backend> backends{Backend::kAuto};
  /// Its back end is replaced by each of `backends` in turn.
  Execution execution;
  TableFormat format = TableFormat::kText;

  /// If not, it has nodes.
  bool has_tree() const { return pass == Pass::kPriority || pass == Pass::kLibrary; }
};

void run_bench(const BenchOptions& options);
void run_site_bench(const SiteOptions& options, unsigned runs);

}  // namespace fairwarp
