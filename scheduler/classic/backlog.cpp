#include "scheduler/classic/backlog.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <ranges>

#include "scheduler/classic/tuning.hpp"

namespace fairwarp::classic {
namespace {

std::size_t first_child(std::size_t parent, std::uint32_t children) {
  return parent * kBacklogFanOut + std::countr_zero(children);
}

std::uint32_t bit_of(std::size_t child) {
  return 1U << child % kBacklogFanOut;
}

/// Of the shapes that are narrow enough, the widest is the shortest.
bool holds_any(const ShapeBacklog::Room& room, const std::vector<Shape>& smallest) {
  if (smallest.empty() || smallest.front().nodes > room.nodes) return false;
  const auto wider = std::ranges::upper_bound(smallest, room.nodes, {}, &Shape::nodes);
  return room.holds(smallest.front()) || room.holds(*std::prev(wider));
}

}  // namespace

bool ShapeBacklog::Node::add(const Shape& shape) {
  auto first = smallest.begin();
  for (; first != smallest.end() && first->nodes < shape.nodes; ++first) {
    if (first->length <= shape.length) return false;
  }
  if (first != smallest.end() && first->fits_in(shape)) return false;
  const auto last = std::find_if_not(first, smallest.end(),
                                     [&](const Shape& other) { return shape.fits_in(other); });
  smallest.insert(smallest.erase(first, last), shape);
  return true;
}

void ShapeBacklog::grow() {
  std::size_t count = jobs_.size();
  std::size_t level = 0;
  do {
    count = count / kBacklogFanOut + 1;
    if (level == levels_.size()) {
      // The old root becomes the first child of a new one.
      Node top = level == 0 || empty() ? Node{} : Node{1, root().smallest};
      levels_.emplace_back().push_back(std::move(top));
    }
    levels_[level++].resize(count);
  } while (count > 1);
}

JobId ShapeBacklog::front() const {
  std::size_t position = 0;
  for (const std::vector<Node>& level : std::views::reverse(levels_)) {
    position = first_child(position, level[position].children);
  }
  return id_at<JobId>(position);
}

void ShapeBacklog::insert(JobId job) {
  const Shape shape = shape_of(jobs_, job);
  std::size_t child = index(job);
  for (std::vector<Node>& level : levels_) {
    Node& node = level[child / kBacklogFanOut];
    node.children |= bit_of(child);
    if (!node.add(shape)) return;
    child /= kBacklogFanOut;
  }
}

void ShapeBacklog::erase(JobId job) {
  std::size_t child = index(job);
  for (std::vector<Node>& level : levels_) {
    Node& node = level[child / kBacklogFanOut];
    node.children &= ~bit_of(child);
    if (node.children != 0) return;
    node = {};
    child /= kBacklogFanOut;
  }
}

std::optional<JobId> ShapeBacklog::first_that_fits(const Room& room) {
  return search(levels_.size() - 1, 0, room);
}

std::optional<JobId> ShapeBacklog::search(std::size_t level, std::size_t position,
                                          const Room& room) {
  const Node& node = levels_[level][position];
  if (!holds_any(room, node.smallest)) return std::nullopt;
  for (std::uint32_t rest = node.children; rest != 0; rest &= rest - 1) {
    const std::size_t child = first_child(position, rest);
    if (level > 0) {
      if (const auto job = search(level - 1, child, room)) return job;
    } else if (room.holds(shape_of(jobs_, id_at<JobId>(child)))) {
      return id_at<JobId>(child);
    }
  }
  renew(level, position);
  return std::nullopt;
}

void ShapeBacklog::renew(std::size_t level, std::size_t position) {
  Node& node = levels_[level][position];
  node.smallest.clear();
  for (std::uint32_t rest = node.children; rest != 0; rest &= rest - 1) {
    const std::size_t child = first_child(position, rest);
    if (level == 0) {
      node.add(shape_of(jobs_, id_at<JobId>(child)));
      continue;
    }
    merged_.clear();
    std::ranges::merge(node.smallest, levels_[level - 1][child].smallest,
                       std::back_inserter(merged_));
    node.smallest.clear();
    for (const Shape& shape : merged_) {
      if (node.smallest.empty() || shape.length < node.smallest.back().length) {
        node.smallest.push_back(shape);
      }
    }
  }
}

}  // namespace fairwarp::classic
