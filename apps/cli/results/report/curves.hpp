#pragma once

#include <span>
#include <vector>

#include "apps/cli/results/differences.hpp"
#include "apps/cli/results/report/page.hpp"

namespace fairwarp::report {

/// For each axis of a sweep whose values are amounts, and each figure, that figure against those
/// values. The baseline is a level line. It is empty if there is no such axis.
std::vector<Card> curve_cards(std::span<const Variant> variants, std::span<const Compared> figures);

}  // namespace fairwarp::report
