#include "scheduler/metrics/idle_waits.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <numeric>

#include "host/site/suited_kinds.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kNamedUsers = 3;
/// The recorded nodes serve if no more than one run in so many lacks them.
constexpr std::size_t kRunsPerUnplaced = 20;

/// A count of idle nodes, and for how long it has been at each height. That is a Fenwick tree, with
/// the greatest count first.
class IdleCount {
 public:
  explicit IdleCount(std::uint32_t nodes) : idle_(nodes), seconds_(nodes + 1, 0) {}

  std::int64_t idle() const { return idle_; }
  void set(Instant now, std::int64_t idle) {
    if (idle_ > 0 && now > since_) {
      for (std::size_t i = place_of(idle_); i < seconds_.size(); i += i & -i)
        seconds_[i] += (now - since_).count();
    }
    since_ = now;
    idle_ = idle;
  }

  /// Up to `now`, the time during which at least so many were idle.
  std::int64_t seconds_with(std::uint32_t nodes, Instant now) const {
    if (nodes >= seconds_.size()) return 0;
    std::int64_t seconds = idle_ >= nodes ? (now - since_).count() : 0;
    for (std::size_t i = place_of(nodes); i > 0; i -= i & -i) seconds += seconds_[i];
    return seconds;
  }

 private:
  std::size_t place_of(std::int64_t idle) const { return seconds_.size() - idle; }

  std::int64_t idle_;
  Instant since_{};
  std::vector<std::int64_t> seconds_;
};

/// Follows the recorded use of the machine.
class Occupancy {
 public:
  /// Where the runs' nodes are not known, there are no pools.
  Occupancy(std::span<const std::uint32_t> cpus, std::span<const NodeList> pools)
      : nodes_(static_cast<std::uint32_t>(cpus.size())),
        all_cpus_(std::reduce(cpus.begin(), cpus.end(), std::int64_t{0})),
        free_cpus_(all_cpus_) {
    if (pools.empty()) {
      counts_.emplace_back(nodes_);
      return;
    }
    users_.resize(nodes_, 0);
    pools_of_.resize(nodes_);
    for (const NodeList& pool : pools) {
      for_each_node(pool, [&](NodeId node) { pools_of_[node].push_back(counts_.size()); });
      counts_.emplace_back(node_count(pool));
    }
  }

  /// With `sign` 1 these nodes, or where none are known these CPUs, come into use. With -1 they
  /// leave it.
  void change(Instant now, std::span<const NodeRun> nodes, std::int64_t cpus, int sign) {
    if (users_.empty()) {
      free_cpus_ -= sign * cpus;
      return counts_.front().set(now, free_cpus_ * nodes_ / all_cpus_);
    }
    for_each_node(nodes, [&](NodeId node) {
      users_[node] += sign;
      if (users_[node] != (sign > 0 ? 1 : 0)) return;
      for (const std::size_t i : pools_of_[node]) counts_[i].set(now, counts_[i].idle() - sign);
    });
  }

  const IdleCount& count_in(std::uint32_t pool) const { return counts_[pool]; }

 private:
  std::uint32_t nodes_;
  std::int64_t all_cpus_;
  std::int64_t free_cpus_;
  Column<NodeId, std::int32_t> users_;
  Column<NodeId, std::vector<std::size_t>> pools_of_;
  std::vector<IdleCount> counts_;
};

/// The times at which nodes run no job and are not to be had either.
std::vector<Outage> closures_of(const Workload& workload) {
  const Site& site = workload.site;
  std::vector<Outage> closures = workload.outages;
  for (const Reservation& reservation : site.reservations)
    closures.push_back({reservation.nodes, reservation.during});
  Outage always{.during = {Instant{}, kNever}};
  for (std::uint32_t i = 0; i < site.nodes.size(); ++i) {
    if (site.nodes.state[NodeId{i}] != NodeState::kUp) append(always.nodes, NodeId{i});
  }
  closures.push_back(std::move(always));
  return closures;
}

/// In the order in which a second has them.
enum class Happening : std::uint8_t { kEnd, kReopening, kEligible, kStart, kClosure };

/// A time, a Happening, and a job or a closure, which sort as one number.
struct Event {
  static constexpr int kIndexBits = 28;
  static constexpr int kKindBits = 3;

  Event(Instant time, Happening what, std::size_t which)
      : key((std::min<std::uint64_t>(epoch_seconds(time), (std::uint64_t{1} << 33) - 1)
                 << kKindBits |
             static_cast<std::uint64_t>(what))
                << kIndexBits |
            which) {}

  Instant time() const {
    return at_second(static_cast<std::int64_t>(key >> (kIndexBits + kKindBits)));
  }
  Happening what() const {
    return static_cast<Happening>(key >> kIndexBits & ((1U << kKindBits) - 1));
  }
  std::uint32_t which() const { return key & ((1U << kIndexBits) - 1); }

  std::uint64_t key;
};

std::vector<IdleWaits::User> most_waiting(const Column<AssocId, std::int64_t>& seconds, double all,
                                          const Column<AssocId, std::string>& names) {
  std::map<std::string_view, double> by_name;
  for (std::uint32_t i = 0; i < seconds.size(); ++i) {
    if (seconds[AssocId{i}] > 0)
      by_name[names[AssocId{i}]] += static_cast<double>(seconds[AssocId{i}]) / all;
  }
  std::vector<IdleWaits::User> users;
  users.reserve(by_name.size());
  for (const auto& [name, share] : by_name) users.push_back({std::string(name), share});
  std::ranges::stable_sort(users, std::greater{}, &IdleWaits::User::share);
  users.resize(std::min(users.size(), kNamedUsers));
  return users;
}

/// It copies all that it needs, so that it can run while the workload changes.
class IdleSweep {
 public:
  explicit IdleSweep(const Workload& workload)
      : closures_(closures_of(workload)), node_lists_(workload.node_lists) {
    const Site& site = workload.site;
    for (const KindId kind : site.nodes.kind) cpus_.push_back(site.nodes.kinds[kind].cpus);
    for (std::uint32_t i = 0; i < site.associations.size(); ++i)
      names_.emplace_back(site.associations.name(AssocId{i}));
    list_runs(workload);
  }

  IdleWaits operator()() {
    if (waited_s_ == 0) return {};
    Occupancy occupancy(cpus_, pools_);
    idle_s_.resize(names_.size(), 0);
    for (const Event event : sorted_events()) take(event, occupancy);
    double all = 0;
    for (const std::int64_t seconds : idle_s_) all += static_cast<double>(seconds);
    return {all / waited_s_, most_waiting(idle_s_, all, names_)};
  }

 private:
  static constexpr std::uint32_t kNoPool = std::numeric_limits<std::uint32_t>::max();

  struct RecordedRun {
    Instant start;
    std::uint32_t waited_s;
    std::uint32_t length_s;
    AssocId assoc;
    /// kNoPool if its wait is not looked into.
    std::uint32_t pool;
    std::uint32_t nodes;
    /// Its NodeListId if there are pools, and otherwise its CPUs.
    std::uint32_t held;
  };

  /// For each request, the pool of the nodes that could serve it.
  Column<RequestId, std::uint32_t> find_pools(const Site& site, bool knows_nodes) {
    Column<RequestId, std::uint32_t> pool_of;
    std::map<std::pair<PartitionId, std::vector<bool>>, std::uint32_t> known;
    for (std::uint32_t i = 0; i < site.requests.size(); ++i) {
      const Request& request = site.requests[RequestId{i}];
      const Column<KindId, bool> suits = suited_kinds(request, site);
      if (!knows_nodes || request.partitions.empty() || request.reservation) {
        pool_of.push_back(std::ranges::count(suits, false) == 0 && !request.reservation ? 0
                                                                                        : kNoPool);
        continue;
      }
      const auto [pool, is_new] =
          known.try_emplace({request.partitions.front(), suits}, known.size());
      pool_of.push_back(pool->second);
      if (!is_new) continue;
      NodeList& nodes = pools_.emplace_back();
      for_each_node(site.partitions[request.partitions.front()].nodes, [&](NodeId node) {
        if (suits[site.nodes.kind[node]]) append(nodes, node);
      });
    }
    return pool_of;
  }

  void list_runs(const Workload& workload) {
    const JobTable& jobs = workload.jobs;
    const Site& site = workload.site;
    const std::size_t runs = jobs.size() - std::ranges::count(jobs.recorded_start, kNever);
    const std::size_t placed = std::ranges::count_if(
        jobs.recorded_nodes, [&](NodeListId list) { return !node_lists_[list].empty(); });
    if (runs == 0) return;
    const bool knows_nodes = runs * (kRunsPerUnplaced - 1) <= placed * kRunsPerUnplaced;
    const Column<RequestId, std::uint32_t> pool_of = find_pools(site, knows_nodes);
    const bool is_linear = lower_case(site.setting("SelectType")).ends_with("linear");
    const auto add = [&](const JobTable& table, JobId job, Instant waits_from) {
      const Request& request = site.requests[table.request[job]];
      const bool is_whole = request.is_exclusive || is_linear ||
                            site.partitions[request.partitions.front()].is_exclusive;
      const std::uint32_t cpus = is_whole ? table.nodes[job] * cpus_.front() : request.cpus;
      const Instant start = table.recorded_start[job];
      const Duration wait = start - std::min(waits_from, start);
      runs_.push_back({start, static_cast<std::uint32_t>(wait.count()),
                       static_cast<std::uint32_t>(table.run_time[job].count()), table.assoc[job],
                       wait > Duration{0} ? pool_of[table.request[job]] : kNoPool, table.nodes[job],
                       knows_nodes ? index(table.recorded_nodes[job]) : cpus});
    };
    runs_.reserve(runs);
    const Record none;
    const Record& record = workload.record ? *workload.record : none;
    const JobTable& others = record.other_runs;
    std::map<std::pair<std::int64_t, std::uint32_t>, Instant> requeued_at;
    for (std::uint32_t i = 0; i < others.size(); ++i) {
      const JobId run{i};
      if (others.ending[run] != Ending::kRequeued) continue;
      add(others, run, kNever);
      requeued_at[{others.number[run], others.task[run]}] =
          others.recorded_start[run] + others.run_time[run];
    }
    // Before the history's period, the record lacks some of the jobs that ran.
    const Instant begin = record.begin.value_or(Instant{});
    for (std::uint32_t i = 0; i < jobs.size(); ++i) {
      const JobId job{i};
      const Instant start = jobs.recorded_start[job];
      if (start == kNever) continue;
      const auto requeue = requeued_at.find({jobs.number[job], jobs.task[job]});
      add(jobs, job,
          std::max(
              {jobs.eligible[job], begin, requeue == requeued_at.end() ? begin : requeue->second}));
      waited_s_ += in_seconds(start - std::min(std::max(jobs.submit[job], begin), start));
    }
  }

  std::vector<Event> sorted_events() const {
    std::vector<Event> events;
    events.reserve(3 * runs_.size() + 2 * closures_.size());
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const RecordedRun& run = runs_[i];
      if (run.pool != kNoPool)
        events.emplace_back(run.start - Duration{run.waited_s}, Happening::kEligible, i);
      events.emplace_back(run.start, Happening::kStart, i);
      events.emplace_back(run.start + Duration{run.length_s}, Happening::kEnd, i);
    }
    for (std::size_t i = 0; i < closures_.size(); ++i) {
      const auto [begin, end] = closures_[i].during;
      if (begin >= end) continue;
      events.emplace_back(begin, Happening::kClosure, i);
      events.emplace_back(end, Happening::kReopening, i);
    }
    std::ranges::sort(events, {}, &Event::key);
    return events;
  }

  void take(Event event, Occupancy& occupancy) {
    const Happening what = event.what();
    const int sign = what == Happening::kStart || what == Happening::kClosure ? 1 : -1;
    if (what == Happening::kClosure || what == Happening::kReopening) {
      const NodeList& nodes = closures_[event.which()].nodes;
      std::int64_t cpus = 0;
      for_each_node(nodes, [&](NodeId node) { cpus += cpus_[node]; });
      return occupancy.change(event.time(), nodes, cpus, sign);
    }
    const RecordedRun& run = runs_[event.which()];
    if (what != Happening::kEnd && run.pool != kNoPool) {
      idle_s_[run.assoc] +=
          sign * occupancy.count_in(run.pool).seconds_with(run.nodes, event.time());
    }
    if (what == Happening::kEligible) return;
    occupancy.change(event.time(), node_lists_[NodeListId{pools_.empty() ? 0 : run.held}], run.held,
                     sign);
  }

  std::vector<Outage> closures_;
  Column<NodeListId, NodeList> node_lists_;
  Column<NodeId, std::uint32_t> cpus_;
  Column<AssocId, std::string> names_;
  std::vector<NodeList> pools_;
  std::vector<RecordedRun> runs_;
  double waited_s_ = 0;
  Column<AssocId, std::int64_t> idle_s_;
};

}  // namespace

std::future<IdleWaits> measure_idle_waits(const Workload& workload) {
  return std::async(std::launch::async, IdleSweep(workload));
}

}  // namespace fairwarp
