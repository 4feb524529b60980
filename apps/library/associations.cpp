#include "apps/library/associations.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "apps/library/checks.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::library {

static_assert(FAIRWARP_PARENT_SHARES == kParentShares);

const Associations::Record& Associations::at(std::uint64_t id) const {
  const auto found = records_.find(id);
  if (found == records_.end()) throw InputError(fmt::format("there is no association {}", id));
  return found->second;
}

void Associations::check(std::span<const fairwarp_association> batch) const {
  checked("count", batch.size(), 0, kMaxRecords - ids_.size());
  // The tree as the batch so far would leave it.
  absl::flat_hash_map<std::uint64_t, const fairwarp_association*> earlier;
  const auto is_user = [&](std::uint64_t id) {
    return earlier.contains(id) ? earlier[id]->is_user != 0 : at(id).is_user;
  };
  const auto parent_of = [&](std::uint64_t id) {
    return earlier.contains(id) ? earlier[id]->parent : at(id).parent;
  };
  check_each("associations", batch, [&](const fairwarp_association& each) {
    if (each.id == FAIRWARP_ROOT) throw InputError("id is 0, which is the root's");
    checked("is_user", each.is_user, 0, 1);
    checked("shares", each.shares, 0, kParentShares);
    if (is_user(each.parent)) throw InputError(fmt::format("parent {} is a user", each.parent));
    const bool exists = earlier.contains(each.id) || records_.contains(each.id);
    if (exists && is_user(each.id) != (each.is_user != 0)) {
      throw InputError(fmt::format("is_user of association {} cannot change", each.id));
    }
    const bool moves = exists && parent_of(each.id) != each.parent;
    for (std::uint64_t id = each.parent; moves && id != FAIRWARP_ROOT; id = parent_of(id)) {
      if (id == each.id) throw InputError(fmt::format("account {} would be under itself", id));
    }
    earlier[each.id] = &each;
  });
}

void Associations::put(std::span<const fairwarp_association> batch) {
  check(batch);
  for (const fairwarp_association& each : batch) {
    const auto [found, is_new] = records_.try_emplace(each.id);
    Record& record = found->second;
    if (is_new) {
      record.place = ids_.next_id();
      ids_.push_back(each.id);
      usage.push_back(0);
      usage_before.push_back(0);
    } else {
      --records_[record.parent].dependents;
      has_new_priority_ |= record.priority != each.priority;
    }
    Record& parent = records_[each.parent];
    ++parent.dependents;
    needs_renumbering_ |= parent.place > record.place;
    record = {each.parent,   each.user,         each.shares,  each.order,
              each.priority, record.dependents, record.place, each.is_user != 0};
  }
}

void Associations::remove(std::span<const std::uint64_t> ids) {
  absl::flat_hash_set<std::uint64_t> leaving;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> children_leaving;
  check_each("ids", ids, [&](std::uint64_t id) {
    if (id == FAIRWARP_ROOT) throw InputError("the root cannot be removed");
    if (leaving.insert(id).second) ++children_leaving[at(id).parent];
  });
  check_each("ids", ids, [&](std::uint64_t id) {
    const Record& record = at(id);
    if (record.dependents == children_leaving[id]) return;
    throw InputError(fmt::format("association {} still has {}", id,
                                 record.is_user ? "waiting jobs" : "children"));
  });
  for (const auto& [parent, children] : children_leaving) records_[parent].dependents -= children;
  for (const std::uint64_t id : ids) records_.erase(id);
  needs_renumbering_ |= !ids.empty();
}

bool Associations::settle() {
  const bool is_renumbered = std::exchange(needs_renumbering_, false);
  if (is_renumbered) renumber();
  largest_priority_ = 0;
  for (const auto& [id, record] : records_) {
    largest_priority_ = std::max(largest_priority_, record.priority);
  }
  return std::exchange(has_new_priority_, false) || is_renumbered;
}

void Associations::renumber() {
  Column<AssocId, std::uint8_t> is_listed(ids_.size(), 0);
  is_listed[kRootAssoc] = 1;
  std::vector<std::uint64_t> listed{FAIRWARP_ROOT};
  for (std::uint64_t id : ids_) {
    if (!records_.contains(id)) continue;
    // It and those of its ancestors that are not listed yet, from the top down.
    const auto first = std::ssize(listed);
    for (; std::exchange(is_listed[at(id).place], 1) == 0; id = at(id).parent) listed.push_back(id);
    std::reverse(listed.begin() + first, listed.end());
  }

  const Column<AssocId, double> old_usage = std::exchange(usage, {});
  const Column<AssocId, double> old_usage_before = std::exchange(usage_before, {});
  ids_.clear();
  for (const std::uint64_t id : listed) {
    const AssocId old = std::exchange(records_[id].place, ids_.next_id());
    ids_.push_back(id);
    usage.push_back(old_usage[old]);
    usage_before.push_back(old_usage_before[old]);
  }
}

ShareTree Associations::tree() const {
  ShareTree tree;
  std::vector<std::tuple<std::uint32_t, std::uint64_t, AssocId>> stored;
  for (const std::uint64_t id : std::span(ids_).subspan(1)) {
    const Record& record = at(id);
    const AssocId parent = at(record.parent).place;
    stored.emplace_back(record.order, id,
                        record.is_user ? tree.add_user(parent, record.shares)
                                       : tree.add_account(parent, record.shares));
  }
  std::ranges::sort(stored);
  for (std::uint32_t i = 0; i < stored.size(); ++i) {
    tree.stored_order[std::get<AssocId>(stored[i])] = i;
  }
  return tree;
}

}  // namespace fairwarp::library
