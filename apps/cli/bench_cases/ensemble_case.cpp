#include "apps/cli/bench_cases/ensemble_case.hpp"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "host/text/input_error.hpp"
#include "kernels/core/random.hpp"
#include "scheduler/classic/ensemble/builder.hpp"
#include "scheduler/simulation/simulation.hpp"

namespace fairwarp {
namespace {

class EnsembleCase final : public BenchCase {
 public:
  EnsembleCase(Execution execution, const Ensemble& ensemble)
      : execution_(std::move(execution)), ensemble_(ensemble) {}

  void prepare() override {}
  void run() override { figures_ = run_ensemble(execution_, ensemble_).figures; }

  std::uint64_t digest() override {
    Digest digest;
    for (const MemberFigures& member : figures_) {
      digest.add<Duration>({{member.total_wait, member.longest_wait}});
      digest.add<double>({{member.total_slowdown}});
      digest.add<Instant>({{member.last_end}});
    }
    return digest.value();
  }

  Backend backend() const override {
    return ensemble_backend(execution_, ensemble_.members.size(), ensemble_.total_jobs());
  }

 private:
  Execution execution_;
  const Ensemble& ensemble_;
  std::vector<MemberFigures> figures_;
};

}  // namespace

Ensemble linear_orders(Workload workload, std::uint32_t simulations, const Notify& notify) {
  const Simulation simulation(std::move(workload), {.policy = "easy"}, {.notify = notify});
  if (!classic::fits_ensemble(simulation.workload())) {
    throw InputError("an ensemble has no outages; give a workload without any");
  }
  Ensemble ensemble;
  classic::EnsembleBuilder builder(simulation.workload(), ensemble);
  // The whole machine weighs at most as much as a day of waiting, for or against a job.
  const double per_node = 86'400.0 / simulation.workload().site.nodes.size();
  Random random(1);
  const auto either_way = [&] { return 2 * random.unit() - 1; };
  for (std::uint32_t member = 0; member < simulations; ++member) {
    const double wait = random.unit();
    const double limit = either_way();
    builder.add_member(
        {fmt::format("{}*wait{:+}*limit{:+}*nodes", wait, limit, per_node * either_way())});
  }
  return ensemble;
}

std::unique_ptr<BenchCase> make_ensemble_case(const Execution& execution,
                                              const Ensemble& ensemble) {
  return std::make_unique<EnsembleCase>(execution, ensemble);
}

}  // namespace fairwarp
