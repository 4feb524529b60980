// libFuzzer's entry points, for the target that FAIRWARP_FUZZ_TARGET names.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>

#include "host/text/input_error.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

/// At the ends of the types and the calendar. Changes to single bytes seldom lead to these.
constexpr auto kHardNumbers = std::to_array<std::string_view>({"0",
                                                               "1",
                                                               "-1",
                                                               "65535",
                                                               "65536",
                                                               "9999",
                                                               "2147483647",
                                                               "2147483648",
                                                               "-2147483648",
                                                               "4294967293",
                                                               "4294967294",
                                                               "4294967295",
                                                               "4294967296",
                                                               "253402300799",
                                                               "1099511627776",
                                                               "9007199254740993",
                                                               "9223372036854775807",
                                                               "-9223372036854775808",
                                                               "18446744073709551615",
                                                               "1e18",
                                                               "1e308",
                                                               "1e-320",
                                                               "nan",
                                                               "inf",
                                                               "0.5",
                                                               ""});

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  constexpr std::string_view kDigits = "0123456789";
  std::minstd_rand random(seed);
  std::string text(data, data + size);
  const std::size_t digit = text.find_first_of(kDigits, random() % (size + 1));
  if (random() % 3 != 0 || digit == std::string::npos) return LLVMFuzzerMutate(data, size, most);
  const std::size_t first = text.find_last_not_of(kDigits, digit) + 1;
  text.replace(first, text.find_first_not_of(kDigits, digit) - first,
               kHardNumbers[random() % kHardNumbers.size()]);
  text.resize(std::min(text.size(), most));
  std::ranges::copy(text, data);
  return text.size();
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("FAIRWARP_FUZZ_TARGET");
  static const auto target = fairwarp::fuzz::target_named(name != nullptr ? name : "");
  try {
    target(fairwarp::fuzz::Input({reinterpret_cast<const char*>(data), size}));
  } catch (const fairwarp::InputError&) {
    return 0;
  }
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
