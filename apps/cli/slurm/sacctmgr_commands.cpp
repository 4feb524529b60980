#include "apps/cli/slurm/sacctmgr_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "host/formats/slurm/values.hpp"
#include "host/site/association_index.hpp"
#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// Quotes keep a shell off a name, but sacctmgr itself splits at commas and strips quotes. So only
/// blanks and letters beyond ASCII are quoted, and any other sign is refused.
std::string name_in_command(std::string_view name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
  };
  const auto can_be_quoted = [&](unsigned char letter) {
    return is_plain(letter) || letter == ' ' || letter >= 0x80;
  };
  if (name.starts_with('-') || !std::ranges::all_of(name, can_be_quoted)) {
    throw InputError(
        fmt::format("the name {} is not safe in a command; keep to letters, digits, "
                    "blanks, '.', '_' and, after the first, '-'",
                    excerpt(name)));
  }
  return std::ranges::all_of(name, is_plain) ? std::string(name) : fmt::format("'{}'", name);
}

}  // namespace

std::string sacctmgr_commands(const slurm::SharePlan& plan, const Site& site) {
  const AssociationTree& tree = site.associations;
  const AssociationIndex known(tree);
  const std::string_view cluster = site.setting("ClusterName");
  const std::string on_cluster = cluster.empty() ? "" : " cluster=" + name_in_command(cluster);
  std::string commands;
  for (const slurm::PlannedAccount& account : plan) {
    const std::string which = "name=" + name_in_command(account.name) + on_cluster;
    const std::string under = "parent=" + name_in_command(account.parent);
    const std::optional<AssocId> existing = known.account(account.name);
    if (!existing) {
      commands += fmt::format("sacctmgr -i add account {} {}\n", which, under);
    } else if (!same_word(tree.name(tree.parent(*existing)), account.parent)) {
      commands += fmt::format("sacctmgr -i modify account where {} set {}\n", which, under);
    }
    commands += fmt::format("sacctmgr -i modify account where {} set fairshare={}\n", which,
                            write_shares(account.shares));
  }
  return commands;
}

}  // namespace fairwarp
