#include "scheduler/lsf/slot_limits.hpp"

#include <algorithm>
#include <cmath>

#include "host/formats/lsf/host_names.hpp"

namespace fairwarp::lsf {

SlotLimits::SlotLimits(const LsfRules& rules, const Nodes& nodes) : rules_(rules), nodes_(nodes) {
  const auto limits_users = [](const auto& row) {
    return row.second.slots_per_user != kUnlimitedCount;
  };
  if (std::ranges::none_of(rules.hosts, limits_users)) return;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    per_user_.push_back(limits_of_host(rules, nodes.name(NodeId{i})).slots_per_user);
  }
}

SlotCounterId SlotLimits::counter(Obstacle kind, std::string_view queue, std::string_view owner) {
  const auto [place, is_new] =
      counters_.try_emplace({kind, std::string(queue), std::string(owner)}, totals_.next_id());
  if (is_new) totals_.push_back(0);
  return place->second;
}

/// The user's own row, or else the tightest of their groups' `@` rows, or else the default.
UserSlotLimits SlotLimits::own_limits(const Identity& user) const {
  if (const auto own = rules_.users.find(user.user); own != rules_.users.end()) return own->second;
  std::optional<UserSlotLimits> tightest;
  for (const std::string& group : user.groups) {
    const auto row = rules_.users.find(group + "@");
    if (row == rules_.users.end()) continue;
    if (!tightest) tightest = row->second;
    tightest->slots = std::min(tightest->slots, row->second.slots);
    if (row->second.slots_per_processor.value_or(HUGE_VAL) <
        tightest->slots_per_processor.value_or(HUGE_VAL)) {
      tightest->slots_per_processor = row->second.slots_per_processor;
    }
  }
  const auto usual = rules_.users.find("default");
  return tightest.value_or(usual == rules_.users.end() ? UserSlotLimits{} : usual->second);
}

Caps SlotLimits::caps_of(const QueueRules& queue, const Identity& user) {
  using enum Obstacle;
  Caps caps;
  const auto add_cap = [&](Obstacle kind, std::string_view in, std::string_view owner,
                           std::uint32_t in_all, Caps::OnEachHost on_host) {
    if (in_all != kUnlimitedCount) caps.in_all.push_back({counter(kind, in, owner), in_all, kind});
    if (on_host.slots == kUnlimitedCount && !on_host.per_processor && !on_host.is_hosts_own) return;
    on_host.counter = counter(kind, in, owner);
    caps.on_each_host.push_back(on_host);
  };
  add_cap(kQueueLimit, queue.name, "", queue.slots,
          {{}, queue.slots_per_host, queue.slots_per_processor});
  add_cap(kQueueUserLimit, queue.name, user.user, queue.slots_per_user, {});
  const UserSlotLimits own = own_limits(user);
  add_cap(kUserLimit, "", user.user, own.slots,
          {{}, kUnlimitedCount, own.slots_per_processor, !per_user_.empty()});
  for (const std::string& group : user.groups) {
    const auto row = rules_.users.find(group);
    if (row == rules_.users.end() || group == "default") continue;
    add_cap(kGroupLimit, "", group, row->second.slots,
            {{}, kUnlimitedCount, row->second.slots_per_processor});
  }
  return caps;
}

const Caps::InAll* SlotLimits::broken_by(const Caps& caps, std::uint32_t slots) const {
  for (const Caps::InAll& cap : caps.in_all) {
    if (slots > 0 && in_use(cap) + slots > cap.slots) return &cap;
  }
  return nullptr;
}

std::uint32_t SlotLimits::room_on(const Caps& caps, NodeId host, bool is_idle) const {
  std::uint32_t room = kUnlimitedCount;
  for (const Caps::OnEachHost& cap : caps.on_each_host) {
    std::uint32_t limit = cap.is_hosts_own ? per_user_[host] : cap.slots;
    if (cap.per_processor) {
      // In floating point, 0.1 of 30 processors is a hair over 3.
      const double share = std::ceil(*cap.per_processor * nodes_.kind_of(host).cpus - 1e-9);
      limit = static_cast<std::uint32_t>(std::clamp<double>(share, 0, limit));
    }
    const auto counted = is_idle ? on_hosts_.end() : on_hosts_.find({cap.counter, host});
    room =
        std::min(room, limit - std::min(limit, counted == on_hosts_.end() ? 0 : counted->second));
  }
  return room;
}

void SlotLimits::count(const Caps& caps, const Holding& holding, std::int64_t sign) {
  for (const Caps::InAll& cap : caps.in_all) {
    totals_[cap.counter] += static_cast<std::uint64_t>(sign * holding.slots);
  }
  for (const Caps::OnEachHost& cap : caps.on_each_host) {
    for (const Holding::Part& part : holding.parts) {
      const NodeRun hosts = part.hosts();
      for_each_node({&hosts, 1}, [&](NodeId host) {
        const std::pair key(cap.counter, host);
        const auto held = on_hosts_[key] += static_cast<std::uint32_t>(sign * part.slots);
        if (held == 0) on_hosts_.erase(key);
      });
    }
  }
}

}  // namespace fairwarp::lsf
