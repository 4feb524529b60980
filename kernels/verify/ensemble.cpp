#include "kernels/verify/ensemble.hpp"

#include "kernels/reference/backend.hpp"
#include "kernels/verify/verified.hpp"

namespace fairwarp {

void verify_ensemble(const Ensemble& ensemble, const EnsembleResults& results) {
  EnsembleResults expected(ensemble);
  reference::run_ensemble(ensemble, expected);
  require_equal("an ensemble's list of figures", results.figures, expected.figures);
  for (std::size_t member = 0; member < ensemble.members.size(); ++member) {
    require_equal("a member's schedule", results.schedule(member), expected.schedule(member));
  }
}

}  // namespace fairwarp
