#include "host/workload/load_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "host/formats/history/node_events.hpp"
#include "host/formats/history/sdiag.hpp"
#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "host/workload/history/replay.hpp"
#include "host/workload/swf_workload.hpp"

namespace fairwarp {
namespace {

/// Opens the files one at a time, and only once each, since they may be many, or pipes.
class WorkloadFiles {
 public:
  WorkloadFiles(std::span<const std::filesystem::path> paths, const HistoryOptions& options)
      : rest_(paths), options_(options) {
    open_next();
    is_swf_ = format_->is_swf();
  }

  bool is_swf() const { return is_swf_; }
  /// The format of the file that next() last gave.
  const WorkloadFormat& format() const { return *format_; }

  std::optional<LineReader> next() {
    if (!opened_ && !rest_.empty()) open_next();
    if (opened_ && is_swf_ != format_->is_swf()) {
      throw InputError(
          fmt::format(
              "{} {} SWF, unlike the first file; give only SWF traces or only histories, or use ",
              opened_->name(), is_swf_ ? "does not look like" : "looks like") +
              option("format"),
          FileLine{opened_->name()});
    }
    return std::exchange(opened_, {});
  }

 private:
  void open_next() {
    LineReader& file = opened_.emplace(rest_.front());
    rest_ = rest_.subspan(1);
    format_ = options_.format != nullptr ? options_.format : &recognise_workload(file.peek());
    if (options_.format == nullptr && format_->recognises == nullptr) {
      // A table's later lines may be those of a script.
      const std::string_view start = file.peek();
      const std::string_view kind =
          other_kind_of_file(format_->is_swf() ? start : start.substr(0, start.find('\n')));
      if (!kind.empty()) file.reject_file(fmt::format("is {}", kind));
    }
    const bool names_columns = !options_.fields.empty() || !options_.columns.empty();
    if (options_.format == nullptr && format_->is_swf() && names_columns) {
      format_ = find_workload_format("sacct");
    }
  }

  std::span<const std::filesystem::path> rest_;
  const HistoryOptions& options_;
  std::optional<LineReader> opened_;
  const WorkloadFormat* format_ = nullptr;
  bool is_swf_ = false;
};

/// What else the controller showed held only at its capture.
void keep_configured_states(Site& site) {
  std::ranges::replace_if(
      site.nodes.state, [](NodeState state) { return state != NodeState::kFuture; },
      NodeState::kUp);
  for_each_node(site.configured_down,
                [&](NodeId node) { site.nodes.state[node] = NodeState::kDown; });
}

void forget_capture(Site& site) {
  site.usage.clear();
  for (Qos& qos : site.qos) qos.usage = {};
  site.captured_shares.clear();
  site.captured_priorities.clear();
  site.jobs.clear();
  site.allocated.clear();
  site.counted_jobs.reset();
  site.captured_at.reset();
  site.last_priority_pass.reset();
}

/// The record's own period and usage, if it was captured with the site.
void take_capture(const Site& site, const JobTable& jobs, Record& record) {
  if (site.history_begin) record.begin = site.history_begin;
  if (site.usage.empty()) return;
  Instant latest = jobs.submit.back();
  for (std::uint32_t i = 0; i < jobs.size(); ++i) {
    const Instant start = jobs.recorded_start[JobId{i}];
    if (start != kNever) latest = std::max(latest, start + jobs.run_time[JobId{i}]);
  }
  const Instant at = site.captured_at.value_or(latest);
  Record::CapturedUsage& usage = record.usage.emplace();
  usage = {at, site.last_priority_pass.value_or(at), site.usage};
  for (const Qos& qos : site.qos) usage.qos.push_back(qos.usage);
}

/// Adds the outages in the site's events, for a workload whose times count from `origin`.
void add_outages(const HistoryOptions& options, const LocalTime& clock, Instant origin,
                 Workload& workload, const Notify& notify) {
  if (!options.node_events || workload.site.nodes.names.empty()) return;
  const auto shifted = [&](Instant time) {
    return time == kNever ? time : Instant{} + std::max(time - origin, Duration{0});
  };
  for (Outage& outage :
       read_node_events(*options.node_events, workload.site.nodes, clock, notify)) {
    outage.during = {shifted(outage.during.begin), shifted(outage.during.end)};
    if (outage.during.begin < outage.during.end) workload.outages.push_back(std::move(outage));
  }
}

/// Other people's jobs would show that it was an operator who looked.
void check_whole_history(const History& history, const Site& site, const std::string& source) {
  if (!may_hide(site, "jobs") || history.jobs.empty() || history.jobs.front().is_planned) return;
  const std::string& user = history.owners.front().user;
  const bool has_others = std::ranges::any_of(
      history.owners, [&](const JobOwner& owner) { return owner.user != user; });
  if (has_others || user.empty() || (!site.captured_by.empty() && user != site.captured_by)) return;
  throw InputError(fmt::format(
      "{} has only the jobs of {}, and PrivateData hides other people's, so waits cannot be "
      "replayed; have an operator or root capture the site",
      source, excerpt(user)));
}

std::int64_t first_job_number(const Site& site) {
  const std::string_view text = site.setting("FirstJobId");
  std::uint32_t number = 1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Workload load_history(WorkloadFiles& files, const std::string& source, Site site,
                      const MachineRequest& machine, const HistoryOptions& options,
                      const Notify& notify) {
  Workload workload{.site = std::move(site)};
  const LocalTime site_clock(workload.site.time_zone);
  if (!options.timezone.empty()) workload.site.time_zone = options.timezone;
  const LocalTime clock(workload.site.time_zone);
  History history(clock, workload.site.tres, notify);
  HistoryReading reading{
      history, clock, notify, {options.fields, options.columns}, first_job_number(workload.site)};
  bool has_calendar = false;
  while (std::optional<LineReader> file = files.next()) {
    has_calendar = has_calendar || files.format().name != "events";
    files.format().read(std::move(*file), reading);
  }
  check_whole_history(history, workload.site, source);
  if (options.past_reservations && has_calendar && workload.site.nodes.size() > 0) {
    add_past_reservations(*options.past_reservations, workload.site, site_clock, notify);
  }
  replay_history(history, machine, workload, notify, options.tells_of_open_jobs);
  if (workload.jobs.size() > 0) {
    if (has_calendar) add_outages(options, site_clock, Instant{}, workload, notify);
    if (options.node_events && !has_calendar) {
      notify("these submissions have no dates, so the site's node events are left out");
    }
    if (workload.record && options.is_sites_own)
      take_capture(workload.site, workload.jobs, *workload.record);
    return workload;
  }
  if (workload.records == 0)
    throw InputError(fmt::format("{} has no jobs; {}", source, kSacctAdvice));
  throw InputError(
      fmt::format("{}: no record can run ({}); check the period, and the site or machine", source,
                  skipped_text(workload)));
}

}  // namespace

Workload load_workload(std::span<const std::filesystem::path> files, const MachineRequest& machine,
                       const Notify& notify, const HistoryOptions& options, Site site) {
  if (files.empty()) {
    throw InputError("no workload was given; name an SWF file or saved sacct output, or give " +
                     option("site"));
  }
  check_request(machine);
  if (site.nodes.size() > 0 && (machine.procs || machine.nodes || machine.cores_per_node)) {
    notify("the site lists its nodes, so " + option("procs") + ", " + option("nodes") + " and " +
           option("cores-per-node") + " are not used");
  }
  const std::string others = files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "";
  const std::string source = files.front().string() + others;
  WorkloadFiles opened(files, options);
  keep_configured_states(site);
  if (options.sdiag) site.backfill_pace = read_backfill_pace(*options.sdiag);
  Workload workload;
  if (opened.is_swf()) {
    SwfWorkload trace =
        load_swf_workload([&] { return opened.next(); }, source, std::move(site), machine, notify);
    workload = std::move(trace.workload);
    add_outages(options, LocalTime(workload.site.time_zone), trace.origin, workload, notify);
  } else {
    workload = load_history(opened, source, std::move(site), machine, options, notify);
  }
  forget_capture(workload.site);
  return workload;
}

void restore_capture(Site& site, Site captured) {
  captured.tres = std::move(site.tres);
  captured.associations = std::move(site.associations);
  captured.requests = std::move(site.requests);
  const auto add_the_rest = [](auto& rows, const auto& longer) {
    rows.insert(rows.end(), longer.begin() + std::ssize(rows), longer.end());
  };
  add_the_rest(captured.qos, site.qos);
  add_the_rest(captured.partitions, site.partitions);
  add_the_rest(captured.reservations, site.reservations);
  site = std::move(captured);
}

}  // namespace fairwarp
