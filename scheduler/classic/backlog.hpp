#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/jobs/job_table.hpp"
#include "scheduler/classic/shape.hpp"

namespace fairwarp::classic {

/// A queue that finds its first job that fits a given room without looking at those that do not.
///
/// It is a tree over job ids. Each node keeps the smallest shapes below it, those that no other
/// beats in both nodes and length, so it can tell whether any job there fits. Erasing a job leaves
/// its shape in place, which can only make a search look further. A search that looks below a node
/// in vain renews it, so a stale shape misleads once at each level.
class ShapeBacklog {
 public:
  /// So many nodes for so long, of which some stay for ever.
  struct Room {
    std::uint32_t nodes;
    std::uint32_t lasting_nodes;
    Duration length;

    bool holds(const Shape& job) const {
      return job.nodes <= (job.length <= length ? nodes : lasting_nodes);
    }
  };

  explicit ShapeBacklog(const JobTable& jobs) : jobs_(jobs) { grow(); }

  /// Makes room for every job of the table, which may have got longer.
  void grow();

  bool empty() const { return root().children == 0; }
  /// The lowest id. The queue is not empty.
  JobId front() const;
  /// If not, every job needs more nodes than this.
  bool may_have_job_within(std::uint32_t nodes) const {
    return !empty() && root().smallest.front().nodes <= nodes;
  }

  void insert(JobId job);
  void erase(JobId job);
  std::optional<JobId> first_that_fits(const Room& room);

 private:
  struct Node {
    /// A bit for each child that holds a job.
    std::uint32_t children = 0;
    /// By rising nodes and so by falling length. One of them fits in each shape of each child.
    std::vector<Shape> smallest;

    /// Returns whether the shape was new, and not beaten.
    bool add(const Shape& shape);
  };

  const Node& root() const { return levels_.back().front(); }
  std::optional<JobId> search(std::size_t level, std::size_t position, const Room& room);
  void renew(std::size_t level, std::size_t position);

  const JobTable& jobs_;
  /// The children of level 0 are jobs.
  std::vector<std::vector<Node>> levels_;
  /// Scratch for renew().
  std::vector<Shape> merged_;
};

}  // namespace fairwarp::classic
