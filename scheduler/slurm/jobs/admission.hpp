#pragma once

// What keeps a job out of the queue.

#include <absl/container/node_hash_map.h>

#include <list>
#include <tuple>

#include "scheduler/slurm/jobs/dependencies.hpp"
#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// The last second in which the job can start and still meet its deadline, or kNever.
Instant latest_start(const Submission& submission);

/// A deadline that it has missed, a hold, a dependency, a begin time or a reservation that has not
/// begun; and when to look again.
Dependencies::Outcome gate_of(const WaitingJob& job, const Site& site,
                              const Dependencies& dependencies, Instant now);

/// Until when a job with `--switches` waits for them, if it has that option.
std::optional<Instant> switch_wait_end(const Submission& submission, const Layout& layout);

/// Works out what an entry needs, its limits and its bar. Jobs with the same request share Needs.
class EntryResolver {
 public:
  /// Both outlive it.
  EntryResolver(const Layout& layout, Ledger& ledger) : layout_(layout), ledger_(ledger) {}

  void resolve(Entry& entry);
  /// It stays where it is until forget().
  const Needs& needs(RequestId request, PartitionId partition,
                     std::uint32_t node_limit = kUnlimitedCount, bool waits_for_switches = false);
  /// Whether all the Needs so far want only a count of nodes.
  bool all_want_counts() const { return all_want_counts_; }

  bool empty() const { return needs_.empty(); }
  /// Call it when nodes, partitions or requests have changed.
  void forget() {
    needs_.clear();
    preferences_.clear();
    look_aheads_.clear();
    all_want_counts_ = true;
  }

 private:
  /// A request with `--prefer` in place of its constraint, and its needs.
  struct Preference {
    Preference(const Layout& layout, const Needs& plain, std::uint32_t node_limit);

    Request request;
    Needs needs;
  };

  void add_look_ahead(Needs& needs);

  const Layout& layout_;
  Ledger& ledger_;
  absl::node_hash_map<std::tuple<RequestId, PartitionId, std::uint32_t, bool>, Needs> needs_;
  std::list<Preference> preferences_;
  std::list<Needs> look_aheads_;
  bool all_want_counts_ = true;
};

}  // namespace fairwarp::slurm
