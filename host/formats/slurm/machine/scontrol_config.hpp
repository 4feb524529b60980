#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/site/site.hpp"
#include "host/text/values/local_time.hpp"

namespace fairwarp {

/// What `scontrol show config` prints.
struct ShownConfig {
  /// As slurm.conf would have them: without units, and without those that are not set.
  std::vector<SiteSetting> settings;
  /// Empty if not shown.
  std::string version;
  std::optional<Instant> shown_at;
  /// In lower case, set or not.
  std::set<std::string> keys;

  /// Whether the report says what a key of slurm.conf is. Some keys it never shows.
  bool covers(std::string_view key) const;
};

ShownConfig read_scontrol_config(const std::filesystem::path& path, const LocalTime& clock);

}  // namespace fairwarp
