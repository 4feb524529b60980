#include "scheduler/slurm/selection/gathering.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace fairwarp::slurm {

NodePool::NodePool(const Choice& choice, std::vector<NodeId> nodes)
    : choice_(&choice),
      nodes_(std::move(nodes)),
      words_(choice.layout().nodes() / 64 + 1),
      cpus_before_(nodes_.size() + 1, 0) {
  const std::uint64_t first_weight = nodes_.empty() ? 0 : choice.weight(nodes_.front());
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const NodeId node = nodes_[i];
    words_[index(node) / 64].members |= std::uint64_t{1} << index(node) % 64;
    cpus_before_[i + 1] = cpus_before_[i] + choice.offers().cpus(node);
    has_one_weight_ = has_one_weight_ && choice.weight(node) == first_weight;
  }
  for (std::size_t i = 1; i < words_.size(); ++i) {
    words_[i].before = words_[i - 1].before + std::popcount(words_[i - 1].members);
  }
}

std::vector<NodeId> NodePool::nodes_in(std::span<const NodeRun> list) const {
  std::vector<NodeId> found;
  for_each_part(list, [&](auto part) { found.insert(found.end(), part.begin(), part.end()); });
  return found;
}

Amount NodePool::count_in(std::span<const NodeRun> list) const {
  Amount count = 0;
  for_each_part(list, [&](auto part) { count += std::ssize(part); });
  return count;
}

Amount NodePool::cpus_in(std::span<const NodeRun> list) const {
  Amount cpus = 0;
  for (const NodeRun run : list) {
    const auto [first, last] = places_of(run);
    cpus += cpus_before_[last] - cpus_before_[first];
  }
  return cpus;
}

std::uint64_t NodePool::least_weight_in(std::span<const NodeRun> list) const {
  if (has_one_weight_) return choice_->weight(nodes_.front());
  std::uint64_t least = ~std::uint64_t{0};
  for_each_part(list, [&](std::span<const NodeId> part) {
    for (const NodeId node : part) least = std::min(least, choice_->weight(node));
  });
  return least;
}

bool holds_any(std::span<const NodeRun> list, std::span<const NodeId> nodes) {
  return std::ranges::any_of(nodes, [&](NodeId node) { return overlap({node, 1}, list) > 0; });
}

bool holds_all(std::span<const NodeRun> list, std::span<const NodeId> nodes) {
  return std::ranges::all_of(nodes, [&](NodeId node) { return overlap({node, 1}, list) > 0; });
}

Gathering::Gathering(Choice& choice, Amount nodes, Amount optional_nodes)
    : choice_(choice),
      goal_(nodes),
      most_(choice.offers().needs().max_nodes),
      optional_nodes_(optional_nodes),
      has_taken_(NodeSet::none(choice.layout().nodes())) {
  for (const NodeId node : choice.taken()) has_taken_.insert(node);
}

Gathering Gathering::for_segment(Choice& choice, Amount size, Amount segments) {
  const Needs& needs = choice.offers().needs();
  const Amount before = std::ssize(choice.taken());
  Gathering segment(choice, before + size, 0);
  segment.most_ = before + needs.max_nodes / segments;
  segment.first_ = choice.taken().size();
  segment.later_.nodes = needs.min_nodes - segment.goal_;
  segment.later_.cpus = choice.lacking().cpus;
  segment.segment_cpus_ = needs.cpus / segments;
  return segment;
}

bool Gathering::take(NodeId node) {
  if (is_over() || has_taken_.contains(node)) return false;
  has_taken_.insert(node);
  if (segment_cpus_) *segment_cpus_ -= choice_.offers().cpus(node);
  choice_.take(node, Choice::Last::kAnything);
  return true;
}

void Gathering::take_in_order(std::span<const NodeId> nodes) {
  for (auto node = nodes.begin(); node != nodes.end() && !is_over(); ++node) take(*node);
}

void Gathering::take_all_in(const NodePool& pool, std::span<const NodeRun> list) {
  pool.for_each_part(list, [&](std::span<const NodeId> part) { take_in_order(part); });
}

std::vector<NodeId> Gathering::take_lighter_classes(std::vector<NodeId> nodes,
                                                    bool wants_all_nodes) {
  std::map<std::uint64_t, Supply> classes;
  auto last = classes.end();
  for (const NodeId node : nodes) {
    if (has_taken_.contains(node)) continue;
    const std::uint64_t weight = choice_.weight(node);
    if (last == classes.end() || last->first != weight) last = classes.try_emplace(weight).first;
    last->second += choice_.offers().supply(node);
  }
  Supply total;
  std::uint64_t heaviest = 0;
  for (const auto& [weight, supply] : classes) {
    total += supply;
    heaviest = weight;
    if (is_enough(total) && (!wants_all_nodes || total.nodes >= lacking_nodes())) break;
  }
  has_failed_ = !is_enough(total);
  if (has_failed_) return {};
  if (classes.size() == 1) return nodes;

  std::erase_if(nodes, [&](NodeId node) {
    return choice_.weight(node) > heaviest && !has_taken_.contains(node);
  });
  for (const NodeId node : nodes) {
    if (choice_.weight(node) < heaviest) take(node);
  }
  return nodes;
}

}  // namespace fairwarp::slurm
