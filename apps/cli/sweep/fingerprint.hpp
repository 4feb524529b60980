#pragma once

// Hashes that tell a sweep's own runs from others. They are the same in every process, and guard
// against mistakes, not forgery.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/text/values/local_time.hpp"
#include "host/workload/workload.hpp"
#include "scheduler/simulation/scenarios/scenario.hpp"

namespace fairwarp {

/// Of all that a simulation can see, and so not of where or how the files were saved.
std::string fingerprint(const Workload& workload);
std::string fingerprint(std::span<const std::string> texts);

/// Gives all that decides a scenario. It reads each table of prices or carbon only once.
class ScenarioFacts {
 public:
  std::vector<std::string> of(const Scenario& scenario, const LocalTime& clock);

 private:
  /// By the table's key and name.
  std::map<std::pair<std::string, std::string>, std::string> tariff_hashes_;
};

}  // namespace fairwarp
