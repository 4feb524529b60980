#include "kernels/expiries.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace fairwarp {
namespace {

/// The most times in one block. No other value was measured.
constexpr std::size_t kExpiryBlock = 128;

}  // namespace

std::vector<Expiries::Block>::iterator Expiries::block_of(Instant time) {
  return std::ranges::upper_bound(blocks_, time, {}, &Block::end);
}

void Expiries::insert(const Expiry& expiry) {
  const auto block = block_of(expiry.time);
  block->nodes += expiry.nodes;
  const auto place = std::ranges::lower_bound(block->expiries, expiry.time, {}, &Expiry::time);
  if (place != block->expiries.end() && place->time == expiry.time) {
    place->nodes += expiry.nodes;
    return;
  }
  block->expiries.insert(place, expiry);
  if (block->expiries.size() > kExpiryBlock) split(block);
}

void Expiries::split(std::vector<Block>::iterator block) {
  const auto middle = block->expiries.begin() + kExpiryBlock / 2;
  Block earlier{.end = middle->time, .expiries = {block->expiries.begin(), middle}};
  for (const Expiry& expiry : earlier.expiries) earlier.nodes += expiry.nodes;
  block->nodes -= earlier.nodes;
  block->expiries.erase(block->expiries.begin(), middle);
  blocks_.insert(block, std::move(earlier));
}

void Expiries::erase(const Expiry& expiry) {
  const auto block = block_of(expiry.time);
  const auto place = std::ranges::lower_bound(block->expiries, expiry.time, {}, &Expiry::time);
  assert(place != block->expiries.end() && place->time == expiry.time);
  block->nodes -= expiry.nodes;
  place->nodes -= expiry.nodes;
  if (place->nodes == 0) block->expiries.erase(place);
  if (block->nodes == 0 && block->end != kNever) blocks_.erase(block);
}

std::uint32_t Expiries::erase_due(Instant now) {
  const std::vector<Expiry>& earliest = blocks_.front().expiries;
  if (earliest.empty() || earliest.front().time != now) return 0;
  const Expiry due = earliest.front();
  erase(due);
  return due.nodes;
}

Expiry Expiries::first_to_free(std::uint32_t nodes) const {
  std::uint32_t freed = 0;
  auto block = blocks_.begin();
  for (; freed + block->nodes < nodes; ++block) freed += block->nodes;
  auto expiry = block->expiries.begin();
  for (; freed + expiry->nodes < nodes; ++expiry) freed += expiry->nodes;
  return {expiry->time, freed + expiry->nodes};
}

}  // namespace fairwarp
