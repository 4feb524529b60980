#include "host/jobs/job_table.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <tuple>
#include <utility>

namespace fairwarp {
namespace {

template <class Visit>
void for_each_column(JobTable& jobs, Visit visit) {
  const auto visit_all = [&](auto&... columns) { (visit(columns), ...); };
  visit_all(jobs.number, jobs.task, jobs.submit, jobs.eligible, jobs.run_time, jobs.time_limit,
            jobs.procs, jobs.nodes, jobs.assoc, jobs.request, jobs.details, jobs.recorded_start,
            jobs.ending, jobs.busy_cpus);
}

}  // namespace

std::string_view ending_name(Ending ending) {
  constexpr std::array<std::string_view, 9> kNames{"COMPLETED", "FAILED",    "TIMEOUT",
                                                   "CANCELLED", "PREEMPTED", "NODE_FAIL",
                                                   "REQUEUED",  "REJECTED",  "PENDING"};
  return kNames[static_cast<std::size_t>(ending)];
}

void JobTable::reserve(std::size_t jobs) {
  for_each_column(*this, [jobs](auto& column) { column.reserve(jobs); });
}

JobId JobTable::add(const Job& job) {
  assert(Duration{0} < job.run_time && job.run_time <= job.time_limit);
  const JobId id = number.next_id();
  number.push_back(job.number);
  task.push_back(job.task);
  submit.push_back(job.submit);
  eligible.push_back(std::max(job.eligible, job.submit));
  run_time.push_back(job.run_time);
  time_limit.push_back(job.time_limit);
  procs.push_back(job.procs);
  nodes.push_back(job.nodes);
  assoc.push_back(job.assoc);
  request.push_back(job.request);
  details.push_back(job.details);
  recorded_start.push_back(job.recorded_start);
  ending.push_back(job.ending);
  busy_cpus.push_back(job.busy_cpus);
  return id;
}

DetailsId JobTable::add_details(JobDetails job_details) {
  if (job_details == all_details.front()) return kNoDetails;
  if (job_details != all_details.back()) all_details.push_back(std::move(job_details));
  return id_at<DetailsId>(all_details.size() - 1);
}

Job JobTable::row(JobId job) const {
  return {number[job],     task[job],           submit[job], eligible[job], run_time[job],
          time_limit[job], procs[job],          nodes[job],  assoc[job],    request[job],
          details[job],    recorded_start[job], ending[job], busy_cpus[job]};
}

void JobTable::select(std::span<const JobId> rows) {
  for_each_column(*this, [rows]<class Values>(Values& column) {
    Values kept(rows.size());
    std::ranges::transform(rows, kept.begin(), [&](JobId job) { return column[job]; });
    column = std::move(kept);
  });
}

void JobTable::sort() {
  const auto key = [this](JobId job) { return std::tuple(submit[job], number[job], task[job]); };
  std::vector<JobId> rows(size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = id_at<JobId>(i);
  if (std::ranges::is_sorted(rows, {}, key)) return;
  std::ranges::stable_sort(rows, {}, key);
  select(rows);
}

}  // namespace fairwarp
