#include "host/workload/history/job_times.hpp"

#include <algorithm>

#include "host/formats/history/sacct_values.hpp"

namespace fairwarp {
namespace {

/// No time zone sets its clocks back by more than this.
constexpr std::int64_t kLongestClockChange = 2 * 3'600L;
/// Jobs are numbered in order of submission, give or take so many seconds.
constexpr std::int64_t kSubmitDisorder = 60;

bool is_known(PackedSeconds seconds) {
  return seconds != kUnknownSeconds;
}

PackedSeconds packed_sum(PackedSeconds time, PackedSeconds duration) {
  return static_cast<PackedSeconds>(
      std::min<std::uint64_t>(std::uint64_t{time} + duration, kUnknownSeconds));
}

PackedSeconds packed_duration(const HistoryRow& row, HistoryField field) {
  if (is_unknown_value(row[field])) return kUnknownSeconds;
  return static_cast<PackedSeconds>(
      row.get(field, [](auto text) { return read_sacct_duration(text, Duration{1}); }).count());
}

}  // namespace

PackedSeconds JobTimesReader::second_reading(PackedSeconds time) const {
  const absl::TimeZone& zone = clock_.zone();
  return static_cast<PackedSeconds>(
      absl::ToUnixSeconds(zone.At(zone.At(absl::FromUnixSeconds(time)).cs).post));
}

void JobTimesReader::settle_repeated_hour(JobTimes& times, std::int64_t number) const {
  const auto put_after = [&](PackedSeconds& time, std::int64_t earlier) {
    if (time < earlier && time + kLongestClockChange >= earlier) time = second_reading(time);
  };
  const PackedSeconds first_reading = times.submit;
  if (number >= last_number_) put_after(times.submit, last_submit_ - kSubmitDisorder);
  if (times.submit != first_reading && is_known(times.start) &&
      second_reading(times.start) < times.submit) {
    times.submit = first_reading;
  }
  if (is_known(times.eligible)) put_after(times.eligible, times.submit);
  const PackedSeconds released = is_known(times.eligible) ? times.eligible : times.submit;
  if (is_known(times.start)) put_after(times.start, released);
  if (!is_known(times.end)) return;
  put_after(times.end, is_known(times.start) ? times.start : times.submit);
  if (!is_known(times.start) || !is_known(times.elapsed)) return;
  put_after(times.end, std::int64_t{times.start} + times.elapsed);
  if (packed_sum(times.start, times.elapsed) < times.end &&
      packed_sum(second_reading(times.start), times.elapsed) == times.end) {
    times.start = second_reading(times.start);
  }
}

JobTimes JobTimesReader::read(const HistoryRow& row, std::int64_t number) {
  using enum HistoryField;
  const auto time = [&](HistoryField field) {
    if (is_unknown_value(row[field])) return kUnknownSeconds;
    return static_cast<PackedSeconds>(
        epoch_seconds(row.get(field, [&](auto text) { return read_sacct_time(text, clock_); })));
  };
  JobTimes times{.submit = time(kSubmit),
                 .start = time(kStart),
                 .end = time(kEnd),
                 .elapsed = packed_duration(row, kElapsed)};
  if (!is_known(times.submit)) return times;
  times.eligible = row[kEligible] == row[kSubmit] ? times.submit : time(kEligible);
  // Epoch seconds, and times with an offset, are never ambiguous.
  const std::string_view stamp = row[kSubmit];
  if (stamp.size() <= std::size("2026-03-29T14:05:00") - 1 && stamp.find(':') != stamp.npos) {
    settle_repeated_hour(times, number);
  }
  last_number_ = number;
  last_submit_ = times.submit;

  if (!is_known(times.start)) times.start = packed_sum(times.submit, packed_duration(row, kWait));
  if (row[kStart].empty() && !is_known(times.start) && is_known(times.end) &&
      times.elapsed <= times.end) {
    times.start = times.end - times.elapsed;
  }
  if (row[kEnd].empty()) times.end = packed_sum(times.start, times.elapsed);
  if (!is_known(times.elapsed) && is_known(times.start) && is_known(times.end)) {
    times.elapsed = std::max(times.end, times.start) - times.start;
  }
  return times;
}

}  // namespace fairwarp
