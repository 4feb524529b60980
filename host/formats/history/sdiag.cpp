#include "host/formats/history/sdiag.hpp"

#include <fmt/format.h>

#include "host/formats/slurm/values.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {

std::optional<BackfillPace> read_backfill_pace(const std::filesystem::path& file) {
  constexpr double kMicrosecondsPerSecond = 1e6;
  LineReader lines(file);
  BackfillPace pace;
  bool is_on_backfill = false;
  while (const auto whole = lines.next()) {
    const std::string line = lower_case(trimmed(*whole));
    // The main scheduler's figures come first, under the same names.
    is_on_backfill |= line.starts_with("backfilling stats");
    const std::size_t colon = line.find(':');
    if (!is_on_backfill || colon == std::string::npos) continue;
    const std::string_view name = std::string_view(line).substr(0, colon);
    const auto figure = [&](std::int64_t most) {
      try {
        return read_integer(trimmed(std::string_view(line).substr(colon + 1)), 0, most);
      } catch (const InputError& error) {
        lines.reject_line(fmt::format("{}: {}", excerpt(trimmed(*whole)), error.what()));
      }
    };
    const auto seconds = [&] {
      return static_cast<double>(figure(std::int64_t{1} << 50)) / kMicrosecondsPerSecond;
    };
    if (name == "mean cycle") pace.mean_cycle_s = seconds();
    if (name == "max cycle") pace.longest_cycle_s = seconds();
    if (name == "timeout (bf_max_time)") pace.timeouts = figure(kUnlimitedCount);
    if (name == "depth mean (try depth)") {
      pace.mean_jobs = static_cast<std::uint32_t>(figure(kUnlimitedCount));
    }
  }
  if (!is_on_backfill) lines.reject_file("has no Backfilling stats; save the output of `sdiag`");
  return pace.mean_cycle_s > 0 ? std::optional(pace) : std::nullopt;
}

}  // namespace fairwarp
