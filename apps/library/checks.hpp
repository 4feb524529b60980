#pragma once

// What callers pass is checked once, with these, before anything changes. Each throws InputError.

#include <fairwarp.h>
#include <fmt/format.h>

#include <cstdint>
#include <span>

#include "host/text/input_error.hpp"
#include "kernels/core/types.hpp"
#include "scheduler/slurm/site/node_keys.hpp"

namespace fairwarp::library {

inline constexpr std::int64_t kLatestTime = std::int64_t{1} << 40;

template <class T>
T checked(const char* field, T value, std::type_identity_t<T> least, std::type_identity_t<T> most) {
  // A NaN fails too.
  if (value >= least && value <= most) return value;
  throw InputError(fmt::format("{} is {}; expected {} to {}", field, value, least, most));
}

inline Instant checked_time(const char* field, std::int64_t time) {
  return at_second(checked(field, time, 0, kLatestTime));
}

template <class T>
std::span<T> checked_array(const char* name, T* first, std::size_t count) {
  if (first == nullptr && count > 0) throw InputError(fmt::format("{} is NULL", name));
  return {first, count};
}

/// FAIRWARP_NEVER is kNever.
inline Instant checked_time_or_never(const char* field, std::int64_t time) {
  return time == FAIRWARP_NEVER ? kNever : checked_time(field, time);
}

inline std::int64_t seconds_or_never(Instant time) {
  return time == kNever ? FAIRWARP_NEVER : epoch_seconds(time);
}

inline bool checked_flag(const char* field, std::uint64_t value) {
  return checked(field, value, 0, 1) != 0;
}

/// None runs backwards.
slurm::KeyRanges checked_ranges(const fairwarp_range* first, std::size_t count);

/// Distinct positions below `partitions`.
void check_partitions(const std::uint32_t* first, std::size_t count, std::size_t partitions);

/// Calls check(record) for each, and puts the place of one that fails before its message.
template <class Records, class Check>
void check_each(const char* name, const Records& records, Check check) {
  for (std::size_t i = 0; i < records.size(); ++i) {
    try {
      check(records[i]);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}[{}]: {}", name, i, error.what()));
    }
  }
}

/// The same, with prefetch(record) a little earlier, for checks that look ids up in a large table.
template <class Records, class Prefetch, class Check>
void check_each(const char* name, const Records& records, Prefetch prefetch, Check check) {
  constexpr std::size_t kRecordsAhead = 16;
  std::size_t ahead = kRecordsAhead;
  check_each(name, records, [&](const auto& record) {
    if (ahead < records.size()) prefetch(records[ahead++]);
    check(record);
  });
}

}  // namespace fairwarp::library
