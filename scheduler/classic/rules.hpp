#pragma once

#include <memory>
#include <vector>

#include "scheduler/simulation/policy.hpp"

namespace fairwarp::classic {

/// One way to compute a classic policy's decisions.
class Starter {
 public:
  Starter() = default;
  Starter(const Starter&) = delete;
  Starter& operator=(const Starter&) = delete;
  virtual ~Starter() = default;

  /// Appends the jobs that start in this second, in the order they start.
  virtual void step(const Events& events, std::vector<JobId>& started) = 0;
  /// The job table has got longer.
  virtual void grow() {}

  // Under fcfs and easy an outage takes its nodes as it begins, or else as they come free. Under
  // conservative it is known from the start. No two have a node in common at one time.

  /// These come before the second's step().
  virtual void begin_outage(const Outage& outage) = 0;
  virtual void end_outage(const Outage& outage) = 0;
  /// This comes after it, if an outage has ended, and starts the jobs that it has not.
  virtual void resume(Instant /*now*/, std::vector<JobId>& /*started*/) {}
};

using MakeStarter = std::unique_ptr<Starter>(const PolicyInputs& inputs);

// The rules as they are stated, with no shortcut.
std::unique_ptr<Starter> plain_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Starter> plain_easy(const PolicyInputs& inputs);
std::unique_ptr<Starter> plain_conservative(const PolicyInputs& inputs);

// The same decisions, in the same order, for less work.
std::unique_ptr<Starter> tuned_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Starter> tuned_easy(const PolicyInputs& inputs);
std::unique_ptr<Starter> tuned_conservative(const PolicyInputs& inputs);

// The same under a formula's order, which tuned_fcfs and tuned_easy do not follow.
std::unique_ptr<Starter> ordered_fcfs(const PolicyInputs& inputs);
std::unique_ptr<Starter> ordered_easy(const PolicyInputs& inputs);

/// Runs the rules that the back end asks for, or under `verify` both.
std::unique_ptr<Policy> make_policy(PolicyInputs inputs, MakeStarter& plain, MakeStarter& tuned);

}  // namespace fairwarp::classic
