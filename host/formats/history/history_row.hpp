#pragma once

// What every reader of a job history gives: rows of text, under the names of sacct's fields.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "host/text/input_error.hpp"

namespace fairwarp {

enum class HistoryField : std::uint8_t {
  kJobId,
  kJobIdRaw,
  kJobName,
  kState,
  kReason,
  kNodeList,
  kSubmitLine,

  kSubmit,
  kEligible,
  kStart,
  kEnd,
  kWait,
  kElapsed,
  kTimelimit,
  kTimelimitSeconds,

  kCluster,
  kUser,
  kUid,
  kAccount,

  // Beyond Slurm: see JobDetails. CPU time is in seconds, and may have a fraction. Energy is in
  // joules.
  kGroup,
  kUserPriority,
  kResumable,
  kCpuSeconds,
  kEnergy,

  // What a job asked for and held, from kPartition to kAllocTres.
  kPartition,
  kQos,
  kReservation,
  kConstraints,
  kReqCpus,
  kReqNodes,
  kReqMem,
  kReqTres,
  kReqGres,
  kReqGpus,
  kCpus,
  kNodes,
  kAllocTres,

  // No column gives these, only a command line.
  kArray,
  kBegin,
  kDependency,
  kHold,
  kNice,
  kNoRequeue,
  kTimeMin,
  kDeadline,
  kKillOnInvalidDep,
  kCancelIn,
};

inline constexpr std::size_t kHistoryFields = static_cast<std::size_t>(HistoryField::kCancelIn) + 1;

/// As sacct or sbatch spells it.
std::string_view history_field_name(HistoryField field);
/// By any of its headings, as folded_heading() compares them.
std::optional<HistoryField> find_history_field(std::string_view heading);
/// The name of the field that is spelled most like this.
std::string_view nearest_history_field(std::string_view heading);

/// The command that saves every field that a replay can use.
inline constexpr std::string_view kSacctAdvice =
    "save the history with `sacct -a -D -X -P -S now-30days -o JobID,User,Account,Partition,QOS,"
    "State,Submit,Eligible,Start,End,Elapsed,Timelimit,ReqCPUS,ReqNodes,ReqMem,ReqTRES,AllocTRES,"
    "NCPUS,NNodes,NodeList,Reason,Constraints`";

struct HistoryRow {
  /// A field that the file lacks is empty.
  std::array<std::string_view, kHistoryFields> cells{};
  /// It is a submission to be made, and no record of what happened.
  bool is_planned = false;

  std::string_view& operator[](HistoryField field) {
    return cells[static_cast<std::size_t>(field)];
  }
  std::string_view operator[](HistoryField field) const {
    return cells[static_cast<std::size_t>(field)];
  }

  /// The cell as `read` takes it. If that throws InputError, adds the field and the value.
  template <class Read>
  auto get(HistoryField field, Read read) const {
    try {
      return read((*this)[field]);
    } catch (const InputError& error) {
      reject(field, error.what());
    }
  }
  [[noreturn]] void reject(HistoryField field, std::string_view problem) const;
};

/// Takes what a reader finds.
class HistorySink {
 public:
  virtual ~HistorySink() = default;

  /// May fill in cells. Throws InputError for a bad value, and the reader adds the place.
  virtual void add(HistoryRow& row) = 0;
  /// Records that give no row.
  virtual void skip(std::string_view reason, std::uint64_t records) = 0;
};

}  // namespace fairwarp
