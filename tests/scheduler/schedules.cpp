#include "tests/scheduler/schedules.hpp"

#include <algorithm>
#include <string>
#include <tuple>

#include "host/workload/trace_machine.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/simulation/event_loop.hpp"

namespace fairwarp::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

Workload workload_of(std::uint32_t nodes, const std::vector<JobSpec>& jobs) {
  const Cluster cluster{nodes};
  Workload workload{.records = jobs.size()};
  cluster.install(workload.site);
  workload.site.has_associations = true;
  std::vector<AssocId> users;
  for (const JobSpec& job : jobs) {
    while (users.size() <= job.user) {
      const std::string name = "u" + std::to_string(users.size());
      users.push_back(workload.site.associations.add_user(name, kRootAssoc));
    }
    workload.jobs.add({.number = static_cast<std::int64_t>(workload.jobs.size()) + 1,
                       .assoc = users[job.user],
                       .request = workload.site.requests.add(cluster.request_for(job.nodes)),
                       .time_limit = Duration{job.time_limit},
                       .submit = at_second(job.submit)},
                      {.run_time = Duration{job.run_time}, .procs = job.nodes, .nodes = job.nodes});
  }
  return workload;
}

Workload random_workload(std::uint64_t seed, std::uint32_t nodes, std::uint32_t jobs) {
  Random random(seed);
  const std::uint32_t grain = random.chance(0.5) ? 1 : 30;
  std::vector<JobSpec> specs;
  std::int64_t submit = random.below(1000);
  while (specs.size() < jobs) {
    submit += grain * random.below((random.chance(0.02) ? 20'000 : 300) / grain);
    const std::uint32_t size = random.between(1, random.chance(0.2) ? nodes : (nodes + 7) / 8);
    const std::uint32_t limit = random.between(1, (random.chance(0.3) ? 7200 : 900) / grain);
    const std::uint32_t user = random.below(6);
    const std::uint32_t burst = random.chance(0.15) ? random.between(2, 12) : 1;
    for (std::uint32_t i = 0; i < burst && specs.size() < jobs; ++i) {
      const std::uint32_t run = random.chance(0.25) ? limit : random.between(1, limit);
      specs.push_back({submit, size, grain * run, grain * limit, user});
    }
  }
  return workload_of(nodes, specs);
}

Schedule simulate(const Workload& workload, Policy& policy) {
  Schedule schedule(workload.jobs.size());
  // A loop can change its workload. This one does not, so it and the policy see the same.
  Workload copy = workload;
  for (EventLoop loop(copy, policy); !loop.done();) {
    for (const Run& run : loop.step()) schedule[run.job] = run;
  }
  return schedule;
}

std::vector<std::int64_t> start_times(const Schedule& schedule) {
  std::vector<std::int64_t> starts;
  for (const Run& run : schedule) starts.push_back(epoch_seconds(run.during.begin));
  return starts;
}

AssertionResult is_lawful(const Workload& workload, const Schedule& schedule) {
  const JobTable& jobs = workload.jobs;
  std::vector<std::tuple<Instant, bool, JobId>> changes;
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const JobId job{i};
    const Run& run = schedule[job];
    if (run.during.end - run.during.begin != jobs.run_time[job] ||
        run.during.begin < jobs.submit[job] ||
        (!run.nodes.empty() && node_count(run.nodes) != jobs.nodes[job])) {
      return AssertionFailure() << "job " << jobs.number[job] << " did not run as submitted";
    }
    changes.emplace_back(run.during.begin, true, job);
    changes.emplace_back(run.during.end, false, job);
  }
  std::ranges::sort(changes);

  NodeSet busy = NodeSet::none(workload.site.nodes.size());
  std::uint32_t in_use = 0;
  for (const auto& [time, starts, job] : changes) {
    const NodeList& nodes = schedule[job].nodes;
    if (!starts) {
      in_use -= jobs.nodes[job];
      busy.erase(nodes);
      continue;
    }
    in_use += jobs.nodes[job];
    if (in_use > workload.site.nodes.size() || busy.count_in(nodes) > 0) {
      return AssertionFailure() << "job " << jobs.number[job] << " started on busy nodes";
    }
    busy.insert(nodes);
  }
  return AssertionSuccess();
}

AssertionResult are_equal(const Schedule& tested, const Schedule& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(tested, expected);
  if (ours == tested.end()) return AssertionSuccess();
  return AssertionFailure() << "job " << index(ours->job) + 1 << " differs; it starts at "
                            << epoch_seconds(ours->during.begin) << " and should at "
                            << epoch_seconds(theirs->during.begin);
}

}  // namespace fairwarp::testing
