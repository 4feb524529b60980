#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "apps/cli/tune/goal.hpp"

namespace fairwarp {

/// NLopt's evolution strategy with stochastic ranking (Runarsson and Yao, 2005), over the unit
/// cube. It needs no gradient, bears noise, keeps to constraints, and tries a whole generation at
/// once.
class Search {
 public:
  using Place = std::vector<double>;
  /// Null for a place that has not been tried.
  using ScoreOf = std::function<const Goal::Score*(std::span<const double>)>;

  Search(std::size_t axes, std::size_t excesses, std::uint32_t trials, std::uint32_t seed);

  std::uint32_t generations() const { return generations_; }

  /// The places of one generation, given the scores of all before it. The search is made again from
  /// its seed each time, so it keeps no state, and resumes wherever the scores come from.
  std::vector<Place> places_of(std::uint32_t generation, const ScoreOf& score_of) const;

 private:
  std::size_t axes_;
  std::size_t excesses_;
  std::uint32_t seed_;
  std::uint32_t population_;
  std::uint32_t generations_;
};

}  // namespace fairwarp
