#pragma once

// Makes workloads for the policies' tests, runs them, and checks the laws of a schedule.

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::testing {

/// Times are seconds. Users are u0, u1 and so on, all in the root account.
struct JobSpec {
  std::int64_t submit;
  std::uint32_t nodes;
  std::int64_t run_time;
  std::int64_t time_limit;
  std::uint32_t user = 0;
};

/// Jobs are given by submit time, and numbered from 1.
Workload workload_of(std::uint32_t nodes, const std::vector<JobSpec>& jobs);

/// Bursts of jobs that overload the machine, with many equal times, and some runs to the limit.
Workload random_workload(std::uint64_t seed, std::uint32_t nodes, std::uint32_t jobs);

using Schedule = Column<JobId, Run>;

Schedule simulate(const Workload& workload, Policy& policy);

std::vector<std::int64_t> start_times(const Schedule& schedule);

/// Every job runs once, after its submission and on as many nodes as it asked for, and no node or
/// processor is booked twice.
::testing::AssertionResult is_lawful(const Workload& workload, const Schedule& schedule);

::testing::AssertionResult are_equal(const Schedule& tested, const Schedule& expected);

}  // namespace fairwarp::testing
