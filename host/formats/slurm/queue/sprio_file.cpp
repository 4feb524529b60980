#include "host/formats/slurm/queue/sprio_file.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "host/formats/slurm/queue/job_values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/tables/spreadsheet_values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// The SITE that older releases misprint for a job in several partitions with a priority set by
/// hand.
constexpr std::int32_t kMisprintedSite = std::numeric_limits<std::int32_t>::min();

using SprioTerm = double CapturedPriority::*;

constexpr auto kSprioTerms = std::to_array<std::pair<std::string_view, SprioTerm>>({
    {"AGE", &CapturedPriority::age},
    {"ASSOC", &CapturedPriority::assoc},
    {"FAIRSHARE", &CapturedPriority::fairshare},
    {"JOBSIZE", &CapturedPriority::size},
    {"PARTITION", &CapturedPriority::partition_term},
    {"QOS", &CapturedPriority::qos_term},
});

/// Headings repeat: PARTITION is a name before PRIORITY and a term after it, and the factors may
/// follow the terms under the same headings.
struct SprioColumns {
  explicit SprioColumns(const TableReader& table)
      : job(table.column("JOBID")),
        priority(table.column("PRIORITY")),
        site(table.column("SITE")),
        partition(table.find("PARTITION")),
        qos(table.find("QOSNAME")) {
    if (partition > priority) partition.reset();
    if (const auto age = table.find("AGE")) age_factor = table.find("AGE", *age + 1);
    for (const auto& [heading, term] : kSprioTerms) {
      if (const auto column = table.find(heading, priority)) terms.emplace_back(*column, term);
    }
    constexpr std::string_view kFigures =
        "SITE|AGE|ASSOC|FAIRSHARE|JOBSIZE|PARTITION|QOS|NICE|TRES";
    for (auto at = table.find(kFigures, priority); at; at = table.find(kFigures, *at + 1)) {
      figures.push_back(*at);
    }
  }

  std::size_t job;
  std::size_t priority;
  std::size_t site;
  std::optional<std::size_t> partition;
  std::optional<std::size_t> qos;
  std::optional<std::size_t> age_factor;
  std::vector<std::pair<std::size_t, SprioTerm>> terms;
  /// All that adds to the priority.
  std::vector<std::size_t> figures;
};

std::int32_t read_site_factor(std::string_view text) {
  return static_cast<std::int32_t>(read_integer(text, kMisprintedSite, -(kMisprintedSite + 1)));
}

CapturedPriority read_sprio_row(TableReader& table, const SprioColumns& columns) {
  CapturedPriority row{table.get(columns.job, read_figure<read_job_number>),
                       std::string(table[columns.partition]), lower_case(table[columns.qos]),
                       table.get(columns.priority, read_figure<read_real>)};
  for (const auto& [column, term] : columns.terms)
    row.*term = table.get(column, read_figure<read_real>);
  row.age_factor = table.get_if(columns.age_factor, read_figure<read_real>);
  return row;
}

/// Columns of fixed width cut names short.
template <class Id, class Row>
void complete_name(std::string& name, const std::vector<Id>& choices, const Column<Id, Row>& rows) {
  const auto fits = [&](Id id) { return rows[id].name.starts_with(name); };
  if (!name.empty() && std::ranges::count_if(choices, fits) == 1) {
    name = rows[*std::ranges::find_if(choices, fits)].name;
  }
}

}  // namespace

void read_sprio_file(const std::filesystem::path& path, Site& site) {
  // Under priority/basic, sprio prints nothing.
  if (std::filesystem::is_regular_file(path) && std::filesystem::is_empty(path)) return;
  TableReader table(path, {"JOBID", "PRIORITY", "SITE"}, "save it with `sprio -l`");
  const SprioColumns columns(table);
  const auto is_zero = [&](std::size_t column) {
    return table[column].find_first_not_of("0.,") == std::string_view::npos;
  };
  while (table.next()) {
    CapturedPriority& row = site.captured_priorities.emplace_back(read_sprio_row(table, columns));
    const std::int32_t site_factor = table.get(columns.site, read_figure<read_site_factor>);
    const auto job =
        std::ranges::lower_bound(site.jobs, row.raw_number, {}, &CapturedJob::raw_number);
    // It may have been submitted between the two commands.
    if (job == site.jobs.end() || job->raw_number != row.raw_number) continue;

    const Request& request = site.requests[job->submission.request];
    complete_name(row.partition, request.partitions, site.partitions);
    complete_name(row.qos, request.qos, site.qos);
    if (site_factor != kMisprintedSite) job->submission.details.edit().site_factor = site_factor;
    if (job->answers.priority > 0 &&
        (site_factor == kMisprintedSite ||
         (row.priority > 1 && std::ranges::all_of(columns.figures, is_zero)))) {
      job->submission.details.edit().fixed_priority = job->answers.priority;
    }
  }
}

}  // namespace fairwarp
