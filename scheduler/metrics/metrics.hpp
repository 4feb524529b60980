#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/metrics/active_accounts.hpp"
#include "scheduler/metrics/distribution.hpp"
#include "scheduler/metrics/figures.hpp"
#include "scheduler/metrics/scope.hpp"

namespace fairwarp {

/// Gathers the figures of merit from a simulation's runs, which may come in any order.
class Metrics {
 public:
  /// The scope and the accounts must outlive this object.
  Metrics(const Scope& scope, const ActiveAccounts& accounts);

  void add(const Run& run);
  Figures figures() const;

  // Of the jobs that RecordedFigures covers.
  const Distribution& recorded_waits() const { return recorded_waits_; }
  const Distribution& simulated_waits() const { return simulated_waits_; }

 private:
  struct Group {
    Distribution waits;
    double eligible_wait_s = 0;
    double slowdown = 0;
    double cpu_seconds = 0;
    std::uint64_t stuck = 0;
    bool has_jobs = false;
  };

  /// Of a group that is only ever tested for starvation.
  struct Tally {
    std::uint64_t runs = 0;
    std::uint64_t stuck = 0;
    double eligible_wait_s = 0;

    GroupFigures figures(std::string name) const;
  };

  void list_users(Figures& figures) const;
  void add_gpu_time(const Run& run, double held_s);
  void list_utilization(Figures& figures) const;
  std::array<Group*, 7> groups_of(const Run& run);
  void add_start(const Run& run, std::span<Group* const> groups);
  void add_never_ran(const Run& run, std::span<Group* const> groups);
  void note_long_wait(Duration wait, JobId job);
  GroupFigures figures_of(const Group& group, std::string name) const;
  void list_groups(Figures& figures) const;
  LongWaits long_waits(const WaitFigures& eligible_wait) const;

  const Scope& scope_;
  const ActiveAccounts& active_;

  Group all_;
  std::vector<Group> sizes_;
  std::vector<Group> accounts_;
  Column<PartitionId, Group> partitions_;
  Column<QosId, Group> qos_;
  std::vector<Group> time_limits_;
  std::vector<Group> gpu_counts_;
  Column<AssocId, Tally> users_;

  Distribution eligible_waits_;
  Distribution recorded_waits_;
  Distribution simulated_waits_;
  Distribution start_errors_;
  /// The longest first.
  std::vector<std::pair<Duration, JobId>> longest_waits_;
  std::map<std::pair<Ending, std::string>, NeverRan> never_ran_;

  Instant end_;
  double gpu_seconds_ = 0;
  std::map<TresId, double> gpu_seconds_by_type_;
  double queued_seconds_ = 0;
  std::uint64_t backfilled_ = 0;
  std::uint64_t requeues_ = 0;
  std::uint64_t withdrawn_runs_ = 0;
  double withdrawn_cpu_seconds_ = 0;
};

}  // namespace fairwarp
