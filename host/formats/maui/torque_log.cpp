#include "host/formats/maui/torque_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::maui {
namespace {

/// `MM/DD/YYYY HH:MM:SS;type;job id;key=value ...`
struct LogRecord {
  char type;
  std::string_view id;
  std::string_view text;
};

std::optional<LogRecord> parse_log_record(std::string_view line) {
  const std::size_t first = line.find(';');
  const std::string_view stamp = line.substr(0, first);
  if (first == line.npos || std::ranges::count(stamp, '/') != 2 ||
      std::ranges::count(stamp, ':') != 2 || line.find(';', first + 1) != first + 2) {
    return std::nullopt;
  }
  const std::string_view rest = line.substr(first + 3);
  const std::string_view id = rest.substr(0, rest.find(';'));
  return LogRecord{line[first + 1], id, rest.substr(std::min(id.size() + 1, rest.size()))};
}

/// The pairs of one record.
class LogValues {
 public:
  explicit LogValues(std::string_view text) : words_(split_words(text)) {}

  /// Empty if it is absent.
  std::string_view operator[](std::string_view key) const {
    for (const std::string_view word : words_) {
      if (word.size() > key.size() && word[key.size()] == '=' && word.starts_with(key)) {
        return unquoted(word.substr(key.size() + 1));
      }
    }
    return {};
  }

  /// The value as `read` takes it, or a zero if it is absent.
  template <class Read>
  auto get(std::string_view key, Read read) const {
    const std::string_view value = (*this)[key];
    return value.empty() ? decltype(read(value)){} : read_value(key, value, read);
  }

  std::int64_t number(std::string_view key, std::int64_t least, std::int64_t most) const {
    return get(key, [&](std::string_view text) { return read_integer(text, least, most); });
  }
  /// 0 is never.
  std::int64_t time(std::string_view key) const { return number(key, 0, kMaxSeconds - 1); }

 private:
  std::vector<std::string_view> words_;
};

/// `12.server`, `12[3].server` or `12-3.server`, as sacct would write it.
std::string sacct_id_of(std::string_view id) {
  std::string own(id.substr(0, id.find('.')));
  std::erase(own, ']');
  std::ranges::replace_if(own, [](char letter) { return letter == '[' || letter == '-'; }, '_');
  return own;
}

TorqueSize asked_size(const LogValues& values, const TorqueSize& held) {
  TorqueSize size = values.get("Resource_List.nodes", read_node_spec);
  if (size.procs == 0) size = values.get("Resource_List.select", read_node_spec);
  const auto count = [&](std::string_view key) {
    return static_cast<std::uint64_t>(values.number(key, 0, kMaxProcs));
  };
  size.procs = std::max({size.procs, count("Resource_List.procs"), count("Resource_List.ncpus")});
  size.gpus = std::max(size.gpus, count("Resource_List.ngpus"));
  if (size.procs == 0) size = held;
  // Parts that ask for less than a node may share one.
  if (held.nodes > 0) size.nodes = std::min(size.nodes, held.nodes);
  size.nodes = std::max<std::uint64_t>(size.nodes, 1);
  size.procs = std::max(size.procs, size.nodes);
  const std::vector<std::string_view> place = read_list(values["Resource_List.place"], ':');
  size.is_exclusive = size.is_exclusive || std::ranges::any_of(place, [](std::string_view word) {
                        return word.starts_with("excl");
                      });
  return size;
}

/// `-l qos=fast`, or `-W x=QOS:fast`.
std::string_view asked_qos(const LogValues& values) {
  for (const std::string_view item : read_list(values["x"], ';')) {
    if (item.starts_with("QOS:") || item.starts_with("qos:")) return item.substr(4);
  }
  return values["Resource_List.qos"];
}

/// Of a last line that has no line end, as in the copy of a log that is being written.
bool is_cut_off(const std::optional<LogRecord>& record) {
  if (!record) return true;
  const LogValues values(record->text);
  if (record->type == 'S') return values["exec_host"].empty();
  return record->type == 'E' &&
         (values["end"].empty() || values["end"].size() < values["ctime"].size());
}

/// Servers write the E record of such a job with no start, or with one equal to its end.
bool has_never_started(const LogValues& values, bool is_deleted) {
  const std::int64_t start = values.time("start");
  return start == 0 || (start == values.time("end") && (is_deleted || values["exec_host"].empty()));
}

class TorqueLog {
 public:
  TorqueLog(LineReader lines, HistoryReading& with) : lines_(std::move(lines)), with_(with) {}

  void read() {
    bool has_records = false;
    while (const auto line = lines_.next()) {
      const std::optional<LogRecord> record = parse_log_record(trimmed(*line));
      // A title or a prompt may stand above the records.
      const bool is_title = !has_records && line->find(';') == line->npos;
      if (!record && (is_title || trimmed(*line).empty())) continue;
      if (lines_.stops_in_line() && has_records && is_cut_off(record)) {
        with_.sink.skip("cut_off", 1);
        continue;
      }
      if (!record) {
        lines_.reject_line(
            fmt::format("{}: expected a record such as MM/DD/YYYY HH:MM:SS;E;12.server;user=u1 ...",
                        excerpt(*line)));
      }
      has_records = true;
      at_line(lines_.line_number(), [&] { take(*record); });
    }
    // A job that is deleted while it runs has an E record too.
    for (const std::string& id : deleted_) {
      with_.sink.skip(running_.contains(id) ? "other_event" : "never_started", 1);
    }
    for (const auto& run : running_) {
      at_line(run.second.line, [&] { add_row(run.first, run.second.text, "RUNNING"); });
    }
  }

 private:
  /// An S record that no E or R has followed yet.
  struct OpenRun {
    std::string text;
    std::uint64_t line;
  };

  template <class Work>
  void at_line(std::uint64_t line, Work work) {
    try {
      work();
    } catch (const InputError& error) {
      lines_.reject_line(error.what(), lines_.line_number() - line);
    }
  }

  void take(const LogRecord& record) {
    const std::string id = sacct_id_of(record.id);
    // An array has records of its own, beside those of its tasks.
    if (id.ends_with('_') || std::string_view("SERDA").find(record.type) == std::string::npos) {
      return with_.sink.skip("other_event", 1);
    }
    if (record.type == 'D' || record.type == 'A') {
      return with_.sink.skip("other_event", deleted_.insert(id).second ? 0 : 1);
    }
    with_.sink.skip(record.type == 'E' ? "other_event" : "requeued", running_.erase(id));
    if (record.type == 'R') return with_.sink.skip("other_event", 1);
    if (record.type == 'E') {
      const std::size_t deletions = deleted_.erase(id);
      with_.sink.skip("other_event", deletions);
      return add_row(id, record.text, deletions > 0 ? "CANCELLED" : "");
    }
    running_[id] = {std::string(record.text), lines_.line_number()};
  }

  /// An empty state is told from the exit status.
  void add_row(const std::string& id, std::string_view text, std::string_view state) {
    using enum HistoryField;
    const LogValues values(text);
    if (has_never_started(values, state == "CANCELLED")) return with_.sink.skip("never_started", 1);
    row_ = {};
    cells_.clear();
    row_[kJobId] = id;
    row_[kUser] = values["user"];
    row_[kGroup] = values["group"];
    row_[kAccount] = values["account"].empty() ? values["group"] : values["account"];
    row_[kPartition] = values["queue"];
    row_[kQos] = asked_qos(values);
    set_size(values);
    const bool is_over_limit = set_times(values, state != "RUNNING");
    const bool has_failed = values.number("Exit_status", -(1LL << 31), 1LL << 32) != 0;
    const std::string_view outcome = has_failed ? "FAILED" : "COMPLETED";
    row_[kState] = is_over_limit && has_failed ? "TIMEOUT" : (state.empty() ? outcome : state);
    with_.sink.add(row_);
  }

  /// Returns whether it ran to its limit.
  bool set_times(const LogValues& values, bool has_ended) {
    using enum HistoryField;
    const std::int64_t start = values.time("start");
    set(kSubmit, values.time(values.time("ctime") > 0 ? "ctime" : "qtime"));
    set(kEligible, values.time("etime"));
    set(kStart, start);
    const Duration limit = values.get("Resource_List.walltime", read_clock_duration);
    set(kTimelimitSeconds, limit.count());
    if (!has_ended) return false;
    if (values.time("end") == 0) throw InputError("the E record has no end; is it cut short?");
    set(kEnd, values.time("end"));
    if (!values["resources_used.cput"].empty()) {
      row_[kCpuSeconds] = cells_.emplace_back(
          fmt::format("{}", values.get("resources_used.cput", read_clock_duration).count()));
    }
    return limit > Duration{0} && values.time("end") - start >= limit.count();
  }

  void set_size(const LogValues& values) {
    using enum HistoryField;
    const TorqueSize held = values.get("exec_host", read_exec_host);
    const TorqueSize asked = asked_size(values, held);
    set(kCpus, held.procs);
    set(kNodes, held.nodes);
    set(kReqCpus, asked.procs);
    set(kReqNodes, asked.nodes);
    set(kReqGpus, asked.gpus);
    row_[kConstraints] = cells_.emplace_back(asked.features);
    if (asked.is_exclusive) row_[kSubmitLine] = "sbatch --exclusive";
    set(kReqMem, values.get("Resource_List.pmem", read_torque_size), "Mc");
    set(kReqMem, values.get("Resource_List.mem", read_torque_size), "M");
  }

  /// A zero leaves the cell as it is.
  template <class Number>
  void set(HistoryField field, Number number, std::string_view unit = {}) {
    if (number > 0) row_[field] = cells_.emplace_back(fmt::format("{}{}", number, unit));
  }

  LineReader lines_;
  HistoryReading& with_;
  std::map<std::string, OpenRun> running_;
  /// The first D or A record of each is counted once it is known whether the job ran.
  std::set<std::string> deleted_;
  HistoryRow row_;
  /// The text of the row's cells that the record does not hold as such.
  std::deque<std::string> cells_;
};

}  // namespace

bool is_torque_log(std::string_view start) {
  constexpr std::size_t kLinesToLookAt = 5;
  std::vector<std::string_view> lines = read_list(start, '\n');
  lines.resize(std::min(lines.size(), kLinesToLookAt));
  return std::ranges::any_of(lines, [](auto line) { return parse_log_record(line).has_value(); });
}

void read_torque_log(LineReader lines, HistoryReading& with) {
  TorqueLog(std::move(lines), with).read();
}

}  // namespace fairwarp::maui
