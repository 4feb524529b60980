#include "scheduler/slurm/priority/configured_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "host/text/words.hpp"

namespace fairwarp::slurm {
namespace {

/// The database's order of `Lineage`, which compares upper case and so puts '_' after letters.
void store_by_name(ShareTree& tree, const AssociationTree& names) {
  std::vector<std::pair<std::string, AssocId>> lineages(tree.size(), {"/", kRootAssoc});
  for (const AssocId assoc : top_down(tree)) {
    if (assoc == kRootAssoc) continue;
    const std::string_view partition = names.partition(assoc);
    lineages[index(assoc)] = {
        upper_case(fmt::format("{}{}{}/{}{}", lineages[index(tree.parent[assoc])].first,
                               names.is_user(assoc) ? "0-" : "", names.name(assoc), partition,
                               partition.empty() ? "" : "/")),
        assoc};
  }
  std::ranges::sort(lineages);
  for (std::uint32_t i = 0; i < tree.size(); ++i) tree.stored_order[lineages[i].second] = i;
}

}  // namespace

ShareTree configured_tree(const Config& config, const AssociationTree& associations) {
  ShareTree tree = associations.shape();
  if (config.release.siblings_by_name) {
    store_by_name(tree, associations);
  } else {
    for (std::uint32_t i = 0; i < tree.size(); ++i) {
      tree.stored_order[AssocId{i}] = ~associations.serial(AssocId{i});
    }
  }
  for (std::uint32_t i = 0; i < tree.size(); ++i) {
    if (associations.shape().is_removed(AssocId{i})) tree.remove(AssocId{i});
  }
  return tree;
}

}  // namespace fairwarp::slurm
