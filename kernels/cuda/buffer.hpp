#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::cuda {

/// By all buffers of the process. While it stands still, no buffer has moved.
inline std::atomic<std::uint64_t> allocations_made{0};

/// An array on the device, or pinned on the host. It never shrinks, and grows with room to spare,
/// so that a size that wavers stops allocating. The host must not read through a device view.
template <class T, device::Memory Where = device::Memory::kDevice>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (data_ != nullptr) device::deallocate(Where, data_);
  }

  /// The contents are kept only up to capacity(); see Stream::extend_async().
  void resize(std::size_t size) {
    if (size > capacity_) {
      Buffer().swap(*this);
      const std::size_t capacity = size + size / 2;
      data_ = static_cast<T*>(device::allocate(Where, capacity * sizeof(T)));
      capacity_ = capacity;
      ++allocations_made;
    }
    size_ = size;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  T* data() const { return data_; }
  std::span<T> view() const { return {data_, size_}; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

template <class T>
using PinnedBuffer = Buffer<T, device::Memory::kPinned>;

}  // namespace fairwarp::cuda
