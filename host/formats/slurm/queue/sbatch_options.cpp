#include "host/formats/slurm/queue/sbatch_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "host/formats/slurm/queue/begin_time.hpp"
#include "host/formats/slurm/queue/job_association.hpp"
#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/queue/sbatch_request.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/site/association_index.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::int32_t kBareNice = 100;

/// What needs no site but its clock.
Submission read_sbatch_submission(const SbatchWords& words, Instant now, const LocalTime& clock) {
  Submission job{.submit = now};
  job.details.edit().name =
      words.script.empty() ? "sbatch" : std::filesystem::path(words.script).filename();
  if (words.has("wrap")) job.details.edit().name = "wrap";
  if (words.has("job-name")) job.details.edit().name = words["job-name"];
  job.begin = std::max(now, words.get_or("begin", now, [&](auto text) {
    return read_begin_time(text, now, clock);
  }));
  job.details.edit().hold = words.has("hold") ? Hold::kByUser : Hold::kNone;
  job.details.edit().nice =
      words.get_or("nice", 0, [](auto text) { return text.empty() ? kBareNice : read_nice(text); });
  job.details.edit().time_min = words.get_or("time-min", Duration{0}, read_time_limit);
  job.details.edit().deadline = words.get_or(
      "deadline", kNever, [&](auto text) { return read_begin_time(text, now, clock); });
  words.if_given("kill-on-invalid-dep", [&](auto text) {
    job.details.edit().ends_on_failed_dependency = read_yes_no(text);
  });
  job.time_limit = words.get_or("time", kUnlimitedTime, read_time_limit);
  if (job.time_limit == Duration{0}) job.time_limit = kUnlimitedTime;
  words.if_given("array", [&](auto text) { read_array_tasks(text, job); });
  words.if_given("dependency", [&](auto text) { read_dependencies(text, job); });
  return job;
}

std::vector<QosId> sbatch_qos(std::string_view names, AssocId assoc, Site& site) {
  const auto& allowed = site.associations.inherited(assoc, &AssociationRules::qos);
  std::vector<QosId> chosen;
  for (const std::string_view name : read_list(names)) {
    const auto qos = site.has_associations ? find_named(site.qos, name) : site.ensure_qos(name);
    if (!qos)
      throw SbatchRefusal("Invalid qos specification", "the site has no QOS " + excerpt(name));
    if (std::ranges::count(chosen, *qos) == 0) chosen.push_back(*qos);
  }
  if (chosen.empty()) chosen = {default_qos_of(assoc, site)};
  for (const QosId qos : chosen) {
    if (allowed && std::ranges::count(*allowed, qos) == 0) {
      throw SbatchRefusal("Invalid qos specification",
                          "the association may not use QOS " + site.qos[qos].name);
    }
  }
  return chosen;
}

/// The MaxWall that is enforced on a job: the first that is set.
Duration enforced_max_wall(const Request& request, AssocId assoc, const Site& site) {
  const auto enforces_limits = [](std::string_view word) {
    return same_word(word, "limits") || same_word(word, "safe") || same_word(word, "all");
  };
  if (std::ranges::none_of(read_list(site.setting("AccountingStorageEnforce")), enforces_limits)) {
    return kUnlimitedTime;
  }
  const Qos& own = site.qos[request.qos.front()];
  std::vector<const Limits*> levels{&own.limits};
  if (const auto qos = find_named(site.qos, site.partitions[request.partitions.front()].qos)) {
    levels.insert(own.over_partition_qos ? levels.end() : levels.begin(), &site.qos[*qos].limits);
  }
  for (; assoc != kRootAssoc; assoc = site.associations.parent(assoc)) {
    levels.push_back(&site.associations.rules(assoc).limits);
  }
  levels.push_back(&site.associations.rules(kRootAssoc).limits);
  for (const Limits* limits : levels) {
    if (const auto minutes = limits->find(LimitKind::kMaxWall)) {
      return std::chrono::minutes{std::min<std::uint64_t>(*minutes, kUnlimitedCount)};
    }
  }
  return kUnlimitedTime;
}

/// That of `--gid`, or else the one under which the user's other jobs run, or else empty.
std::string sbatch_group(const SbatchWords& words, std::string_view user, const Site& site) {
  if (words.has("gid")) return std::string(words["gid"]);
  const auto other = std::ranges::find_if(site.jobs, [&](const CapturedJob& job) {
    return job.user == user && !job.submission.details->group.empty();
  });
  return other == site.jobs.end() ? "" : other->submission.details->group;
}

void admit_sbatch_job(const SbatchWords& words, Site& site, const Notify& notify, SbatchJob& job) {
  Submission& submission = job.submission;
  Request request = make_sbatch_request(words, site);
  const Partition& partition = site.partitions[request.partitions.front()];

  AssociationIndex index(site.associations);
  if (job.account.empty())
    job.account = default_account_of(job.user, index, site.associations, notify);
  const auto assoc = charged_association(job.user, job.account, partition.name, index, site);
  if (!assoc)
    throw SbatchRefusal(
        "Invalid account or account/partition combination specified",
        fmt::format("user {} has no association{}; --uid and -A name others", excerpt(job.user),
                    job.account.empty() ? ""
                                        : fmt::format(" with account {} in partition {}",
                                                      excerpt(job.account), partition.name)));
  submission.assoc = *assoc;
  job.account = site.associations.account_of(*assoc);
  request.qos = sbatch_qos(words["qos"], *assoc, site);

  if (!words.has("time")) {
    submission.time_limit = partition.default_time.value_or(
        std::min(partition.max_time, enforced_max_wall(request, *assoc, site)));
    // A job without a limit of its own gets the time that is left before its deadline.
    if (!partition.default_time && words.has("deadline") && !words.has("time-min")) {
      submission.details.edit().time_min = std::chrono::minutes{1};
    }
  }
  if (submission.details->time_min > submission.time_limit) {
    throw SbatchRefusal("Invalid time-min specification (exceeds job's time or other limits)",
                        "--time-min is longer than the time limit");
  }
  submission.details.edit().group = sbatch_group(words, job.user, site);
  submission.request = site.requests.add(request);
}

}  // namespace

SbatchJob read_sbatch_job(std::span<const std::string> arguments, std::string_view default_user,
                          Instant now, Site& site, const Notify& notify) {
  SbatchWords words = parse_sbatch_words(arguments);
  add_script_options(words);
  notify_unmodelled_options(words, notify);

  SbatchJob job{read_sbatch_submission(words, now, LocalTime(site.time_zone)),
                std::string(words.has("uid") ? words["uid"] : default_user),
                lower_case(words["account"])};
  job.submission.number = site.jobs.empty() ? 1 : site.jobs.back().raw_number + 1;
  try {
    admit_sbatch_job(words, site, notify, job);
  } catch (const SbatchRefusal& refusal) {
    job.refusal = refusal.what();
    job.refusal_cause = refusal.cause();
  }
  return job;
}

}  // namespace fairwarp
