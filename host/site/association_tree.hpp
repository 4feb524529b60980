#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/jobs/request.hpp"
#include "host/site/accounting_limits.hpp"
#include "kernels/core/column.hpp"
#include "kernels/share_tree.hpp"

namespace fairwarp {

/// What one association sets itself. What it leaves unset it inherits from the nearest ancestor,
/// apart from the Grp* limits, which hold at every level.
struct AssociationRules {
  Limits limits;
  std::optional<std::uint32_t> priority;
  /// Those that its jobs may use. If no ancestor has a list either, any.
  std::optional<std::vector<QosId>> qos;
  std::optional<QosId> default_qos;
  /// Whether this is its user's default account. It is not inherited.
  bool is_default = false;
};

/// All that a tree holds of one association.
struct Association {
  std::string name;
  AssocId parent = kRootAssoc;
  bool is_user = false;
  std::uint32_t shares = 1;
  /// As in ShareTree. They count only in a tree that `is_resolved`.
  std::uint32_t stored_order = 0;
  std::uint64_t serial = 0;
  AssociationRules rules;
};

/// Accounts and their users, with names. A parent comes before its children, until put() moves one.
class AssociationTree {
 public:
  /// Like a new Slurm cluster: the account `root` and the user `root`.
  AssociationTree();
  /// The account `root` alone.
  static AssociationTree without_users();

  AssocId add_account(std::string account, AssocId parent, std::uint32_t shares = 1);
  /// With a `partition`, the association holds for that one only.
  AssocId add_user(std::string user, AssocId account, std::uint32_t shares = 1,
                   std::string partition = {});

  /// Replaces an association, or adds one under the next id or a removed one.
  void put(AssocId assoc, Association association);
  /// It has no children. Its id stays, and counts for nothing.
  void remove(AssocId assoc);

  std::size_t size() const { return names_.size(); }
  const ShareTree& shape() const { return shape_; }
  bool is_user(AssocId assoc) const { return shape_.is_user[assoc] != 0; }
  AssocId parent(AssocId assoc) const { return shape_.parent[assoc]; }
  void set_shares(AssocId assoc, std::uint32_t shares) { shape_.shares[assoc] = shares; }

  /// An account's name, or a user's.
  const std::string& name(AssocId assoc) const { return names_[assoc]; }
  const std::string& account_of(AssocId user) const { return names_[shape_.parent[user]]; }
  /// Empty if the association holds for all.
  std::string_view partition(AssocId assoc) const;

  /// Higher for one that was created later, as the database's ID is. A new one gets the highest.
  std::uint32_t serial(AssocId assoc) const { return serials_[assoc]; }
  void set_serial(AssocId assoc, std::uint32_t serial);

  const AssociationRules& rules(AssocId assoc) const;
  AssociationRules& edit_rules(AssocId assoc);
  /// The rules of each association that has any.
  const std::deque<std::pair<AssocId, AssociationRules>>& all_rules() const { return rules_; }

  /// The association's own value of a rule, or else that of its nearest ancestor that has one.
  template <class T>
  const std::optional<T>& inherited(AssocId assoc,
                                    std::optional<T> AssociationRules::* rule) const {
    while (assoc != kRootAssoc && !(rules(assoc).*rule)) assoc = parent(assoc);
    return rules(assoc).*rule;
  }

  /// A controller has worked out each association's Priority and its order among siblings. So no
  /// Priority is inherited, and shape() has the stored order.
  bool is_resolved = false;

 private:
  struct RootOnly {};
  explicit AssociationTree(RootOnly /*tag*/) {}

  ShareTree shape_;
  Column<AssocId, std::string> names_{"root"};
  Column<AssocId, std::uint32_t> serials_{0};
  std::uint32_t last_serial_ = 0;
  std::map<AssocId, std::string> partitions_;
  std::deque<std::pair<AssocId, AssociationRules>> rules_;
  /// Places in `rules_`, from 1. It ends with the last association that has any.
  Column<AssocId, std::uint32_t> rule_places_;
};

}  // namespace fairwarp
