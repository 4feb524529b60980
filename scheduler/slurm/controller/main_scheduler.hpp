#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "scheduler/slurm/controller/dispatch.hpp"
#include "scheduler/slurm/priority/queue.hpp"
#include "scheduler/slurm/selection/equal_nodes.hpp"

namespace fairwarp::slurm {

/// What Slurm adds to the Reason ReqNodeNotAvail.
struct Unavailability {
  bool is_for_maintenance = false;
  NodeList nodes;
};

/// Starts jobs in queue order, without looking ahead. A job that lacks free resources closes its
/// partition for the rest of the pass, and takes that partition's nodes from all the others.
class MainScheduler {
 public:
  explicit MainScheduler(Dispatch& dispatch)
      : dispatch_(dispatch), layout_(dispatch.layout()), config_(layout_.config()) {}

  /// `queue` is as deep as the pass may go. Appends to `starts`. Without `wants_reasons`, it may
  /// stop once nothing more can start.
  void pass(Instant now, QueueCursor queue, bool wants_reasons, std::vector<JobStart>& starts);
  /// After a pass that wanted reasons, for each job that it gave ReqNodeNotAvail.
  absl::flat_hash_map<JobKey, Unavailability> take_unavailable() {
    return std::exchange(unavailable_, {});
  }

 private:
  bool fare_alike(const Entry& entry) const;
  void try_entry(const Entry& entry, std::vector<JobStart>& starts);
  void pass_over_barred(const Entry& entry);
  bool has_too_few_nodes(const Entry& entry) const;
  void try_tasks(const Entry& entry, std::vector<JobStart>& starts);
  bool has_started_enough(const std::vector<JobStart>& starts) const;
  Reason reason_to_pass_over(const Entry& entry, Cause otherwise);
  bool is_closed(const Entry& entry) const;
  Reason try_to_start(const Entry& entry, std::vector<JobStart>& starts);
  std::optional<Placement> place(const Entry& entry);
  Cause why_no_room(const Entry& entry);
  bool lacks_available_nodes(const Entry& entry, bool heeds_withdrawn);
  bool has_unshareable_node(const Entry& entry, bool heeds_withdrawn);
  void note_unavailable(const Entry& entry, bool heeds_withdrawn);
  bool is_crowded_out(const Entry& entry) const;
  void list_candidates(const Entry& entry);
  void block(const Entry& entry, Cause cause);
  void close(PartitionId partition);
  void close_but_for_reservations(PartitionId partition);
  NodeSet& withdrawn();

  Dispatch& dispatch_;
  const Layout& layout_;
  const Config& config_;

  // Of the pass under way.
  Instant now_;
  bool wants_reasons_ = false;
  std::size_t starts_before_ = 0;
  /// Under bf_licenses, a job that lacks licences leaves all those behind it to backfill.
  bool has_stopped_ = false;
  /// Whether the entry under way is that of `--prefer`.
  bool is_preference_ = false;
  /// Whether a limit has stopped it whatever its nodes.
  bool is_held_by_limit_ = false;
  Column<PartitionId, std::uint32_t> tested_;
  std::vector<PartitionId> closed_;
  /// Those of them that have yet to withdraw their reserved nodes.
  std::vector<PartitionId> half_closed_;
  std::vector<ReservationId> closed_reservations_;
  /// Means something only with `has_withdrawn_`.
  NodeSet withdrawn_;
  bool has_withdrawn_ = false;
  absl::flat_hash_map<JobKey, Unavailability> unavailable_;

  NodeSet candidates_;
  EqualNodes best_fit_;
};

}  // namespace fairwarp::slurm
