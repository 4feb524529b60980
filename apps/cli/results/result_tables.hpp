#pragma once

// accounts.csv and timeline.csv. Figures are written in full, so they read back as they were.

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "scheduler/metrics/figures.hpp"

namespace fairwarp {

std::string accounts_csv(std::span<const GroupFigures> accounts);
std::string timeline_csv(std::span<const TimelineRow> timeline);

// These throw InputError for a file that is missing or damaged.
std::vector<GroupFigures> read_accounts_csv(const std::filesystem::path& path);
std::vector<TimelineRow> read_timeline_csv(const std::filesystem::path& path);

}  // namespace fairwarp
