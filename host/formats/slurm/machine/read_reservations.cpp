#include "host/formats/slurm/machine/read_reservations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {
namespace {

constexpr std::array<std::pair<std::string_view, Duration>, 3> kReservationPeriods{{
    {"HOURLY", std::chrono::hours{1}},
    {"DAILY", std::chrono::days{1}},
    {"WEEKLY", std::chrono::weeks{1}},
}};

/// They move a reservation in time or to other nodes, end it early, or draw in jobs that did not
/// name it.
constexpr auto kUnmodelledReservationFlags = std::to_array<std::string_view>(
    {"WEEKDAY", "WEEKEND", "TIME_FLOAT", "REPLACE", "REPLACE_DOWN", "PURGE_COMP", "MAGNETIC"});

std::vector<std::string_view> reservation_list(const ScontrolRecord& record, std::string_view key) {
  const std::string_view text = record.find(key).value_or("");
  return read_list(text == "(null)" ? "" : text);
}

Interval reserved_interval(const ScontrolRecord& record, const LocalTime& clock) {
  const auto read_instant = [&](std::string_view text) {
    if (const auto instant = clock.parse(text)) return *instant;
    throw InputError("expected a time such as 2026-03-29T14:05:00; unset SLURM_TIME_FORMAT");
  };
  const Instant start = record.get("StartTime", read_instant);
  const Instant end = record.get("EndTime", read_instant);
  if (end < start) throw InputError("the reservation ends before it starts");
  return {start, end};
}

bool reserves_part_of_nodes(const ScontrolRecord& record, const Reservation& reservation,
                            Site& site) {
  if (!record.find("TRES")) return false;
  std::uint64_t cpus = 0;
  for_each_node(reservation.nodes, [&](NodeId node) { cpus += site.nodes.kind_of(node).cpus; });
  const auto read_tres = [&](std::string_view text) { return read_tres_amounts(text, site.tres); };
  return record.get("TRES", read_tres)[kCpuTres] < cpus;
}

}  // namespace

void apply_reservation_flag(std::string_view flag, Reservation& reservation) {
  reservation.is_flexible |= flag == "FLEX";
  reservation.is_magnetic |= flag == "MAGNETIC";
  reservation.takes_any_nodes |= flag == "ANY_NODES" || flag == "LICENSE_ONLY";
  reservation.is_maintenance |= flag == "MAINT";
  reservation.may_overlap |= flag == "OVERLAP";
  reservation.closes_partitions |= flag == "MAINT" || flag == "ALL_NODES" || flag == "PART_NODES";
  for (const auto& [name, period] : kReservationPeriods) {
    if (flag == name) reservation.period = period;
  }
}

void read_reservations(const std::filesystem::path& path, Site& site, KeyNotices& notices) {
  const LocalTime clock(site.time_zone);
  const std::string file = path.string();
  read_scontrol_records(path, {"ReservationName"}, [&](const ScontrolRecord& record) {
    Reservation reservation{.name = std::string(record.fields.front().value),
                            .during = reserved_interval(record, clock)};
    reservation.nodes = record.get("Nodes", [&](std::string_view names) {
      return select_known_nodes(names, site, file, notices);
    });
    for (const auto user : reservation_list(record, "Users")) reservation.users.emplace_back(user);
    for (const auto account : reservation_list(record, "Accounts")) {
      reservation.accounts.push_back(lower_case(account));
    }

    const std::string owner = "reservation " + reservation.name;
    for (const std::string_view flag : reservation_list(record, "Flags")) {
      apply_reservation_flag(flag, reservation);
      if (std::ranges::count(kUnmodelledReservationFlags, flag.substr(0, flag.find('='))) > 0) {
        site.unmodelled.push_back({"a reservation's " + std::string(flag.substr(0, flag.find('='))),
                                   fmt::format("{}: {}", file, owner)});
      }
    }
    for (const char* key : {"Groups", "Licenses", "MaxStartDelay", "QOS", "AllowedPartitions"}) {
      const std::string_view value = record.find(key).value_or("");
      if (is_blank(value)) continue;
      site.unmodelled.push_back({"a reservation's " + std::string(key),
                                 fmt::format("{}: {} of {}", file, excerpt(value), owner)});
    }
    if (reserves_part_of_nodes(record, reservation, site)) {
      notices.give("CoreCnt", file, owner + " holds only some cores, but is given whole nodes");
    }
    site.reservations.push_back(std::move(reservation));
  });
}

}  // namespace fairwarp
