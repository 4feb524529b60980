#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/cuda/stream.hpp"
#include "kernels/cuda/tuning.hpp"

namespace fairwarp::cuda {

/// Rounds a size up, so that sizes which differ a little give work of the same shape.
constexpr std::size_t padded(std::size_t size) {
  const std::size_t step = std::max(std::bit_floor(size) / kPaddingSteps, kPaddingSteps);
  return (size + step - 1) / step * step;
}

/// Turns work that recurs into one graph launch. The first run of a shape is queued call by call,
/// which sizes its buffers. The second is recorded, and later ones only launch that graph.
///
/// A graph repeats the work's launches, not its host code. So until clear(), the Shape decides
/// every size and argument, and values that vary are read from device memory. The work neither
/// uploads nor waits. Buffers may move between runs: that is noticed, and the graph recorded again.
template <class Shape>
class Replays {
 public:
  template <class Work>
  void run_async(Stream& stream, const Shape& shape, const Work& work) {
    const auto found = std::ranges::find(known_, shape, &Known::shape);
    if (found == known_.end()) {
      work();
      if (known_.size() == kGraphsKept) known_.pop_back();
      known_.insert(known_.begin(), Known{.shape = shape});
      return;
    }
    std::rotate(known_.begin(), found, found + 1);
    Known& known = known_.front();
    if (!known.graph || known.allocations != allocations_made) {
      // If the recording fails, the old graph must not pass for current.
      known.graph.reset();
      known.allocations = allocations_made;
      known.graph.reset(device::record_graph(stream.handle(), work));
    }
    device::launch_graph_async(stream.handle(), known.graph.get());
  }

  void clear() { known_.clear(); }

 private:
  using Graph = std::unique_ptr<CUgraphExec_st, decltype(&device::destroy_graph)>;

  struct Known {
    Shape shape;
    Graph graph{nullptr, device::destroy_graph};
    /// `allocations_made` when the graph was recorded.
    std::uint64_t allocations = 0;
  };

  /// The most recently run comes first.
  std::vector<Known> known_;
};

}  // namespace fairwarp::cuda
