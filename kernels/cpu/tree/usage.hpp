#pragma once

#include <cstdint>
#include <span>

#include "kernels/arithmetic/usage.hpp"
#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/tree/editable_layout.hpp"
#include "kernels/priority_passes.hpp"

namespace fairwarp::cpu {

/// Pass 1: the usage of every association, kept by slot. `layout` must outlive it.
class TreeUsage {
 public:
  TreeUsage(const EditableLayout& layout, std::span<const double> usage);

  /// The usage of the arrivals is left at 0.
  void follow(const Regrouping& change);

  double of(AssocId id) const { return usage_[layout_.slot_of[id]]; }
  void set(AssocId id, double usage) { usage_[layout_.slot_of[id]] = usage; }
  void decay(double factor, Workers& workers);
  /// Costs a step for each charge and for each association reached, whatever the tree's depth.
  void charge(std::span<const Charge> charges);

  std::span<const double> by_slot() const { return usage_; }
  std::span<const double> by_assoc(Workers& workers);

 private:
  /// An association that the present charges reach.
  struct Reached {
    AssocId id;
    std::uint32_t slot;
    ChargeSum sum;
  };

  void reach(AssocId id);

  const EditableLayout& layout_;
  HugePageVector<double> usage_;
  HugePageVector<double> by_assoc_;
  /// The root, and during charge() the others, each after its parent.
  HugePageVector<Reached> reached_;
  /// By AssocId, the place in `reached_`, or kNotReached.
  Column<AssocId, std::uint32_t, HugePageAllocator<std::uint32_t>> place_;
};

}  // namespace fairwarp::cpu
