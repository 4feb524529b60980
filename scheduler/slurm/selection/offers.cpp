#include "scheduler/slurm/selection/offers.hpp"

#include <algorithm>

namespace fairwarp::slurm {

void Offers::begin(const Needs& needs, const NodeSet& candidates, bool in_full) {
  clear(needs, in_full, false);
  open_ = machine_.idle();
  if (!needs.needs_idle_nodes()) open_ |= machine_.partly_free();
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

void Offers::release(const Machine::Held& held, const NodeSet& candidates) {
  const std::size_t size = layout_.row_size();
  for_each_node({&held.nodes, 1}, [&](NodeId node) {
    if (!candidates.contains(node)) return;
    open_.insert(node);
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

void Offers::cut(NodeId node, Amount cpus) {
  const auto cut_terms = [&](Terms& terms) {
    terms.cpus = static_cast<std::uint32_t>(std::min<Amount>(terms.cpus, cpus));
    if (!needs_->sums_gres()) return;
    const GresNeed& need = needs_->gres.front();
    if (need.cpus_each > 0) terms.gres = std::min(terms.gres, cpus / need.cpus_each);
    if (need.per_task > 0) {
      terms.gres = std::min(terms.gres, cpus / needs_->cpus_per_task * need.per_task);
    }
  };
  if (cpus >= terms_[node].cpus) return;
  uncut_.emplace_back(node, terms_[node]);
  cut_terms(terms_[node]);
  if (reach_ == Reach::kNear) cut_terms(near_[node]);
}

void Offers::take_back_cuts() {
  for (; !uncut_.empty(); uncut_.pop_back()) terms_[uncut_.back().first] = uncut_.back().second;
}

Amount Offers::wealth(NodeId node) const {
  if (needs_->gres.empty()) return terms_[node].cpus;
  return offer_within(Reach::kAny, node).wealth;
}

KnownOffers::Offer Offers::offer_within(Reach reach, NodeId node) const {
  const NodeShape& shape = layout_.shape(node);
  if (needs_ == lasting_needs_)
    return known_.of(*needs_, shape, in_the_way(node, stage_), in_full_, reach);
  const NodeOffer offer = node_offer(*needs_, shape, in_the_way(node, stage_), in_full_, reach);
  return {Terms(*needs_, offer), offer.wealth};
}

void Offers::go_to(const Sharing::Stage& stage) {
  stage_ = stage;
  open_.for_each([&](NodeId node) { update_offer(node); });
}

Row Offers::in_the_way(NodeId node, const Sharing::Stage& stage) const {
  if (!needs_->meets_sharing) return used(node);
  const std::size_t size = layout_.row_size();
  in_the_way_.resize(layout_.nodes() * size);
  const std::span<Amount> row(&in_the_way_[index(node) * size], size);
  layout_.sharing().view(needs_->tenancy, stage, layout_.shape(node), used(node), row);
  return row;
}

Row Offers::used(NodeId node) const {
  if (on_idle_) return machine_.nothing();
  if (!changed_.contains(node)) return machine_.used(node);
  return {&imagined_[index(node) * layout_.row_size()], layout_.row_size()};
}

void Offers::clear(const Needs& needs, bool in_full, bool on_idle) {
  if (needs_ == nullptr) {
    offering_ = changed_ = open_ = NodeSet::none(layout_.nodes());
    terms_.resize(layout_.nodes());
  }
  needs_ = &needs;
  in_full_ = in_full;
  reach_ = Reach::kAny;
  if (needs.meets_sharing) {
    stage_ = layout_.sharing().stages(needs.tenancy, in_full, Purpose::kPlan).back();
    open_.clear();
  }
  on_idle_ = on_idle;
  offering_.clear();
  changed_.clear();
  total_ = {};
  has_large_offer_ = false;
}

/// A node can lose its offer when a job leaves, if that draws a bound job to another socket.
void Offers::update_offer(NodeId node) {
  if (needs_->meets_sharing) open_.insert(node);
  const Terms terms =
      needs_->gres.empty()
          ? Terms(needs_->offer(layout_.shape(node), in_the_way(node, stage_), in_full_))
          : offer_within(Reach::kAny, node).terms;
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
