#include "kernels/maui_passes.hpp"

#include <utility>

#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/reference/backend.hpp"
#include "kernels/verify/verified.hpp"

namespace fairwarp::maui {
namespace {

class VerifiedPasses final : public Passes {
 public:
  explicit VerifiedPasses(std::unique_ptr<Passes> tested) : tested_(std::move(tested)) {}

  void load(const PriorityRules& rules, std::span<const Credential> credentials) override {
    on_both(&Passes::load, rules, credentials);
  }
  void charge(std::span<const WindowCharge> charges) override {
    on_both(&Passes::charge, charges);
    windows();
  }
  void roll(std::uint32_t count) override {
    on_both(&Passes::roll, count);
    windows();
  }
  void append(std::span<const Entry> entries) override { on_both(&Passes::append, entries); }
  void update(std::span<const EntryId> ids, std::span<const Entry> entries) override {
    on_both(&Passes::update, ids, entries);
  }
  void erase(EntryId id) override { on_both(&Passes::erase, id); }

  std::span<const double> usage() override { return agreed("Maui's usage", &Passes::usage); }
  std::span<const std::int64_t> score(Instant now) override {
    return agreed("Maui's priority", &Passes::score, now);
  }
  std::span<const std::uint64_t> windows() override {
    return agreed("Maui's table of windows", &Passes::windows);
  }

 private:
  template <class Call, class... Arguments>
  void on_both(Call call, const Arguments&... arguments) {
    (*tested_.*call)(arguments...);
    (*expected_.*call)(arguments...);
  }

  template <class Result, class... Arguments>
  Result agreed(const char* what, Result (Passes::*call)(Arguments...), Arguments... arguments) {
    const Result result = (*tested_.*call)(arguments...);
    require_equal(what, result, (*expected_.*call)(arguments...));
    return result;
  }

  std::unique_ptr<Passes> tested_;
  std::unique_ptr<Passes> expected_ = reference::make_maui_passes();
};

}  // namespace

std::unique_ptr<Passes> make_passes(const Execution& execution, Backend backend) {
  if (backend == Backend::kReference) return reference::make_maui_passes();
  auto passes = backend == Backend::kCuda ? cuda::make_maui_passes()
                                          : cpu::make_maui_passes(execution.threads);
  if (!execution.verify) return passes;
  return std::make_unique<VerifiedPasses>(std::move(passes));
}

}  // namespace fairwarp::maui
