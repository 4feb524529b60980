#pragma once

#include <cstddef>
#include <cstdint>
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

  /// How a value goes as some quantity grows. To rise or to fall includes to stay the same.
  enum class Trend : std::uint8_t { kSteady, kRises, kFalls, kUnknown };
  struct Range {
    double least;
    double most;
    Trend trend = Trend::kSteady;
  };
  /// The formula's trend, given the range and the trend of each variable. It holds in floating
  /// point too, since rounding keeps order. Where it cannot be proved it is kUnknown.
  ///
  /// With `wait` rising from 0 and `limit` steady at 60, `wait / limit` rises.
  Trend trend(std::span<const Range> variables) const;
  /// The variables that it uses, with their values in the last evaluate(): `limit=60, wait=0`.
  std::string last_values() const;

 private:
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
};

}  // namespace fairwarp
