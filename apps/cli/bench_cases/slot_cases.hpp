#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "apps/cli/bench_cases/bench_case.hpp"
#include "kernels/slot_search.hpp"

namespace fairwarp {

/// The seeded input of a backfill cycle.
struct BenchCycle {
  static constexpr Duration kGrid{60};
  static constexpr Instant kNow = round_down(at_second(1'700'000'000), kGrid);

  BenchCycle(std::size_t jobs, std::uint32_t nodes);

  /// Jobs like the waiting ones, each at a random point of its limit.
  std::vector<BusyRun> running;
  std::vector<SlotRequest> waiting;
};

class BackfillCase : public BenchCase {
 public:
  /// How many jobs the last run found a slot for. An overfull window makes the rest almost free.
  virtual std::size_t reserved() const = 0;
};

/// One backfill cycle: a map of the running jobs is built, and every waiting job is planned on the
/// lowest-numbered nodes. 95% of the nodes are busy, times lie on a 60 s grid, and the window is 7
/// days. A job asks for (nodes / 4)^(u^12) nodes, for uniform u, and its limit is log-uniform from
/// 10 minutes to 24 hours.
std::unique_ptr<BackfillCase> make_backfill_case(const Execution& execution, std::size_t jobs,
                                                 std::uint32_t nodes);

/// The earliest start of each such job on its own, in the map that a cycle of 1,000 jobs leaves.
/// Each job has one of 64 masks, which hold from 50% to 100% of the nodes, chosen one by one.
std::unique_ptr<BenchCase> make_probe_case(const Execution& execution, std::size_t jobs,
                                           std::uint32_t nodes);

}  // namespace fairwarp
