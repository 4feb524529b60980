// How a back end is chosen on machines with no GPU, a sound one and a faulty one.

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "kernels/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/tuning.hpp"
#include "tests/emulator/emulator.hpp"

namespace fairwarp {
namespace {

using cuda::kAutoPriorityItems;
using emulator::take_counters;

/// As if `bench --calibrate` had found it.
constexpr std::uint32_t kProbeSize = 50'000;

class Auto : public ::testing::Test {
 protected:
  /// The self-check runs once in a process, so each outcome needs a process of its own.
  template <class Test>
  static void in_new_process(Test test) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((test(), std::exit(HasFailure() ? 1 : 0)), ::testing::ExitedWithCode(0), "");
  }

  static void calibrate() {
    setenv(cuda::kProbeSizeVariable, std::to_string(kProbeSize).c_str(), 1);
  }

  void expect_large_work_on(Backend backend) const {
    calibrate();
    EXPECT_EQ(ensemble_backend(execution, cuda::kAutoEnsembleMembers, cuda::kAutoEnsembleJobs),
              backend);
    EXPECT_EQ(priority_backend(execution, kAutoPriorityItems - 1, 1), backend);
    EXPECT_EQ(slot_backend(execution, kProbeSize, kProbeSize), backend);
  }

  std::vector<std::string> warnings;
  Execution execution{.threads = 1,
                      .notify = [this](std::string_view line) { warnings.emplace_back(line); }};
};

TEST_F(Auto, LeavesCudaAloneForSmallWorkAndForPlans) {
  in_new_process([&] {
    EXPECT_EQ(priority_backend(execution, kAutoPriorityItems - 2, 1), Backend::kCpu);
    EXPECT_EQ(ensemble_backend(execution, cuda::kAutoEnsembleMembers - 1, SIZE_MAX), Backend::kCpu);
    EXPECT_EQ(ensemble_backend(execution, SIZE_MAX, cuda::kAutoEnsembleJobs - 1), Backend::kCpu);
    EXPECT_EQ(slot_backend(execution, 100 * kProbeSize, 100 * std::size_t{kProbeSize}),
              Backend::kCpu);
    calibrate();
    EXPECT_EQ(slot_backend(execution, kProbeSize - 1, kProbeSize), Backend::kCpu);
    EXPECT_EQ(slot_backend(execution, kProbeSize, kProbeSize - 1), Backend::kCpu);
    EXPECT_EQ(slot_backend(execution, 100 * kProbeSize, 0), Backend::kCpu);
    EXPECT_EQ(take_counters().inspections, 0);
  });
}

TEST_F(Auto, UsesTheCpuInSilenceWithoutAGpu) {
  in_new_process([&] {
    emulator::machine() = {};
    expect_large_work_on(Backend::kCpu);
    EXPECT_TRUE(warnings.empty());
  });
}

TEST_F(Auto, ChecksASoundGpuOnceAndThenProbesOnItButPlansOnTheCpu) {
  in_new_process([&] {
    expect_large_work_on(Backend::kCuda);
    EXPECT_GT(take_counters().launches, 0);
    expect_large_work_on(Backend::kCuda);
    EXPECT_EQ(take_counters().launches, 0);
    EXPECT_TRUE(warnings.empty());

    const auto search = make_slot_search(execution, kProbeSize, kProbeSize);
    const std::vector<SlotRequest> most{{.nodes = kProbeSize - 1, .duration = Duration{60}}};
    SlotPlan plan;
    search->reset({at_second(0), kNever}, {});
    search->plan(most, plan);
    EXPECT_EQ(plan.starts.front(), at_second(0));
    EXPECT_LT(take_counters().bytes_to_host, sizeof(Instant));
    search->probe(most, plan.starts);
    EXPECT_EQ(plan.starts.front(), at_second(60));
    EXPECT_GE(take_counters().bytes_to_host, sizeof(Instant));
  });
}

TEST_F(Auto, WarnsOnceAndUsesTheCpuWhenTheGpuDiffers) {
  in_new_process([&] {
    emulator::plant(emulator::Fault::kWrongResults);
    expect_large_work_on(Backend::kCpu);
    EXPECT_EQ(warnings, std::vector<std::string>{
                            "the GPU failed its self-check, so the CPU does its work: usage "
                            "differs from the reference's, first at item 0"});
  });
}

TEST_F(Auto, WarnsOnceAndUsesTheCpuAfterACudaError) {
  in_new_process([&] {
    emulator::plant(emulator::Fault::kFailingLaunches);
    expect_large_work_on(Backend::kCpu);
    EXPECT_EQ(warnings, std::vector<std::string>{"the GPU failed its self-check, so the CPU does "
                                                 "its work: a kernel launch failed: planted"});
  });
}

TEST_F(Auto, RunsAnEnsembleOnTheCpuWhenTheGpuFailsInIt) {
  in_new_process([&] {
    const Ensemble ensemble{.members = {{.jobs = 1, .nodes = 1, .order = {.is_bounded = true}}},
                            .jobs = {{.run_s = 1, .arrival = at_second(7)}}};
    emulator::plant(emulator::Fault::kFailingLaunches);
    execution.backend = Backend::kCuda;
    EXPECT_EQ(run_ensemble(execution, ensemble).figures.front().last_end, at_second(8));
    EXPECT_EQ(warnings, std::vector<std::string>{"the GPU failed, so the CPU does its work: a "
                                                 "kernel launch failed: planted"});
  });
}

/// What `--backend cuda` says on such a machine.
std::string refusal(const cuda::device::Machine& machine) {
  const cuda::device::Machine before = std::exchange(emulator::machine(), machine);
  std::string message;
  try {
    priority_backend({.backend = Backend::kCuda}, 1, 1);
  } catch (const BackendUnavailable& error) {
    message = error.what();
  }
  emulator::machine() = before;
  return message;
}

std::string because(const std::string& reason) {
  return "the cuda back end cannot run: " + reason + "; try backend=cpu";
}

TEST(CudaBackend, SaysWhyItCannotRun) {
  EXPECT_EQ(refusal({.runtime_version = 13000, .failure = "insufficient driver"}),
            because("no NVIDIA driver is installed"));
  EXPECT_EQ(refusal({12040, 13000}), because("the NVIDIA driver supports CUDA 12.4, and this "
                                             "fairwarp was built with CUDA 13.0"));
  EXPECT_EQ(refusal({13000, 13000}), because("the NVIDIA driver finds no GPU"));
  EXPECT_EQ(refusal({13000, 13000, "Tesla T4", 0, 75}),
            because("the Tesla T4 (compute capability 7.5) is older than the cards that this "
                    "fairwarp was built for"));
  EXPECT_EQ(refusal({.driver_version = 13000, .runtime_version = 13000, .failure = "busy"}),
            because("CUDA does not start: busy"));
  EXPECT_EQ(refusal({13000, 13010, "H100", 0, 90, 132, true}), "");
}

}  // namespace
}  // namespace fairwarp
