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
  return value == "USER" || value == "MCS" || value == "TOPO";
}

constexpr bool has_tasks_per_part(std::string_view value) {
  return is_given(value.substr(std::min(value.find(':'), value.size())));
}

constexpr bool has_alternatives(std::string_view value) {
  return value.find('|') != std::string_view::npos;
}

constexpr std::string_view kPartlyExclusive =
    "--exclusive=user, mcs and topo are not modelled: such jobs share nodes with all";
constexpr std::string_view kSpecializedCores = "--core-spec and --thread-spec are not modelled";

constexpr auto kUnmodelledJobFields = std::to_array<UnmodelledJobField>({
    {"BurstBuffer", is_given, "burst buffers are not modelled: a job does not wait for staging"},
    {"Features", has_sets_or_counts, kSetsAndCounts},
    {"OverSubscribe", is_partly_exclusive, kPartlyExclusive},
    {"Exclusive", is_partly_exclusive, kPartlyExclusive},
    {"ReqB:S:C:T", is_given, "least sockets, cores and threads (ReqB:S:C:T) are not modelled"},
    {"Socks/Node", is_given, "Socks/Node is not modelled"},
    {"NtasksPerN:B:S:C", has_tasks_per_part, "tasks per socket and per core are not modelled"},
    {"CoreSpec", is_given, kSpecializedCores},
    {"ThreadSpec", is_given, kSpecializedCores},
    {"MinTmpDiskNode", is_given, "MinTmpDiskNode is not modelled: every node has enough"},
    {"TresPerSocket", is_given, "TresPerSocket is not modelled: it counts once for each node"},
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
