#include "scheduler/slots/slot_map.hpp"

#include <gtest/gtest.h>

#include "host/workload/trace_machine.hpp"
#include "kernels/core/random.hpp"

namespace fairwarp {
namespace {

/// Four nodes of eight slots, of which the last is `big`. Three slots of the first are taken.
class SlotMapTest : public ::testing::Test {
 protected:
  static Site four_nodes() {
    Site made;
    Cluster{4, 8}.install(made);
    made.nodes.kinds.push_back({.cpus = 8, .features = {"big"}});
    made.nodes.kind.back() = KindId{1};
    return made;
  }

  SlotMapTest() { map.take({{{{NodeId{0}, 1}, 3}}}); }

  /// The slots that it gets on each node. Empty if it does not fit.
  std::vector<std::uint32_t> placed(Request request) {
    request.partitions = {PartitionId{0}};
    const RequestId id = site.requests.add(request);
    const SlotNeedsTable table(site, false);
    const std::optional<SlotAllocation> allocation = map.place(table[id]);
    EXPECT_EQ(map.fits(table[id]), allocation.has_value());
    if (!allocation) return {};
    Column<NodeId, std::uint32_t> slots(4, 0);
    for (const SlotAllocation::Share& share : allocation->shares) {
      for_each_node({&share.nodes, 1}, [&](NodeId node) { slots[node] = share.slots; });
    }
    return slots;
  }

  using Slots = std::vector<std::uint32_t>;
  Site site = four_nodes();
  SlotMap map{site.nodes};
};

TEST_F(SlotMapTest, PacksAJobOntoAsFewOrAsManyNodesAsItAsks) {
  EXPECT_EQ(placed({.cpus = 10}), (Slots{5, 5, 0, 0}));
  EXPECT_EQ(placed({.max_nodes = 1, .cpus = 6}), (Slots{0, 6, 0, 0}));
  EXPECT_EQ(placed({.min_nodes = 3, .cpus = 6}), (Slots{4, 1, 1, 0}));
  EXPECT_EQ(placed({.min_nodes = 3, .max_nodes = 3, .cpus = 5}), (Slots{2, 2, 1, 0}));
  EXPECT_EQ(placed({.cpus = 6, .tasks_per_node = 2}), (Slots{2, 2, 2, 0}));
  EXPECT_EQ(placed({.cpus = 9, .is_exclusive = true}), (Slots{0, 8, 8, 0}));
  EXPECT_EQ(placed({.cpus = 30}), Slots{});
}

TEST_F(SlotMapTest, GivesOnlyNodesThatSuitAndAreInService) {
  EXPECT_EQ(placed({.features = "big"}), (Slots{0, 0, 0, 1}));
  EXPECT_EQ(placed({.excluded_nodes = {{NodeId{0}, 2}}}), (Slots{0, 0, 1, 0}));
  map.set_outages(NodeSet::of(4, NodeList{{NodeId{0}, 1}}));
  EXPECT_EQ(placed({}), (Slots{0, 1, 0, 0}));
  map.release({{{{NodeId{0}, 1}, 3}}});
  EXPECT_EQ(map.free_slots(), 24);
  map.set_outages(NodeSet::none(4));
  EXPECT_EQ(map.free_slots(), 32);
}

/// What a SlotMap stands for: a count of free slots for each node, and first fit node by node.
struct CountedSlots {
  std::optional<SlotAllocation> place(const SlotNeeds& needs) const {
    SlotAllocation allocation;
    std::uint32_t slots = needs.slots;
    std::uint32_t nodes = needs.min_nodes;
    for (std::uint32_t i = 0; i < used.size() && slots > 0; ++i) {
      const NodeId node{i};
      if (free(node) < needs.least_per_node || (needs.is_exclusive && used[node] > 0)) continue;
      nodes -= nodes > 0 ? 1 : 0;
      const std::uint32_t count = std::min({free(node), needs.most_per_node, slots - nodes});
      allocation.add({node, 1}, needs.is_exclusive ? free(node) : count);
      slots -= count;
    }
    return slots == 0 ? std::optional(allocation) : std::nullopt;
  }
  std::uint32_t free(NodeId node) const {
    return out.contains(node) ? 0 : machine.kind_of(node).cpus - used[node];
  }
  void add(const SlotAllocation& allocation, int sign) {
    for (const SlotAllocation::Share& share : allocation.shares) {
      for_each_node({&share.nodes, 1}, [&](NodeId node) { used[node] += sign * share.slots; });
    }
  }

  const Nodes& machine;
  Column<NodeId, std::uint32_t> used = Column<NodeId, std::uint32_t>(machine.size(), 0);
  NodeSet out = NodeSet::none(machine.size());
};

NodeRun some_run(Random& random, std::uint32_t nodes) {
  const std::uint32_t first = random.below(nodes);
  return {NodeId{first}, random.between(1, nodes - first)};
}

SlotNeeds some_needs(Random& random, const NodePool& pool) {
  SlotNeeds needs{.pool = &pool, .slots = random.between(1, random.chance(0.3) ? 400 : 12)};
  needs.min_nodes = random.chance(0.5) ? 1 : random.between(1, needs.slots);
  needs.least_per_node = random.chance(0.7) ? 1 : 2;
  if (random.chance(0.3)) needs.most_per_node = random.between(2, 4);
  needs.is_exclusive = random.chance(0.3);
  return needs;
}

void expect_the_same_slots(std::uint64_t seed) {
  Random random(seed);
  const std::uint32_t nodes = std::array{1U, 63U, 64U, 65U, 128U, 301U}[seed % 6];
  Site site;
  Cluster{nodes, random.between(1, 4)}.install(site);
  site.nodes.kinds.push_back({.cpus = 6});
  const NodeRun large = some_run(random, nodes);
  for_each_node({&large, 1}, [&](NodeId node) { site.nodes.kind[node] = KindId{1}; });
  const NodePool pool{.nodes = NodeSet::all(nodes)};

  SlotMap map(site.nodes);
  CountedSlots counted{site.nodes};
  std::vector<SlotAllocation> held;
  for (int step = 0; step < 150; ++step) {
    const SlotNeeds needs = some_needs(random, pool);
    const std::optional<SlotAllocation> allocation = map.place(needs);
    ASSERT_EQ(allocation, counted.place(needs));
    if (allocation) {
      map.take(held.emplace_back(*allocation));
      counted.add(*allocation, 1);
    } else if (!held.empty()) {
      std::swap(held[random.below(static_cast<std::uint32_t>(held.size()))], held.back());
      map.release(held.back());
      counted.add(held.back(), -1);
      held.pop_back();
    }
    if (random.chance(0.1)) {
      counted.out.clear();
      if (random.chance(0.5)) counted.out.insert(some_run(random, nodes));
      map.set_outages(counted.out);
    }
    std::uint64_t free = 0;
    pool.nodes.for_each([&](NodeId node) { free += counted.free(node); });
    ASSERT_EQ(map.free_slots(), free);
    const NodeId node{random.below(nodes)};
    ASSERT_EQ(map.used(node), counted.used[node]);
  }
}

TEST(SlotMap, PlacesAsACountForEachNodeWould) {
  for (std::uint64_t seed = 0; seed < 120 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_the_same_slots(seed);
  }
}

}  // namespace
}  // namespace fairwarp
