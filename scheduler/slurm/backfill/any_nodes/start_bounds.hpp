#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/backend.hpp"
#include "scheduler/slurm/controller/dispatch.hpp"

namespace fairwarp::slurm {

/// Placer::bound() for a job that needs idle nodes, from the kernels' slot search. That is given
/// the running jobs and the promises, all on the grid.
class SlotBounds {
 public:
  SlotBounds(Dispatch& dispatch, const Execution& execution)
      : dispatch_(dispatch),
        config_(dispatch.layout().config()),
        search_(make_slot_search(execution, dispatch.layout().nodes(), 1)) {}

  void reset(Interval window);
  /// Takes nodes, for a job that has started or for a promise.
  void take(std::span<const NodeRun> nodes, Interval during);
  /// `from` is on the grid.
  Instant bound(const Entry& job, Instant from);

 private:
  MaskId mask_of(const Entry& job);

  Dispatch& dispatch_;
  const Config& config_;
  std::unique_ptr<SlotSearch> search_;
  std::vector<BusyRun> busy_;
  /// By Eligibility::suitable().
  std::unordered_map<const NodeSet*, MaskId> masks_;
};

/// Placer::bound() for a job that shares nodes. Each node has a first time from which it is ready
/// and stays unpromised, and the job cannot start until enough have reached theirs.
class NodeBounds {
 public:
  explicit NodeBounds(Dispatch& dispatch)
      : dispatch_(dispatch), config_(dispatch.layout().config()) {}

  void reset(Interval window);
  void promise(std::span<const NodeRun> nodes, Interval during);
  /// `from` is on the grid.
  Instant bound(const Entry& job, Instant from);

 private:
  Dispatch& dispatch_;
  const Config& config_;
  Interval window_;
  /// In order.
  Column<NodeId, std::vector<Interval>> promises_;
  std::vector<NodeId> promised_;
  NodeSet nodes_;
  NodeSet round_;
  /// A heap, with the latest on top.
  std::vector<Instant> firsts_;
};

}  // namespace fairwarp::slurm
