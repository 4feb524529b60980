#include "host/formats/history/workload_format.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "host/formats/history/events_file.hpp"
#include "host/formats/history/sacct_json.hpp"
#include "host/formats/lsf/accounting_log.hpp"
#include "host/formats/maui/torque_log.hpp"
#include "host/formats/maui/workload_trace.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/formats/swf.hpp"
#include "host/text/lines/pasted_lines.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kLinesToRecogniseWorkload = 12;

bool is_between_words(char letter) {
  return !absl::ascii_isalnum(static_cast<unsigned char>(letter)) && letter != '_';
}

/// An SWF record, or one that has lost a few fields or has a damaged one.
bool is_mostly_numbers(std::string_view line) {
  const std::vector<std::string> words =
      absl::StrSplit(std::string(line), absl::ByAnyChar(" \t,;\""), absl::SkipEmpty());
  if (words.size() < SwfReader::kFields) return false;
  return std::ranges::count_if(std::span(words).first(SwfReader::kFields), [](const auto& word) {
           return word.find_first_not_of("0123456789+-.") != std::string::npos;
         }) <= (words.size() == SwfReader::kFields ? 2 : 0);
}

bool is_like_sacct(std::string line) {
  if (std::ranges::count(line, '|') > 2 || line.find('\x1f') != std::string::npos) return true;
  const bool has_stamp = line.find(':') != std::string::npos && line.find('T') != line.npos &&
                         std::ranges::count(line, ':') >= 4;
  std::ranges::replace_if(line, is_between_words, ' ');
  return has_stamp || std::ranges::count_if(read_list(line, ' '), [](std::string_view word) {
                        return find_history_field(word).has_value();
                      }) >= 3;
}

/// A table whose first column is empty may begin with a semicolon too.
bool is_swf_comment(std::string_view line) {
  return line.starts_with(';') &&
         (std::ranges::count(line, ';') < 4 || !is_like_sacct(std::string(line)));
}

/// The name of a format that has no mark of its own.
std::string_view format_by_shape(std::string_view start) {
  bool has_table = false;
  for (std::size_t seen = 0; !start.empty() && seen < kLinesToRecogniseWorkload;) {
    const std::string_view whole = start.substr(0, start.find('\n'));
    start.remove_prefix(std::min(whole.size() + 1, start.size()));
    const std::string_view line = trimmed(whole);
    if (line.empty() || line.starts_with('#') || is_swf_comment(line) || is_pasted_line(line)) {
      continue;
    }
    ++seen;
    if (line.starts_with("-dt") || line.starts_with("-e ")) return "events";
    // Names like sacct's may stand above SWF's records too.
    if (is_mostly_numbers(line)) return "swf";
    has_table = has_table || is_like_sacct(std::string(line));
  }
  return has_table ? "sacct" : "swf";
}

bool is_json_object(std::string_view start) {
  return trimmed(below_titles(start)).starts_with('{');
}

void read_sacct(LineReader lines, HistoryReading& with) {
  read_sacct_text(std::move(lines), with.columns, with.sink, with.notify);
}

void read_json(LineReader lines, HistoryReading& with) {
  read_sacct_json(std::move(lines), with.sink);
}

void read_events(LineReader lines, HistoryReading& with) {
  read_events_file(std::move(lines), with.next_number, with.sink);
}

constexpr std::array kWorkloadFormats{
    WorkloadFormat{"swf"},
    WorkloadFormat{"sacct", read_sacct},
    WorkloadFormat{"sacct-json", read_json, is_json_object},
    WorkloadFormat{"events", read_events, nullptr, true},
    WorkloadFormat{"lsf", lsf::read_accounting_log, lsf::is_like_accounting_log, true},
    WorkloadFormat{"torque", maui::read_torque_log, maui::is_torque_log, true},
    WorkloadFormat{"maui-trace", maui::read_workload_trace, maui::is_maui_trace, true},
};

}  // namespace

std::span<const WorkloadFormat> workload_formats() {
  return kWorkloadFormats;
}

const WorkloadFormat* find_workload_format(std::string_view name) {
  const auto* const found = std::ranges::find(kWorkloadFormats, name, &WorkloadFormat::name);
  return found == kWorkloadFormats.end() ? nullptr : found;
}

const WorkloadFormat& recognise_workload(std::string_view start) {
  for (const WorkloadFormat& format : kWorkloadFormats) {
    if (format.recognises != nullptr && format.recognises(start)) return format;
  }
  return *find_workload_format(format_by_shape(start));
}

std::string_view other_kind_of_file(std::string_view start) {
  const auto has_line = [&](std::string_view begin) {
    return start.starts_with(begin) ||
           start.find("\n" + std::string(begin)) != std::string_view::npos;
  };
  const auto has_any = [&](std::initializer_list<std::string_view> begins) {
    return std::ranges::any_of(begins, has_line);
  };
  if (has_any(
          {"\"JOB_NEW\"", "\"JOB_START\"", "\"JOB_STATUS\"", "\"JOB_CLEAN\"", "\"MBD_START\""})) {
    return "LSF's event log, lsb.events; give its accounting log, lsb.acct";
  }
  if (has_any({"JobId="})) {
    return start.find(" JobName=") != std::string_view::npos
               ? "the output of `scontrol show job`, which is a queue and no history; put it in a "
                 "site's folder as scontrol-job.txt, or save the history with sacct"
               : "Slurm's log of completed jobs, which is not read; save the history with sacct";
  }
  if (has_any({"NodeName=", "PartitionName=", "SlurmctldHost=", "ClusterName="})) {
    return "part of a Slurm site, such as slurm.conf, and no history; give it as the site";
  }
  if (has_any({"Begin Queue", "Begin Parameters", "Begin Host", "RMPOLLINTERVAL", "SERVERHOST"})) {
    return "a scheduler's configuration, and no history; give it as the site";
  }
  const bool is_daemons_log =
      start.starts_with("[20") &&
      start.substr(0, start.find(']')).find('T') == std::size("[2026-03-29") - 1;
  return is_daemons_log ? "a Slurm daemon's log, and no history; save the history with sacct" : "";
}

}  // namespace fairwarp
