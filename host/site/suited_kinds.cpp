#include "host/site/suited_kinds.hpp"

#include <algorithm>

#include "host/site/features.hpp"

namespace fairwarp {
namespace {

bool has_devices_for(const Request& request, const NodeKind& kind, const TresCatalog& catalog) {
  const auto present = [&](TresId wanted) {
    std::uint64_t count = 0;
    for (const auto& [tres, each] : kind.gres) {
      if (tres == wanted || catalog.untyped(tres) == wanted) count += each;
    }
    return count;
  };
  const auto has_all = [&](const auto& asked) { return present(asked.tres) >= asked.value; };
  const auto has_some = [&](const auto& asked) { return present(asked.tres) > 0; };
  return std::ranges::all_of(request.gres_per_node, has_all) &&
         std::ranges::all_of(request.gres_per_task, has_all) &&
         std::ranges::all_of(request.gres_per_job, has_some);
}

/// A kind with no memory is that of a machine that does not count it.
bool has_memory_for(const Request& request, const NodeKind& kind) {
  return kind.memory <= 1 || request.memory.mib <= kind.memory;
}

}  // namespace

Column<KindId, bool> suited_kinds(const Request& request, const Site& site) {
  Column<KindId, bool> suits;
  for (const NodeKind& kind : site.nodes.kinds) {
    suits.push_back(meets_constraint(request.features, kind.features) &&
                    has_devices_for(request, kind, site.tres) && has_memory_for(request, kind));
  }
  return suits;
}

}  // namespace fairwarp
