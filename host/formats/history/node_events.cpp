#include "host/formats/history/node_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/history/sacct_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

constexpr std::string_view kEventStart = "TimeStart|Start";

bool is_event_time(std::string_view cell) {
  return cell.size() > std::size("2026-03-29") && cell.front() >= '0' && cell.front() <= '9';
}

CellRule rule_of_event_column(std::string_view heading, std::string_view /*separator*/) {
  const std::string name = folded_heading(heading);
  if (name.ends_with("start")) return {CellRule::Kind::kValue, is_event_time};
  return {name == "reason" ? CellRule::Kind::kText : CellRule::Kind::kUnread};
}

bool is_event_header(const std::vector<std::string>& cells) {
  return std::ranges::count(cells, "nodename", folded_heading) > 0;
}

}  // namespace

std::vector<Outage> read_node_events(const std::filesystem::path& file, const Nodes& nodes,
                                     const LocalTime& clock, const Notify& notify) {
  TableReader table(
      LineReader(file),
      {.is_header = is_event_header,
       .rule_of = rule_of_event_column,
       .key = std::string(kEventStart),
       .on_broken_row = [&](const std::string& problem) { notify(problem + ", and is skipped"); },
       .remedy = "save it with `sacctmgr -P show event`"});
  const std::size_t name = table.column("NodeName");
  const std::size_t start = table.column(kEventStart);
  const std::size_t end = table.column("TimeEnd|End");
  const std::size_t state = table.column("State");
  for (const std::size_t column : {start, end}) table.respell(column, TableReader::Content::kTime);
  const auto read_time = [&](std::string_view text) { return read_sacct_time(text, clock); };

  std::vector<Outage> outages;
  std::size_t elsewhere = 0;
  while (table.next()) {
    if (table[name].empty()) continue;  // a change in the cluster's size
    const std::optional<NodeId> node = nodes.find(table[name]);
    elsewhere += node ? 0 : 1;
    const Interval during{table.get(start, read_time),
                          is_unknown_value(table[end]) ? kNever : table.get(end, read_time)};
    const std::string shown = lower_case(table[state]);
    const bool is_down = shown.starts_with("down");
    // A cloud node that is powered down comes back when a job needs it.
    const bool is_asleep = !is_down && shown.find("dr") == std::string::npos &&
                           (shown.ends_with('~') || shown.find("power") != std::string::npos);
    if (node && !is_asleep && during.begin < during.end) {
      outages.push_back({{{*node, 1}}, during, is_down});
    }
  }
  if (elsewhere > 0) {
    notify(fmt::format("{}: events of nodes that the site lacks are left out: {}", table.name(),
                       elsewhere));
  }
  return outages;
}

}  // namespace fairwarp
