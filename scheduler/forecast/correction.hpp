#pragma once

// Plays know nothing of a site's unwritten rules, or of what its users will do next. So their
// starts are corrected by how far off they were for the most similar jobs of the past.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/forecast/plays.hpp"

namespace fairwarp::forecast {

/// A waiting job at one moment, and what the plays made of it. A *level* is log(wait + 10 min), so
/// that an error counts by its ratio, and seconds do not count.
struct Prospect {
  Instant at;
  /// Its wait counts from here: that moment, or when it becomes eligible.
  Instant from;
  Person person;
  PartitionId partition;
  QosId qos;
  /// Of each play that started it, and their mean. It has at least one.
  std::vector<float> levels;
  float level = 0;
  /// Weighted, so that the sum of their differences is how unlike two prospects are.
  std::array<float, 10> traits{};
};

/// Of each awaited job. It has no `levels` if no play started it.
std::vector<Prospect> prospects_of(const Past& past, const Player& player,
                                   std::span<const JobId> awaited, std::span<const Play> plays);

/// A prospect of the past, and what became of the job.
struct Precedent : Prospect {
  /// Or kNever.
  Instant start;
  /// If it did not start, it is known to have waited until then.
  Instant waited_until;
  Instant by_limits;
};

/// One start in ten comes before the first, half before the second, and one in ten after the third.
struct StartRange {
  Instant early = kNever;
  Instant likely = kNever;
  Instant late = kNever;

  bool operator==(const StartRange&) const = default;
};

/// It uses only what was known of the precedents at the prospect's moment. With none, the range is
/// that of the plays.
StartRange corrected_range(const Prospect& prospect, std::span<const Precedent> precedents);

/// The range with its ends so many times as far from the likely start, by their levels since
/// `from`.
StartRange widened(StartRange range, Instant from, double factor);

/// How good the forecasts of the past were, each corrected only by those before it.
struct TrackRecord {
  std::uint32_t forecasts = 0;
  /// The part of the starts that came within the range, or within kGrace of it.
  double in_range = 0;
  /// Of the likely start, and of the start by limits.
  Duration median_error{0};
  Duration mean_error{0};
  Duration median_error_by_limits{0};
  Duration mean_error_by_limits{0};
  /// Above 1 if the ranges held too few: by how much they had to be widened to hold eight in ten.
  double widening = 1;

  /// A scheduler's own delay.
  static constexpr Duration kGrace = std::chrono::minutes{2};
};

/// Over an even sample of the later half of the precedents whose job has started.
TrackRecord track_record_of(std::span<const Precedent> precedents);

}  // namespace fairwarp::forecast
