#pragma once

// Arrays of structs that begin with their size, which is larger than ours if the caller was
// compiled against a later header. No struct has grown yet, so none is ever smaller.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "apps/library/checks.hpp"

namespace fairwarp::library {

/// Far more than any struct will need, so that a `size` that was never set is caught.
inline constexpr std::size_t kLargestStruct = 1024;

/// The distance between the caller's elements.
template <class T>
std::size_t stride_of(const char* name, const T* first, std::size_t count) {
  if (count == 0) return sizeof(T);
  if (first == nullptr) throw InputError(fmt::format("{} is NULL", name));
  if (first->size < sizeof(T) || first->size > kLargestStruct || first->size % alignof(T) != 0) {
    throw InputError(fmt::format("{}: size is {}; set it to the struct's sizeof, which is {}", name,
                                 first->size, sizeof(T)));
  }
  return first->size;
}

/// The caller's records, in our layout. They are copied only if that differs.
template <class T>
class InputArray {
 public:
  InputArray(const char* name, const T* first, std::size_t count) {
    const std::size_t stride = stride_of(name, first, count);
    records_ = {first, count};
    if (stride == sizeof(T)) return;
    copies_.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto* const bytes = reinterpret_cast<const char*>(first) + i * stride;
      if (std::any_of(bytes + sizeof(T), bytes + stride, [](char byte) { return byte != 0; })) {
        throw InputError(fmt::format("{}[{}] sets a field that this library predates", name, i));
      }
      std::memcpy(&copies_[i], bytes, sizeof(T));
    }
    records_ = copies_;
  }
  InputArray(const InputArray&) = delete;
  InputArray& operator=(const InputArray&) = delete;
  ~InputArray() = default;

  std::span<const T> operator*() const { return records_; }

 private:
  std::vector<T> copies_;
  std::span<const T> records_;
};

/// The caller's room for results.
template <class T>
class OutputArray {
 public:
  OutputArray(const char* name, T* first, std::size_t count)
      : first_(reinterpret_cast<char*>(first)), stride_(stride_of(name, first, count)) {}

  /// Fields that this library predates become 0.
  void write(std::size_t position, T value) const {
    value.size = stride_;
    char* const place = first_ + position * stride_;
    std::memcpy(place, &value, sizeof(T));
    std::fill(place + sizeof(T), place + stride_, 0);
  }
  void write(std::span<const T> values) const {
    for (std::size_t i = 0; i < values.size(); ++i) write(i, values[i]);
  }

 private:
  char* first_;
  std::size_t stride_;
};

}  // namespace fairwarp::library
