#pragma once

// The emulator's streams and graphs. Work runs only when a wait needs it, and each wait tosses a
// coin for which of two streams runs ahead, so a missing dependency gives a wrong answer.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <vector>

#include "kernels/core/random.hpp"
#include "tests/emulator/emulator.hpp"

namespace fairwarp::emulator {

using cuda::device::GraphHandle;
using cuda::device::StreamHandle;

struct Command {
  enum class Kind { kKernel, kUpload, kDownload, kOnDevice, kFollow };

  Kind kind;
  StreamHandle stream;
  std::function<void()> work;
  std::size_t bytes = 0;
  StreamHandle leader = nullptr;
  /// How many commands had been queued on `leader` when this one was.
  std::uint64_t leader_commands = 0;
};

}  // namespace fairwarp::emulator

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
struct CUgraphExec_st {
  std::vector<fairwarp::emulator::Command> commands;
};

struct CUstream_st {
  std::deque<fairwarp::emulator::Command> waiting;
  std::uint64_t commands_done = 0;
  /// Where commands go in place of `waiting`.
  CUgraphExec_st* recording = nullptr;

  /// The stream that it last followed or led, and the work here which that one does not wait for.
  CUstream_st* partner = nullptr;
  std::size_t unfollowed_bytes = 0;
  bool has_unfollowed_kernel = false;
};
// NOLINTEND(readability-identifier-naming)

namespace fairwarp::emulator {

class Streams {
 public:
  explicit Streams(Counters& counters) : counters_(counters) {}

  StreamHandle create() { return &streams_.emplace_back(); }
  void destroy(StreamHandle stream);

  void submit(Command command);
  void finish(StreamHandle stream);
  void finish_all();

  /// Returns whether the origin has followed all that the other streams recorded.
  bool end_recording(StreamHandle origin);

 private:
  void count(const Command& command);

  Counters& counters_;
  std::list<CUstream_st> streams_;
  Random random_{1};
};

}  // namespace fairwarp::emulator
