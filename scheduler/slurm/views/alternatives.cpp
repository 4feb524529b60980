#include "scheduler/slurm/views/alternatives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/text/values/slurm_time.hpp"

namespace fairwarp::slurm {
namespace {

/// Each costs a main pass and part of a backfill cycle.
constexpr std::size_t kMostTriesOfAKind = 4;
/// With more jobs than this, there is one try of each kind.
constexpr std::size_t kManyJobs = 5'000;

constexpr Duration kLeastGain = std::chrono::minutes{2};

struct Variant {
  std::string options;
  Submission submission;
};

/// Whether the job could not run there, whatever other jobs do.
bool is_turned_away(const JobTrial& trying) {
  const Cause cause = trying.prospect.reason.cause;
  return trying.refusal || cause == Cause::kBadConstraints || cause >= Cause::kPartitionDown;
}

/// Lower is better.
auto standing_of(const JobTrial& trying) {
  const Prospect& prospect = trying.prospect;
  return std::pair(prospect.nodes.empty() && !prospect.waits_its_turn(), prospect.start);
}

/// A start that is sooner only by the rounding of plans is no gain, unless it is at once.
bool is_a_gain(const JobTrial& changed, const JobTrial& as_it_is) {
  const auto [was_stopped, old_start] = standing_of(as_it_is);
  const auto [is_stopped, start] = standing_of(changed);
  if (changed.prospect.started > 0 || is_stopped != was_stopped) return !is_stopped;
  return !is_stopped && start != kNever && start + kLeastGain <= old_start;
}

class AlternativeSearch {
 public:
  AlternativeSearch(Snapshot& snapshot, std::size_t job, const Prospect& as_it_is)
      : site_(snapshot.site()),
        snapshot_(snapshot),
        job_(job),
        as_it_is_{{}, as_it_is},
        submission_(site_.jobs[job].submission),
        request_(site_.requests[submission_.request]) {}

  std::vector<Alternative> run() {
    try_in_turn(shorter(), true);
    try_in_turn(smaller(), true);
    try_in_turn(elsewhere(), false);
    try_in_turn(under_other_accounts(), false);
    return found_;
  }

 private:
  /// With `are_ever_greater` it stops at the first that helps. Otherwise it keeps the best.
  void try_in_turn(const std::vector<Variant>& variants, bool are_ever_greater) {
    std::optional<Alternative> best;
    std::size_t tries_left = site_.jobs.size() > kManyJobs ? 1 : kMostTriesOfAKind;
    for (const auto& [options, submission] : variants) {
      const JobTrial outcome = snapshot_.try_job(submission, job_);
      if (is_turned_away(outcome)) continue;
      if (!best || are_ever_greater || standing_of(outcome) < standing_of(best->outcome)) {
        best = {options, outcome, is_a_gain(outcome, as_it_is_)};
      }
      if ((are_ever_greater && best->helps) || --tries_left == 0) break;
    }
    // Of a job that backfill does not reach, it is not known that a change would not help.
    const bool is_unknown =
        best && best->outcome.prospect.is_deep && best->outcome.prospect.lacks_a_plan();
    if (best && (best->helps || !is_unknown)) found_.push_back(*best);
  }

  /// What a limit on the job's time or size allows, as a part of what it asks. Otherwise a half.
  double first_cut(bool is_of_time) const {
    const Reason& reason = as_it_is_.prospect.reason;
    if (reason.cause != Cause::kLimit || reason.breach.wanted == 0) return 0.5;
    const Measure measure = measure_of(reason.breach.limit.kind);
    const bool counts_time = measure == Measure::kJobTime || measure == Measure::kJobTresMinutes ||
                             measure == Measure::kTresMinutesAhead;
    const bool counts_size = is_per_tres(reason.breach.limit.kind);
    const double part = (static_cast<double>(reason.breach.limit.value) - reason.breach.used) /
                        reason.breach.wanted;
    return (is_of_time ? counts_time : counts_size) && part > 0 && part < 1 ? part : 0.5;
  }

  std::vector<Variant> shorter() const {
    using std::chrono::minutes;
    const Duration asked = snapshot_.entries(job_).front().time_limit;
    Duration limit = std::chrono::floor<minutes>(asked * first_cut(true) + Duration{1});
    if (as_it_is_.prospect.reason.cause == Cause::kPartitionTimeLimit) {
      limit = site_.partitions[request_.partitions.front()].max_time;
    }
    std::vector<Variant> variants;
    for (; limit >= minutes{1}; limit = std::chrono::floor<minutes>(limit / 2)) {
      Submission& changed =
          variants.emplace_back(Variant{"--time=" + format_slurm_duration(limit), submission_})
              .submission;
      changed.time_limit = limit;
      changed.details.edit().time_min = std::min(changed.details->time_min, limit);
    }
    return variants;
  }

  /// The job must give up tasks and devices too, or it would only crowd them onto fewer nodes.
  std::string options_for_nodes(const Request& request, bool counts_tasks) const {
    std::string options = fmt::format("--nodes={}", request.min_nodes);
    if (counts_tasks && request.tasks_per_node == 0) {
      options += fmt::format(" --ntasks={}", request.cpus / request.cpus_per_task);
    }
    for (const auto& [gres, all] : request.gres_per_job) {
      options += fmt::format(" with {}={}", site_.tres.name(gres), all);
    }
    return options;
  }

  /// Fewer nodes with the same on each, or for a job of one node, fewer tasks or CPUs.
  std::vector<Variant> smaller() {
    std::vector<Variant> variants;
    if (!request_.required_nodes.empty()) return variants;
    const std::uint32_t nodes = snapshot_.entries(job_).front().nodes;
    const std::uint32_t tasks = std::max(request_.cpus / request_.cpus_per_task, 1U);
    const std::uint32_t size = nodes > 1 ? nodes : tasks > 1 ? tasks : request_.cpus;
    auto count = static_cast<std::uint32_t>(size * first_cut(false) + 1e-9);
    if (as_it_is_.prospect.reason.cause == Cause::kPartitionNodeLimit) {
      const Partition& partition = site_.partitions[request_.partitions.front()];
      count = std::min({size - 1, partition.max_nodes, node_count(partition.nodes)});
    }
    for (; count > 0; count /= 2) {
      Request request = request_;
      const auto scaled = [&](std::uint64_t amount) {
        return std::max<std::uint64_t>(amount * count / size, 1);
      };
      request.cpus = static_cast<std::uint32_t>(
          tasks > 1 || nodes > 1 ? scaled(tasks) * request.cpus_per_task : count);
      if (nodes > 1) {
        request.min_nodes = request.max_nodes = count;
        for (const auto& [gres, all] : request_.gres_per_job)
          request.gres_per_job.at(gres) = scaled(all);
      } else {
        request.cpus_per_task = std::min(request.cpus_per_task, request.cpus);
        request.tasks_per_node = std::min(request.tasks_per_node, count);
        request.min_cpus_per_node = std::min(request.min_cpus_per_node, request.cpus);
      }
      std::string options =
          nodes > 1 ? options_for_nodes(request, tasks > nodes)
                    : fmt::format("--{}={}", tasks > 1 ? "ntasks" : "cpus-per-task", count);
      variants.push_back(with(std::move(options), request));
    }
    return variants;
  }

  std::vector<Variant> elsewhere() {
    std::vector<Variant> variants;
    for (std::uint32_t i = 0; i < site_.partitions.size(); ++i) {
      const Partition& partition = site_.partitions[PartitionId{i}];
      if (partition.is_hidden || partition.state != PartitionState::kUp ||
          partition.max_time < submission_.time_limit ||
          std::ranges::count(request_.partitions, PartitionId{i}) > 0) {
        continue;
      }
      Request request = request_;
      request.partitions = {PartitionId{i}};
      variants.push_back(with("--partition=" + partition.name, request));
    }
    return variants;
  }

  std::vector<Variant> under_other_accounts() {
    const AssociationTree& tree = site_.associations;
    const std::string& partition = site_.partitions[request_.partitions.front()].name;
    std::vector<Variant> variants;
    for (std::uint32_t i = 0; i < tree.size(); ++i) {
      const AssocId assoc{i};
      if (!tree.is_user(assoc) || tree.name(assoc) != tree.name(submission_.assoc) ||
          tree.parent(assoc) == tree.parent(submission_.assoc) ||
          (!tree.partition(assoc).empty() && tree.partition(assoc) != partition)) {
        continue;
      }
      variants.push_back({"--account=" + tree.account_of(assoc), submission_});
      variants.back().submission.assoc = assoc;
    }
    return variants;
  }

  Variant with(std::string options, Request request) {
    request.shown_tres.clear();
    Variant variant{std::move(options), submission_};
    variant.submission.request = snapshot_.controller().add_request(request);
    return variant;
  }

  const Site& site_;
  Snapshot& snapshot_;
  std::size_t job_;
  JobTrial as_it_is_;
  const Submission& submission_;
  const Request& request_;
  std::vector<Alternative> found_;
};

}  // namespace

std::vector<Alternative> alternatives_for(Snapshot& snapshot, std::size_t job,
                                          const Prospect& as_it_is) {
  return AlternativeSearch(snapshot, job, as_it_is).run();
}

}  // namespace fairwarp::slurm
