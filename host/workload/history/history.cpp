#include "host/workload/history/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "host/formats/history/submit_line.hpp"
#include "host/formats/slurm/queue/begin_time.hpp"
#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// What `--nice` means when it has no value.
constexpr std::int32_t kPlainNice = 100;

SacctJobId read_row_id(const HistoryRow& row) {
  using enum HistoryField;
  if (const auto id = parse_sacct_job_id(row[kJobId])) return *id;
  if (const auto id = parse_sacct_job_id(row[kJobIdRaw])) return *id;
  row.reject(row[kJobId].empty() && !row[kJobIdRaw].empty() ? kJobIdRaw : kJobId,
             row[kJobId].ends_with('+') ? "it is cut short; `sacct -P` gives it whole"
                                        : "expected a job's id, such as 12, 12_3 or 12.batch");
}

SacctState read_row_state(const HistoryRow& row, const JobTimes& times) {
  using enum HistoryField;
  if (row.is_planned) return SacctState::kCompleted;
  if (const auto state = parse_sacct_state(row[kState])) return *state;
  if (!is_unknown_value(row[kState])) {
    row.reject(kState, "expected a job's state, such as COMPLETED");
  }
  const bool is_open = times.end == kUnknownSeconds && !row[kEnd].empty();
  if (times.start == kUnknownSeconds && !row[kStart].empty()) {
    return is_open || row[kEnd].empty() ? SacctState::kPending : SacctState::kCancelled;
  }
  return is_open ? SacctState::kRunning : SacctState::kCompleted;
}

bool shows_a_run(const HistoryRow& row, const JobTimes& times, SacctState state) {
  using enum HistoryField;
  if (row.is_planned || state == SacctState::kPending) return false;
  if (times.elapsed != kUnknownSeconds && times.elapsed > 0) return true;
  if (times.start == kUnknownSeconds && times.elapsed == kUnknownSeconds) return false;
  if (row[kNodeList] == "None assigned") return false;
  if (times.start == kUnknownSeconds && !row[kStart].empty()) return false;
  // Older releases give a job that is cancelled while pending a start, equal to its end.
  return state != SacctState::kCancelled || !is_unknown_value(row[kNodeList]);
}

void read_row_limit(const HistoryRow& row, HistoryJob& job) {
  using enum HistoryField;
  using enum HistoryJob::Limit;
  const HistoryField field = row[kTimelimitSeconds].empty() ? kTimelimit : kTimelimitSeconds;
  const std::string_view text = row[field];
  const bool is_figure = !text.empty() && text.front() >= '0' && text.front() <= '9';
  if (is_unknown_value(text)) {
    job.limit = kUnknown;
  } else if (!is_figure && (is_unlimited(text) || same_word(text, "UNLIMITE+"))) {
    job.limit = kUnlimited;
  } else if (!is_figure && same_word(text.substr(0, std::size("Partition") - 1), "Partition")) {
    job.limit = kOfPartition;
  } else {
    const Duration unit = field == kTimelimit ? std::chrono::minutes{1} : Duration{1};
    const Duration limit =
        row.get(field, [&](auto cell) { return read_sacct_duration(cell, unit); });
    const std::int64_t rounded = (limit + unit - Duration{1}) / unit * unit.count();
    job.limit_seconds = static_cast<PackedSeconds>(std::min(rounded, kMaxSeconds));
    job.limit = limit == Duration{0} ? kUnlimited : kGiven;
  }
}

float read_busy_cpus(const HistoryRow& row, const JobTimes& times) {
  using enum HistoryField;
  if (row[kCpuSeconds].empty() || is_unknown_value(row[kCpuSeconds]) ||
      times.elapsed == kUnknownSeconds) {
    return kUnknownBusyCpus;
  }
  const double busy = row.get(kCpuSeconds, read_real) / std::max<PackedSeconds>(times.elapsed, 1);
  return static_cast<float>(std::min<double>(busy, kMaxProcs));
}

/// Slurm shows 0, or a mark for no value, where it has measured nothing.
float read_watts(const HistoryRow& row, const JobTimes& times) {
  using enum HistoryField;
  constexpr std::string_view kItem = "energy=";
  constexpr double kMostWatts = 1e9;
  std::string_view text = row[kEnergy];
  if (const std::size_t at = row[kAllocTres].find(kItem); text.empty() && at != text.npos) {
    text = row[kAllocTres].substr(at + kItem.size());
  }
  if (text.empty() || times.elapsed == kUnknownSeconds || times.elapsed == 0) return kUnknownWatts;
  double joules = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), joules).ptr -
                     text.data());
  if (const std::size_t unit = std::string_view("KMGT").find(text.substr(0, 1));
      !text.empty() && unit != text.npos) {
    joules *= std::pow(1'000, unit + 1);
  }
  const double watts = joules / times.elapsed;
  return watts > 0 && watts < kMostWatts ? static_cast<float>(watts) : kUnknownWatts;
}

HistoryJob::Delay read_row_delay(const HistoryRow& row) {
  using enum HistoryField;
  using Delay = HistoryJob::Delay;
  if (row[kEligible].empty()) return Delay::kNotRecorded;
  const std::string_view reason = row[kReason];
  if (same_word(reason, "Dependency")) return Delay::kDependency;
  if (same_word(reason, "JobArrayTaskLimit")) return Delay::kThrottle;
  const bool is_chosen = same_word(reason, "BeginTime") || same_word(reason, "JobHeldUser") ||
                         same_word(reason, "JobHeldAdmin");
  return is_chosen || !row[kBegin].empty() || !row[kHold].empty() ? Delay::kByChoice
                                                                  : Delay::kUnexplained;
}

/// Energy differs from job to job, and would make each demand a new one.
void append_without_energy(std::string& key, std::string_view tres) {
  const std::size_t begin = std::min(tres.find("energy="), tres.size());
  key.append(tres.substr(0, begin))
      .append(tres.substr(std::min(tres.find(',', begin), tres.size())));
}

}  // namespace

History::History(const LocalTime& clock, TresCatalog& catalog, Notify notify)
    : clock_(clock), times_(clock), catalog_(catalog), notify_(std::move(notify)) {}

void History::count_records(std::uint64_t count) {
  records += count;
  if (records > kMaxRecords) {
    throw InputError(
        fmt::format("the workload is over the limit of {} records; split it", kMaxRecords));
  }
}

void History::skip(std::string_view reason, std::uint64_t count) {
  if (count == 0) return;
  count_records(count);
  tally(reason, count);
}

void History::tally(std::string_view reason, std::uint64_t count) {
  const auto known = skipped.find(reason);
  (known == skipped.end() ? skipped[std::string(reason)] : known->second) += count;
}

void History::notify_once(std::string_view notice) {
  if (!notices_.contains(notice)) notify_(*notices_.emplace(notice).first);
}

OwnerId History::owner_of(const HistoryRow& row) {
  using enum HistoryField;
  const std::string_view user = row[kUser].empty() ? row[kUid] : row[kUser];
  key_.assign(row[kCluster]).append(1, '\n').append(user).append(1, '\n').append(row[kAccount]);
  const auto [place, is_new] = owner_ids_.try_emplace(key_, owners.next_id());
  if (is_new) {
    owners.push_back({std::string(row[kCluster]), std::string(user),
                      row[kAccount] == "(null)" ? "" : std::string(row[kAccount])});
  }
  return place->second;
}

NodeListId History::node_list_of(const HistoryRow& row) {
  const std::string_view text = row[HistoryField::kNodeList];
  if (is_unknown_value(text) || text.ends_with('+')) return kUnknownNodes;
  const auto [place, is_new] = node_list_ids_.try_emplace(key_.assign(text), node_lists.next_id());
  if (is_new) node_lists.push_back(key_);
  return place->second;
}

DemandId History::demand_of(const HistoryRow& row, bool has_run) {
  using enum HistoryField;
  key_.assign(options_).push_back(has_run ? '+' : '-');
  for (auto at = static_cast<std::size_t>(kPartition); at < static_cast<std::size_t>(kAllocTres);
       ++at) {
    if (!row.cells[at].empty()) key_.append(row.cells[at]);
    key_.push_back('\n');
  }
  append_without_energy(key_, row[kAllocTres]);
  if (const auto known = demand_ids_.find(key_); known != demand_ids_.end()) return known->second;

  const SbatchWords options = words_of_options(options_);
  notify_unmodelled_options(options, [&](std::string_view notice) { notify_once(notice); });
  demands.push_back(read_demand(row, has_run, options, catalog_));
  std::string asked = options_;
  for (const HistoryField field :
       {kPartition, kConstraints, kReqCpus, kReqNodes, kReqMem, kReqTres, kReqGres, kReqGpus}) {
    asked.append(row[field]).push_back('\n');
  }
  asked_.push_back(asked_ids_.try_emplace(std::move(asked), asked_ids_.size()).first->second);
  return demand_ids_[key_] = id_at<DemandId>(demands.size() - 1);
}

void History::let_like_requests_spread() {
  struct Tally {
    std::size_t ran = 0;
    std::size_t spread = 0;
    DemandId example{};
  };
  std::vector<Tally> tallies(asked_ids_.size());
  for (const HistoryJob& job : jobs) {
    const Demand& demand = demands[job.demand];
    Tally& tally = tallies[asked_[job.demand]];
    tally.ran += job.has_run ? 1 : 0;
    if (demand.size.max_nodes != kUnlimitedCount || demand.held_nodes <= demand.size.min_nodes)
      continue;
    ++tally.spread;
    tally.example = job.demand;
  }
  for (std::uint32_t i = 0; i < demands.size(); ++i) {
    Request& size = demands[DemandId{i}].size;
    const Tally& tally = tallies[asked_[DemandId{i}]];
    if (tally.spread > 0 && 4 * tally.spread >= tally.ran && size.min_nodes == size.max_nodes) {
      size = demands[tally.example].size;
    }
  }
}

/// Applies the command line's options that are no part of a request. A begin time is left out if
/// the column Eligible already shows its effect.
JobDetails History::apply_line_options(const HistoryRow& row, HistoryJob& job, Submission& array) {
  using enum HistoryField;
  const auto if_given = [&](HistoryField field, auto take) {
    if (!row[field].empty()) row.get(field, take);
  };
  const Instant submit = at_second(job.times.submit);
  Submission asked;
  JobDetails own{.refuses_requeue = !row[kNoRequeue].empty()};
  if (row.is_planned) {
    if_given(kArray, [&](auto text) { read_array_tasks(text, array); });
    if_given(kCancelIn,
             [&](auto text) { own.cancel = submit + read_sacct_duration(text, Duration{1}); });
    own.name = row[kJobName];
    own.hold = row[kHold].empty() ? Hold::kNone : Hold::kByUser;
  }
  if (const std::size_t at = row[kArray].find('%'); at != std::string_view::npos) {
    if_given(kArray, [&](auto text) { own.throttle = read_job_count(text.substr(at + 1)); });
  }
  if_given(kNice, [&](auto text) { own.nice = text == "nice" ? kPlainNice : read_nice(text); });
  if_given(kTimeMin, [&](auto text) { own.time_min = read_time_limit(text); });
  if_given(kDeadline, [&](auto text) { own.deadline = read_begin_time(text, submit, clock_); });
  if (own.deadline != kNever && row[kTimelimit].empty() && row[kTimeMin].empty()) {
    own.time_min = std::chrono::minutes{1};
  }
  if_given(kKillOnInvalidDep,
           [&](auto text) { own.ends_on_failed_dependency = read_yes_no(text); });
  if_given(kDependency, [&](auto text) { read_dependencies(text, asked); });
  if (row[kEligible].empty()) {
    if_given(kBegin, [&](auto text) {
      const Instant begin = std::max(submit, read_begin_time(text, submit, clock_));
      job.times.eligible =
          static_cast<PackedSeconds>(std::min(epoch_seconds(begin), kMaxSeconds - 1));
    });
  }
  own.dependencies = asked.details->dependencies;
  own.needs_any_dependency = asked.details->needs_any_dependency;
  return own;
}

DetailsId History::details_of(const HistoryRow& row, JobDetails from_line) {
  using enum HistoryField;
  const bool is_plain = from_line == details.front();
  if (is_plain) {
    key_.assign(row[kGroup]).append(1, '\n').append(row[kUserPriority]);
    key_.append(1, '\n').append(row[kResumable]);
    if (const auto known = plain_details_.find(key_); known != plain_details_.end()) {
      return known->second;
    }
  }
  JobDetails own = std::move(from_line);
  own.group = row[kGroup];
  if (!is_unknown_value(row[kUserPriority])) own.user_priority = row.get(kUserPriority, read_nice);
  if (!is_unknown_value(row[kResumable])) own.is_resumable = row.get(kResumable, read_yes_no);
  DetailsId id = kNoDetails;
  if (own != details.front()) {
    if (own != details.back()) details.push_back(std::move(own));
    id = id_at<DetailsId>(details.size() - 1);
  }
  if (is_plain) plain_details_[key_] = id;
  return id;
}

void History::add(HistoryRow& row) {
  using enum HistoryField;
  const SacctJobId id = read_row_id(row);
  if (id.is_step) return skip("step", 1);
  if (id.is_cut) {
    notify_once("some ids of waiting arrays are cut off, so only their first task is replayed");
  }
  Submission array;
  if (!id.tasks.empty()) row.get(kJobId, [&](auto) { read_array_tasks(id.tasks, array); });
  HistoryJob job{.number = id.number,
                 .task = id.task.value_or(kNoTask),
                 .times = times_.read(row, id.number),
                 .details = kNoDetails,
                 .is_planned = row.is_planned};
  if (job.times.submit == kUnknownSeconds) {
    return skip("no_submit_time", std::max<std::size_t>(array.tasks.size(), 1));
  }
  if (row[kEligible].empty()) job.times.eligible = job.times.submit;

  options_.clear();
  std::optional<JobDetails> from_line;
  if (!row[kSubmitLine].empty()) {
    apply_submit_line(row, options_, id.component.value_or(0));
    try {
      from_line = apply_line_options(row, job, array);
    } catch (const InputError&) {
      if (row.is_planned) throw;
      notify_once("options in SubmitLine that cannot be read are left out");
    }
  }
  if (id.component) {
    (from_line ? *from_line : from_line.emplace()).component =
        Component{id.number - *id.component, *id.component};
  }
  if (array.details->throttle > 0) {
    (from_line ? *from_line : from_line.emplace()).throttle = array.details->throttle;
  }
  if (from_line || !row[kGroup].empty() || !row[kUserPriority].empty() ||
      !row[kResumable].empty()) {
    job.details = details_of(row, std::move(from_line).value_or(JobDetails{}));
  }
  job.busy_cpus = read_busy_cpus(row, job.times);
  job.watts = read_watts(row, job.times);
  read_row_limit(row, job);
  job.state = read_row_state(row, job.times);
  job.has_run = shows_a_run(row, job.times, job.state);
  job.delay = read_row_delay(row);
  job.nodes = job.has_run ? node_list_of(row) : kUnknownNodes;
  job.owner = owner_of(row);
  job.demand = demand_of(row, job.has_run);

  count_records(std::max<std::size_t>(array.tasks.size(), 1));
  if (!array.tasks.empty()) arrays_.emplace_back(jobs.size(), std::move(array.tasks));
  jobs.push_back(job);
}

void History::expand_arrays() {
  if (arrays_.empty()) return;
  std::deque<HistoryJob> rows = std::exchange(jobs, {});
  for (std::size_t row = 0; !rows.empty(); rows.pop_front(), ++row) {
    if (arrays_.empty() || arrays_.front().first != row) {
      jobs.push_back(rows.front());
      continue;
    }
    for (const std::uint32_t task : arrays_.front().second)
      jobs.emplace_back(rows.front()).task = task;
    arrays_.pop_front();
  }
}

}  // namespace fairwarp
