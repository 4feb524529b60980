#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "host/formats/lsf/rules.hpp"

namespace fairwarp::lsf {

/// A user, and every group that they are in.
struct Identity {
  std::string user;
  std::set<std::string, std::less<>> groups;

  bool answers_to(std::string_view name) const { return name == user || groups.contains(name); }
  /// Whether a list such as `all ~guests` takes them in.
  bool is_among(const Names& names) const;
};

/// Who is in which user group.
class Membership {
 public:
  /// The rules outlive it.
  explicit Membership(const LsfRules& rules);

  /// `other_groups` come with a job, as its Unix group or its accounts do. Each counts unless
  /// lsb.users lists the members of a group of that name.
  Identity identify(std::string user, const Names& other_groups = {}) const;
  /// The users that a group and its subgroups name.
  std::set<std::string> users_in(std::string_view group) const;

 private:
  const LsfRules& rules_;
  /// By a member's name.
  std::multimap<std::string_view, std::string_view> groups_naming_;
  /// By a group's name.
  std::multimap<std::string_view, std::string_view> exclusions_;
};

}  // namespace fairwarp::lsf
