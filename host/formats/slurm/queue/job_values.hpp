#pragma once

// The values that sbatch takes and scontrol shows in the same form. A reader throws InputError with
// what it expected; its caller adds the place, the key and the value.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/jobs/submission.hpp"

namespace fairwarp {

struct NamedCount {
  /// As a TRES: `gres/gpu:a100` or `license/matlab`.
  std::string name;
  std::uint64_t count = 1;
};

/// `gpu:2`, `gres:gpu:2`, `gres/gpu:a100:2`, `gres/gpu=2` or `gpu:2(IDX:0-1)`, with commas between.
/// Leaves out counts of 0, and `cpu=4`, which is no GRES.
std::vector<NamedCount> read_gres_counts(std::string_view text);
/// `matlab:2,ansys@server`. Of alternatives, `a|b`, it takes the first.
std::vector<NamedCount> read_license_counts(std::string_view text);
/// Adds new names to the catalog.
TresAmounts as_tres_amounts(const std::vector<NamedCount>& counts, TresCatalog& catalog);

std::int64_t read_job_number(std::string_view text);
/// From 0 to kMaxProcs.
std::uint32_t read_job_count(std::string_view text);
std::int32_t read_nice(std::string_view text);

struct CountRange {
  std::uint32_t least = 0;
  /// 0 if the text has one number.
  std::uint32_t most = 0;
};
/// `4` or `2-8`.
CountRange read_count_range(std::string_view text);

/// Whether `--nodes` is a list such as `2,4,8` or `2-16:2`, and not a count or a range.
constexpr bool lists_node_counts(std::string_view text) {
  return text.find_first_of(",:") != std::string_view::npos;
}
void read_node_counts(std::string_view text, Request& request);

/// Turns GRES for each socket into so many for each node, once the request has its sockets.
void add_gres_per_socket(const TresAmounts& counts, Request& request);

/// `2` or `2@10:00`. Without a time the job waits for as long as the site lets it.
void read_switches(std::string_view text, Request& request);

/// `afterok:4_*(unfulfilled),after:5:6+10` or `singleton?afterany:7`.
void read_dependencies(std::string_view text, Submission& job);
/// `1-9:2,15%4`. Of a list that scontrol cut short with `...` it takes the whole items.
void read_array_tasks(std::string_view text, Submission& job);

}  // namespace fairwarp
