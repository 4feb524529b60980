#include "apps/cli/offload/live_queue.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <string_view>
#include <tuple>

#include "scheduler/slurm/views/snapshot.hpp"

namespace fairwarp {
namespace {

/// A job is scored at each priority pass, and when it is submitted or updated. Its age factor says
/// which came last. An age that is older than a late pass could leave it counts as a difference.
Instant last_scored(const slurm::WaitingJob& job, const CapturedPriority& shown,
                    const OpenSite& open) {
  const Multifactor& rules = open.config.multifactor;
  const Instant origin = rules.accrue_always ? job.submission.submit : job.accrue;
  if (origin == kNever || rules.weight_age == 0) return open.now;
  const double factor = shown.age_factor.value_or(shown.age / rules.weight_age);
  if (factor >= 1) return open.now;
  const Duration age{std::llround(factor * static_cast<double>(rules.max_age.count()))};
  return std::clamp(origin + age, open.now - 2 * open.config.calc_period, open.now + Duration{1});
}

void count_difference(std::int64_t difference, std::int64_t job_number, Agreement& agreement) {
  ++agreement.compared;
  if (difference == 0) ++agreement.equal;
  if (std::abs(difference) <= std::abs(agreement.largest_difference)) return;
  agreement.largest_difference = difference;
  agreement.job_number = job_number;
}

class ShownPriorities {
 public:
  explicit ShownPriorities(const Site& site) : site_(site) {
    for (const CapturedPriority& row : site.captured_priorities) {
      rows_[{row.raw_number, row.partition, row.qos}] = &row;
    }
  }

  const CapturedPriority* find(const CapturedJob& job, const slurm::Entry& entry) const {
    const std::string_view partition = site_.partitions[entry.partition()].name;
    auto row = rows_.find({job.raw_number, partition, site_.qos[entry.qos].name});
    if (row == rows_.end()) row = rows_.find({job.raw_number, partition, ""});
    return row == rows_.end() ? nullptr : row->second;
  }

 private:
  const Site& site_;
  std::map<std::tuple<std::int64_t, std::string_view, std::string_view>, const CapturedPriority*>
      rows_;
};

bool shows_only_priority_one(const CapturedPriority& row) {
  return row.priority == 1 &&
         row.age + row.assoc + row.fairshare + row.size + row.partition_term + row.qos_term == 0;
}

}  // namespace

void mark_lowest_fixed_priorities(OpenSite& open, const Execution& execution) {
  if (std::ranges::none_of(open.site.captured_priorities, shows_only_priority_one)) return;
  std::vector<std::size_t> fixed;
  slurm::Snapshot snapshot = open.snapshot(execution, open.now);
  const ShownPriorities all_shown(open.site);
  for (const slurm::Entry& entry : snapshot.order()) {
    const std::size_t position = snapshot.job_of(entry.job->id);
    const CapturedPriority* const shown = all_shown.find(open.site.jobs[position], entry);
    if (shown != nullptr && shows_only_priority_one(*shown) &&
        snapshot.factors(entry, last_scored(*entry.job, *shown, open)).priority > 1) {
      fixed.push_back(position);
    }
  }
  for (const std::size_t position : fixed)
    open.site.jobs[position].submission.details.edit().fixed_priority = 1;
}

LiveQueue live_queue_of(const OpenSite& open, const Execution& execution) {
  slurm::Snapshot snapshot = open.snapshot(execution, open.now);
  const ShownPriorities all_shown(open.site);
  LiveQueue queue;
  std::vector<bool> is_listed(open.site.jobs.size());
  for (const slurm::Entry& entry : snapshot.order()) {
    const std::size_t position = snapshot.job_of(entry.job->id);
    const CapturedJob& job = open.site.jobs[position];
    const CapturedPriority* const shown = all_shown.find(job, entry);
    if (shown == nullptr) continue;
    const bool is_fixed = job.submission.details->fixed_priority.has_value();
    const std::int64_t theirs = job.submission.details->fixed_priority.value_or(
        static_cast<std::uint32_t>(shown->priority));
    const std::int64_t difference =
        snapshot.factors(entry, last_scored(*entry.job, *shown, open)).priority - theirs;
    if (!is_fixed) count_difference(difference, job.raw_number, queue.agreement);
    if (is_listed[position]) continue;

    is_listed[position] = true;
    // Taking off the difference keeps the steering true where the model is not.
    const auto sum = static_cast<std::int64_t>(std::floor(snapshot.factors(entry, open.now).sum));
    queue.jobs.push_back({.position = position,
                          .precedence = entry.precedence,
                          .place = {theirs, index(entry.job->first_entry), is_fixed},
                          .base_priority = sum - job.submission.details->site_factor - difference,
                          .partition = entry.partition(),
                          .qos = entry.qos});
  }
  std::ranges::sort(queue.jobs, [](const LiveJob& a, const LiveJob& b) {
    return a.precedence != b.precedence ? a.precedence > b.precedence
                                        : a.place.is_ahead_of(b.place);
  });
  return queue;
}

}  // namespace fairwarp
