#include "kernels/cuda/stream.hpp"

#include <cassert>
#include <cstring>

#include "kernels/cuda/tuning.hpp"

namespace fairwarp::cuda {

Stream::Stream()
    : lanes_{Lane(device::create_stream(), device::destroy_stream),
             Lane(device::create_stream(), device::destroy_stream)} {
  staging_.resize(kStagingBytes);
}

void Stream::wait() {
  if (is_forked_) device::synchronize(lanes_[1].get());
  device::synchronize(lanes_[0].get());
  staged_ = 0;
}

void Stream::fork() {
  assert(!is_forked_);
  device::follow_async(lanes_[1].get(), lanes_[0].get());
  is_forked_ = true;
}

void Stream::join() {
  device::follow_async(lanes_[0].get(), lanes_[1].get());
  is_forked_ = false;
}

void Stream::stage(std::span<std::byte> to, std::span<const std::byte> from) {
  assert(to.size() == from.size());
  // Each chunk starts on a cache line, and is short enough to travel while the next is filled.
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kChunkBytes = kStagingBytes / 8;
  for (std::size_t done = 0; done < from.size(); done += kChunkBytes) {
    const std::size_t bytes = std::min(kChunkBytes, from.size() - done);
    if (staged_ + bytes > staging_.size()) wait();
    const std::span<std::byte> chunk = staging_.view().subspan(staged_, bytes);
    std::memcpy(chunk.data(), from.data() + done, bytes);
    staged_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
    transfer(device::Direction::kToDevice, to.data() + done, chunk);
  }
}

void Stream::unstage(std::span<std::byte> to, std::span<const std::byte> from) {
  assert(to.size() == from.size() && !is_forked_);
  for (std::size_t done = 0; done < from.size(); done += kStagingBytes) {
    const std::size_t bytes = std::min(kStagingBytes, from.size() - done);
    transfer(device::Direction::kToHost, staging_.data(), from.subspan(done, bytes));
    wait();
    std::memcpy(to.data() + done, staging_.data(), bytes);
  }
}

void Stream::transfer(device::Direction direction, void* to,
                      std::span<const std::byte> from) const {
  if (!from.empty()) device::copy_async(handle(), direction, to, from.data(), from.size());
}

}  // namespace fairwarp::cuda
