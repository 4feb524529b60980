#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "kernels/backend.hpp"

namespace fairwarp {

/// A seeded input and the work to time on it, for `fairwarp bench` and for the sweeps in bench/.
class BenchCase {
 public:
  BenchCase() = default;
  BenchCase(const BenchCase&) = delete;
  BenchCase& operator=(const BenchCase&) = delete;
  virtual ~BenchCase() = default;

  /// Readies the next run. It is not timed.
  virtual void prepare() = 0;
  /// The timed work, with its transfers. The results are on the host when it returns.
  virtual void run() = 0;
  /// A hash of every result of the last run. After equally many runs all back ends agree on it.
  virtual std::uint64_t digest() = 0;
  /// The back end that does the work, which is never kAuto.
  virtual Backend backend() const = 0;
};

/// FNV-1a over whole values, folded after each so that high bits reach the low ones.
class Digest {
 public:
  template <class T>
  void add(std::span<const T> values) {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    for (const T& value : values) {
      hash_ = (hash_ ^ std::bit_cast<Bits>(value)) * 0x100000001b3;
      hash_ ^= hash_ >> 32;
    }
  }

  std::uint64_t value() const { return hash_; }

 private:
  std::uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace fairwarp
