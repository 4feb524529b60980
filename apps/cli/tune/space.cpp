#include "apps/cli/tune/space.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "host/text/lines/line_reader.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"

namespace fairwarp {
namespace {

constexpr std::size_t kMostSearchAxes = 32;
/// A range whose ends are so many times apart is searched by ratios. One that begins at 0 spans as
/// many below its other end.
constexpr double kWideRatio = 100;

/// Puts `value` in the place of each whole `word`. Returns whether there was one.
bool replace_word(std::string& text, std::string_view word, std::string_view value) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_');
  };
  bool found = false;
  for (std::size_t at = 0; at + word.size() <= text.size(); ++at) {
    if (!same_word(text.substr(at, word.size()), word) || is_letter(at - 1) ||
        is_letter(at + word.size()))
      continue;
    text.replace(at, word.size(), value);
    at += value.size() - 1;
    found = true;
  }
  return found;
}

void read_range(std::string_view low, std::string_view high, SearchAxis& axis) {
  if (absl::SimpleAtod(std::string(low), &axis.low) &&
      absl::SimpleAtod(std::string(high), &axis.high)) {
    const bool has_point = fmt::format("{}{}", low, high).find('.') != std::string::npos;
    const bool is_real = has_point || axis.is_coefficient || same_word(axis.key, "load");
    axis.kind = is_real ? SearchAxis::Kind::kReal : SearchAxis::Kind::kWhole;
  } else {
    axis.kind = SearchAxis::Kind::kTime;
    axis.low = static_cast<double>(read_duration(low).count());
    axis.high = static_cast<double>(read_duration(high).count());
  }
  const bool is_range = axis.low < axis.high && axis.high - axis.low < 1e15;
  if (!is_range) throw InputError("expected LOW..HIGH, with the lower first");
  // The ratio of the two ends, and a hundredth of either, must be ordinary numbers.
  const auto is_tiny = [](double end) { return end != 0 && std::abs(end) < 1e-100; };
  if (is_tiny(axis.low) || is_tiny(axis.high))
    throw InputError("an end of the range is nearer to 0 than 1e-100; write 0");
}

}  // namespace

bool SearchAxis::is_logarithmic() const {
  if (kind == Kind::kChoice || low < 0) return false;
  return low > 0 ? high >= kWideRatio * low : kind == Kind::kWhole && high >= 10 * kWideRatio;
}

std::string SearchAxis::value_at(double place) const {
  if (kind == Kind::kChoice) {
    return choices[std::min(static_cast<std::size_t>(place * static_cast<double>(choices.size())),
                            choices.size() - 1)];
  }
  // A search hardly ever reaches a face of the cube, yet 0 may well be the best weight.
  constexpr double kRim = 0.04;
  place = std::clamp((place - kRim) / (1 - 2 * kRim), 0.0, 1.0);
  const double growth = low > 0 ? high / low : kWideRatio;
  const double part = is_logarithmic() ? (std::pow(growth, place) - 1) / (growth - 1) : place;
  double value = low + part * (high - low);
  const double scale = is_logarithmic()
                           ? std::max(value, 1e-300)
                           : std::min(high - low, std::max(std::abs(low), std::abs(high)));
  const int exponent = static_cast<int>(std::floor(std::log10(scale))) - 2;
  const double step = kind == Kind::kTime
                          ? (low >= 3'600 ? 60 : 1)
                          : std::pow(10, kind == Kind::kWhole ? std::max(exponent, 0) : exponent);
  value = std::clamp(std::round(value / step) * step, low, high) + 0.0;
  if (kind == Kind::kTime) return format_slurm_duration(Duration{std::llround(value)});
  return kind == Kind::kWhole ? fmt::format("{:.0f}", value) : fmt::format("{:.10g}", value);
}

double SearchAxis::number_of(const std::string& value) const {
  if (kind == Kind::kChoice) return NAN;
  return kind == Kind::kTime ? static_cast<double>(read_duration(value).count()) : std::stod(value);
}

SearchSpace::SearchSpace(std::span<const std::string> varied, std::vector<ScenarioLine> lines)
    : lines_(std::move(lines)) {
  if (varied.size() > kMostSearchAxes)
    throw InputError(fmt::format("tune takes at most {} of --vary", kMostSearchAxes));
  const auto is_order = [](const ScenarioLine& line) { return same_word(line.key, "order"); };
  const auto order = std::ranges::find_if(lines_.rbegin(), lines_.rend(), is_order);
  for (GridAxis& given : read_axes(varied)) {
    std::string formula = order == lines_.rend() ? "" : order->value;
    SearchAxis& axis =
        axes_.emplace_back(SearchAxis{.key = given.key,
                                      .kind = SearchAxis::Kind::kChoice,
                                      .is_coefficient = replace_word(formula, given.key, "0")});
    if (axis.is_coefficient) order_ = order->value;
    const std::string& first = given.values.front();
    const std::size_t dots = first.find("..");
    if (given.values.size() > 1) {
      axis.choices = std::move(given.values);
      continue;
    }
    try {
      if (dots == std::string::npos)
        throw InputError("expected LOW..HIGH or A,B,C; --set gives one value");
      read_range(trimmed(first.substr(0, dots)), trimmed(first.substr(dots + 2)), axis);
    } catch (const InputError& error) {
      throw InputError(RunOption{"vary", excerpt(given.key + '=' + first)}, error.message());
    }
  }
  if (!order_.empty()) std::erase_if(lines_, is_order);
}

GridPoint SearchSpace::point_at(std::span<const double> places) const {
  GridPoint point{.lines = lines_};
  std::string order = order_;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const SearchAxis& axis = axes_[i];
    const std::string value = axis.value_at(places[i]);
    point = placed(std::move(point), axis.key, value);
    if (axis.is_coefficient) {
      replace_word(order, axis.key, value.starts_with('-') ? '(' + value + ')' : value);
    } else {
      point.lines.push_back({axis.key, value, RunOption{"vary"}});
    }
  }
  if (!order.empty()) point.lines.push_back({"order", order});
  return point;
}

}  // namespace fairwarp
