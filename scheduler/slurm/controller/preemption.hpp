#pragma once

#include <set>
#include <vector>

#include "scheduler/slurm/jobs/entry.hpp"
#include "scheduler/slurm/jobs/running_job.hpp"
#include "scheduler/slurm/selection/exposure.hpp"
#include "scheduler/slurm/selection/selector.hpp"

namespace fairwarp::slurm {

/// Where a job would start, and the jobs that must make way for it.
struct Placement {
  Allocation allocation;
  std::vector<JobKey> victims;
};

/// Who may preempt whom, and which jobs make way.
class Preemption {
 public:
  /// The arguments outlive it.
  Preemption(const Layout& layout, const Machine& machine, const RunningJobs& running);

  bool is_on() const { return config_.preempt_type != PreemptType::kNone; }

  // The two sides of Preemptor::may_preempt().
  /// A job is never exposed in the very second in which it starts.
  Exposure exposure_of(const RunningJob& job) const;
  Preemptor preemptor(const Entry& entry, Instant now) const {
    if (!is_on()) return {};
    const PreemptableGroups* const groups = preemptable_by_[group_of(entry.partition(), entry.qos)];
    if (groups == nullptr) return {};
    return {groups, groups->by_priority ? entry.priority : 0, now};
  }
  /// For a ReadySelector.
  auto exposures() const {
    return [this](JobKey id) { return is_on() ? exposure_of(running_.at(id)) : Exposure{}; };
  }

  /// The jobs on any of `candidates` that the entry may preempt, in the order in which they are
  /// considered.
  std::vector<JobKey> exposed_to(const Entry& entry, const NodeSet& candidates, Instant now) const;

  /// For a job that does not fit as things stand. Sets those jobs aside until it does, and then
  /// tries again in an order that may need fewer.
  std::optional<Placement> make_room(const Entry& entry, const NodeSet& candidates, Instant now,
                                     Selector& selector) const;

  /// Whether its PreemptMode is other than OFF, even if no job could preempt it.
  bool has_preempt_mode(const RunningJob& job) const { return is_on() && terms_of(job).has_mode; }
  bool requeues(const RunningJob& victim) const { return terms_of(victim).requeues; }
  Duration grace_time(const RunningJob& victim) const { return terms_of(victim).grace_time; }

 private:
  /// How the jobs of a partition or a QOS are preempted.
  struct Terms {
    bool is_preemptable = false;
    bool requeues = false;
    /// By jobs of the same QOS and a higher priority.
    bool is_within = false;
    Duration grace_time{0};
    bool has_mode = is_preemptable;
  };

  std::uint32_t group_of(PartitionId partition, QosId qos) const {
    return config_.preempt_type == PreemptType::kQos ? index(qos) : index(partition);
  }
  const Terms& terms_of(const RunningJob& job) const {
    return terms_[group_of(job.partition, job.qos)];
  }
  void list_preemptable_groups();

  const Site& site_;
  const Config& config_;
  const Machine& machine_;
  const RunningJobs& running_;
  // By group: by partition or by QOS, as PreemptType has it.
  std::vector<Terms> terms_;
  /// Null if its jobs may preempt none. Groups that may preempt the same share one.
  std::vector<const PreemptableGroups*> preemptable_by_;
  std::set<PreemptableGroups> distinct_groups_;
};

/// For each QOS, the longest chain of others that may preempt it, if the type is preempt/qos. Slurm
/// sorts a job before any that it may preempt, which is no total order; sorting by this is one.
Column<QosId, std::uint32_t> preemption_depths(const Site& site, const Config& config);

/// Whether a PreemptMode in force asks for suspension or time slicing, which are not modelled.
bool suspends_jobs(const Site& site, const Config& config);

}  // namespace fairwarp::slurm
