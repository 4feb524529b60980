#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "host/formats/slurm/accounting/association_rows.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// What sacctmgr's commands, or a dump, would leave in the database.
struct SacctmgrScript {
  struct Setting {
    std::uint64_t line = 0;
    std::string key;
    std::string value;
  };
  using Settings = std::vector<Setting>;

  struct NamedQos {
    std::string name;
    Settings settings;
  };

  /// Names and parents only.
  AssociationRows associations{.may_be_partial = false};
  /// For each of their rows, in the order given.
  std::vector<Settings> settings;
  std::vector<NamedQos> qos;

  /// Returns its position.
  std::size_t add(AssociationRow row, Settings own);
};

/// `add`, `modify` and `remove` commands, one on a line, starting from a new cluster.
SacctmgrScript read_sacctmgr_commands(const std::filesystem::path& path);
/// The file of `sacctmgr dump` and `sacctmgr load`.
SacctmgrScript read_sacctmgr_dump(const std::filesystem::path& path);

/// Lists a key in Site::unmodelled, once for each QOS, or once for all associations if `qos` is
/// empty.
void add_unmodelled_rule(const SiteSetting& setting, const std::string& qos, Site& site);

void create_qos(const SacctmgrScript& script, Site& site, const Notify& notify);
void create_associations(const SacctmgrScript& script, Site& site, const Notify& notify);

/// Without the quotes around any part of it.
std::string without_quotes(std::string_view text);
/// The pieces between the separators that are not in quotes. Throws InputError for an open quote.
/// A `#` at the start of a word begins a comment.
std::vector<std::string_view> split_outside_quotes(std::string_view line,
                                                   std::string_view separators);

}  // namespace fairwarp
