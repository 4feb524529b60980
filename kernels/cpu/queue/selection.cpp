#include "kernels/cpu/queue/selection.hpp"

#include <array>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/queue/selection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMostLanes = 16;

Selection select_block(const ResidentQueue& queue, Place cutoff, std::size_t begin, std::size_t end,
                       EntryId* out) {
  const hn::CappedTag<std::uint32_t, kMostLanes> d;
  const hn::Rebind<std::uint8_t, decltype(d)> d8;
  const auto last_precedence = Set(d, static_cast<std::uint32_t>(cutoff.key >> 32));
  const auto last_priority = Set(d, static_cast<std::uint32_t>(cutoff.key));
  const auto last_id = Set(d, index(cutoff.id));
  const auto none = Set(d, ValueRange{}.least);
  auto least_precedence = none;
  auto least_priority = none;
  auto most_precedence = Zero(d);
  auto most_priority = Zero(d);
  const std::uint8_t* const flags = queue.flags.data();
  const std::uint32_t* const precedences = queue.precedence.data();
  const std::uint32_t* const priorities = queue.priority.data();

  // `next` never passes `id`, so every store there stays within the block.
  EntryId* next = out + begin;
  std::size_t id = begin;
  for (; id + Lanes(d) <= end; id += Lanes(d)) {
    const auto ids = Add(Iota(d, 0), Set(d, static_cast<std::uint32_t>(id)));
    const auto precedence = LoadU(d, precedences + id);
    const auto priority = LoadU(d, priorities + id);
    const auto later_in_tier =
        Or(Lt(priority, last_priority), And(Eq(priority, last_priority), Lt(last_id, ids)));
    const auto later =
        Or(Lt(precedence, last_precedence), And(Eq(precedence, last_precedence), later_in_tier));
    const auto queued =
        TestBit(PromoteTo(d, LoadU(d8, flags + id)), Set(d, ResidentQueue::kQueued));
    const auto taken = AndNot(later, queued);
    if (AllFalse(d, taken)) continue;
    if (AllTrue(d, taken)) {
      StoreU(ids, d, reinterpret_cast<std::uint32_t*>(next));
      next += Lanes(d);
    } else {
      // Not CompressStore: under g++ 12, Highway 1.0.3 takes 3 ns an entry for it on AVX2.
      std::array<std::uint32_t, kMostLanes> steps;
      StoreU(IfThenElseZero(taken, Set(d, 1)), d, steps.data());
      for (std::size_t lane = 0; lane < Lanes(d); next += steps[lane++])
        *next = id_at<EntryId>(id + lane);
    }
    least_precedence = Min(least_precedence, IfThenElse(taken, precedence, none));
    least_priority = Min(least_priority, IfThenElse(taken, priority, none));
    most_precedence = Max(most_precedence, IfThenElseZero(taken, precedence));
    most_priority = Max(most_priority, IfThenElseZero(taken, priority));
  }

  Selection selection{
      {},
      {GetLane(MinOfLanes(d, least_precedence)), GetLane(MaxOfLanes(d, most_precedence))},
      {GetLane(MinOfLanes(d, least_priority)), GetLane(MaxOfLanes(d, most_priority))}};
  for (; id < end; ++id) {
    const auto entry = id_at<EntryId>(id);
    if (!queue.is_queued(entry) || cutoff < queue.place(entry)) continue;
    *next++ = entry;
    selection.precedence.include({precedences[id], precedences[id]});
    selection.priority.include({priorities[id], priorities[id]});
  }
  selection.ids = {out + begin, next};
  return selection;
}

}  // namespace fairwarp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp::cpu {

HWY_EXPORT(select_block);

Selection select_entries(const ResidentQueue& queue, Place cutoff, std::size_t begin,
                         std::size_t end, EntryId* out) {
  return HWY_DYNAMIC_DISPATCH(select_block)(queue, cutoff, begin, end, out);
}

}  // namespace fairwarp::cpu
#endif
