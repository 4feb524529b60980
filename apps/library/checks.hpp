#pragma once

// What callers pass is checked once, with these, before anything changes. Each throws InputError.

#include <fairwarp.h>
#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <span>

#include "host/text/input_error.hpp"
#include "kernels/core/groups.hpp"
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

/// The same for checks that look ids up in large tables, and that threads can share. It calls
/// prefetch(record), and later check(record, place), which may be called twice.
template <class Records, class Prefetch, class Check>
void check_each(const char* name, const Records& records, Workers& workers, Prefetch prefetch,
                Check check) {
  std::atomic<bool> has_failed = false;
  for_each_group(workers, records.size(), [&](Positions group) {
    if (has_failed) return;
    for (const std::size_t i : group) prefetch(records[i]);
    try {
      for (const std::size_t i : group) check(records[i], i);
    } catch (const InputError&) {
      has_failed = true;
    }
  });
  if (!has_failed) return;
  // The message is that of the first bad record, whichever a thread came to.
  std::size_t place = 0;
  check_each(name, records, [&](const auto& record) { check(record, place++); });
}

}  // namespace fairwarp::library
