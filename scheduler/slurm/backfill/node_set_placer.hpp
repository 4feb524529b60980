#pragma once

#include <memory>
#include <optional>

#include "kernels/backend.hpp"
#include "scheduler/slurm/backfill/placer.hpp"

namespace fairwarp::slurm {

/// Slurm's rules for a trial's candidates, on sets of nodes and a PromiseMap. They have no
/// shortcut. How the job is then fitted to the candidates is left open.
class NodeSetPlacer : public Placer {
 public:
  void reset(Instant now, Interval window) override;
  Instant first_heeded_return(const Trial& trial) final;
  bool has_candidates(const Trial& trial) final;
  std::optional<Instant> earliest(const Trial& trial) final;
  std::span<const NodeRun> chosen() final { return chosen_; }
  Amount chosen_cpus() final { return dispatch_.selector().charged_cpus(); }
  Placement allocate(const Entry& job, Instant now) final;
  Instant first_promise(std::span<const NodeRun> nodes) final;
  bool chosen_are_promised(Interval during) override;
  Promise promise_chosen(Interval during) override;
  Promise promise_held(std::span<const NodeRun> nodes, Interval during) final;

  PromiseMap& map() { return *map_; }

 protected:
  NodeSetPlacer(Dispatch& dispatch, const Execution& execution);

  /// Returns the planned start, and leaves the nodes with the Selector.
  virtual std::optional<Instant> fit(const Trial& trial, const NodeSet& candidates) = 0;
  /// The nodes whose return from a promise gives the job a trial time, in every trial that looks
  /// for advance reservations within that outlook. Valid until the next call.
  const NodeSet& heeded_nodes(const Entry& job, const Outlook& outlook);

 private:
  Dispatch& dispatch_;
  const Layout& layout_;
  std::unique_ptr<PromiseMap> map_;

  // Of the last trial.
  NodeSet candidates_;
  NodeList chosen_;
  NodeSet chosen_set_;
  NodeSet scratch_;
};

}  // namespace fairwarp::slurm
