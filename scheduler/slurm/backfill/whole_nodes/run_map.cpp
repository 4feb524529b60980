#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

#include <map>

#include "kernels/core/search.hpp"

namespace fairwarp::slurm {
namespace {

/// A new block has room for a few runs to be split.
constexpr std::uint32_t kFirstRuns = 60;

constexpr std::uint64_t bits_below(std::uint32_t place) {
  return place == RunBlock::kRuns ? ~std::uint64_t{0} : (std::uint64_t{1} << place) - 1;
}

/// Calls visit(interval, mask) for each of a block's promises.
template <class Visit>
void for_each_promise(RunBlock& block, Visit visit) {
  for (RunBlock::Group& group : block.taken) {
    for (std::size_t i = 0; i < RunBlock::kGroup; ++i) visit(group.intervals[i], group.masks[i]);
  }
}

}  // namespace

void RunMap::reset(Interval window) {
  window_ = window;
  order_.clear();
  marks_.clear();
  machine_.idle().list_runs(idle_runs_);
  const std::span<const Machine::Held> held = machine_.held();
  const std::size_t idle = idle_runs_.size();
  const std::size_t runs = idle + held.size();
  while (order_.size() * kFirstRuns < runs) new_block(order_.size());

  // The blocks are filled from the back, since a job's rank is that of its last run.
  auto rank = static_cast<ReleaseRank>(held.size());
  JobKey job = held.empty() ? JobKey{} : held.back().job;
  for (std::size_t position = order_.size(); position-- > 0;) {
    Block& block = as_block(order_[position]);
    const std::size_t first = position * kFirstRuns;
    const std::size_t size = std::min<std::size_t>(runs - first, kFirstRuns);
    const std::size_t idle_here = std::min(idle - std::min(idle, first), size);
    block.size = static_cast<std::uint32_t>(size);
    block.present = bits_below(block.size);
    for (std::size_t place = size; place-- > idle_here;) {
      const Machine::Held& each = held[first + place - idle];
      const bool is_same_job = std::exchange(job, each.job) == each.job;
      const auto own = static_cast<ReleaseRank>(first + place - idle + 1);
      // A branch on whether a job goes on cannot be predicted.
      rank -= (rank - own) & (is_same_job ? 0 : ~0U);
      block.put(place, each.nodes, rank, each.expected_end);
    }
    for (std::size_t place = 0; place < idle_here; ++place)
      block.put(place, idle_runs_[first + place], 0, Instant::min());
  }
}

void RunMap::job_started(std::span<const Machine::Held> job, const Choice& choice) {
  ++idle_changes_;
  started_.clear();
  started_promises_.clear();
  for (const auto [selected, mask] : choice.runs) {
    Block& block = as_block(selected);
    for_each_bit(mask, [&](std::uint32_t place) {
      const bool is_partial = selected == order_[choice.block] && place == choice.place;
      const NodeRun run{block.firsts[place], is_partial ? choice.nodes : block.counts[place]};
      for_each_promise(block, [&](PackedInterval interval, std::uint64_t runs) {
        if ((runs >> place & 1) != 0) started_promises_.push_back(interval);
      });
      started_.emplace_back(run, started_promises_.size());
      block.firsts[place] = NodeId{run.end_index()};
      block.counts[place] -= run.count;
      block.forget_answers();
      if (block.counts[place] == 0) block.present &= ~(std::uint64_t{1} << place);
    });
  }

  const auto ahead = static_cast<ReleaseRank>(job.data() - machine_.held().data());
  const auto entries = static_cast<ReleaseRank>(job.size());
  std::size_t position = 0;
  const auto find_block = [&] {
    while (position + 1 < order_.size() && block(position).last_rank() <= ahead) ++position;
  };
  find_block();
  for (RunBlock* const each : blocks().subspan(position)) {
    for (ReleaseRank& rank : each->ranks) rank += rank > ahead ? entries : 0;
  }
  for (std::size_t promise = 0; const auto& [run, promises_end] : started_) {
    find_block();
    const auto ranks = std::span(block(position).ranks).first(block(position).size);
    const auto place = static_cast<std::uint32_t>(count_up_to(ranks, ahead));
    const auto [holder, bit] =
        insert(position, place, run, ahead + entries, job.front().expected_end, false);
    for (; promise < promises_end; ++promise)
      holder->take(started_promises_[promise], std::uint64_t{1} << bit);
  }
}

Handovers RunMap::promise(const Choice& choice, Interval during) {
  const Offset begin = offset(during.begin);
  const Offset end = offset(during.end);
  Block& partial = as_block(order_[choice.block]);
  const NodeRun whole = partial.run(choice.place);
  // If this changes the count, the rest is inserted below, which makes the block forget its
  // answers.
  partial.counts[choice.place] = choice.nodes;
  const Handovers handovers = count_handovers(choice.runs, begin, end);

  const PackedInterval interval = pack_interval(begin, end);
  for (const auto [selected, mask] : choice.runs) selected->take(interval, mask);
  const RunSelection first = choice.runs.front();
  idle_changes_ += as_block(first.block).ranks[std::countr_zero(first.mask)] == 0 ? 1 : 0;

  if (choice.nodes < whole.count) {
    const NodeRun rest{NodeId{whole.begin_index() + choice.nodes}, whole.count - choice.nodes};
    const auto [holder, place] =
        insert(choice.block, choice.place + 1, rest, partial.ranks[choice.place],
               partial.releases[choice.place], true);
    // It has all the promises of the run that it was part of, but for the new one.
    const std::size_t last = holder->intervals - 1;
    holder->taken.back().masks[last % RunBlock::kGroup] &= ~(std::uint64_t{1} << place);
  }
  return handovers;
}

std::vector<std::pair<Interval, NodeList>> RunMap::promises() const {
  std::map<PackedInterval, NodeList> by_interval;
  for (RunBlock* const each : order_) {
    for_each_promise(*each, [&](PackedInterval interval, std::uint64_t mask) {
      for_each_bit(mask & each->present, [&](std::uint32_t place) {
        by_interval[interval].push_back(as_block(each).run(place));
      });
    });
  }
  std::vector<std::pair<Interval, NodeList>> all;
  for (auto& [interval, nodes] : by_interval) {
    normalize(nodes);
    const auto [begin, end] = unpack_interval(interval);
    all.emplace_back(Interval{window_.begin + Duration{begin}, window_.begin + Duration{end}},
                     std::move(nodes));
  }
  return all;
}

RunMap::Block& RunMap::new_block(std::size_t position) {
  if (storage_.size() == order_.size()) storage_.emplace_back();
  Block& block = storage_[order_.size()];
  block.free_all();
  order_.insert(order_.begin() + static_cast<std::ptrdiff_t>(position), &block);
  marks_.emplace(marks_.begin() + static_cast<std::ptrdiff_t>(position));
  return block;
}

/// Returns where the run has come to be. With `shares_promises` it gets those of the run before it.
std::pair<RunMap::Block*, std::uint32_t> RunMap::insert(std::size_t position, std::uint32_t place,
                                                        NodeRun run, ReleaseRank rank,
                                                        Instant release, bool shares_promises) {
  if (block(position).size == RunBlock::kRuns) {
    split(position);
    if (place > RunBlock::kRuns / 2) {
      ++position;
      place -= block(position - 1).size;
    }
  }
  Block& block = as_block(order_[position]);
  const auto make_room = [&](auto&... column) {
    (std::copy_backward(column.begin() + place, column.begin() + block.size,
                        column.begin() + block.size + 1),
     ...);
  };
  make_room(block.firsts, block.counts, block.ranks, block.releases);
  block.put(place, run, rank, release);
  ++block.size;
  block.forget_answers();

  const std::uint64_t kept = bits_below(place);
  const std::uint64_t moved = shares_promises ? ~(kept >> 1) : ~kept;
  for_each_promise(block, [&](PackedInterval /*interval*/, std::uint64_t& mask) {
    mask = (mask & kept) | (mask & moved) << 1;
  });
  const auto shifted = [&](std::uint64_t mask) { return (mask & kept) | (mask & ~kept) << 1; };
  block.present = shifted(block.present) | std::uint64_t{1} << place;
  marks_[position] = {shifted(marks_[position].marked), marks_[position].moved | ~kept};
  return {&block, place};
}

/// Each half keeps the promises that it has a part in, in their order.
void RunMap::split(std::size_t position) {
  constexpr std::uint32_t kHalf = RunBlock::kRuns / 2;
  Block& lower = as_block(order_[position]);
  Block& upper = new_block(position + 1);
  for (std::size_t i = kHalf; i < RunBlock::kRuns; ++i)
    upper.put(i - kHalf, lower.run(i), lower.ranks[i], lower.releases[i]);
  lower.size = upper.size = kHalf;
  upper.present = lower.present >> kHalf;
  lower.present &= bits_below(kHalf);
  marks_[position + 1].marked = marks_[position].marked >> kHalf;
  marks_[position].marked &= bits_below(kHalf);
  for (Marks& later : marks().subspan(position + 1)) later.moved = ~std::uint64_t{0};

  both_halves_.swap(lower.taken);
  lower.free_all();
  for (const RunBlock::Group& group : both_halves_) {
    for (std::size_t i = 0; i < RunBlock::kGroup; ++i) {
      const std::uint64_t mask = group.masks[i];
      if (mask >> kHalf != 0) upper.take(group.intervals[i], mask >> kHalf);
      if (mask << kHalf != 0) lower.take(group.intervals[i], mask & bits_below(kHalf));
    }
  }
}

}  // namespace fairwarp::slurm
