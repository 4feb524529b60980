#pragma once

#include <absl/container/flat_hash_map.h>
#include <fairwarp.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "apps/library/scorer.hpp"
#include "apps/library/setup.hpp"
#include "apps/library/sized_arrays.hpp"
#include "kernels/gpu.hpp"
#include "scheduler/slurm/controller/controller.hpp"
#include "scheduler/slurm/controller/node_map.hpp"

namespace fairwarp::library {

/// A partition, a QOS and a number of whole nodes: all that most jobs without a request ask for.
using PlainShape = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;

/// A controller under the caller's ids. Each function is the call of that name in fairwarp.h. It
/// checks its whole batch, and throws InputError, before it changes anything.
class Engine {
 public:
  Engine(Setup setup, const Execution& execution);

  Backend backend() const { return controller_.backend(); }

  // In cluster.cpp.
  void set(std::span<const std::string> lines);
  void put_nodes(const InputArray<fairwarp_node>& nodes);
  void remove_nodes(std::span<const std::uint64_t> ids);
  void set_switches(const InputArray<fairwarp_switch>& switches);
  void set_licenses(const std::uint64_t* tres);
  void put_reservations(const InputArray<fairwarp_reservation>& reservations);
  void remove_reservations(std::span<const std::uint64_t> ids);

  // In associations.cpp.
  void put_associations(const InputArray<fairwarp_association>& batch);
  void remove_associations(std::span<const std::uint64_t> ids);
  void charge_usage(std::int64_t elapsed, const InputArray<fairwarp_charge>& charges);
  void set_usage(const InputArray<fairwarp_usage>& rows);
  std::vector<fairwarp_usage> get_usage(const InputArray<fairwarp_usage>& rows);
  void set_limit_usage(const InputArray<fairwarp_limit_usage>& rows);

  // In jobs.cpp.
  void put_jobs(const InputArray<fairwarp_job>& jobs);
  void remove_jobs(std::span<const std::uint64_t> ids);

  // In answers.cpp.
  /// `factors` may be null.
  std::vector<fairwarp_entry> rank(Instant now, std::size_t limit,
                                   std::vector<fairwarp_factors>* factors);
  /// `factors` and `tres_factors` may be null.
  void score(Instant now, const fairwarp_scale& scale, const InputArray<fairwarp_standing>& jobs,
             std::span<std::uint32_t> priorities, const OutputArray<fairwarp_factors>* factors,
             double* tres_factors);
  std::span<const fairwarp_start> plan(Instant now, std::size_t depth);
  std::vector<fairwarp_reason> get_reasons(const InputArray<fairwarp_reason>& rows);
  std::vector<fairwarp_victim> get_victims();
  fairwarp_cycle get_cycle();
  std::vector<Instant> probe(const InputArray<fairwarp_shape>& shapes);

 private:
  /// It turns the controller's records back into the caller's.
  friend class SavedState;

  /// The default is none.
  struct KnownAssociation {
    AssocId assoc{UINT32_MAX};
    bool is_user = false;

    bool operator==(const KnownAssociation&) const = default;
  };
  struct CheckedJob {
    slurm::JobKey key;
    AssocId owner{};
    std::uint32_t entries = 0;
    /// An anonymous job has none.
    std::optional<RequestId> request;
  };
  /// What a fairwarp_start points to. Their elements stay where they are when the vectors are
  /// moved.
  struct StartArrays {
    std::vector<fairwarp_range> ranges;
    std::vector<fairwarp_share> shares;
    std::vector<std::vector<std::uint64_t>> amounts;
    std::vector<fairwarp_range> task_ranges;
    /// Empty where they are `ranges`.
    std::vector<fairwarp_range> shown_ranges;
  };
  /// What the calls that follow a fairwarp_plan() read.
  struct LastPlan {
    slurm::Occupancy occupancy;
    std::vector<fairwarp_start> starts;
    std::vector<StartArrays> arrays;
    absl::flat_hash_map<slurm::JobKey, slurm::Reason> reasons;
    std::vector<fairwarp_victim> victims;
    slurm::CycleCounts counts;
  };

  const Site& site() const { return controller_.site(); }
  /// Throws InputError if there is none.
  KnownAssociation association(std::uint64_t id) const;
  std::uint64_t id_of(AssocId assoc) const { return site().associations.shape().serial[assoc]; }
  void check_associations(const InputArray<fairwarp_association>& batch) const;
  /// It is made if the id is new.
  ReservationId reservation_with(std::uint64_t id);

  // These change nothing, so threads can share a batch.
  /// Checks all but the job's request, and returns its association.
  AssocId check_job(const fairwarp_job& job) const;
  /// Checks the request, and gives it without its reservation.
  Request read_request(const fairwarp_job& job) const;
  /// Checks the request too. Nothing if it is new, or the job has none.
  std::optional<RequestId> known_request(const fairwarp_job& job) const;
  void read_named_nodes(const fairwarp_request& asked, Request& request) const;

  /// It is added if it is new.
  RequestId request_of(const fairwarp_job& job);
  Submission submission_of(const fairwarp_job& job, AssocId assoc, RequestId request);
  slurm::RunningJob running_job_of(const fairwarp_job& job, AssocId assoc, RequestId request);
  std::vector<CheckedJob> check_jobs(const InputArray<fairwarp_job>& jobs);
  void prefetch_for(std::span<const CheckedJob> jobs) const;

  StartArrays arrays_of(const slurm::Allocation& allocation);
  std::vector<fairwarp_range> ranges_of_all(std::span<const slurm::RunningJob* const> tasks);
  LastPlan& last_plan();
  void leave_gpu(const DeviceError& error);
  /// Returns work(), which is done again without the GPU if that fails.
  template <class Work>
  auto surviving_gpu(Work work) {
    try {
      return work();
    } catch (const DeviceError& error) {
      leave_gpu(error);
      return work();
    }
  }
  /// For a change that the host records before a GPU hears of it, so that it is not made again.
  template <class Change>
  void host_first(Change change) {
    try {
      change();
    } catch (const DeviceError& error) {
      leave_gpu(error);
    }
  }

  SetupText text_;
  TresList tres_;
  Execution execution_;
  slurm::Controller controller_;
  Scorer scorer_{controller_.config(), tres_};

  slurm::IdTable<KnownAssociation> associations_;
  /// As the caller wrote them, for a save.
  absl::flat_hash_map<std::uint64_t, std::string> limit_texts_;
  /// It also has those that a request names, and that are not there.
  std::map<std::uint64_t, ReservationId> reservations_;

  absl::flat_hash_map<PlainShape, RequestId> plain_requests_;

  std::optional<LastPlan> last_plan_;
  std::set<std::string> reason_names_;
};

/// A job's id or its array's as a Submission::number, in the same order, and back.
constexpr std::int64_t number_of(std::uint64_t id) {
  return static_cast<std::int64_t>(id ^ std::uint64_t{1} << 63);
}
constexpr std::uint64_t id_with_number(std::int64_t number) {
  return static_cast<std::uint64_t>(number) ^ std::uint64_t{1} << 63;
}

}  // namespace fairwarp::library
