#include "host/site/association_index.hpp"

#include "host/text/words.hpp"

namespace fairwarp {

void AssociationIndex::catch_up() {
  for (; indexed_ < tree_.size(); ++indexed_) {
    const auto assoc = id_at<AssocId>(indexed_);
    if (tree_.is_user(assoc)) {
      users_[lower_case(tree_.name(assoc))].push_back(assoc);
    } else {
      accounts_.emplace(lower_case(tree_.name(assoc)), assoc);
    }
  }
}

std::optional<AssocId> AssociationIndex::account(std::string_view name) const {
  const auto found = accounts_.find(lower_case(name));
  return found == accounts_.end() ? std::nullopt : std::optional(found->second);
}

std::span<const AssocId> AssociationIndex::of_user(std::string_view user) const {
  const auto found = users_.find(lower_case(user));
  return found == users_.end() ? std::span<const AssocId>() : found->second;
}

std::optional<AssocId> AssociationIndex::exactly(std::string_view user, std::string_view account,
                                                 std::string_view partition) const {
  for (const AssocId assoc : of_user(user)) {
    if (same_word(tree_.account_of(assoc), account) &&
        same_word(tree_.partition(assoc), partition)) {
      return assoc;
    }
  }
  return std::nullopt;
}

std::optional<AssocId> AssociationIndex::for_job(std::string_view user, std::string_view account,
                                                 std::string_view partition) const {
  const std::optional<AssocId> for_partition = exactly(user, account, partition);
  return for_partition ? for_partition : exactly(user, account, {});
}

}  // namespace fairwarp
