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
            jobs.ending, jobs.busy_cpus, jobs.recorded_nodes, jobs.watts);
}

DetailsId keep_details(JobTable& jobs, const SharedDetails& details) {
  if (details == jobs.all_details.front()) return kNoDetails;
  const auto known = jobs.details_ids.find(&*details);
  if (known != jobs.details_ids.end()) return known->second;
  if (details != jobs.all_details.back()) {
    jobs.details_ids.emplace(&*details, jobs.all_details.next_id());
    jobs.all_details.push_back(details);
  }
  return id_at<DetailsId>(jobs.all_details.size() - 1);
}

}  // namespace

std::string_view ending_name(Ending ending) {
  constexpr std::array<std::string_view, 10> kNames{
      "COMPLETED", "FAILED",   "TIMEOUT",  "CANCELLED", "PREEMPTED",
      "NODE_FAIL", "REQUEUED", "REJECTED", "PENDING",   "DEADLINE"};
  return kNames[static_cast<std::size_t>(ending)];
}

void JobTable::reserve(std::size_t jobs) {
  for_each_column(*this, [jobs](auto& column) { column.reserve(jobs); });
}

JobId JobTable::add(const Submission& job, const WorkloadFacts& facts) {
  assert(Duration{0} < facts.run_time && facts.run_time <= job.time_limit);
  const JobId first = number.next_id();
  const DetailsId details_id = keep_details(*this, job.details);
  for (const std::uint32_t each : job.tasks.empty() ? std::span(&kNoTask, 1) : job.tasks) {
    number.push_back(job.number);
    task.push_back(each);
    submit.push_back(job.submit);
    eligible.push_back(std::max(job.begin, job.submit));
    run_time.push_back(facts.run_time);
    time_limit.push_back(job.time_limit);
    procs.push_back(facts.procs);
    nodes.push_back(facts.nodes);
    assoc.push_back(job.assoc);
    request.push_back(job.request);
    details.push_back(details_id);
    recorded_start.push_back(facts.recorded_start);
    ending.push_back(facts.ending);
    busy_cpus.push_back(facts.busy_cpus);
    recorded_nodes.push_back(facts.recorded_nodes);
    watts.push_back(facts.watts);
  }
  return first;
}

Submission JobTable::submission(JobId job) const {
  Submission row{.number = number[job],
                 .assoc = assoc[job],
                 .request = request[job],
                 .time_limit = time_limit[job],
                 .submit = submit[job],
                 .begin = eligible[job],
                 .details = all_details[details[job]]};
  if (task[job] != kNoTask) row.tasks.push_back(task[job]);
  return row;
}

WorkloadFacts JobTable::facts(JobId job) const {
  return {run_time[job], procs[job],     nodes[job],          recorded_start[job],
          ending[job],   busy_cpus[job], recorded_nodes[job], watts[job]};
}

void JobTable::set_details(JobId job, JobDetails job_details) {
  details[job] = keep_details(*this, SharedDetails(std::move(job_details)));
}

void JobTable::move_up(JobId job, JobId place) {
  for_each_column(*this, [=](auto& column) {
    const auto row = column.begin() + index(job);
    std::rotate(column.begin() + index(place), row, row + 1);
  });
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
