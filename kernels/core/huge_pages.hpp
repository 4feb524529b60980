#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace fairwarp {

inline constexpr std::size_t kCacheLineBytes = 64;

/// Large blocks ask for huge pages, since the passes gather and scatter over whole arrays.
void* allocate_buffer(std::size_t bytes);
void free_buffer(void* block, std::size_t bytes);

template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) {
    free_buffer(static_cast<void*>(block), count * sizeof(T));
  }
  void construct(T* item) { ::new (static_cast<void*>(item)) T; }

  bool operator==(const HugePageAllocator&) const = default;
};

/// A vector whose resize() leaves numbers unset. Scratch can therefore be sized for the worst case,
/// and takes memory only where it is used.
template <class T>
using HugePageVector = std::vector<T, HugePageAllocator<T>>;

/// Makes room for `count` items, and never shrinks.
template <class T>
void grow(HugePageVector<T>& buffer, std::size_t count) {
  if (buffer.size() < count) buffer.resize(count);
}

}  // namespace fairwarp
