#include "scheduler/slurm/backfill/whole_nodes/run_map.hpp"

#include <map>

#include <tuple>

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
  machine_.idle().list_runs(idle_runs_);
  const std::span<const Machine::Held> held = machine_.held();
  const std::size_t idle = idle_runs_.size();
  const std::size_t runs = idle + held.size();
  while (order_.size() * kFirstRuns < runs) new_block(order_.size());

  // The blocks are filled from the back, since a job's rank is that of its last run.
  auto rank = static_cast<ReleaseRank>(held.size());
  for (std::size_t position = order_.size(); position-- > 0;) {
    Block& block = as_block(order_[position]);
    const std::size_t first = position * kFirstRuns;
    block.size = static_cast<std::uint32_t>(std::min<std::size_t>(runs - first, kFirstRuns));
    block.present = bits_below(block.size);
    for (std::size_t place = block.size; place-- > 0;) {
      const bool is_idle = first + place < idle;
      const auto i = static_cast<ReleaseRank>(first + place - idle);
      rank = is_idle ? 0 : held[i].job == held[rank - 1].job ? rank : i + 1;
      const NodeRun run = is_idle ? idle_runs_[first + place] : held[i].nodes;
      block.firsts[place] = run.first;
      block.counts[place] = run.count;
      block.ranks[place] = rank;
    }
  }
}

void RunMap::job_started(JobKey job, const Choice& choice) {
  ++idle_changes_;
  struct Moved {
    NodeRun run;
    std::vector<PackedInterval> promises;
  };
  std::vector<Moved> moved;
  for (const auto [selected, mask] : choice.runs) {
    Block& block = as_block(selected);
    for_each_bit(mask, [&](std::uint32_t place) {
      const bool is_partial = selected == order_[choice.block] && place == choice.place;
      const std::uint32_t count = is_partial ? choice.nodes : block.counts[place];
      moved.push_back({{block.firsts[place], count}});
      for_each_promise(block, [&](PackedInterval interval, std::uint64_t runs) {
        if ((runs >> place & 1) != 0) moved.back().promises.push_back(interval);
      });
      block.firsts[place] = NodeId{moved.back().run.end_index()};
      block.counts[place] -= count;
      if (block.counts[place] == 0) block.present &= ~(std::uint64_t{1} << place);
    });
  }

  const std::span<const Machine::Held> held = machine_.held();
  const auto first = std::ranges::find(held, job, &Machine::Held::job);
  const auto last =
      std::find_if(first, held.end(), [&](const auto& each) { return each.job != job; });
  const auto ahead = static_cast<ReleaseRank>(first - held.begin());
  const auto entries = static_cast<ReleaseRank>(last - first);
  for (RunBlock* const each : order_) {
    for (ReleaseRank& rank : as_block(each).ranks) rank += rank > ahead ? entries : 0;
  }
  std::size_t position = 0;
  for (const auto& [run, promises] : moved) {
    while (position + 1 < order_.size() && block(position).last_rank() <= ahead) ++position;
    const auto ranks = std::span(block(position).ranks).first(block(position).size);
    const auto place =
        static_cast<std::uint32_t>(std::ranges::upper_bound(ranks, ahead) - ranks.begin());
    const auto [holder, bit] = insert(position, place, run, ahead + entries, false);
    for (const PackedInterval interval : promises) holder->take(interval, std::uint64_t{1} << bit);
  }
}

Handovers RunMap::promise(const Choice& choice, Interval during) {
  const Offset begin = offset(during.begin);
  const Offset end = offset(during.end);
  Block& partial = as_block(order_[choice.block]);
  const NodeRun whole = partial.run(choice.place);
  partial.counts[choice.place] = choice.nodes;
  const Handovers handovers{begin == 0 ? 0 : count_taken(choice.runs, begin - 1, begin),
                            count_taken(choice.runs, end, end + 1)};

  const PackedInterval interval = pack_interval(begin, end);
  for (const auto [selected, mask] : choice.runs) selected->take(interval, mask);
  const RunSelection first = choice.runs.front();
  idle_changes_ += as_block(first.block).ranks[std::countr_zero(first.mask)] == 0 ? 1 : 0;

  if (choice.nodes < whole.count) {
    const NodeRun rest{NodeId{whole.begin_index() + choice.nodes}, whole.count - choice.nodes};
    const auto [holder, place] =
        insert(choice.block, choice.place + 1, rest, partial.ranks[choice.place], true);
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
  return block;
}

/// Returns where the run has come to be. With `shares_promises` it gets those of the run before it.
std::pair<RunMap::Block*, std::uint32_t> RunMap::insert(std::size_t position, std::uint32_t place,
                                                        NodeRun run, ReleaseRank rank,
                                                        bool shares_promises) {
  if (block(position).size == RunBlock::kRuns) {
    split(position);
    if (place > RunBlock::kRuns / 2) {
      ++position;
      place -= block(position - 1).size;
    }
  }
  Block& block = as_block(order_[position]);
  const auto put = [&](auto& column, auto value) {
    std::copy_backward(column.begin() + place, column.begin() + block.size,
                       column.begin() + block.size + 1);
    column[place] = value;
  };
  put(block.firsts, run.first);
  put(block.counts, run.count);
  put(block.ranks, rank);
  ++block.size;

  const std::uint64_t kept = bits_below(place);
  const std::uint64_t moved = shares_promises ? ~(kept >> 1) : ~kept;
  for_each_promise(block, [&](PackedInterval /*interval*/, std::uint64_t& mask) {
    mask = (mask & kept) | (mask & moved) << 1;
  });
  block.present = (block.present & kept) | (block.present & ~kept) << 1 | std::uint64_t{1} << place;
  return {&block, place};
}

/// Each half keeps the promises that it has a part in, in their order.
void RunMap::split(std::size_t position) {
  constexpr std::uint32_t kHalf = RunBlock::kRuns / 2;
  Block& lower = as_block(order_[position]);
  Block& upper = new_block(position + 1);
  std::copy_n(lower.firsts.begin() + kHalf, kHalf, upper.firsts.begin());
  std::copy_n(lower.counts.begin() + kHalf, kHalf, upper.counts.begin());
  std::copy_n(lower.ranks.begin() + kHalf, kHalf, upper.ranks.begin());
  lower.size = upper.size = kHalf;
  upper.present = lower.present >> kHalf;
  lower.present &= bits_below(kHalf);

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
