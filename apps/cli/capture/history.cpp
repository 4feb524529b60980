#include "apps/cli/capture/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "apps/cli/capture/slurm_text.hpp"

namespace fairwarp {
namespace {

/// ASCII's unit separator. Job names and command lines are full of `|`.
constexpr char kSacctDelimiter = '\x1f';

/// A requeued job has a row for each run, and a new submit time in each.
constexpr std::size_t kJobIdRawColumn = 1;
constexpr std::size_t kSubmitColumn = 12;

/// Slurm's spelling of epoch seconds.
std::string time_argument(Instant instant) {
  return fmt::format("uts{}", epoch_seconds(instant));
}

SlurmCommand sacct_command(Interval period) {
  return {
      "sacct",
      "-a",
      "-D",
      "-X",
      "-P",
      std::string("--delimiter=") + kSacctDelimiter,
      "-S",
      time_argument(period.begin),
      "-E",
      time_argument(period.end),
      "-o",
      fmt::format("JobID,JobIDRaw,JobName,User,UID,Account,AssocID,Partition,QOS,State,ExitCode,"
                  "Priority,Submit%{0},Eligible%{0},Start%{0},End%{0},ElapsedRaw,TimelimitRaw,"
                  "ReqCPUS,ReqNodes,ReqMem,ReqTRES,AllocTRES,NNodes,NCPUS,NodeList,Reason,Flags,"
                  "SubmitLine,Reservation,Constraints",
                  SlurmClient::kTimeWidth)};
}

/// The header and the rows. A row goes on over line breaks until it has all its cells.
std::vector<std::string> sacct_rows(std::string_view output) {
  std::vector<std::string> rows;
  const auto delimiters = std::ranges::count(output.substr(0, output.find('\n')), kSacctDelimiter);
  std::ptrdiff_t missing = 0;
  for (const std::string_view line : lines_of(output)) {
    if (missing <= 0) {
      rows.emplace_back(line);
      missing = delimiters;
    } else {
      rows.back().append(" ").append(line);
    }
    missing -= std::ranges::count(line, kSacctDelimiter);
  }
  return rows;
}

std::string psv_row(const std::vector<std::string_view>& cells) {
  std::string row;
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
    std::string cell = on_one_line(cells[i]);
    std::ranges::replace(cell, '|', ' ');
    row += cell + '|';
  }
  return row + on_one_line(cells.back()) + '\n';
}

CapturedFile fetch_table(const SlurmClient& client, const std::string& entity,
                         const std::string& cluster, Interval period, const std::string& columns) {
  const SlurmCommand command{"sacctmgr",
                             "-P",
                             "show",
                             entity,
                             "cluster=" + cluster,
                             "start=" + time_argument(period.begin),
                             "end=" + time_argument(period.end),
                             "format=" + columns};
  return {fmt::format("sacctmgr-{}.psv", entity), spelled_out(command), client.run(command)};
}

}  // namespace

CapturedFile fetch_job_history(const SlurmClient& client, Interval period, const Notify& notify) {
  constexpr std::chrono::days kDay{1};
  CapturedFile file{"sacct.psv", spelled_out(sacct_command(period)), ""};
  // The header has a key too, and so appears once like any row.
  std::unordered_set<std::string> on_earlier_days;
  for (Instant begin = period.begin; begin < period.end; begin += kDay) {
    const std::vector<std::string> rows =
        sacct_rows(client.run(sacct_command({begin, std::min(begin + kDay, period.end)})));
    std::unordered_set<std::string> on_this_day;
    const std::size_t columns = rows.empty() ? 0 : split_at(rows.front(), kSacctDelimiter).size();
    if (columns <= kSubmitColumn) throw SlurmCommandFailed("sacct did not print the columns asked");
    for (const std::string& row : rows) {
      const std::vector<std::string_view> cells = split_at(row, kSacctDelimiter);
      if (cells.size() != columns) {
        notify(fmt::format("sacct.psv: job {} is left out, because its row has {} cells, not {}",
                           on_one_line(cells.front()), cells.size(), columns));
        continue;
      }
      std::string key = fmt::format("{} {}", cells[kJobIdRawColumn], cells[kSubmitColumn]);
      if (!on_earlier_days.contains(key)) file.text += psv_row(cells);
      on_this_day.insert(std::move(key));
    }
    on_earlier_days.merge(on_this_day);
  }
  return file;
}

CapturedFile fetch_node_events(const SlurmClient& client, const std::string& cluster,
                               Interval period) {
  return fetch_table(client, "event", cluster, period,
                     fmt::format("Cluster,Event,NodeName,Start%{0},End%{0},State,TRES,User,Reason",
                                 SlurmClient::kTimeWidth));
}

CapturedFile fetch_past_reservations(const SlurmClient& client, const std::string& cluster,
                                     Interval period) {
  return fetch_table(
      client, "reservation", cluster, period,
      fmt::format("Name,Start%{0},End%{0},Flags,TRES,NodeNames", SlurmClient::kTimeWidth));
}

CapturedFile fetch_scheduler_figures(const SlurmClient& client) {
  const SlurmCommand command{"sdiag"};
  std::string text = client.run(command);
  text.resize(std::min(text.size(), text.find("Remote Procedure Call")));
  return {"sdiag.txt", spelled_out(command), std::move(text)};
}

}  // namespace fairwarp
