#include "scheduler/lsf/shares/membership.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

namespace fairwarp::lsf {

bool Identity::is_among(const Names& names) const {
  bool is_included = false;
  for (const std::string_view name : names) {
    if (name.starts_with('~') && answers_to(name.substr(1))) return false;
    is_included = is_included || name == "all" || answers_to(name);
  }
  return is_included;
}

Membership::Membership(const LsfRules& rules) : rules_(rules) {
  for (const auto& [name, group] : rules.user_groups) {
    for (const std::string_view member : group.members) {
      if (member.starts_with('~')) {
        exclusions_.emplace(name, member.substr(1));
      } else {
        groups_naming_.emplace(member, name);
      }
    }
  }
}

Identity Membership::identify(std::string user, const Names& other_groups) const {
  Identity identity{std::move(user), {}};
  std::map<std::string_view, bool> settled{{"all", true}, {identity.user, true}};
  for (const std::string& name : other_groups) {
    const auto group = rules_.user_groups.find(name);
    if (group == rules_.user_groups.end() || group->second.members.empty()) settled[name] = true;
  }

  // Upwards, to each group that may have the user, with the members through which it would.
  std::map<std::string_view, std::vector<std::string_view>> ways_in;
  std::vector<std::string_view> reached;
  reached.reserve(settled.size());
  for (const auto& [name, is_in] : settled) reached.push_back(name);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (auto [at, end] = groups_naming_.equal_range(reached[i]); at != end; ++at) {
      if (!ways_in.contains(at->second)) reached.push_back(at->second);
      ways_in[at->second].push_back(at->first);
    }
  }

  const std::function<bool(std::string_view)> belongs = [&](std::string_view name) {
    if (const auto known = settled.find(name); known != settled.end()) return known->second;
    const auto [first, last] = exclusions_.equal_range(name);
    const auto ways = ways_in.find(name);
    return settled[name] =
               ways != ways_in.end() && std::ranges::any_of(ways->second, std::cref(belongs)) &&
               std::none_of(first, last, [&](const auto& each) { return belongs(each.second); });
  };
  for (const std::string_view name : reached) {
    if (name != identity.user && belongs(name)) identity.groups.emplace(name);
  }
  return identity;
}

std::set<std::string> Membership::users_in(std::string_view group) const {
  std::set<std::string> users;
  std::set<std::string_view> seen{group};
  for (std::vector<std::string_view> open{group}; !open.empty();) {
    const auto found = rules_.user_groups.find(open.back());
    open.pop_back();
    if (found == rules_.user_groups.end()) continue;
    for (const std::string& member : found->second.members) {
      if (member == "all" || member.starts_with('~') || !seen.insert(member).second) continue;
      if (rules_.user_groups.contains(member)) {
        open.emplace_back(member);
      } else if (identify(member).answers_to(group)) {
        users.insert(member);
      }
    }
  }
  return users;
}

}  // namespace fairwarp::lsf
