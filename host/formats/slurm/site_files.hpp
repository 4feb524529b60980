#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fairwarp {

/// It is in a folder while fairwarp puts one result in the place of another, and stays if the
/// process is killed just then.
inline constexpr const char* kReplacingMark = ".fairwarp-replacing";

/// The files of a site, by what they hold.
struct SiteFiles {
  using File = std::optional<std::filesystem::path>;
  using Role = File SiteFiles::*;

  /// The folder, or the one file, that the user named.
  std::filesystem::path named;

  File capture_json;
  File slurm_conf;
  File gres_conf;
  File topology_conf;
  File topology_yaml;
  File config;        ///< scontrol show config
  File nodes;         ///< scontrol show node
  File partitions;    ///< scontrol show partition
  File reservations;  ///< scontrol show reservation
  File licenses;      ///< scontrol show licenses
  File jobs;          ///< scontrol show job
  File assoc_mgr;     ///< scontrol show assoc_mgr
  File associations;  ///< sacctmgr show assoc
  File dump;          ///< sacctmgr dump
  File commands;      ///< sacctmgr's own commands, one on a line
  File qos;           ///< sacctmgr show qos
  File tres;          ///< sacctmgr show tres
  File sshare;
  File sprio;
  File history;            ///< sacct
  File events;             ///< sacctmgr show event
  File past_reservations;  ///< sacctmgr show reservation
  File sdiag;
  File allocations;

  /// Other schedulers' files, by their usual names. See SiteKind.
  std::map<std::string, std::filesystem::path, std::less<>> others;
  /// Other schedulers' accounting logs, or else SWF traces.
  std::vector<std::filesystem::path> logs;

  File other(std::string_view usual_name) const {
    const auto found = others.find(usual_name);
    return found == others.end() ? File() : found->second;
  }
  /// Empty if the site has none.
  std::vector<std::filesystem::path> histories() const {
    return history ? std::vector{*history} : logs;
  }
};

/// Looks in a folder, or takes a lone file. Where no file has the usual name, with or without
/// `.gz`, one is recognised by what it holds. Throws InputError if there is nothing of a site.
SiteFiles find_site_files(const std::filesystem::path& path);

}  // namespace fairwarp
