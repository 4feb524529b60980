#include "scheduler/slurm/selection/offers.hpp"

#include <algorithm>

namespace fairwarp::slurm {

void Offers::begin(const Needs& needs, const NodeSet& candidates, bool in_full) {
  clear(needs, in_full, false);
  open_ = machine_.idle();
  if (!needs.is_whole) open_ |= machine_.partly_free();
  open_ &= candidates;
  open_.for_each([&](NodeId node) { update_offer(node); });
}

void Offers::begin_on_idle(const Needs& needs, const NodeSet& candidates) {
  clear(needs, false, true);
  candidates.for_each([&](NodeId node) { update_offer(node); });
}

void Offers::add(NodeId node, Row used) {
  imagined_.resize(layout_.nodes() * used.size());
  std::ranges::copy(used, &imagined_[index(node) * used.size()]);
  changed_.insert(node);
  update_offer(node);
}

void Offers::shrink() {
  in_full_ = false;
  if (needs_->offers_fit_tasks) offering_.for_each([&](NodeId node) { update_offer(node); });
}

void Offers::release(const Machine::Held& held, const NodeSet& candidates) {
  const std::size_t size = layout_.row_size();
  for_each_node({&held.nodes, 1}, [&](NodeId node) {
    if (!candidates.contains(node)) return;
    if (held.rows != nullptr) {
      imagined_.resize(layout_.nodes() * size);
      const Row before = used(node);
      const Amount* const share = held.rows + (index(node) - held.nodes.begin_index()) * size;
      for (std::size_t i = 0; i < size; ++i)
        imagined_[index(node) * size + i] = before[i] - share[i];
      changed_.insert(node);
    }
    update_offer(node);
  });
}

void Offers::narrow() {
  near_.resize(layout_.nodes());
  offering_.for_each([&](NodeId node) { near_[node] = offer_within(Reach::kNear, node).terms; });
  reach_ = Reach::kNear;
}

Amount Offers::wealth(NodeId node) const {
  if (needs_->gres.empty()) return terms_[node].cpus;
  return offer_within(Reach::kAny, node).wealth;
}

KnownOffers::Offer Offers::offer_within(Reach reach, NodeId node) const {
  const NodeShape& shape = layout_.shape(node);
  if (needs_ == lasting_needs_) return known_.of(*needs_, shape, in_the_way(node), in_full_, reach);
  const NodeOffer offer = node_offer(*needs_, shape, in_the_way(node), in_full_, reach);
  return {Terms(*needs_, offer), offer.wealth};
}

void Offers::count_used_cores(bool counts) {
  counts_used_cores_ = counts;
  offering_.for_each([&](NodeId node) { terms_[node] = find_terms(node); });
}

Row Offers::in_the_way(NodeId node) const {
  if (!counts_used_cores_) return used(node);
  return {&in_the_way_[index(node) * layout_.row_size()], layout_.row_size()};
}

Row Offers::used(NodeId node) const {
  if (on_idle_) return machine_.nothing();
  if (!changed_.contains(node)) return machine_.used(node);
  return {&imagined_[index(node) * layout_.row_size()], layout_.row_size()};
}

void Offers::clear(const Needs& needs, bool in_full, bool on_idle) {
  if (needs_ == nullptr) {
    offering_ = changed_ = NodeSet::none(layout_.nodes());
    terms_.resize(layout_.nodes());
  }
  needs_ = &needs;
  in_full_ = in_full;
  reach_ = Reach::kAny;
  counts_used_cores_ = needs.jobs_per_core > 1;
  on_idle_ = on_idle;
  offering_.clear();
  changed_.clear();
  total_ = {};
  has_large_offer_ = false;
}

/// A core that takes n jobs is in the way only once it has n, and the jobs are taken to be packed
/// so that few cores have.
Terms Offers::find_terms(NodeId node) {
  const NodeShape& shape = layout_.shape(node);
  if (counts_used_cores_) {
    in_the_way_.resize(layout_.nodes() * layout_.row_size());
    Amount* const row = &in_the_way_[index(node) * layout_.row_size()];
    std::ranges::copy(used(node), row);
    const auto lift = [&](std::size_t slot) {
      row[slot] =
          std::max<Amount>(row[slot] - (needs_->jobs_per_core - 1) * shape.capacity[slot], 0);
    };
    lift(kCpuSlot);
    Amount full_cores = 0;
    for (std::size_t slot = shape.first_core_slot;
         shape.tracks_cores() && slot < shape.core_slot(shape.sockets); ++slot) {
      lift(slot);
      full_cores += row[slot];
    }
    // One socket may be full while another has room to spare.
    row[kCpuSlot] = std::max(row[kCpuSlot], full_cores * shape.cpus_per_core);
  }
  return needs_->gres.empty() ? Terms(needs_->offer(shape, in_the_way(node), in_full_))
                              : offer_within(Reach::kAny, node).terms;
}

/// A node can lose its offer when a job leaves, if that draws a bound job to another socket.
void Offers::update_offer(NodeId node) {
  const Terms terms = find_terms(node);
  if (offering_.contains(node)) {
    total_ += {-1, -Amount{terms_[node].cpus}};
    offering_.erase(node);
  }
  if (terms.cpus == 0) return;
  offering_.insert(node);
  terms_[node] = terms;
  total_ += {1, terms.cpus};
  has_large_offer_ |= std::uint64_t{terms.cpus} * needs_->max_nodes >= needs_->cpus;
}

}  // namespace fairwarp::slurm
