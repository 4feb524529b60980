#pragma once

// The device layer is this file, primitives.hpp and launch.cuh. Nothing else calls CUDA or CUB, so
// the tests can put an emulator in their place. A call that fails throws DeviceError.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
struct CUgraphExec_st;
struct CUstream_st;
// NOLINTEND(readability-identifier-naming)

namespace fairwarp::cuda::device {

/// What CUDA reports of the calling thread's device. Versions are 1000 * major + 10 * minor.
struct Machine {
  /// 0 if there is no driver.
  int driver_version = 0;
  int runtime_version = 0;
  /// Empty if there is no card.
  std::string card;
  int ordinal = 0;
  /// 10 * major + minor.
  int compute_capability = 0;
  std::uint32_t multiprocessors = 0;
  /// Whether this program holds code that the card can run.
  bool has_code = false;
  /// CUDA's words for any other failure.
  std::string failure;
};

/// The first call starts CUDA. It does not throw.
const Machine& machine();

enum class Memory { kDevice, kPinned };

/// `bytes` is not 0. The memory is not cleared.
void* allocate(Memory memory, std::size_t bytes);
/// First waits for the work on every stream from create_stream(), which may still use the memory.
void deallocate(Memory memory, void* address) noexcept;

using StreamHandle = CUstream_st*;

StreamHandle create_stream();
void destroy_stream(StreamHandle stream) noexcept;
void synchronize(StreamHandle stream);
/// Later work on `stream` waits for all that has been queued on `leader` so far.
void follow_async(StreamHandle stream, StreamHandle leader);

using GraphHandle = CUgraphExec_st*;

/// Records what `queue_work` queues on `stream`, and on streams that follow it, without running any
/// of it. By the end `stream` has followed those in turn. It must not allocate, free or wait.
GraphHandle record_graph(StreamHandle stream, const std::function<void()>& queue_work);
/// Queues the recorded work, with the addresses and arguments that it had then.
void launch_graph_async(StreamHandle stream, GraphHandle graph);
/// Launches that are under way still finish.
void destroy_graph(GraphHandle graph) noexcept;

enum class Direction { kToDevice, kToHost, kOnDevice };

/// Memory on the host's side is pinned, and belongs to the stream until it is synchronised.
void copy_async(StreamHandle stream, Direction direction, void* to, const void* from,
                std::size_t bytes);
void zero_async(StreamHandle stream, void* address, std::size_t bytes);

}  // namespace fairwarp::cuda::device
