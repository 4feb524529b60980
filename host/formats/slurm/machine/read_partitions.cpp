#include "host/formats/slurm/machine/read_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/formats/slurm/scontrol_records.hpp"

namespace fairwarp {
namespace {

/// Whether a pair wins over the others on its line that set the same thing, wherever it stands.
bool prevails_on_line(std::string_view key, std::string_view value) {
  return same_word(key, "Priority") || same_word(key, "DefMemPerNode") ||
         same_word(key, "MaxMemPerNode") || same_word(value, "EXCLUSIVE") ||
         (same_word(key, "Exclusive") && !same_word(value, "NO"));
}

/// Slurm tells partitions apart by letter case.
Partition* find_partition_exactly(Site& site, std::string_view name) {
  const auto found = std::ranges::find(site.partitions, name, &Partition::name);
  return found == site.partitions.end() ? nullptr : &*found;
}

void apply_partition_line(const ConfLine& line, Partition& partition, Site& site,
                          KeyNotices& notices) {
  std::vector<ConfLine::Pair> pairs(line.pairs.begin() + 1, line.pairs.end());
  std::ranges::stable_partition(
      pairs, [](const ConfLine::Pair& pair) { return !prevails_on_line(pair.key, pair.value); });
  for (const ConfLine::Pair& pair : pairs) {
    const auto set = [&](std::string_view value) {
      return set_partition_key(site, partition, pair.key, value);
    };
    if (partition_keys().find(pair.key) == nullptr) {
      notices.unknown_key(line.origin, pair.key, partition_keys().nearest(pair.key));
    } else if (!line.read(pair, set)) {
      notices.not_modelled(line.origin.text(), "partition " + line.name(), pair.key, pair.value);
    }
  }
}

void add_partition(Partition partition, Site& site) {
  // The last default counts.
  for (Partition& other : site.partitions) other.is_default &= !partition.is_default;
  site.partitions.push_back(std::move(partition));
}

void add_configured_partitions(std::span<const ConfLine> conf, Site& site, KeyNotices& notices) {
  Partition defaults;
  for (const ConfLine& line : conf) {
    if (!line.describes("PartitionName")) continue;
    if (same_word(line.name(), "DEFAULT")) {
      apply_partition_line(line, defaults, site, notices);
      continue;
    }
    if (line.name().empty()) line.reject("the partition has no name; give it one");
    if (find_partition_exactly(site, line.name()) != nullptr) {
      line.reject(fmt::format("the partition {} is defined twice; keep one", excerpt(line.name())));
    }
    Partition partition = defaults;
    partition.name = line.name();
    apply_partition_line(line, partition, site, notices);
    add_partition(std::move(partition), site);
  }
}

Partition shown_partition(const ScontrolRecord& record, const std::string& file, Site& site,
                          KeyNotices& notices) {
  Partition partition{.name = std::string(record.fields.front().value)};
  // scontrol hides future and sleeping cloud nodes everywhere but here.
  partition.nodes = record.get("Nodes", [&](std::string_view text) {
    return select_known_nodes(text, site, file, notices);
  });

  std::vector<ScontrolRecord::Field> fields = record.fields;
  std::ranges::stable_partition(
      fields, [](const auto& field) { return !prevails_on_line(field.key, field.value); });
  for (const ScontrolRecord::Field& field : fields) {
    if (field.key == "Nodes" || partition_keys().find(field.key) == nullptr) continue;
    const auto set = [&](std::string_view value) {
      return set_partition_key(site, partition, field.key, value);
    };
    if (!record.get(field.key, set)) {
      notices.not_modelled(file, "partition " + partition.name, std::string(field.key),
                           field.value);
    }
  }
  // Where a partition has no mode of its own, scontrol shows the cluster's.
  const std::string_view inherited = site.setting("PreemptMode");
  if (same_word(partition.preempt_mode, inherited.empty() ? "off" : inherited)) {
    partition.preempt_mode.clear();
  }
  return partition;
}

void add_shown_partitions(const std::filesystem::path& path, Site& site, KeyNotices& notices) {
  const bool is_only_source = site.partitions.empty();
  read_scontrol_records(path, {"PartitionName"}, [&](const ScontrolRecord& record) {
    const std::string_view name = record.fields.front().value;
    if (find_partition_exactly(site, name) == nullptr) {
      add_partition(shown_partition(record, path.string(), site, notices), site);
      if (!is_only_source) {
        notices.give(
            "unconfigured partitions", path.string(),
            fmt::format("partitions that slurm.conf lacks, such as {}, are taken from here",
                        excerpt(name)));
      }
    }
    record.get("State", [&](std::string_view state) {
      return set_partition_key(site, *find_partition_exactly(site, name), "State", state);
    });
  });
}

}  // namespace

void read_partitions(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                     KeyNotices& notices) {
  add_configured_partitions(conf, site, notices);
  if (files.partitions) add_shown_partitions(*files.partitions, site, notices);
}

}  // namespace fairwarp
