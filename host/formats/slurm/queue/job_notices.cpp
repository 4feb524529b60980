#include "host/formats/slurm/queue/job_notices.hpp"

#include <fmt/format.h>

namespace fairwarp {
namespace {

struct UnmodelledJobField {
  JobKey key;
  bool (*matters)(std::string_view value);
  std::string_view notice;
};

constexpr bool is_given(std::string_view value) {
  return value.find_first_not_of("0:*") != std::string_view::npos;
}

constexpr bool is_partly_exclusive(std::string_view value) {
  return value == "MCS" || value == "TOPO";
}

constexpr bool has_alternatives(std::string_view value) {
  return value.find('|') != std::string_view::npos;
}

constexpr std::string_view kPartlyExclusive =
    "--exclusive=mcs and topo are not modelled: such jobs share nodes with all";

constexpr auto kUnmodelledJobFields = std::to_array<UnmodelledJobField>({
    {"BurstBuffer", is_given, "burst buffers are not modelled: a job does not wait for staging"},
    {"Features", has_sets_or_counts, kSetsAndCounts},
    {"OverSubscribe", is_partly_exclusive, kPartlyExclusive},
    {"Exclusive", is_partly_exclusive, kPartlyExclusive},
    {"ThreadSpec", is_given, "--thread-spec is not modelled"},
    {"Licenses", has_alternatives, "a choice of licences is not modelled: the first is taken"},
});

}  // namespace

void JobNotices::add(std::string_view matter, std::int64_t job) {
  auto known = std::ranges::find(matters_, matter, &Matter::text);
  if (known == matters_.end()) known = matters_.insert(known, {std::string(matter), job});
  ++known->jobs;
}

void JobNotices::add_unmodelled(const JobFields& fields, std::int64_t job,
                                std::vector<Unmodelled>& listed) {
  for (const auto& [key, matters, notice] : kUnmodelledJobFields) {
    if (fields[key].empty() || !matters(fields[key])) continue;
    add(notice, job);
    auto known = std::ranges::find(listed, notice, &Unmodelled::detail);
    if (known == listed.end()) {
      known =
          listed.insert(known, {std::string(key.name()), std::string(notice), Reach::kListedJobs});
    }
    known->jobs.push_back(job);
  }
}

void JobNotices::send(std::string_view file, const Notify& notify) const {
  for (const auto& [text, first_job, jobs] : matters_) {
    notify(jobs == 1 ? fmt::format("{}: {} (job {})", file, text, first_job)
                     : fmt::format("{}: {} ({} jobs, such as {})", file, text, jobs, first_job));
  }
}

}  // namespace fairwarp
