#pragma once

#include <absl/hash/hash.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/core/groups.hpp"
#include "kernels/core/huge_pages.hpp"

namespace fairwarp::slurm {

/// Small values by the caller's ids, which are any 64 bits. `T{}` stands for no value.
///
/// Look-ups land anywhere in millions of rows. It probes linearly and is at most half full, so that
/// a prefetch can cover all that a look-up reads. Abseil's table keeps its control bytes apart, and
/// about every other look-up there still waits for memory.
template <class T>
class IdTable {
 public:
  std::size_t size() const { return size_; }
  T find(std::uint64_t id) const { return slots_[place_of(id)].value; }
  bool contains(std::uint64_t id) const { return find(id) != T{}; }
  /// A hint that the id is about to be looked up, put or erased.
  void prefetch_id(std::uint64_t id) const {
    const std::size_t home = home_of(id);
    prefetch(slots_[home].id);
    prefetch(slots_[wrapped(home + kCacheLineBytes / sizeof(Slot))].id);
  }
  /// Calls visit(value) for each, in no order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.is_taken()) visit(slot.value);
    }
  }

  void reserve(std::size_t count) {
    if (2 * count <= slots_.size()) return;
    const auto old = std::exchange(slots_, HugePageVector<Slot>(std::bit_ceil(2 * count)));
    for (const Slot& slot : old) {
      if (slot.is_taken()) slots_[place_of(slot.id)] = slot;
    }
  }

  /// The id is not in use.
  void insert(std::uint64_t id, T value) {
    reserve(++size_);
    slots_[place_of(id)] = {id, value};
  }

  /// The id is in use. The slots behind it move up, so that no search ends early at its hole.
  void erase(std::uint64_t id) {
    std::size_t hole = place_of(id);
    for (std::size_t i = wrapped(hole + 1); slots_[i].is_taken(); i = wrapped(i + 1)) {
      if (wrapped(i - home_of(slots_[i].id)) >= wrapped(i - hole)) {
        slots_[std::exchange(hole, i)] = slots_[i];
      }
    }
    slots_[hole] = {};
    --size_;
  }

 private:
  struct Slot {
    std::uint64_t id = 0;
    T value{};

    bool is_taken() const { return value != T{}; }
  };

  std::size_t wrapped(std::size_t place) const { return place & (slots_.size() - 1); }
  std::size_t home_of(std::uint64_t id) const { return wrapped(absl::HashOf(id)); }
  /// The slot that has the id, or else the free one that would get it.
  std::size_t place_of(std::uint64_t id) const {
    std::size_t place = home_of(id);
    while (slots_[place].is_taken() && slots_[place].id != id) place = wrapped(place + 1);
    return place;
  }

  /// Their number is a power of two.
  HugePageVector<Slot> slots_ = HugePageVector<Slot>(1);
  std::size_t size_ = 0;
};

}  // namespace fairwarp::slurm
