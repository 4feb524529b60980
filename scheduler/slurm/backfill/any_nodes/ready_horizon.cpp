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
  is_capped_.clear();
  pull_in(false);
  if (dispatch_.layout().config().caps_examined_jobs() && end() != kWholeQueue) find_capped();
}

/// Take entries of one association and partition that are under the same limits, and that pass the
/// tests before the caps now. Only a limit on running jobs can come to stop one, and it then stops
/// all behind it. So if one gets as far as the caps, each before it has counted towards every cap,
/// or found one full.
void ReadyHorizon::find_capped() {
  const Config& config = dispatch_.layout().config();
  std::uint32_t cap = kUnlimitedCount;
  for (const std::uint32_t each : {config.bf_max_job_part, config.bf_max_job_user,
                                   config.bf_max_job_user_part, config.bf_max_job_assoc}) {
    if (each > 0) cap = std::min(cap, each);
  }
  if (end() <= cap || dispatch_.limits_time()) return;
  using Owner = std::tuple<AssocId, PartitionId, RulesId>;
  absl::flat_hash_map<Owner, std::uint32_t> before;
  Owner last;
  std::uint32_t* count = &before[last];
  for (const Entry& entry : queue_.first(end())) {
    const WaitingJob& job = *entry.job;
    if (const Owner own(job.submission.assoc, entry.partition(), entry.rules); own != last)
      count = &before[last = own];
    is_capped_.push_back(*count >= cap);
    if (*count >= cap || job.entries > 1 || entry.needs->preferred != nullptr) continue;
    const bool is_plain =
        job.submission.tasks.size() <= 1 && job.submission.details->throttle == 0 && !job.leader();
    *count += is_plain && !dispatch_.test_before_selection(entry, now_) ? 1 : 0;
  }
  pull_in(false);
}

void ReadyHorizon::jobs_preempted() {
  too_long_.clear();
  is_capped_.clear();
  push_out_to(first_end_);
  pull_in(true);
}

void ReadyHorizon::pull_in(bool has_promises) {
  pull_in_to_last(queue_, [&](const Entry& job) {
    const auto position = static_cast<std::size_t>(&job - queue_.data());
    if (position < is_capped_.size() && is_capped_[position]) return false;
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
  dispatch_.eligibility().withhold(*job.needs, {{now_, now_ + job.duration()}}, nodes_);
  const NodeList& required = job.needs->request->required_nodes;
  if (nodes_.count() >= selector.demand_of(*job.needs, preemptor).nodes &&
      nodes_.count_in(required) == node_count(required)) {
    return true;
  }
  too_long = job.duration();
  return false;
}

}  // namespace fairwarp::slurm
