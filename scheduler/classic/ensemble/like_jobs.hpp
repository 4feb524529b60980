#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <tuple>
#include <utility>

#include "host/workload/workload.hpp"
#include "kernels/ensemble.hpp"

namespace fairwarp::classic {

/// Links a workload's jobs into the lines of EasyJob.
class LikeJobs {
 public:
  /// The workload's first job has the id `first` in the table.
  LikeJobs(const Workload& workload, std::uint32_t first, const OrderTraits& order)
      : workload_(workload), first_(first), heeds_owners_(order.has_fairshare) {}

  /// Fills in the job's row of the table. Jobs come in the order of their ids.
  template <class Table>
  void link(JobId job, Table& table) {
    const JobTable& jobs = workload_.jobs;
    const JobId id{first_ + index(job)};
    EasyJob& own = table[index(id)];
    own = {jobs.time_limit[job], jobs.nodes[job], id};
    const auto [last, is_new] = last_.try_emplace(
        {own.limit.count(), own.nodes, jobs.procs[job], workload_.is_running_at_start(job),
         heeds_owners_ ? jobs.assoc[job] : AssocId{}},
        job);
    const JobId before = std::exchange(last->second, job);
    // A job that was held may arrive after one that was submitted later.
    if (is_new || jobs.submit[job] < jobs.submit[before]) return;
    EasyJob& ahead = table[first_ + index(before)];
    own.line = ahead.line;
    ahead.next_in_line = id;
  }

 private:
  const Workload& workload_;
  std::uint32_t first_;
  bool heeds_owners_;
  /// By all that an order knows of a job, apart from its times.
  absl::flat_hash_map<std::tuple<std::int64_t, std::uint32_t, std::uint32_t, bool, AssocId>, JobId>
      last_;
};

}  // namespace fairwarp::classic
