#pragma once

#include <algorithm>
#include <cstdint>

#include "scheduler/slurm/selection/node_offer.hpp"

namespace fairwarp::slurm {

/// Nodes, with the CPUs and the per-job GRES that they offer in all.
struct Supply {
  Amount nodes = 0;
  Amount cpus = 0;
  Amount gres = 0;

  Supply& operator+=(const Supply& other) {
    nodes += other.nodes;
    cpus += other.cpus;
    gres += other.gres;
    return *this;
  }
};

/// The part of a NodeOffer that the choice among nodes goes by.
struct Terms {
  Terms() = default;
  explicit Terms(Amount plain_cpus) : cpus(static_cast<std::uint32_t>(plain_cpus)) {}
  Terms(const Needs& needs, const NodeOffer& offer) : Terms(offer.cpus) {
    if (cpus == 0) return;
    least_cpus = static_cast<std::uint16_t>(std::min<Amount>(offer.least_cpus, 0xffff));
    near_gpus = static_cast<std::uint8_t>(std::min<Amount>(offer.near_gpus, 0xff));
    gres = needs.sums_gres() ? offer.devices.front() : 0;
  }

  std::uint32_t cpus = 0;
  std::uint16_t least_cpus = 0;
  std::uint8_t near_gpus = 0;
  Amount gres = 0;
};

/// A node that a job takes, with the most CPUs and per-job GRES that it gets there.
struct Grant {
  NodeId node{};
  Amount cpus = 0;
  Amount gres = 0;
};

/// What a job still lacks, as it takes one node after another.
class Tally {
 public:
  Tally() = default;
  explicit Tally(const Needs& needs)
      : needs_(&needs),
        lacking_{needs.wanted_nodes, needs.cpus,
                 needs.sums_gres() ? needs.gres.front().per_job : 0},
        cpus_to_grant_(std::max<Amount>(needs.cpus, needs.device_cpus(needs.wanted_nodes))) {}

  const Supply& lacking() const { return lacking_; }

  /// Whether this supply would give the job all that it lacks, if only with its fewest nodes.
  bool is_enough(const Supply& supply) const {
    return supply.nodes >= least_nodes_lacking() && supply.cpus >= lacking_.cpus &&
           supply.gres >= lacking_.gres;
  }

  /// As much of an offer as the job can use, less a core for each node that it must still take. So
  /// the first nodes get most of the tasks.
  Amount cpus_for(const NodeShape& shape, const Terms& terms) const {
    const Needs& needs = *needs_;
    if (needs.is_whole) return terms.cpus;
    const Amount step =
        needs.cpu_unit == CpuUnit::kSocket ? needs.unit_on(shape) : needs.threads_on(shape);
    const Amount spare = cpus_to_grant_ - std::max<Amount>(least_nodes_lacking() - 1, 0) * step;
    const Amount least = terms.least_cpus > 0 && needs.ties_cpus_to_gpus
                             ? terms.least_cpus
                             : needs.device_cpus_per_node;
    return std::min<Amount>(terms.cpus, std::max({spare, least, Amount{needs.min_cpus_per_node}}));
  }

  Grant add(NodeId node, const NodeShape& shape, const Terms& terms) {
    const Needs& needs = *needs_;
    Grant grant{node, cpus_for(shape, terms), terms.gres};
    if (needs.sums_gres()) fit_gres(needs.gres.front(), grant);
    lacking_ += {-1, -grant.cpus, -grant.gres};
    cpus_to_grant_ -= grant.cpus;
    return grant;
  }

 private:
  Amount least_nodes_lacking() const {
    return lacking_.nodes - (needs_->wanted_nodes - needs_->min_nodes);
  }

  /// A node's devices count only as far as they get the CPUs that the job named for them.
  void fit_gres(const GresNeed& need, Grant& grant) const {
    if (need.per_task > 0) {
      grant.gres = std::min(grant.gres, grant.cpus / needs_->cpus_per_task * need.per_task);
    }
    if (!need.is_gpu || needs_->request->cpus_per_gpu == 0 || needs_->is_whole) return;
    grant.gres = std::min(grant.gres, grant.cpus / need.cpus_each);
    grant.cpus = std::max<Amount>(grant.gres * need.cpus_each, needs_->min_cpus_per_node);
  }

  const Needs* needs_ = nullptr;
  Supply lacking_;
  Amount cpus_to_grant_ = 0;
};

}  // namespace fairwarp::slurm
