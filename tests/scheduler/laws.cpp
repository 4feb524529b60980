#include "tests/scheduler/laws.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "scheduler/simulation/policies.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"

namespace fairwarp::testing {
namespace {

/// All of a simulation's runs, and the tests of them.
class Outcome {
 public:
  Outcome(const RandomCase& input, Backend backend)
      : simulation_(input.workload, input.scenario,
                    {.backend = backend, .notify = [](const auto&) {}}) {
    while (!simulation_.done()) std::ranges::copy(simulation_.step(), std::back_inserter(runs));
  }

  void expect_every_job_accounted_for() const {
    Column<JobId, int> ends(jobs_.size(), 0);
    for (const Run& run : runs) ends[run.job] += run.ending == Ending::kRequeued ? 0 : 1;
    EXPECT_EQ(std::ranges::count(ends, 1), jobs_.size());
    std::uint64_t records = jobs_.size();
    for (const auto& [reason, count] : workload_.skipped) records += count;
    EXPECT_EQ(records, workload_.records);
  }

  /// Use only grows when a job starts, so those are the moments to look at.
  void expect_lawful_starts() const {
    for (const Run& run : runs) {
      if (!run.has_run()) continue;
      SCOPED_TRACE("job " + std::to_string(jobs_.number[run.job]));
      EXPECT_GE(run.during.begin, jobs_.eligible[run.job]);
      EXPECT_LE(run.progress + (run.during.end - run.during.begin), jobs_.run_time[run.job]);
      const std::vector<const Run*> running = running_at(runs, run.during.begin);
      expect_room(run, running);
      if (only_counts_nodes_) continue;
      EXPECT_GE(run.grant->cpus, least_cpus_of(run));
      expect_allowed_nodes(run);
      if (!is_slurm_) continue;
      expect_reservations_kept(run);
      expect_within_limits(run, running);
      expect_dependencies_met(run);
      expect_components_together(run);
      EXPECT_LE(run.during.end, jobs_.details_of(run.job).deadline);
    }
  }

  std::vector<Run> runs;

 private:
  bool is_set_to(std::string_view ending) const {
    return std::ranges::any_of(simulation_.scenario().settings,
                               [&](const Setting& each) { return each.value.ends_with(ending); });
  }

  const Request& request_of(const Run& run) const { return site_.requests[jobs_.request[run.job]]; }

  /// Under 22.05, tasks that do not fit the CPUs of several nodes are squeezed in.
  std::uint64_t least_cpus_of(const Run& run) const {
    const Request& request = request_of(run);
    const std::uint64_t squeezed =
        std::uint64_t{node_count(run.nodes) - 1} * (request.cpus_per_task - 1);
    return request.cpus - (is_slurm_ && simulation_.scenario().version == "22.05"
                               ? std::min<std::uint64_t>(squeezed, request.cpus)
                               : 0);
  }

  void expect_room(const Run& run, std::span<const Run* const> running) const {
    std::uint64_t nodes = 0;
    for (const Run* const other : running) nodes += jobs_.nodes[other->job];
    EXPECT_TRUE(!run.nodes.empty() || nodes <= site_.nodes.size());
    for_each_node(run.nodes, [&](NodeId node) { expect_room_on(node, running); });
  }

  /// A run does not say how its CPUs are spread, so each counts with the fewest that it can have.
  void expect_room_on(NodeId node, std::span<const Run* const> running) const {
    const NodeKind& kind = site_.nodes.kind_of(node);
    const TresId gpu = *site_.tres.find("gres/gpu");
    std::uint64_t cpus = 0;
    std::uint64_t memory = 0;
    std::uint64_t gpus = 0;
    for (const Run* const run : running) {
      if (overlap({node, 1}, run->nodes) == 0) continue;
      const Request& request = request_of(*run);
      const std::uint64_t shared =
          node_count(run->nodes) == 1 ? run->grant->cpus : std::max(request.tasks_per_node, 1U);
      cpus += request.is_exclusive || only_counts_nodes_ ? kind.cpus : shared;
      memory += is_slurm_ ? request.memory.mib : 0;
      gpus += is_slurm_ ? request.gres_per_node[gpu] : 0;
    }
    std::uint64_t jobs_per_core = 0;
    for (const Partition& partition : site_.partitions) {
      const bool shares = partition.jobs_per_core > 1 || partition.forces_oversubscription;
      if (is_slurm_ && shares && overlap({node, 1}, partition.nodes) > 0)
        jobs_per_core += partition.jobs_per_core;
    }
    EXPECT_LE(cpus, kind.cpus * std::max<std::uint64_t>(jobs_per_core, 1));
    EXPECT_LE(counts_memory_ ? memory : 0, kind.memory);
    EXPECT_LE(gpus, kind.gres[gpu]);
  }

  void expect_within_limits(const Run& run, std::span<const Run* const> running) const {
    const AssocId user = jobs_.assoc[run.job];
    const AssocId account = site_.associations.parent(user);
    std::uint64_t users_jobs = 0;
    std::uint64_t accounts_cpus = 0;
    std::uint64_t tasks = 0;
    for (const Run* const other : running) {
      const AssocId owner = jobs_.assoc[other->job];
      users_jobs += owner == user && other->grant->qos == run.grant->qos ? 1 : 0;
      accounts_cpus += site_.associations.parent(owner) == account ? other->grant->cpus : 0;
      tasks += jobs_.number[other->job] == jobs_.number[run.job] ? 1 : 0;
    }
    const Limits& qos = site_.qos[run.grant->qos].limits;
    EXPECT_LE(users_jobs, qos.find(LimitKind::kMaxJobsPerUser).value_or(users_jobs));
    const Limits& group = site_.associations.rules(account).limits;
    EXPECT_LE(accounts_cpus, group.find(LimitKind::kGrpTres).value_or(accounts_cpus));
    const std::uint32_t throttle = jobs_.details_of(run.job).throttle;
    EXPECT_TRUE(throttle == 0 || tasks <= throttle);
  }

  void expect_allowed_nodes(const Run& run) const {
    const NodeSet nodes = NodeSet::of(site_.nodes.size(), run.nodes);
    EXPECT_EQ(nodes.count_in(site_.partitions[run.grant->partition].nodes), nodes.count());
    EXPECT_EQ(nodes.count_in(request_of(run).excluded_nodes), 0);
    for (const Outage& outage : workload_.outages) {
      const Instant until = outage.is_down ? run.during.end : run.during.begin + Duration{1};
      const bool is_during = outage.during.begin < until && run.during.begin < outage.during.end;
      EXPECT_FALSE(is_during && nodes.count_in(outage.nodes) > 0);
    }
  }

  void expect_reservations_kept(const Run& run) const {
    const NodeSet nodes = NodeSet::of(site_.nodes.size(), run.nodes);
    for (const Reservation& reservation : site_.reservations) {
      const Interval held = slurm::occurrence(reservation, run.during.begin);
      const bool is_during = held.begin < run.during.end && run.during.begin < held.end;
      EXPECT_EQ(is_during && nodes.count_in(reservation.nodes) > 0,
                request_of(run).reservation.has_value());
    }
  }

  void expect_dependencies_met(const Run& run) const {
    for (const Dependency& dependency : jobs_.details_of(run.job).dependencies) {
      for (const Run& other : runs) {
        if (jobs_.number[other.job] != dependency.number) continue;
        EXPECT_LE(other.during.end, run.during.begin);
        EXPECT_TRUE(dependency.kind == Dependency::Kind::kAfterAny ||
                    other.ending == Ending::kCompleted || other.ending == Ending::kRequeued);
      }
    }
  }

  /// A component that starts later than another has run before, and was requeued.
  void expect_components_together(const Run& run) const {
    const auto leader_of = [&](const Run& each) {
      return jobs_.details_of(each.job).component.value_or(Component{}).leader;
    };
    if (leader_of(run) == 0) return;
    for (const Run& other : runs) {
      if (leader_of(other) != leader_of(run) || other.during.begin >= run.during.begin) continue;
      EXPECT_TRUE(std::ranges::any_of(runs, [&](const Run& own) {
        return own.job == run.job && own.during.begin == other.during.begin;
      }));
    }
  }

  Simulation simulation_;
  const Workload& workload_ = simulation_.workload();
  const Site& site_ = workload_.site;
  const JobTable& jobs_ = workload_.jobs;
  bool is_slurm_ = simulation_.scenario().policy == "slurm";
  /// Without SelectTypeParameters, select/linear counts none.
  bool counts_memory_ =
      !is_set_to("CR_Core") && (!is_set_to("select/linear") || is_set_to("Memory"));
  bool only_counts_nodes_ = policy_kind(simulation_.scenario().policy).only_counts_nodes;
};

}  // namespace

std::uint64_t seeds(std::uint64_t usual) {
  const char* const asked = std::getenv("FAIRWARP_SEEDS");
  if (asked != nullptr) return std::stoull(asked);
#ifdef FAIRWARP_SANITIZES_ADDRESSES
  // This build is many times slower, and the optimised one tries the rest.
  usual = (usual + 2) / 3;
#endif
  return usual;
}

std::vector<const Run*> running_at(std::span<const Run> runs, Instant moment) {
  std::vector<const Run*> running;
  for (const Run& run : runs) {
    if (run.during.begin <= moment && moment < run.during.end) running.push_back(&run);
  }
  return running;
}

std::vector<Run> expect_laws_on_both_paths(const RandomCase& input) {
  const Outcome plain(input, Backend::kReference);
  plain.expect_every_job_accounted_for();
  plain.expect_lawful_starts();
  const Outcome fast(input, Backend::kCpu);
  const auto [ours, theirs] = std::ranges::mismatch(fast.runs, plain.runs);
  EXPECT_TRUE(ours == fast.runs.end() && theirs == plain.runs.end())
      << "the fast path differs from run " << ours - fast.runs.begin() << " on";
  return plain.runs;
}

}  // namespace fairwarp::testing
