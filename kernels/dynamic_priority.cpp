#include "kernels/dynamic_priority.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/reference/backend.hpp"
#include "kernels/verify/verified.hpp"

namespace fairwarp {
namespace {

class VerifiedDynamicPriority final : public DynamicPriorityPass {
 public:
  VerifiedDynamicPriority(std::unique_ptr<DynamicPriorityPass> tested, const LoadFactors& factors)
      : tested_(std::move(tested)), expected_(reference::make_dynamic_priority_pass(factors)) {}

  void update(std::span<const ShareId> accounts, std::span<const ShareUsage> usage) override {
    tested_->update(accounts, usage);
    expected_->update(accounts, usage);
  }

  std::span<const float> priorities(std::span<const ShareId> accounts, Instant now) override {
    const std::span<const float> result = tested_->priorities(accounts, now);
    require_equal("dynamic priority", result, expected_->priorities(accounts, now));
    return result;
  }

 private:
  std::unique_ptr<DynamicPriorityPass> tested_;
  std::unique_ptr<DynamicPriorityPass> expected_;
};

}  // namespace

DecayTable::DecayTable(double hist_hours)
    : powers_(DecayCurve::kDigits * DecayCurve::kRadix, 1),
      mean_life_seconds_(hist_hours * 3600 / std::numbers::ln10) {
  if (hist_hours == 0) return;
  for (std::size_t i = 0; i < powers_.size(); ++i) {
    const std::size_t seconds = i % DecayCurve::kRadix << 8 * (i / DecayCurve::kRadix);
    const double power = std::pow(10.0, -static_cast<double>(seconds) / (hist_hours * 3600));
    powers_[i] = power < DecayCurve::kNegligible ? 0 : power;
  }
}

std::size_t rows_to_hold(std::span<const ShareId> accounts) {
  return accounts.empty() ? 0 : std::size_t{index(std::ranges::max(accounts))} + 1;
}

std::unique_ptr<DynamicPriorityPass> make_dynamic_priority_pass(const Execution& execution,
                                                                const LoadFactors& factors,
                                                                std::size_t accounts) {
  const Backend backend = priority_backend(execution, 0, accounts);
  if (backend == Backend::kReference) return reference::make_dynamic_priority_pass(factors);
  auto pass = backend == Backend::kCuda
                  ? cuda::make_dynamic_priority_pass(factors)
                  : cpu::make_dynamic_priority_pass(factors, execution.threads);
  if (!execution.verify) return pass;
  return std::make_unique<VerifiedDynamicPriority>(std::move(pass), factors);
}

}  // namespace fairwarp
