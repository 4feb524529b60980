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

namespace fairwarp::reference {

std::unique_ptr<PriorityPasses> make_priority_passes();
std::unique_ptr<DynamicPriorityPass> make_dynamic_priority_pass(const LoadFactors& factors);
std::unique_ptr<maui::Passes> make_maui_passes();
std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t nodes);
std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& ensemble);
std::unique_ptr<PromiseMap> make_promise_map();
void run_ensemble(const Ensemble& ensemble, EnsembleResults& results);

}  // namespace fairwarp::reference
