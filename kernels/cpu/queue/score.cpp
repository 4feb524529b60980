// A priority is a sum truncated to an integer, so an estimate of the sum gives it exactly unless
// the estimate lies within its error of an integer. Only those entries are added up term by term.
//
// The bound: the age and fairshare terms are below 2^32, `site` is below 2^31, and
// ResidentQueue::kLargestStanding caps the rest. So every partial sum is below 2^35, and rounds by
// at most 2^-19. The rule's sum has 8 such roundings and the estimate 7. Their age and fairshare
// terms differ by at most one more each, and the estimate's conversion to fixed point adds 4. The
// total, 21 * 2^-19, is below kMargin.

#include "kernels/cpu/queue/score.hpp"

#include <cstdlib>

#include "kernels/cpu/blocks.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/queue/score.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Adding this to a priority leaves it in the low bits of the double, with 16 bits of fraction.
constexpr double kToFixedPoint = 0x1p36;
constexpr int kFractionBits = 16;
/// 2^-14, in that fixed point.
constexpr std::uint32_t kMargin = 4;

/// Scores the entries in [begin, end) that are refreshed.
HWY_NOINLINE HWY_FLATTEN void score_exactly(ResidentQueue& queue, const ScoreRulesView& view,
                                            FairshareView fairshare, Instant now, std::size_t begin,
                                            std::size_t end) {
  const Multifactor& rules = view.multifactor;
  for (std::size_t id = begin; id < end; ++id) {
    if ((queue.flags[id] & ResidentQueue::kRefreshed) == 0) continue;
    const QueueEntry entry = queue.entry(id);
    const double age = age_factor(age_origin(rules, entry), now, rules.max_age);
    const double sum = priority_sum(rules, age, fairshare[queue.assoc[id]],
                                    standing_terms(view, entry, queue.tres_row(id)));
    queue.priority[id] = refreshed_priority(rules, queue.priority[id], truncated_priority(sum));
  }
}

/// Whether doubles give the exact wait, once it is clamped to [0, max_age], from any origin.
bool can_estimate_age(Instant now, Duration max_age) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 52;
  return std::abs(epoch_seconds(now)) < kLimit && max_age.count() > 0 && max_age.count() < kLimit;
}

/// The ranks of a vector of associations, or their factors, which are ranks among one user.
template <class D>
hn::Vec<D> gather_fairshare(D d, FairshareView fairshare, const std::uint32_t* assoc) {
  const hn::Rebind<std::int32_t, D> d32;
  const auto ids = BitCast(d32, LoadU(hn::Rebind<std::uint32_t, D>{}, assoc));
  if (fairshare.ranks == nullptr) {
    return GatherIndex(d, fairshare.factors, PromoteTo(hn::RebindToSigned<D>{}, ids));
  }
  return PromoteTo(d,
                   GatherIndex(d32, reinterpret_cast<const std::int32_t*>(fairshare.ranks), ids));
}

HWY_INLINE void prefetch_fairshare(FairshareView fairshare, const std::uint32_t* assoc,
                                   std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (fairshare.ranks != nullptr) {
      __builtin_prefetch(fairshare.ranks + assoc[i]);
    } else {
      __builtin_prefetch(fairshare.factors + assoc[i]);
    }
  }
}

void score_block(ResidentQueue& queue, FairshareView fairshare, Instant now, std::size_t begin,
                 std::size_t end) {
  const hn::ScalableTag<double> d;
  const hn::RebindToUnsigned<decltype(d)> d64;

  const hn::Rebind<std::uint32_t, decltype(d)> d32;
  const hn::Rebind<std::uint8_t, decltype(d)> d8;
  const ScoreRulesView view = queue.lean_rules();
  const Multifactor& rules = view.multifactor;
  if (!can_estimate_age(now, rules.max_age))
    return score_exactly(queue, view, fairshare, now, begin, end);

  const auto now_s = Set(d, static_cast<double>(epoch_seconds(now)));
  const auto max_age_s = Set(d, static_cast<double>(rules.max_age.count()));
  const auto weight_per_second = Div(Set(d, rules.weight_age), max_age_s);
  const auto weight_per_rank = Div(Set(d, rules.weight_fairshare), Set(d, fairshare.users));
  const auto stored_is_a_floor = Set(d32, rules.increase_only ? ~0U : 0U);
  const std::uint8_t* const flags = queue.flags.data();
  const std::uint32_t* const assoc = queue.assoc.data();
  const double* const age_origin_s = queue.age_origin_s.data();
  const double* const standing_sum = queue.standing_sum.data();
  std::uint32_t* const priority = queue.priority.data();

  std::size_t id = begin;
  for (; id + Lanes(d) <= end; id += Lanes(d)) {
    const auto waited = Min(Max(Sub(now_s, LoadU(d, age_origin_s + id)), Zero(d)), max_age_s);
    if (id + tuning::kLookupsAhead + Lanes(d) <= end) {
      prefetch_fairshare(fairshare, assoc + id + tuning::kLookupsAhead, Lanes(d));
    }
    if (id + tuning::kColumnsAhead < end) {
      // Read once: marked so, they do not push the fairshare table out of the last cache.
      __builtin_prefetch(age_origin_s + id + tuning::kColumnsAhead, 0, 0);
      __builtin_prefetch(standing_sum + id + tuning::kColumnsAhead, 0, 0);
      __builtin_prefetch(assoc + id + tuning::kColumnsAhead, 0, 0);
    }
    const auto standing = LoadU(d, standing_sum + id);
    const auto sum = Add(Add(Mul(waited, weight_per_second), standing),
                         Mul(gather_fairshare(d, fairshare, assoc + id), weight_per_rank));
    // Clamping halfway between integers keeps clamped entries clear of the margin.
    const auto clamped = Min(Max(sum, Set(d, 1.5)), Set(d, kLargestPriority + 0.5));
    // An oversized entry gets 0, which as an integer is within the margin.
    const auto oversized = Eq(standing, Set(d, ResidentQueue::kOversized));
    const auto fixed = BitCast(d64, IfThenZeroElse(oversized, Add(clamped, Set(d, kToFixedPoint))));

    const auto flag = PromoteTo(d32, LoadU(d8, flags + id));
    const auto refreshed = TestBit(flag, Set(d32, ResidentQueue::kRefreshed));
    const auto past_margin = And(Add(TruncateTo(d32, fixed), Set(d32, kMargin)),
                                 Set(d32, (1U << kFractionBits) - 2 * kMargin));
    const auto unsure = Eq(past_margin, Zero(d32));
    if (HWY_UNLIKELY(!AllFalse(d32, And(refreshed, unsure)))) {
      score_exactly(queue, view, fairshare, now, id, id + Lanes(d));
      continue;
    }
    const auto stored = LoadU(d32, priority + id);
    const auto fresh = TruncateTo(d32, hn::ShiftRight<kFractionBits>(fixed));
    StoreU(IfThenElse(refreshed, Max(fresh, And(stored, stored_is_a_floor)), stored), d32,
           priority + id);
  }
  score_exactly(queue, view, fairshare, now, id, end);
}

}  // namespace fairwarp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp::cpu {

HWY_EXPORT(score_block);

void score(ResidentQueue& queue, FairshareView fairshare, Instant now, EntryId first,
           Workers& workers) {
  for_each_block(workers, queue.size() - index(first), [&](Block block) {
    HWY_DYNAMIC_DISPATCH(score_block)
    (queue, fairshare, now, index(first) + block.begin, index(first) + block.end);
  });
}

}  // namespace fairwarp::cpu
#endif
