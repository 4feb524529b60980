#include "apps/cli/offload/steered_jobs.hpp"

#include <fmt/format.h>

#include <limits>
#include <set>
#include <utility>

#include "apps/cli/offload/preconditions.hpp"
#include "apps/cli/output/result_folder.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/values/stored_version.hpp"

namespace fairwarp {
namespace {

constexpr std::int64_t kSteeredJobsVersion = 1;

}  // namespace

SteeredJobs::SteeredJobs(std::filesystem::path file) : file_(std::move(file)) {
  if (!std::filesystem::exists(file_)) return;
  TableReader table(file_, {"format_version", "job_id", "original_site_factor"},
                    "it is not a list of steered jobs; name another --out");
  const auto cell = [&](std::string_view name, std::int64_t least, std::int64_t most) {
    return table.get(table.column(name),
                     [=](std::string_view text) { return read_integer(text, least, most); });
  };
  while (table.next()) {
    check_stored_version(file_.string(), cell("format_version", 1, std::numeric_limits<int>::max()),
                         kSteeredJobsVersion);
    const std::int64_t job = cell("job_id", 1, std::numeric_limits<std::uint32_t>::max());
    originals_[job] = static_cast<std::int32_t>(
        cell("original_site_factor", -kLargestSiteFactor, kLargestSiteFactor));
  }
}

std::optional<std::int32_t> SteeredJobs::original_factor(const CapturedJob& job) const {
  const auto found = originals_.find(job.raw_number);
  return found == originals_.end() ? std::nullopt : std::optional(found->second);
}

void SteeredJobs::follow(const Site& site) {
  std::map<std::int64_t, std::int32_t> left;
  std::set<std::int64_t> with_known_factor;
  for (const CapturedPriority& row : site.captured_priorities) {
    with_known_factor.insert(row.raw_number);
  }
  separate_tasks_.clear();
  // A job that has ended is kept while the controller has it, since a requeue keeps its factor.
  for (const CapturedJob& job : site.jobs) {
    // The record of an array's waiting tasks has the array's number, and a task copies its factor.
    auto found = originals_.find(job.raw_number);
    if (found == originals_.end()) found = originals_.find(job.submission.number);
    if (found != originals_.end()) {
      left[job.raw_number] = found->second;
    } else if (job.raw_number != job.submission.number &&
               with_known_factor.contains(job.raw_number)) {
      separate_tasks_[job.submission.number][job.raw_number] = job.submission.details->site_factor;
    }
  }
  originals_ = std::move(left);
}

void SteeredJobs::add(const CapturedJob& job) {
  originals_.try_emplace(job.raw_number, job.submission.details->site_factor);
  // From now on they would be taken for tasks that have copied this record's factor.
  originals_.merge(separate_tasks_[job.raw_number]);
}

void SteeredJobs::save() const {
  // Whatever file is there has been read as such a list, and may have been mended by hand.
  ResultFolder folder(file_.parent_path(), "list " + file_.filename().string(),
                      ResultFolder::Replaces::kAnyFile);
  std::ostream& out = folder.create(file_.filename());
  out << "format_version,job_id,original_site_factor\n";
  for (const auto& [job, factor] : originals_) {
    out << fmt::format("{},{},{}\n", kSteeredJobsVersion, job, factor);
  }
  folder.commit();
}

}  // namespace fairwarp
