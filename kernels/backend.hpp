#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "kernels/core/notify.hpp"
#include "kernels/priority_passes.hpp"
#include "kernels/promise_map.hpp"
#include "kernels/slot_search.hpp"

namespace fairwarp {

enum class Backend { kAuto, kReference, kCpu, kCuda };

/// As the option `backend` spells it.
std::string_view backend_name(Backend backend);
std::optional<Backend> backend_named(std::string_view name);

/// How the passes run. None of it changes a result.
struct Execution {
  Backend backend = Backend::kAuto;
  /// The most that the cpu back end may use; 0 is one for each core. One starts no pool.
  unsigned threads = 0;
  /// Runs the reference beside every pass, and throws VerificationError at the first difference.
  bool verify = false;
  Notify notify = say_nothing;
};

/// The cuda back end was asked for and cannot run. The message says why.
class BackendUnavailable : public MessageError {
  using MessageError::MessageError;
};

/// The back end to use for priority passes over about this many entries and associations. It is
/// never kAuto.
Backend priority_backend(const Execution& execution, std::size_t entries, std::size_t associations);

/// The back end to use for a slot search that probes about `probe_batch` requests at a time; 0 if
/// it only plans. It is never kAuto.
Backend slot_backend(const Execution& execution, std::uint32_t nodes, std::size_t probe_batch);

/// The back end to use for an ensemble of this many members, which have this many jobs in all. It
/// is never kAuto.
Backend ensemble_backend(const Execution& execution, std::size_t members, std::size_t jobs);

std::unique_ptr<PriorityPasses> make_priority_passes(const Execution& execution,
                                                     std::size_t entries, std::size_t associations);

std::unique_ptr<SlotSearch> make_slot_search(const Execution& execution, std::uint32_t nodes,
                                             std::size_t probe_batch);

/// Each job's promise waits for the one before it, so the cuda back end keeps this on the CPU.
std::unique_ptr<PromiseMap> make_promise_map(const Execution& execution, std::uint32_t nodes);

}  // namespace fairwarp
