#include "scheduler/metrics/idle_waits.hpp"

#include <algorithm>
#include <functional>
#include <map>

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
  Occupancy(const Site& site, bool knows_nodes) : nodes_(site.nodes) {
    for (const KindId kind : nodes_.kind) all_cpus_ += nodes_.kinds[kind].cpus;
    free_cpus_ = all_cpus_;
    if (!knows_nodes) {
      counts_.emplace_back(nodes_.size());
      return;
    }
    users_.resize(nodes_.size(), 0);
    partitions_of_.resize(nodes_.size());
    for (const Partition& partition : site.partitions) {
      for_each_node(partition.nodes,
                    [&](NodeId node) { partitions_of_[node].push_back(counts_.size()); });
      counts_.emplace_back(node_count(partition.nodes));
    }
  }

  /// With `sign` 1 these nodes, or where none are known these CPUs, come into use. With -1 they
  /// leave it.
  void change(Instant now, std::span<const NodeRun> nodes, std::int64_t cpus, int sign) {
    if (users_.empty()) {
      free_cpus_ -= sign * cpus;
      return counts_.front().set(now, free_cpus_ * nodes_.size() / all_cpus_);
    }
    for_each_node(nodes, [&](NodeId node) {
      if ((users_[node] += sign) != (sign > 0 ? 1 : 0)) return;
      for (const std::size_t i : partitions_of_[node])
        counts_[i].set(now, counts_[i].idle() - sign);
    });
  }

  const IdleCount& count_in(PartitionId partition) const {
    return counts_[users_.empty() ? 0 : index(partition)];
  }

 private:
  const Nodes& nodes_;
  std::int64_t all_cpus_ = 0;
  std::int64_t free_cpus_ = 0;
  Column<NodeId, std::int32_t> users_;
  Column<NodeId, std::vector<std::size_t>> partitions_of_;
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
                                          const AssociationTree& tree) {
  std::map<std::string_view, double> by_name;
  for (std::uint32_t i = 0; i < seconds.size(); ++i) {
    if (seconds[AssocId{i}] > 0)
      by_name[tree.name(AssocId{i})] += static_cast<double>(seconds[AssocId{i}]) / all;
  }
  std::vector<IdleWaits::User> users;
  users.reserve(by_name.size());
  for (const auto& [name, share] : by_name) users.push_back({std::string(name), share});
  std::ranges::stable_sort(users, std::greater{}, &IdleWaits::User::share);
  users.resize(std::min(users.size(), kNamedUsers));
  return users;
}

class IdleSweep {
 public:
  explicit IdleSweep(const Workload& workload)
      : workload_(workload), jobs_(workload.jobs), closures_(closures_of(workload)) {}

  IdleWaits run() {
    const bool knows_nodes = list_runs();
    if (waited_s_ == 0) return {};
    for (std::size_t i = 0; i < closures_.size(); ++i) {
      const auto [begin, end] = closures_[i].during;
      if (begin >= end) continue;
      events_.emplace_back(begin, Happening::kClosure, i);
      events_.emplace_back(end, Happening::kReopening, i);
    }
    std::ranges::sort(events_, {}, &Event::key);

    Occupancy occupancy(workload_.site, knows_nodes);
    idle_s_.resize(workload_.site.associations.size(), 0);
    for (const Event event : events_) take(event, occupancy);
    double all = 0;
    for (const std::int64_t seconds : idle_s_) all += static_cast<double>(seconds);
    return {all / waited_s_, most_waiting(idle_s_, all, workload_.site.associations)};
  }

 private:
  /// Before the history's period, the record lacks some of the jobs that ran.
  Interval wait_of(JobId job) const {
    const Instant begin =
        workload_.record ? workload_.record->begin.value_or(Instant{}) : Instant{};
    return {std::max(jobs_.eligible[job], begin), jobs_.recorded_start[job]};
  }

  /// Returns whether their nodes are known.
  bool list_runs() {
    std::size_t runs = 0;
    std::size_t unplaced = 0;
    for (std::uint32_t i = 0; i < jobs_.size(); ++i) {
      const JobId job{i};
      const auto [eligible, start] = wait_of(job);
      if (start == kNever) continue;
      ++runs;
      unplaced += workload_.node_lists[jobs_.recorded_nodes[job]].empty() ? 1 : 0;
      events_.emplace_back(start, Happening::kStart, i);
      events_.emplace_back(start + jobs_.run_time[job], Happening::kEnd, i);
      if (eligible >= start) continue;
      events_.emplace_back(eligible, Happening::kEligible, i);
      waited_s_ += in_seconds(start - eligible);
    }
    return unplaced * kRunsPerUnplaced <= runs;
  }

  void take(Event event, Occupancy& occupancy) {
    const Site& site = workload_.site;
    const Happening what = event.what();
    const int sign = what == Happening::kStart || what == Happening::kClosure ? 1 : -1;
    if (what == Happening::kClosure || what == Happening::kReopening) {
      const NodeList& nodes = closures_[event.which()].nodes;
      std::int64_t cpus = 0;
      for_each_node(nodes, [&](NodeId node) { cpus += site.nodes.kind_of(node).cpus; });
      return occupancy.change(event.time(), nodes, cpus, sign);
    }
    const JobId job{event.which()};
    const Request& request = site.requests[jobs_.request[job]];
    if (const Interval wait = wait_of(job); what != Happening::kEnd && wait.begin < wait.end) {
      idle_s_[jobs_.assoc[job]] += sign * occupancy.count_in(request.partitions.front())
                                              .seconds_with(jobs_.nodes[job], event.time());
    }
    if (what == Happening::kEligible) return;
    const std::int64_t whole = std::int64_t{jobs_.nodes[job]} * site.nodes.kinds.front().cpus;
    occupancy.change(event.time(), workload_.node_lists[jobs_.recorded_nodes[job]],
                     request.is_exclusive ? whole : request.cpus, sign);
  }

  const Workload& workload_;
  const JobTable& jobs_;
  std::vector<Outage> closures_;
  std::vector<Event> events_;
  double waited_s_ = 0;
  Column<AssocId, std::int64_t> idle_s_;
};

}  // namespace

IdleWaits measure_idle_waits(const Workload& workload) {
  return IdleSweep(workload).run();
}

}  // namespace fairwarp
