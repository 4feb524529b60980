// Seeded properties of a controller whose site and jobs keep changing.

#include <fmt/format.h>

#include <functional>
#include <map>
#include <numeric>

#include "kernels/core/random.hpp"
#include "scheduler/slurm/jobs/keyed_allocation.hpp"
#include "tests/scheduler/slurm/timeline.hpp"

namespace fairwarp::slurm {
namespace {

constexpr std::uint64_t kSeeds = 8;
constexpr int kSteps = 24;

/// Makes random changes to a controller, and keeps the state that they add up to.
class Cluster {
 public:
  /// With `has_history` it also does what a final state does not tell: usage, stale priorities,
  /// places to age in, and dependencies on how jobs ended.
  Cluster(std::uint64_t seed, Backend backend, bool has_history)
      : random_(seed), seed_(seed), backend_(backend), has_history_(has_history) {}

  std::unique_ptr<Controller> begin() {
    std::unique_ptr<Controller> controller = empty_controller();
    for (std::uint32_t i = 0; i < 2; ++i) put_partition(*controller, PartitionId{i});
    for (std::uint32_t i = 0; i < kQos; ++i) put_qos(*controller, QosId{i});
    for (const char* name : {"a0", "a1", "u0", "u1", "u2"}) put_association(*controller, name);
    for (NodeKey key = 0; key < kNodeKeys; key += 2) put_node(*controller, key);
    return controller;
  }

  /// A few changes, with no pass between them.
  void change(Controller& controller) {
    now_ += Duration{random_.below(400)};
    for (std::uint32_t left = random_.between(1, 5); left > 0; --left) {
      random_.chance(0.3) ? change_site(controller) : change_jobs(controller);
    }
  }

  /// Runs the passes, and returns their decisions and the priorities that they leave.
  Lines schedule(Controller& controller) {
    if (has_history_ && random_.chance(0.3)) controller.close_period(now_);
    Lines lines = run_passes(controller, now_);
    follow_passes(controller);
    for (const std::string& line : priorities(controller)) lines.push_back(line);
    return lines;
  }

  Lines priorities(Controller& controller) const {
    controller.admit(now_);
    Lines lines;
    for (const Entry& entry : controller.queue().head(kWholeQueue)) {
      lines.push_back(fmt::format("{} has {}", entry.job->id.value, entry.priority));
    }
    return lines;
  }

  /// A controller that is given only the state as it is now, with the jobs before the nodes.
  std::unique_ptr<Controller> rebuilt() const {
    std::unique_ptr<Controller> controller = empty_controller();
    for (const auto& [id, partition] : partitions_) controller->put_partition(id, partition);
    for (const auto& [id, qos] : qos_) controller->put_qos(id, qos);
    std::map<std::string, AssocId> ids{{"root", kRootAssoc}};
    for (const std::string& name : created_) {
      Member member = members_.at(name);
      member.record.parent = ids.at(member.parent);
      ids[name] = controller->add_association(member.record, member.user);
    }
    for (auto [key, job] : jobs_) {
      job.submission.assoc = ids.at(job.user);
      put(*controller, key, job);
    }
    for (const auto& [id, each] : reservations_) {
      controller->put_reservation(id, each.first, each.second);
    }
    controller->set_switches(switches_);
    controller->set_licenses(licenses_);
    for (const auto& [key, node] : nodes_) controller->put_node(key, node);
    return controller;
  }

  /// A job that is in no queue, for a plan to try.
  WaitingJob draft(Controller& controller) {
    Job job = random_job(++last_number_);
    job.submission.request = controller.add_request(job.request);
    job.submission.details = {};
    return controller.draft(key_for(last_number_), job.submission);
  }

  /// The same state, with other changes ahead of it.
  Cluster fork() const {
    Cluster other = *this;
    other.random_ = Random(other.random_.bits());
    return other;
  }

  Instant now() const { return now_; }

 private:
  static constexpr std::uint32_t kQos = 2;
  static constexpr std::uint32_t kNodeKeys = 12;
  static constexpr std::uint32_t kMostTasks = 4;
  static constexpr TresId kGpu{8};
  static constexpr TresId kLicense{9};

  struct Member {
    AssocId id{};
    std::string parent;
    Association record;
    UserId user{};
  };

  struct Job {
    std::string user;
    Request request;
    Submission submission;
    std::optional<RunningJob> run;
  };

  static JobKey key_for(std::uint32_t number) { return {std::uint64_t{number} * kMostTasks}; }

  /// A third of the sites have equal nodes and only whole ones are asked for, so that cpu can count
  /// them in place of selecting them.
  bool is_plain() const { return seed_ % 3 == 0; }

  std::unique_ptr<Controller> empty_controller() const {
    Site site;
    EXPECT_EQ(site.tres.add("gres/gpu"), kGpu);
    EXPECT_EQ(site.tres.add("license/cad"), kLicense);
    Lines settings{"PriorityWeightJobSize=5000", "PriorityWeightPartition=3000",
                   "PriorityWeightQOS=2000",     "PriorityWeightAssoc=1000",
                   "PriorityMaxAge=120",         "PriorityDecayHalfLife=60",
                   "DefMemPerCPU=100",           "PreemptMode=CANCEL"};
    if (!is_plain()) {
      settings.emplace_back(seed_ % 3 == 1 ? "PreemptType=preempt/qos"
                                           : "PreemptType=preempt/partition_prio");
    }
    if (has_history_ && seed_ % 4 == 1) settings.emplace_back("PriorityFlags=INCR_ONLY");
    if (has_history_ && seed_ % 4 == 2) settings.emplace_back("PriorityFlags=NO_FAIR_TREE");
    if (seed_ % 2 == 1) settings.emplace_back("TopologyPlugin=topology/tree");
    if (seed_ % 5 == 2) settings.emplace_back("bf_max_job_test=4");
    Config config = configured(site, settings, seed_ % 4 == 3 ? kOldestRelease : kNewestRelease);
    return std::make_unique<Controller>(std::move(site), std::move(config),
                                        Execution{.backend = backend_, .threads = 1});
  }

  template <class Map>
  auto any_of(Map& map) {
    return std::next(map.begin(), random_.below(static_cast<std::uint32_t>(map.size())));
  }

  Duration some_minutes(std::uint32_t most) {
    return std::chrono::minutes{random_.between(1, most)};
  }

  Limits random_limits(bool is_of_qos) {
    using enum LimitKind;
    std::vector<Limit> choices{{kGrpJobs, kCpuTres, 3},
                               {kGrpTres, kCpuTres, 20},
                               {kGrpTres, kNodeTres, 3},
                               {kGrpTresRunMins, kCpuTres, 900},
                               {is_of_qos ? kMaxJobsPerUser : kMaxJobs, kCpuTres, 2}};
    if (has_history_) {
      choices.insert(choices.end(), {{kGrpTresMins, kCpuTres, 200}, {kGrpJobsAccrue, kCpuTres, 2}});
    }
    Limits limits;
    if (random_.chance(0.4)) limits.set(*any_of(choices));
    return limits;
  }

  void put_partition(Controller& controller, PartitionId id) {
    partitions_[id] = {.name = fmt::format("p{}", index(id)),
                       .max_time = random_.chance(0.2) ? some_minutes(90) : kUnlimitedTime,
                       .tier = random_.between(1, 2),
                       .job_factor = random_.between(1, 3),
                       .qos = random_.chance(0.2) ? "q1" : "",
                       .grace_time = Duration{300 * random_.below(3)}};
    controller.put_partition(id, partitions_[id]);
  }

  void remove_partition(Controller& controller, PartitionId id) {
    controller.remove_partition(id);
    partitions_[id] = {.state = PartitionState::kInactive, .job_factor = 0};
    for (auto& [key, node] : nodes_) std::erase(node.partitions, id);
  }

  void put_qos(Controller& controller, QosId id) {
    qos_[id] = {.name = fmt::format("q{}", index(id)),
                .priority = random_.below(10),
                .limits = random_limits(true),
                .preempts = index(id) > 0 ? Lines{"q0"} : Lines{},
                .grace_time = Duration{300 * random_.below(3)}};
    controller.put_qos(id, qos_[id]);
  }

  void put_association(Controller& controller, const std::string& name) {
    const bool is_new = !members_.contains(name);
    const bool is_user = name.front() == 'u';
    Member& member = members_[name];
    member.parent = is_user ? fmt::format("a{}", random_.below(2)) : "root";
    member.user = UserId{100 + random_.below(3)};
    member.record = {.name = name,
                     .parent = is_user ? members_.at(member.parent).id : kRootAssoc,
                     .is_user = is_user,
                     .shares = random_.between(1, 4),
                     .rules = {.limits = random_limits(false)}};
    if (random_.chance(0.3)) member.record.rules.priority = random_.below(5);
    if (is_new) {
      created_.push_back(name);
      member.id = controller.add_association(member.record, member.user);
    } else {
      controller.put_association(member.id, member.record, member.user);
    }
  }

  void remove_user(Controller& controller, const std::string& name) {
    if (!members_.contains(name)) return;
    std::vector<JobKey> keys;
    for (const auto& [key, job] : jobs_) {
      if (job.user == name) keys.push_back(key);
    }
    EXPECT_EQ(controller.dependents(members_[name].id), keys.size());
    controller.remove_jobs(keys);
    for (const JobKey key : keys) jobs_.erase(key);
    controller.remove_association(members_[name].id);
    members_.erase(name);
    std::erase(created_, name);
  }

  void put_node(Controller& controller, NodeKey key) {
    NodeRecord node{.kind = {.cpus = 8, .memory = 8000}};
    for (const auto& [id, partition] : partitions_) {
      if (is_plain() || random_.chance(0.8)) node.partitions.push_back(id);
    }
    if (!is_plain()) {
      if (random_.chance(0.3)) node.kind.cpus = 4;
      if (random_.chance(0.3)) node.kind.gres = {{kGpu, 2}};
      if (random_.chance(0.1)) node.state = NodeState::kDrained;
    }
    controller.put_node(key, nodes_[key] = node);
  }

  KeyRange random_range() {
    const NodeKey first = random_.below(kNodeKeys);
    return {first, first + random_.below(3)};
  }

  void change_site(Controller& controller) {
    const NodeKey node = random_.below(kNodeKeys);
    const ReservationId reservation{random_.below(2)};
    const auto partitions = static_cast<std::uint32_t>(partitions_.size());
    switch (random_.below(is_plain() ? 7 : 13)) {
      case 0:
      case 1: return put_node(controller, node);
      case 2: nodes_.erase(node); return controller.remove_node(node);
      case 3: return put_association(controller, fmt::format("u{}", random_.below(5)));
      case 4: return put_association(controller, fmt::format("a{}", random_.below(2)));
      case 5: return remove_user(controller, fmt::format("u{}", random_.between(1, 4)));
      case 6: return put_qos(controller, QosId{random_.below(kQos)});
      case 7: return put_partition(controller, PartitionId{random_.below(partitions + 1)});
      case 8: return remove_partition(controller, PartitionId{random_.between(1, partitions - 1)});
      case 9: reservations_.erase(reservation); return controller.remove_reservation(reservation);
      case 10: return controller.set_licenses(licenses_ = {{kLicense, random_.between(1, 2)}});
      case 11:
        switches_ = {{}, {0, {{0, node}}}, {0, {{node + 1, kNodeKeys}}}};
        return controller.set_switches(switches_);
      default:
        const Instant from = now_ + some_minutes(40) - std::chrono::minutes{20};
        const auto& [record, keys] = reservations_[reservation] = {
            {.during = {from, from + some_minutes(90)}}, {random_range()}};
        controller.put_reservation(reservation, record, keys);
    }
  }

  Job random_job(std::uint32_t number) {
    Job job{.user = fmt::format("u{}", random_.below(5))};
    if (!members_.contains(job.user)) job.user = "u0";
    Request& request = job.request;
    request.partitions = {any_of(partitions_)->first};
    if (request.partitions[0] != PartitionId{0} && random_.chance(0.3)) {
      request.partitions.push_back(PartitionId{0});
    }
    request.qos = {any_of(qos_)->first};
    request.cpus = request.min_nodes = random_.between(1, 3);
    request.is_exclusive = is_plain() || random_.chance(0.4);
    if (!is_plain()) {
      request.cpus *= random_.between(1, 4);
      if (random_.chance(0.1)) request.gres_per_node = {{kGpu, 1}};
      if (random_.chance(0.2)) request.licenses = {{kLicense, 1}};
      if (random_.chance(0.1)) request.reservation = ReservationId{random_.below(2)};
    }
    job.submission = {.number = number,
                      .assoc = members_[job.user].id,
                      .time_limit = some_minutes(90),
                      .submit = now_ - Duration{random_.below(600)}};
    if (!has_history_) job.submission.accrue = job.submission.submit;
    if (random_.chance(0.1)) job.submission.begin = now_ + some_minutes(20);
    if (random_.chance(0.05)) job.submission.details.edit().hold = Hold::kByUser;
    if (random_.chance(0.1)) job.submission.details.edit().time_min = some_minutes(1);
    if (random_.chance(0.2)) add_dependency(job.submission);
    return job;
  }

  void add_dependency(Submission& submission) {
    const auto kind = has_history_ ? static_cast<Dependency::Kind>(random_.below(6))
                                   : Dependency::Kind::kAfterAny;
    submission.details.edit().dependencies = {{kind, submission.number - random_.between(1, 4)}};
  }

  void put(Controller& controller, JobKey key, Job job) const {
    job.submission.request = controller.add_request(job.request);
    if (!job.run) return controller.put_job(key, job.submission);
    job.run->submission = job.submission;
    controller.put_running(key, *job.run, now_);
  }

  void add_job(Controller& controller) {
    Job job = random_job(++last_number_);
    if (random_.chance(0.25)) {
      job.submission.tasks.resize(random_.between(2, kMostTasks));
      std::iota(job.submission.tasks.begin(), job.submission.tasks.end(), 0);
      job.submission.details.edit().throttle = random_.below(3);
    } else if (random_.chance(0.15)) {
      // Its nodes may be missing or taken.
      KeyedAllocation held{{random_range()}};
      if (!job.request.is_exclusive) held.shares = {{.cpus = 2, .memory = 200}};
      job.run = {.partition = job.request.partitions[0],
                 .qos = job.request.qos[0],
                 .keyed = held,
                 .tres = {{kCpuTres, 4}},
                 .start = now_,
                 .limit_ends = now_ + job.submission.time_limit,
                 .charged_until = now_};
    }
    put(controller, key_for(last_number_), jobs_[key_for(last_number_)] = job);
  }

  void change_jobs(Controller& controller) {
    if (jobs_.empty() || random_.chance(0.5)) return add_job(controller);
    const JobKey key = any_of(jobs_)->first;
    Job& job = jobs_[key];
    if (job.submission.tasks.empty() && random_.chance(0.4)) {
      const Instant submit = job.submission.submit;
      job = random_job(static_cast<std::uint32_t>(job.submission.number));
      if (random_.chance(0.7)) job.submission.submit = submit;
      return put(controller, key, job);
    }
    if (job.run && random_.chance(0.7)) {
      controller.finish(key, random_.chance(0.7), now_);
    } else if (!job.run && random_.chance(0.3)) {
      controller.withdraw(*controller.waiting(key), Ending::kCancelled, {}, now_);
    } else {
      controller.remove_jobs({&key, 1});
    }
    jobs_.erase(key);
  }

  /// Notes what the passes have started, given notice and preempted.
  void follow_passes(Controller& controller) {
    for (const auto& [key, run] : controller.running()) {
      if (!jobs_.contains(key) || !jobs_[key].run) {
        Job job = jobs_.at(key_for(static_cast<std::uint32_t>(run.submission.number)));
        job.submission.tasks = run.submission.tasks;
        job.run = run;
        if (!run.keyed) job.run->keyed = keyed(run.allocation, controller.live_site());
        job.run->allocation = {};
        jobs_[key] = job;
      }
      if (std::optional<RunningJob>& known = jobs_[key].run) known->grace_ends = run.grace_ends;
    }
    std::erase_if(jobs_, [&](const auto& each) {
      return each.second.run && !controller.running().contains(each.first);
    });
    for (const WaitingJob* const job : controller.all_waiting()) {
      std::vector<std::uint32_t>& tasks = jobs_.at(job->id).submission.tasks;
      if (!tasks.empty()) tasks.erase(tasks.begin(), tasks.end() - job->tasks_left());
    }
  }

  Random random_;
  std::uint64_t seed_;
  Backend backend_;
  bool has_history_;
  Instant now_ = at_second(3600);
  std::uint32_t last_number_ = 10;

  std::map<PartitionId, Partition> partitions_;
  std::map<QosId, Qos> qos_;
  std::map<std::string, Member> members_;
  /// The oldest first, since old releases break ties by that.
  Lines created_;
  std::vector<SwitchRecord> switches_;
  TresAmounts licenses_;
  std::map<NodeKey, NodeRecord> nodes_;
  std::map<ReservationId, std::pair<Reservation, KeyRanges>> reservations_;
  std::map<JobKey, Job> jobs_;
};

using LiveProperty = ::testing::TestWithParam<Backend>;
INSTANTIATE_TEST_SUITE_P(On, LiveProperty, host_backends(), backend_label);

TEST_P(LiveProperty, ItPlansAsOneThatWasGivenOnlyTheFinalState) {
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Cluster cluster(seed, GetParam(), false);
    const std::unique_ptr<Controller> live = cluster.begin();
    const auto view_of = [&](Controller& controller) {
      controller.rank(cluster.now(), 0);
      return std::pair(cluster.priorities(controller), plan_lines(controller, cluster.now()));
    };
    for (int step = 0; step < kSteps; ++step) {
      cluster.change(*live);
      if (step % 3 == 2) {
        ASSERT_EQ(view_of(*live), view_of(*cluster.rebuilt()))
            << "seed " << seed << ", step " << step;
      }
      cluster.schedule(*live);
    }
  }
}

using Disturbance = std::function<void(const Cluster&, std::unique_ptr<Controller>&)>;

/// Gives two controllers the same history, and disturbs one between the changes and the passes. The
/// other is on the reference.
void expect_no_effect(Backend backend, const Disturbance& disturb) {
  std::string decisions;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    Cluster calm(seed, Backend::kReference, true);
    Cluster disturbed(seed, backend, true);
    const std::unique_ptr<Controller> expected = calm.begin();
    std::unique_ptr<Controller> actual = disturbed.begin();
    for (int step = 0; step < kSteps; ++step) {
      calm.change(*expected);
      disturbed.change(*actual);
      if (step % 3 == 2) disturb(disturbed, actual);
      const Lines lines = calm.schedule(*expected);
      for (const std::string& line : lines) decisions += line;
      ASSERT_EQ(disturbed.schedule(*actual), lines) << "seed " << seed << ", step " << step;
    }
    EXPECT_EQ(plan_lines(*actual, calm.now()), plan_lines(*expected, calm.now())) << seed;
  }
  for (const char* word : {"starts", "backfills", "PREEMPTED"}) {
    EXPECT_NE(decisions.find(word), std::string::npos) << word;
  }
}

void go_another_way(const Cluster& cluster, Controller& controller) {
  Cluster other = cluster.fork();
  other.change(controller);
  other.schedule(controller);
}

TEST_P(LiveProperty, ACopyDecidesAsTheOriginalWouldHaveWhateverBecomesOfThat) {
  expect_no_effect(GetParam(), [](const Cluster& cluster, std::unique_ptr<Controller>& controller) {
    const auto original = std::exchange(controller, std::make_unique<Controller>(*controller));
    go_another_way(cluster, *original);
  });
}

TEST_P(LiveProperty, ChangesToACopyLeaveTheOriginalAlone) {
  expect_no_effect(GetParam(), [](const Cluster& cluster, std::unique_ptr<Controller>& controller) {
    Controller copy(*controller);
    go_another_way(cluster, copy);
  });
}

TEST_P(LiveProperty, APlanChangesNothingThatLaterPassesShow) {
  // The jobs are not admitted first, which would be a change. So they go in the order of their
  // keys.
  expect_no_effect(GetParam(), [](const Cluster& cluster, std::unique_ptr<Controller>& controller) {
    WaitingJob draft = cluster.fork().draft(*controller);
    std::vector<Entry> order = controller->draft_entries(draft);
    for (const WaitingJob* const job : controller->all_waiting()) {
      if (job->gate != Cause::kNone) continue;
      order.push_back(controller->queue().resolved(job->first_entry));
    }
    std::erase_if(order, [](const Entry& entry) { return entry.bar != Cause::kNone; });
    controller->plan(cluster.now() + std::chrono::minutes{7}, order);
  });
}

}  // namespace
}  // namespace fairwarp::slurm
