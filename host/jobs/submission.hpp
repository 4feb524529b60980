#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/jobs/request.hpp"

namespace fairwarp {

struct Dependency {
  enum class Kind : std::uint8_t {
    kAfter,
    kAfterAny,
    kAfterOk,
    kAfterNotOk,
    kAfterCorr,
    kSingleton
  };
  static constexpr std::uint32_t kEveryTask = 0xffffffff;

  Kind kind = Kind::kAfterAny;
  /// The other job's number, or its array's.
  std::int64_t number = 0;
  std::uint32_t task = kEveryTask;
  /// `after:ID+MINUTES`.
  Duration delay{0};
  /// A controller has already found that it can never be met.
  bool has_failed = false;

  bool operator==(const Dependency&) const = default;
};

enum class Hold : std::uint8_t { kNone, kByUser, kByAdmin };

/// One component of a heterogeneous job, which users know as `leader+offset`.
struct Component {
  /// The number of the first component.
  std::int64_t leader = 0;
  std::uint32_t offset = 0;

  bool operator==(const Component&) const = default;
};

/// What few jobs have. It lies outside the Submission, so that a queue of millions stays small.
struct JobDetails {
  /// `singleton` goes by it. A history keeps it only where one needs it.
  std::string name;
  /// `%n`: the most tasks that may run at once. 0 is any number.
  std::uint32_t throttle = 0;
  /// `--time-min`, or 0.
  Duration time_min{0};
  Hold hold = Hold::kNone;
  std::vector<Dependency> dependencies;
  /// `?`: one dependency is enough.
  bool needs_any_dependency = false;
  std::int32_t nice = 0;
  std::int32_t site_factor = 0;
  /// Set by an administrator.
  std::optional<std::uint32_t> fixed_priority;
  /// If there are any, they stand for `fixed_priority` in each of its partitions.
  std::vector<std::uint32_t> fixed_by_partition;
  /// The CPUs that the size factor counts, where a trial placement has shown them. Otherwise 0.
  std::uint32_t tried_cpus = 0;
  /// `--no-requeue`.
  bool refuses_requeue = false;
  /// Its owner cancels it then, whether it waits or runs. But see is_withdrawn().
  Instant cancel = kNever;
  /// Whether it can go on from where it was preempted, if the workload says.
  std::optional<bool> is_resumable;
  /// As its owner gave it, to order their own jobs: `bsub -sp` or `qsub -p`.
  std::optional<std::int32_t> user_priority;
  /// A group that the account does not carry: the Unix group, or that of `bsub -G`.
  std::string group;
  /// Set in each part of a heterogeneous job, whose Submission::number is its own.
  std::optional<Component> component;
  /// `--deadline`: it is removed from the queue once it could no longer end by then.
  Instant deadline = kNever;
  /// `--kill-on-invalid-dep`. Unset is the site's choice.
  std::optional<bool> ends_on_failed_dependency;
  /// Set where a history's eligible time already shows the effect of the dependencies and the
  /// throttle. But for them, the job is eligible so long after its submission.
  std::optional<Duration> begin_delay;
  /// A scenario's submit filter turns it away.
  bool is_filtered_out = false;

  bool operator==(const JobDetails&) const = default;
};

/// The reason of a job that is filtered out.
inline constexpr const char* kFilterReason = "SubmitFilter";

/// JobDetails that copies of a job share until one of them is edited. The default ones cost
/// nothing.
class SharedDetails {
 public:
  SharedDetails() = default;
  explicit SharedDetails(JobDetails details) {
    if (details != defaults) details_ = std::make_shared<JobDetails>(std::move(details));
  }

  const JobDetails& operator*() const { return details_ ? *details_ : defaults; }
  const JobDetails* operator->() const { return &**this; }
  /// The reference is valid until this is copied.
  JobDetails& edit() {
    if (details_.use_count() != 1) details_ = std::make_shared<JobDetails>(**this);
    return *details_;
  }

  bool operator==(const SharedDetails& other) const {
    return details_ == other.details_ || **this == *other;
  }

 private:
  static inline const JobDetails defaults{};

  std::shared_ptr<JobDetails> details_;
};

/// What a controller outside fairwarp says of a job. That controller judges the job's hold,
/// dependencies and begin time itself, and Submission::accrue is final.
struct OutsideFacts {
  /// It waits outside the order.
  bool is_blocked = false;
  /// What the size and TRES factors count, whatever the kinds of node.
  std::uint32_t cpus = 0;
  /// Those that are not 0. The usual three lie in the record, which spares each job an allocation.
  absl::InlinedVector<TresAmounts::Item, 3> tres;

  std::uint64_t amount_of(TresId wanted) const {
    for (const auto [each, amount] : tres) {
      if (each == wanted) return amount;
    }
    return 0;
  }
};

/// A job, or the waiting tasks of an array: the one record that goes from a reader to a scheduler.
struct Submission {
  /// The job's id as users know it. An array's tasks share theirs.
  std::int64_t number = 0;
  /// The indices of an array's tasks, ascending. Empty for any other job.
  std::vector<std::uint32_t> tasks;
  AssocId assoc{};
  RequestId request{};
  /// May be kUnlimitedTime. Slurm rounds it up to whole minutes.
  Duration time_limit = kUnlimitedTime;

  Instant submit{};
  /// It does not start before this: `--begin`. Anything up to `submit` means at once.
  Instant begin{};
  /// When it began to age, if that is known. kNever says that it has not.
  std::optional<Instant> accrue;
  SharedDetails details;
  std::optional<OutsideFacts> outside;
};

}  // namespace fairwarp
