#pragma once

// What a report shows, as data. web/page.js draws it, and puts text in only as text.

#include <cstdint>
#include <string>
#include <vector>

#include "apps/cli/output/units.hpp"
#include "scheduler/metrics/figures.hpp"

namespace fairwarp::report {

struct Axis {
  std::string title;
  Unit unit = Unit::kNumber;
  /// For values that run from none to very many.
  bool is_logarithmic = false;
};

struct Series {
  std::string name;
  /// NaN is a gap.
  std::vector<double> values;
  /// Where each value lies on the other axis, unless the card has labels.
  std::vector<double> positions;
  /// Half of each value's interval, if any.
  std::vector<double> margins;
  /// What the others are held against. It is drawn in grey.
  bool is_reference = false;
};

struct Cell {
  enum class Tone : std::uint8_t { kPlain, kBetter, kWorse, kNoise };

  std::string text;
  Tone tone = Tone::kPlain;
};

struct Card {
  enum class Kind : std::uint8_t {
    kLines,
    kBars,     ///< one for each label and series
    kPoints,   ///< around a diagonal
    kGrid,     ///< a row of shaded cells for each series, between the first series' positions
    kCurves,   ///< a line over the labels for each series, with its margins as a band
    kScatter,  ///< a point for each position and value, named by `labels` in the series' order
    kTable,
    kList,  ///< a short paragraph for each row, with a box that searches their first cells
  };

  Kind kind = Kind::kTable;
  std::string title;
  std::string note;
  Axis position_axis;
  Axis value_axis;
  std::vector<std::string> labels;
  std::vector<Series> series;
  /// But for a list, the first is the header. A chart without any gets a table of its series.
  std::vector<std::vector<Cell>> rows;
  bool is_wide = false;
};

struct Section {
  std::string title;
  std::vector<Card> cards;
  bool is_folded = false;
};

struct Tile {
  std::string title;
  std::string value;
  std::string note;
};

struct Alert {
  std::string title;
  std::vector<std::string> lines;
};

struct Page {
  std::string title;
  std::string subtitle;
  /// Times are shown at the offset from UTC that this zone had at `begin`.
  std::string time_zone;
  Instant begin;
  std::vector<Tile> tiles;
  /// Those without lines are left out, as are sections without cards.
  std::vector<Alert> alerts;
  std::vector<Section> sections;
};

/// One file that needs nothing else. It holds Chart.js only if it has a chart.
std::string html_of(const Page& page);

inline double position_of(Instant instant) {
  return in_seconds(instant.time_since_epoch());
}

/// A column of a timeline, averaged over as many rows as keep its line readable.
Series timeline_series(std::string name, const std::vector<TimelineRow>& timeline,
                       double TimelineRow::* column);

/// An empty card with time along it.
Card time_card(std::string title, Unit unit, std::string note = {});

}  // namespace fairwarp::report
