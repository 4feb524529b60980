#include "apps/cli/results/report/curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "host/text/input_error.hpp"
#include "scheduler/simulation/scenarios/durations.hpp"

namespace fairwarp::report {
namespace {

constexpr std::size_t kMostCurves = 5;
constexpr std::size_t kMostCurvedAxes = 3;

/// A value such as `1000`, `7-0`, `250kW` or `gpu01:8`. Those of one axis have the same `rest`.
struct Amount {
  double number;
  std::string rest;
};

std::optional<Duration> duration_in(std::string_view text) {
  try {
    return read_duration(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::optional<Amount> amount_in(std::string_view text) {
  if (const auto duration = duration_in(text); duration && text != "0")
    return Amount{in_seconds(*duration)};
  const std::size_t begin = text.rfind(':') + 1;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data() + begin, text.data() + text.size(), number);
  const std::string_view unit(end, text.data() + text.size());
  if (error != std::errc{} || unit.size() > 2) return std::nullopt;
  return Amount{number, fmt::format("{}{}", text.substr(0, begin), unit)};
}

/// An axis's values in rising order, and then any that are words, such as `none`. It is empty
/// unless at least three values, or both of two, are amounts of one kind.
std::vector<std::string> rising_values(std::span<const Variant> variants, std::size_t axis) {
  std::map<std::string, std::optional<Amount>> amounts;
  for (const Variant& variant : variants) {
    if (variant.coordinates.empty()) continue;
    if (const auto [place, is_new] = amounts.try_emplace(variant.coordinates[axis].value); is_new)
      place->second = amount_in(place->first);
  }
  std::vector<std::pair<double, std::string>> ranked;
  std::set<std::string> kinds;
  for (const auto& [value, amount] : amounts) {
    if (amount) kinds.insert(amount->rest);
    ranked.emplace_back(amount ? amount->number : HUGE_VAL, value);
  }
  const auto words = static_cast<std::size_t>(
      std::ranges::count(ranked, HUGE_VAL, &decltype(ranked)::value_type::first));
  if (kinds.size() != 1 || words > 1 || ranked.size() < 2 + words) return {};
  std::ranges::sort(ranked);
  std::vector<std::string> values;
  values.reserve(ranked.size());
  for (auto& [number, value] : ranked) values.push_back(std::move(value));
  return values;
}

/// The variants that differ only on one axis.
struct Curve {
  /// Where they are on the others.
  std::string name;
  std::vector<std::size_t> variants;
};

std::vector<Curve> curves_along(std::span<const Variant> variants, std::size_t axis) {
  std::vector<Curve> curves;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const std::vector<Setting>& own = variants[i].coordinates;
    if (own.empty()) continue;
    std::string name;
    for (std::size_t other = 0; other < own.size(); ++other) {
      if (other != axis)
        name += fmt::format("{}{}={}", name.empty() ? "" : ", ", own[other].key, own[other].value);
    }
    const auto [place, is_new] = places.try_emplace(name, curves.size());
    if (is_new) curves.push_back({name.empty() ? own[axis].key : name});
    curves[place->second].variants.push_back(i);
  }
  return curves;
}

Card curve_card(std::span<const Variant> variants, std::size_t axis,
                const std::vector<std::string>& values, std::span<const Curve> curves,
                const Compared& figure) {
  const std::string& key = variants.back().coordinates[axis].key;
  Card card{.kind = Card::Kind::kCurves,
            .title = fmt::format("{}{} against {}", figure.criterion.title,
                                 figure.group.empty() ? "" : " of " + figure.group, key),
            .position_axis = {key},
            .value_axis = {"", figure.criterion.unit},
            .labels = values};
  const std::size_t drawn = std::min(curves.size(), kMostCurves);
  if (drawn < curves.size())
    card.note =
        fmt::format("{} of the {} curves, from the first to the last. ", drawn, curves.size());
  if (variants.front().repeats.size() > 1) card.note += "A band is the 95% interval.";
  std::map<std::string_view, std::size_t> places;
  for (const std::string& value : values) places.emplace(value, places.size());
  for (std::size_t i = 0; i < drawn; ++i) {
    const Curve& curve = curves[i * (curves.size() - 1) / std::max<std::size_t>(drawn - 1, 1)];
    Series series{.name = curve.name,
                  .values = std::vector(values.size(), kNoFigure),
                  .margins = std::vector(values.size(), kNoFigure)};
    for (const std::size_t variant : curve.variants) {
      const std::size_t place = places.at(variants[variant].coordinates[axis].value);
      series.values[place] = figure.outcomes[variant].mean;
      series.margins[place] = figure.outcomes[variant].margin;
    }
    card.series.push_back(std::move(series));
  }
  const Outcome& baseline = figure.outcomes.front();
  card.series.push_back({.name = "baseline",
                         .values = std::vector(values.size(), baseline.mean),
                         .margins = std::vector(values.size(), baseline.margin),
                         .is_reference = true});
  return card;
}

}  // namespace

std::vector<Card> curve_cards(std::span<const Variant> variants,
                              std::span<const Compared> figures) {
  std::vector<std::pair<std::size_t, std::vector<std::string>>> axes;
  for (std::size_t axis = 0; axis < variants.back().coordinates.size(); ++axis) {
    if (auto values = rising_values(variants, axis); !values.empty())
      axes.emplace_back(axis, std::move(values));
  }
  // Two values are better seen as two curves along another axis.
  const auto has_two = [](const auto& axis) { return axis.second.size() == 2; };
  if (!std::ranges::all_of(axes, has_two)) std::erase_if(axes, has_two);
  axes.resize(std::min(axes.size(), kMostCurvedAxes));

  std::vector<Card> cards;
  for (const auto& [axis, values] : axes) {
    const std::vector<Curve> curves = curves_along(variants, axis);
    for (const Compared& figure : figures)
      cards.push_back(curve_card(variants, axis, values, curves, figure));
  }
  return cards;
}

}  // namespace fairwarp::report
