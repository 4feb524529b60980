#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace fairwarp {

/// Arithmetic that a user wrote, such as `(wait + limit) / limit`, in muParser's language and in
/// any letter case. One thread uses it at a time.
class Formula {
 public:
  /// `names` are its variables, in lower case. Throws InputError with the cause; the caller adds
  /// where the text came from.
  Formula(std::string_view text, std::span<const std::string_view> names);
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;
  ~Formula();

  bool uses(std::string_view name) const;

  /// Takes a value for each name, in their order. The result need not be finite.
  double evaluate(std::span<const double> values);

  /// The variables that it uses, with their values in the last evaluate(): `limit=60, wait=0`.
  std::string last_values() const;

 private:
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
};

}  // namespace fairwarp
