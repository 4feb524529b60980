#include "apps/cli/output/jobs_csv.hpp"

#include <fmt/compile.h>

#include "apps/cli/output/table.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// Each field is followed by a comma, and the last comma becomes the end of the line.
class JobRow {
 public:
  void text(std::string_view field) {
    bytes_.append(field);
    bytes_.push_back(',');
  }
  void number(std::int64_t value) {
    fmt::format_to(fmt::appender(bytes_), FMT_COMPILE("{},"), value);
  }
  void number_if(bool is_known, std::int64_t value) { is_known ? number(value) : text({}); }
  void time(Instant instant) { number_if(instant != kNever, epoch_seconds(instant)); }

  void write_to(std::ostream& out) {
    bytes_[bytes_.size() - 1] = '\n';
    out.write(bytes_.data(), static_cast<std::streamsize>(bytes_.size()));
  }

 private:
  fmt::memory_buffer bytes_;
};

std::string node_list_field(const Nodes& all, const NodeList& nodes) {
  if (nodes.empty()) return {};
  // Where nodes are only numbered, a run of them is written without naming each.
  return csv_field(all.names.empty() ? format_host_list("n", nodes) : format_host_list(all, nodes));
}

}  // namespace

std::string job_label(const JobTable& jobs, JobId job) {
  if (const std::optional<Component>& component = jobs.details_of(job).component) {
    return fmt::format("{}+{}", component->leader, component->offset);
  }
  if (jobs.task[job] == kNoTask) return fmt::to_string(jobs.number[job]);
  return fmt::format("{}_{}", jobs.number[job], jobs.task[job]);
}

JobsCsv::JobsCsv(const Scope& scope, std::ostream& out) : scope_(scope), out_(out) {
  const Site& site = scope.workload().site;
  for (std::uint32_t i = 0; i < site.associations.size(); ++i) {
    owner_fields_.push_back(csv_field(site.associations.name(AssocId{i})) + ',' +
                            csv_field(site.associations.account_of(AssocId{i})));
  }
  for (const Partition& each : site.partitions) partition_fields_.push_back(csv_field(each.name));
  for (const Qos& each : site.qos) qos_fields_.push_back(csv_field(each.name));
  out_ << "job_id,user,account,partition,submit,start,end,procs,nodes,nodelist,state,qos,eligible,"
          "time_limit,priority,backfilled,recorded_start,reason\n";
}

void JobsCsv::write(const Run& run) {
  const JobTable& jobs = scope_.jobs();
  const JobId job = run.job;
  const Start::Grant& grant = Scope::grant_of(run);
  JobRow row;
  row.text(job_label(jobs, job));
  row.text(owner_fields_[jobs.assoc[job]]);
  row.text(partition_fields_[grant.partition]);
  row.time(jobs.submit[job]);
  row.time(run.start());
  row.time(run.has_run() ? run.during.end : kNever);
  row.number(jobs.procs[job]);
  row.number(scope_.nodes_of(run));
  row.text(node_list_field(scope_.workload().site.nodes, run.nodes));
  row.text(ending_name(run.ending));
  row.text(qos_fields_[grant.qos]);
  row.time(grant.eligible);
  row.number_if(grant.time_limit != kUnlimitedTime, grant.time_limit.count());
  row.number_if(run.priority.has_value(), run.priority.value_or(0));
  row.number(run.backfilled ? 1 : 0);
  row.time(jobs.recorded_start[job]);
  row.text(run.reason.empty() ? "" : csv_field(run.reason));
  row.write_to(out_);
}

}  // namespace fairwarp
