#include "host/formats/slurm/machine/read_partitions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "host/formats/slurm/machine/node_selection.hpp"
#include "host/formats/slurm/machine/partition_keys.hpp"
#include "host/formats/slurm/queue/hidden_jobs.hpp"
#include "host/formats/slurm/scontrol_records.hpp"
#include "host/formats/slurm/values.hpp"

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

constexpr std::string_view kPartitionDefaults = "DEFAULT";

bool is_of_partition(const Unmodelled& setting, std::string_view partition) {
  return setting.reach == Reach::kPartition && setting.holder == partition;
}

/// A key's last value decides whether it is passed over.
void note_partition_key(const std::string& partition, const ScontrolRecord::Field& field,
                        bool is_modelled, const std::string& where, Site& site) {
  const std::string& key = partition_keys().at(field.key).name;
  std::erase_if(site.unmodelled, [&](const Unmodelled& each) {
    return each.name == key && is_of_partition(each, partition);
  });
  if (is_modelled) return;
  site.unmodelled.push_back(
      {key, fmt::format("{}: {}", where, excerpt(field.value)), Reach::kPartition, partition});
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
    } else {
      note_partition_key(partition.name, {pair.key, pair.value}, line.read(pair, set),
                         line.origin.text(), site);
    }
  }
}

void add_partition(Partition partition, Site& site) {
  // The last default counts.
  for (Partition& other : site.partitions) other.is_default &= !partition.is_default;
  site.partitions.push_back(std::move(partition));
}

void add_configured_partitions(std::span<const ConfLine> conf, Site& site, KeyNotices& notices) {
  Partition defaults{.name = std::string(kPartitionDefaults)};
  for (const ConfLine& line : conf) {
    if (!line.describes("PartitionName")) continue;
    if (same_word(line.name(), kPartitionDefaults)) {
      apply_partition_line(line, defaults, site, notices);
      continue;
    }
    if (line.name().empty()) line.reject("the partition has no name; give it one");
    if (find_partition_exactly(site, line.name()) != nullptr) {
      line.reject(fmt::format("the partition {} is defined twice; keep one", excerpt(line.name())));
    }
    Partition partition = defaults;
    partition.name = line.name();
    for (Unmodelled inherited : std::vector(site.unmodelled)) {
      if (!is_of_partition(inherited, kPartitionDefaults)) continue;
      inherited.holder = partition.name;
      site.unmodelled.push_back(std::move(inherited));
    }
    apply_partition_line(line, partition, site, notices);
    add_partition(std::move(partition), site);
  }
}

/// The fields of a record that are keys, in the order in which to set them. scontrol leaves out a
/// list that is empty, so a whole record is given those.
std::vector<ScontrolRecord::Field> shown_partition_keys(const ScontrolRecord& record) {
  std::vector<ScontrolRecord::Field> fields;
  for (const auto& [allow, deny] :
       {std::pair("AllowAccounts", "DenyAccounts"), std::pair("AllowQos", "DenyQos")}) {
    if (record.find(deny) && !record.find(allow)) fields.push_back({allow, "ALL"});
    if (record.find(allow) == "ALL" && !record.find(deny)) fields.push_back({deny, "(null)"});
  }
  if (record.find("TotalNodes") && !record.find("TRESBillingWeights")) {
    fields.push_back({"TRESBillingWeights", ""});
  }
  std::ranges::copy_if(record.fields, std::back_inserter(fields), [](const auto& field) {
    return partition_keys().find(field.key) != nullptr;
  });
  std::ranges::stable_partition(
      fields, [](const auto& field) { return !prevails_on_line(field.key, field.value); });
  return fields;
}

/// Lays the records of `scontrol show partition` over the partitions of slurm.conf.
class ShownPartitions {
 public:
  ShownPartitions(std::string file, Precedence precedence, Site& site, KeyNotices& notices)
      : file_(std::move(file)), precedence_(precedence), site_(site), notices_(notices) {}

  void take(const ScontrolRecord& record) {
    const std::string name(record.fields.front().value);
    names_.insert(name);
    Partition* const configured = find_partition_exactly(site_, name);
    if (configured == nullptr && !record.find("Nodes")) ScontrolRecord::reject_missing("Nodes");
    if (!record.find("State")) ScontrolRecord::reject_missing("State");
    const bool is_followed = configured == nullptr || precedence_ == Precedence::kController;

    const std::vector<ScontrolRecord::Field> fields = shown_partition_keys(record);
    Partition shown = configured != nullptr ? *configured : Partition{.name = name};
    for (const ScontrolRecord::Field& field : fields) {
      const bool is_modelled = set(shown, field);
      if (is_followed) note_partition_key(name, field, is_modelled, file_, site_);
    }
    if (configured == nullptr) return add_unconfigured(std::move(shown));
    if (comparable(shown) == comparable(*configured)) return;
    name_difference(*configured, shown, fields);
    if (!is_followed) return;
    for (Partition& other : site_.partitions) other.is_default &= !shown.is_default;
    *configured = std::move(shown);
  }

  /// A partition that is not shown may have been hidden from the user, unless `shows_all`.
  void finish(bool shows_all) {
    const auto is_gone = [&](const Partition& each) { return !names_.contains(each.name); };
    const auto gone = std::ranges::find_if(site_.partitions, is_gone);
    if (!shows_all || names_.empty() || gone == site_.partitions.end()) return;
    notices_.give("deleted partitions", file_,
                  fmt::format("the controller lacks partitions of slurm.conf, such as {}; {}",
                              excerpt(gone->name), what_is_followed(precedence_)));
    if (precedence_ == Precedence::kController) std::erase_if(site_.partitions, is_gone);
  }

 private:
  bool set(Partition& partition, const ScontrolRecord::Field& field) {
    return read_value(field.key, field.value, [&](std::string_view value) {
      if (field.key == "Nodes") {
        // scontrol hides future and sleeping cloud nodes everywhere but here.
        partition.nodes = select_known_nodes(value, site_, file_, notices_);
      } else if (field.key == "Default") {
        partition.is_default = read_yes_no(value);
      } else {
        return set_partition_key(site_, partition, field.key, value);
      }
      return true;
    });
  }

  /// Where a partition has no PreemptMode of its own, scontrol shows the cluster's.
  std::string_view inherited_preempt_mode() const {
    const std::string_view mode = site_.setting("PreemptMode");
    return mode.empty() ? "off" : mode;
  }

  /// Without what the two files only spell differently.
  Partition comparable(Partition partition) const {
    for (AccessList* list : {&partition.accounts, &partition.qos_access}) {
      if (!list->allowed.empty()) list->denied.clear();
      std::ranges::sort(list->allowed);
      std::ranges::sort(list->denied);
    }
    const std::string modes = lower_case(partition.preempt_mode.empty() ? inherited_preempt_mode()
                                                                        : partition.preempt_mode);
    partition.preempt_mode.clear();
    for (const std::string_view mode : {"cancel", "requeue", "suspend"}) {
      if (modes.find(mode) != std::string::npos) partition.preempt_mode = mode;
    }
    return partition;
  }

  void add_unconfigured(Partition partition) {
    if (same_word(partition.preempt_mode, inherited_preempt_mode())) partition.preempt_mode.clear();
    if (has_configured_) {
      notices_.give("unconfigured partitions", file_,
                    fmt::format("partitions that slurm.conf lacks, such as {}, are taken from here",
                                excerpt(partition.name)));
    }
    add_partition(std::move(partition), site_);
  }

  /// Also gives `shown` back the configured PreemptMode, unless that is what differs.
  void name_difference(const Partition& configured, Partition& shown,
                       std::span<const ScontrolRecord::Field> fields) {
    if (comparable(shown).preempt_mode == comparable(configured).preempt_mode) {
      shown.preempt_mode = configured.preempt_mode;
    }
    const auto is_changed_by = [&](const Partition& partition, const ScontrolRecord::Field& field) {
      Partition changed = partition;
      set(changed, field);
      return comparable(changed) != comparable(partition);
    };
    std::vector<std::string> changes;
    for (const ScontrolRecord::Field& field : fields) {
      if (!is_changed_by(configured, field) || is_changed_by(shown, field)) continue;
      changes.push_back(fmt::format("{}={}", field.key, field.value));
    }
    notices_.notify()(fmt::format("{}: partition {} has {}, unlike in slurm.conf; {}", file_,
                                  shown.name, fmt::join(changes, " "),
                                  what_is_followed(precedence_)));
  }

  std::string file_;
  Precedence precedence_;
  Site& site_;
  KeyNotices& notices_;
  bool has_configured_ = !site_.partitions.empty();
  std::set<std::string> names_;
};

}  // namespace

void read_partitions(const SiteFiles& files, std::span<const ConfLine> conf, Site& site,
                     KeyNotices& notices, Precedence precedence) {
  add_configured_partitions(conf, site, notices);
  std::erase_if(site.unmodelled,
                [](const Unmodelled& each) { return is_of_partition(each, kPartitionDefaults); });
  if (!files.partitions) return;
  ShownPartitions shown(files.partitions->string(), precedence, site, notices);
  read_scontrol_records(*files.partitions, {"PartitionName"},
                        [&](const ScontrolRecord& record) { shown.take(record); });
  shown.finish(files.capture_json && !may_hide(site, "partitions"));
}

}  // namespace fairwarp
