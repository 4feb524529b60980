#include "apps/cli/commands/calibrate.hpp"

#include <fmt/format.h>

#include <iostream>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

#include "apps/cli/bench_cases/priority_case.hpp"
#include "apps/cli/bench_cases/slot_cases.hpp"
#include "apps/cli/bench_cases/timing.hpp"
#include "kernels/gpu.hpp"

namespace fairwarp {
namespace {

constexpr unsigned kCalibrationRuns = 3;
/// Each size is half the next.
constexpr int kCalibrationHalvings = 8;

template <class MakeCase>
std::string calibrate(const char* variable, std::uint32_t largest, Execution execution,
                      MakeCase make_case) {
  std::string text = fmt::format("#{:>11} {:>12} {:>12}\n", "size", "cpu ms", "cuda ms");
  std::vector<Race> races;
  for (int halvings = kCalibrationHalvings; halvings >= 0; --halvings) {
    const std::uint32_t size = largest >> halvings;
    if (size < 16) continue;
    const auto time_on = [&](Backend backend) {
      execution.backend = backend;
      const auto bench_case = make_case(execution, size);
      const double seconds = median_of(time_runs(*bench_case, kCalibrationRuns));
      return std::pair(seconds, bench_case->digest());
    };
    const auto [gpu_s, gpu_digest] = time_on(Backend::kCuda);
    const auto [cpu_s, cpu_digest] = time_on(Backend::kCpu);
    if (gpu_digest != cpu_digest) {
      throw std::runtime_error(fmt::format(
          "the GPU's results differ from the CPU's at size {}; use --backend cpu", size));
    }
    races.push_back({size, cpu_s, gpu_s});
    text += fmt::format("#{:11} {:12.3f} {:12.3f}\n", size, 1e3 * cpu_s, 1e3 * gpu_s);
  }
  const std::optional<std::uint32_t> size = break_even(races);
  if (!size) text += "# The GPU lost at the largest size, so this keeps the work on the CPU.\n";
  return text + fmt::format("export {}={}\n", variable,
                            size.value_or(std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

std::optional<std::uint32_t> break_even(std::span<const Race> races) {
  std::optional<std::uint32_t> size;
  for (const Race& race : std::views::reverse(races)) {
    if (race.gpu_s >= race.cpu_s) break;
    size = race.size;
  }
  return size;
}

void run_calibrate(const CalibrateOptions& options) {
  const std::string priority =
      calibrate(cuda::kPriorityItemsVariable, options.largest, options.execution,
                [](const Execution& execution, std::uint32_t items) {
                  return make_priority_case(execution, items - items / 8, items / 8);
                });
  const std::string probe =
      calibrate(cuda::kProbeSizeVariable, options.largest / 64, options.execution,
                [](const Execution& execution, std::uint32_t size) {
                  return make_probe_case(execution, size, size);
                });
  std::cout << fmt::format(
      "# {}\n\n# A priority pass, by jobs plus associations\n{}\n"
      "# Probes, by jobs and as many nodes\n{}",
      cuda::device_name(), priority, probe);
}

}  // namespace fairwarp
