// The queue order is a stable radix sort of only those key bits that differ between entries. For
// the first k, histograms of the leading digits first find a short head that holds them.

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/cuda/collectives.cuh"
#include "kernels/cuda/order.hpp"
#include "kernels/cuda/replays.hpp"

namespace fairwarp::cuda {
namespace {

using Head = DeviceOrder::Head;
using Survey = DeviceOrder::Survey;
using Tally = DeviceOrder::Tally;

constexpr int kDigitBits = DeviceOrder::kDigitBits;
constexpr std::uint32_t kDigitValues = DeviceOrder::kDigitValues;

/// The key of a place that holds no queued entry.
constexpr std::uint64_t kLastKey = ~std::uint64_t{0};

/// The pairs that the sort takes, with keys of so many digits.
struct SortInput {
  std::span<std::uint64_t> keys;
  std::span<EntryId> ids;
  int key_digits;

  __device__ void put(std::size_t place, std::uint64_t key, std::size_t id) const {
    keys[place] = key >> (64 - kDigitBits * key_digits);
    ids[place] = id_at<EntryId>(id);
  }
};

FAIRWARP_HOST_DEVICE std::uint64_t varying_bits(const Survey& survey) {
  return survey.ones & survey.zeros;
}

__device__ std::uint32_t size_of(const Head& head, const Survey& survey) {
  return static_cast<std::uint32_t>(survey.entries) - head.beyond;
}

__device__ std::uint64_t leading_digits(std::uint64_t key, int digits) {
  return digits == 0 ? 0 : key >> (64 - kDigitBits * digits);
}

__device__ std::uint64_t key_of(const QueueView& queue, std::size_t id) {
  return order_key(queue.precedence[id], queue.priority[id]);
}

/// The `varying` bits of an entry's key, inverted so that less comes first, and side by side at the
/// top of the word.
__device__ std::uint64_t sort_key(const QueueView& queue, std::size_t id, std::uint64_t varying) {
  const std::uint64_t inverted = ~key_of(queue, id);
  std::uint64_t packed = 0;
  while (varying != 0) {
    // Adding the lowest set bit carries through the lowest run of ones.
    const std::uint64_t lowest = varying & (0 - varying);
    const std::uint64_t run = varying & ~(varying + lowest);
    packed |= (inverted & run) << (64 - __popcll(varying) - __popcll(lowest - 1));
    varying ^= run;
  }
  return packed;
}

__device__ std::uint64_t block_or_of_64(std::uint64_t bits) {
  const std::uint64_t high = block_or(static_cast<std::uint32_t>(bits >> 32));
  return high << 32 | block_or(static_cast<std::uint32_t>(bits));
}

/// A thread owns an entry. A block pools its findings, and its first thread adds them to the
/// survey.
__global__ void survey_keys(QueueView queue, Tally* tally) {
  std::uint32_t entries = 0;
  std::uint64_t ones = 0;
  std::uint64_t zeros = 0;
  for (const std::size_t id : items_of_thread(queue.flags.size())) {
    // The key is read first, so that its load need not wait for the flags.
    const std::uint64_t key = key_of(queue, id);
    if (!queue.flags[id].is_queued) continue;
    ++entries;
    ones |= key;
    zeros |= ~key;
  }
  entries = block_sum(entries);
  ones = block_or_of_64(ones);
  zeros = block_or_of_64(zeros);
  if (threadIdx.x != 0) return;
  atomicAdd(atomic_word(tally->survey.entries), std::uint64_t{entries});
  atomicOr(atomic_word(tally->survey.ones), ones);
  atomicOr(atomic_word(tally->survey.zeros), zeros);
}

/// A thread owns an entry. The keys have a bit to spare, which is clear in those of queued entries.
__global__ void list_entries(QueueView queue, const Tally* tally, SortInput input) {
  const std::uint64_t varying = varying_bits(tally->survey);
  for (const std::size_t id : items_of_thread(queue.flags.size())) {
    input.put(id, queue.flags[id].is_queued ? sort_key(queue, id, varying) : kLastKey, id);
  }
}

/// Counts the entries at the edge of the head by their next digit, unless the head fits its room.
/// A thread owns an entry, and a block a histogram of its own, which it then adds to the round's.
__global__ void count_digits(QueueView queue, Tally* tally, int round, std::uint32_t room) {
  const Head head = tally->head_before_round[round];
  if (size_of(head, tally->survey) <= room) return;
  const std::uint64_t varying = varying_bits(tally->survey);

  __shared__ std::array<std::uint32_t, kDigitValues> counts;
  for (const std::size_t digit : share_of_thread(0, kDigitValues)) counts[digit] = 0;
  __syncthreads();  // Publishes the zeros.
  for (const std::size_t id : items_of_thread(queue.flags.size())) {
    const std::uint64_t key = sort_key(queue, id, varying);
    if (!queue.flags[id].is_queued || leading_digits(key, head.digits) != head.prefix) continue;
    atomicAdd(&counts[leading_digits(key, head.digits + 1) % kDigitValues], 1U);
  }
  __syncthreads();  // Publishes the block's counts.
  for (const std::size_t digit : share_of_thread(0, kDigitValues)) {
    if (counts[digit] != 0) atomicAdd(&tally->histogram_of_round[round][digit], counts[digit]);
  }
}

/// Extends the head's prefix by the digit of the last entry that is wanted. One warp owns the
/// histogram, and a lane a run of its digits.
__global__ void pick_digit(Tally* tally, int round, std::uint32_t wanted, std::uint32_t room) {
  constexpr std::uint32_t kRun = kDigitValues / kWarpThreads;
  const Head head = tally->head_before_round[round];
  Head& next = tally->head_before_round[round + 1];
  if (size_of(head, tally->survey) <= room) {
    if (threadIdx.x == 0) next = head;
    return;
  }
  const auto& counts = tally->histogram_of_round[round];
  const std::uint32_t first = threadIdx.x * kRun;
  std::uint32_t in_run = 0;
  for (std::uint32_t digit = first; digit < first + kRun; ++digit) in_run += counts[digit];
  std::uint32_t ahead = head.ahead + block_exclusive_sum(in_run);
  for (std::uint32_t digit = first; digit < first + kRun && ahead < wanted; ++digit) {
    const std::uint32_t through = ahead + counts[digit];
    if (through >= wanted) {
      next = {.prefix = head.prefix << kDigitBits | digit,
              .digits = head.digits + 1,
              .ahead = ahead,
              .beyond = static_cast<std::uint32_t>(tally->survey.entries) - through};
    }
    ahead = through;
  }
}

// One sum counts the entries ahead of the head's edge in its high half, and those at it in its low.
constexpr std::uint64_t kOneAhead = std::uint64_t{1} << 32;
constexpr std::uint64_t kOneAtEdge = 1;

/// So many neighbours share a count. They fill a sector of memory in each column of keys.
constexpr std::size_t kRunEntries = 8;
static_assert(kPaddingSteps % kRunEntries == 0);

__device__ std::uint64_t mark_of(const QueueView& queue, std::size_t id, const Head& head,
                                 std::uint64_t varying) {
  const std::uint64_t digits = leading_digits(sort_key(queue, id, varying), head.digits);
  if (!queue.flags[id].is_queued || digits > head.prefix) return 0;
  return digits < head.prefix ? kOneAhead : kOneAtEdge;
}

/// A thread owns a run of entries. `counts` has one more element, for the total.
__global__ void count_head(QueueView queue, const Tally* tally, int rounds,
                           std::span<std::uint64_t> counts) {
  const Head head = tally->head_before_round[rounds];
  const std::uint64_t varying = varying_bits(tally->survey);
  for (const std::size_t run : items_of_thread(counts.size())) {
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < kRunEntries && run + 1 < counts.size(); ++i) {
      count += mark_of(queue, run * kRunEntries + i, head, varying);
    }
    counts[run] = count;
  }
}

/// A thread owns a run of entries, most of which have none of the head, and some of the places
/// that the head leaves empty. The edge overflows the room only when all its keys are equal, and
/// then the lowest ids are right.
__global__ void collect_head(QueueView queue, const Tally* tally, int rounds,
                             std::span<const std::uint64_t> counts_before, SortInput input) {
  const Head head = tally->head_before_round[rounds];
  const std::uint64_t varying = varying_bits(tally->survey);
  for (const std::size_t place : items_of_thread(input.keys.size())) {
    if (place >= size_of(head, tally->survey)) input.put(place, kLastKey, place);
  }
  for (const std::size_t run : items_of_thread(counts_before.size() - 1)) {
    std::uint64_t before = counts_before[run];
    for (std::size_t id = run * kRunEntries; before != counts_before[run + 1]; ++id) {
      const std::uint64_t mark = mark_of(queue, id, head, varying);
      const std::size_t place =
          mark == kOneAhead ? before / kOneAhead : head.ahead + before % kOneAhead;
      if (mark != 0 && place < input.keys.size())
        input.put(place, sort_key(queue, id, varying), id);
      before += mark;
    }
  }
}

}  // namespace

DeviceOrder::Shape DeviceOrder::shape_for(const QueueView& queue, std::size_t limit) const {
  return {static_cast<std::uint32_t>(padded(std::min(limit, queue.flags.size()))), key_digits_};
}

void DeviceOrder::run_async(Stream& stream, const QueueView& queue, Shape shape) {
  const std::size_t size = queue.flags.size();
  const auto room = static_cast<std::uint32_t>(std::min(kOrderSurplus * shape.fetched, size));
  tally_.resize(1);
  sorted_.resize(room);
  stream.zero_async(tally_.view());
  launch_async(stream, thread_per_item(size), survey_keys, queue, tally_.data());
  // The widest keys may have no bit to spare.
  if (room == size && shape.key_digits < kMostDigits) {
    launch_async(stream, thread_per_item(size), list_entries, queue, tally_.data(),
                 {sorted_.keys.view(), sorted_.values.view(), shape.key_digits});
  } else {
    select_head_async(stream, queue, shape, room);
  }
  device::sort_async(stream, sorted_, room, kDigitBits * shape.key_digits);
  stream.download_async(host_survey_, {&tally_.data()->survey, 1});
  stream.download_async(host_order_, sorted_.values.view().first(shape.fetched));
}

void DeviceOrder::select_head_async(Stream& stream, const QueueView& queue, Shape shape,
                                    std::uint32_t room) {
  const Grid grid = thread_per_item(queue.flags.size());
  const int rounds = shape.key_digits;
  for (int round = 0; round < rounds; ++round) {
    launch_async(stream, grid, count_digits, queue, tally_.data(), round, room);
    launch_async(stream, {1, kWarpThreads}, pick_digit, tally_.data(), round, shape.fetched, room);
  }
  places_.resize(queue.flags.size() / kRunEntries + 1);
  const Grid runs = thread_per_item(places_.size());
  launch_async(stream, runs, count_head, queue, tally_.data(), rounds, places_.view());
  device::exclusive_sum_async(stream, places_.view());
  launch_async(stream, runs, collect_head, queue, tally_.data(), rounds, places_.view(),
               {sorted_.keys.view(), sorted_.values.view(), shape.key_digits});
}

bool DeviceOrder::must_run_again() {
  const int bits = std::popcount(varying_bits(*host_survey_.data()));
  const int needed = std::min(bits / kDigitBits + 1, kMostDigits);
  if (needed <= key_digits_) return false;
  key_digits_ = needed;
  return true;
}

std::span<const EntryId> DeviceOrder::first(std::size_t limit) const {
  // The buffer's own size is that of the last run that was not a replay.
  return {host_order_.data(), std::min<std::size_t>(limit, host_survey_.data()->entries)};
}

}  // namespace fairwarp::cuda
