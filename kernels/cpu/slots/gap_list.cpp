#include "kernels/cpu/slots/gap_list.hpp"

#include <cassert>
#include <cstring>

namespace fairwarp::cpu {
namespace {

/// How many of the sorted `items` have a key of at most (from, first). A bisection without
/// branches, since those of std::upper_bound are mispredicted half of the time.
template <class Item, class KeyOf>
std::size_t count_keys_up_to(std::span<const Item> items, Instant from, std::uint32_t first,
                             KeyOf key_of) {
  if (items.empty()) return 0;
  const auto is_up_to = [&](std::size_t position) {
    const auto [its_from, its_first] = key_of(items[position]);
    return its_from < from + Duration{its_first <= first ? 1 : 0};
  };
  std::size_t base = 0;
  for (std::size_t left = items.size(); left > 1; left -= left / 2) {
    base += is_up_to(base + left / 2) ? left / 2 : 0;
  }
  return base + (is_up_to(base) ? 1 : 0);
}

}  // namespace

void GapList::fill(std::span<const Gap> gaps) {
  for (const Block& block : blocks_) spare_storage_.push_back(block.gaps);
  blocks_.clear();
  while (!gaps.empty()) {
    const std::size_t count = std::min<std::size_t>(gaps.size(), tuning::kGapsPerNewBlock);
    blocks_.push_back(new_block(gaps.first(count)));
    gaps = gaps.subspan(count);
  }
}

void GapList::assign(Gap gap) {
  const bool is_empty = gap.until <= gap.from;
  if (blocks_.empty()) {
    if (!is_empty) blocks_.push_back(new_block({&gap, 1}));
    return;
  }
  const std::size_t position = std::max<std::size_t>(blocks_up_to({gap.from, gap.first}), 1) - 1;
  Block& block = blocks_[position];
  Gap* const begin = block.gaps;
  Gap* const end = begin + block.size;

  // [low, high) gives way to the new gap and to the rest of an old one that it cuts.
  Gap* high = begin + count_keys_up_to<Gap>({begin, end}, gap.from, gap.first, [](const Gap& each) {
                return Key{each.from, each.first};
              });
  Gap* low = high;
  Gap rest{};
  if (low != begin && low[-1].from == gap.from && low[-1].end > gap.first) {
    assert(gap.end <= low[-1].end);
    rest = {gap.from, low[-1].until, gap.end, low[-1].end};
    low[-1].end = gap.first;
    if (low[-1].nodes() == 0) --low;
  }
  // Neighbours in another block are left apart, which costs a gap and changes no answer.
  if (low != begin && low[-1].joins(gap)) gap.first = (--low)->first;
  if (rest.nodes() == 0 && high != end && gap.joins(*high)) gap.end = (high++)->end;

  Gap* const tail = low + (is_empty ? 0 : 1) + (rest.nodes() == 0 ? 0 : 1);
  if (tail != high) std::memmove(tail, high, (end - high) * sizeof(Gap));
  if (!is_empty) *low++ = gap;
  if (rest.nodes() != 0) *low = rest;
  block.size = static_cast<std::uint32_t>((tail - begin) + (end - high));
  rebalance(position);
}

void GapList::Block::summarize() {
  key = {gaps[0].from, gaps[0].first};
  Instant until = Instant::min();
  Duration length{0};
  for (const Gap& gap : std::span(gaps, size)) {
    until = std::max(until, gap.until);
    length = std::max(length, gap.length());
  }
  latest_until = until;
  longest = length;
}

std::size_t GapList::blocks_up_to(Key key) const {
  return count_keys_up_to<Block>(blocks_, key.first, key.second,
                                 [](const Block& block) { return block.key; });
}

GapList::Block GapList::new_block(std::span<const Gap> gaps) {
  if (spare_storage_.empty()) spare_storage_.push_back(storage_.emplace_back().data());
  Block block{.gaps = spare_storage_.back(), .size = static_cast<std::uint32_t>(gaps.size())};
  spare_storage_.pop_back();
  std::ranges::copy(gaps, block.gaps);
  block.summarize();
  return block;
}

void GapList::rebalance(std::size_t position) {
  const auto block = blocks_.begin() + static_cast<std::ptrdiff_t>(position);
  if (block->size > tuning::kGapsPerBlock) {
    const Block upper = new_block(std::span(block->gaps, block->size).subspan(block->size / 2));
    block->size /= 2;
    block->summarize();
    blocks_.insert(block + 1, upper);
    return;
  }
  if (position > 0 && block[-1].size + block->size <= tuning::kGapsPerBlock / 2) {
    std::copy_n(block->gaps, block->size, block[-1].gaps + block[-1].size);
    block[-1].size += std::exchange(block->size, 0);
    block[-1].summarize();
  }
  if (block->size > 0) return block->summarize();
  spare_storage_.push_back(block->gaps);
  blocks_.erase(block);
}

}  // namespace fairwarp::cpu
