#pragma once

#include "kernels/ensemble.hpp"

namespace fairwarp {

/// Runs the reference, and throws VerificationError if its results differ.
void verify_ensemble(const Ensemble& ensemble, const EnsembleResults& results);

}  // namespace fairwarp
