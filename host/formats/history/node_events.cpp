#include "host/formats/history/node_events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "host/formats/history/sacct_values.hpp"
#include "host/formats/slurm/machine/read_reservations.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/values/host_list.hpp"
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

/// A table of sacctmgr's whose rows each have nodes and an interval.
class NodeIntervals {
 public:
  NodeIntervals(const std::filesystem::path& file, std::string_view entity, const LocalTime& clock,
                const Notify& notify)
      : table(LineReader(file),
              {.is_header = is_event_header,
               .rule_of = rule_of_event_column,
               .key = std::string(kEventStart),
               .on_broken_row =
                   [&notify](const std::string& problem) { notify(problem + ", and is skipped"); },
               .remedy = fmt::format("save it with `sacctmgr -P show {}`", entity)}),
        clock_(clock) {
    for (const std::size_t column : {start_, end_}) {
      table.respell(column, TableReader::Content::kTime);
    }
  }

  std::string_view nodes() const { return table[nodes_]; }
  Interval during() {
    const auto read_time = [&](std::string_view text) { return read_sacct_time(text, clock_); };
    return {table.get(start_, read_time),
            is_unknown_value(table[end_]) ? kNever : table.get(end_, read_time)};
  }

  TableReader table;

 private:
  const LocalTime& clock_;
  std::size_t nodes_ = table.column("NodeName");
  std::size_t start_ = table.column(kEventStart);
  std::size_t end_ = table.column("TimeEnd|End");
};

/// Joins a row to the last one of its name, if it only carries that on.
void add_past_reservation(Reservation added, std::vector<Reservation>& all) {
  const auto last = std::ranges::find(all.rbegin(), all.rend(), added.name, &Reservation::name);
  if (last != all.rend() && last->nodes == added.nodes && last->during.end >= added.during.begin) {
    last->during.end = std::max(last->during.end, added.during.end);
  } else {
    all.push_back(std::move(added));
  }
}

}  // namespace

std::vector<Outage> read_node_events(const std::filesystem::path& file, const Nodes& nodes,
                                     const LocalTime& clock, const Notify& notify) {
  NodeIntervals rows(file, "event", clock, notify);
  TableReader& table = rows.table;
  const std::size_t state = table.column("State");

  std::vector<Outage> outages;
  std::size_t elsewhere = 0;
  while (table.next()) {
    if (rows.nodes().empty()) continue;  // a change in the cluster's size
    const std::optional<NodeId> node = nodes.find(rows.nodes());
    elsewhere += node ? 0 : 1;
    const Interval during = rows.during();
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

void add_past_reservations(const std::filesystem::path& file, Site& site, const LocalTime& clock,
                           const Notify& notify) {
  NodeIntervals rows(file, "reservation format=Name,Start,End,Flags,TRES,NodeNames", clock, notify);
  TableReader& table = rows.table;
  const std::size_t name = table.column("Name");
  const std::size_t flags = table.column("Flags");
  const std::optional<std::size_t> tres = table.find("TRES");
  std::vector<Reservation> past;
  std::size_t partial = 0;
  while (table.next()) {
    Reservation reservation{.name = std::string(table[name]), .during = rows.during()};
    reservation.nodes = table.get(table.column("NodeName"), [&](std::string_view names) {
      return known_nodes_in(is_unknown_value(names) ? "" : names, site.nodes);
    });
    for (const std::string_view flag : read_list(table[flags])) {
      apply_reservation_flag(flag, reservation);
    }
    const auto holds_some_cores = [&](std::string_view amounts) {
      TresCatalog catalog = site.tres;
      const std::uint64_t held = read_tres_amounts(amounts, catalog)[kCpuTres];
      std::uint64_t cpus = 0;
      for_each_node(reservation.nodes, [&](NodeId node) { cpus += site.nodes.kind_of(node).cpus; });
      return held > 0 && held < cpus;
    };
    if (tres && table.get(*tres, holds_some_cores)) {
      ++partial;
      continue;
    }
    // Each repeat has a row of its own.
    reservation.period = Duration::zero();
    past.push_back(std::move(reservation));
  }
  if (partial > 0)
    notify(fmt::format(
        "past reservations that held only some cores of their nodes are left out: {}", partial));
  std::ranges::stable_sort(past, {}, [](const Reservation& each) { return each.during.begin; });

  std::vector<Reservation> joined;
  for (Reservation& reservation : past) {
    // From its start on, the controller's own record of it says more.
    if (const auto current = find_named(site.reservations, reservation.name)) {
      reservation.during.end =
          std::min(reservation.during.end, site.reservations[*current].during.begin);
    }
    if (reservation.during.begin < reservation.during.end) {
      add_past_reservation(std::move(reservation), joined);
    }
  }
  std::ranges::move(joined, std::back_inserter(site.reservations));
}

}  // namespace fairwarp
