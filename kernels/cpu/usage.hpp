#pragma once

#include <cstdint>
#include <span>

#include "kernels/arithmetic/usage.hpp"
#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/priority_passes.hpp"
#include "kernels/tree_layout.hpp"

namespace fairwarp::cpu {

/// Pass 1: the usage of every association, kept by slot. `layout` must outlive it.
class TreeUsage {
 public:
  TreeUsage(const TreeLayout& layout, std::span<const double> usage);

  void set(AssocId id, double usage) { usage_[layout_.slot_of[id]] = usage; }
  void decay(double factor, Workers& workers);
  /// Costs a step for each charge and for each association reached, whatever the tree's depth.
  void charge(std::span<const Charge> charges);

  std::span<const double> by_slot() const { return usage_; }
  std::span<const double> by_assoc(Workers& workers);

 private:
  /// An association that the present charges reach.
  struct Reached {
    std::uint32_t slot;
    std::uint32_t parent_slot;
    ChargeSum sum;
  };

  void reach(std::uint32_t slot);

  const TreeLayout& layout_;
  HugePageVector<double> usage_;
  HugePageVector<double> by_assoc_;
  /// The root, and during charge() the others, each after its parent.
  HugePageVector<Reached> reached_;
  /// By slot, the place in `reached_`, or kNotReached.
  HugePageVector<std::uint32_t> place_;
};

}  // namespace fairwarp::cpu
