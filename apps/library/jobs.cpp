// The calls on jobs.

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "apps/library/engine.hpp"
#include "host/text/input_limits.hpp"

namespace fairwarp::library {
namespace {

constexpr std::uint32_t kMostTasks = 1U << 22;
constexpr std::uint64_t kMostRequested = std::uint64_t{1} << 31;

bool runs(const fairwarp_job& job) {
  return job.state == FAIRWARP_RUNNING;
}

/// Of such a job, only its end and its nodes are read.
bool is_anonymous(const fairwarp_job& job) {
  return runs(job) && job.request == nullptr;
}

/// Of a waiting job without a request, in one partition.
std::optional<PlainShape> plain_shape_of(const fairwarp_job& job) {
  if (runs(job) || job.request != nullptr || job.partition_count != 1) return std::nullopt;
  return PlainShape{*job.partitions, job.qos, job.nodes};
}

fairwarp_request request_in(const fairwarp_job& job) {
  return job.request == nullptr ? fairwarp_request{} : InputArray("request", job.request, 1)[0];
}

/// Or 0.
std::uint64_t reservation_in(const fairwarp_job& job) {
  return runs(job) ? 0 : request_in(job).reservation;
}

Memory memory_in(const fairwarp_request& asked) {
  if (asked.memory_per_cpu > 0) {
    checked("memory_per_node, beside memory_per_cpu,", asked.memory_per_node, 0, 0);
    return {Memory::Per::kCpu, checked("memory_per_cpu", asked.memory_per_cpu, 0, kMostOnANode)};
  }
  if (asked.memory_per_node == FAIRWARP_ALL_MEMORY) return {Memory::Per::kNode, 0};
  if (asked.memory_per_node == 0) return {};
  return {Memory::Per::kNode, checked("memory_per_node", asked.memory_per_node, 0, kMostOnANode)};
}

void read_size(const fairwarp_request& asked, Request& request) {
  if (asked.max_nodes != 0) {
    request.max_nodes =
        checked("max_nodes", asked.max_nodes, request.min_nodes, FAIRWARP_UNLIMITED);
  }
  request.prefers_max_nodes =
      request.min_nodes < request.max_nodes && asked.max_nodes != FAIRWARP_UNLIMITED;
  request.tasks_per_node = checked("tasks_per_node", asked.tasks_per_node, 0, kMaxProcs);
  request.cpus_per_task = std::max(checked("cpus_per_task", asked.cpus_per_task, 0, kMaxProcs), 1U);
  const std::uint64_t on_each =
      std::uint64_t{request.min_nodes} * std::max(asked.tasks_per_node, 1U);
  const std::uint64_t tasks =
      checked("tasks", asked.tasks != 0 ? asked.tasks : on_each, request.min_nodes, kMaxProcs);
  request.cpus = static_cast<std::uint32_t>(
      checked("tasks times cpus_per_task", tasks * request.cpus_per_task, 1, kMaxProcs));
}

void read_layout(const fairwarp_request& asked, Request& request) {
  request.memory_per_gpu = checked("memory_per_gpu", asked.memory_per_gpu, 0,
                                   request.memory == Memory{} ? kMostOnANode : 0);
  request.cpus_per_gpu = checked("cpus_per_gpu", asked.cpus_per_gpu, 0, kMaxProcs);
  request.min_cpus_per_node =
      std::max(checked("min_cpus_per_node", asked.min_cpus_per_node, 0, kMaxProcs), 1U);
  request.tasks_per_core = asked.tasks_per_core == FAIRWARP_UNLIMITED
                               ? kUnlimitedCount
                               : checked("tasks_per_core", asked.tasks_per_core, 0, kMaxProcs);
  request.threads_per_core = checked("threads_per_core", asked.threads_per_core, 0, kMaxProcs);
  request.counts_tasks = checked_flag("counts_tasks", asked.counts_tasks);
  request.names_cpus_per_task = checked_flag("names_cpus_per_task", asked.names_cpus_per_task);
}

bool names_nodes(const fairwarp_job& job) {
  const fairwarp_request asked = request_in(job);
  return !runs(job) && (asked.required_count > 0 || asked.excluded_count > 0);
}

slurm::KeyedAllocation allocation_in(const fairwarp_job& job, const TresList& tres) {
  slurm::KeyedAllocation keyed{checked_ranges(job.ranges, job.range_count)};
  if (is_anonymous(job) || job.shares == nullptr) return keyed;
  check_each(
      "shares", InputArray("shares", job.shares, job.range_count),
      [&](const fairwarp_share& share) {
        keyed.shares.push_back(tres.read_share(
            static_cast<std::uint32_t>(checked("cpus", share.cpus, 1, kMaxProcs)), share.tres));
      });
  const auto overlap = [](slurm::KeyRange a, slurm::KeyRange b) { return a.last >= b.first; };
  if (std::ranges::adjacent_find(keyed.ranges, overlap) != keyed.ranges.end()) {
    throw InputError("the ranges of a job with shares must ascend, and not overlap");
  }
  return keyed;
}

}  // namespace

Request Engine::read_request(const fairwarp_job& job) const {
  Request request{.qos = {QosId{job.qos}}};
  for (const std::uint32_t partition :
       std::span(job.partitions, runs(job) ? 1 : job.partition_count)) {
    request.partitions.push_back(PartitionId{partition});
  }
  const fairwarp_request asked = request_in(job);
  request.licenses = tres_.read(asked.tres_per_job, TresList::Kind::kLicense, kMostRequested);
  request.is_exclusive_to_user = checked_flag("is_exclusive_to_user", asked.is_exclusive_to_user);
  request.allows_oversubscription =
      checked_flag("allows_oversubscription", asked.allows_oversubscription);
  if (runs(job)) return request;

  request.min_nodes = request.max_nodes = request.cpus = job.nodes;
  if (job.request == nullptr) {
    request.memory = {Memory::Per::kNode, 0};
    request.is_exclusive = request.takes_any_size = true;
    return request;
  }
  read_size(asked, request);
  request.memory = memory_in(asked);
  read_layout(asked, request);
  read_named_nodes(asked, request);
  request.gres_per_node = tres_.read(asked.tres_per_node, TresList::Kind::kGres, kMostRequested);
  request.gres_per_task = tres_.read(asked.tres_per_task, TresList::Kind::kGres, kMostRequested);
  request.gres_per_job = tres_.read(asked.tres_per_job, TresList::Kind::kGres, kMostRequested);
  request.features = asked.features == nullptr ? "" : asked.features;
  request.is_exclusive = checked_flag("is_exclusive", asked.is_exclusive);
  request.is_contiguous = checked_flag("is_contiguous", asked.is_contiguous);
  request.is_spread = checked_flag("is_spread", asked.is_spread);
  checked("time_min_minutes", asked.time_min_minutes, 0, job.time_limit_minutes);
  return request;
}

void Engine::read_named_nodes(const fairwarp_request& asked, Request& request) const {
  if (asked.required_count == 0 && asked.excluded_count == 0) return;
  const slurm::NodeKeys& keys = controller_.live_site().node_keys();
  const slurm::KeyRanges required = checked_ranges(asked.required, asked.required_count);
  request.required_nodes = keys.nodes_in(required);
  request.lacks_required_node = std::ranges::any_of(required, [&](slurm::KeyRange range) {
    return keys.run_in(range).count <= range.last - range.first;
  });
  request.excluded_nodes = keys.nodes_in(checked_ranges(asked.excluded, asked.excluded_count));
}

AssocId Engine::check_job(const fairwarp_job& job) const {
  checked("state", job.state, 0, FAIRWARP_RUNNING);
  const KnownAssociation owner =
      is_anonymous(job) ? KnownAssociation{kRootAssoc, true} : association(job.association);
  if (!owner.is_user) {
    throw InputError(fmt::format("association {} is an account, not a user", job.association));
  }
  if (runs(job)) {
    checked_time_or_never("end", job.end);
    allocation_in(job, tres_);
    if (is_anonymous(job)) return owner.assoc;
    checked_time("start", job.start);
    checked_time("grace_end", job.grace_end);
  } else {
    checked_time("submit", job.submit);
    checked_time_or_never("accrue", job.accrue);
    checked("nodes", job.nodes, 1, kMaxNodes);
    checked("time_limit_minutes", job.time_limit_minutes, 1, FAIRWARP_UNLIMITED);
    checked("task_count", job.task_count, 0, kMostTasks);
  }
  checked<std::size_t>("qos", job.qos, 0, site().qos.size() - 1);
  checked("partition_count", job.partition_count, 1, site().partitions.size());
  check_partitions(job.partitions, job.partition_count, site().partitions.size());
  if (!runs(job) && job.priorities != nullptr) {
    checked("priority, beside priorities,", job.priority, 1, UINT32_MAX);
    for (const std::uint32_t each : std::span(job.priorities, job.partition_count))
      checked("one of priorities", each, 1, UINT32_MAX);
  }
  return owner.assoc;
}

std::optional<RequestId> Engine::known_request(const fairwarp_job& job) const {
  if (is_anonymous(job)) return std::nullopt;
  if (const std::optional<PlainShape> shape = plain_shape_of(job)) {
    const auto known = plain_requests_.find(*shape);
    return known != plain_requests_.end() ? std::optional(known->second) : std::nullopt;
  }
  Request request = read_request(job);
  if (const std::uint64_t reservation = reservation_in(job)) {
    const auto known = reservations_.find(reservation);
    if (known == reservations_.end()) return std::nullopt;
    request.reservation = known->second;
  }
  return site().requests.find(request);
}

RequestId Engine::request_of(const fairwarp_job& job) {
  const std::optional<PlainShape> shape = plain_shape_of(job);
  // An earlier job of the batch may have brought it.
  if (const auto known = shape ? known_request(job) : std::nullopt) return *known;
  Request request = read_request(job);
  if (const std::uint64_t reservation = reservation_in(job)) {
    request.reservation = reservation_with(reservation);
  }
  const RequestId id = controller_.add_request(request);
  if (shape) plain_requests_.emplace(*shape, id);
  return id;
}

Submission Engine::submission_of(const fairwarp_job& job, AssocId assoc, RequestId request) {
  Submission submission{
      .number = number_of(job.array != 0 ? job.array : job.id), .assoc = assoc, .request = request};
  OutsideFacts& outside = submission.outside.emplace();
  if (job.throttle > 0) submission.details.edit().throttle = job.throttle;
  if (runs(job)) return submission;

  submission.time_limit = std::chrono::minutes{job.time_limit_minutes};
  submission.submit = at_second(job.submit);
  submission.accrue = checked_time_or_never("accrue", job.accrue);
  outside.is_blocked = job.state == FAIRWARP_BLOCKED;
  outside.cpus = job.cpus;
  tres_.append(job.tres, outside.tres);
  // Only the caller knows the tasks' indices. With one for all, a throttle keeps a single count.
  if (job.task_count > 1) submission.tasks.assign(job.task_count, 0);
  if (job.nice != 0) submission.details.edit().nice = job.nice;
  if (job.site_factor != 0) submission.details.edit().site_factor = job.site_factor;
  if (job.priority > 0) submission.details.edit().fixed_priority = job.priority;
  if (job.priorities != nullptr) {
    submission.details.edit().fixed_by_partition.assign(job.priorities,
                                                        job.priorities + job.partition_count);
  }
  if (const std::uint32_t least = job.request != nullptr ? request_in(job).time_min_minutes : 0) {
    submission.details.edit().time_min = std::chrono::minutes{least};
  }
  return submission;
}

slurm::RunningJob Engine::running_job_of(const fairwarp_job& job, AssocId assoc,
                                         RequestId request) {
  // Each plan says how much of its time is still ahead.
  slurm::RunningJob running{.is_anonymous = is_anonymous(job),
                            .keyed = allocation_in(job, tres_),
                            .limit_ends = checked_time_or_never("end", job.end),
                            .charged_until = kNever};
  if (running.is_anonymous) return running;
  running.submission = submission_of(job, assoc, request);
  running.partition = PartitionId{*job.partitions};
  running.qos = QosId{job.qos};
  running.priority = job.priority;
  running.start = at_second(job.start);
  if (job.grace_end != 0) running.grace_ends = at_second(job.grace_end);
  return running;
}

std::vector<Engine::CheckedJob> Engine::check_jobs(const InputArray<fairwarp_job>& jobs) {
  std::vector<CheckedJob> found(jobs.size());
  const auto prefetch = [&](const fairwarp_job& job) {
    associations_.prefetch_id(job.association);
  };
  const auto look_up = [&](const fairwarp_job& job, std::size_t i) {
    const AssocId owner = check_job(job);
    found[i] = {{job.id},
                owner,
                runs(job) ? 1 : static_cast<std::uint32_t>(job.partition_count),
                known_request(job)};
  };
  check_each("jobs", jobs, controller_.workers(), prefetch, look_up);
  std::size_t entries = controller_.entry_count() + controller_.running().size();
  check_each("jobs", found, [&](const CheckedJob& job) {
    checked("the number of entries", entries += job.entries, 0, kMaxRecords);
  });
  return found;
}

void Engine::prefetch_for(std::span<const CheckedJob> jobs) const {
  absl::InlinedVector<slurm::JobKey, kItemsPerGroup> keys;
  absl::InlinedVector<AssocId, kItemsPerGroup> owners;
  absl::InlinedVector<RequestId, kItemsPerGroup> requests;
  for (const CheckedJob& job : jobs) {
    keys.push_back(job.key);
    owners.push_back(job.owner);
    if (job.request) requests.push_back(*job.request);
  }
  controller_.prefetch_jobs(keys);
  controller_.prefetch_for_puts(owners, requests);
}

void Engine::put_jobs(const InputArray<fairwarp_job>& jobs) {
  // A request knows nodes by their numbers, which they get only when changes are applied.
  if (controller_.live_site().has_node_changes()) {
    check_each("jobs", jobs, [&](const fairwarp_job& job) {
      if (job.request != nullptr && names_nodes(job)) controller_.apply_changes();
    });
  }
  std::vector<CheckedJob> found = check_jobs(jobs);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!found[i].request && !is_anonymous(jobs[i])) found[i].request = request_of(jobs[i]);
  }
  for_each_group(0, jobs.size(), [&](Positions group) {
    jobs.prefetch_records(group);
    prefetch_for(std::span(found).subspan(group.front(), group.size()));
    for (const std::size_t i : group) __builtin_prefetch(jobs[i].tres);
    for (const std::size_t i : group) {
      const fairwarp_job job = jobs[i];
      const RequestId request = found[i].request.value_or(RequestId{});
      if (runs(job)) {
        // No time is known here. Each plan expects the job to end within a year of its own.
        controller_.put_running({job.id}, running_job_of(job, found[i].owner, request),
                                at_second(kLatestTime));
      } else {
        controller_.put_job({job.id}, submission_of(job, found[i].owner, request));
      }
    }
  });
  if (controller_.forget_unused_requests()) plain_requests_.clear();
}

void Engine::remove_jobs(std::span<const std::uint64_t> ids) {
  std::vector<slurm::JobKey> keys(ids.size());
  const auto prefetch = [&](std::uint64_t id) { controller_.prefetch_key({id}); };
  check_each("ids", ids, controller_.workers(), prefetch, [&](std::uint64_t id, std::size_t i) {
    keys[i] = {id};
    if (!controller_.has_job(keys[i])) throw InputError(fmt::format("there is no job {}", id));
  });
  controller_.remove_jobs(keys);
}

}  // namespace fairwarp::library
