#include "kernels/cpu/tree/usage.hpp"

#include <algorithm>

#include "kernels/cpu/blocks.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/tree/usage.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// decayed(), for a factor above 0.
void decay_block(double* usage, std::size_t count, double factor) {
  const hn::ScalableTag<double> d;
  std::size_t i = 0;
  for (; i + Lanes(d) <= count; i += Lanes(d)) {
    const auto before = LoadU(d, usage + i);
    const auto left = Max(Mul(before, Set(d, factor)), Set(d, kUsageFloor));
    StoreU(IfThenZeroElse(Eq(before, Zero(d)), left), d, usage + i);
  }
  for (; i < count; ++i) usage[i] = decayed(usage[i], factor);
}

}  // namespace fairwarp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp::cpu {
namespace {

HWY_EXPORT(decay_block);

constexpr std::uint32_t kNotReached = 0xffffffff;

}  // namespace

TreeUsage::TreeUsage(const EditableLayout& layout, std::span<const double> usage)
    : layout_(layout) {
  [&](auto&... column) { (column.reserve(tuning::with_room(layout.size())), ...); }(
      usage_, by_assoc_, reached_, place_);
  usage_.resize(layout.size());
  std::ranges::transform(layout.assoc, usage_.begin(),
                         [&](AssocId id) { return usage[index(id)]; });
  reached_.push_back({});
  place_.assign(layout.size(), kNotReached);
  place_[kRootAssoc] = 0;
}

void TreeUsage::follow(const Regrouping& change) {
  change.carry(usage_);
  place_.resize(layout_.parent.size(), kNotReached);
}

void TreeUsage::decay(double factor, Workers& workers) {
  if (factor == 1) return;
  if (factor == 0) return usage_.assign(usage_.size(), 0);
  for_each_block(workers, usage_.size(), [&](Block block) {
    HWY_DYNAMIC_DISPATCH(decay_block)(usage_.data() + block.begin, block.size(), factor);
  });
}

/// Lists `id` and those of its ancestors that are not listed yet, from the top down.
void TreeUsage::reach(AssocId id) {
  const auto first = static_cast<std::uint32_t>(reached_.size());
  for (; place_[id] == kNotReached; id = layout_.parent[id]) {
    reached_.push_back({id, layout_.slot_of[id], {}});
    __builtin_prefetch(&usage_[layout_.slot_of[id]]);
  }
  std::reverse(reached_.begin() + first, reached_.end());
  for (std::uint32_t i = first; i < reached_.size(); ++i) place_[reached_[i].id] = i;
}

void TreeUsage::charge(std::span<const Charge> charges) {
  for (std::size_t i = 0; i < charges.size(); ++i) {
    // Two dependent cache misses lie between a charge and its account's parent.
    if (i + 2 * tuning::kChargesAhead < charges.size()) {
      for (const AssocId soon : {charges[i + 2 * tuning::kChargesAhead].assoc,
                                 layout_.parent[charges[i + tuning::kChargesAhead].assoc]}) {
        __builtin_prefetch(&layout_.parent[soon]);
        __builtin_prefetch(&layout_.slot_of[soon]);
        __builtin_prefetch(&place_[soon]);
      }
    }
    reach(charges[i].assoc);
    reached_[place_[charges[i].assoc]].sum += ChargeSum::from(charges[i].billing_seconds);
  }
  // Going backwards, an association's sum is complete before it is passed to its parent.
  for (; reached_.size() > 1; reached_.pop_back()) {
    const Reached& last = reached_.back();
    usage_[last.slot] += last.sum.billing_seconds();
    reached_[place_[layout_.parent[last.id]]].sum += last.sum;
    place_[last.id] = kNotReached;
  }
  usage_.front() += reached_.front().sum.billing_seconds();
  reached_.front().sum = {};
}

std::span<const double> TreeUsage::by_assoc(Workers& workers) {
  by_assoc_.resize(layout_.parent.size());
  for_each_block(workers, by_assoc_.size(), [&](Block block) {
    for (std::size_t i = block.begin; i < block.end; ++i) by_assoc_[i] = of(id_at<AssocId>(i));
  });
  return by_assoc_;
}

}  // namespace fairwarp::cpu
#endif
