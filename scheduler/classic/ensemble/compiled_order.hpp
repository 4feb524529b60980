#pragma once

#include <span>
#include <vector>

#include "scheduler/classic/queue_order.hpp"

namespace fairwarp::classic {

/// An order in the form that kernels take.
struct CompiledOrder {
  /// The terms are those of a FormulaOrder.
  explicit CompiledOrder(std::span<const FormulaTerm> terms);

  OrderTraits traits;
  std::vector<Instruction> program;
  /// The formula of each input. None depends on the time. A call of the C library that does not is
  /// an input, so that the rest can run on a GPU.
  std::vector<std::vector<FormulaTerm>> inputs;
};

}  // namespace fairwarp::classic
