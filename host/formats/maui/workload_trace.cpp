#include "host/formats/maui/workload_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/lines/pasted_lines.hpp"

namespace fairwarp::maui {
namespace {

constexpr std::size_t kTraceFields = 44;

/// The fields that a replay uses, counted from 1 as the guide does.
enum class TraceField : std::uint8_t {
  kId = 1,
  kNodes = 2,
  kTasks = 3,
  kUser = 4,
  kGroup = 5,
  kLimit = 6,
  kState = 7,
  kClass = 8,
  kSubmit = 9,
  kStart = 11,
  kEnd = 12,
  kQos = 24,
  kAccount = 26,
  kProcsPerTask = 32,
};

bool is_node_record(std::string_view line) {
  return line.starts_with("COMPUTENODE ");
}

bool is_trace_heading(std::string_view line) {
  return line.empty() || line.starts_with('#') || line.starts_with("VERSION ");
}

void add_traced_job(std::span<const std::string_view> words, HistoryReading& with) {
  const auto field = [&](TraceField which) {
    const std::string_view text = words[index(which) - 1];
    return text == "[NONE]" ? std::string_view() : text;
  };
  const auto count = [&](TraceField which) {
    try {
      return read_integer(field(which), -1, kMaxProcs);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("field {} is {}: {}", index(which), excerpt(field(which)), error.what()));
    }
  };
  if (field(TraceField::kState) == "NotRun" || field(TraceField::kStart) == "0") {
    return with.sink.skip("never_started", 1);
  }
  const std::string_view name = field(TraceField::kId);
  const bool is_number = name.find_first_not_of("0123456789") == name.npos;
  const std::string id = is_number ? std::string(name) : std::to_string(with.next_number++);
  const std::string procs =
      std::to_string(std::max<std::int64_t>(count(TraceField::kTasks), 1) *
                     std::max<std::int64_t>(count(TraceField::kProcsPerTask), 1));
  const std::string_view queue =
      field(TraceField::kClass).substr(0, field(TraceField::kClass).find_first_of(":]"));
  // The QOS that it asked for, then the one that it had.
  const std::string_view qos =
      field(TraceField::kQos).substr(field(TraceField::kQos).find(':') + 1);

  using enum HistoryField;
  HistoryRow row;
  row[kJobId] = id;
  row[kUser] = field(TraceField::kUser);
  row[kGroup] = field(TraceField::kGroup);
  row[kAccount] = field(TraceField::kAccount).empty() ? row[kGroup] : field(TraceField::kAccount);
  row[kPartition] = queue.substr(queue.starts_with('[') ? 1 : 0);
  row[kQos] = qos == "DEFAULT" || qos == "0" ? "" : qos;
  row[kState] = field(TraceField::kState) == "Completed" ? "COMPLETED" : "CANCELLED";
  row[kSubmit] = field(TraceField::kSubmit);
  row[kStart] = field(TraceField::kStart);
  row[kEnd] = field(TraceField::kEnd);
  row[kTimelimitSeconds] = field(TraceField::kLimit);
  row[kCpus] = procs;
  if (count(TraceField::kNodes) > 0) row[kNodes] = field(TraceField::kNodes);
  with.sink.add(row);
}

}  // namespace

bool is_maui_trace(std::string_view start) {
  for (const std::string_view line : read_list(below_titles(start), '\n')) {
    if (is_trace_heading(line)) continue;
    const std::vector<std::string_view> words = split_words(line);
    return is_node_record(line) ||
           (words.size() >= kTraceFields && words[index(TraceField::kClass) - 1].starts_with('['));
  }
  return false;
}

void read_workload_trace(LineReader lines, HistoryReading& with) {
  lines.pass_titles();
  while (const auto line = lines.next()) {
    if (is_trace_heading(trimmed(*line))) continue;
    if (is_node_record(*line)) {
      throw InputError(
          FileLine{lines.name(), lines.line_number()},
          "this is Maui's resource trace, which lists nodes and no jobs; give a workload trace, "
          "and the machine as Torque's `nodes` file or with " +
              option("nodes") + " and " + option("cores-per-node"));
    }
    const std::vector<std::string_view> words = split_words(*line);
    try {
      if (words.size() < kTraceFields) {
        throw InputError(fmt::format("expected {} fields, found {}", kTraceFields, words.size()));
      }
      add_traced_job(words, with);
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
}

}  // namespace fairwarp::maui
