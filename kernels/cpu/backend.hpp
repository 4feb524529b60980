#pragma once

#include <cstdint>
#include <memory>

#include "kernels/dynamic_priority.hpp"
#include "kernels/ensemble.hpp"
#include "kernels/maui_passes.hpp"
#include "kernels/priority_passes.hpp"
#include "kernels/promise_map.hpp"
#include "kernels/slot_search.hpp"
#include "kernels/steered_ensemble.hpp"

namespace fairwarp::cpu {

// `threads` is a cap; 0 is one for each core.
std::unique_ptr<PriorityPasses> make_priority_passes(unsigned threads);
std::unique_ptr<DynamicPriorityPass> make_dynamic_priority_pass(const LoadFactors& factors,
                                                                unsigned threads);
std::unique_ptr<maui::Passes> make_maui_passes(unsigned threads);
std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes, unsigned threads);
std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& ensemble, unsigned threads);
std::unique_ptr<PromiseMap> make_promise_map(std::uint32_t nodes);
/// Runs only the listed members, by their places.
void run_ensemble(const Ensemble& ensemble, std::span<const std::uint32_t> members,
                  EnsembleResults& results, unsigned threads);

}  // namespace fairwarp::cpu
