#include "apps/library/state.hpp"

#include "apps/library/checks.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::library {
namespace {

/// How far ahead of its turn a job's old record is fetched.
constexpr std::size_t kJobsAhead = 8;

void check_running(const fairwarp_job& job) {
  if (job.end != FAIRWARP_NEVER) checked_time("end", job.end);
  for (const auto [first, last] : checked_array("ranges", job.ranges, job.range_count)) {
    if (first > last) throw InputError(fmt::format("the range {}-{} runs backwards", first, last));
  }
}

void check_waiting(const fairwarp_job& job, const State& state) {
  if (!state.associations.at(job.association).is_user) {
    throw InputError(fmt::format("association {} is an account, not a user", job.association));
  }
  const Site& site = state.setup.site;
  checked<std::size_t>("qos", job.qos, 0, site.qos.size() - 1);
  checked_time("submit", job.submit);
  if (job.accrue != FAIRWARP_NEVER) checked_time("accrue", job.accrue);
  checked("partition_count", job.partition_count, 1, site.partitions.size());
  check_partitions(job.partitions, job.partition_count, site.partitions.size());
  checked("nodes", job.nodes, 1, kMaxNodes);
  checked("time_limit_minutes", job.time_limit_minutes, 1, FAIRWARP_UNLIMITED);
}

}  // namespace

void State::put_jobs(std::span<const fairwarp_job> jobs) {
  std::size_t entries = waiting.live_entries() + running.size();
  const auto prefetch = [&](const fairwarp_job& job) {
    associations.prefetch(job.association);
    waiting.prefetch_id(job.id);
  };
  check_each("jobs", jobs, prefetch, [&](const fairwarp_job& job) {
    const bool runs = checked("state", job.state, 0, FAIRWARP_RUNNING) == FAIRWARP_RUNNING;
    runs ? check_running(job) : check_waiting(job, *this);
    entries += runs ? 1 : job.partition_count;
    checked("the number of entries", entries, 0, kMaxRecords);
  });
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (i + kJobsAhead < jobs.size()) waiting.prefetch(jobs[i + kJobsAhead].id);
    const fairwarp_job& job = jobs[i];
    if (job.state == FAIRWARP_RUNNING) {
      waiting.remove(job.id);
      running[job.id] = {job.end, {job.ranges, job.ranges + job.range_count}};
    } else {
      running.erase(job.id);
      waiting.put(job);
    }
  }
}

void State::remove_jobs(std::span<const std::uint64_t> ids) {
  const auto prefetch = [&](std::uint64_t id) { waiting.prefetch_id(id); };
  check_each("ids", ids, prefetch, [&](std::uint64_t id) {
    if (waiting.contains(id) || running.contains(id)) return;
    throw InputError(fmt::format("there is no job {}", id));
  });
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (i + kJobsAhead < ids.size()) waiting.prefetch(ids[i + kJobsAhead]);
    if (running.erase(ids[i]) == 0) waiting.remove(ids[i]);
  }
}

}  // namespace fairwarp::library
