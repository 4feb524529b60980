#include "scheduler/slots/slot_map.hpp"

#include <gtest/gtest.h>

#include "host/workload/trace_machine.hpp"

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

}  // namespace
}  // namespace fairwarp
