#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "kernels/arithmetic/order_program.hpp"
#include "kernels/backend.hpp"
#include "kernels/periodic_fairshare.hpp"

namespace fairwarp {

inline constexpr JobId kNoJob{std::numeric_limits<std::uint32_t>::max()};

/// All that `fcfs` and `easy` know of a job.
///
/// Jobs that differ only in being submitted later may be linked into a *line*. Under an order that
/// favours age they start in turn, so only the first that waits need be ranked.
struct EasyJob {
  /// At least 1 s.
  Duration limit{1};
  /// At least 1.
  std::uint32_t nodes = 1;
  /// The first job that its line ever had.
  JobId line{};
  /// The job behind it in its line, which has a higher id.
  JobId next_in_line = kNoJob;
};

struct EnsembleJob : EasyJob {
  /// At least 1, and at most the limit.
  std::uint32_t run_s = 1;
  /// When it joins the queue.
  Instant arrival{};
  /// Its wait counts from here.
  Instant submit{};
  /// It ends then at the latest, or a second after it starts.
  Instant cancel = kNever;
  /// It was running when the workload began. If it starts as it arrives, it has no wait or
  /// slowdown.
  bool was_running = false;
  /// A user in the tree of each member that has the job and whose order has fairshare.
  AssocId owner{};
};

/// One simulation of an ensemble.
struct Member {
  /// It has the jobs [first, first + jobs), which arrive in that order. It passes over those that
  /// are wider than its machine.
  JobId first{};
  std::uint32_t jobs = 0;
  std::uint32_t nodes = 0;
  /// `easy` if so, and else `fcfs`.
  bool backfills = true;

  OrderTraits order;
  /// Its order's program, in Ensemble::programs.
  std::uint32_t first_instruction = 0;
  std::uint32_t instructions = 0;
  /// Input k of its job first + j is input_values[input_begins[first_input + k] + j].
  std::uint32_t first_input = 0;
  /// If its order has fairshare, the place of the rules in Ensemble::fairshare_rules.
  std::uint32_t rules = 0;
};

/// Many independent simulations of `fcfs` or `easy`, which share their jobs and their inputs.
///
/// The job with the highest value under the order heads the queue, and of equal ones that with the
/// lower id. A *pass* starts the head for as long as it fits. Under `easy` it then goes down the
/// queue, and starts each job that fits and would not delay the head if all ran to their limits.
///
/// In one second, the jobs that reach their limit first give up their nodes. Then each arrival
/// joins the queue, with a pass if its nodes are free. Then each job that ends gives up its nodes,
/// in the order in which they started, with a pass after each.
struct Ensemble {
  std::vector<Member> members;
  /// By JobId.
  std::vector<EnsembleJob> jobs;
  std::vector<Instruction> programs;
  std::vector<std::size_t> input_begins;
  std::vector<double> input_values;
  std::vector<FairshareRules> fairshare_rules;
  /// If not, the results hold only figures.
  bool keeps_schedules = false;

  /// Over all members.
  std::size_t total_jobs() const;
};

struct MemberFigures {
  /// The jobs that started, and those of them that have a wait and a slowdown.
  std::uint32_t jobs = 0;
  std::uint32_t measured_jobs = 0;
  /// If not, the order gave a value that is not finite. The member is void, and all else is 0.
  std::uint64_t is_valid = 0;
  Duration total_wait{0};
  Duration longest_wait{0};
  /// Of bounded_slowdown(), added in the order in which the jobs end.
  double total_slowdown = 0;
  std::uint64_t node_seconds = 0;
  Instant last_end{};

  bool operator==(const MemberFigures&) const = default;
};

struct ScheduledJob {
  Instant start;
  /// Counted from its member's first.
  std::uint64_t job;

  bool operator==(const ScheduledJob&) const = default;
};

struct EnsembleResults {
  /// With room for all that the ensemble gives.
  explicit EnsembleResults(const Ensemble& ensemble);

  /// In the order in which the jobs start. It is empty unless schedules are kept.
  std::span<const ScheduledJob> schedule(std::size_t member) const;
  /// Where a back end writes that.
  std::span<ScheduledJob> room_for_schedule(std::size_t member);

  /// By member.
  std::vector<MemberFigures> figures;
  /// Member m has the room [schedule_begins[m], schedule_begins[m + 1]) of `schedules`.
  std::vector<std::size_t> schedule_begins{0};
  std::vector<ScheduledJob> schedules;
};

/// It waits for the results. The CPU runs the members that a GPU cannot, and after a DeviceError
/// all of them. Either gets a notice.
EnsembleResults run_ensemble(const Execution& execution, const Ensemble& ensemble);

}  // namespace fairwarp
