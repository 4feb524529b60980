#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "host/formats/slurm/scontrol_records.hpp"

namespace fairwarp {

// clang-format off
/// The fields of `scontrol show job` that are read. Those from NumNodes on make up the request.
inline constexpr auto kJobKeys = std::to_array<std::string_view>({
    // Before the job's name.
    "JobId", "ArrayJobId", "ArrayTaskId", "ArrayTaskThrottle", "HetJobId", "HetJobOffset",
    // Between the name and the other free text.
    "UserId", "GroupId", "Priority", "Nice", "Account", "JobState", "Reason", "Dependency", "ExitCode",
    "TimeLimit", "TimeMin", "SubmitTime", "EligibleTime", "AccrueTime", "StartTime", "EndTime",
    "Deadline", "NodeList", "AllocTRES", "ThreadSpec", "Requeue",
    "NumNodes", "NumCPUs", "NumTasks", "CPUs/Task", "Partition", "QOS", "ReqNodeList",
    "ExcNodeList", "TRES", "ReqTRES", "NtasksPerN:B:S:C", "MinCPUsNode", "MinMemoryCPU",
    "MinMemoryNode", "Features", "Prefer", "Reservation", "OverSubscribe", "Exclusive", "Contiguous",
    "Licenses", "ReqB:S:C:T", "Socks/Node", "CoreSpec", "MinTmpDiskNode",
    // After the free text.
    "Switches", "BurstBuffer", "SegmentSize", "SpreadJob", "CpusPerTres", "MemPerTres", "TresPerJob",
    "TresPerNode", "TresPerSocket", "TresPerTask", "KillOInInvalidDependent", "NtasksPerTRES",
    "GresAllowTaskSharing", "GresEnforceBind", "GresOneTaskPerSharing"});
// clang-format on

/// One of kJobKeys. Any other name does not compile.
struct JobKey {
  consteval JobKey(const char* key) {
    while (kJobKeys.at(position) != key) ++position;
  }

  std::string_view name() const { return kJobKeys[position]; }

  std::size_t position = 0;
};

/// Whether a line begins a job's record, and is not just the next line of a name or a script.
bool begins_job_record(std::string_view line);

/// The fields of one job. scontrol quotes nothing, so a name, a comment or a path may look like
/// fields. A key therefore counts only in the part of the record where scontrol prints it.
class JobFields {
 public:
  /// Points into the record.
  explicit JobFields(const ScontrolRecord& record);

  bool has(JobKey key) const { return values_[key.position].data() != nullptr; }
  /// Empty if the key is missing or has no value, such as `(null)`.
  std::string_view operator[](JobKey key) const { return values_[key.position]; }

  /// The value as `read` takes it. An InputError gets the key and the value.
  template <class Read>
  auto get(JobKey key, Read read) const {
    return read_value(key.name(), (*this)[key], read);
  }
  /// Likewise, or `otherwise` if there is no value.
  template <class Value, class Read>
  Value get_or(JobKey key, const Value& otherwise, Read read) const {
    return (*this)[key].empty() ? otherwise : static_cast<Value>(get(key, read));
  }

  std::string_view name() const { return name_; }
  /// The values that make up the request.
  std::span<const std::string_view> request() const {
    return std::span(values_).subspan(JobKey("NumNodes").position);
  }
  /// The fields between the name and the other free text, among them those that `-d` repeats.
  std::span<const ScontrolRecord::Field> body() const { return body_; }
  /// If the record is cut off, the first key that every record has and it lacks. Otherwise empty.
  std::string_view missing_key() const { return missing_key_; }
  /// Whether the record reaches the free text that follows its body.
  bool has_paths() const { return has_paths_; }
  /// Whether free text holds a whole second body, so that the true one cannot be told.
  bool is_ambiguous() const { return is_ambiguous_; }

 private:
  using Fields = std::span<const ScontrolRecord::Field>;

  void take(Fields fields, std::size_t first_key, std::size_t end_key);
  void find_body(Fields fields);
  void take_tail(Fields fields, std::string_view text);

  std::array<std::string_view, kJobKeys.size()> values_{};
  std::string_view name_;
  Fields body_;
  std::string_view missing_key_;
  bool has_paths_ = false;
  bool is_ambiguous_ = false;
};

}  // namespace fairwarp
