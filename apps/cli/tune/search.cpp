#include "apps/cli/tune/search.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace fairwarp {
namespace {

/// One in seven survives, and the strategy needs two of those.
constexpr std::uint32_t kLeastPopulation = 14;

struct SearchReplay {
  const Search::ScoreOf& score_of;
  std::vector<Search::Place> asked;
};

double replayed_objective(unsigned axes, const double* place, double* /*gradient*/, void* data) {
  SearchReplay& replay = *static_cast<SearchReplay*>(data);
  const Goal::Score* const score = replay.score_of(replay.asked.emplace_back(place, place + axes));
  return score == nullptr ? 0 : score->objective;
}

void replayed_excesses(unsigned count, double* excesses, unsigned axes, const double* place,
                       double* /*gradient*/, void* data) {
  const Goal::Score* const score = static_cast<SearchReplay*>(data)->score_of({place, axes});
  for (unsigned i = 0; i < count; ++i) excesses[i] = score == nullptr ? 0 : score->excesses[i];
}

}  // namespace

Search::Search(std::size_t axes, std::size_t excesses, std::uint32_t trials, std::uint32_t seed)
    : axes_(axes),
      excesses_(excesses),
      seed_(seed),
      population_(std::min(
          trials, std::max(kLeastPopulation, static_cast<std::uint32_t>(std::sqrt(2.0 * trials))))),
      generations_((trials + population_ / 2) / population_) {}

std::vector<Search::Place> Search::places_of(std::uint32_t generation,
                                             const ScoreOf& score_of) const {
  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimiser(
      nlopt_create(NLOPT_GN_ISRES, static_cast<unsigned>(axes_)), nlopt_destroy);
  SearchReplay replay{score_of};
  nlopt_srand(seed_);
  nlopt_set_lower_bounds1(optimiser.get(), 0);
  nlopt_set_upper_bounds1(optimiser.get(), 1);
  nlopt_set_population(optimiser.get(), population_);
  nlopt_set_maxeval(optimiser.get(), static_cast<int>((generation + 1) * population_));
  nlopt_set_min_objective(optimiser.get(), replayed_objective, &replay);
  nlopt_add_inequality_mconstraint(optimiser.get(), static_cast<unsigned>(excesses_),
                                   replayed_excesses, &replay, nullptr);
  Place middle(axes_, 0.5);
  double least = 0;
  if (nlopt_optimize(optimiser.get(), middle.data(), &least) != NLOPT_MAXEVAL_REACHED) {
    throw std::runtime_error("the optimiser has failed");
  }
  return {replay.asked.end() - population_, replay.asked.end()};
}

}  // namespace fairwarp
