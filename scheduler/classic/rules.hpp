#pragma once

#include <memory>
#include <vector>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::classic {

/// One way to compute a classic policy's decisions.
class Rules {
 public:
  Rules() = default;
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;
  virtual ~Rules() = default;

  /// Appends the jobs that start in this second, in the order they start.
  virtual void step(const Events& events, std::vector<JobId>& started) = 0;
};

using MakeRules = std::unique_ptr<Rules>(const PolicyInputs& inputs);

// The rules as they are stated, with no shortcut.
std::unique_ptr<Rules> plain_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Rules> plain_easy(const PolicyInputs& inputs);
std::unique_ptr<Rules> plain_conservative(const PolicyInputs& inputs);

// The same decisions, in the same order, for less work.
std::unique_ptr<Rules> tuned_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Rules> tuned_easy(const PolicyInputs& inputs);
std::unique_ptr<Rules> tuned_conservative(const PolicyInputs& inputs);

// The same under a formula's order, which tuned_fcfs and tuned_easy do not follow.
std::unique_ptr<Rules> ordered_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Rules> ordered_easy(const PolicyInputs& inputs);

/// Runs the rules that the back end asks for, or under `verify` both.
std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs, MakeRules& plain, MakeRules& tuned);

}  // namespace fairwarp::classic
