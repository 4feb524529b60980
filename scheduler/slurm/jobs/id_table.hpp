#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <utility>

#include "kernels/core/huge_pages.hpp"

namespace fairwarp::slurm {

/// By the caller's ids. Lookups land anywhere in millions of rows, so it is kept in huge pages.
template <class T>
using IdTable = absl::flat_hash_map<std::uint64_t, T, absl::Hash<std::uint64_t>, std::equal_to<>,
                                    HugePageAllocator<std::pair<const std::uint64_t, T>>>;

/// A hint that the id is about to be looked up.
template <class T>
[[gnu::flatten]] void prefetch_id(const IdTable<T>& table, std::uint64_t id) {
  table.prefetch(id);
  // g++ takes a function that only prefetches for one without effects, and drops the call.
  asm volatile("");
}

}  // namespace fairwarp::slurm
