#include "apps/cli/forecast/users_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "apps/cli/output/json.hpp"
#include "apps/cli/results/report/page.hpp"
#include "host/formats/slurm/queue/hidden_jobs.hpp"

namespace fairwarp {
namespace {

/// What the page may show of a forecast.
struct PublicForecast {
  PublicForecast(const forecast::Forecast& whole, std::span<const ForecastRow> all_rows,
                 Instant moment)
      : site(whole.queue.site),
        clock(site.time_zone),
        now(moment),
        hides_jobs(is_private(site, "jobs")) {
    if (!hides_jobs) {
      rows = all_rows;
      record = whole.track_record;
      if (whole.plays > 0) trust = track_record_text(whole);
    }
    // A dip in what is free would show a reservation.
    if (is_private(site, "nodes") || is_private(site, "partitions") ||
        (is_private(site, "reservations") && !site.reservations.empty()))
      return;
    // Slurm shows neither kind to those who may not use it.
    const auto is_open = [](const Partition& each) {
      return !each.is_hidden && each.groups.empty();
    };
    std::ranges::copy_if(whole.rooms, std::back_inserter(rooms), [&](const forecast::Room& room) {
      return room.partition ? is_open(site.partitions[*room.partition])
                            : std::ranges::all_of(site.partitions, is_open);
    });
  }

  std::string name_of(const forecast::Room& room) const {
    return room.partition ? site.partitions[*room.partition].name : "all";
  }

  const Site& site;
  LocalTime clock;
  Instant now;
  bool hides_jobs;
  std::span<const ForecastRow> rows;
  std::vector<forecast::Room> rooms;
  forecast::TrackRecord record;
  std::string trust;
};

/// `Wed 4 Mar 02:10`
std::string friendly_time(Instant time, const PublicForecast& shown) {
  const bool is_far = time - shown.now > std::chrono::days{180};
  return absl::FormatTime(is_far ? "%d %b %Y" : "%a %d %b %H:%M",
                          absl::FromUnixSeconds(epoch_seconds(time)), shown.clock.zone());
}

std::vector<report::Cell> job_item(const ForecastRow& row, const PublicForecast& shown) {
  const auto when = [&](Instant time) {
    return time <= shown.now + forecast::Play::kAtOnce
               ? "about now"
               : fmt::format("{}, in {}", friendly_time(time, shown),
                             readable_time(time - shown.now));
  };
  std::string start = "No start can be foreseen";
  std::string range;
  if (row.range.likely != kNever) {
    start = "Likely " + when(row.range.likely);
    range =
        fmt::format("Eight times in ten between {} and {}", friendly_time(row.range.early, shown),
                    friendly_time(row.range.late, shown));
  } else if (row.by_limits != kNever) {
    start = "Planned " + when(row.by_limits);
    range = "That is if every job runs to its time limit; most end sooner";
  }
  return {{fmt::format("{} · {} · {} · {}", row.job_id, row.user, row.account, row.partition)},
          {start},
          {range},
          {fmt::format("Why: {}{}", row.explanation,
                       row.reason.empty() || row.reason == "None" ? "" : " (" + row.reason + ")")}};
}

report::Section jobs_section(const PublicForecast& shown) {
  report::Card card{.kind = report::Card::Kind::kList,
                    .title = "Find a job by its id, user, account or partition",
                    .note = shown.trust,
                    .is_wide = true};
  for (const ForecastRow& row : shown.rows) card.rows.push_back(job_item(row, shown));
  report::Section section{"Waiting jobs"};
  if (!card.rows.empty()) section.cards.push_back(std::move(card));
  return section;
}

report::Section rooms_section(const PublicForecast& shown) {
  std::map<std::optional<PartitionId>, std::vector<const forecast::Room*>> by_partition;
  for (const forecast::Room& room : shown.rooms) by_partition[room.partition].push_back(&room);
  report::Section section{"What is free when"};
  for (const auto& [partition, rooms] : by_partition) {
    const bool has_gpus =
        std::ranges::any_of(rooms, [](const forecast::Room* room) { return room->gpus > 0; });
    report::Card card{
        .title = partition ? "Partition " + shown.name_of(*rooms.front()) : "The machine",
        .note = "If every job runs to its limit, and no other comes.",
        .rows = {{{"When"}, {"Idle nodes"}, {"CPUs"}}}};
    if (has_gpus) card.rows.front().push_back({"GPUs"});
    for (const forecast::Room* const room : rooms) {
      card.rows.push_back(
          {{room->at <= shown.now + forecast::Play::kAtOnce ? "Now"
                                                            : friendly_time(room->at, shown)},
           {std::to_string(room->idle_nodes)},
           {std::to_string(room->cpus)}});
      if (has_gpus) card.rows.back().push_back({std::to_string(room->gpus)});
    }
    section.cards.push_back(std::move(card));
  }
  return section;
}

std::string users_html(const PublicForecast& shown) {
  const std::string_view cluster = shown.site.setting("ClusterName");
  report::Alert privacy{"Jobs are private here"};
  if (shown.hides_jobs)
    privacy.lines.emplace_back(
        "This page lists none. `squeue --me --start` shows the plan for your own.");
  return report::html_of(
      {.title = "When will my job start?",
       .subtitle = fmt::format(
           "{}s of {}{}", cluster.empty() ? "A" : fmt::format("On {}, a", cluster),
           friendly_time(shown.now, shown),
           shown.hides_jobs ? "" : ", with " + counted(shown.rows.size(), "waiting job")),
       .time_zone = shown.site.time_zone,
       .begin = shown.now,
       .alerts = {privacy},
       .sections = {jobs_section(shown), rooms_section(shown)}});
}

std::string users_json(const PublicForecast& shown) {
  Json json{{"as_of", epoch_seconds(shown.now)},
            {"time_zone", shown.site.time_zone},
            {"jobs_are_private", shown.hides_jobs}};
  json["jobs"] = json_of(forecast_table(shown.rows));
  Json& rooms = json["free"] = Json::array();
  for (const forecast::Room& room : shown.rooms) {
    rooms.push_back({{"partition", shown.name_of(room)},
                     {"time", epoch_seconds(room.at)},
                     {"idle_nodes", room.idle_nodes},
                     {"cpus", room.cpus},
                     {"gpus", room.gpus}});
  }
  const forecast::TrackRecord& record = shown.record;
  json["track_record"] =
      record.forecasts == 0
          ? Json()
          : Json{{"forecasts", record.forecasts},
                 {"in_range", record.in_range},
                 {"median_error_s", record.median_error.count()},
                 {"mean_error_s", record.mean_error.count()},
                 {"median_error_by_limits_s", record.median_error_by_limits.count()},
                 {"mean_error_by_limits_s", record.mean_error_by_limits.count()}};
  return json_text(json);
}

}  // namespace

void write_users_page(const forecast::Forecast& forecast, std::span<const ForecastRow> rows,
                      Instant now, ResultFolder& folder) {
  const PublicForecast shown(forecast, rows, now);
  folder.create("forecast.json") << users_json(shown);
  folder.create("forecast.html") << users_html(shown);
}

}  // namespace fairwarp
