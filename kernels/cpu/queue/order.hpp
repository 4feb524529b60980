#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/queue/queue.hpp"
#include "kernels/cpu/queue/radix_sort.hpp"
#include "kernels/cpu/queue/selection.hpp"

namespace fairwarp::cpu {

/// Pass 4. It keeps the head of the order between calls, so that a few changes cost a binary search
/// and a move of memory each. The owner reports every change to `queue`, but for appends, before
/// making it.
///
/// The head holds exactly the queued entries at or before a cutoff, in order, apart from those
/// withdrawn or appended since the last call.
class QueueOrder {
 public:
  explicit QueueOrder(const ResidentQueue& queue) : queue_(queue) {}

  /// These entries are about to be updated or erased.
  void withdraw(std::span<const EntryId> ids);
  /// Any entry from `first` on is about to change.
  void withdraw_from(EntryId first) { valid_ = valid_ && index(first) >= ids_seen_; }
  void forget() { valid_ = false; }

  /// As PriorityPasses::order().
  std::span<const EntryId> first(std::size_t limit, Workers& workers);

 private:
  void reserve(std::size_t entries, const Workers& workers);
  EntryId* find(Place place, EntryId* end);
  void merge_changes();
  void rebuild(std::size_t limit, Workers& workers);
  Place estimate_cutoff(std::size_t limit);
  std::size_t select_up_to(Place cutoff, Workers& workers);

  const ResidentQueue& queue_;
  bool valid_ = false;
  Place cutoff_ = kLastPlace;
  /// The ids below this existed at the last call.
  std::size_t ids_seen_ = 0;
  HugePageVector<EntryId> head_;
  std::size_t head_size_ = 0;
  HugePageVector<EntryId> withdrawn_;

  HugePageVector<EntryId*> holes_;
  HugePageVector<Place> places_;
  std::vector<Selection> selections_;
  RadixSort radix_sort_;
};

}  // namespace fairwarp::cpu
