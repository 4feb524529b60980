#include "apps/cli/slurm/squeue_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "apps/cli/slurm/field_format.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

struct ListedState {
  JobState state;
  const char* code;
  const char* name;
};

constexpr auto kListedStates = std::to_array<ListedState>({
    {JobState::kPending, "PD", "PENDING"},
    {JobState::kRunning, "R", "RUNNING"},
    {JobState::kSuspended, "S", "SUSPENDED"},
    {JobState::kFailed, "PR", "PREEMPTED"},
});

constexpr auto kSqueueHeadings = std::to_array<std::pair<char, const char*>>({
    {'i', "JOBID"},
    {'A', "JOBID"},
    {'P', "PARTITION"},
    {'j', "NAME"},
    {'u', "USER"},
    {'a', "ACCOUNT"},
    {'q', "QOS"},
    {'t', "ST"},
    {'T', "STATE"},
    {'M', "TIME"},
    {'l', "TIME_LIMIT"},
    {'L', "TIME_LEFT"},
    {'D', "NODES"},
    {'C', "CPUS"},
    {'Q', "PRIORITY"},
    {'y', "NICE"},
    {'r', "REASON"},
    {'N', "NODELIST"},
    {'R', "NODELIST(REASON)"},
    {'Y', "SCHEDNODES"},
    {'V', "SUBMIT_TIME"},
    {'S', "START_TIME"},
    {'e', "END_TIME"},
});

const ListedState& state_of(const SqueueRow& row) {
  return *std::ranges::find(kListedStates, row.state, &ListedState::state);
}

template <class Id, class Row>
std::string joined_names(const std::vector<Id>& ids, const Column<Id, Row>& rows) {
  std::string names;
  for (const Id id : ids) names += (names.empty() ? "" : ",") + rows[id].name;
  return names;
}

std::string squeue_time_cell(const SqueueRow& row, char letter, const OpenSite& open) {
  const Submission& job = row.job->submission;
  const Duration run = row.state == JobState::kPending
                           ? Duration::zero()
                           : std::max(open.now - row.start, Duration::zero());
  if (letter == 'M') return format_short_duration(run);
  if (letter == 'V') return open.clock.format(job.submit);
  if (letter == 'S') return row.start == kNever ? "N/A" : open.clock.format(row.start);
  if (letter == 'e') {
    if (row.start == kNever) return "N/A";
    return job.time_limit == kUnlimitedTime ? "NONE"
                                            : open.clock.format(row.start + job.time_limit);
  }
  if (job.time_limit == kUnlimitedTime) return "UNLIMITED";
  return format_short_duration(letter == 'l' ? job.time_limit
                                             : std::max(job.time_limit - run, Duration::zero()));
}

std::string squeue_cell(const SqueueRow& row, char letter, const OpenSite& open) {
  const Site& site = open.site;
  const bool is_pending = row.state == JobState::kPending;
  const auto nodes = [&] { return format_host_list(site.nodes, row.nodes); };
  switch (letter) {
    case 'i': return row.label;
    case 'A': return std::to_string(row.job->raw_number);
    case 'P': return joined_names(row.partitions, site.partitions);
    case 'j': return row.job->submission.details->name;
    case 'u': return row.job->user;
    case 'a': return row.job->account;
    case 'q': return joined_names(site.requests[row.job->submission.request].qos, site.qos);
    case 't': return state_of(row).code;
    case 'T': return state_of(row).name;
    case 'D': return std::to_string(row.node_count);
    case 'C': return std::to_string(row.cpus);
    case 'Q': return std::to_string(row.priority);
    case 'y': return std::to_string(row.job->submission.details->nice);
    case 'r': return row.reason + row.reason_detail;
    case 'R': return is_pending ? '(' + row.reason + row.reason_detail + ')' : nodes();
    case 'N': return is_pending ? "" : nodes();
    case 'Y': return is_pending && !row.nodes.empty() ? nodes() : "(null)";
    default: return squeue_time_cell(row, letter, open);
  }
}

/// `cpu=4,mem=8000M,gres/gpu=1`, as in Slurm's AllocTRES.
std::string held_tres(const TresAmounts& amounts, const TresCatalog& catalog) {
  std::string text;
  for (const TresId tres : catalog.tracked()) {
    if (amounts[tres] == 0) continue;
    text += fmt::format("{}{}={}{}", text.empty() ? "" : ",", catalog.name(tres), amounts[tres],
                        tres == kMemoryTres ? "M" : "");
  }
  return text;
}

std::string_view squeue_format(const SqueueOptions& options) {
  if (!options.format.empty()) return options.format;
  if (options.shows_starts) return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
  return options.is_long ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                         : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

}  // namespace

std::set<JobState> read_listed_states(std::span<const std::string> names) {
  const std::array<std::string, 1> all{"all"};
  std::set<JobState> states;
  for (const std::string& name : names.empty() ? std::span<const std::string>(all) : names) {
    bool is_known = false;
    for (const ListedState& each : kListedStates) {
      if (same_word(name, each.code) || same_word(name, each.name) || same_word(name, "all")) {
        states.insert(each.state);
        is_known = true;
      }
    }
    if (!is_known) {
      throw InputError(fmt::format("--states {}: expected PD, R, S, PR or all", excerpt(name)));
    }
  }
  return states;
}

std::string queue_text(std::span<const SqueueRow> rows, const OpenSite& open,
                       const SqueueOptions& options) {
  std::string letters;
  for (const auto& [letter, heading] : kSqueueHeadings) letters += letter;
  const FieldFormat fields(squeue_format(options), letters);
  std::string text;
  if (!options.omits_header) {
    if (options.is_long) {
      text = absl::FormatTime("%a %b %d %H:%M:%S %Y\n",
                              absl::FromUnixSeconds(epoch_seconds(open.now)), open.clock.zone());
    }
    fields.add_line(text,
                    [&](char letter) { return kSqueueHeadings[letters.find(letter)].second; });
  }
  for (const SqueueRow& row : rows) {
    fields.add_line(text, [&](char letter) { return squeue_cell(row, letter, open); }, "MlL");
  }
  return text;
}

Table queue_table(std::span<const SqueueRow> rows, const Site& site) {
  Table table{{"job_id", "partition", "user", "state", "reason", "priority", "start", "nodelist",
               "account", "name", "nodes", "tres"}};
  for (const SqueueRow& row : rows) {
    table.rows.push_back({row.label, joined_names(row.partitions, site.partitions), row.job->user,
                          state_of(row).name, row.reason, std::int64_t{row.priority},
                          time_cell(row.start), format_host_list(site.nodes, row.nodes),
                          row.job->account, row.job->submission.details->name,
                          std::int64_t{row.node_count}, held_tres(row.tres, site.tres)});
  }
  return table;
}

}  // namespace fairwarp
