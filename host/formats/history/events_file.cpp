#include "host/formats/history/events_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/queue/sbatch_words.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp {
namespace {

/// Takes one of the simulator's own options out of the words, and returns its value, or nothing.
std::string take_simulator_option(std::vector<std::string>& words, std::string_view name) {
  const auto option = std::ranges::find(words, name);
  if (option == words.end()) return {};
  if (option + 1 == words.end()) throw InputError(fmt::format("{} needs a value", name));
  std::string value = std::move(option[1]);
  words.erase(option, option + 2);
  return value;
}

std::int64_t read_event_offset(std::string_view text) {
  const double seconds = std::floor(read_real(text));
  if (seconds >= kMaxSeconds) throw InputError("expected seconds, under 136 years");
  return static_cast<std::int64_t>(seconds);
}

std::int64_t number_of_event(std::string_view given, std::string_view name, std::int64_t next) {
  constexpr std::string_view kPrefix = "jobid_";
  const bool is_named = name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
                        name.find_first_not_of("0123456789", kPrefix.size()) == name.npos;
  if (given.empty() && !is_named) return next;
  return read_value("the job's number", given.empty() ? name.substr(kPrefix.size()) : given,
                    read_job_number);
}

/// As sacct would show it, but with no blank inside a value.
std::string submit_line_of(const SbatchWords& words) {
  std::string line = "sbatch";
  for (auto [name, value] : words.options) {
    if (name == "wrap") continue;
    std::ranges::replace(value, ' ', '_');
    if (!value.empty()) {
      line += fmt::format(" --{}={}", name, value);
    } else if (!std::ranges::find(known_sbatch_options(), name, &SbatchOption::name)->needs_value) {
      line += " --" + name;
    }
  }
  return line;
}

void read_event(std::string_view line, std::int64_t& next_number, HistorySink& sink) {
  using enum HistoryField;
  const std::size_t bar = std::min(line.find('|'), line.size());
  std::vector<std::string> head = split_command_line(line.substr(0, bar));
  const std::string offset = take_simulator_option(head, "-dt");
  const std::string kind = take_simulator_option(head, "-e");
  if (offset.empty() || kind.empty() || !head.empty() || bar == line.size()) {
    throw InputError(fmt::format(
        "{} is no event; expected `-dt SECONDS -e submit_batch_job | OPTIONS`", excerpt(line)));
  }
  if (kind != "submit_batch_job") return sink.skip("other_event", 1);

  std::vector<std::string> tail = split_command_line(line.substr(bar + 1));
  const std::string given_number = take_simulator_option(tail, "-jid");
  const std::string run_time = take_simulator_option(tail, "-sim-walltime");
  const std::string cancel_in = take_simulator_option(tail, "-cancel-in");
  const SbatchWords words = parse_sbatch_words(tail);
  const std::int64_t number = number_of_event(given_number, words["job-name"], next_number);
  next_number = std::max(next_number, number + 1);

  const std::string id = std::to_string(number);
  const std::string submit = std::to_string(read_value("-dt", offset, read_event_offset));
  const std::string submit_line = submit_line_of(words);
  HistoryRow row{.is_planned = true};
  row[kJobId] = id;
  row[kSubmit] = submit;
  row[kSubmitLine] = submit_line;
  row[kCancelIn] = cancel_in;
  if (!words.has("job-name")) row[kJobName] = words.script;
  if (!run_time.starts_with('-')) row[kElapsed] = run_time;
  sink.add(row);
}

}  // namespace

void read_events_file(LineReader lines, std::int64_t& next_number, HistorySink& sink) {
  while (const auto line = lines.next()) {
    const std::string_view text = trimmed(*line);
    if (text.empty() || text.starts_with('#')) continue;
    try {
      read_event(text, next_number, sink);
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
}

}  // namespace fairwarp
