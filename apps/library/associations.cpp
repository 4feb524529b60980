// The calls on associations and their usage.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "apps/library/engine.hpp"
#include "host/text/input_limits.hpp"
#include "kernels/arithmetic/usage.hpp"

namespace fairwarp::library {

static_assert(FAIRWARP_PARENT_SHARES == kParentShares);

Engine::KnownAssociation Engine::association(std::uint64_t id) const {
  const KnownAssociation found = associations_.find(id);
  if (found == KnownAssociation{}) throw InputError(fmt::format("there is no association {}", id));
  return found;
}

void Engine::check_associations(const InputArray<fairwarp_association>& batch) const {
  checked("count", batch.size(), 0, kMaxRecords - associations_.size());
  // The tree as the batch so far would leave it: each one's parent, and whether it is a user.
  absl::flat_hash_map<std::uint64_t, std::pair<std::uint64_t, bool>> earlier;
  const auto is_user = [&](std::uint64_t id) {
    return earlier.contains(id) ? earlier[id].second : association(id).is_user;
  };
  const auto parent_of = [&](std::uint64_t id) {
    return earlier.contains(id) ? earlier[id].first
                                : id_of(site().associations.parent(association(id).assoc));
  };
  check_each("associations", batch, [&](const fairwarp_association& each) {
    if (each.id == FAIRWARP_ROOT) throw InputError("id is 0, which is the root's");
    const bool is_to_be_user = checked_flag("is_user", each.is_user);
    checked("shares", each.shares, 0, kParentShares);
    if (each.limits != nullptr) read_limits(each.limits, site().tres);
    if (is_user(each.parent)) throw InputError(fmt::format("parent {} is a user", each.parent));
    const bool exists = earlier.contains(each.id) || associations_.contains(each.id);
    if (exists && is_user(each.id) != is_to_be_user) {
      throw InputError(fmt::format("is_user of association {} cannot change", each.id));
    }
    const bool moves = exists && parent_of(each.id) != each.parent;
    for (std::uint64_t id = each.parent; moves && id != FAIRWARP_ROOT; id = parent_of(id)) {
      if (id == each.id) throw InputError(fmt::format("account {} would be under itself", id));
    }
    earlier[each.id] = {each.parent, is_to_be_user};
  });
}

void Engine::put_associations(const InputArray<fairwarp_association>& batch) {
  check_associations(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const fairwarp_association each = batch[i];
    const std::string_view limits = each.limits == nullptr ? "" : each.limits;
    // A partition's AllowAccounts knows an account by this name, and --exclusive=user a user.
    Association record{.name = std::to_string(each.is_user != 0 ? each.user : each.id),
                       .parent = association(each.parent).assoc,
                       .is_user = each.is_user != 0,
                       .shares = each.shares,
                       .stored_order = each.order,
                       .serial = each.id,
                       .rules = {.limits = read_limits(limits, site().tres)}};
    if (each.priority > 0) record.rules.priority = each.priority;
    limits.empty() ? void(limit_texts_.erase(each.id)) : void(limit_texts_[each.id] = limits);

    const slurm::UserId user{record.is_user ? each.user : 0};
    if (associations_.contains(each.id)) {
      controller_.put_association(association(each.id).assoc, std::move(record), user);
    } else {
      associations_.insert(
          each.id, {controller_.add_association(std::move(record), user), each.is_user != 0});
    }
  }
}

void Engine::remove_associations(std::span<const std::uint64_t> ids) {
  const AssociationTree& tree = site().associations;
  absl::flat_hash_set<AssocId> is_leaving;
  absl::flat_hash_map<AssocId, std::uint32_t> children_leaving;
  check_each("ids", ids, [&](std::uint64_t id) {
    if (id == FAIRWARP_ROOT) throw InputError("the root cannot be removed");
    const AssocId assoc = association(id).assoc;
    if (is_leaving.insert(assoc).second) ++children_leaving[tree.parent(assoc)];
  });
  check_each("ids", ids, [&](std::uint64_t id) {
    const auto [assoc, is_user] = association(id);
    if (controller_.dependents(assoc) == children_leaving[assoc]) return;
    throw InputError(fmt::format("association {} still has {}", id, is_user ? "jobs" : "children"));
  });
  // An account goes once its last child has.
  for (const std::uint64_t id : ids) {
    if (!associations_.contains(id)) continue;
    for (AssocId assoc = association(id).assoc;
         controller_.dependents(assoc) == 0 && is_leaving.erase(assoc) > 0;) {
      associations_.erase(id_of(assoc));
      limit_texts_.erase(id_of(assoc));
      controller_.remove_association(std::exchange(assoc, site().associations.parent(assoc)));
    }
  }
}

void Engine::charge_usage(std::int64_t elapsed, const InputArray<fairwarp_charge>& charges) {
  constexpr double kMostCharged = 0x1p62;
  checked("elapsed", elapsed, 0, kLatestTime);
  std::vector<Charge> amounts(charges.size());
  const auto prefetch = [&](const fairwarp_charge& each) {
    associations_.prefetch_id(each.association);
  };
  const auto read = [&](const fairwarp_charge& each, std::size_t i) {
    const Duration ran{checked("seconds", each.seconds, 0, kLatestTime)};
    const double rate = checked("rate", each.rate, 0, kMostCharged);
    amounts[i] = {association(each.association).assoc,
                  controller_.accounting().charge_for(ran, rate)};
  };
  check_each("charges", charges, controller_.workers(), prefetch, read);
  double total = 0;
  check_each("charges", amounts, [&](const Charge& each) {
    checked("the total so far", total += each.billing_seconds, 0, kMostCharged);
  });
  host_first([&] { controller_.accounting().decay_and_charge(Duration{elapsed}, amounts); });
}

void Engine::set_usage(const InputArray<fairwarp_usage>& rows) {
  // Far enough below the passes' bound that no number of charges reaches it.
  constexpr double kMostUsage = 0x1p80;
  std::vector<AssocId> ids;
  std::vector<double> usage;
  check_each("rows", rows, [&](const fairwarp_usage& row) {
    ids.push_back(association(row.association).assoc);
    usage.push_back(decayed(checked("usage", row.usage, 0, kMostUsage), 1));
  });
  host_first([&] { controller_.accounting().set_usage(ids, usage); });
}

std::vector<fairwarp_usage> Engine::get_usage(const InputArray<fairwarp_usage>& rows) {
  std::vector<fairwarp_usage> filled;
  std::vector<AssocId> ids;
  check_each("rows", rows, [&](const fairwarp_usage& row) {
    ids.push_back(association(filled.emplace_back(row).association).assoc);
  });
  const auto fill = [&](double fairwarp_usage::* field, std::span<const double> values) {
    for (std::size_t i = 0; i < ids.size(); ++i) filled[i].*field = values[index(ids[i])];
  };
  fill(&fairwarp_usage::fairshare, surviving_gpu([&] { return controller_.fairshares(); }));
  fill(&fairwarp_usage::usage, controller_.accounting().usage());
  return filled;
}

void Engine::set_limit_usage(const InputArray<fairwarp_limit_usage>& rows) {
  std::vector<std::pair<AssocId, Usage>> of_associations;
  std::vector<std::pair<QosId, Usage>> of_qos;
  check_each("rows", rows, [&](const fairwarp_limit_usage& row) {
    const Usage usage{
        .wall_minutes =
            static_cast<double>(checked("wall_minutes", row.wall_minutes, 0, kMostOnANode)),
        .tres_minutes = tres_.read(row.tres_minutes, TresList::Kind::kAny, kMostOnANode)};
    if (checked_flag("is_qos", row.is_qos)) {
      of_qos.emplace_back(id_at<QosId>(checked("id", row.id, 0, site().qos.size() - 1)), usage);
    } else {
      of_associations.emplace_back(association(row.id).assoc, usage);
    }
  });
  controller_.set_limit_usage(of_associations, of_qos);
}

}  // namespace fairwarp::library
