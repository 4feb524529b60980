#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/formats/slurm/queue/job_fields.hpp"
#include "host/site/unmodelled.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

/// Whether a `--constraint` holds what is only approximated, and what to say then.
constexpr bool has_sets_or_counts(std::string_view constraint) {
  return constraint.find_first_of("[*") != std::string_view::npos;
}
inline constexpr std::string_view kSetsAndCounts =
    "[ ] and counts in a constraint are not modelled: nodes need not match one another, and any "
    "node meets a count";

/// Gathers what the user should know about many jobs into one notice for each matter.
class JobNotices {
 public:
  void add(std::string_view matter, std::int64_t job);
  /// Adds the fields of a job that would change the schedule but are not modelled, and lists the
  /// job under each in `listed`.
  void add_unmodelled(const JobFields& fields, std::int64_t job, std::vector<Unmodelled>& listed);

  /// In the order first met, each with a count and the first job.
  void send(std::string_view file, const Notify& notify) const;

 private:
  struct Matter {
    std::string text;
    std::int64_t first_job = 0;
    std::uint64_t jobs = 0;
  };

  std::vector<Matter> matters_;
};

}  // namespace fairwarp
