#include <optional>

#include "scheduler/slurm/selection/choice.hpp"

namespace fairwarp::slurm {
namespace {

struct OfferRun {
  std::span<const NodeId> nodes;
  std::uint64_t weight = 0;
  /// What its nodes offer, apart from those that the job requires.
  Supply supply;
  /// The position of its first required node.
  std::optional<std::size_t> required;
};

std::vector<OfferRun> runs_of(const Choice& choice, std::span<const NodeId> pool) {
  const bool weighs =
      choice.layout().config().cons_tres && !choice.offers().needs().request->is_contiguous;
  std::vector<OfferRun> runs;
  for (const NodeId& node : pool) {
    const std::uint64_t weight = weighs ? choice.weight(node) : 0;
    if (runs.empty() || index(runs.back().nodes.back()) + 1 != index(node) ||
        runs.back().weight != weight) {
      runs.push_back({{&node, 0}, weight});
    }
    OfferRun& run = runs.back();
    if (!choice.is_required(node)) {
      run.supply += choice.offers().supply(node);
    } else if (!run.required) {
      run.required = run.nodes.size();
    }
    run.nodes = {run.nodes.data(), run.nodes.size() + 1};
  }
  std::erase_if(runs, [](const OfferRun& run) { return run.supply.nodes == 0; });
  return runs;
}

bool displaces(const Choice& choice, const OfferRun& run, const OfferRun& best) {
  // It does not work the other way: a lighter or better run displaces one with a required node.
  if (run.required && !best.required) return true;
  if (run.weight != best.weight) return run.weight < best.weight;
  return fits_better(choice, run.supply, best.supply);
}

/// The node with the fewest CPUs on offer that gives the job all that it lacks.
std::optional<NodeId> tightest_node(const Choice& choice, const OfferRun& run) {
  const Offers& offers = choice.offers();
  std::optional<NodeId> best;
  for (const NodeId node : run.nodes) {
    if (choice.is_enough(offers.supply(node)) &&
        (!best || offers.cpus(node) < offers.cpus(*best))) {
      best = node;
    }
  }
  return best;
}

void take_from(Choice& choice, const OfferRun& run) {
  if (run.required) {
    // Upward from the required node, and then downward.
    choice.take_in_order(run.nodes.subspan(*run.required));
    for (std::size_t i = *run.required; i-- > 0;) choice.take(run.nodes[i]);
    return;
  }
  if (choice.lacking().nodes <= 1 && choice.layout().config().cons_tres) {
    if (const std::optional<NodeId> node = tightest_node(choice, run)) return choice.take(*node);
  }
  choice.take_in_order(run.nodes, choice.layout().config().cons_tres ? Choice::Last::kItsCpus
                                                                     : Choice::Last::kAllThatLacks);
}

}  // namespace

void take_best_fit(Choice& choice, std::span<const NodeId> pool) {
  std::vector<OfferRun> runs = runs_of(choice, pool);
  const Request& request = *choice.offers().needs().request;
  if (request.is_contiguous) {
    std::erase_if(runs, [&](const OfferRun& run) {
      return !choice.is_enough(run.supply) ||
             run.required.has_value() == request.required_nodes.empty();
    });
  }
  while (!runs.empty() && !choice.is_over()) {
    auto best = runs.begin();
    for (auto run = best + 1; run != runs.end(); ++run) {
      if (displaces(choice, *run, *best)) best = run;
    }
    take_from(choice, *best);
    if (request.is_contiguous) return;
    runs.erase(best);
  }
}

}  // namespace fairwarp::slurm
