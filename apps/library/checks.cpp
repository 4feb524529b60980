#include "apps/library/checks.hpp"

#include <algorithm>

namespace fairwarp::library {

slurm::KeyRanges checked_ranges(const fairwarp_range* first, std::size_t count) {
  slurm::KeyRanges ranges;
  for (const auto [low, high] : checked_array("ranges", first, count)) {
    if (low > high) throw InputError(fmt::format("the range {}-{} runs backwards", low, high));
    ranges.push_back({low, high});
  }
  return ranges;
}

void check_partitions(const std::uint32_t* first, std::size_t count, std::size_t partitions) {
  checked("partition_count", count, 0, partitions);
  const std::span<const std::uint32_t> list = checked_array("partitions", first, count);
  for (const std::uint32_t partition : list) {
    checked<std::size_t>("a partition", partition, 0, partitions - 1);
    if (std::ranges::count(list, partition) > 1) {
      throw InputError(fmt::format("partition {} is listed twice", partition));
    }
  }
}

}  // namespace fairwarp::library
