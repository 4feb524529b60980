#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "kernels/cuda/buffer.hpp"
#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::cuda {

inline constexpr std::size_t kLanes = 2;

/// The rows [first, first + count) of a batch, and the lane that they travel on.
struct Piece {
  std::size_t first;
  std::size_t count;
  std::size_t lane;

  /// Its part of an array that has `width` elements for each row.
  template <class T>
  std::span<T> of(std::span<T> rows, std::size_t width = 1) const {
    return rows.subspan(first * width, count * width);
  }
};

/// A queue of work for the device, and the memory that its transfers use. Work is done in order, on
/// one lane. Only overlap() and in_pieces() open the second, and they close it before they return.
class Stream {
  /// Only the destination decides the element type, so that a vector or span converts.
  template <class T>
  using Source = std::span<const std::type_identity_t<T>>;

 public:
  Stream();

  /// The lane that takes the next work.
  device::StreamHandle handle() const { return lanes_[lane_].get(); }

  /// Waits for all that was queued.
  void wait();

  /// Lets what `side` queues run beside what `main` queues. Neither writes what the other uses.
  template <class Main, class Side>
  void overlap(const Main& main, const Side& side) {
    fork();
    lane_ = 1;
    side();
    lane_ = 0;
    main();
    join();
  }

  /// Calls `work` for each Piece of `rows`, on alternate lanes, so that one piece's copies overlap
  /// another's kernels. Pieces on different lanes do not write what the other uses.
  template <class Work>
  void in_pieces(std::size_t rows, std::size_t rows_per_piece, const Work& work) {
    if (rows > rows_per_piece) fork();
    for (std::size_t first = 0; first < rows; first += rows_per_piece) {
      lane_ = first / rows_per_piece % kLanes;
      work(Piece{first, std::min(rows_per_piece, rows - first), lane_});
    }
    lane_ = 0;
    if (rows > rows_per_piece) join();
  }

  /// `from` is any host memory, and is free for other use on return.
  template <class T>
  void upload_async(std::span<T> to, Source<T> from) {
    stage(std::as_writable_bytes(to), std::as_bytes(from));
  }
  /// Resizes `to` to fit.
  template <class T>
  void upload_async(Buffer<T>& to, Source<T> from) {
    to.resize(from.size());
    upload_async(to.view(), from);
  }

  /// `to` is pinned, and may be read after the next wait().
  template <class T>
  void download_async(std::span<T> to, Source<T> from) {
    transfer(device::Direction::kToHost, to.first(from.size()).data(), std::as_bytes(from));
  }
  /// Resizes `to` to fit.
  template <class T>
  void download_async(PinnedBuffer<T>& to, Source<T> from) {
    to.resize(from.size());
    download_async(to.view(), from);
  }
  template <class T>
  std::span<const T> download(PinnedBuffer<T>& to, Source<T> from) {
    download_async(to, from);
    wait();
    return to.view();
  }

  /// `to` is any host memory. It waits, for each part that fills the pinned memory.
  template <class T>
  void fetch(std::span<T> to, Source<T> from) {
    unstage(std::as_writable_bytes(to), std::as_bytes(from));
  }

  /// From the device to the device.
  template <class T>
  void copy_async(std::span<T> to, Source<T> from) {
    transfer(device::Direction::kOnDevice, to.first(from.size()).data(), std::as_bytes(from));
  }

  template <class T>
  void zero_async(std::span<T> items) {
    if (!items.empty()) device::zero_async(handle(), items.data(), items.size_bytes());
  }

  /// Makes `buffer` longer and keeps its contents. Returns the new part, which is not cleared.
  template <class T>
  std::span<T> extend_async(Buffer<T>& buffer, std::size_t added) {
    const std::size_t size = buffer.size() + added;
    if (size > buffer.capacity()) {
      Buffer<T> larger;
      larger.resize(size);
      copy_async(larger.view(), buffer.view());
      buffer.swap(larger);
    }
    buffer.resize(size);
    return buffer.view().last(added);
  }

  /// Device memory for the first lane's next algorithm alone. It is never null.
  void* scratch(std::size_t bytes) {
    assert(lane_ == 0);
    scratch_.resize(std::max<std::size_t>(bytes, 1));
    return scratch_.data();
  }

 private:
  using Lane = std::unique_ptr<CUstream_st, decltype(&device::destroy_stream)>;

  void fork();
  void join();
  void stage(std::span<std::byte> to, std::span<const std::byte> from);
  void unstage(std::span<std::byte> to, std::span<const std::byte> from);
  void transfer(device::Direction direction, void* to, std::span<const std::byte> from) const;

  std::array<Lane, kLanes> lanes_;
  std::size_t lane_ = 0;
  bool is_forked_ = false;
  PinnedBuffer<std::byte> staging_;
  /// The bytes at the front of `staging_` that queued copies have yet to read.
  std::size_t staged_ = 0;
  Buffer<std::byte> scratch_;
};

}  // namespace fairwarp::cuda
