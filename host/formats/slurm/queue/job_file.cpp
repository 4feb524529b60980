#include "host/formats/slurm/queue/job_file.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "host/formats/slurm/queue/job_association.hpp"
#include "host/formats/slurm/queue/job_notices.hpp"
#include "host/formats/slurm/queue/job_request.hpp"
#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/queue/node_shares.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/site/association_index.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/local_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

JobState read_shown_state(std::string_view text) {
  using enum JobState;
  static constexpr auto kStates = std::to_array<std::pair<std::string_view, JobState>>({
      {"PENDING", kPending},       {"RUNNING", kRunning},      {"COMPLETED", kCompleted},
      {"SUSPENDED", kSuspended},   {"CONFIGURING", kRunning},  {"COMPLETING", kRunning},
      {"POWER_UP_NODE", kRunning}, {"RESIZING", kRunning},     {"SIGNALING", kRunning},
      {"STOPPED", kRunning},       {"STAGE_OUT", kCompleted},  {"EXPEDITING", kPending},
      {"REQUEUED", kPending},      {"REQUEUE_FED", kPending},  {"REQUEUE_HOLD", kPending},
      {"RESV_DEL_HOLD", kPending}, {"SPECIAL_EXIT", kPending}, {"BOOT_FAIL", kFailed},
      {"CANCELLED", kFailed},      {"DEADLINE", kFailed},      {"FAILED", kFailed},
      {"NODE_FAIL", kFailed},      {"OUT_OF_MEMORY", kFailed}, {"PREEMPTED", kFailed},
      {"REVOKED", kFailed},        {"TIMEOUT", kFailed},       {"LAUNCH_FAILED", kFailed},
  });
  for (const auto& [name, state] : kStates) {
    if (same_word(text, name)) return state;
  }
  throw InputError("expected a job's state, such as PENDING or RUNNING");
}

bool is_over(const CapturedJob& job) {
  return job.state == JobState::kCompleted || job.state == JobState::kFailed;
}

class JobFileReader {
 public:
  JobFileReader(Site& site, bool knows_qos)
      : site_(site), clock_(site.time_zone), index_(site.associations), knows_qos_(knows_qos) {
    for (const NodeKind& kind : site.nodes.kinds) {
      for (const auto& [gres, count] : kind.gres) {
        installed_.at(gres) += count;
        installed_.at(site.tres.untyped(gres)) += count;
      }
    }
  }

  /// Any user can make a record that cannot be read, so a defect costs only that job. Throws
  /// InputError if it shows that the file is cut off.
  void add(const ScontrolRecord& record) {
    const JobFields fields(record);
    CapturedJob job;
    attempt(job, [&] {
      if (!fields.missing_key().empty()) ScontrolRecord::reject_missing(fields.missing_key());
      if (had_paths_ && !fields.has_paths()) ScontrolRecord::reject_missing("WorkDir");
    });
    if (!job.defect.empty() && record.unended_line > 0) throw InputError(job.defect);
    had_paths_ |= fields.has_paths();

    if (!attempt(job, [&] { job.raw_number = fields.get("JobId", read_job_number); })) {
      return notices_.add("a record is left out: " + job.defect, 0);
    }
    job.state = fields["NodeList"].empty() ? JobState::kPending : JobState::kRunning;
    attempt(job, [&] { job.state = fields.get("JobState", read_shown_state); });
    attempt(job, [&] { job.answers.priority = fields.get_or("Priority", 1U, read_count); });
    job.answers.reason = fields["Reason"];
    job.submission.number = job.raw_number;
    if (!attempt(job, [&] { read_identity(fields, job); })) job.submission.tasks.clear();
    tasks_ += job.submission.tasks.size();
    read_resources(fields, job);
    read_times(fields, job);
    read_owner(fields, job);
    if (job.state == JobState::kPending && job.defect.empty()) {
      attempt(job, [&] { read_waiting(fields, job); });
    }
    if (fields.is_ambiguous()) {
      notices_.add("a name or comment holds the fields of a whole job; the first set was read",
                   job.raw_number);
    }
    job.record = site_.jobs.size();
    site_.jobs.push_back(std::move(job));
  }

  /// Sorts the jobs, and sets aside those that could not be read. Throws InputError if the fault
  /// lies with the file and not with a job.
  void finish(const std::string& file) {
    std::vector<CapturedJob>& jobs = site_.jobs;
    if (!jobs.empty() && unknown_times_ == jobs.size() && !jobs.front().defect.empty()) {
      throw InputError(FileLine{file}, jobs.front().defect);
    }
    if (!std::ranges::is_sorted(jobs, {}, &CapturedJob::raw_number)) {
      std::ranges::stable_sort(jobs, {}, &CapturedJob::raw_number);
    }
    drop_repeated_jobs(file);
    for (CapturedJob& job : jobs) {
      if (!job.defect.empty() && !is_over(job)) set_aside(job);
    }
    infer_group_members();
  }

  const JobNotices& notices() const { return notices_; }
  JobFileExtent extent() const { return extent_; }

 private:
  /// Returns whether `read` succeeded. The job keeps the first error.
  template <class Read>
  static bool attempt(CapturedJob& job, Read read) {
    try {
      read();
      return true;
    } catch (const InputError& error) {
      if (job.defect.empty()) job.defect = error.what();
      return false;
    }
  }

  /// A line break in a job's comment can begin what looks like another job's record.
  void drop_repeated_jobs(const std::string& file) {
    std::vector<CapturedJob>& jobs = site_.jobs;
    if (std::ranges::adjacent_find(jobs, {}, &CapturedJob::raw_number) == jobs.end()) return;
    std::vector<CapturedJob> kept;
    std::set<std::int64_t> repeated;
    for (CapturedJob& job : jobs) {
      if (kept.empty() || kept.back().raw_number != job.raw_number) {
        kept.push_back(std::move(job));
        continue;
      }
      repeated.insert(job.raw_number);
      CapturedJob& first = kept.back();
      if (!first.defect.empty() && job.defect.empty()) {
        first = std::move(job);
      } else if (job.defect.empty()) {
        if (first.state != JobState::kRunning && !is_over(job)) first = std::move(job);
        first.defect = "it is listed twice";
      }
    }
    if (repeated.size() == kept.size()) {
      throw InputError(
          FileLine{file},
          fmt::format("job {} is listed twice; keep one capture in the file", *repeated.begin()));
    }
    jobs = std::move(kept);
  }

  /// A record shows only one of its user's groups. But a user is in one of a partition's
  /// AllowGroups if a job of theirs has run there, or was accepted where it would otherwise have
  /// been refused.
  void infer_group_members() {
    const bool checks_all = same_word(site_.setting("EnforcePartLimits"), "ALL");
    const auto for_each_closed_partition = [&](auto visit) {
      for (const CapturedJob& job : site_.jobs) {
        const std::vector<PartitionId>& named = site_.requests[job.submission.request].partitions;
        for (const PartitionId id : named) {
          Partition& partition = site_.partitions[id];
          if (!partition.groups.empty()) visit(job, partition, named.size() == 1);
        }
      }
    };
    for_each_closed_partition([&](const CapturedJob& job, Partition& partition, bool is_only_one) {
      const std::string& reason = job.answers.reason;
      const bool is_kept_out =
          reason == "AccountNotAllowed" || reason == "PartitionConfig" || reason.starts_with("uid");
      if (!is_kept_out && (checks_all || is_only_one)) partition.group_members.insert(job.user);
    });
    // Other Reasons can take the place of this one, so it outweighs them.
    for_each_closed_partition([&](const CapturedJob& job, Partition& partition, bool is_only_one) {
      if (is_only_one && job.answers.reason.starts_with("uid"))
        partition.group_members.erase(job.user);
    });
    for_each_closed_partition([&](const CapturedJob& job, const Partition& partition, bool) {
      const std::string& group = job.submission.details->group;
      if (job.state != JobState::kPending || group.empty() ||
          std::ranges::count(partition.groups, group) > 0 ||
          partition.group_members.contains(job.user)) {
        return;
      }
      notices_.add(fmt::format("nothing shows a job's user to be in the AllowGroups of {}, so the "
                               "job is not planned there",
                               partition.name),
                   job.raw_number);
    });
  }

  /// A waiting job stays in the queue, held, so that those that depend on it go on waiting.
  void set_aside(CapturedJob& job) {
    const bool waits = job.state == JobState::kPending;
    if (waits) {
      JobDetails& details = job.submission.details.edit();
      details.hold = Hold::kByAdmin;
      details.dependencies.clear();
    }
    notices_.add(fmt::format("{}; the job {}", job.defect,
                             waits ? "gets no start" : "keeps its nodes as far as can be told"),
                 job.raw_number);
  }

  void read_identity(const JobFields& fields, CapturedJob& job) {
    Submission& submission = job.submission;
    submission.number = fields.get_or("ArrayJobId", job.raw_number, read_job_number);
    submission.details.edit().name = fields.name();
    submission.details.edit().nice = fields.get_or("Nice", 0, read_nice);
    submission.details.edit().throttle = fields.get_or("ArrayTaskThrottle", 0U, read_job_count);
    submission.details.edit().group = fields["GroupId"].substr(0, fields["GroupId"].rfind('('));
    submission.details.edit().refuses_requeue = fields["Requeue"] == "0";
    if (!fields["HetJobId"].empty()) {
      submission.details.edit().component = Component{
          fields.get("HetJobId", read_job_number), fields.get_or("HetJobOffset", 0U, read_count)};
    }
    // The record of a cancelled array may have no task left.
    if (fields["ArrayTaskId"].empty() || fields["ArrayTaskId"] == "4294967294") return;
    fields.get("ArrayTaskId", [&](auto text) { read_array_tasks(text, submission); });
    if (tasks_ + submission.tasks.size() > kMaxRecords) {
      throw InputError(fmt::format("the queue is over the limit of {} array tasks", kMaxRecords));
    }
    if (fields["ArrayTaskId"].find("...") != std::string_view::npos && !is_over(job)) {
      extent_.lists_every_task = false;
      notices_.add(
          "scontrol cut an array's tasks short, so the rest are left out; save the jobs with "
          "SLURM_BITSTR_LEN=0 set",
          job.raw_number);
    }
  }

  void read_resources(const JobFields& fields, CapturedJob& job) {
    const bool is_asked = attempt(job, [&] { job.submission.request = request_of(fields, job); });
    const bool is_placed = job.state == JobState::kPending || read_allocation(fields, job);
    if (is_asked && is_placed) return;
    if (site_.partitions.empty()) throw InputError(job.defect);
    Request stand_in = is_asked ? site_.requests[job.submission.request] : bare_request(fields);
    // If its share of the nodes is not known, no other job is planned beside it.
    stand_in.is_exclusive |= !is_placed;
    job.submission.request = site_.requests.add(stand_in);
  }

  /// With the job's partition and QOS, if the site has them.
  Request bare_request(const JobFields& fields) {
    const auto first_of = [&](JobKey key) { return fields[key].substr(0, fields[key].find(',')); };
    const auto qos = find_named(site_.qos, first_of("QOS"));
    return {{find_named(site_.partitions, first_of("Partition")).value_or(PartitionId{0})},
            {qos ? *qos : site_.ensure_qos("normal")}};
  }

  /// Most jobs repeat an earlier request word for word, and are spared reading it.
  RequestId request_of(const JobFields& fields, const CapturedJob& job) {
    const bool has_started = job.state != JobState::kPending;
    words_.assign(1, has_started ? 's' : 'p');
    for (const std::string_view value : fields.request()) words_.append(value).push_back('\n');
    if (const auto known = requests_.find(words_); known != requests_.end()) return known->second;

    const RequestId request = site_.requests.add(read_job_request(fields, has_started, site_));
    requests_.emplace(words_, request);
    return request;
  }

  /// Returns whether the job's share of its nodes is known.
  bool read_allocation(const JobFields& fields, CapturedJob& job) {
    const auto read_nodes = [&](auto text) { return read_host_list(text, site_.nodes); };
    if (!attempt(job, [&] { job.nodes = fields.get("NodeList", read_nodes); })) {
      attempt(job, [&] { job.nodes = known_nodes_in(fields["NodeList"], site_.nodes); });
    }
    const bool has_totals = attempt(job, [&] {
      job.allocated = fields.get(fields.has("AllocTRES") ? JobKey("AllocTRES") : JobKey("TRES"),
                                 [&](auto text) { return read_tres_amounts(text, site_.tres); });
    });
    if (is_over(job)) return true;
    attempt(job, [&] {
      if (job.nodes.empty()) {
        if (fields["JobState"] != "COMPLETING") throw InputError("a started job has no NodeList");
        job.state = fields["ExitCode"] == "0:0" ? JobState::kCompleted : JobState::kFailed;
      }
      job.shares = read_node_shares(fields, job.nodes, site_);
    });
    return !job.shares.empty() || (has_totals && (job.defect.empty() || !job.allocated.empty()));
  }

  void read_times(const JobFields& fields, CapturedJob& job) {
    const auto time_of = [&](JobKey key) {
      Instant time = kNever;
      attempt(job, [&] {
        time = fields.get_or(key, kNever, [&](std::string_view text) {
          if (const auto parsed = clock_.parse(text)) return *parsed;
          if (is_blank(text)) return kNever;
          throw InputError(
              "expected a time such as 2026-03-29T14:05:00; save the jobs with SLURM_TIME_FORMAT "
              "unset");
        });
      });
      return time;
    };
    Submission& submission = job.submission;
    submission.submit = time_of("SubmitTime");
    if (submission.submit == kNever) {
      if (job.defect.empty()) job.defect = "the job has no SubmitTime";
      if (!fields["SubmitTime"].empty()) ++unknown_times_;
      submission.submit = site_.captured_at.value_or(Instant{});
    }
    const Instant eligible = time_of("EligibleTime");
    submission.begin = eligible == kNever ? submission.submit : eligible;
    if (fields.has("AccrueTime")) submission.accrue = time_of("AccrueTime");

    attempt(job, [&] {
      submission.time_limit = fields.get("TimeLimit", [&](std::string_view text) {
        const PartitionId first = site_.requests[submission.request].partitions.front();
        return text == "Partition_Limit" ? site_.partitions[first].max_time : read_time_limit(text);
      });
      submission.details.edit().time_min = fields.get_or("TimeMin", Duration{0}, read_time_limit);
    });

    const Instant start = time_of("StartTime");
    if (job.state == JobState::kPending) {
      job.answers.planned_start = start;
      const Instant deadline = submission.details.edit().deadline = time_of("Deadline");
      // A job without a limit of its own gets the time that is left.
      if (deadline != kNever && fields["TimeLimit"] == "Partition_Limit") {
        submission.details.edit().time_min =
            std::max<Duration>(submission.details->time_min, std::chrono::minutes{1});
      }
      return;
    }
    job.start = start;
    job.end = time_of("EndTime");
    if (start != kNever || is_over(job)) return;
    if (job.defect.empty()) job.defect = "a started job has no StartTime";
    job.start = submission.submit;
  }

  void read_owner(const JobFields& fields, CapturedJob& job) {
    job.user = fields["UserId"].substr(0, fields["UserId"].rfind('('));
    job.account = fields["Account"];
    const PartitionId first = site_.requests[job.submission.request].partitions.front();
    std::optional<AssocId> assoc;
    attempt(job, [&] {
      if (job.user.empty()) ScontrolRecord::reject_missing("UserId");
      assoc =
          charged_association(job.user, job.account, site_.partitions[first].name, index_, site_);
    });
    job.submission.assoc = assoc.value_or(kRootAssoc);
    job.is_orphan = !assoc;
    if (job.is_orphan && !is_over(job) && job.defect.empty()) {
      notices_.add("the site has no association for a job's user and account", job.raw_number);
    }
    for (; knows_qos_ && known_qos_ < site_.qos.size(); ++known_qos_) {
      notices_.add(fmt::format("the site has no QOS {}, so it has no limits or priority",
                               excerpt(site_.qos[id_at<QosId>(known_qos_)].name)),
                   job.raw_number);
    }
  }

  void read_waiting(const JobFields& fields, CapturedJob& job) {
    Submission& submission = job.submission;
    if (job.answers.priority == 0) {
      submission.details.edit().hold =
          fields["Reason"] == "JobHeldUser" ? Hold::kByUser : Hold::kByAdmin;
    }
    fields.get("Dependency", [&](auto text) { read_dependencies(text, submission); });
    submission.details.edit().ends_on_failed_dependency =
        job_flag(fields, "KillOInInvalidDependent");
    if (!fields["Reservation"].empty() && !site_.requests[submission.request].reservation) {
      notices_.add(fmt::format("the site has no reservation {}, so its jobs are planned without it",
                               excerpt(fields["Reservation"])),
                   job.raw_number);
    }
    notices_.add_unmodelled(fields, job.raw_number, site_.unmodelled);
    note_missing_gres(site_.requests[submission.request], job.raw_number);
  }

  /// Where gres.conf detects devices by itself, no file may say their types.
  void note_missing_gres(const Request& request, std::int64_t job) {
    for (const auto* counts :
         {&request.gres_per_node, &request.gres_per_job, &request.gres_per_task}) {
      for (const auto& [gres, count] : *counts) {
        if (installed_[gres] > 0) continue;
        notices_.add(fmt::format("no node has {}, so a job that asks for it cannot start",
                                 excerpt(site_.tres.name(gres))),
                     job);
      }
    }
  }

  Site& site_;
  LocalTime clock_;
  AssociationIndex index_;
  /// Whether a file listed the QOS, and how many of the site's are from it or were reported.
  bool knows_qos_;
  std::size_t known_qos_ = site_.qos.size();
  /// A file may have been stripped of paths, but one record without them is cut off.
  bool had_paths_ = false;
  std::uint64_t tasks_ = 0;
  /// The jobs whose SubmitTime is in a form that is not known. No user decides that.
  std::size_t unknown_times_ = 0;
  /// Not 0 for each GRES that some node has.
  TresAmounts installed_;
  std::string words_;
  std::unordered_map<std::string, RequestId> requests_;
  JobNotices notices_;
  JobFileExtent extent_;
};

/// Keeps an error message or another command's output from passing for an empty queue.
void check_lists_no_jobs(const std::filesystem::path& path) {
  LineReader lines(path);
  while (const auto line = lines.next()) {
    if (same_word(trimmed(*line), "No jobs in the system")) return;
  }
  lines.reject_file("has no line that begins with JobId=; save `scontrol show job`");
}

}  // namespace

JobFileExtent read_job_file(const std::filesystem::path& path, bool knows_qos, Site& site,
                            const Notify& notify) {
  const std::string file = path.string();
  JobFileReader reader(site, knows_qos);
  read_scontrol_records(path, "JobId", begins_job_record, [&](const ScontrolRecord& record) {
    reader.add(record);
    // What a job asks of GRES comes last, and is absent if it asks for none.
    if (record.unended_line > 0 && !site.jobs.empty()) {
      notify(fmt::format(
          "{}:{}: the file stops without a line end; if it is cut off, job {} may lack fields",
          file, record.unended_line, site.jobs.back().raw_number));
    }
  });
  if (site.jobs.empty()) check_lists_no_jobs(path);
  reader.finish(file);
  reader.notices().send(file, notify);
  return reader.extent();
}

}  // namespace fairwarp
