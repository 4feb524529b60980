#pragma once

// A warp's own means to run a member of an ensemble. Its block has no other warp.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/cuda/collectives.cuh"
#include "kernels/easy/member.hpp"

namespace fairwarp::cuda {

inline constexpr std::uint32_t kNoNumber = std::numeric_limits<std::uint32_t>::max();

/// The Team of an easy::Step. Where a core would grow its memory or throw, a warp notes that its
/// run is void, and goes on within its memory.
class Warp {
 public:
  static constexpr std::uint32_t kLanes = kWarpThreads;
  static constexpr std::uint32_t kBatch = 1;

  __device__ explicit Warp(const easy::QueueRoom& queue) : queue_(queue) {}

  __device__ static Stride<std::uint32_t> share(std::uint32_t first, std::uint32_t last,
                                                std::uint32_t step = 1) {
    return {first + threadIdx.x * step, kWarpThreads * step, last};
  }
  __device__ static bool any(bool holds) { return __any_sync(kWholeWarp, holds ? 1 : 0) != 0; }
  __device__ static std::uint32_t least(std::uint32_t value) {
    return __reduce_min_sync(kWholeWarp, value);
  }
  __device__ static void sync() { __syncwarp(); }

  /// Each reduction keeps the lanes that are best in the next 32 bits of the rank and the id.
  __device__ static easy::Choice best(const easy::Choice& own) {
    // Adding 0 makes the two zeros one. A higher rank gets a lower key.
    const auto bits = std::bit_cast<std::int64_t>(own.rank + 0.0);
    const auto key = static_cast<std::uint64_t>(bits < 0 ? bits : bits ^ INT64_MAX);
    const auto high = static_cast<std::uint32_t>(key >> 32);
    const auto low = static_cast<std::uint32_t>(key);
    bool leads = high == least(high);
    leads &= low == least(leads ? low : kNoNumber);
    const JobId job{least(leads ? index(own.job) : kNoNumber)};
    return {.job = job, .place = least(own.job == job ? own.place : kNoNumber)};
  }

  __device__ const easy::QueueRoom& queue() const { return queue_; }
  __device__ bool has_room(std::uint32_t lines) {
    has_given_up_ |= lines > queue_.room;
    return lines <= queue_.room;
  }
  __device__ void give_up(JobId /*job*/) { has_given_up_ = true; }
  __device__ bool has_given_up() const { return has_given_up_; }

 private:
  easy::QueueRoom queue_;
  bool has_given_up_ = false;
};

/// The Running jobs of an easy::MemberCluster, in a list that ascends by expiry. A lane owns the
/// places that share() gives it, and moves their jobs to the neighbouring place.
class RunningList {
 public:
  FAIRWARP_HOST_DEVICE RunningList(easy::RunningJob* jobs, std::uint32_t room)
      : jobs_(jobs), room_(room) {}

  __device__ void clear() { *this = RunningList(jobs_, room_); }
  __device__ bool has_overflowed() const { return has_overflowed_; }
  __device__ Instant next_end() const { return next_end_; }

  __device__ void add(const easy::RunningJob& job) {
    if (size_ == room_) {
      has_overflowed_ = true;
      return;
    }
    next_end_ = std::min(next_end_, job.end);
    // From the end, each place takes the job before it, until one of them takes the new job.
    for (std::uint32_t last = ++size_;; last -= kWarpThreads) {
      const std::uint32_t place = last - 1 - threadIdx.x;
      const bool exists = threadIdx.x < last;
      easy::RunningJob taken = job;
      const bool moves = exists && place > 0 && jobs_[place - 1].expiry > job.expiry;
      if (moves) taken = jobs_[place - 1];
      const std::uint32_t first_to_stay = Warp::least(moves ? kNoNumber : threadIdx.x);
      Warp::sync();  // All have read the jobs that are about to be replaced.
      if (threadIdx.x <= first_to_stay) jobs_[place] = taken;
      if (first_to_stay != kNoNumber) break;
    }
    Warp::sync();  // Publishes the list.
  }

  __device__ easy::RunningJob take_next() {
    const Instant now = next_end_;
    std::uint32_t sequence = kNoNumber;
    std::uint32_t own_place = 0;
    // No job runs for 2^32 s, so the time to the next end fits in a reduction.
    std::uint32_t soonest = kNoNumber;
    std::uint32_t ending = 0;
    for (const std::uint32_t place : Warp::share(0, size_)) {
      const easy::RunningJob& job = jobs_[place];
      if (job.end != now) {
        soonest = std::min(soonest, static_cast<std::uint32_t>((job.end - now).count()));
        continue;
      }
      ++ending;
      if (job.sequence < sequence) own_place = place;
      sequence = std::min(sequence, job.sequence);
    }
    const std::uint32_t gap =
        Warp::least(sequence == Warp::least(sequence) ? own_place : kNoNumber);
    const easy::RunningJob ended = jobs_[gap];
    if (__reduce_add_sync(kWholeWarp, ending) == 1) {
      next_end_ = size_ == 1 ? Instant{kNever} : now + Duration{Warp::least(soonest)};
    }
    close_gap(gap);
    return ended;
  }

  __device__ std::uint32_t release_expired(Instant now) {
    if (jobs_[0].expiry != now) return 0;
    std::uint32_t nodes = 0;
    for (const std::uint32_t place : Warp::share(0, size_)) {
      if (jobs_[place].expiry != now) break;
      nodes += jobs_[place].nodes;
      jobs_[place].nodes = 0;
    }
    Warp::sync();  // Publishes the zeros.
    return __reduce_add_sync(kWholeWarp, nodes);
  }

  __device__ Expiry first_to_free(std::uint32_t nodes) const {
    Expiry found{Instant{kNever}, 0};
    for (std::uint32_t first = 0; first < size_; first += kWarpThreads) {
      const std::uint32_t place = first + threadIdx.x;
      const bool exists = place < size_;
      const std::uint32_t held = exists ? jobs_[place].nodes : 0;
      if (found.nodes < nodes) {
        const std::uint32_t through = found.nodes + warp_inclusive_sum(held);
        const std::uint32_t enough = Warp::least(through >= nodes ? place : kNoNumber);
        if (enough != kNoNumber) found.time = jobs_[enough].expiry;
      }
      const bool is_in_time = exists && jobs_[place].expiry <= found.time;
      found.nodes += __reduce_add_sync(kWholeWarp, is_in_time ? held : 0);
      if (Warp::any(!is_in_time)) break;
    }
    return found;
  }

 private:
  __device__ void close_gap(std::uint32_t gap) {
    --size_;
    for (std::uint32_t first = gap; first < size_; first += kWarpThreads) {
      const std::uint32_t place = first + threadIdx.x;
      const easy::RunningJob next = jobs_[std::min(place + 1, size_)];
      Warp::sync();  // All have read the jobs that are about to be replaced.
      if (place < size_) jobs_[place] = next;
    }
    Warp::sync();  // Publishes the list.
  }

  easy::RunningJob* jobs_;
  std::uint32_t room_;
  std::uint32_t size_ = 0;
  Instant next_end_{kNever};
  bool has_overflowed_ = false;
};

}  // namespace fairwarp::cuda
