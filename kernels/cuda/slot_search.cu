// Pass 5. A probe gives each request a block. A plan probes a small batch in the same way, and then
// one block commits it in order. The map only fills up, so each search resumes from its probe.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "kernels/core/column.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/search.cuh"

namespace fairwarp::cuda {
namespace {

/// Every mask's bitmap, one after another.
struct Masks {
  std::span<const std::uint64_t> bitmaps;
  std::size_t words;

  FAIRWARP_HOST_DEVICE std::span<const std::uint64_t> operator[](MaskId mask) const {
    return bitmaps.subspan(index(mask) * words, words);
  }
};

/// The nodes that a request took in one word of the map.
struct TakenWord {
  std::size_t word;
  std::uint64_t bits;
};

/// The words of a row that share a 32-byte sector of memory.
constexpr std::size_t kStripWords = 4;

/// A block owns a strip of words through the whole tree, and builds it level by level from the
/// leaves. A thread owns one word of one node.
__global__ void build_tree(IndexedReader reader) {
  const std::size_t words = reader.map.words;
  for (const std::size_t strip : tasks_of_block((words + kStripWords - 1) / kStripWords)) {
    for (std::size_t last = reader.map.slices.size(); last > 1; last = (last + 1) / 2) {
      const std::size_t first = (last + 1) / 2;
      for (const std::size_t i : share_of_thread(first * kStripWords, last * kStripWords)) {
        const std::size_t node = i / kStripWords;
        const std::size_t word = strip * kStripWords + i % kStripWords;
        if (word >= words) continue;
        reader.tree[node * words + word] =
            reader.tree_word(2 * node, word) & reader.tree_word(2 * node + 1, word);
      }
      __syncthreads();  // Publishes the level.
    }
  }
}

/// A block owns one slice under one of the masks `ids`, and a thread a word of it. Blocks that run
/// together read the same slice.
__global__ void count_free(IndexedReader reader, Masks masks, std::span<const MaskId> ids) {
  for (const std::size_t task : tasks_of_block(reader.map.slices.size() * ids.size())) {
    const std::size_t slice = task / ids.size();
    const MaskId id = ids[task % ids.size()];
    std::uint32_t free = 0;
    for (const std::size_t word : share_of_thread(0, masks.words)) {
      free += __popcll(reader.map.free(slice, word) & masks[id][word]);
    }
    free = block_sum(free);
    if (threadIdx.x == 0) reader.counts_of(id)[slice] = free;
  }
}

/// A block owns a request.
__global__ void probe_requests(IndexedReader reader, Masks masks,
                               std::span<const SlotRequest> requests, std::span<Instant> starts) {
  for (const std::size_t i : tasks_of_block(requests.size())) {
    const SlotRequest request = requests[i];
    const Instant start = find_slot(reader, masks[request.mask], request);
    if (threadIdx.x == 0) starts[i] = start;
  }
}

__device__ std::uint64_t lowest_bits(std::uint64_t bits, std::uint32_t count) {
  std::uint64_t rest = bits;
  for (; count > 0 && rest != 0; --count) rest &= rest - 1;
  return bits ^ rest;
}

/// Reserves the lowest `nodes` nodes of `mask` that stay free throughout `range`, and lists them in
/// `taken`. Returns the length of that list. A thread owns a word.
__device__ std::uint32_t take_lowest(const DirectReader& reader,
                                     std::span<const std::uint64_t> mask, std::uint32_t nodes,
                                     SliceRange range, std::span<TakenWord> taken) {
  // One scan counts free nodes in its low half, and the words that have any in its high half.
  constexpr int kHalf = 16;
  static_assert(kSearchThreads * NodeSet::kWordBits < 1U << kHalf);
  std::uint32_t listed = 0;
  for (std::size_t base = 0; base < mask.size() && nodes > 0; base += blockDim.x) {
    const std::size_t word = base + threadIdx.x;
    const std::uint64_t free = word < mask.size() ? reader.stay_free(mask[word], word, range) : 0;
    const std::uint32_t before = block_exclusive_sum(free == 0 ? 0 : 1U << kHalf | __popcll(free));
    const std::uint32_t free_before = before % (1U << kHalf);
    const std::uint64_t bits = free_before < nodes ? lowest_bits(free, nodes - free_before) : 0;
    if (bits != 0) {
      taken[listed + (before >> kHalf)] = {word, bits};
      for (std::uint32_t slice = range.first; slice < range.last; ++slice) {
        reader.map.free(slice, word) &= ~bits;
      }
    }
    const std::uint32_t total = block_sum(bits == 0 ? 0 : 1U << kHalf | __popcll(bits));
    listed += total >> kHalf;
    nodes -= total % (1U << kHalf);
  }
  return listed;
}

/// One block owns the map and takes the requests in order. A thread owns the same words of every
/// row throughout, so only the list of slices needs barriers, and cut() has those.
__global__ void commit_requests(DirectReader reader, Masks masks,
                                std::span<const SlotRequest> requests,
                                std::span<const Instant> bounds, std::span<Instant> starts,
                                std::span<TakenWord> taken, std::size_t* taken_count) {
  const MapView& map = reader.map;
  std::size_t listed = 0;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    SlotRequest request = requests[i];
    request.not_before = bounds[i];
    const Instant start = find_slot(reader, masks[request.mask], request);
    if (threadIdx.x == 0) starts[i] = start;
    if (start >= map.window.end) continue;
    map.cut(start);
    map.cut(start + request.duration);
    listed += take_lowest(reader, masks[request.mask], request.nodes,
                          slices_held(map, start, request.duration), taken.subspan(listed));
  }
  if (threadIdx.x == 0) *taken_count = listed;
}

/// Appends the runs of one request to its plan, and returns the words that are left.
std::span<const TakenWord> append_runs(std::span<const TakenWord> taken, std::uint32_t nodes,
                                       SlotPlan& plan) {
  for (; nodes > 0 && !taken.empty(); taken = taken.subspan(1)) {
    const auto base = static_cast<std::uint32_t>(taken.front().word * NodeSet::kWordBits);
    for (std::uint64_t bits = taken.front().bits; bits != 0; bits &= bits - 1, --nodes) {
      const std::uint32_t node = base + std::countr_zero(bits);
      if (plan.runs.size() == plan.run_begin.back() || plan.runs.back().end_index() != node) {
        plan.runs.push_back({NodeId{node}, 0});
      }
      ++plan.runs.back().count;
    }
  }
  return taken;
}

class Search final : public SlotSearch {
 public:
  explicit Search(std::uint32_t nodes)
      : words_(std::max(1U, (nodes + NodeSet::kWordBits - 1) / NodeSet::kWordBits)), map_(words_) {
    add_mask(NodeSet::all(nodes));
    taken_count_.resize(1);
  }

  MaskId add_mask(const NodeSet& eligible) override {
    const std::span<std::uint64_t> bitmap = stream_.extend_async(masks_, words_);
    if (eligible.words().empty()) {
      stream_.zero_async(bitmap);  // A cluster without nodes still has one word.
    } else {
      stream_.upload_async(bitmap, eligible.words());
    }
    is_indexed_ = false;
    is_counted_.push_back(0);
    return id_at<MaskId>(is_counted_.size() - 1);
  }

  void reset(Interval window, std::span<const BusyRun> busy) override {
    map_.reset_async(stream_, window, masks()[kAllNodes], busy);
    is_indexed_ = false;
  }
  void advance(Instant now) override { map_.advance(now); }
  void reserve(std::span<const NodeRun> nodes, Interval during) override {
    map_.mark_async(stream_, nodes, during, false);
    is_indexed_ = false;
  }
  void release(std::span<const NodeRun> nodes, Interval during) override {
    map_.mark_async(stream_, nodes, during, true);
    is_indexed_ = false;
  }

  void probe(std::span<const SlotRequest> requests, std::span<Instant> starts) override {
    if (requests.empty()) return;
    prepare_probe(requests);
    host_starts_.resize(requests.size());
    stream_.in_pieces(requests.size(), kRowsPerPiece, [&](Piece piece) {
      probe_async(requests, piece);
      stream_.download_async(piece.of(host_starts_.view()), piece.of(probed_.view()));
    });
    stream_.wait();
    std::ranges::copy(host_starts_.view(), starts.begin());
  }

  void plan(std::span<const SlotRequest> requests, SlotPlan& plan) override {
    plan.clear();
    for (std::size_t first = 0; first < requests.size(); first += kPlanBatch) {
      plan_batch(requests.subspan(first, std::min(kPlanBatch, requests.size() - first)), plan);
    }
  }

 private:
  Masks masks() const { return {masks_.view(), words_}; }
  IndexedReader indexed() const { return {map_.view(), tree_.view(), counts_.view()}; }

  void index_map() {
    map_.tidy(stream_);
    tree_.resize(map_.capacity() * words_);
    counts_.resize(map_.capacity() * is_counted_.size());
    const std::size_t strips = (words_ + kStripWords - 1) / kStripWords;
    const std::size_t widest_level = map_.view().slices.size() / 2 * kStripWords;
    launch_async(stream_, block_per_task(strips, threads_for(widest_level, kItemThreads)),
                 build_tree, indexed());
    is_counted_.assign(is_counted_.size(), 0);
    is_indexed_ = true;
  }

  /// Counts only under the masks that are asked for, which may be few of many.
  void count_async(std::span<const SlotRequest> requests) {
    host_uncounted_.clear();
    for (const SlotRequest& request : requests) {
      if (std::exchange(is_counted_[request.mask], 1) == 0) host_uncounted_.push_back(request.mask);
    }
    stream_.upload_async(uncounted_, host_uncounted_);
    const std::size_t tasks = map_.view().slices.size() * uncounted_.size();
    launch_async(stream_, block_per_task(tasks, map_.threads()), count_free, indexed(), masks(),
                 uncounted_.view());
  }

  void prepare_probe(std::span<const SlotRequest> requests) {
    if (!is_indexed_) index_map();
    count_async(requests);
    requests_.resize(requests.size());
    probed_.resize(requests.size());
  }

  void probe_async(std::span<const SlotRequest> requests, Piece piece) {
    stream_.upload_async(piece.of(requests_.view()), piece.of(requests));
    launch_async(stream_, block_per_task(piece.count, map_.threads()), probe_requests, indexed(),
                 masks(), piece.of(requests_.view()), piece.of(probed_.view()));
  }

  void plan_batch(std::span<const SlotRequest> batch, SlotPlan& plan) {
    prepare_probe(batch);
    probe_async(batch, {.first = 0, .count = batch.size(), .lane = 0});
    is_indexed_ = false;
    map_.allow_cuts(stream_, 2 * batch.size());
    planned_.resize(batch.size());
    taken_.resize(batch.size() * words_);
    host_taken_.resize(taken_.size());
    launch_async(stream_, {1, map_.threads()}, commit_requests, DirectReader{map_.view()}, masks(),
                 requests_.view(), probed_.view(), planned_.view(), taken_.view(),
                 taken_count_.data());

    stream_.download_async(host_starts_, planned_.view());
    const std::size_t count = stream_.download(host_taken_count_, taken_count_.view()).front();
    std::span<const TakenWord> taken = stream_.download(host_taken_, taken_.view().first(count));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Instant start = host_starts_.view()[i];
      if (start != kNever) taken = append_runs(taken, batch[i].nodes, plan);
      plan.close_answer(start);
    }
  }

  Stream stream_;
  std::uint32_t words_;
  Buffer<std::uint64_t> masks_;
  SliceMap map_;

  // The summaries of IndexedReader.
  bool is_indexed_ = false;
  Buffer<std::uint64_t> tree_;
  Buffer<std::uint32_t> counts_;
  Column<MaskId, std::uint8_t> is_counted_;
  std::vector<MaskId> host_uncounted_;
  Buffer<MaskId> uncounted_;

  Buffer<SlotRequest> requests_;
  Buffer<Instant> probed_, planned_;
  Buffer<TakenWord> taken_;
  Buffer<std::size_t> taken_count_;

  PinnedBuffer<Instant> host_starts_;
  PinnedBuffer<TakenWord> host_taken_;
  PinnedBuffer<std::size_t> host_taken_count_;
};

}  // namespace

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes) {
  return std::make_unique<Search>(nodes);
}

}  // namespace fairwarp::cuda
