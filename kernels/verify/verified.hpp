#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "kernels/priority_passes.hpp"
#include "kernels/promise_map.hpp"
#include "kernels/slot_search.hpp"

namespace fairwarp {

/// A back end disagreed with the reference. The message names the pass and the first item.
class VerificationError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// No result is NaN or -0, so equal values have equal bits.
template <class Range>
void require_equal(const char* what, const Range& tested, const Range& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(tested, expected);
  if (ours == tested.end() && theirs == expected.end()) return;
  throw VerificationError(std::string(what) + " differs from the reference's, first at item " +
                          std::to_string(ours - tested.begin()));
}

// These wrap a new back end, run the reference beside it, and compare the bits after every pass.
std::unique_ptr<PriorityPasses> verified(std::unique_ptr<PriorityPasses> tested);
std::unique_ptr<SlotSearch> verified(std::unique_ptr<SlotSearch> tested, std::uint32_t nodes);
std::unique_ptr<PromiseMap> verified(std::unique_ptr<PromiseMap> tested);

}  // namespace fairwarp
