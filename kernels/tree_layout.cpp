#include "kernels/tree_layout.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace fairwarp {
namespace {

/// Every account's siblings, side by side and in the layout's order.
class SiblingLists {
 public:
  SiblingLists(const ShareTree& tree, const Column<AssocId, AssocId>& fairshare_parent)
      : begin_(tree.size() + 1, 0), members_(tree.size() - 1) {
    for (std::uint32_t i = 1; i < tree.size(); ++i) ++begin_[index(fairshare_parent[AssocId{i}])];
    std::inclusive_scan(begin_.begin(), begin_.end(), begin_.begin());
    for (auto i = static_cast<std::uint32_t>(tree.size() - 1); i > 0; --i) {
      members_[--begin_[index(fairshare_parent[AssocId{i}])]] = AssocId{i};
    }
    for (std::uint32_t i = 0; i < tree.size(); ++i) {
      std::ranges::sort(under(AssocId{i}), {}, [&](AssocId id) { return tree.tie_break(id); });
    }
  }

  std::span<AssocId> under(AssocId account) {
    return {members_.begin() + begin_[index(account)],
            members_.begin() + begin_[index(account) + 1]};
  }

 private:
  std::vector<std::uint32_t> begin_;
  std::vector<AssocId> members_;
};

}  // namespace

TreeLayout::TreeLayout(const ShareTree& tree) : slot_of(tree.size()), assoc{kRootAssoc} {
  const auto fairshare_parent = fairshare_parents(tree);
  const auto sibling_shares = shares_under(tree, fairshare_parent);
  SiblingLists lists(tree, fairshare_parent);

  assoc.reserve(tree.size());
  std::uint32_t level_end = 0;
  for (std::uint32_t slot = 0; slot < size(); ++slot) {
    const std::span<const AssocId> siblings = lists.under(assoc[slot]);
    if (siblings.empty()) continue;
    if (slot >= level_end) {
      level_begin.push_back(static_cast<std::uint32_t>(groups.size()));
      level_end = size();
    }
    const auto user_siblings = static_cast<std::uint32_t>(
        std::ranges::count_if(siblings, [&](AssocId id) { return tree.is_user[id] != 0; }));
    const std::uint32_t begin = size();
    assoc.insert(assoc.end(), siblings.begin(), siblings.end());
    groups.push_back({slot, begin, begin + user_siblings, size(), sibling_shares[assoc[slot]]});
  }
  level_begin.push_back(static_cast<std::uint32_t>(groups.size()));

  for (std::uint32_t slot = 0; slot < size(); ++slot) slot_of[assoc[slot]] = slot;
  for (const AssocId id : assoc) {
    shares.push_back(tree.shares[id]);
    users.push_back(tree.is_user[id]);
  }
  for (std::size_t i = groups.size(); i-- > 0;) {
    const Group& group = groups[i];
    users[group.parent_slot] =
        std::reduce(users.begin() + group.begin_slot, users.begin() + group.end_slot);
  }
}

}  // namespace fairwarp
