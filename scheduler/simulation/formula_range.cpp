#include "scheduler/simulation/formula_range.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace fairwarp {
namespace {

constexpr ValueRange kAnyValue{-HUGE_VAL, HUGE_VAL, Trend::kUnknown};

Trend reversed(Trend trend) {
  if (trend == Trend::kRises) return Trend::kFalls;
  return trend == Trend::kFalls ? Trend::kRises : trend;
}

/// That of a value which rises with each of two others.
Trend joined(Trend a, Trend b) {
  if (a == Trend::kSteady || a == b) return b;
  return b == Trend::kSteady ? a : Trend::kUnknown;
}

/// That of a value which follows from two others in any way.
Trend mixed(Trend a, Trend b) {
  return joined(a, b) == Trend::kSteady ? Trend::kSteady : Trend::kUnknown;
}

Trend times_sign(Trend trend, const ValueRange& factor) {
  if (trend == Trend::kSteady || factor.least >= 0) return trend;
  return factor.most <= 0 ? reversed(trend) : Trend::kUnknown;
}

/// For an operation whose extremes lie at those of its operands.
ValueRange corners(const FormulaTerm& term, const ValueRange& a, const ValueRange& b, Trend trend) {
  const std::array values{term.apply(a.least, b.least), term.apply(a.least, b.most),
                          term.apply(a.most, b.least), term.apply(a.most, b.most)};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!a.is_bounded() || !b.is_bounded() || !std::ranges::all_of(values, is_finite)) {
    return kAnyValue;
  }
  return {std::ranges::min(values), std::ranges::max(values), trend};
}

ValueRange magnitude(const ValueRange& a) {
  return {std::max({a.least, -a.most, 0.0}), std::max(-a.least, a.most), times_sign(a.trend, a)};
}

ValueRange power(const FormulaTerm& term, const ValueRange& base, const ValueRange& exponent) {
  if (base.least >= 0 && exponent.trend == Trend::kSteady) {
    return corners(term, base, exponent, times_sign(base.trend, exponent));
  }
  if (term.operation != Operation::kWholePower) return kAnyValue;
  const ValueRange rising = std::fmod(exponent.least, 2) == 0 ? magnitude(base) : base;
  return corners(term, rising, exponent, rising.trend);
}

/// An operation on one value has it as both operands.
ValueRange operate(const FormulaTerm& term, const ValueRange& a, const ValueRange& b) {
  using enum Operation;
  switch (term.operation) {
    case kAdd:
    case kMinimum:
    case kMaximum:
    case kSquareRoot: return corners(term, a, b, joined(a.trend, b.trend));
    case kSubtract: return corners(term, a, b, joined(a.trend, reversed(b.trend)));
    case kNegate: return corners(term, a, b, reversed(a.trend));
    case kAbsolute: return magnitude(a);
    case kMultiply:
      return corners(term, a, b, joined(times_sign(a.trend, b), times_sign(b.trend, a)));
    case kDivide:
      if (b.least <= 0 && b.most >= 0) return kAnyValue;
      return corners(term, a, b, joined(times_sign(a.trend, b), times_sign(reversed(b.trend), a)));
    case kWholePower:
    case kPower: return power(term, a, b);
    case kCall: return term.rises ? corners(term, a, b, a.trend) : kAnyValue;
    case kArcTangent: return kAnyValue;
    case kGreater:
    case kGreaterOrEqual: return {0, 1, joined(a.trend, reversed(b.trend))};
    case kLess:
    case kLessOrEqual: return {0, 1, joined(reversed(a.trend), b.trend)};
    default: return {0, 1, mixed(a.trend, b.trend)};
  }
}

ValueRange load(const FormulaTerm& term, std::span<const ValueRange> variables) {
  const ValueRange offset{term.offset, term.offset};
  if (term.variable == FormulaTerm::kConstant) return offset.is_bounded() ? offset : kAnyValue;
  const ValueRange product =
      operate({Operation::kMultiply}, variables[term.variable], {term.scale, term.scale});
  return operate({Operation::kAdd}, product, offset);
}

ValueRange choose(const ValueRange& condition, const ValueRange& a, const ValueRange& b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most),
          condition.trend == Trend::kSteady ? joined(a.trend, b.trend) : Trend::kUnknown};
}

}  // namespace

ValueRange range_of(std::span<const FormulaTerm> terms, std::span<const ValueRange> variables) {
  std::vector<ValueRange> stack;
  for (const FormulaTerm& term : terms) {
    const std::span<const ValueRange> operands = std::span(stack).last(term.operands());
    ValueRange range = kAnyValue;
    if (operands.empty()) {
      range = load(term, variables);
    } else if (term.operation == Operation::kChoose) {
      range = choose(operands[0], operands[1], operands[2]);
    } else {
      range = operate(term, operands.front(), operands.back());
    }
    stack.resize(stack.size() - operands.size());
    stack.push_back(range);
  }
  return stack.back();
}

}  // namespace fairwarp
