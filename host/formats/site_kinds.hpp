#pragma once

// The sites of schedulers other than Slurm.

#include <filesystem>
#include <string_view>

#include "host/formats/slurm/site_files.hpp"
#include "host/site/site.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

struct SiteKind {
  /// As the option `policy` spells it.
  std::string_view policy;
  /// The usual names of its files, with commas between. They are the keys of SiteFiles::others.
  std::string_view file_names;
  /// Adds its records to Site::other_rules, and nodes and partitions if the site has none yet.
  /// Partitions without nodes get all those of the machine that is made for a workload.
  void (*read)(const SiteFiles&, Site&, const Notify&);
  /// The usual name of a file that begins like this, or empty. It may be null.
  std::string_view (*recognise)(std::string_view start) = nullptr;
};

/// The usual name of another scheduler's file, or empty. A file goes by its own name, which may
/// have more in front as in `site.maui.cfg`, or else by what it holds.
std::string_view other_schedulers_name_for(const std::filesystem::path& file);

/// The policy of the scheduler whose site it is: Slurm's if it has Slurm's settings or no other's.
std::string_view scheduler_of(const SiteFiles& files);

/// Reads the files of each such scheduler that the site has, after Slurm's.
void read_other_schedulers(const SiteFiles& files, Site& site, const Notify& notify);

}  // namespace fairwarp
