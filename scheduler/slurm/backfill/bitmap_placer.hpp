#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "scheduler/slurm/backfill/releases.hpp"

namespace fairwarp::slurm {

/// The rules as they read: a bitmap of candidates, and running jobs released one after another.
class BitmapPlacer : public Placer {
 public:
  explicit BitmapPlacer(Dispatch& dispatch)
      : dispatch_(dispatch),
        layout_(dispatch.layout()),
        config_(layout_.config()),
        scratch_(NodeSet::none(layout_.nodes())) {}

  void reset(Interval window) override;
  void job_started(JobKey /*job*/) override {}
  bool has_return(const Entry& job, Instant time) override;
  Instant bound(const Entry& /*job*/, Instant /*time*/) override { return Instant::min(); }
  bool has_candidates(const Trial& trial) override;
  std::optional<Instant> earliest(const Trial& trial) override;
  std::span<const NodeRun> chosen() override { return chosen_; }
  Placement allocate(const Entry& job, Instant now) override;
  Instant first_promise(std::span<const NodeRun> nodes) override;
  bool chosen_are_promised(Interval during) override;
  Promise promise_chosen(Interval during) override;

  /// Takes from `nodes` those that are promised at some time in `during`.
  virtual void erase_promised(Interval during, NodeSet& nodes) const;

 protected:
  struct PromisedNodes {
    Interval during;
    NodeList nodes;
  };
  struct Fit {
    Instant start;
    ReleaseRank released;
  };

  /// Releases::until_fit() on the candidates. The Selector then has the choice.
  virtual std::optional<Fit> release_until_fit(const Trial& trial);
  /// When the last of the released jobs leaves the chosen nodes, if any was on them.
  virtual std::optional<Instant> last_end_on_chosen(ReleaseRank released);

  Dispatch& dispatch() const { return dispatch_; }
  const NodeSet& candidates() const { return candidates_; }
  const NodeSet& chosen_set() const { return chosen_set_; }
  /// In the order made.
  std::span<const PromisedNodes> promises() const { return promises_; }

 private:
  Dispatch& dispatch_;
  const Layout& layout_;
  const Config& config_;
  std::vector<PromisedNodes> promises_;
  /// The nodes that are promised up to each epoch second and not from it on.
  absl::flat_hash_map<std::int64_t, NodeList> returning_;

  // Of the last trial.
  NodeSet candidates_;
  NodeList chosen_;
  NodeSet chosen_set_;
  NodeSet scratch_;
};

}  // namespace fairwarp::slurm
