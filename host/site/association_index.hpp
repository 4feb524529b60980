#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/site/association_tree.hpp"

namespace fairwarp {

/// Finds associations by name, in any letter case. The tree outlives it.
class AssociationIndex {
 public:
  explicit AssociationIndex(const AssociationTree& tree) : tree_(tree) { catch_up(); }

  /// Takes in the associations that were added to the tree since.
  void catch_up();

  std::optional<AssocId> account(std::string_view name) const;
  /// One person's associations, by id.
  std::span<const AssocId> of_user(std::string_view user) const;
  /// The association with just that partition, which may be empty.
  std::optional<AssocId> exactly(std::string_view user, std::string_view account,
                                 std::string_view partition) const;
  /// The one that a job is charged to: that for its partition, or else that for all.
  std::optional<AssocId> for_job(std::string_view user, std::string_view account,
                                 std::string_view partition) const;

 private:
  const AssociationTree& tree_;
  std::size_t indexed_ = 0;
  absl::flat_hash_map<std::string, AssocId> accounts_;
  absl::flat_hash_map<std::string, absl::InlinedVector<AssocId, 4>> users_;
};

}  // namespace fairwarp
