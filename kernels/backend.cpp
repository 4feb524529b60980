#include "kernels/backend.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "kernels/core/workers.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/tuning.hpp"
#include "kernels/reference/backend.hpp"
#include "kernels/split_search.hpp"
#include "kernels/verify/ensemble.hpp"
#include "kernels/verify/self_check.hpp"
#include "kernels/verify/verified.hpp"

namespace fairwarp {
namespace {

constexpr std::array<std::string_view, 4> kNames{"auto", "reference", "cpu", "cuda"};

/// Whether the calling thread has a GPU that agrees with the reference. Each is checked once.
bool has_sound_gpu(const Notify& notify) {
  if (cuda::why_unavailable()) return false;
  static std::mutex turn;
  static std::map<int, bool> is_sound;
  const std::scoped_lock lock(turn);
  const int device = cuda::current_device();
  if (!is_sound.contains(device)) {
    const auto failure = cuda_self_check();
    if (failure) notify("the GPU failed its self-check, so the CPU does its work: " + *failure);
    is_sound[device] = !failure;
  }
  return is_sound[device];
}

/// What `fairwarp bench --calibrate` has measured, if the user has put it in the environment.
std::size_t threshold(const char* variable, std::size_t otherwise) {
  const char* const text = std::getenv(variable);
  if (text == nullptr) return otherwise;
  const char* const end = text + std::strlen(text);
  std::size_t size = 0;
  const auto [rest, error] = std::from_chars(text, end, size);
  if (error == std::errc{} && rest == end && size > 0) return size;
  throw BackendUnavailable(std::string(variable) + " is '" + text +
                           "'; expected a size, as `fairwarp bench --calibrate` prints it");
}

/// CUDA is slow to start, so `auto` leaves it alone unless the work is large.
Backend choose(const Execution& execution, bool is_large) {
  if (execution.backend == Backend::kAuto) {
    return is_large && has_sound_gpu(execution.notify) ? Backend::kCuda : Backend::kCpu;
  }
  if (execution.backend == Backend::kCuda) {
    if (const auto reason = cuda::why_unavailable()) {
      throw BackendUnavailable("the cuda back end cannot run: " + *reason + "; try " +
                               option("backend", "cpu"));
    }
  }
  return execution.backend;
}

std::vector<std::uint32_t> all_members(const Ensemble& ensemble) {
  std::vector<std::uint32_t> places(ensemble.members.size());
  std::iota(places.begin(), places.end(), 0U);
  return places;
}

/// Runs the ensemble on the GPU, and returns the members that the CPU must still run.
std::vector<std::uint32_t> left_by_gpu(const Ensemble& ensemble, EnsembleResults& results,
                                       const Notify& notify) {
  try {
    std::vector<std::uint32_t> left = cuda::run_ensemble(ensemble, results);
    if (!left.empty()) {
      notify("the CPU runs " + std::to_string(left.size()) + " of " +
             std::to_string(ensemble.members.size()) +
             " simulations, whose order or number of jobs is beyond the GPU");
    }
    return left;
  } catch (const DeviceError& error) {
    notify(gpu_failure_notice(error));
    return all_members(ensemble);
  }
}

}  // namespace

std::string_view backend_name(Backend backend) {
  return kNames[index(backend)];
}

std::optional<Backend> backend_named(std::string_view name) {
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Backend>(found - kNames.begin());
}

Backend priority_backend(const Execution& execution, std::size_t entries,
                         std::size_t associations) {
  return choose(execution, entries + associations >=
                               threshold(cuda::kPriorityItemsVariable, cuda::kAutoPriorityItems));
}

Backend slot_backend(const Execution& execution, std::uint32_t nodes, std::size_t probe_batch) {
  return choose(execution, std::min<std::size_t>(nodes, probe_batch) >=
                               threshold(cuda::kProbeSizeVariable, cuda::kAutoProbeSize));
}

Backend ensemble_backend(const Execution& execution, std::size_t members, std::size_t jobs) {
  const std::size_t cores = thread_count(execution.threads);
  return choose(execution, members >= cores * cuda::kAutoEnsembleMembers &&
                               jobs >= cores * cuda::kAutoEnsembleJobs);
}

EnsembleResults run_ensemble(const Execution& execution, const Ensemble& ensemble) {
  const Backend backend =
      ensemble_backend(execution, ensemble.members.size(), ensemble.total_jobs());
  EnsembleResults results(ensemble);
  if (backend == Backend::kReference) {
    reference::run_ensemble(ensemble, results);
    return results;
  }
  const std::vector<std::uint32_t> left = backend == Backend::kCuda
                                              ? left_by_gpu(ensemble, results, execution.notify)
                                              : all_members(ensemble);
  cpu::run_ensemble(ensemble, left, results, execution.threads);
  if (execution.verify) verify_ensemble(ensemble, results);
  return results;
}

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Execution& execution,
                                                       const Ensemble& ensemble) {
  const Backend backend = choose(execution, false);
  if (backend == Backend::kReference) return reference::make_steered_ensemble(ensemble);
  return backend == Backend::kCuda ? cuda::make_steered_ensemble(ensemble)
                                   : cpu::make_steered_ensemble(ensemble, execution.threads);
}

std::unique_ptr<PriorityPasses> make_priority_passes(const Execution& execution,
                                                     std::size_t entries,
                                                     std::size_t associations) {
  const Backend backend = priority_backend(execution, entries, associations);
  if (backend == Backend::kReference) return reference::make_priority_passes();
  auto passes = backend == Backend::kCuda ? cuda::make_priority_passes()
                                          : cpu::make_priority_passes(execution.threads);
  return execution.verify ? verified(std::move(passes)) : std::move(passes);
}

std::unique_ptr<SlotSearch> make_slot_search(const Execution& execution, std::uint32_t nodes,
                                             std::size_t probe_batch) {
  const Backend backend = slot_backend(execution, nodes, probe_batch);
  if (backend == Backend::kReference) return reference::make_slot_search(nodes);
  auto search = backend == Backend::kCuda ? cuda::make_slot_search(nodes)
                                          : cpu::make_slot_search(nodes, execution.threads);
  if (backend == Backend::kCuda && execution.backend == Backend::kAuto) {
    // Each job of a plan waits for the one before it, which leaves a GPU idle.
    search = split_search(cpu::make_slot_search(nodes, execution.threads), std::move(search));
  }
  return execution.verify ? verified(std::move(search), nodes) : std::move(search);
}

std::unique_ptr<PromiseMap> make_promise_map(const Execution& execution, std::uint32_t nodes) {
  if (execution.backend == Backend::kReference) return reference::make_promise_map();
  auto map = cpu::make_promise_map(nodes);
  return execution.verify ? verified(std::move(map)) : std::move(map);
}

}  // namespace fairwarp
