// The twin of kernels/cuda/device/runtime.cu.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "kernels/cuda/backend.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/emulator/fibers.hpp"
#include "tests/emulator/streams.hpp"

namespace fairwarp::emulator {
namespace {

using cuda::device::Memory;

thread_local bool is_recording = false;

void forbid_while_recording(const char* call) {
  if (is_recording) throw DeviceError(std::string(call) + " failed: a graph is being recorded");
}

struct DeviceAllocation {
  Memory memory;
  std::size_t bytes;
};

struct Device {
  Device() {
    std::fputs("NO GPU RUN: this program emulates its cuda back end on the CPU\n", stderr);
    // So a test of the command can make the GPU fail in mid-run.
    if (const char* const count = std::getenv("FAIRWARP_EMULATED_LAUNCHES")) {
      launches_left = std::stoull(count);
    }
  }

  void launch() {
    if (launches_left-- == 0) fault = Fault::kFailingLaunches;
    if (fault == Fault::kFailingLaunches) throw DeviceError("a kernel launch failed: planted");
    if (!is_recording) ++counters.launches;
  }

  void require_inside(Memory memory, const void* address, std::size_t bytes) const {
    const auto* const first = static_cast<const std::byte*>(address);
    if (auto found = allocations.upper_bound(first); found != allocations.begin()) {
      const auto& [base, allocation] = *--found;
      if (allocation.memory == memory && first + bytes <= base + allocation.bytes) return;
    }
    throw DeviceError(memory == Memory::kDevice ? "a range is not inside device memory"
                                                : "a range is not inside pinned memory");
  }

  std::mutex mutex;
  std::map<const std::byte*, DeviceAllocation> allocations;
  Counters counters;
  Streams streams{counters};
  Fault fault = Fault::kNone;
  std::size_t launches_left = std::numeric_limits<std::size_t>::max();
  // One multiprocessor, so that modest inputs already make a grid stride.
  cuda::device::Machine machine{.driver_version = 13000,
                                .runtime_version = 13000,
                                .card = "emulator on the CPU (no GPU)",
                                .compute_capability = 90,
                                .multiprocessors = 1,
                                .has_code = true};
};

/// The device, locked for as long as this lives.
struct Locked {
  Device* operator->() const { return &device; }

  Device& device = []() -> Device& {
    static Device only;
    return only;
  }();
  std::scoped_lock<std::mutex> lock{device.mutex};
};

}  // namespace

Counters take_counters() {
  return std::exchange(Locked()->counters, {});
}

void plant(Fault fault) {
  Locked()->fault = fault;
}

cuda::device::Machine& machine() {
  return Locked()->machine;
}

void queue_algorithm(StreamHandle stream, std::function<void()> algorithm) {
  const Locked gpu;
  gpu->launch();
  gpu->streams.submit({Command::Kind::kKernel, stream, std::move(algorithm)});
}

void queue_kernel(StreamHandle stream, std::uint32_t blocks, std::uint32_t threads,
                  std::function<void()> kernel) {
  if (blocks == 0 || blocks > 0x7fffffff || threads == 0 || threads > kMostThreads ||
      threads % 32 != 0) {
    throw DeviceError("a kernel launch failed: invalid grid");
  }
  queue_algorithm(stream, [=, body = std::move(kernel)] { run_grid(blocks, threads, body); });
}

void fill_with_junk(void* address, std::size_t bytes) {
  // Large as an index or a double, and with the low bit set for a flag.
  std::memset(address, 0x6b, bytes);
}

}  // namespace fairwarp::emulator

namespace fairwarp::cuda::device {

using emulator::Locked;
using Kind = emulator::Command::Kind;

const Machine& machine() {
  const Locked gpu;
  ++gpu->counters.inspections;
  return gpu->machine;
}

void* allocate(Memory memory, std::size_t bytes) {
  emulator::forbid_while_recording("an allocation");
  // Pinned memory is mostly staging, which is large and would take most of a small test's time.
  constexpr std::size_t kPinnedJunkBytes = 16384;
  auto* const address = static_cast<std::byte*>(::operator new(bytes));
  emulator::fill_with_junk(address,
                           memory == Memory::kPinned ? std::min(bytes, kPinnedJunkBytes) : bytes);
  const Locked gpu;
  ++gpu->counters.allocations;
  gpu->allocations[address] = {memory, bytes};
  return address;
}

void deallocate(Memory /*memory*/, void* address) noexcept {
  const Locked gpu;
  gpu->streams.finish_all();
  gpu->allocations.erase(static_cast<std::byte*>(address));
  ::operator delete(address);
}

StreamHandle create_stream() {
  return Locked()->streams.create();
}

void destroy_stream(StreamHandle stream) noexcept {
  Locked()->streams.destroy(stream);
}

void synchronize(StreamHandle stream) {
  emulator::forbid_while_recording("a wait");
  const Locked gpu;
  ++gpu->counters.waits;
  gpu->streams.finish(stream);
}

void follow_async(StreamHandle stream, StreamHandle leader) {
  Locked()->streams.submit({.kind = Kind::kFollow, .stream = stream, .leader = leader});
}

GraphHandle record_graph(StreamHandle stream, const std::function<void()>& queue_work) {
  auto graph = std::make_unique<CUgraphExec_st>();
  const auto end = [&] {
    emulator::is_recording = false;
    return Locked()->streams.end_recording(stream);
  };
  {
    const Locked gpu;
    ++gpu->counters.graphs_recorded;
    stream->recording = graph.get();
    emulator::is_recording = true;
  }
  try {
    queue_work();
  } catch (...) {
    end();
    throw;
  }
  if (!end()) throw DeviceError("recording a graph failed: a stream was not joined");
  return graph.release();
}

void launch_graph_async(StreamHandle /*stream*/, GraphHandle graph) {
  const Locked gpu;
  gpu->launch();
  for (const emulator::Command& command : graph->commands) gpu->streams.submit(command);
}

void destroy_graph(GraphHandle graph) noexcept {
  delete graph;
}

void copy_async(StreamHandle stream, Direction direction, void* to, const void* from,
                std::size_t bytes) {
  const bool is_upload = direction == Direction::kToDevice;
  const bool is_download = direction == Direction::kToHost;
  const Locked gpu;
  gpu->require_inside(is_upload ? Memory::kPinned : Memory::kDevice, from, bytes);
  gpu->require_inside(is_download ? Memory::kPinned : Memory::kDevice, to, bytes);
  const auto copy = [=, &fault = gpu->fault] {
    std::memcpy(to, from, bytes);
    const bool spoils = fault == emulator::Fault::kWrongResults && is_download && bytes >= 64;
    if (spoils) *static_cast<std::byte*>(to) ^= std::byte{1};
  };
  const Kind kind = is_upload ? Kind::kUpload : is_download ? Kind::kDownload : Kind::kOnDevice;
  gpu->streams.submit({kind, stream, copy, bytes});
}

void zero_async(StreamHandle stream, void* address, std::size_t bytes) {
  const Locked gpu;
  gpu->require_inside(Memory::kDevice, address, bytes);
  gpu->streams.submit({Kind::kOnDevice, stream, [=] { std::memset(address, 0, bytes); }});
}

}  // namespace fairwarp::cuda::device
