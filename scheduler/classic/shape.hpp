#pragma once

#include <cstdint>

#include "host/jobs/job_table.hpp"

namespace fairwarp::classic {

/// All that a classic policy knows of a job.
struct Shape {
  std::uint32_t nodes;
  Duration length;

  auto operator<=>(const Shape&) const = default;

  bool fits_in(const Shape& other) const { return nodes <= other.nodes && length <= other.length; }
};

inline Shape shape_of(const JobTable& jobs, JobId job) {
  return {jobs.nodes[job], jobs.time_limit[job]};
}

}  // namespace fairwarp::classic
