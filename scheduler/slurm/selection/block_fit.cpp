// The choice of nodes under topology/block. docs/topology.md has the rules in words.

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <tuple>

#include "scheduler/slurm/selection/gathering.hpp"
#include "scheduler/slurm/selection/topology_fit.hpp"

namespace fairwarp::slurm {
namespace {

/// Where a job, or a segment, of some size may lie: in one *block* of consecutive base blocks, and
/// there in only so many *parts*, which are the blocks of the next size down.
struct BlockBounds {
  BlockBounds(const Topology& topology, Amount nodes) : per_block(topology.blocks.size()) {
    const std::vector<std::uint32_t>& sizes = topology.block_sizes;
    const auto enough =
        std::ranges::lower_bound(sizes, nodes, {}, [](Amount size) { return size; });
    if (enough != sizes.end()) per_block = *enough / sizes.front();
    const Amount part_size = enough == sizes.begin() ? sizes.front() : enough[-1];
    per_part = part_size / sizes.front();
    most_parts = (nodes + part_size - 1) / part_size;
  }

  /// If not, the job may use every part of its block.
  bool limits_parts() const { return per_block != per_part * most_parts; }

  /// In base blocks.
  std::size_t per_block;
  std::size_t per_part;
  Amount most_parts;
};

/// The less the better: the smallest that holds the nodes, or else the largest.
std::pair<bool, Amount> slack_of(Amount count, Amount wanted) {
  return {count < wanted, std::abs(count - wanted)};
}

NodeList nodes_of_blocks(std::span<const Block> bases, std::uint32_t cluster_nodes) {
  if (bases.size() == 1) return bases.front().nodes;
  NodeSet nodes = NodeSet::none(cluster_nodes);
  for (const Block& base : bases) nodes.insert(base.nodes);
  NodeList list;
  nodes.list_runs(list);
  return list;
}

/// Places a job, or one of its segments.
class BlockWalk {
 public:
  BlockWalk(const Choice& choice, Gathering& gathering, const NodePool& pool, Amount nodes)
      : choice_(choice),
        all_(topology_of(choice.layout(), choice.offers().needs())),
        bounds_(all_, nodes),
        gathering_(gathering),
        pool_(pool) {}

  bool run() {
    const bool has_required = !gathering_.taken().empty();
    bases_ = has_required ? block_with_required_nodes() : tightest_block();
    if (bases_.empty()) return false;
    is_in_use_.assign(bases_.size(), false);
    if (bounds_.limits_parts()) mark_bases_with(gathering_.taken());
    if (parts_in_use() > bounds_.most_parts) return false;
    if (gathering_.is_over()) return gathering_.is_acceptable();

    const std::size_t required = gathering_.taken().size();
    std::vector<NodeId> nodes = pool_.nodes_in(nodes_of(bases_));
    std::erase_if(nodes, [&](NodeId node) { return choice_.is_required(node); });
    const NodePool usable(choice_, gathering_.take_lighter_classes(std::move(nodes), true));
    mark_bases_with(gathering_.taken().subspan(required));
    if (parts_in_use() > bounds_.most_parts) return false;
    fill_bases(usable);
    return gathering_.is_acceptable();
  }

 private:
  NodeList nodes_of(std::span<const Block> bases) const {
    return nodes_of_blocks(bases, choice_.layout().nodes());
  }

  std::span<const Block> block_from(std::size_t first) const {
    return std::span(all_.blocks)
        .subspan(first, std::min(bounds_.per_block, all_.blocks.size() - first));
  }

  std::span<const Block> block_with_required_nodes() const {
    for (std::size_t first = 0; first < all_.blocks.size(); first += bounds_.per_block) {
      if (holds_all(nodes_of(block_from(first)), gathering_.taken())) return block_from(first);
    }
    return {};
  }

  /// What the job can have of a block in its largest parts.
  Amount count_in_largest_parts(std::span<const Block> bases) const {
    std::vector<Amount> parts(bounds_.per_block / bounds_.per_part, 0);
    for (std::size_t i = 0; i < bases.size() && i / bounds_.per_part < parts.size(); ++i) {
      parts[i / bounds_.per_part] += pool_.count_in(bases[i].nodes);
    }
    std::ranges::sort(parts, std::greater{});
    parts.resize(std::min<std::size_t>(parts.size(), bounds_.most_parts));
    return std::reduce(parts.begin(), parts.end());
  }

  /// Of those with enough, the last that has the lightest node and then the fewest.
  std::span<const Block> tightest_block() const {
    std::span<const Block> best;
    std::pair<std::uint64_t, Amount> best_rank;
    for (std::size_t first = 0; first < all_.blocks.size(); first += bounds_.per_block) {
      const std::span<const Block> bases = block_from(first);
      const NodeList nodes = nodes_of(bases);
      const Amount count = pool_.count_in(nodes);
      if (count == 0 || pool_.cpus_in(nodes) < gathering_.lacking_cpus() ||
          !gathering_.are_enough_nodes(bounds_.limits_parts() ? count_in_largest_parts(bases)
                                                              : count)) {
        continue;
      }
      const std::pair rank{pool_.least_weight_in(nodes), count};
      if (!best.empty() && rank > best_rank) continue;
      best = bases;
      best_rank = rank;
    }
    return best;
  }

  void mark_bases_with(std::span<const NodeId> nodes) {
    for (std::size_t i = 0; i < bases_.size(); ++i) {
      if (holds_any(bases_[i].nodes, nodes)) is_in_use_[i] = true;
    }
  }

  std::vector<bool> used_parts() const {
    std::vector<bool> parts((bases_.size() + bounds_.per_part - 1) / bounds_.per_part, false);
    for (std::size_t i = 0; i < bases_.size(); ++i) {
      if (is_in_use_[i]) parts[i / bounds_.per_part] = true;
    }
    return parts;
  }
  Amount parts_in_use() const { return std::ranges::count(used_parts(), true); }

  /// First those in use, and then the last of the best, one after another.
  void fill_bases(const NodePool& usable) {
    std::vector<Amount> counts(bases_.size(), 0);
    std::vector<Amount> part_counts(used_parts().size(), 0);
    for (std::size_t i = 0; i < bases_.size(); ++i) {
      if (is_in_use_[i]) {
        gathering_.take_all_in(usable, bases_[i].nodes);
      } else {
        part_counts[i / bounds_.per_part] += counts[i] = usable.count_in(bases_[i].nodes);
      }
    }
    while (!gathering_.is_over()) {
      const std::vector<bool> is_used = used_parts();
      const Amount wanted = gathering_.lacking_nodes();
      const auto rank = [&](std::size_t base) {
        const std::size_t part = base / bounds_.per_part;
        const bool parts_count = bounds_.limits_parts();
        return std::tuple(parts_count && !is_used[part],
                          slack_of(parts_count ? part_counts[part] : 0, wanted),
                          slack_of(counts[base], wanted));
      };
      std::optional<std::size_t> best;
      for (std::size_t i = 0; i < bases_.size(); ++i) {
        if (!is_in_use_[i] && (!best || rank(i) <= rank(*best))) best = i;
      }
      // Slurm gives up at a base block that adds nothing.
      if (!best || counts[*best] == 0) return;
      is_in_use_[*best] = true;
      if (parts_in_use() > bounds_.most_parts && bounds_.limits_parts()) return;
      gathering_.take_all_in(usable, bases_[*best].nodes);
    }
  }

  const Choice& choice_;
  const Topology& all_;
  BlockBounds bounds_;
  Gathering& gathering_;
  const NodePool& pool_;
  /// The base blocks of the chosen block.
  std::span<const Block> bases_;
  std::vector<bool> is_in_use_;
};

bool take_segments(Choice& choice, std::vector<NodeId> nodes, Amount size, Amount segments) {
  for (Amount segment = 0; segment < segments; ++segment) {
    Gathering gathering = Gathering::for_segment(choice, size, segments);
    if (!BlockWalk(choice, gathering, NodePool(choice, nodes), size).run()) return false;
    for (const NodeId node : gathering.taken()) nodes.erase(std::ranges::lower_bound(nodes, node));
  }
  return choice.is_acceptable();
}

/// Whether the required nodes, which are all of the job's, fall into whole segments.
bool are_whole_segments(const Choice& choice, const Topology& topology, Amount size) {
  const BlockBounds bounds(topology, size);
  std::vector<Amount> counts(topology.blocks.size() / bounds.per_block + 1, 0);
  for (std::size_t i = 0; i < topology.blocks.size(); ++i) {
    for (const NodeId node : choice.taken()) {
      counts[i / bounds.per_block] += overlap({node, 1}, topology.blocks[i].nodes);
    }
  }
  return std::reduce(counts.begin(), counts.end()) == std::ssize(choice.taken()) &&
         std::ranges::all_of(counts, [&](Amount count) { return count % size == 0; });
}

}  // namespace

/// It goes by the offers, since Slurm keeps to the blocks when it tries again without the poorest.
bool reaches_a_block(const Choice& choice) {
  const Needs& needs = choice.offers().needs();
  return topology_kind_for(choice.layout(), needs) == TopologyKind::kBlock &&
         std::ranges::any_of(topology_of(choice.layout(), needs).blocks, [&](const Block& block) {
           return choice.offers().nodes().count_in(block.nodes) > 0;
         });
}

bool take_in_blocks(Choice& choice, std::span<const NodeId> pool) {
  const Needs& needs = choice.offers().needs();
  const Release& release = choice.layout().config().release;
  const Topology& topology = topology_of(choice.layout(), needs);
  const Amount nodes = std::max(needs.min_nodes, 1U);
  Amount size = needs.request->segment_size;
  if (size > topology.block_sizes.front() && !release.segments_span_blocks) return false;
  if (size == 0 || (size > nodes && release.oversized_segment_is_ignored)) size = nodes;
  if (nodes % size != 0) return false;

  if (size == nodes) {
    Gathering gathering(choice, nodes, 0);
    return BlockWalk(choice, gathering, NodePool(choice, {pool.begin(), pool.end()}), nodes).run();
  }
  if (choice.taken().empty()) {
    return take_segments(choice, {pool.begin(), pool.end()}, size, nodes / size);
  }
  return release.segments_span_blocks && choice.is_acceptable() &&
         are_whole_segments(choice, topology, size);
}

}  // namespace fairwarp::slurm
