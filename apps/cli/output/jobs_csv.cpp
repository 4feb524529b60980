#include "apps/cli/output/jobs_csv.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "apps/cli/output/table.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// Each field is followed by a comma, and the last comma becomes the end of the line.
class CsvRow {
 public:
  void text(std::string_view field) {
    bytes_.append(field);
    bytes_.push_back(',');
  }
  void number(std::int64_t value) {
    fmt::format_to(fmt::appender(bytes_), FMT_COMPILE("{},"), value);
  }
  void unknown() { text({}); }

  void write_to(std::ostream& out) {
    bytes_[bytes_.size() - 1] = '\n';
    out.write(bytes_.data(), static_cast<std::streamsize>(bytes_.size()));
  }

 private:
  fmt::memory_buffer bytes_;
};

}  // namespace

std::string job_label(const JobTable& jobs, JobId job) {
  if (const std::optional<Component>& component = jobs.details_of(job).component) {
    return fmt::format("{}+{}", component->leader, component->offset);
  }
  if (jobs.task[job] == kNoTask) return fmt::to_string(jobs.number[job]);
  return fmt::format("{}_{}", jobs.number[job], jobs.task[job]);
}

JobRows::JobRows(const Scope& scope, Quote& quote)
    : scope_(scope),
      quote_(quote),
      has_plain_ids_(
          std::ranges::all_of(scope.jobs().task, [](auto task) { return task == kNoTask; }) &&
          std::ranges::none_of(scope.jobs().all_details, [](const SharedDetails& details) {
            return details->component.has_value();
          })) {
  const Site& site = scope.workload().site;
  for (std::uint32_t i = 0; i < site.associations.size(); ++i) {
    users_.push_back(quote(site.associations.name(AssocId{i})));
    accounts_.push_back(quote(site.associations.account_of(AssocId{i})));
  }
  for (const Partition& each : site.partitions) partitions_.push_back(quote(each.name));
  for (const Qos& each : site.qos) qos_.push_back(quote(each.name));
}

std::string JobRows::node_list(const NodeList& nodes) const {
  if (nodes.empty()) return {};
  const Nodes& all = scope_.workload().site.nodes;
  // Where nodes are only numbered, a run of them is written without naming each.
  return quote_(all.names.empty() ? format_host_list("n", nodes) : format_host_list(all, nodes));
}

JobsCsv::JobsCsv(const Scope& scope, std::ostream& out) : rows_(scope, csv_field), out_(out) {
  out_ << fmt::format("{}\n", fmt::join(JobRows::kColumns, ","));
}

void JobsCsv::write(const Run& run) {
  CsvRow row;
  rows_.fill(run, row);
  row.write_to(out_);
}

}  // namespace fairwarp
