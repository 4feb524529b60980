#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/cuda/device/primitives.hpp"
#include "kernels/cuda/queue.hpp"
#include "kernels/cuda/stream.hpp"

namespace fairwarp::cuda {

/// Pass 4. The host takes no part between its launches, so they can be a graph. It must tell CUB
/// how wide the keys are before it can know, so it assumes the widest so far, and checks
/// afterwards.
class DeviceOrder {
 public:
  static constexpr int kDigitBits = 8;
  static constexpr int kMostDigits = 64 / kDigitBits;
  static constexpr std::uint32_t kDigitValues = 1U << kDigitBits;

  /// With the size of the queue's view, it decides every launch.
  struct Shape {
    /// The ids that go to the host.
    std::uint32_t fetched = 0;
    int key_digits = 0;

    bool operator==(const Shape&) const = default;
  };

  /// Of the queued entries: how many there are, and the bits that are set, or clear, in any key.
  struct Survey {
    std::uint64_t entries;
    std::uint64_t ones;
    std::uint64_t zeros;
  };

  /// The queued entries whose first `digits` digits are at most `prefix`. All zeros is all of them.
  struct Head {
    std::uint64_t prefix;
    int digits;
    /// The entries whose digits are less than `prefix`, and those whose digits are greater.
    std::uint32_t ahead, beyond;
  };

  /// What the kernels tell each other. It starts as zeros, and each round narrows the head.
  struct Tally {
    Survey survey;
    std::array<Head, kMostDigits + 1> head_before_round;
    std::array<std::array<std::uint32_t, kDigitValues>, kMostDigits> histogram_of_round;
  };

  /// For the first `limit` entries of a queue. Neither is empty.
  Shape shape_for(const QueueView& queue, std::size_t limit) const;
  void run_async(Stream& stream, const QueueView& queue, Shape shape);
  /// Where that run leaves its ids on the device. Only those that first() gives mean anything.
  std::span<const EntryId> on_device(Shape shape) const {
    return sorted_.values.view().first(shape.fetched);
  }

  // Once the stream has done that run:

  /// Whether the keys were wider than assumed. If so the run is void, and the next shape is wider.
  bool must_run_again();
  std::span<const EntryId> first(std::size_t limit) const;

 private:
  void select_head_async(Stream& stream, const QueueView& queue, Shape shape, std::uint32_t room);

  int key_digits_ = 1;

  Buffer<Tally> tally_;
  Buffer<std::uint64_t> places_;
  device::Pairs<std::uint64_t, EntryId> sorted_;

  PinnedBuffer<Survey> host_survey_;
  PinnedBuffer<EntryId> host_order_;
};

}  // namespace fairwarp::cuda
