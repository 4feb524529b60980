#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/groups.hpp"
#include "kernels/core/huge_pages.hpp"
#include "scheduler/slurm/selection/layout.hpp"
#include "scheduler/slurm/site/node_keys.hpp"

namespace fairwarp::slurm {

/// A person, who may have several associations. In the site that a controller begins with, it is
/// the id of that person's first association.
enum class UserId : std::uint64_t {};

struct NodeRecord {
  NodeKind kind;
  NodeState state = NodeState::kUp;
  std::vector<PartitionId> partitions;
  /// It is kept only if the site's nodes have names.
  std::string name;
};

/// A switch of topology/tree, with either nodes or switches under it.
struct SwitchRecord {
  /// An earlier position in the same list.
  std::optional<std::uint32_t> parent;
  KeyRanges nodes;
};

/// The site that a controller owns, and the Layout that follows from it. Copies share the site
/// until one of them changes it.
///
/// Changes to nodes wait in a list. apply_changes() takes them all in one walk over the nodes.
class LiveSite {
 public:
  /// The site's captured jobs are dropped.
  LiveSite(Site site, Config config);

  const Site& site() const { return shared_->site; }
  const Config& config() const { return layout_.config(); }
  // These two are as of the last apply_changes().
  const Layout& layout() const { return layout_; }
  const NodeKeys& node_keys() const { return shared_->keys; }

  UserId user_of(AssocId assoc) const { return shared_->users[assoc]; }
  void prefetch_user_of(AssocId assoc) const { prefetch(shared_->users[assoc]); }
  bool has_node(NodeKey key) const;
  /// With the changes that wait.
  std::size_t node_count() const { return node_count_; }
  /// The keys by which it was put.
  KeyRanges nodes_of(ReservationId id) const;
  /// As set_switches() was last given them.
  const std::vector<SwitchRecord>& switches() const { return shared_->switches; }

  /// Makes the site this object's alone, which must precede every change below. Returns whether it
  /// had to copy it, so that nothing may point into the old one any more.
  bool unshare();
  /// For the parts that the Layout does not read, or with note_change().
  Site& edit() { return shared_->site; }
  Layout& edit_layout() { return layout_; }
  void note_change() { has_changes_ = true; }

  void put_association(AssocId assoc, Association association, UserId user);
  void put_node(NodeKey key, NodeRecord node);
  void remove_node(NodeKey key);
  /// Its nodes are those in `nodes`.
  void put_reservation(ReservationId id, Reservation reservation, KeyRanges nodes);
  void set_switches(std::vector<SwitchRecord> switches);

  bool has_changes() const { return has_changes_; }
  bool has_node_changes() const { return !changed_nodes_.empty(); }
  void apply_changes();

 private:
  using Users = Column<AssocId, UserId, HugePageAllocator<UserId>>;
  static Users users_by_name(const AssociationTree& associations);

  struct Shared {
    Site site;
    Users users;
    NodeKeys keys;
    // What was put by its nodes' keys, and so takes in such nodes when they come.
    std::map<ReservationId, KeyRanges> reserved;
    std::vector<SwitchRecord> switches;
  };

  NodeKeys merge_changed_nodes();
  void renumber_lists(const NodeKeys& old_keys);
  void find_keyed_nodes();

  std::shared_ptr<Shared> shared_;
  Layout layout_;
  /// An empty record is a removal.
  std::map<NodeKey, std::optional<NodeRecord>> changed_nodes_;
  std::size_t node_count_;
  bool has_changes_ = false;
};

}  // namespace fairwarp::slurm
