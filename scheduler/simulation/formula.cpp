#include "scheduler/simulation/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <mutex>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// muParser takes a lone `=` for an assignment, which would pass for a comparison.
bool has_assignment(std::string_view text) {
  for (std::size_t at = text.find_first_of("<>!="); at != std::string_view::npos;) {
    const bool is_pair = text.substr(at + 1).starts_with('=');
    if (text[at] == '=' && !is_pair) return true;
    at = text.find_first_of("<>!=", at + (is_pair ? 2 : 1));
  }
  return false;
}

using Range = Formula::Range;
using Trend = Formula::Trend;

constexpr Range kUnknownValue{-HUGE_VAL, HUGE_VAL, Trend::kUnknown};

Trend reversed(Trend trend) {
  if (trend == Trend::kRises) return Trend::kFalls;
  return trend == Trend::kFalls ? Trend::kRises : trend;
}

/// That of a value which rises with each of two others.
Trend joined(Trend a, Trend b) {
  if (a == Trend::kSteady || a == b) return b;
  return b == Trend::kSteady ? a : Trend::kUnknown;
}

Trend times_sign(Trend trend, const Range& factor) {
  if (trend == Trend::kSteady || factor.least >= 0) return trend;
  return factor.most <= 0 ? reversed(trend) : Trend::kUnknown;
}

/// For an operation whose extremes lie at those of its operands.
template <class Operation>
Range corners(const Range& a, const Range& b, Operation operation, Trend trend) {
  const std::array values{operation(a.least, b.least), operation(a.least, b.most),
                          operation(a.most, b.least), operation(a.most, b.most)};
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); }))
    return kUnknownValue;
  return {std::ranges::min(values), std::ranges::max(values), trend};
}

Range apply_operator(mu::ECmdCode code, const Range& a, const Range& b) {
  const auto power = [](double base, double exponent) { return std::pow(base, exponent); };
  switch (code) {
    case mu::cmADD: return corners(a, b, std::plus{}, joined(a.trend, b.trend));
    case mu::cmSUB: return corners(a, b, std::minus{}, joined(a.trend, reversed(b.trend)));
    case mu::cmMUL:
      return corners(a, b, std::multiplies{},
                     joined(times_sign(a.trend, b), times_sign(b.trend, a)));
    case mu::cmDIV:
      if (b.least <= 0 && b.most >= 0) return kUnknownValue;
      return corners(a, b, std::divides{},
                     joined(times_sign(a.trend, b), times_sign(reversed(b.trend), a)));
    case mu::cmPOW:
      if (a.least < 0 || b.least != b.most) return kUnknownValue;
      return corners(a, b, power, times_sign(a.trend, b));
    case mu::cmGT:
    case mu::cmGE: return {0, 1, joined(a.trend, reversed(b.trend))};
    case mu::cmLT:
    case mu::cmLE: return {0, 1, joined(reversed(a.trend), b.trend)};
    default:
      return {0, 1,
              a.trend == Trend::kSteady && b.trend == Trend::kSteady ? Trend::kSteady
                                                                     : Trend::kUnknown};
  }
}

/// Of one argument, or of any number. `rises` says that it does so with each.
Range apply_function(const mu::SToken& call, std::span<const Range> arguments, bool rises) {
  std::vector<double> least;
  std::vector<double> most;
  Trend trend = Trend::kSteady;
  for (const Range& argument : arguments) {
    if (!rises && argument.least != argument.most) return kUnknownValue;
    least.push_back(argument.least);
    most.push_back(argument.most);
    trend = joined(trend, argument.trend);
  }
  const auto value_at = [&](std::vector<double>& values) {
    return call.Fun.argc < 0 ? call.Fun.cb.call_multfun(values.data(), -call.Fun.argc)
                             : call.Fun.cb.call_fun<1>(values.front());
  };
  const Range result{value_at(least), value_at(most), trend};
  return result.least <= result.most ? result : kUnknownValue;
}

}  // namespace

struct Formula::Compiled {
  mu::Parser parser;
  /// The parser keeps the address of each variable's value, so these must not move.
  std::vector<double> values;
  mu::varmap_type used;

  bool rises(const mu::SToken& call) const {
    const auto is_called = [&](const char* name) {
      return parser.GetFunDef().at(name).GetAddr() == reinterpret_cast<void*>(call.Fun.cb._pRawFun);
    };
    return std::ranges::any_of(
        std::array{"sqrt", "log", "ln", "log2", "log10", "exp", "min", "max"}, is_called);
  }
};

Formula::Formula(std::string_view text, std::span<const std::string_view> names)
    : compiled_(std::make_unique<Compiled>()) {
  if (has_assignment(text)) throw InputError("a formula assigns nothing; compare with ==");
  auto& [parser, values, used] = *compiled_;
  values.resize(names.size());
  // All parsers read numbers through one locale, which fills its caches on first use.
  static std::mutex parsing;
  const std::scoped_lock lock(parsing);
  try {
    for (std::size_t i = 0; i < names.size(); ++i) {
      parser.DefineVar(std::string(names[i]), &values[i]);
    }
    parser.SetExpr(lower_case(text));
    used = parser.GetUsedVar();
    for (const auto& [name, place] : used) {
      if (place != nullptr) continue;
      throw InputError(fmt::format("there is no variable {}; there are {}", excerpt(name),
                                   fmt::join(names, ", ")));
    }
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw InputError(
        fmt::format("{}; a formula has numbers, + - * / ^, functions such as log, "
                    "sqrt, min and max, and the variables {}",
                    error.GetMsg().substr(0, error.GetMsg().find_last_not_of('.') + 1),
                    fmt::join(names, ", ")));
  }
  if (parser.GetNumResults() != 1) {
    throw InputError("a comma makes it several formulas; write a fraction as 0.5");
  }
}

Formula::~Formula() = default;

bool Formula::uses(std::string_view name) const {
  return compiled_->used.contains(std::string(name));
}

double Formula::evaluate(std::span<const double> values) {
  assert(values.size() == compiled_->values.size());
  std::ranges::copy(values, compiled_->values.begin());
  return compiled_->parser.Eval();
}

Formula::Trend Formula::trend(std::span<const Range> variables) const {
  std::vector<Range> stack;
  const auto point = [](double value) { return Range{value, value}; };
  for (const mu::SToken* token = compiled_->parser.GetByteCode().GetBase(); token->Cmd != mu::cmEND;
       ++token) {
    const mu::ECmdCode code = token->Cmd;
    const auto variable = [&] { return variables[token->Val.ptr - compiled_->values.data()]; };
    if (code == mu::cmVAL) {
      stack.push_back(point(token->Val.data2));
    } else if (code == mu::cmVAR) {
      stack.push_back(variable());
    } else if (code == mu::cmVARMUL) {
      const Range product = apply_operator(mu::cmMUL, variable(), point(token->Val.data));
      stack.push_back(apply_operator(mu::cmADD, product, point(token->Val.data2)));
    } else if (code >= mu::cmVARPOW2 && code <= mu::cmVARPOW4) {
      stack.push_back(apply_operator(mu::cmPOW, variable(), point(2 + code - mu::cmVARPOW2)));
    } else if (code <= mu::cmLOR) {
      stack.end()[-2] = apply_operator(code, stack.end()[-2], stack.back());
      stack.pop_back();
    } else if (code == mu::cmFUNC && (token->Fun.argc == 1 || token->Fun.argc < 0)) {
      const auto count = static_cast<std::size_t>(std::abs(token->Fun.argc));
      const Range result =
          apply_function(*token, std::span(stack).last(count), compiled_->rises(*token));
      stack.resize(stack.size() - count);
      stack.push_back(result);
    } else {
      return Trend::kUnknown;
    }
  }
  return stack.back().trend;
}

std::string Formula::last_values() const {
  std::string text;
  for (const auto& [name, value] : compiled_->used) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, *value);
  }
  return text;
}

}  // namespace fairwarp
