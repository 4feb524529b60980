#include "host/formats/history/spreadsheet_rows.hpp"

#include <utility>

#include "host/text/tables/spreadsheet_values.hpp"

namespace fairwarp {
namespace {

constexpr std::array kDateFields{HistoryField::kSubmit, HistoryField::kEligible,
                                 HistoryField::kStart, HistoryField::kEnd};

}  // namespace

SpreadsheetRows::SpreadsheetRows(char separator, Survey survey)
    : may_have_marks_(separator == ',' || separator == ';' || separator == '\t'),
      has_plain_points_(separator == ','),
      survey_(std::move(survey)) {}

void SpreadsheetRows::replace(HistoryRow& row, HistoryField field, std::string text) {
  row[field] = respelled_[static_cast<std::size_t>(field)] = std::move(text);
}

void SpreadsheetRows::respell_figures(HistoryRow& row) {
  using enum HistoryField;
  for (const HistoryField field : {kJobId, kJobIdRaw, kSubmit, kEligible, kStart, kEnd, kWait,
                                   kElapsed, kTimelimit, kTimelimitSeconds, kCpuSeconds}) {
    const std::string_view cell = row[field];
    const auto* const mark =
        std::ranges::find_if(cell, [](char letter) { return letter < '0' || letter > '9'; });
    // Dates, durations, words and tasks of arrays are passed over at once.
    if (mark == cell.end() || *mark == '-' || (*mark >= '/' && *mark <= 'z')) continue;
    // In an id, a single point begins the number of a step.
    const bool is_point = *mark == '.' && std::ranges::count(cell, '.') == 1;
    if (is_point && (has_plain_points_ || field == kJobId || field == kJobIdRaw)) continue;
    replace(row, field, row.get(field, plain_figure));
  }
}

/// By the first date that can be read in only one way.
SpreadsheetRows::DateOrder SpreadsheetRows::order_of_dates() const {
  DateOrder order = DateOrder::kUnknown;
  survey_([&](const HistoryRow& row) {
    for (const HistoryField field : kDateFields) {
      const WrittenDay day = parse_written_time(row[field]).value_or(WrittenTime{}).day;
      if (day.day_first.has_value() == day.month_first.has_value()) continue;
      order = day.day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
    }
    return order == DateOrder::kUnknown;
  });
  return order;
}

void SpreadsheetRows::respell_dates(HistoryRow& row) {
  for (const HistoryField field : kDateFields) {
    std::optional<WrittenTime> time = parse_written_time(row[field]);
    if (!time) continue;
    auto& [day_first, month_first] = time->day;
    if (!order_ && day_first != month_first) order_ = order_of_dates();
    if (order_ == DateOrder::kDayFirst) month_first.reset();
    if (order_ == DateOrder::kMonthFirst) day_first.reset();
    if (!day_first && !month_first) {
      row.reject(field,
                 "some dates put the day first and others the month; format the column as "
                 "yyyy-mm-dd hh:mm:ss");
    }
    replace(row, field, row.get(field, [&](std::string_view) { return time->stamp(); }));
  }
}

}  // namespace fairwarp
