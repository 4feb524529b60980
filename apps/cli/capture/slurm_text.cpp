#include "apps/cli/capture/slurm_text.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "host/formats/slurm/queue/job_fields.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"

namespace fairwarp {

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1) {
    pieces.push_back(text.substr(begin, text.find(separator, begin) - begin));
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split_at(text, '\n');
  std::erase(lines, "");
  return lines;
}

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return line;
}

std::string_view shown_setting(std::string_view config, std::string_view key) {
  for (const std::string_view line : lines_of(config)) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos && trimmed(line.substr(0, equals)) == key) {
      return trimmed(line.substr(equals + 1));
    }
  }
  return {};
}

std::string one_job_a_line(std::string_view jobs) {
  std::string text;
  for (const std::string_view line : lines_of(jobs)) {
    if (!begins_job_record(line) && !text.empty()) text.back() = ' ';
    text += on_one_line(line) + '\n';
  }
  return text;
}

std::string topology_conf_from(std::string_view shown) {
  std::string conf;
  // Base blocks come first, and then those that are made of them, by size.
  std::vector<std::string> block_sizes;
  for (const std::string_view line : lines_of(shown)) {
    const bool is_unit = line.starts_with("SwitchName=") || line.starts_with("BlockName=");
    if (!is_unit && !line.starts_with("AggregatedBlock=")) continue;
    const ScontrolRecord record = split_scontrol_record(line);
    const auto size = record.find("BlockSize");
    if (size && (block_sizes.empty() || block_sizes.back() != *size))
      block_sizes.emplace_back(*size);
    if (!is_unit) continue;
    // scontrol lists the nodes below every switch, and the file only those of a leaf.
    const std::string_view below =
        is_blank(record.find("Switches").value_or("")) ? "Nodes" : "Switches";
    conf += fmt::format("{}={} {}={}\n", record.fields.front().key, record.fields.front().value,
                        below, record.find(below).value_or(""));
  }
  if (!block_sizes.empty()) conf += fmt::format("BlockSizes={}\n", fmt::join(block_sizes, ","));
  return conf;
}

}  // namespace fairwarp
