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
  std::vector<std::pair<std::string, AssocId>> lineages{{"/", kRootAssoc}};
  for (std::uint32_t i = 1; i < tree.size(); ++i) {
    const AssocId assoc{i};
    const std::string_view partition = names.partition(assoc);
    lineages.emplace_back(
        upper_case(fmt::format("{}{}{}/{}{}", lineages[index(tree.parent[assoc])].first,
                               names.is_user(assoc) ? "0-" : "", names.name(assoc), partition,
                               partition.empty() ? "" : "/")),
        assoc);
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
  return tree;
}

}  // namespace fairwarp::slurm
