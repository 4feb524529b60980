// Stands in for the cuda back end in a build without the toolkit.

#include "kernels/backend.hpp"
#include "kernels/cuda/backend.hpp"

namespace fairwarp::cuda {
namespace {

constexpr const char* kReason = "this fairwarp was built without the CUDA toolkit";

}  // namespace

std::optional<std::string> why_unavailable() {
  return kReason;
}

int current_device() {
  return 0;
}

std::string device_name() {
  throw BackendUnavailable(kReason);
}

std::unique_ptr<PriorityPasses> make_priority_passes() {
  throw BackendUnavailable(kReason);
}

std::unique_ptr<DynamicPriorityPass> make_dynamic_priority_pass(const LoadFactors& /*factors*/) {
  throw BackendUnavailable(kReason);
}

std::unique_ptr<maui::Passes> make_maui_passes() {
  throw BackendUnavailable(kReason);
}

std::unique_ptr<SlotSearch> make_slot_search(std::uint32_t /*nodes*/) {
  throw BackendUnavailable(kReason);
}

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& /*ensemble*/) {
  throw BackendUnavailable(kReason);
}

std::vector<std::uint32_t> run_ensemble(const Ensemble& /*ensemble*/,
                                        EnsembleResults& /*results*/) {
  throw BackendUnavailable(kReason);
}

}  // namespace fairwarp::cuda
