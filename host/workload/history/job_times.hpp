#pragma once

#include <cstdint>

#include "host/formats/history/history_row.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// Whole seconds in four bytes, since every job of a history is held until the last is read.
using PackedSeconds = std::uint32_t;
inline constexpr PackedSeconds kUnknownSeconds = 0xffffffff;

/// All but `submit` may be kUnknownSeconds.
struct JobTimes {
  PackedSeconds submit;
  PackedSeconds eligible;
  PackedSeconds start;
  PackedSeconds end;
  PackedSeconds elapsed;
};

/// Reads the times of rows, and works out each of Start, End and Elapsed that a row lacks from the
/// others.
///
/// When clocks go back, an hour of local times comes twice. Such a time is taken as the first
/// unless that would put it before the job's previous event, contradict Elapsed, or submit the job
/// before the one numbered below it.
class JobTimesReader {
 public:
  explicit JobTimesReader(const LocalTime& clock) : clock_(clock) {}

  JobTimes read(const HistoryRow& row, std::int64_t number);

  /// The later instant at which the clocks showed the same, or else this one.
  PackedSeconds second_reading(PackedSeconds time) const;

 private:
  void settle_repeated_hour(JobTimes& times, std::int64_t number) const;

  LocalTime clock_;
  std::int64_t last_number_ = 0;
  PackedSeconds last_submit_ = 0;
};

}  // namespace fairwarp
