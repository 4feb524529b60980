#include "scheduler/classic/ensemble/compiled_order.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "host/text/input_limits.hpp"
#include "scheduler/simulation/formula_range.hpp"

namespace fairwarp::classic {
namespace {

using Terms = std::span<const FormulaTerm>;

bool depends_on_time(Terms terms) {
  return std::ranges::any_of(terms, [](const FormulaTerm& term) {
    return term.variable == kFairshare || term.variable == kWait || term.variable == kNow;
  });
}

/// Over all jobs, as one of them gets older than its like.
ValueRange range_with_age(Terms terms) {
  constexpr double kLatest = 0x1p62;
  std::array<ValueRange, OrderVariables().size()> ranges{};
  ranges[kWait] = {0, kLatest, Trend::kRises};
  ranges[kSubmit] = {0, kLatest, Trend::kFalls};
  ranges[kNow] = {0, kLatest};
  ranges[kLimit] = {1, kLatest};
  ranges[kNodes] = ranges[kProcs] = {1, kMaxProcs};
  ranges[kFairshare] = {0x1p-32, 1};
  ranges[kRunsAtStart] = {0, 1};
  return range_of(terms, ranges);
}

/// Takes the last operand off the end of `terms`.
Terms take_last(Terms& terms) {
  std::size_t first = terms.size();
  for (std::size_t missing = 1; missing > 0;) missing += terms[--first].operands() - 1;
  const Terms last = terms.subspan(first);
  terms = terms.first(first);
  return last;
}

class Compiler {
 public:
  explicit Compiler(CompiledOrder& order) : order_(order) {}

  void compile(Terms terms) {
    // Constants are read from column 0, which must be finite.
    input({{.variable = kSubmit}});
    static_assert(kFairshareColumn == 1);
    if (order_.traits.has_fairshare) input({{.variable = kFairshare}});
    emit(terms, 0);
    order_.traits.inputs = static_cast<std::uint32_t>(order_.inputs.size());
    order_.traits.columns = order_.traits.inputs + spares_;
    for (const std::size_t user : users_of_spares_) {
      order_.program[user].column += order_.traits.inputs;
    }
  }

 private:
  std::uint32_t input(const std::vector<FormulaTerm>& terms) {
    auto& inputs = order_.inputs;
    const auto column = std::ranges::find(inputs, terms) - inputs.begin();
    if (column == std::ssize(inputs)) inputs.push_back(terms);
    return static_cast<std::uint32_t>(column);
  }

  static bool is_operand(Terms terms) {
    return terms.size() == 1 || (needs_host(terms.back().operation) && !depends_on_time(terms));
  }

  Instruction operand(Terms terms) {
    if (terms.size() > 1) return {.column = input({terms.begin(), terms.end()})};
    const FormulaTerm& term = terms.front();
    Instruction read{.scale = term.scale, .offset = term.offset};
    if (term.variable == FormulaTerm::kConstant) {
      read.scale = -0.0;  // Only the offset is left, to the bit.
    } else if (term.variable == kWait || term.variable == kNow) {
      read.is_elapsed = true;
      read.column = term.variable == kWait ? 0 : input({FormulaTerm::constant(0)});
    } else {
      read.column = input({{.variable = term.variable}});
    }
    return read;
  }

  void emit_on_spare(Operation operation, std::uint32_t spare) {
    users_of_spares_.push_back(order_.program.size());
    order_.program.push_back({.column = spare, .operation = operation});
    spares_ = std::max(spares_, spare + 1);
  }

  /// Leaves the terms' value as the running value. It may use the spare columns from `spare` on.
  void emit(Terms terms, std::uint32_t spare) {
    if (is_operand(terms)) return order_.program.push_back(operand(terms));
    const FormulaTerm& term = terms.back();
    Terms left = terms.first(terms.size() - 1);
    if (term.operands() == 1) {
      emit(left, spare);
      return order_.program.push_back({.operation = term.operation, .function = term.function});
    }
    Terms right = take_last(left);
    if (term.operation == Operation::kChoose) {
      store(take_last(left), spare);
      store(right, spare + 1);
      emit(left, spare + 2);
      return emit_on_spare(term.operation, spare);
    }
    const bool commutes =
        term.operation == Operation::kAdd || term.operation == Operation::kMultiply;
    if (commutes && !is_operand(right)) std::swap(left, right);
    if (is_operand(right)) {
      emit(left, spare);
      order_.program.emplace_back(operand(right)).operation = term.operation;
    } else {
      store(right, spare);
      emit(left, spare + 1);
      emit_on_spare(term.operation, spare);
    }
  }

  void store(Terms terms, std::uint32_t spare) {
    emit(terms, spare);
    emit_on_spare(Operation::kStore, spare);
  }

  CompiledOrder& order_;
  std::uint32_t spares_ = 0;
  /// Spare columns follow the inputs, whose number is known only at the end.
  std::vector<std::size_t> users_of_spares_;
};

}  // namespace

CompiledOrder::CompiledOrder(std::span<const FormulaTerm> terms) {
  const ValueRange range = range_with_age(terms);
  traits.depends_on_time = depends_on_time(terms);
  traits.has_fairshare = uses_fairshare(terms);
  traits.is_bounded = range.is_bounded();
  traits.favours_age =
      range.is_bounded() && (range.trend == Trend::kRises || range.trend == Trend::kSteady);
  Compiler(*this).compile(terms);
}

}  // namespace fairwarp::classic
