#include <exception>
#include <memory>
#include <mutex>

#include "kernels/cuda/device/check.cuh"
#include "kernels/cuda/device/runtime.hpp"

namespace fairwarp::cuda::device {
namespace {

/// Waiting for the whole device spoils a graph that any thread is recording, so the two take turns.
std::mutex recording_mutex;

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
  if (const cudaError_t status = cudaGetDeviceProperties(&properties, 0)) return status;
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
  static const Machine inspected = [] {
    Machine found;
    if (const cudaError_t status = inspect(found)) found.failure = describe(status);
    return found;
  }();
  return inspected;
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

// The calls that destructors make cannot throw. They fail only once a kernel has spoiled the
// context, and then the next checked call fails too.

void deallocate(Memory memory, void* address) noexcept {
  const std::scoped_lock lock(recording_mutex);
  cudaDeviceSynchronize();
  memory == Memory::kDevice ? cudaFree(address) : cudaFreeHost(address);
}

void destroy_stream(StreamHandle stream) noexcept {
  cudaStreamDestroy(stream);
}

void destroy_graph(GraphHandle graph) noexcept {
  cudaGraphExecDestroy(graph);
}

StreamHandle create_stream() {
  StreamHandle stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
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
  const std::scoped_lock lock(recording_mutex);
  // In this mode other threads may allocate meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "cudaStreamBeginCapture");
  std::exception_ptr failure;
  try {
    queue_work();
  } catch (...) {
    failure = std::current_exception();
  }
  // A capture that was left open would make every later wait for the device fail.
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
