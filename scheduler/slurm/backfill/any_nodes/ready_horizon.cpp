#include "scheduler/slurm/backfill/any_nodes/ready_horizon.hpp"

#include "scheduler/slurm/backfill/placer.hpp"

namespace fairwarp::slurm {

void ReadyHorizon::reset(Instant now, QueueCursor& queue, bool /*counts_each_once*/) {
  now_ = now;
  too_long_.clear();
  queue_ = open(queue, dispatch_.layout().config());
  first_end_ = end();
  // A job that starts in this cycle is not exposed in it.
  can_preempt_ = dispatch_.ready_selector().times().preemptable_nodes() > 0;
  pull_in(false);
}

void ReadyHorizon::jobs_preempted() {
  too_long_.clear();
  push_out_to(first_end_);
  pull_in(true);
}

void ReadyHorizon::pull_in(bool has_promises) {
  pull_in_to_last(queue_, [&](const Entry& job) {
    return may_start(job, has_promises) ||
           (job.needs->preferred != nullptr && may_start(job.preferred(), has_promises));
  });
}

bool ReadyHorizon::may_start(const Entry& job, bool has_promises) {
  const Preemptor preemptor = dispatch_.preemption().preemptor(job, now_);
  Duration& too_long =
      too_long_.try_emplace({job.needs, preemptor.groups, preemptor.priority}, Duration::max())
          .first->second;
  if (job.duration() >= too_long || dispatch_.is_at_a_limit(job)) return false;

  nodes_ = dispatch_.eligibility().suitable(*job.needs);
  nodes_ &= dispatch_.layout().usable(job.partition());
  ReadySelector& selector = dispatch_.ready_selector();
  if (!selector.keep_useful(*job.needs, preemptor, kReadyNow, nodes_)) {
    too_long = Duration::zero();
    return false;
  }
  if (has_promises) {
    map_.erase_promised(Trial{job, job.duration(), now_, now_}.unpromised(), nodes_);
  }
  dispatch_.eligibility().withhold(*job.needs, {now_, now_ + job.duration()}, nodes_);
  const NodeList& required = job.needs->request->required_nodes;
  if (nodes_.count() >= selector.demand_of(*job.needs, preemptor).nodes &&
      nodes_.count_in(required) == node_count(required)) {
    return true;
  }
  too_long = job.duration();
  return false;
}

}  // namespace fairwarp::slurm
