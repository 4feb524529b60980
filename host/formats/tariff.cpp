#include "host/formats/tariff.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <variant>

#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostTariffRows = 1'000'000;
constexpr std::string_view kTariffTime = "time|from|start";

/// Prices on a spot market may be negative.
std::optional<double> parse_rate(std::string_view text) {
  double rate = 0;
  if (!absl::SimpleAtod(with_decimal_point(text), &rate) || !(std::abs(rate) < 1e12)) return {};
  return rate;
}

class TariffReader {
 public:
  TariffReader(const std::string& path, std::string_view column, const LocalTime& clock)
      : table_(path, {kTariffTime, column}, fmt::format("the columns are time and {}", column)),
        rate_(table_.column(column)),
        clock_(clock) {}

  Tariff read() {
    while (table_.next()) take_row();
    if (rows_.empty()) throw InputError(table_.name() + " has no rows");
    Tariff tariff{.is_daily = is_daily_};
    for (const TariffRow& row : rows_) tariff.steps.push_back({time_of(row), row.rate});
    // Of the hour that comes twice when clocks go back, the second rate counts.
    std::ranges::stable_sort(tariff.steps, {}, &Tariff::Step::from);
    return tariff;
  }

 private:
  /// Whether the day or the month comes first is known only after the last row.
  using Time = std::variant<Duration, WrittenTime>;
  struct TariffRow {
    Time time;
    double rate;
    std::uint64_t line;
  };

  void take_row() {
    if (rows_.size() == kMostTariffRows) {
      table_.reject_row(fmt::format("the limit is {} rows", kMostTariffRows));
    }
    const std::optional<double> rate = parse_rate(table_[rate_]);
    if (!rate) table_.reject_cell(rate_, "expected a number");
    const Time time = table_.get(time_, [&](std::string_view text) { return read_time(text); });
    rows_.push_back({time, *rate, table_.line_number()});
  }

  Time read_time(std::string_view text) {
    const std::optional<Duration> of_day = parse_time_of_day(text);
    if (rows_.empty()) is_daily_ = of_day.has_value();
    if (is_daily_ != of_day.has_value()) {
      throw InputError("times of day are mixed with dates; give only one kind");
    }
    if (of_day) return *of_day;
    if (const std::optional<Instant> moment = clock_.parse(text)) return moment->time_since_epoch();
    const std::optional<WrittenTime> written = parse_written_time(text);
    const WrittenTime time = written ? *written : WrittenTime{read_written_day(text), Duration{0}};
    date_order_.learn(time.day);
    return time;
  }

  Duration time_of(const TariffRow& row) const try {
    if (const auto* const known = std::get_if<Duration>(&row.time)) return *known;
    const auto moment = clock_.parse(std::get<WrittenTime>(row.time).stamp(date_order_));
    if (!moment) throw InputError("expected a time from 1970 on");
    return moment->time_since_epoch();
  } catch (const InputError& error) {
    throw InputError(FileLine{table_.name(), row.line}, error.message());
  }

  TableReader table_;
  std::size_t time_ = table_.column(kTariffTime);
  std::size_t rate_;
  const LocalTime& clock_;
  std::vector<TariffRow> rows_;
  DateOrder date_order_;
  bool is_daily_ = false;
};

}  // namespace

Tariff::Rate Tariff::at(Instant time, const LocalTime& clock) const {
  if (!is_daily) {
    const auto next = std::ranges::upper_bound(steps, time.time_since_epoch(), {}, &Step::from);
    return {(next == steps.begin() ? next : next - 1)->value,
            next == steps.end() ? kNever : Instant{next->from}};
  }
  const absl::CivilSecond local = clock.zone().At(absl::FromUnixSeconds(epoch_seconds(time))).cs;
  const Duration of_day{local - absl::CivilSecond(absl::CivilDay(local))};
  const auto next = std::ranges::upper_bound(steps, of_day, {}, &Step::from);
  // Clocks are put forward or back on the hour, so no rate is trusted past the next.
  const Duration hour = std::chrono::floor<std::chrono::hours>(of_day) + std::chrono::hours{1};
  return {(next == steps.begin() ? steps.end() - 1 : next - 1)->value,
          time + (next == steps.end() ? hour : std::min(hour, next->from)) - of_day};
}

Tariff read_tariff(const std::string& text, std::string_view column, const LocalTime& clock) {
  if (text.empty()) return {};
  if (const std::optional<double> rate = parse_rate(text)) return {{{Duration{0}, *rate}}};
  if (std::error_code absent; !std::filesystem::exists(text, absent)) {
    throw InputError(RunOption{std::string(column), excerpt(text)},
                     "expected a plain number, or a file that has a table of them");
  }
  return TariffReader(text, column, clock).read();
}

}  // namespace fairwarp
