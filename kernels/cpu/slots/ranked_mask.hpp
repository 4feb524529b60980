#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/core/node_set.hpp"

namespace fairwarp::cpu {

/// A mask that counts its nodes in any run in constant time.
class RankedMask {
 public:
  explicit RankedMask(const NodeSet& eligible) {
    for (const std::uint64_t bits : eligible.words()) {
      words_.push_back({bits, size_});
      size_ += std::popcount(bits);
    }
    words_.push_back({0, size_});
  }

  std::uint32_t size() const { return size_; }
  std::uint32_t count(std::uint32_t first, std::uint32_t end) const {
    return rank(end) - rank(first);
  }

  /// The first run of the mask's nodes in [first, end). It is empty if there is none.
  NodeRun first_run(std::uint32_t first, std::uint32_t end) const {
    first = find(first, end, 0);
    return {NodeId{first}, find(first, end, ~std::uint64_t{0}) - first};
  }

 private:
  static constexpr std::uint32_t kWordBits = NodeSet::kWordBits;

  struct Word {
    std::uint64_t bits;
    std::uint32_t nodes_before;
  };

  std::uint32_t rank(std::uint32_t node) const {
    const Word& word = words_[node / kWordBits];
    const std::uint64_t below = (std::uint64_t{1} << (node % kWordBits)) - 1;
    return word.nodes_before + std::popcount(word.bits & below);
  }

  /// The first node in [node, end) whose bit differs from those of `skipped`, or `end`.
  std::uint32_t find(std::uint32_t node, std::uint32_t end, std::uint64_t skipped) const {
    for (; node < end; node += kWordBits - node % kWordBits) {
      const std::uint64_t bits = (words_[node / kWordBits].bits ^ skipped) >> (node % kWordBits);
      if (bits != 0) return std::min<std::uint32_t>(end, node + std::countr_zero(bits));
    }
    return end;
  }

  std::vector<Word> words_;
  std::uint32_t size_ = 0;
};

/// The same calls for a mask that holds every node.
class FullMask {
 public:
  static std::uint32_t count(std::uint32_t first, std::uint32_t end) { return end - first; }
  static NodeRun first_run(std::uint32_t first, std::uint32_t end) {
    return {NodeId{first}, end - first};
  }
};

}  // namespace fairwarp::cpu
