#pragma once

// Arrays of structs that begin with their size. It is smaller than ours if the caller was compiled
// against an earlier header, and larger if against a later one.

#include <fairwarp.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "apps/library/checks.hpp"

namespace fairwarp::library {

/// Far more than any struct will need, so that a `size` that was never set is caught.
inline constexpr std::size_t kLargestStruct = 1024;

/// The size that a struct had when it was first released.
template <class T>
inline constexpr std::size_t kFirstSize = sizeof(T);
template <>
inline constexpr std::size_t kFirstSize<fairwarp_association> =
    offsetof(fairwarp_association, limits);
template <>
inline constexpr std::size_t kFirstSize<fairwarp_node> = offsetof(fairwarp_node, features);
template <>
inline constexpr std::size_t kFirstSize<fairwarp_job> = offsetof(fairwarp_job, request);
template <>
inline constexpr std::size_t kFirstSize<fairwarp_start> = offsetof(fairwarp_start, tasks_now);

/// The distance between the caller's elements.
template <class T>
std::size_t stride_of(const char* name, const T* first, std::size_t count) {
  if (count == 0) return sizeof(T);
  if (first == nullptr) throw InputError(fmt::format("{} is NULL", name));
  const std::size_t size = first->size;
  const bool is_first = size == kFirstSize<T>;
  if ((size < sizeof(T) && !is_first) || size > kLargestStruct || size % alignof(T) != 0) {
    throw InputError(fmt::format("{}: size is {}; set it to the struct's sizeof, which is {}", name,
                                 size, sizeof(T)));
  }
  return size;
}

/// The caller's records. Each is read into our layout, with 0 in the fields that the caller lacks.
template <class T>
class InputArray {
 public:
  InputArray(const char* name, const T* first, std::size_t count)
      : first_(reinterpret_cast<const char*>(first)),
        stride_(stride_of(name, first, count)),
        count_(count) {
    for (std::size_t i = 0; stride_ > sizeof(T) && i < count; ++i) {
      const char* const bytes = first_ + i * stride_;
      if (std::any_of(bytes + sizeof(T), bytes + stride_, [](char byte) { return byte != 0; })) {
        throw InputError(fmt::format("{}[{}] sets a field that this library predates", name, i));
      }
    }
  }
  /// Of our own.
  explicit InputArray(std::span<const T> records)
      : first_(reinterpret_cast<const char*>(records.data())), count_(records.size()) {}

  std::size_t size() const { return count_; }
  /// A hint that these are about to be read.
  void prefetch_records(Positions group) const {
    const std::size_t end = (group.back() + 1) * stride_;
    for (std::size_t i = group.front() * stride_; i < end; i += kCacheLineBytes)
      prefetch(first_[i]);
  }
  T operator[](std::size_t i) const {
    T record;
    if (stride_ >= sizeof(T)) {
      std::memcpy(&record, first_ + i * stride_, sizeof(T));
    } else {
      record = {};
      std::memcpy(&record, first_ + i * stride_, kFirstSize<T>);
    }
    return record;
  }

 private:
  const char* first_;
  std::size_t stride_ = sizeof(T);
  std::size_t count_;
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
    const std::size_t known = std::min(stride_, sizeof(T));
    std::memcpy(place, &value, known);
    std::fill(place + known, place + stride_, 0);
  }
  void write(std::span<const T> values) const {
    for (std::size_t i = 0; i < values.size(); ++i) write(i, values[i]);
  }

 private:
  char* first_;
  std::size_t stride_;
};

}  // namespace fairwarp::library
