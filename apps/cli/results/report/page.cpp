#include "apps/cli/results/report/page.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "apps/cli/output/json.hpp"
#include "apps/cli/results/report/assets.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp::report {
namespace {

/// More would blur into a band.
constexpr std::size_t kMostLinePoints = 160;

template <class Enum, std::size_t N>
const char* word_for(Enum value, const std::array<const char*, N>& words) {
  return words.at(static_cast<std::size_t>(value));
}

template <class Item, class Convert>
Json list_of(const std::vector<Item>& items, Convert convert) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

/// No more digits than a chart can show.
Json short_number(double value) {
  if (std::isnan(value)) return {};
  const double rounded = std::abs(value) < 1000 ? std::round(value * 1e4) / 1e4 : std::round(value);
  return rounded == std::round(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

Json axis_json(const Axis& axis) {
  return {{"title", axis.title},
          {"unit", word_for(axis.unit, std::array{"number", "seconds", "share", "instant"})},
          {"isLogarithmic", axis.is_logarithmic}};
}

Json series_json(const Series& series) {
  return {{"name", series.name},
          {"values", list_of(series.values, short_number)},
          {"positions", list_of(series.positions, short_number)},
          {"margins", list_of(series.margins, short_number)},
          {"isReference", series.is_reference}};
}

Json cell_json(const Cell& cell) {
  return {{"text", cell.text},
          {"tone", word_for(cell.tone, std::array{"plain", "better", "worse", "noise"})}};
}

Json card_json(const Card& card) {
  return {{"kind", word_for(card.kind, std::array{"lines", "bars", "points", "grid", "curves",
                                                  "scatter", "table", "list"})},
          {"title", card.title},
          {"note", card.note},
          {"positionAxis", axis_json(card.position_axis)},
          {"valueAxis", axis_json(card.value_axis)},
          {"labels", card.labels},
          {"series", list_of(card.series, series_json)},
          {"rows", list_of(card.rows, [](const auto& row) { return list_of(row, cell_json); })},
          {"isWide", card.is_wide}};
}

Json section_json(const Section& section) {
  return {{"title", section.title},
          {"cards", list_of(section.cards, card_json)},
          {"isFolded", section.is_folded}};
}

Json tile_json(const Tile& tile) {
  return {{"title", tile.title}, {"value", tile.value}, {"note", tile.note}};
}

Json alert_json(const Alert& alert) {
  return {{"title", alert.title}, {"lines", alert.lines}};
}

}  // namespace

std::string html_of(const Page& page) {
  const absl::Time begin = absl::FromUnixSeconds(epoch_seconds(page.begin));
  const bool has_charts = std::ranges::any_of(page.sections, [](const Section& section) {
    return std::ranges::any_of(section.cards,
                               [](const Card& card) { return card.kind < Card::Kind::kTable; });
  });
  const Json json{{"title", page.title},
                  {"needsCharts", has_charts},
                  {"subtitle", page.subtitle},
                  {"version", FAIRWARP_VERSION},
                  {"begin", epoch_seconds(page.begin)},
                  {"utcOffset", LocalTime(page.time_zone).zone().At(begin).offset},
                  {"tiles", list_of(page.tiles, tile_json)},
                  {"alerts", list_of(page.alerts, alert_json)},
                  {"sections", list_of(page.sections, section_json)}};
  // Without a `<`, no name can end the element that holds the data.
  const std::string data = absl::StrReplaceAll(
      json.dump(-1, ' ', false, Json::error_handler_t::replace), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(std::string(page_html()),
                             {{"{{page.css}}", std::string(page_css())},
                              {"{{data}}", data},
                              {"{{chart.js}}", std::string(has_charts ? chart_js() : "")},
                              {"{{page.js}}", std::string(page_js())}});
}

Series timeline_series(std::string name, const std::vector<TimelineRow>& timeline,
                       double TimelineRow::* column) {
  Series series{std::move(name)};
  // A power of two, so that the timelines of different runs tend to share their points.
  const std::size_t stride =
      std::bit_ceil((timeline.size() + kMostLinePoints - 1) / kMostLinePoints);
  for (std::size_t first = 0; first < timeline.size(); first += stride) {
    const auto rows = std::span(timeline).subspan(first, std::min(stride, timeline.size() - first));
    double area = 0;
    for (const TimelineRow& row : rows)
      area += row.*column * in_seconds(row.during.end - row.during.begin);
    const Duration length = rows.back().during.end - rows.front().during.begin;
    series.values.push_back(ratio(area, in_seconds(length)));
    series.positions.push_back(position_of(rows.front().during.begin + length / 2));
  }
  return series;
}

Card time_card(std::string title, Unit unit, std::string note) {
  return {.kind = Card::Kind::kLines,
          .title = std::move(title),
          .note = std::move(note),
          .position_axis = {"Time", Unit::kInstant},
          .value_axis = {"", unit}};
}

}  // namespace fairwarp::report
