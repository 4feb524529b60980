#include "host/formats/slurm/accounting/usage_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "host/formats/slurm/values.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "kernels/arithmetic/usage.hpp"

namespace fairwarp {
namespace {

/// The 3 of `3` or `N(3)`.
std::optional<std::uint64_t> counter_of(std::string_view text) {
  if (text.ends_with(')')) text = text.substr(0, text.size() - 1).substr(text.find('(') + 1);
  std::uint64_t counter = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), counter);
  return error == std::errc{} && end == text.end() ? std::optional(counter) : std::nullopt;
}

}  // namespace

double read_raw_usage(std::string_view text) {
  constexpr double kLargestUsage = 1e30;
  const double usage = read_real(text);
  if (usage > kLargestUsage) throw InputError("expected a usage of at most 1e30");
  return usage == 0 ? 0 : std::max(usage, kUsageFloor);
}

TresAmounts TresCounterReader::operator()(std::string_view list) {
  TresAmounts counters;
  if (list == idle_) return counters;
  std::string_view rest = list;
  for (std::size_t position = 0; !rest.empty(); ++position) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    if (item.ends_with('+')) break;
    const std::size_t equals = item.find('=');
    const auto counter = counter_of(item.substr(equals + 1));
    if (equals == 0 || equals == std::string_view::npos || !counter) {
      throw InputError(
          fmt::format("expected a resource and its counter, but found {}; is the "
                      "line cut off?",
                      excerpt(item)));
    }
    const TresId tres = resource_at(position, item.substr(0, equals));
    if (*counter != 0) counters.at(tres) = *counter;
  }
  if (counters.empty()) idle_ = list;
  return counters;
}

TresId TresCounterReader::resource_at(std::size_t position, std::string_view name) {
  if (position == order_.size()) order_.push_back(kCpuTres);
  if (catalog_.name(order_[position]) != name) order_[position] = catalog_.track(name);
  return order_[position];
}

}  // namespace fairwarp
