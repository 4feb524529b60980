#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/core/workers.hpp"
#include "kernels/cpu/priority_tuning.hpp"

namespace fairwarp::cpu {

/// The items [begin, end) that one task owns. `number` counts blocks from 0.
struct Block {
  std::size_t number;
  std::size_t begin;
  std::size_t end;

  std::size_t size() const { return end - begin; }
};

/// How many blocks to cut `items` into: one for each thread, if each gets enough to pay for it.
inline std::size_t block_count(const Workers& workers, std::size_t items) {
  return std::clamp<std::size_t>(items / tuning::kItemsPerTask, 1, workers.threads());
}

/// Calls task(Block) for each of the block_count() even parts of [0, items), and waits.
template <class Task>
void for_each_block(Workers& workers, std::size_t items, const Task& task) {
  const std::size_t blocks = block_count(workers, items);
  if (blocks == 1) return task(Block{0, 0, items});
  workers.run(blocks,
              [&](std::size_t i) { task(Block{i, items * i / blocks, items * (i + 1) / blocks}); });
}

}  // namespace fairwarp::cpu
