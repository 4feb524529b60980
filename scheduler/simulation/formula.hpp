#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "kernels/arithmetic/order_program.hpp"

namespace fairwarp {

/// One step of a formula in postfix order: it takes its operands off a stack, and leaves its value.
struct FormulaTerm {
  static constexpr std::uint32_t kConstant = 0xffffffff;

  /// kLoad gives variable * scale + offset. kChoose takes a condition and two values.
  Operation operation = Operation::kLoad;
  std::uint32_t variable = kConstant;
  double scale = 1;
  double offset = -0.0;
  UnaryFunction function = nullptr;
  /// Whether `function` never falls.
  bool rises = false;

  static FormulaTerm constant(double value) { return {.offset = value}; }
  std::size_t operands() const;
  /// Of an operation on one or two values.
  double apply(double a, double b) const;

  /// Numbers go by their bits, so that a term equals itself even if it holds a NaN.
  auto key() const {
    return std::tuple(operation, variable, std::bit_cast<std::uint64_t>(scale),
                      std::bit_cast<std::uint64_t>(offset),
                      reinterpret_cast<std::uintptr_t>(function));
  }
  bool operator==(const FormulaTerm& other) const { return key() == other.key(); }
  template <class Hash>
  // NOLINTNEXTLINE(readability-identifier-naming): this is Abseil's name.
  friend Hash AbslHashValue(Hash hash, const FormulaTerm& term) {
    return Hash::combine(std::move(hash), term.key());
  }
};

/// Takes a value for each variable. The result need not be finite. `stack` is scratch.
double evaluate(std::span<const FormulaTerm> terms, std::span<const double> variables,
                std::vector<double>& stack);

/// Arithmetic that a user wrote, such as `(wait + limit) / limit`, in muParser's language and in
/// any letter case. One thread uses it at a time.
class Formula {
 public:
  /// `names` are its variables, in lower case, and outlive it. Throws InputError with the cause;
  /// the caller adds where the text came from.
  Formula(std::string_view text, std::span<const std::string_view> names);

  std::span<const FormulaTerm> terms() const { return terms_; }

  /// Takes a value for each name, in their order.
  double evaluate(std::span<const double> values) {
    return fairwarp::evaluate(terms_, values, stack_);
  }
  /// The variables that it uses, with these values: `limit=60, wait=0`.
  std::string describe(std::span<const double> values) const;

 private:
  std::span<const std::string_view> names_;
  std::vector<FormulaTerm> terms_;
  std::vector<double> stack_;
};

}  // namespace fairwarp
