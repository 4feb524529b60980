#pragma once

#include <ostream>
#include <string>

#include "scheduler/metrics/scope.hpp"

namespace fairwarp {

/// `12`, or `12_3` for an array's task.
std::string job_label(const JobTable& jobs, JobId job);

/// Writes jobs.csv: a header, and then a row for each run as it ends.
class JobsCsv {
 public:
  JobsCsv(const Scope& scope, std::ostream& out);

  void write(const Run& run);

 private:
  const Scope& scope_;
  std::ostream& out_;
  /// The `user` and `account` fields.
  Column<AssocId, std::string> owner_fields_;
  Column<PartitionId, std::string> partition_fields_;
  Column<QosId, std::string> qos_fields_;
};

}  // namespace fairwarp
