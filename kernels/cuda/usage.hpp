#pragma once

#include <cstdint>
#include <span>

#include "kernels/cuda/stream.hpp"
#include "kernels/priority_passes.hpp"

namespace fairwarp::cuda {

/// Pass 1, and the usage that it keeps on the device.
class DeviceUsage {
 public:
  /// An association and all below it, which in preorder are a range that begins with its own place.
  struct Subtree {
    std::uint32_t begin;
    std::uint32_t end;
  };

  void load_async(Stream& stream, const ShareTree& tree, std::span<const double> usage);
  void set_async(Stream& stream, std::span<const AssocId> ids, std::span<const double> usage);
  /// Sends the charges of the next charge_async().
  void send_async(Stream& stream, std::span<const Charge> charges);

  // The arguments are on the device, so that a graph of these calls serves every period.
  void decay_async(Stream& stream, const double* factor);
  void charge_async(Stream& stream, const std::size_t* charges_sent);

  /// By AssocId.
  std::span<const double> view() const { return usage_.view(); }

 private:
  Buffer<double> usage_;
  Buffer<Subtree> subtrees_;
  Buffer<Charge> charges_;
  /// The arguments of set_async(), each id once.
  Buffer<AssocId> set_ids_;
  Buffer<double> set_values_;
  /// ChargeSum::whole in preorder, then ChargeSum::fraction, then a last word for the total.
  Buffer<std::uint64_t> sums_;
};

}  // namespace fairwarp::cuda
