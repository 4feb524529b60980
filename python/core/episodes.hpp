#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/steered_ensemble.hpp"
#include "python/core/notices.hpp"

namespace fairwarp::python {

/// The simulations of a learning environment: a steered ensemble over windows of one workload.
class Episodes {
 public:
  /// Their observations then take 256 MiB.
  static constexpr std::uint32_t kMostMembers = 1U << 17;

  /// The rows of what move() returns. The last three are 0 until an episode is over.
  enum Row : std::uint8_t {
    kFirst,
    kNow,
    kWaiting,
    kFreeNodes,
    kWait,
    kSlowdown,
    kUtilization,
    kRows
  };
  static constexpr std::array<const char*, kRows> kRowNames{
      "first",      "now", "waiting", "free_nodes", "mean_wait_s", "mean_bounded_slowdown",
      "utilization"};

  /// The arguments are those of `fairwarp simulate`. Each episode has so many `jobs`, or all of
  /// them if that is 0 or the workload has fewer. Throws InputError.
  Episodes(std::span<const std::string> arguments, std::int64_t members, std::int64_t jobs);

  /// A member whose entry in `firsts` is not negative begins an episode with that job. Each other
  /// takes its choice, or the oldest job if it shows no such row. Returns kRows rows, with a column
  /// for each member.
  std::vector<double> move(std::span<const std::int64_t> choices,
                           std::span<const std::int64_t> firsts);

  const Ensemble& ensemble() const { return ensemble_; }
  const SteeredEnsemble& steered() const { return *steered_; }
  Notices& notices() { return notices_; }

 private:
  Notices notices_;
  Ensemble ensemble_;
  std::unique_ptr<SteeredEnsemble> steered_;
  /// Each holds the first job of its member's episode.
  std::vector<Move> moves_;
};

}  // namespace fairwarp::python
