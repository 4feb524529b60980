#include "host/formats/slurm/machine/read_machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "host/formats/slurm/machine/capture_json.hpp"
#include "host/formats/slurm/machine/check_keys.hpp"
#include "host/formats/slurm/machine/read_nodes.hpp"
#include "host/formats/slurm/machine/read_partitions.hpp"
#include "host/formats/slurm/machine/read_reservations.hpp"
#include "host/formats/slurm/machine/read_topology.hpp"
#include "host/formats/slurm/machine/scontrol_config.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"

namespace fairwarp {
namespace {

/// Lines of slurm.conf that begin with these describe a part of the machine. The rest are settings.
constexpr auto kMachineLines = std::to_array<std::string_view>(
    {"NodeName", "NodeSet", "DownNodes", "PartitionName", "FrontendName", "PowerAction"});

void take_cluster_settings(std::span<const ConfLine> conf, Site& site) {
  for (const ConfLine& line : conf) {
    if (std::ranges::any_of(kMachineLines, [&](auto key) { return line.describes(key); })) continue;
    for (const auto& [key, value] : line.pairs) site.settings.push_back({key, value, line.origin});
  }
}

/// Older releases show NO_NORMAL_ALL for any of the flags that it stands for, so slurm.conf says
/// which are meant.
void restore_normalisation_flags(ShownConfig& config, const Site& site) {
  constexpr std::string_view kAll = "NO_NORMAL_ALL";
  std::string written;
  for (const std::string_view flag : read_list(site.setting("PriorityFlags"))) {
    if (lower_case(flag).starts_with("no_normal_")) written += fmt::format("{},", flag);
  }
  for (SiteSetting& shown : config.settings) {
    const std::size_t at = shown.value.find(kAll);
    if (shown.key != "PriorityFlags" || at == std::string::npos || written.empty()) continue;
    shown.value.replace(at, kAll.size(), written);
  }
}

void take_shown_config(const std::filesystem::path& path, Site& site) {
  ShownConfig config = read_scontrol_config(path, LocalTime(site.time_zone));
  if (site.version.empty()) site.version = config.version;
  if (!site.captured_at) site.captured_at = config.shown_at;
  site.has_shown_settings = true;
  if (!std::exchange(site.has_settings, true)) {
    site.settings = std::move(config.settings);
    return;
  }
  restore_normalisation_flags(config, site);
  std::ranges::copy_if(site.settings, std::back_inserter(site.overruled_settings),
                       [&](const SiteSetting& setting) { return !config.covers(setting.key); });
  std::ranges::move(config.settings, std::back_inserter(site.overruled_settings));
  if (site.follows_controller) std::swap(site.settings, site.overruled_settings);
}

void note_unknown_settings(const Site& site, KeyNotices& notices) {
  for (const auto* settings : {&site.settings, &site.overruled_settings}) {
    for (const auto& [key, value, origin] : *settings) {
      note_unknown_keys({{{key, value}}, origin}, KeyPlace::kCluster, notices);
    }
  }
}

/// The lines whose readers look only for the keys that they need.
void check_other_lines(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                       KeyNotices& notices) {
  using enum KeyPlace;
  for (const ConfLine& line : conf) {
    for (const auto& [first, place] :
         {std::pair("DownNodes", kDownNodes), std::pair("FrontendName", kFrontend),
          std::pair("NodeSet", kNodeSet), std::pair("PowerAction", kPowerAction)}) {
      if (line.describes(first)) note_unknown_keys(line, place, notices);
    }
  }
  const auto check_file = [&](const SiteFiles::File& file, KeyPlace place) {
    if (!file) return;
    for (const ConfLine& line : read_conf_file(*file, say_nothing)) {
      note_unknown_keys(line, place, notices);
      for (const auto& [key, value] : line.pairs) {
        add_unmodelled(place, {key, value, line.origin}, site);
      }
    }
  };
  check_file(files.gres_conf, kGres);
  const std::string plugin = lower_case(site.setting("TopologyPlugin"));
  if (plugin.ends_with("tree") || plugin.ends_with("block"))
    check_file(files.topology_conf, kTopology);
}

TresId license_named(std::string_view name, Site& site) {
  return site.tres.add(fmt::format("license/{}", name));
}

/// `name[:count],...`
void add_configured_licenses(std::string_view text, Site& site) {
  for (const std::string_view item : read_list(text)) {
    const std::size_t colon = item.find(':');
    site.licenses.at(license_named(item.substr(0, colon), site)) +=
        colon == std::string_view::npos ? 1 : read_count(item.substr(colon + 1));
  }
}

void read_licenses(const SiteFiles& files, Site& site, Precedence precedence, KeyNotices& notices) {
  const auto setting =
      std::ranges::find_if(site.settings.rbegin(), site.settings.rend(),
                           [](const auto& each) { return same_word(each.key, "Licenses"); });
  if (setting != site.settings.rend()) {
    const ConfLine line{{{setting->key, setting->value}}, setting->origin};
    line.read(line.pairs.front(),
              [&](std::string_view text) { add_configured_licenses(text, site); });
  }
  if (!files.licenses) return;
  // This adds those that the database serves.
  read_scontrol_records(*files.licenses, {"LicenseName"}, [&](const ScontrolRecord& record) {
    std::uint64_t& total = site.licenses.at(license_named(record.fields.front().value, site));
    if (total != 0 && !record.find("Total")) return;
    const std::uint64_t shown = record.get("Total", read_count);
    if (total != 0 && total != shown) {
      notices.give("changed licences", files.licenses->string(),
                   fmt::format("licences such as {} differ from slurm.conf in their count; {}",
                               excerpt(record.fields.front().value), what_is_followed(precedence)));
    }
    if (total == 0 || precedence == Precedence::kController) total = shown;
  });
}

/// Shares that could not be laid on their GPUs do not keep a job from taking those whole.
void note_shared_gpus(const SiteFiles& files, const Site& site, KeyNotices& notices) {
  for (const NodeKind& kind : site.nodes.kinds) {
    for (const auto& [tres, count] : kind.gres) {
      const std::string& name = site.tres.name(site.tres.untyped(tres));
      const auto is_laid = [&, own = tres](const DeviceGroup& each) {
        return each.tres == own && each.gpu != kNoGpu;
      };
      if ((name != "gres/shard" && name != "gres/mps") ||
          std::ranges::any_of(kind.devices, is_laid))
        continue;
      notices.give(name, files.named.string(), name + " is counted apart from the GPUs it shares");
    }
  }
}

[[noreturn]] void reject_missing_part(const SiteFiles& files, std::string_view part,
                                      std::string_view key, std::span<const ConfLine> conf) {
  std::string lack =
      files.slurm_conf ? fmt::format("{} has no {} line that defines a {}",
                                     files.slurm_conf->string(), key, part)
                       : fmt::format("{} has no slurm.conf and no {}s", files.named.string(), part);
  const auto defaults = std::ranges::find_if(conf, [&](auto& line) { return line.describes(key); });
  if (defaults != conf.end())
    lack += fmt::format(" ({} only sets defaults)", defaults->origin.text());
  throw InputError(fmt::format(
      "{0}; in the site's folder, run `scontrol -a -o show {1} > scontrol-{1}.txt`", lack, part));
}

}  // namespace

void read_machine(const SiteFiles& files, Need need, Site& site, const Notify& notify,
                  Precedence precedence) {
  site.follows_controller = precedence == Precedence::kController;
  if (files.capture_json) read_capture_json(*files.capture_json, site);
  std::vector<ConfLine> conf;
  if (files.slurm_conf) {
    conf = need == Need::kSkip ? read_conf_file(*files.slurm_conf, notify, kMachineLines)
                               : read_conf_file(*files.slurm_conf, notify);
    take_cluster_settings(conf, site);
    site.has_settings = true;
  }
  if (files.config) take_shown_config(*files.config, site);
  for (const std::string_view name : read_list(site.setting("AccountingStorageTRES"))) {
    site.tres.track(name);
  }
  KeyNotices notices(notify);
  note_unknown_settings(site, notices);
  if (need == Need::kSkip) return;

  check_other_lines(files, conf, site, notices);
  read_licenses(files, site, precedence, notices);
  read_nodes(files, conf, site, notices, precedence);
  if (site.nodes.size() == 0) {
    if (need == Need::kRequired) reject_missing_part(files, "node", "NodeName", conf);
    return;
  }
  note_shared_gpus(files, site, notices);
  read_partitions(files, conf, site, notices, precedence);
  if (site.partitions.empty() && need == Need::kRequired) {
    reject_missing_part(files, "partition", "PartitionName", conf);
  }
  site.topologies = read_topologies(files, conf, site, notices);
  if (files.reservations) read_reservations(*files.reservations, site, notices);
}

}  // namespace fairwarp
