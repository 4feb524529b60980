#include "scheduler/simulation/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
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

/// A higher whole power is left to the C library.
constexpr double kMostFactors = 16;

std::optional<Operation> operation_of(mu::ECmdCode code) {
  switch (code) {
    case mu::cmADD: return Operation::kAdd;
    case mu::cmSUB: return Operation::kSubtract;
    case mu::cmMUL: return Operation::kMultiply;
    case mu::cmDIV: return Operation::kDivide;
    case mu::cmLT: return Operation::kLess;
    case mu::cmLE: return Operation::kLessOrEqual;
    case mu::cmGT: return Operation::kGreater;
    case mu::cmGE: return Operation::kGreaterOrEqual;
    case mu::cmEQ: return Operation::kEqual;
    case mu::cmNEQ: return Operation::kNotEqual;
    case mu::cmLAND: return Operation::kAnd;
    case mu::cmLOR: return Operation::kOr;
    case mu::cmENDIF: return Operation::kChoose;
    default: return std::nullopt;
  }
}

/// Turns muParser's byte code into terms.
class Translator {
 public:
  /// The parser's variables are in `variables`.
  Translator(const mu::Parser& parser, const double* variables)
      : parser_(parser), variables_(variables) {}

  std::vector<FormulaTerm> terms() {
    const mu::SToken* token = parser_.GetByteCode().GetBase();
    for (; token->Cmd != mu::cmEND; ++token) take(*token);
    return std::move(stack_.back());
  }

 private:
  using Terms = std::vector<FormulaTerm>;

  void take(const mu::SToken& token) {
    const mu::ECmdCode code = token.Cmd;
    const auto variable = [&] { return static_cast<std::uint32_t>(token.Val.ptr - variables_); };
    if (const std::optional<Operation> operation = operation_of(code)) {
      join({*operation});
    } else if (code == mu::cmVAL) {
      join(FormulaTerm::constant(token.Val.data2));
    } else if (code == mu::cmVAR) {
      join({.variable = variable()});
    } else if (code == mu::cmVARMUL) {
      join({.variable = variable(), .scale = token.Val.data, .offset = token.Val.data2});
    } else if (code >= mu::cmVARPOW2 && code <= mu::cmVARPOW4) {
      join({.variable = variable()});
      join(FormulaTerm::constant(2 + code - mu::cmVARPOW2));
      take_power();
    } else if (code == mu::cmPOW) {
      take_power();
    } else if (code == mu::cmFUNC && token.Fun.argc != 0) {
      take_call(token);
    } else if (code != mu::cmIF && code != mu::cmELSE) {
      throw InputError("a formula's value must follow from its variables alone");
    }
  }

  /// Replaces the term's operands on the stack with the whole.
  void join(const FormulaTerm& term) {
    if (term.operands() == 0) stack_.emplace_back();
    const auto whole = stack_.end() - std::max<std::ptrdiff_t>(1, std::ptrdiff_t(term.operands()));
    for (const Terms& operand : std::span(whole + 1, stack_.end())) {
      whole->insert(whole->end(), operand.begin(), operand.end());
    }
    whole->push_back(term);
    stack_.erase(whole + 1, stack_.end());
  }

  void take_power() {
    FormulaTerm& last = stack_.back().back();
    const double exponent = last.offset;
    const bool is_whole =
        last == FormulaTerm::constant(exponent) && exponent == std::trunc(exponent);
    if (!is_whole || exponent == 0 || std::abs(exponent) > kMostFactors) {
      return join({Operation::kPower});
    }
    last.offset = std::abs(exponent);
    join({Operation::kWholePower});
    if (exponent > 0) return;
    stack_.insert(stack_.end() - 1, {FormulaTerm::constant(1)});
    join({Operation::kDivide});
  }

  /// A leading plus or minus is a call without a name.
  std::string name_of(const mu::SToken& call) const {
    for (const auto& [name, callback] : parser_.GetFunDef()) {
      if (callback.GetAddr() == reinterpret_cast<void*>(call.Fun.cb._pRawFun)) return name;
    }
    return {};
  }

  void take_call(const mu::SToken& call) {
    constexpr auto kRising = std::to_array<std::string_view>(
        {"log", "ln", "log2", "log10", "exp", "rint", "sign", "atan", "tanh"});
    const std::string name = name_of(call);
    if (call.Fun.argc < 0) return take_list(name, -call.Fun.argc);
    if (name == "atan2") return join({Operation::kArcTangent});
    if (name == "abs") return join({Operation::kAbsolute});
    if (name == "sqrt") return join({Operation::kSquareRoot});
    const auto function = reinterpret_cast<UnaryFunction>(call.Fun.cb._pRawFun);
    if (!name.empty()) {
      join({.operation = Operation::kCall,
            .function = function,
            .rises = std::ranges::count(kRising, name) > 0});
    } else if (const bool is_minus = function(1) < 0; is_minus) {
      join({Operation::kNegate});
    }
  }

  /// min, max, sum and avg go from the left.
  void take_list(std::string_view name, int count) {
    Operation operation = name == "min" ? Operation::kMinimum : Operation::kMaximum;
    if (name == "sum" || name == "avg") operation = Operation::kAdd;
    const std::vector<Terms> later(stack_.end() - (count - 1), stack_.end());
    stack_.resize(stack_.size() - later.size());
    for (const Terms& argument : later) {
      stack_.push_back(argument);
      join({operation});
    }
    if (name != "avg") return;
    join(FormulaTerm::constant(count));
    join({Operation::kDivide});
  }

  const mu::Parser& parser_;
  const double* variables_;
  std::vector<Terms> stack_;
};

std::vector<FormulaTerm> parse(std::string_view text, std::span<const std::string_view> names) {
  // All parsers read numbers through one locale, which fills its caches on first use. So they must
  // take turns anyway, and one serves all.
  static std::mutex turn;
  static mu::Parser parser;
  const std::scoped_lock lock(turn);
  std::vector<double> values(names.size());
  parser.ClearVar();
  for (std::size_t i = 0; i < names.size(); ++i)
    parser.DefineVar(std::string(names[i]), &values[i]);
  parser.SetExpr(lower_case(text));
  for (const auto& [name, place] : parser.GetUsedVar()) {
    if (place != nullptr) continue;
    throw InputError(fmt::format("there is no variable {}; there are {}", excerpt(name),
                                 fmt::join(names, ", ")));
  }
  parser.Eval();
  if (parser.GetNumResults() != 1) {
    throw InputError("a comma makes it several formulas; write a fraction as 0.5");
  }
  return Translator(parser, values.data()).terms();
}

}  // namespace

std::size_t FormulaTerm::operands() const {
  switch (operation) {
    case Operation::kLoad: return 0;
    case Operation::kNegate:
    case Operation::kAbsolute:
    case Operation::kSquareRoot:
    case Operation::kCall: return 1;
    case Operation::kChoose: return 3;
    default: return 2;
  }
}

double FormulaTerm::apply(double a, double b) const {
  double value = 0;
  with_operation(operation, function, [&](auto each) { value = each(a, b); });
  return value;
}

double evaluate(std::span<const FormulaTerm> terms, std::span<const double> variables,
                std::vector<double>& stack) {
  stack.resize(terms.size());
  double* top = stack.data();
  for (const FormulaTerm& term : terms) {
    const std::size_t count = term.operands();
    top -= count;
    if (count == 0) {
      *top = term.variable == FormulaTerm::kConstant
                 ? term.offset
                 : variables[term.variable] * term.scale + term.offset;
    } else {
      *top = count == 3 ? top[*top != 0 ? 1 : 2] : term.apply(*top, top[count - 1]);
    }
    ++top;
  }
  return stack.front();
}

Formula::Formula(std::string_view text, std::span<const std::string_view> names) : names_(names) {
  if (has_assignment(text)) throw InputError("a formula assigns nothing; compare with ==");
  try {
    terms_ = parse(text, names);
  } catch (const mu::ParserError& error) {
    throw InputError(
        fmt::format("{}; a formula has numbers, + - * / ^, functions such as log, "
                    "sqrt, min and max, and the variables {}",
                    error.GetMsg().substr(0, error.GetMsg().find_last_not_of('.') + 1),
                    fmt::join(names, ", ")));
  }
}

std::string Formula::describe(std::span<const double> values) const {
  std::set<std::string> used;
  for (const FormulaTerm& term : terms_) {
    if (term.variable == FormulaTerm::kConstant) continue;
    used.insert(fmt::format("{}={}", names_[term.variable], values[term.variable]));
  }
  return fmt::to_string(fmt::join(used, ", "));
}

}  // namespace fairwarp
