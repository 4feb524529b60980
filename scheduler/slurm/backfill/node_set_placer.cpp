#include "scheduler/slurm/backfill/node_set_placer.hpp"

namespace fairwarp::slurm {

NodeSetPlacer::NodeSetPlacer(Dispatch& dispatch, const Execution& execution)
    : dispatch_(dispatch),
      layout_(dispatch.layout()),
      map_(make_promise_map(execution, layout_.nodes())),
      chosen_set_(NodeSet::none(layout_.nodes())) {}

void NodeSetPlacer::reset(Instant /*now*/, Interval window) {
  map_->reset(window);
}

const NodeSet& NodeSetPlacer::heeded_nodes(const Entry& job, const Outlook& outlook) {
  const NodeSet& usable = layout_.usable(job.partition());
  const NodeList& excluded = job.needs->request->excluded_nodes;
  const bool heeds_excluded = excluded.empty() || !layout_.config().release.candidates_are_suitable;
  if (heeds_excluded && kept_off() == nullptr && layout_.site().reservations.empty()) return usable;
  scratch_ = usable;
  dispatch_.eligibility().withhold_reserved(*job.needs, outlook, scratch_);
  if (!heeds_excluded) scratch_.erase(excluded);
  if (kept_off() != nullptr) scratch_ -= *kept_off();
  return scratch_;
}

Instant NodeSetPlacer::first_heeded_return(const Trial& trial) {
  return map_->next_return(heeded_nodes(trial.job, trial.outlook(layout_.config())), trial.time);
}

bool NodeSetPlacer::has_candidates(const Trial& trial) {
  const Needs& needs = *trial.job.needs;
  candidates_ = layout_.usable(needs.partition);
  if (kept_off() != nullptr) candidates_ -= *kept_off();
  map_->erase_promised(trial.unpromised(), candidates_);
  dispatch_.eligibility().withhold(needs, trial.outlook(layout_.config()), candidates_);
  const std::uint32_t of_any_kind = candidates_.count();
  candidates_ &= dispatch_.eligibility().large_enough(needs);
  const NodeList& required = needs.request->required_nodes;
  return (layout_.config().release.candidates_are_suitable ? candidates_.count() : of_any_kind) >=
             needs.request->min_nodes &&
         candidates_.count_in(required) == node_count(required);
}

std::optional<Instant> NodeSetPlacer::earliest(const Trial& trial) {
  if (!has_candidates(trial) || candidates_.count() < trial.job.nodes) return std::nullopt;
  const std::optional<Instant> start = fit(trial, candidates_);
  if (start) {
    chosen_ = dispatch_.selector().chosen();
    chosen_set_.clear();
    chosen_set_.insert(chosen_);
  }
  return start;
}

/// The job is placed afresh among the same candidates, with ordinary offers.
Placement NodeSetPlacer::allocate(const Entry& job, Instant now) {
  return dispatch_.place(job, candidates_, now).value_or(Placement{});
}

Instant NodeSetPlacer::first_promise(std::span<const NodeRun> nodes) {
  return map_->first_promise(NodeSet::of(layout_.nodes(), nodes));
}

bool NodeSetPlacer::chosen_are_promised(Interval during) {
  scratch_ = chosen_set_;
  map_->erase_promised(during, scratch_);
  return scratch_ != chosen_set_;
}

Placer::Promise NodeSetPlacer::promise_chosen(Interval during) {
  if (during.begin >= during.end) return {node_count(chosen_)};
  return {node_count(chosen_), map_->promise(chosen_set_, during)};
}

Placer::Promise NodeSetPlacer::promise_held(std::span<const NodeRun> nodes, Interval during) {
  scratch_ = NodeSet::of(layout_.nodes(), nodes);
  map_->erase_promised(during, scratch_);
  if (scratch_.count() == 0) return {};
  return {scratch_.count(), map_->promise(scratch_, during)};
}

}  // namespace fairwarp::slurm
