#include "host/site/association_tree.hpp"

#include <algorithm>
#include <utility>

namespace fairwarp {

AssociationTree::AssociationTree() {
  add_user("root", kRootAssoc);
}

AssociationTree AssociationTree::without_users() {
  return AssociationTree(RootOnly{});
}

AssocId AssociationTree::add_account(std::string account, AssocId parent, std::uint32_t shares) {
  names_.push_back(std::move(account));
  serials_.push_back(++last_serial_);
  return shape_.add_account(parent, shares);
}

AssocId AssociationTree::add_user(std::string user, AssocId account, std::uint32_t shares,
                                  std::string partition) {
  if (!partition.empty()) partitions_.emplace(names_.next_id(), std::move(partition));
  names_.push_back(std::move(user));
  serials_.push_back(++last_serial_);
  return shape_.add_user(account, shares);
}

void AssociationTree::put(AssocId assoc, Association association) {
  if (index(assoc) == size()) add_account({}, kRootAssoc);
  if (shape_.is_removed(assoc)) serials_[assoc] = ++last_serial_;
  names_[assoc] = std::move(association.name);
  shape_.parent[assoc] = association.parent;
  shape_.is_user[assoc] = association.is_user ? 1 : 0;
  shape_.shares[assoc] = association.shares;
  shape_.stored_order[assoc] = association.stored_order;
  shape_.serial[assoc] = association.serial;
  const AssociationRules& given = association.rules;
  const bool has_place = index(assoc) < rule_places_.size() && rule_places_[assoc] != 0;
  if (has_place || !given.limits.empty() || given.priority || given.qos || given.default_qos ||
      given.is_default) {
    edit_rules(assoc) = std::move(association.rules);
  }
}

void AssociationTree::remove(AssocId assoc) {
  put(assoc, {});
  partitions_.erase(assoc);
  shape_.remove(assoc);
}

std::string_view AssociationTree::partition(AssocId assoc) const {
  const auto found = partitions_.find(assoc);
  return found == partitions_.end() ? std::string_view() : found->second;
}

void AssociationTree::set_serial(AssocId assoc, std::uint32_t serial) {
  serials_[assoc] = serial;
  last_serial_ = std::max(last_serial_, serial);
}

const AssociationRules& AssociationTree::rules(AssocId assoc) const {
  static const AssociationRules none;
  if (index(assoc) >= rule_places_.size() || rule_places_[assoc] == 0) return none;
  return rules_[rule_places_[assoc] - 1].second;
}

AssociationRules& AssociationTree::edit_rules(AssocId assoc) {
  if (index(assoc) >= rule_places_.size()) rule_places_.resize(index(assoc) + 1);
  std::uint32_t& place = rule_places_[assoc];
  if (place == 0) {
    rules_.emplace_back(assoc, AssociationRules{});
    place = static_cast<std::uint32_t>(rules_.size());
  }
  return rules_[place - 1].second;
}

}  // namespace fairwarp
