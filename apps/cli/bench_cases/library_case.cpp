#include "apps/cli/bench_cases/library_case.hpp"

#include <fairwarp.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>
#include <vector>

#include "apps/cli/bench_cases/priority_case.hpp"
#include "apps/cli/bench_cases/slot_cases.hpp"
#include "host/text/input_error.hpp"

namespace fairwarp {
namespace {

using OwnedEngine = std::unique_ptr<fairwarp_engine, void (*)(fairwarp_engine*)>;

void require(fairwarp_status status) {
  if (status != FAIRWARP_OK) throw std::runtime_error(fairwarp_error());
}

/// `notify` outlives the engine.
OwnedEngine create_engine(const fairwarp_config& config, const Execution& execution,
                          Notify& notify) {
  if (execution.verify) throw InputError("the library has no --verify; compare the digests");
  const fairwarp_options options{
      sizeof options, index(execution.backend), execution.threads,
      [](void* target, const char* line) { (*static_cast<Notify*>(target))(line); }, &notify};
  fairwarp_engine* engine = nullptr;
  require(fairwarp_create(&config, &options, &engine));
  return {engine, fairwarp_destroy};
}

class LibraryCase final : public BenchCase {
 public:
  LibraryCase(const Execution& execution, std::size_t jobs, std::size_t associations) {
    create(execution);
    put_tree(associations);
    put_nodes();
    for (std::size_t i = 0; i < jobs; ++i) {
      submit(now_ - kOldestWait +
             kOldestWait * static_cast<std::int64_t>(i) / static_cast<std::int64_t>(jobs));
      if (jobs_.size() == kBatch || i + 1 == jobs) put_jobs();
    }
    // The first pass sends the whole queue.
    prepare();
    run();
  }

  void prepare() override {
    now_ += kPeriodSeconds;
    charges_.resize((users_.size() + 99) / 100);
    for (fairwarp_charge& charge : charges_) {
      charge = {sizeof charge, any_user(), kPeriodSeconds, 1.0 + skewed_below(random_, 32'768)};
    }
    const std::size_t third = (live_.size() + 299) / 300;
    leaving_.clear();
    while (leaving_.size() < third) {
      std::swap(any_live_job(), live_.back());
      leaving_.push_back(live_.back().id);
      live_.pop_back();
    }
    for (std::size_t i = 0; i < third; ++i) submit(now_);
    for (std::size_t i = 0; i < third; ++i) draw(any_live_job());
  }

  void run() override {
    require(fairwarp_charge_usage(engine_.get(), kPeriodSeconds, charges_.data(), charges_.size()));
    require(fairwarp_remove_jobs(engine_.get(), leaving_.data(), leaving_.size()));
    put_jobs();
    require(fairwarp_rank(engine_.get(), now_, head_.size(), head_.data(), nullptr, &ranked_));
  }

  std::uint64_t digest() override {
    Digest digest;
    for (const fairwarp_entry& entry : std::span(head_).first(ranked_)) {
      digest.add<std::uint64_t>({{entry.job, entry.priority}});
    }
    return digest.value();
  }

  Backend backend() const override { return static_cast<Backend>(fairwarp_backend(engine_.get())); }

 private:
  struct LiveJob {
    std::uint64_t id;
    std::int64_t submit;
  };
  using Amounts = std::array<std::uint64_t, 3>;

  static constexpr std::int64_t kPeriodSeconds = 300;
  static constexpr std::int64_t kOldestWait = 864'000;
  static constexpr std::uint32_t kMachineNodes = 10'000;
  static constexpr std::uint32_t kNodeCpus = 128;
  static constexpr std::uint64_t kCpuMib = 2048;
  static constexpr std::size_t kBatch = 65'536;
  static constexpr std::array<std::uint32_t, 4> kEveryPartition{0, 1, 2, 3};

  void create(const Execution& execution) {
    static constexpr std::array<const char*, 15> kSettings{
        "PriorityWeightAge=100000000",
        "PriorityWeightAssoc=10000000",
        "PriorityWeightFairshare=1000000000",
        "PriorityWeightJobSize=50000000",
        "PriorityWeightPartition=20000000",
        "PriorityWeightQOS=200000000",
        "PriorityWeightTRES=cpu=10000000,mem=20000000,gres/gpu=30000000",
        "partition.p1.PriorityJobFactor=2",
        "partition.p2.PriorityJobFactor=3",
        "partition.p3.PriorityJobFactor=4",
        "partition.p3.PriorityTier=2",
        "qos.q1.Priority=1",
        "qos.q2.Priority=2",
        "qos.q3.Priority=3",
        nullptr};
    const fairwarp_config config{sizeof config,      nullptr,         "p0,p1,p2,p3", "q0,q1,q2,q3",
                                 "cpu,mem,gres/gpu", kSettings.data()};
    notify_ = execution.notify;
    engine_ = create_engine(config, execution, notify_);
  }

  void put_tree(std::size_t count) {
    BenchTree made(count, TreeShape::kFourLevels, random_);
    std::vector<fairwarp_association> associations;
    std::vector<fairwarp_usage> usage;
    for (std::uint32_t id = 0; id < count; ++id) {
      usage.push_back({sizeof(fairwarp_usage), id, made.usage[id]});
      const AssocId assoc{id};
      associations.push_back({sizeof(fairwarp_association), id, index(made.tree.parent[assoc]), id,
                              made.tree.is_user[assoc], made.tree.shares[assoc], 0, id % 10});
    }
    require(fairwarp_put_associations(engine_.get(), &associations[1], count - 1));
    require(fairwarp_set_usage(engine_.get(), usage.data(), count));
    users_ = std::move(made.users);
  }

  /// Each partition is the first half of the one before.
  void put_nodes() {
    const Amounts amounts{kNodeCpus, kNodeCpus * kCpuMib, 4};
    for (std::uint32_t id = 0; id < kMachineNodes; ++id) {
      const auto holds_it = [&](std::uint32_t each) { return id < kMachineNodes >> each; };
      const auto count = static_cast<std::size_t>(std::ranges::count_if(kEveryPartition, holds_it));
      const fairwarp_node node{sizeof node,   id, kNodeCpus, 0, kEveryPartition.data(), count,
                               amounts.data()};
      require(fairwarp_put_nodes(engine_.get(), &node, 1));
    }
  }

  std::uint64_t any_user() {
    return index(users_[random_.below(static_cast<std::uint32_t>(users_.size()))]);
  }
  LiveJob& any_live_job() { return live_[random_.below(static_cast<std::uint32_t>(live_.size()))]; }
  void submit(std::int64_t time) { draw(live_.emplace_back(LiveJob{++last_id_, time})); }

  /// Adds the job to the next batch, with all else about it drawn afresh.
  void draw(LiveJob job) {
    const std::uint32_t nodes = 1 + skewed_below(random_, 256);
    const std::uint32_t cpus = nodes * random_.between(1, kNodeCpus);
    amounts_.push_back({cpus, cpus * kCpuMib, nodes * random_.below(5)});
    jobs_.push_back({.size = sizeof(fairwarp_job),
                     .id = job.id,
                     .qos = random_.below(4),
                     .association = any_user(),
                     .submit = job.submit,
                     .accrue = job.submit,
                     .partitions = &kEveryPartition[skewed_below(random_, kEveryPartition.size())],
                     .partition_count = 1,
                     .nodes = nodes,
                     .cpus = cpus,
                     .time_limit_minutes = random_.between(10, 1440)});
  }

  void put_jobs() {
    for (std::size_t i = 0; i < jobs_.size(); ++i) jobs_[i].tres = amounts_[i].data();
    require(fairwarp_put_jobs(engine_.get(), jobs_.data(), jobs_.size()));
    jobs_.clear();
    amounts_.clear();
  }

  Notify notify_;
  OwnedEngine engine_{nullptr, fairwarp_destroy};
  Random random_{1};
  std::int64_t now_ = 1'700'000'000;
  std::vector<AssocId> users_;
  std::vector<LiveJob> live_;
  std::uint64_t last_id_ = 0;

  std::vector<fairwarp_charge> charges_;
  std::vector<std::uint64_t> leaving_;
  std::vector<fairwarp_job> jobs_;
  std::vector<Amounts> amounts_;
  std::vector<fairwarp_entry> head_{10'000, fairwarp_entry{sizeof(fairwarp_entry)}};
  std::size_t ranked_ = 0;
};

class PlanCase final : public BenchCase {
 public:
  PlanCase(const Execution& execution, std::size_t jobs, std::uint32_t nodes)
      : notify_(execution.notify), starts_(jobs, fairwarp_start{sizeof(fairwarp_start)}) {
    const std::string depth =
        fmt::format("bf_max_job_test={}", std::min<std::size_t>(jobs, 1'000'000));
    const std::array<const char*, 4> settings{"bf_window=10080", "bf_node_space_size=100000",
                                              depth.c_str(), nullptr};
    engine_ = create_engine(
        {.size = sizeof(fairwarp_config), .partitions = "batch", .settings = settings.data()},
        execution, notify_);
    const fairwarp_association user{sizeof user, kUser, 0, kUser, 1, 1, 0, 0};
    require(fairwarp_put_associations(engine_.get(), &user, 1));
    for (std::uint32_t id = 0; id < nodes; ++id) {
      const fairwarp_node node{sizeof node, id, 1, 0, &kPartition, 1, nullptr};
      require(fairwarp_put_nodes(engine_.get(), &node, 1));
    }
    put_jobs(BenchCycle(jobs, nodes));
  }

  void prepare() override {}
  void run() override {
    require(fairwarp_plan(engine_.get(), epoch_seconds(BenchCycle::kNow), starts_.size(),
                          starts_.data(), &planned_));
  }

  std::uint64_t digest() override {
    Digest digest;
    for (const fairwarp_start& start : std::span(starts_).first(planned_)) {
      digest.add<std::uint64_t>({{start.job, static_cast<std::uint64_t>(start.time)}});
      for (const fairwarp_range& range : std::span(start.ranges, start.range_count)) {
        digest.add<std::uint64_t>({{range.first, range.last}});
      }
    }
    return digest.value();
  }

  Backend backend() const override { return static_cast<Backend>(fairwarp_backend(engine_.get())); }

 private:
  static constexpr std::uint32_t kPartition = 0;
  static constexpr std::uint64_t kUser = 1;

  void put_jobs(const BenchCycle& cycle) {
    auto put = [&, id = std::uint64_t{0}](fairwarp_job job) mutable {
      job.size = sizeof job;
      job.id = ++id;
      require(fairwarp_put_jobs(engine_.get(), &job, 1));
    };
    for (const auto& [run, until] : cycle.running) {
      const fairwarp_range range{run.begin_index(), run.end_index() - 1};
      fairwarp_job job{.state = FAIRWARP_RUNNING};
      job.ranges = &range;
      job.range_count = 1;
      job.end = epoch_seconds(until);
      put(job);
    }
    for (const SlotRequest& request : cycle.waiting) {
      put({.association = kUser,
           .submit = epoch_seconds(BenchCycle::kNow),
           .partitions = &kPartition,
           .partition_count = 1,
           .nodes = request.nodes,
           .cpus = request.nodes,
           .time_limit_minutes =
               static_cast<std::uint32_t>(request.duration / std::chrono::minutes{1})});
    }
  }

  Notify notify_;
  OwnedEngine engine_{nullptr, fairwarp_destroy};
  std::vector<fairwarp_start> starts_;
  std::size_t planned_ = 0;
};

}  // namespace

std::unique_ptr<BenchCase> make_plan_case(const Execution& execution, std::size_t jobs,
                                          std::uint32_t nodes) {
  return std::make_unique<PlanCase>(execution, jobs, nodes);
}

std::unique_ptr<BenchCase> make_library_case(const Execution& execution, std::size_t jobs,
                                             std::size_t associations) {
  return std::make_unique<LibraryCase>(execution, jobs, associations);
}

}  // namespace fairwarp
