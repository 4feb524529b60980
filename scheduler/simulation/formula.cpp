#include "scheduler/simulation/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <cassert>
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

}  // namespace

struct Formula::Compiled {
  mu::Parser parser;
  /// The parser keeps the address of each variable's value, so these must not move.
  std::vector<double> values;
  mu::varmap_type used;
};

Formula::Formula(std::string_view text, std::span<const std::string_view> names)
    : compiled_(std::make_unique<Compiled>()) {
  if (has_assignment(text)) throw InputError("a formula assigns nothing; compare with ==");
  auto& [parser, values, used] = *compiled_;
  values.resize(names.size());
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

std::string Formula::last_values() const {
  std::string text;
  for (const auto& [name, value] : compiled_->used) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, *value);
  }
  return text;
}

}  // namespace fairwarp
