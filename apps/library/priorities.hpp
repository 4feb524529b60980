#pragma once

#include <fairwarp.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "apps/library/state.hpp"
#include "kernels/backend.hpp"
#include "kernels/gpu.hpp"

namespace fairwarp::library {

/// Runs the priority passes over a State, and sends them only what has changed.
///
/// The host's passes always hold the tree, and decay and charge it. A GPU's do the same beside
/// them, and take the queue. So all that a failed GPU held can be sent to the host's again.
class Priorities {
 public:
  Priorities(State& state, Execution execution);
  Priorities(const Priorities&) = delete;
  Priorities& operator=(const Priorities&) = delete;
  ~Priorities();

  Backend backend() const;
  /// Returns work(execution), which is done again without the GPU if that fails.
  template <class Work>
  auto surviving_gpu(Work work) {
    try {
      return work(execution_);
    } catch (const DeviceError& error) {
      give_up_gpu(error);
      return work(execution_);
    }
  }

  /// Settles the State's associations, and brings their usage up to date. Call it before saving.
  void copy_usage_back();
  /// Call it before changing the associations. The tree is loaded again when it is next needed.
  void release_tree();

  // As in fairwarp.h. They throw InputError before they change anything.
  void charge(std::int64_t elapsed, std::span<const fairwarp_charge> charges);
  void set_usage(std::span<const fairwarp_usage> rows);
  std::vector<fairwarp_usage> get_usage(std::span<const fairwarp_usage> rows);

  /// A pass. The result is valid until the next, or until the jobs change.
  std::span<const Ranked> rank(Instant now, std::size_t limit);
  /// Of the entries of the last pass.
  std::vector<fairwarp_factors> factors(std::span<const Ranked> entries, Instant now);

 private:
  struct Scorer;

  PriorityPasses& active() { return gpu_ ? *gpu_ : *host_; }
  void give_up_gpu(const DeviceError& error);
  void load_tree();
  void freshen_fairshare();
  void freshen_rules();
  QueueEntry queue_entry(const WaitingJobs::Row& row) const;

  State& state_;
  const slurm::Config& config_;
  Execution execution_;
  std::unique_ptr<PriorityPasses> host_;
  std::unique_ptr<PriorityPasses> gpu_;

  ShareTree tree_;
  bool host_has_tree_ = false;
  bool gpu_has_tree_ = false;
  bool has_fairshare_ = false;
  std::unique_ptr<Scorer> scorer_;
  /// Empty if a fairshare factor has changed since.
  std::optional<Instant> scored_at_;

  std::vector<Charge> charges_;
  std::vector<Ranked> head_;
};

/// The same execution without a GPU.
Execution on_host(Execution execution);

}  // namespace fairwarp::library
