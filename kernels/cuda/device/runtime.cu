#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "kernels/cuda/device/check.cuh"
#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::cuda::device {
namespace {

/// Freeing waits for these streams. A wait for the whole device would spoil a graph that the
/// embedding program is recording.
struct OwnStreams {
  /// Also held while one of them records, since it cannot be waited for then. It is recursive so
  /// that freeing inside a recording fails, and does not hang.
  std::recursive_mutex mutex;
  std::set<StreamHandle> handles;
};

OwnStreams& own_streams() {
  // Never destroyed, because a static object of the embedding program may own an engine.
  static auto* const streams = new OwnStreams;
  return *streams;
}

template <class Resource>
using Owned = std::unique_ptr<Resource, cudaError_t (*)(Resource*)>;

/// Never launched. It is compiled for the same cards as every other kernel.
__global__ void witness() {}

cudaError_t inspect(Machine& found) {
  found.runtime_version = CUDART_VERSION;
  if (const cudaError_t status = cudaDriverGetVersion(&found.driver_version)) return status;
  int cards = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&cards)) {
    return status == cudaErrorNoDevice ? cudaSuccess : status;
  }
  if (cards == 0) return cudaSuccess;

  cudaDeviceProp properties{};
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, found.ordinal)) return status;
  found.card = properties.name;
  found.compute_capability = 10 * properties.major + properties.minor;
  found.multiprocessors = properties.multiProcessorCount;

  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, witness);
  found.has_code = status == cudaSuccess;
  const bool lacks_code =
      status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction;
  return lacks_code ? cudaSuccess : status;
}

}  // namespace

const Machine& machine() {
  static std::mutex turn;
  // Never destroyed, for the reason that OwnStreams is not.
  static auto& inspected = *new std::map<int, Machine>;
  // If this fails, so does the inspection, which says why.
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess) cudaGetLastError();
  const std::scoped_lock lock(turn);
  const auto [place, is_new] = inspected.try_emplace(ordinal);
  Machine& found = place->second;
  if (is_new) {
    found.ordinal = ordinal;
    if (const cudaError_t status = inspect(found)) found.failure = describe(status);
  }
  return found;
}

void* allocate(Memory memory, std::size_t bytes) {
  void* address = nullptr;
  if (memory == Memory::kDevice) {
    check(cudaMalloc(&address, bytes), "cudaMalloc");
  } else {
    check(cudaMallocHost(&address, bytes), "cudaMallocHost");
  }
  return address;
}

// The calls that destructors make cannot throw. They clear their error, or the next launch would
// report it. One that has spoiled the context stays, and fails the next checked call.

void deallocate(Memory memory, void* address) noexcept {
  const std::scoped_lock lock(own_streams().mutex);
  for (const StreamHandle stream : own_streams().handles) cudaStreamSynchronize(stream);
  memory == Memory::kDevice ? cudaFree(address) : cudaFreeHost(address);
  cudaGetLastError();
}

void destroy_stream(StreamHandle stream) noexcept {
  const std::scoped_lock lock(own_streams().mutex);
  cudaStreamSynchronize(stream);
  own_streams().handles.erase(stream);
  cudaStreamDestroy(stream);
  cudaGetLastError();
}

void destroy_graph(GraphHandle graph) noexcept {
  cudaGraphExecDestroy(graph);
  cudaGetLastError();
}

StreamHandle create_stream() {
  StreamHandle stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  const std::scoped_lock lock(own_streams().mutex);
  own_streams().handles.insert(stream);
  return stream;
}

void synchronize(StreamHandle stream) {
  check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

void follow_async(StreamHandle stream, StreamHandle leader) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  // CUDA keeps a destroyed event until the work that refers to it is done.
  const Owned<CUevent_st> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, leader), "cudaEventRecord");
  check(cudaStreamWaitEvent(stream, event), "cudaStreamWaitEvent");
}

GraphHandle record_graph(StreamHandle stream, const std::function<void()>& queue_work) {
  const std::scoped_lock lock(own_streams().mutex);
  // In this mode other threads may allocate meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  std::exception_ptr failure;
  try {
    queue_work();
  } catch (...) {
    failure = std::current_exception();
  }
  // A capture that was left open would make every later wait for the stream fail.
  cudaGraph_t recorded = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
  const Owned<CUgraph_st> owner(recorded, cudaGraphDestroy);
  if (failure) {
    cudaGetLastError();
    std::rethrow_exception(failure);
  }
  check(status, "cudaStreamEndCapture");
  GraphHandle graph = nullptr;
  check(cudaGraphInstantiate(&graph, recorded), "cudaGraphInstantiate");
  return graph;
}

void launch_graph_async(StreamHandle stream, GraphHandle graph) {
  check(cudaGraphLaunch(graph, stream), "cudaGraphLaunch");
}

void copy_async(StreamHandle stream, Direction direction, void* to, const void* from,
                std::size_t bytes) {
  const cudaMemcpyKind kind = direction == Direction::kToDevice ? cudaMemcpyHostToDevice
                              : direction == Direction::kToHost ? cudaMemcpyDeviceToHost
                                                                : cudaMemcpyDeviceToDevice;
  check(cudaMemcpyAsync(to, from, bytes, kind, stream), "cudaMemcpyAsync");
}

void zero_async(StreamHandle stream, void* address, std::size_t bytes) {
  check(cudaMemsetAsync(address, 0, bytes, stream), "cudaMemsetAsync");
}

}  // namespace fairwarp::cuda::device
