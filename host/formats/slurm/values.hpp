#pragma once

// Reads and writes the kinds of value in Slurm's files. A reader throws InputError with what it
// expected; its caller adds the place, the key and the value.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/tres.hpp"
#include "host/text/words.hpp"

namespace fairwarp {

/// Whether Slurm prints this for no value: nothing, `(null)`, `N/A`, `NONE` or `Unknown`.
bool is_blank(std::string_view text);
/// `UNLIMITED`, `INFINITE` or -1.
bool is_unlimited(std::string_view text);

/// The items between commas, trimmed, without the empty ones. They point into `text`.
std::vector<std::string_view> read_list(std::string_view text, char separator = ',');

std::int64_t read_integer(std::string_view text, std::int64_t least, std::int64_t most);
/// A count below 2^32, or kUnlimitedCount.
std::uint32_t read_count(std::string_view text);
/// Finite, and not negative.
double read_real(std::string_view text);
bool read_yes_no(std::string_view text);
/// The position of the word among `choices`. A plugin's family, such as `select/`, may be left out.
std::size_t read_choice(std::string_view text, std::initializer_list<std::string_view> choices);
std::uint32_t read_shares(std::string_view text);

// read_integer() and read_choice() as functions of the text alone, for a row of a KeyTable.
inline auto integer_from(std::int64_t least, std::int64_t most) {
  return [least, most](std::string_view text) { return read_integer(text, least, most); };
}
template <class... Words>
auto choice_of(Words... words) {
  return [words...](std::string_view text) { return read_choice(text, {words...}); };
}

/// A time, rounded up to minutes as Slurm does.
Duration read_minutes(std::string_view text, Duration least = Duration{0});
/// Likewise, or kUnlimitedTime.
Duration read_time_limit(std::string_view text);

/// MiB, from a number that may end in K, M, G, T or P: `4000`, `112.50T`.
std::uint64_t read_mebibytes(std::string_view text);
/// An amount of a resource. On any but memory, K is 1024, and so on.
std::uint64_t read_amount(std::string_view text, TresId tres);
/// `cpu=4,mem=2G,gres/gpu=1`. Adds new names to the catalog.
TresAmounts read_tres_amounts(std::string_view text, TresCatalog& catalog);
/// `CPU=1.0,Mem=0.25G`, where a unit divides the weight. Adds new names to the catalog.
TresWeights read_tres_weights(std::string_view text, TresCatalog& catalog);

std::string write_shares(std::uint32_t shares);
/// `250G` or `1500M`.
std::string write_mebibytes(std::uint64_t mib);

}  // namespace fairwarp
