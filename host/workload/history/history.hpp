#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/formats/history/history_row.hpp"
#include "host/formats/history/sacct_values.hpp"
#include "host/jobs/job_table.hpp"
#include "host/workload/history/demand.hpp"
#include "host/workload/history/job_times.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp {

enum class DemandId : std::uint32_t {};
enum class OwnerId : std::uint32_t {};

/// Whose job it is. Each name may be empty.
struct JobOwner {
  std::string cluster;
  std::string user;
  std::string account;
};

/// One job or task, as a row of a history has it.
struct HistoryJob {
  enum class Limit : std::uint8_t { kGiven, kUnlimited, kOfPartition, kUnknown };
  /// What the row says kept the job from being eligible.
  enum class Delay : std::uint8_t {
    kNotRecorded,  ///< it has no Eligible
    kUnexplained,
    kDependency,
    kThrottle,
    kByChoice,  ///< a begin time or a hold
  };

  std::int64_t number;
  std::uint32_t task;
  JobTimes times;
  PackedSeconds limit_seconds;
  OwnerId owner;
  DemandId demand;
  DetailsId details;
  NodeListId nodes;
  float busy_cpus = kUnknownBusyCpus;
  float watts = kUnknownWatts;
  Limit limit;
  SacctState state;
  Delay delay;
  bool has_run;
  /// It is a submission to be made, which runs for Elapsed or else to its limit.
  bool is_planned;
};

/// The rows of one or more histories, each as a compact record. What many rows have in common is
/// read and kept once.
class History final : public HistorySink {
 public:
  /// New resources are added to the catalog.
  History(const LocalTime& clock, TresCatalog& catalog, Notify notify);

  void add(HistoryRow& row) override;
  void skip(std::string_view reason, std::uint64_t count) override;

  /// Leaves one row for each job, with a number and task of its own, and in their order.
  ///
  /// - Of rows with the same id and submit time, as overlapping files have, the one that knows most
  ///   stays. The others are a `duplicate`.
  /// - A row has `continued` if it carries on a run that was resized, or that `sacct -T` cut. The
  ///   run keeps its first size.
  /// - A row is `requeued` if its run was interrupted and the same user's job of that id follows.
  ///   That one takes over its submission.
  /// - Otherwise ids have wrapped round, and the later job gets a new number, with a notice.
  void merge_repeated_rows();

  /// The columns show one node both for a job that needs just one and for a job that may spread.
  /// If a quarter of those that asked for the same did spread, most could, so all of them may.
  void let_like_requests_spread();

  /// Skips the jobs for which `reason_of` gives a reason.
  template <class ReasonOf>
  void skip_where(ReasonOf reason_of) {
    std::erase_if(jobs, [&](const HistoryJob& job) {
      const std::string_view reason = reason_of(job);
      if (!reason.empty()) tally(reason, 1);
      return !reason.empty();
    });
  }

  /// A deque grows without copying.
  std::deque<HistoryJob> jobs;
  /// The earlier runs and resized parts that merge_repeated_rows() has taken out of `jobs`.
  std::vector<HistoryJob> other_runs;
  Column<OwnerId, JobOwner> owners;
  Column<DemandId, Demand> demands;
  Column<DetailsId, JobDetails> details{JobDetails{}};
  /// As written. The first is empty.
  Column<NodeListId, std::string> node_lists{std::string()};
  std::map<std::string, std::uint64_t, std::less<>> skipped;
  /// The number of records read: those in `jobs`, and those in `skipped`.
  std::uint64_t records = 0;

 private:
  /// What a row is to the one before it.
  enum class Sequel : std::uint8_t { kDuplicate, kContinued, kRequeued, kOtherJob };

  void count_records(std::uint64_t count);
  void expand_arrays();
  void tally(std::string_view reason, std::uint64_t count);
  void notify_once(std::string_view notice);
  bool is_same_row(const HistoryJob& earlier, const HistoryJob& later) const;
  Sequel sequel_of(const HistoryJob& earlier, const HistoryJob& later) const;
  void renumber_repeated_ids();
  NodeListId node_list_of(const HistoryRow& row);
  OwnerId owner_of(const HistoryRow& row);
  DemandId demand_of(const HistoryRow& row, bool has_run);
  JobDetails apply_line_options(const HistoryRow& row, HistoryJob& job, Submission& array);
  DetailsId details_of(const HistoryRow& row, JobDetails from_line);

  LocalTime clock_;
  JobTimesReader times_;
  TresCatalog& catalog_;
  Notify notify_;
  std::set<std::string, std::less<>> notices_;

  /// The places in `jobs` that stand for several tasks until all rows are read, so that too many
  /// tasks are refused before they fill the memory.
  std::deque<std::pair<std::size_t, std::vector<std::uint32_t>>> arrays_;
  absl::flat_hash_map<std::string, OwnerId> owner_ids_;
  absl::flat_hash_map<std::string, DemandId> demand_ids_;
  absl::flat_hash_map<std::string, NodeListId> node_list_ids_;
  /// Demands that differ only in what they held have one number.
  absl::flat_hash_map<std::string, std::uint32_t> asked_ids_;
  Column<DemandId, std::uint32_t> asked_;
  /// Finds the details of jobs that have only a group, a user's priority or the resumable flag.
  absl::flat_hash_map<std::string, DetailsId> plain_details_;
  /// Scratch for each row.
  std::string key_;
  std::string options_;
};

}  // namespace fairwarp
