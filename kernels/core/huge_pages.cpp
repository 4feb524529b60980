#include "kernels/core/huge_pages.hpp"

#include <sys/mman.h>

namespace fairwarp {
namespace {

/// Buffers of this size or more ask for huge pages. It is the size of one on x86-64.
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

std::align_val_t alignment(std::size_t bytes) {
  return std::align_val_t{bytes >= kHugePageBytes ? kHugePageBytes : kCacheLineBytes};
}

}  // namespace

void* allocate_buffer(std::size_t bytes) {
  void* const block = ::operator new(bytes, alignment(bytes));
#ifdef MADV_HUGEPAGE
  // Only a hint: a refusal costs speed and nothing else.
  if (bytes >= kHugePageBytes) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

void free_buffer(void* block, std::size_t bytes) {
  ::operator delete(block, alignment(bytes));
}

}  // namespace fairwarp
