#include "host/formats/history/history_row.hpp"

#include <fmt/format.h>

#include <vector>

#include "host/formats/slurm/values.hpp"
#include "host/text/tables/table_reader.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

/// In the order of HistoryField. The first spelling is the usual one.
// clang-format off
constexpr std::array<std::string_view, kHistoryFields> kHistoryHeadings{
    "JobID", "JobIDRaw", "JobName", "State", "Reason", "NodeList", "SubmitLine",
    "Submit,SubmitTime", "Eligible,EligibleTime", "Start,StartTime", "End,EndTime", "Wait,WaitTime",
    "Elapsed,ElapsedRaw,RunTime", "Timelimit,TimelimitRaw", "TimelimitSeconds",
    "Cluster", "User,UserName", "UID", "Account",
    "Group", "UserPriority", "Resumable", "CPUSeconds", "ConsumedEnergyRaw,ConsumedEnergy",
    "Partition", "QOS", "Reservation", "Constraints", "ReqCPUS", "ReqNodes", "ReqMem", "ReqTRES",
    "ReqGRES", "ReqGPUS", "NCPUS,AllocCPUS", "NNodes,AllocNodes", "AllocTRES",
    "--array", "--begin", "--dependency", "--hold", "--nice", "--no-requeue", "--time-min",
    "--deadline", "--kill-on-invalid-dep", "-cancel-in"};
// clang-format on

constexpr std::size_t kColumnFields = static_cast<std::size_t>(HistoryField::kAllocTres) + 1;

}  // namespace

std::string_view history_field_name(HistoryField field) {
  const std::string_view spellings = kHistoryHeadings[static_cast<std::size_t>(field)];
  return spellings.substr(0, spellings.find(','));
}

std::optional<HistoryField> find_history_field(std::string_view heading) {
  // `--format` may give a width after the name.
  const std::string folded = folded_heading(heading.substr(0, heading.find('%')));
  for (std::size_t field = 0; field < kColumnFields; ++field) {
    for (const std::string_view spelling : read_list(kHistoryHeadings[field])) {
      if (same_word(spelling, folded)) return static_cast<HistoryField>(field);
    }
  }
  return std::nullopt;
}

std::string_view nearest_history_field(std::string_view heading) {
  std::vector<std::string_view> names;
  names.reserve(kColumnFields);
  for (std::size_t field = 0; field < kColumnFields; ++field) {
    names.push_back(history_field_name(static_cast<HistoryField>(field)));
  }
  return nearest_word(heading, names);
}

void HistoryRow::reject(HistoryField field, std::string_view problem) const {
  throw InputError(
      fmt::format("{} is {}: {}", history_field_name(field), excerpt((*this)[field]), problem));
}

}  // namespace fairwarp
