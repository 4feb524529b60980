// Engines that follow seeded changes agree with one that is given only the outcome.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <iterator>
#include <map>
#include <thread>

#include "kernels/core/random.hpp"
#include "tests/apps/library/engine.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/host/input_files.hpp"

namespace fairwarp::testing {
namespace {

/// Small weights, so that many priorities tie.
Rules changing_rules(const std::string& flags, bool has_requests = false) {
  Rules rules{{"PriorityWeightAge=4", "PriorityMaxAge=60", "PriorityWeightFairshare=6",
               "PriorityWeightAssoc=2", "PriorityWeightJobSize=3", "PriorityWeightTRES=mem=5",
               "PriorityWeightQOS=1", "qos.high.Priority=5", "partition.c.PriorityTier=2",
               "PriorityDecayHalfLife=30", "bf_max_job_user=9", "PriorityFlags=" + flags},
              "a,b,c",
              "low,high",
              "gres/gpu,mem,gres/gpu:big,license/x"};
  if (has_requests) {
    rules.settings.insert(
        rules.settings.end(),
        {"SelectType=select/cons_tres", "SelectTypeParameters=CR_Core_Memory", "DefMemPerCPU=10",
         "TopologyPlugin=topology/tree", "PreemptType=preempt/qos", "PreemptMode=REQUEUE",
         "qos.high.Preempt=low"});
  }
  return rules;
}

constexpr std::array kSettings{
    "partition.a.State=DOWN",       "partition.a.State=UP",
    "partition.b.MaxTime=90",       "partition.b.MaxTime=UNLIMITED",
    "partition.c.PriorityTier=1",   "partition.c.Priority=3",
    "partition.b.DenyAccounts=2,4", "partition.a.QOS=high",
    "partition.c.LLN=YES",          "partition.b.OverSubscribe=EXCLUSIVE",
    "qos.low.Priority=9",           "qos.low.MaxJobsPU=2",
    "qos.low.MaxJobsPU=-1",         "qos.low.GraceTime=120",
    "qos.high.GrpWall=500",         "qos.high.MaxTRESPU=gres/gpu=2,node=4",
    "qos.high.Preempt-=low",        "qos.high.Preempt+=low"};
constexpr std::array kLimits{"",
                             "MaxJobs=1",
                             "GrpTRES=cpu=12,gres/gpu=2",
                             "GrpWall=500",
                             "GrpTRESMins=mem=500",
                             "GrpTRESRunMins=cpu=900 MaxWall=150",
                             "GrpNodes=3"};
constexpr std::array kFeatures{"", "", "ib", "ib,ssd"};
constexpr std::array kConstraints{"", "", "", "ib", "ssd|fast"};

/// A cluster that changes at random, and tells each of its engines. Without `has_requests` it has
/// only whole nodes, and no limits, switches, licences or reservations.
class ChangingCluster {
 public:
  ChangingCluster(std::uint64_t seed, std::deque<Engine>& engines, bool has_requests = false)
      : random_(seed), engines_(engines), has_requests_(has_requests) {
    for (int i = 0; i < 12; ++i) put_association(i % 3 != 0);
    for (int i = 0; i < 20; ++i) put_node();
    put_jobs(has_requests ? 60 : 200);
  }

  void change() {
    now += 300;
    if (random_.chance(0.3)) put_association(random_.chance(0.7));
    if (random_.chance(0.2)) remove_association();
    if (random_.chance(0.2)) put_node();
    if (random_.chance(0.1)) remove(nodes_, any_of(nodes_).id, fairwarp_remove_nodes);
    if (has_requests_) change_rules();
    put_jobs(random_.below(24));
    for (std::uint32_t left = random_.below(16); left > 0 && jobs_.size() > 1; --left) {
      remove(jobs_, any_of(jobs_).id, fairwarp_remove_jobs);
    }
    const fairwarp_charge charge{0, any_association(true), 300, random_.unit() * 100};
    for (const Engine& engine : engines_) engine.charge(300, {charge});
  }

  /// Jobs are put in the order of their ties, which the changes do not keep to.
  void copy_to(const Engine& fresh) const {
    for (const auto& [id, association] : associations_) put_with_ancestors(fresh, id);
    fresh.set_usage(engines_.front().usage(association_ids()));
    for (const auto& [id, node] : nodes_) fresh.put({node});
    std::vector<OwnJob> jobs;
    jobs.reserve(jobs_.size());
    for (const auto& [id, job] : jobs_) jobs.push_back(job);
    std::ranges::stable_sort(jobs, {}, &OwnJob::submit);
    fresh.put(jobs);
    fresh.set(settings_);
    fresh.set_switches(switches_);
    EXPECT_OK(fairwarp_set_licenses(fresh, licenses_.data()));
    for (const auto& [id, reservation] : reservations_) fresh.reserve(reservation);
    for (const auto& [owner, row] : limit_usage_) fresh.set_limit_usage({row});
  }

  Lines answers(const Engine& engine, std::size_t limit) const {
    Lines lines = engine.order(now, limit);
    for (const fairwarp_usage& row : engine.usage(association_ids())) {
      lines.push_back(fmt::format("{} {} {}", row.association, row.usage, row.fairshare));
    }
    std::ranges::copy(engine.plan(now, has_requests_ ? 40 : 15), std::back_inserter(lines));
    std::vector<std::uint64_t> jobs;
    jobs.reserve(jobs_.size());
    for (const auto& [id, job] : jobs_) jobs.push_back(id);
    std::ranges::copy(engine.reasons(jobs), std::back_inserter(lines));
    for (const std::string& victim : engine.victims()) lines.push_back("victim " + victim);
    for (const std::int64_t time : engine.probe({{0, 0, 1, 60}, {0, 1, 4, 7200}})) {
      lines.push_back(std::to_string(time));
    }
    return lines;
  }

  std::int64_t now = 10'000;

 private:
  template <class Record>
  const Record& any_of(const std::map<std::uint64_t, Record>& records) {
    return std::next(records.begin(), random_.below(static_cast<std::uint32_t>(records.size())))
        ->second;
  }

  template <std::size_t Count>
  const char* any_of(const std::array<const char*, Count>& texts) {
    return texts[random_.below(Count)];
  }

  std::uint32_t flag(double chance) { return random_.chance(chance) ? 1 : 0; }

  template <class Records, class Remove>
  void remove(Records& records, std::uint64_t id, Remove call) {
    records.erase(id);
    for (const Engine& engine : engines_) EXPECT_OK(call(engine, &id, 1));
  }

  std::uint64_t any_association(bool is_user) {
    for (;;) {
      if (!is_user && (associations_.empty() || random_.chance(0.2))) return FAIRWARP_ROOT;
      const fairwarp_association& found = any_of(associations_);
      if ((found.is_user == 1) == is_user) return found.id;
    }
  }

  std::vector<std::uint64_t> association_ids() const {
    std::vector<std::uint64_t> ids{FAIRWARP_ROOT};
    for (const auto& [id, association] : associations_) ids.push_back(id);
    return ids;
  }

  void put_with_ancestors(const Engine& engine, std::uint64_t id) const {
    if (id == FAIRWARP_ROOT) return;
    put_with_ancestors(engine, associations_.at(id).parent);
    engine.put({associations_.at(id)});
  }

  /// Few ids, so that many are replaced, moved, or used again.
  void put_association(bool is_user) {
    const std::uint64_t id = 2 * random_.between(1, 12) + (is_user ? 1 : 0);
    const std::uint64_t parent = any_association(false);
    for (auto above = parent; above != FAIRWARP_ROOT; above = associations_[above].parent) {
      if (above == id) return;
    }
    associations_[id] = {0,
                         id,
                         parent,
                         id % 5,
                         is_user ? 1U : 0U,
                         random_.below(3),
                         random_.below(2),
                         random_.below(4),
                         has_requests_ && random_.chance(0.4) ? any_of(kLimits) : nullptr};
    for (const Engine& engine : engines_) engine.put({associations_[id]});
  }

  /// A user goes with all its jobs.
  void remove_association() {
    const std::uint64_t id = any_of(associations_).id;
    int other_users = 0;
    for (const auto& [other, association] : associations_) {
      if (association.parent == id) return;
      other_users += other != id && association.is_user == 1 ? 1 : 0;
    }
    if (other_users == 0) return;
    for (const auto& [job, record] : std::map(jobs_)) {
      if (record.association == id) remove(jobs_, job, fairwarp_remove_jobs);
    }
    remove(associations_, id, fairwarp_remove_associations);
    limit_usage_.erase({0, id});
  }

  void change_rules() {
    if (random_.chance(0.3)) {
      settings_.emplace_back(any_of(kSettings));
      for (const Engine& engine : engines_) engine.set({settings_.back()});
    }
    if (random_.chance(0.15)) {
      const std::uint64_t cut = random_.below(20);
      switches_ = {{}, {0, {{0, cut}}}, {0}, {2, {{cut + 1, 27}}}, {2}};
      if (random_.chance(0.4)) switches_.clear();
      for (const Engine& engine : engines_) engine.set_switches(switches_);
    }
    if (random_.chance(0.2)) {
      licenses_[3] = random_.below(4);
      for (const Engine& engine : engines_)
        EXPECT_OK(fairwarp_set_licenses(engine, licenses_.data()));
    }
    if (random_.chance(0.3)) put_reservation();
    if (random_.chance(0.15) && !reservations_.empty()) {
      remove(reservations_, any_of(reservations_).id, fairwarp_remove_reservations);
    }
    if (random_.chance(0.4)) {
      static constexpr std::array<std::uint64_t, 4> kMinutes{0, 600, 0, 0};
      const std::uint32_t is_qos = flag(0.3);
      const fairwarp_limit_usage row{0, is_qos == 1 ? random_.below(2) : any_of(associations_).id,
                                     is_qos, random_.below(800),
                                     random_.chance(0.5) ? kMinutes.data() : nullptr};
      limit_usage_[{is_qos, row.id}] = row;
      for (const Engine& engine : engines_) engine.set_limit_usage({row});
    }
  }

  void put_reservation() {
    const std::int64_t start = now - 1000 + random_.below(3000);
    const std::uint64_t first = random_.below(30);
    const OwnReservation made{{0, random_.between(1, 4), start, start + random_.between(1, 4000),
                               random_.chance(0.3) ? 7200 : 0, flag(0.2), flag(0.1)},
                              {{first, first + random_.below(6)}}};
    reservations_[made.id] = made;
    for (const Engine& engine : engines_) engine.reserve(made);
  }

  std::vector<std::uint32_t> some_partitions() {
    const std::uint32_t first = random_.below(3);
    if (random_.chance(0.7)) return {first};
    return {first, (first + random_.between(1, 2)) % 3};
  }

  void put_node() {
    const std::uint64_t id = random_.below(30);
    nodes_.try_emplace(id, OwnNode{{.id = id, .cpus = 4}, some_partitions(), {0, 100, 0, 0}});
    if (random_.chance(0.3)) nodes_[id].amounts[1] += 100;
    nodes_[id].is_down = random_.chance(0.2) ? 1 : 0;
    if (OwnNode& node = nodes_[id]; has_requests_) {
      node.cpus = 4 * random_.between(1, 2);
      node.cpus_per_core = random_.below(3);
      node.weight = flag(0.2);
      node.features = any_of(kFeatures);
      node.amounts[0] = random_.below(4);
      node.amounts[2] = random_.below(2);
    }
    for (const Engine& engine : engines_) engine.put({nodes_[id]});
  }

  void add_request(OwnJob& job) {
    job.nodes = random_.between(1, 2);
    OwnRequest& asks = job.asks.emplace();
    asks.max_nodes = random_.chance(0.2) ? FAIRWARP_UNLIMITED : flag(0.2) * 3;
    asks.tasks = flag(0.5) * random_.between(2, 6);
    asks.tasks_per_node = flag(0.1) * 2;
    asks.cpus_per_task = random_.below(3);
    (random_.chance(0.5) ? asks.memory_per_node : asks.memory_per_cpu) = random_.below(30);
    asks.per_node = {flag(0.15), 0, flag(0.05), 0};
    asks.per_task = {flag(0.05), 0, 0, 0};
    asks.per_job = {flag(0.05), 0, 0, flag(0.2)};
    asks.features = any_of(kConstraints);
    asks.reservation = random_.chance(0.1) ? random_.between(1, 4) : 0;
    asks.time_min_minutes = flag(0.1) * 5;
    asks.is_exclusive = flag(0.1);
    asks.is_contiguous = flag(0.05);
    asks.is_spread = flag(0.05);
    if (random_.chance(0.15)) {
      job.array = 1'000'000 + random_.below(3);
      job.throttle = static_cast<std::uint32_t>(job.array % 3);
      job.task_count = random_.below(5);
    }
    if (random_.chance(0.35)) job.state = FAIRWARP_RUNNING;
    job.start = now - random_.below(500);
    job.grace_end = random_.chance(0.1) ? now + 100 : 0;
    if (random_.chance(0.8)) job.holds = {{random_.between(1, 4), {flag(0.2), 20, 0, 0}}};
  }

  void put_jobs(std::uint32_t count) {
    std::vector<OwnJob> batch;
    while (batch.size() < count) {
      const bool is_old = !jobs_.empty() && random_.chance(0.4);
      const std::uint64_t id = is_old ? any_of(jobs_).id : ++last_job_;
      OwnJob job = job_of(id, random_.between(1, 5), random_.between(5, 200));
      job.state = random_.chance(0.9) ? std::uint32_t{FAIRWARP_QUEUED} : random_.between(1, 2);
      job.qos = random_.below(2);
      job.association = any_association(true);
      job.submit = job.accrue = is_old ? jobs_[id].submit : now - (random_.chance(0.05) ? 3000 : 0);
      job.priority = random_.chance(0.1) ? random_.between(1, 20) : 0;
      job.in = is_old && random_.chance(0.9) ? jobs_[id].in : some_partitions();
      job.amounts = {7, random_.below(500), 0, 0};
      job.end = now + random_.below(5000);
      job.on = {{id % 30, id % 30 + random_.below(2)}};
      if (has_requests_ && random_.chance(0.85)) add_request(job);
      batch.push_back(jobs_[id] = job);
    }
    for (const Engine& engine : engines_) engine.put(batch);
  }

  Random random_;
  std::deque<Engine>& engines_;
  bool has_requests_;
  std::map<std::uint64_t, fairwarp_association> associations_;
  std::map<std::uint64_t, OwnNode> nodes_;
  std::map<std::uint64_t, OwnJob> jobs_;
  std::uint64_t last_job_ = 0;
  Lines settings_;
  std::vector<OwnSwitch> switches_;
  Amounts licenses_{0, 0, 0, 0};
  std::map<std::uint64_t, OwnReservation> reservations_;
  /// By `is_qos` and `id`.
  std::map<std::pair<std::uint32_t, std::uint64_t>, fairwarp_limit_usage> limit_usage_;
};

using LibraryUnderChanges = InputFiles;

TEST_F(LibraryUnderChanges, AnswersAsAnEngineThatNeverSawThem) {
  std::string seen;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    const bool has_requests = seed > 3;
    const Rules rules = changing_rules("FAIR_TREE", has_requests);
    std::deque<Engine> engines;
    engines.emplace_back(rules);
    ChangingCluster cluster(seed, engines, has_requests);
    for (std::size_t round = 0; round < 50; ++round) {
      cluster.change();
      if (round % 5 == 4) continue;
      const Engine fresh(rules, FAIRWARP_REFERENCE);
      cluster.copy_to(fresh);
      const std::size_t limit = round % 2 == 0 ? 1000 : round;
      const Lines answers = cluster.answers(engines[0], limit);
      ASSERT_EQ(answers, cluster.answers(fresh, limit)) << "seed " << seed << ", round " << round;
      for (const std::string& line : answers) seen += line;
    }
  }
  for (const char* part : {"*", " x", "victim", "Licenses", "Reservation", "JobArrayTaskLimit",
                           "AssocGrp", "QOSMax", "PartitionDown"}) {
    EXPECT_NE(seen.find(part), std::string::npos) << "no answer had " << part;
  }
}

TEST_F(LibraryUnderChanges, GoesOnFromASavedState) {
  constexpr std::array kFlags{"FAIR_TREE", "INCR_ONLY", "NO_FAIR_TREE", "DEPTH_OBLIVIOUS"};
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const bool has_requests = seed >= kFlags.size();
    std::deque<Engine> engines;
    engines.emplace_back(changing_rules(kFlags[seed % kFlags.size()], has_requests));
    ChangingCluster cluster(seed, engines, has_requests);
    for (int round = 0; round < 12; ++round) {
      if (round % 4 == 2) {
        engines[0].save(folder / "state");
        engines.emplace_back(folder / "state");
        ASSERT_EQ(cluster.answers(engines.back(), 1000), cluster.answers(engines[0], 1000));
      }
      cluster.change();
      const Lines expected = cluster.answers(engines[0], 1000);
      for (const Engine& engine : engines) {
        ASSERT_EQ(cluster.answers(engine, 1000), expected)
            << "seed " << seed << ", round " << round;
      }
    }
  }
}

TEST_F(LibraryUnderChanges, DoesTheWorkOfAFailedGpuAgainAndSaysSo) {
  for (const std::string_view failing : {"charge", "rank", "plan", "probe"}) {
    SCOPED_TRACE(failing);
    std::deque<Engine> engines;
    const Engine& cpu = engines.emplace_back(changing_rules("INCR_ONLY", true));
    const Engine& gpu = engines.emplace_back(changing_rules("INCR_ONLY", true), FAIRWARP_CUDA);
    ChangingCluster cluster(5, engines, true);
    for (int round = 0; round < 2; ++round) {
      cluster.change();
      ASSERT_EQ(cluster.answers(gpu, 1000), cluster.answers(cpu, 1000));
    }
    EXPECT_EQ(fairwarp_backend(gpu), FAIRWARP_CUDA);

    if (failing != "charge") cluster.change();
    emulator::plant(emulator::Fault::kFailingLaunches);
    if (failing == "charge") {
      // The GPU starts on a period's charges when the next ones come.
      for (int period = 0; period < 2; ++period) {
        for (const Engine& engine : engines) engine.charge(600, {{0, FAIRWARP_ROOT, 600, 5}});
      }
    } else if (failing == "rank") {
      EXPECT_EQ(gpu.order(cluster.now), cpu.order(cluster.now));
    } else if (failing == "plan") {
      EXPECT_EQ(gpu.plan(cluster.now), cpu.plan(cluster.now));
    } else {
      EXPECT_EQ(gpu.probe({{0, 0, 2, 600}}), cpu.probe({{0, 0, 2, 600}}));
    }
    emulator::plant(emulator::Fault::kNone);
    EXPECT_EQ(fairwarp_backend(gpu), FAIRWARP_CPU);
    EXPECT_EQ(cluster.answers(gpu, 1000), cluster.answers(cpu, 1000));
    ASSERT_EQ(gpu.notices.size(), 1);
    EXPECT_TRUE(is_line_with(gpu.notices[0], "the GPU failed, so the CPU does its work"));
  }
}

TEST_F(LibraryUnderChanges, KeepsEnginesAndMessagesOnDifferentThreadsApart) {
  const auto follow = [](std::uint64_t seed, Lines* lines) {
    std::deque<Engine> engines;
    engines.emplace_back(changing_rules("FAIR_TREE"));
    const std::uint64_t absent = seed * 1000;
    EXPECT_EQ(fairwarp_remove_jobs(engines[0], &absent, 1), FAIRWARP_BAD_ARGUMENT);
    ChangingCluster cluster(seed, engines);
    for (int round = 0; round < 10; ++round) {
      cluster.change();
      *lines = cluster.answers(engines[0], 1000);
    }
    lines->emplace_back(fairwarp_error());
  };
  std::vector<Lines> together(3);
  {
    std::vector<std::jthread> threads(together.size());
    for (std::size_t i = 0; i < threads.size(); ++i)
      threads[i] = std::jthread(follow, i + 1, &together[i]);
  }
  for (std::size_t i = 0; i < together.size(); ++i) {
    Lines alone;
    follow(i + 1, &alone);
    EXPECT_EQ(together[i], alone);
  }
}

}  // namespace
}  // namespace fairwarp::testing
