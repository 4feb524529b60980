#include "host/formats/lsf/accounting_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>

#include "host/formats/history/history_row.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::lsf {
namespace {

constexpr std::string_view kFinishMark = "\"JOB_FINISH\"";
/// The option bit of `bsub -x`, and the status of a job that ended well.
constexpr std::int64_t kExclusiveOption = 0x40;
constexpr std::int64_t kDoneStatus = 0x40;

/// The record stops before the last field that is read.
class RecordCutShort : public InputError {
  using InputError::InputError;
};

/// Takes a record's fields in turn, since nothing after the lists of hosts has a fixed position.
class RecordFields {
 public:
  explicit RecordFields(std::string_view line) : rest_(line) {}

  bool is_at_end() const { return rest_.empty(); }
  bool is_at_string() const { return rest_.starts_with('"'); }

  /// Without its quotes. One inside it stays doubled.
  std::string_view text(std::string_view what) {
    std::size_t end = rest_.find_first_of(" \t");
    const bool is_string = is_at_string();
    if (is_string) {
      end = rest_.find('"', 1);
      while (end != rest_.npos && rest_.substr(end).starts_with("\"\""))
        end = rest_.find('"', end + 2);
    }
    if (rest_.empty() || (is_string && end == rest_.npos)) {
      throw RecordCutShort(fmt::format("the record stops before the end of its {}", what));
    }
    const std::string_view field = is_string ? rest_.substr(1, end - 1) : rest_.substr(0, end);
    rest_.remove_prefix(field.size() + (is_string ? 2 : 0));
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return field;
  }

  std::int64_t number(std::string_view what, std::int64_t least = 0) {
    return value(what, [&](auto field) { return read_integer(field, least, kMaxSeconds - 1); });
  }

  /// Negative if it is unknown.
  double seconds(std::string_view what) {
    return value(what, [](auto field) { return field.starts_with('-') ? -1 : read_real(field); });
  }

  void skip(std::int64_t count, std::string_view what) {
    while (count-- > 0) text(what);
  }

 private:
  template <class Read>
  std::invoke_result_t<Read, std::string_view> value(std::string_view what, Read read) {
    const std::string_view field = text(what);
    try {
      return read(field);
    } catch (const InputError& error) {
      throw InputError(fmt::format("its {} is {}: {}", what, excerpt(field), error.what()));
    }
  }

  std::string_view rest_;
};

struct FinishRecord {
  std::int64_t end, number, options, procs, submit, begin, start;
  std::string_view user, queue, requirement, dependency;
  std::int64_t status;
  double user_seconds, system_seconds;
  std::string_view project;
  /// -1 for the elements of an array that never left the queue.
  std::int64_t task;
  /// These are only in the records of LSF 9 and later. The limit is in seconds, or negative.
  std::int64_t run_limit = -1;
  std::string_view effective_requirement;
};

/// Other releases and LSF's forks have other fields here, or none. So a record that goes on in
/// another way only lacks these.
void read_later_fields(RecordFields fields, FinishRecord& job) try {
  constexpr std::int64_t kFieldsToDescription = 21;
  if (fields.is_at_end()) return;
  fields.skip(kFieldsToDescription, "description");
  fields.skip(2 * fields.number("count of options"), "options");
  for (std::int64_t hosts = fields.number("count of hosts' usage"); hosts > 0; --hosts) {
    fields.skip(5, "host's usage");
    fields.skip(2 * fields.number("count of a host's figures"), "host's figures");
  }
  const std::int64_t run_limit = fields.number("run limit", -1);
  fields.skip(2, "mean memory");
  if (!fields.is_at_string()) return;
  job.effective_requirement = fields.text("effective requirement");
  job.run_limit = run_limit;
} catch (const InputError&) {
  job.effective_requirement = {};
}

FinishRecord read_finish_record(std::string_view line) {
  RecordFields fields(line);
  FinishRecord job{};
  fields.skip(2, "version");
  job.end = fields.number("end time");
  job.number = fields.number("job id");
  fields.skip(1, "user id");
  job.options = fields.number("options", -kMaxSeconds);
  job.procs = fields.number("number of processors");
  job.submit = fields.number("submit time");
  job.begin = fields.number("begin time");
  fields.skip(1, "deadline");
  job.start = fields.number("start time");
  job.user = fields.text("user");
  job.queue = fields.text("queue");
  job.requirement = fields.text("resource requirement");
  job.dependency = fields.text("dependency");
  // Seven strings, and in Volclava sometimes eight.
  while (fields.is_at_string()) fields.skip(1, "file names");
  fields.skip(fields.number("count of requested hosts"), "requested hosts");
  fields.skip(fields.number("count of execution hosts"), "execution hosts");
  job.status = fields.number("status");
  fields.skip(3, "command");
  job.user_seconds = fields.seconds("user time");
  job.system_seconds = fields.seconds("system time");
  fields.skip(18, "resource usage");
  job.project = fields.text("project");
  fields.skip(3, "login shell");
  if (fields.is_at_string()) fields.skip(1, "time event");
  job.task = fields.number("array index", -1);
  fields.skip(2, "peak memory");
  read_later_fields(fields, job);
  return job;
}

/// How many hosts `span[...]` asks for, or nothing if the slots may lie anywhere.
std::string hosts_spanned(const FinishRecord& job) {
  const auto number_after = [&](std::string_view key) {
    const std::size_t at = job.requirement.find(key, job.requirement.find("span["));
    std::int64_t value = 0;
    if (at == std::string_view::npos) return value;
    const std::string_view rest = job.requirement.substr(at + key.size());
    std::from_chars(rest.data(), rest.data() + rest.size(), value);
    return value;
  };
  if (number_after("hosts=") == 1) return "1";
  const std::int64_t tile = std::min(number_after("ptile="), job.procs);
  return tile > 0 ? fmt::to_string((job.procs + tile - 1) / tile) : "";
}

struct GpuRequest {
  std::int64_t count = 0;
  bool is_for_each_task = false;
};

/// `bsub -gpu` becomes a term such as `rusage[ngpus_physical=2.00/task]`. Without `/task` the GPUs
/// are for each host.
GpuRequest gpus_in(std::string_view requirement) {
  for (const std::string_view key :
       {"ngpus_physical=", "ngpus_excl_p=", "ngpus_excl_t=", "ngpus_shared="}) {
    const std::size_t at = requirement.find(key, requirement.find("rusage["));
    if (at == std::string_view::npos) continue;
    std::string_view term = requirement.substr(at + key.size());
    term = term.substr(0, term.find_first_of(":,] "));
    GpuRequest request{.is_for_each_task = term.ends_with("/task")};
    std::from_chars(term.data(), term.data() + term.size(), request.count);
    return request;
  }
  return {};
}

/// What no column holds, as sbatch would be given it. It is empty for most jobs.
std::string submit_line_of(const FinishRecord& job) {
  GpuRequest gpus = gpus_in(job.effective_requirement);
  if (gpus.count <= 0) gpus = gpus_in(job.requirement);
  const bool is_exclusive = (job.options & kExclusiveOption) != 0;
  if (gpus.count <= 0) return is_exclusive ? "sbatch --exclusive" : "";
  return fmt::format("sbatch --gpus-per-{}={} -n{}{}", gpus.is_for_each_task ? "task" : "node",
                     gpus.count, std::max<std::int64_t>(job.procs, 1),
                     is_exclusive ? " --exclusive" : "");
}

void add_finish_record(const FinishRecord& job, HistorySink& sink) {
  using enum HistoryField;
  if (job.start == 0) return sink.skip("never_started", 1);
  const bool has_cpu_time = job.user_seconds >= 0 && job.system_seconds >= 0;
  const std::string id =
      job.task > 0 ? fmt::format("{}_{}", job.number, job.task) : fmt::to_string(job.number);
  const std::string submit = fmt::to_string(job.submit);
  const std::string eligible = fmt::to_string(std::max(job.submit, job.begin));
  const std::string start = fmt::to_string(job.start);
  const std::string end = fmt::to_string(job.end);
  const std::string procs = fmt::to_string(std::max<std::int64_t>(job.procs, 1));
  const std::string hosts = hosts_spanned(job);
  const std::string cpu = fmt::format("{:.3f}", job.user_seconds + job.system_seconds);

  HistoryRow row;
  row[kJobId] = id;
  row[kState] = (job.status & kDoneStatus) != 0 ? "COMPLETED" : "FAILED";
  row[kSubmit] = submit;
  row[kEligible] = eligible;
  row[kStart] = start;
  row[kEnd] = end;
  row[kUser] = job.user;
  row[kAccount] = job.project;
  row[kPartition] = job.queue;
  row[kReqCpus] = row[kCpus] = procs;
  row[kReqNodes] = row[kNodes] = hosts;
  if (has_cpu_time) row[kCpuSeconds] = cpu;
  const std::string limit = job.run_limit > 0 ? fmt::to_string(job.run_limit) : "";
  row[kTimelimitSeconds] = limit;

  const std::string line = submit_line_of(job);
  row[kSubmitLine] = line;
  sink.add(row);
}

bool asks_more_than_span(std::string_view requirement) {
  return !requirement.empty() &&
         (!requirement.starts_with("span[") || requirement.find(']') + 1 != requirement.size());
}

/// Such as "JOB_RESIZE" "10.1" 1643910038.
bool is_other_event(std::string_view line) {
  return line.starts_with('"') && line.size() > 1 && line[1] != '"' &&
         line.substr(1, line.find("\" \"") - 1).find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_2") ==
             std::string_view::npos;
}

}  // namespace

bool is_like_accounting_log(std::string_view start) {
  return start.starts_with(kFinishMark) ||
         start.find(fmt::format("\n{} ", kFinishMark)) != std::string_view::npos;
}

void read_accounting_log(LineReader lines, HistoryReading& with) {
  bool has_record = false;
  std::uint64_t dependent = 0;
  std::uint64_t selective = 0;
  while (const auto whole = lines.next()) {
    const std::string_view line = trimmed(*whole);
    if (line.empty() || line.starts_with('#')) continue;
    if (!line.starts_with(kFinishMark)) {
      if (is_other_event(line)) {
        with.sink.skip("other_event", 1);
      } else if (has_record) {
        lines.reject_line(fmt::format("expected a record of lsb.acct, not {}", excerpt(line)));
      } else if (line.find("\"\"") != std::string_view::npos) {
        // The end of a record, as `tail -c` leaves it. A title has no empty strings.
        with.sink.skip("cut_off", 1);
      }
      continue;
    }
    has_record = true;
    try {
      const FinishRecord job = read_finish_record(line);
      dependent += job.dependency.empty() ? 0 : 1;
      selective += asks_more_than_span(job.requirement) ? 1 : 0;
      add_finish_record(job, with.sink);
    } catch (const RecordCutShort& error) {
      if (!lines.stops_in_line()) lines.reject_line(error.what());
      with.sink.skip("cut_off", 1);
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
  const auto report = [&](std::string_view what, std::uint64_t jobs) {
    if (jobs > 0)
      with.notify(fmt::format("{}: not modelled: {}, of {} jobs", lines.name(), what, jobs));
  };
  report("dependencies", dependent);
  report("resource requirements other than span[]", selective);
}

}  // namespace fairwarp::lsf
