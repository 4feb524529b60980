#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>

#include "kernels/ensemble.hpp"

namespace fairwarp {

/// A caller sees, and chooses among, so many of the oldest waiting jobs.
inline constexpr std::uint32_t kShownJobs = 128;

/// A waiting job as a caller sees it. Rows past the end of the queue are all 0.
struct alignas(16) ShownJob {
  float wait_s = 0;
  float limit_s = 0;
  float nodes = 0;
  /// 1 if its nodes are free.
  float fits = 0;

  bool operator==(const ShownJob&) const = default;
};

/// Where a member has stopped.
struct Decision {
  Instant now{};
  /// At least 2, or else 0: then all its jobs have ended, and only `figures` is set.
  std::uint32_t waiting = 0;
  std::uint32_t free_nodes = 0;
  MemberFigures figures;

  bool operator==(const Decision&) const = default;
};

/// What a caller tells a member.
struct Move {
  static constexpr std::uint32_t kRestart = std::numeric_limits<std::uint32_t>::max();

  /// The row of a shown job, or kRestart. A member that is over takes only the second.
  std::uint32_t choice = kRestart;
  /// With kRestart, it begins again on an empty machine, with as many jobs as before from this one.
  JobId first{};
};

/// An Ensemble whose members have no order, and ask their caller which job heads the queue.
///
/// A member stops whenever a pass finds several jobs waiting, at least one that fits, and no head.
/// The chosen job heads the queue until it starts, and the others backfill from the oldest on. So
/// always to choose row 0 gives the usual schedule of `fcfs` or `easy`.
///
/// Every member is over until its first kRestart. Its queue has room for all its jobs.
class SteeredEnsemble {
 public:
  SteeredEnsemble(const SteeredEnsemble&) = delete;
  SteeredEnsemble& operator=(const SteeredEnsemble&) = delete;
  virtual ~SteeredEnsemble() = default;

  /// Takes a move for each member, and waits until all have stopped again. Throws
  /// std::invalid_argument, and changes nothing, if any move is impossible.
  void advance(std::span<const Move> moves);

  // These are valid until the next advance().
  /// By member.
  virtual std::span<const Decision> decisions() const = 0;
  /// kShownJobs rows for each member.
  virtual std::span<const ShownJob> shown() const = 0;
  /// The same in the GPU's memory, or null on the CPU. They leave the GPU only if shown() is
  /// called.
  virtual const ShownJob* shown_on_device() const { return nullptr; }

 protected:
  explicit SteeredEnsemble(const Ensemble& ensemble) : ensemble_(ensemble) {}
  const Ensemble& ensemble() const { return ensemble_; }

 private:
  virtual void make_moves(std::span<const Move> moves) = 0;

  const Ensemble& ensemble_;
};

/// The ensemble outlives it. It keeps no schedules. Under `auto` it is on the CPU, since a step is
/// too short to pay for its transfers.
std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Execution& execution,
                                                       const Ensemble& ensemble);

}  // namespace fairwarp
