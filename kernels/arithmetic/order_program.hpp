#pragma once

// A formula that orders a queue, as a program that a core or a warp runs for many jobs at once.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/types.hpp"

namespace fairwarp {

/// Each gives the same bits on every back end. Comparisons give 1 or 0, and all but 0 is true.
enum class Operation : std::uint8_t {
  // Of two values.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kEqual,
  kNotEqual,
  kAnd,
  kOr,
  /// By multiplying from the left. The exponent is a whole number above 0.
  kWholePower,
  // Of one value.
  kNegate,
  kAbsolute,
  kSquareRoot,
  // These move values; see Instruction.
  kLoad,
  kStore,
  kChoose,
  // These call the host's C library, whose last bits a GPU does not give.
  kPower,
  kArcTangent,
  kCall,
};

constexpr bool needs_host(Operation operation) {
  return operation >= Operation::kPower;
}

/// What kCall calls.
using UnaryFunction = double (*)(double);

/// Calls `use` with the operation as a function of two values, so that a loop in `use` has no
/// switch in it. kStore and kChoose have no such function.
template <class Use>
FAIRWARP_HOST_DEVICE void with_operation(Operation operation,
                                         [[maybe_unused]] UnaryFunction function, const Use& use) {
  const auto test = [&](auto holds) {
    use([=](double a, double b) { return holds(a, b) ? 1.0 : 0.0; });
  };
  switch (operation) {
    case Operation::kAdd: return use([](double a, double b) { return a + b; });
    case Operation::kSubtract: return use([](double a, double b) { return a - b; });
    case Operation::kMultiply: return use([](double a, double b) { return a * b; });
    case Operation::kDivide: return use([](double a, double b) { return a / b; });
    case Operation::kMinimum: return use([](double a, double b) { return b < a ? b : a; });
    case Operation::kMaximum: return use([](double a, double b) { return a < b ? b : a; });
    case Operation::kLess: return test([](double a, double b) { return a < b; });
    case Operation::kLessOrEqual: return test([](double a, double b) { return a <= b; });
    case Operation::kGreater: return test([](double a, double b) { return a > b; });
    case Operation::kGreaterOrEqual: return test([](double a, double b) { return a >= b; });
    case Operation::kEqual: return test([](double a, double b) { return a == b; });
    case Operation::kNotEqual: return test([](double a, double b) { return a != b; });
    case Operation::kAnd: return test([](double a, double b) { return a != 0 && b != 0; });
    case Operation::kOr: return test([](double a, double b) { return a != 0 || b != 0; });
    case Operation::kWholePower:
      return use([](double a, double b) {
        double power = a;
        for (int factors = static_cast<int>(b); factors > 1; --factors) power *= a;
        return power;
      });
    case Operation::kNegate: return use([](double a, double /*b*/) { return -a; });
    case Operation::kAbsolute: return use([](double a, double /*b*/) { return a >= 0 ? a : -a; });
    case Operation::kSquareRoot: return use([](double a, double /*b*/) { return std::sqrt(a); });
#ifndef __CUDA_ARCH__
    case Operation::kPower: return use([](double a, double b) { return std::pow(a, b); });
    case Operation::kArcTangent: return use([](double a, double b) { return std::atan2(a, b); });
    case Operation::kCall: return use([=](double a, double /*b*/) { return function(a); });
#endif
    default: return use([](double /*a*/, double b) { return b; });
  }
}

/// Each job has a row of columns and one running value. An instruction replaces the value with
/// operation(value, operand), where the operand is column * scale + offset. kLoad takes the operand
/// itself. kStore copies the value to the column. kChoose takes the column if the value is true,
/// and else the next column.
///
/// With the submit time in column 0 and the limit in 1, `(wait + limit) / limit` is: load column 0
/// elapsed, add column 1, divide by column 1.
struct alignas(16) Instruction {
  double scale = 1;
  /// Adding this zero changes no value, and no zero's sign.
  double offset = -0.0;
  std::uint32_t column = 0;
  Operation operation = Operation::kLoad;
  /// The column holds a time, and stands for the seconds from then until now.
  bool is_elapsed = false;
  UnaryFunction function = nullptr;

  FAIRWARP_HOST_DEVICE double operand(double held, double now) const {
    return (is_elapsed ? now - held : held) * scale + offset;
  }
};

/// What is known of an order's program.
struct OrderTraits {
  /// The first columns are the job's *inputs*, which never change. The program uses the rest.
  std::uint32_t inputs = 1;
  std::uint32_t columns = 1;
  bool depends_on_time = false;
  /// Whether every value is sure to be finite.
  bool is_bounded = false;
  /// Whether a job is sure to stay ahead of those after it in its line; see EasyJob. Only a bounded
  /// order has this.
  bool favours_age = false;
  /// If so, each job's input in kFairshareColumn is replaced with its user's factor whenever it is
  /// ranked. The order then depends on time, and the jobs of a line have one user.
  bool has_fairshare = false;
};

inline constexpr std::uint32_t kFairshareColumn = 1;

/// Runs a program for `Jobs` neighbours. Column c of job j is at columns[c * stride + j].
template <std::size_t Jobs>
FAIRWARP_HOST_DEVICE std::array<double, Jobs> run_order(std::span<const Instruction> program,
                                                        Instant now, double* columns,
                                                        std::uint32_t stride) {
  const auto second = static_cast<double>(epoch_seconds(now));
  std::array<double, Jobs> values{};
  for (const Instruction instruction : program) {
    double* const column = columns + std::size_t{instruction.column} * stride;
    if (instruction.operation == Operation::kStore) {
      for (std::size_t j = 0; j < Jobs; ++j) column[j] = values[j];
    } else if (instruction.operation == Operation::kChoose) {
      for (std::size_t j = 0; j < Jobs; ++j) values[j] = column[values[j] != 0 ? j : stride + j];
    } else {
      std::array<double, Jobs> operands;
      for (std::size_t j = 0; j < Jobs; ++j) operands[j] = instruction.operand(column[j], second);
      with_operation(instruction.operation, instruction.function, [&](auto operation) {
        for (std::size_t j = 0; j < Jobs; ++j) values[j] = operation(values[j], operands[j]);
      });
    }
  }
  return values;
}

}  // namespace fairwarp
