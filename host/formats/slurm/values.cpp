#include "host/formats/slurm/values.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/jobs/request.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/values/slurm_time.hpp"
#include "host/text/words.hpp"
#include "kernels/arithmetic/level_fairshare.hpp"

namespace fairwarp {
namespace {

/// That of the other weights.
constexpr double kLargestTresWeight = 4294967295.0;
/// Sums and products with a time limit stay far from overflow in a double, and exact in 64 bits.
constexpr double kLargestAmount = 0x1p56;
constexpr Duration kLongestTime = std::chrono::days{36'500};

absl::string_view for_absl(std::string_view text) {
  return {text.data(), text.size()};
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return same_word(text, word); });
}

/// Takes a unit off the end of `text`, and returns its size in the resource's own.
double take_unit(std::string_view& text, TresId tres) {
  constexpr std::string_view kUnits = "KMGTP";
  const auto letter_before_end = [&](std::size_t back) {
    return text.size() > back ? absl::ascii_toupper(text[text.size() - back]) : ' ';
  };
  const std::size_t length = letter_before_end(1) == 'B' ? 2 : 1;
  const std::size_t unit = kUnits.find(letter_before_end(length));
  if (unit == std::string_view::npos) return 1;
  text.remove_suffix(length);
  return std::ldexp(1, 10 * static_cast<int>(unit) + (tres == kMemoryTres ? -10 : 10));
}

template <class Value, class Read>
ByTres<Value> read_by_tres(std::string_view text, TresCatalog& catalog, Read read) {
  ByTres<Value> values;
  if (is_blank(text)) return values;
  for (const std::string_view item : read_list(text)) {
    const std::size_t equals = item.find('=');
    if (equals == 0 || equals == std::string_view::npos) {
      throw InputError(fmt::format("expected a resource and a figure, such as cpu=4, but found {}",
                                   excerpt(item)));
    }
    const TresId tres = catalog.add(trimmed(item.substr(0, equals)));
    values.at(tres) = read(trimmed(item.substr(equals + 1)), tres);
  }
  return values;
}

}  // namespace

bool is_blank(std::string_view text) {
  return is_any_of(text, {"", "(null)", "N/A", "NONE", "Unknown"});
}

bool is_unlimited(std::string_view text) {
  return is_any_of(text, {"UNLIMITED", "INFINITE", "-1"});
}

std::vector<std::string_view> read_list(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (const auto item : absl::StrSplit(for_absl(text), separator, absl::SkipWhitespace())) {
    items.push_back(trimmed({item.data(), item.size()}));
  }
  return items;
}

std::int64_t read_integer(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t value = 0;
  if (!absl::SimpleAtoi(for_absl(text), &value) || value < least || value > most) {
    throw InputError(fmt::format("expected a whole number from {} to {}", least, most));
  }
  return value;
}

std::uint32_t read_count(std::string_view text) {
  if (is_unlimited(text)) return kUnlimitedCount;
  return static_cast<std::uint32_t>(read_integer(text, 0, kUnlimitedCount));
}

double read_real(std::string_view text) {
  double value = 0;
  if (!absl::SimpleAtod(for_absl(text), &value) || !std::isfinite(value) || value < 0) {
    throw InputError("expected a number that is not negative");
  }
  return value;
}

bool read_yes_no(std::string_view text) {
  if (is_any_of(text, {"UP", "DOWN"})) return same_word(text, "UP");
  bool value = false;
  if (!absl::SimpleAtob(for_absl(text), &value)) throw InputError("expected yes or no");
  return value;
}

std::size_t read_choice(std::string_view text, std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find_if(choices, [&](std::string_view choice) {
    return same_word(text, choice) || same_word(text, choice.substr(choice.find('/') + 1));
  });
  if (found != choices.end()) return found - choices.begin();
  throw InputError(fmt::format("{} is not one of {}", excerpt(text),
                               fmt::join(choices.begin(), choices.end(), ", ")));
}

std::uint32_t read_shares(std::string_view text) {
  if (same_word(text, "parent")) return kParentShares;
  // A dump spells `parent` as its number.
  return static_cast<std::uint32_t>(read_integer(text, 0, kParentShares));
}

Duration read_minutes(std::string_view text, Duration least) {
  if (const auto time = parse_slurm_duration(text)) {
    const Duration rounded = std::chrono::ceil<std::chrono::minutes>(*time);
    if (least <= rounded && rounded <= kLongestTime) return rounded;
  }
  throw InputError(fmt::format("expected minutes, h:m:s or days-hours, from {} to {}",
                               format_slurm_duration(least), format_slurm_duration(kLongestTime)));
}

Duration read_time_limit(std::string_view text) {
  return is_unlimited(text) ? kUnlimitedTime : read_minutes(text);
}

std::uint64_t read_mebibytes(std::string_view text) {
  return read_amount(text, kMemoryTres);
}

std::uint64_t read_amount(std::string_view text, TresId tres) {
  const double unit = take_unit(text, tres);
  const double amount = std::ceil(read_real(text) * unit);
  if (amount > kLargestAmount) throw InputError("expected an amount of at most 2^56");
  return static_cast<std::uint64_t>(amount);
}

TresAmounts read_tres_amounts(std::string_view text, TresCatalog& catalog) {
  return read_by_tres<std::uint64_t>(text, catalog, read_amount);
}

TresWeights read_tres_weights(std::string_view text, TresCatalog& catalog) {
  return read_by_tres<double>(text, catalog, [](std::string_view number, TresId tres) {
    const double unit = take_unit(number, tres);
    const bool is_negative = number.starts_with('-');
    const double weight = read_real(number.substr(is_negative ? 1 : 0)) / unit;
    if (weight <= kLargestTresWeight) return is_negative ? -weight : weight;
    throw InputError(fmt::format("expected weights of at most {}", kLargestTresWeight));
  });
}

std::string write_shares(std::uint32_t shares) {
  return shares == kParentShares ? "parent" : std::to_string(shares);
}

std::string write_mebibytes(std::uint64_t mib) {
  const char* unit = "MGTP";
  for (; mib != 0 && mib % 1024 == 0 && unit[1] != '\0'; mib /= 1024) ++unit;
  return fmt::format("{}{}", mib, *unit);
}

}  // namespace fairwarp
