#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/site/tres.hpp"
#include "kernels/core/node_set.hpp"

namespace fairwarp {

enum class QosId : std::uint32_t {};
enum class RequestId : std::uint32_t {};
enum class ReservationId : std::uint32_t {};

inline constexpr std::uint32_t kUnlimitedCount = 0xffffffff;
/// `UNLIMITED`: longer than any limit that can be written.
inline constexpr Duration kUnlimitedTime = std::chrono::minutes{kUnlimitedCount};

struct Memory {
  enum class Per : std::uint8_t { kUnset, kNode, kCpu };

  Per per = Per::kUnset;
  /// 0 for a node is all that it has.
  std::uint64_t mib = 0;

  auto operator<=>(const Memory&) const = default;
};

/// DefCpuPerGPU and DefMemPerGPU, in MiB. 0 is none.
struct GpuDefaults {
  std::uint32_t cpus = 0;
  std::uint64_t memory = 0;

  bool operator==(const GpuDefaults&) const = default;
};

/// `--gres-flags`: whether a job's cores must be on the sockets of its devices.
enum class Binding : std::uint8_t { kUnset, kEnforced, kDisabled };

/// What a job asks for, apart from time. Many jobs share one.
struct Request {
  /// In the order named. There is at least one of each.
  std::vector<PartitionId> partitions;
  std::vector<QosId> qos;
  std::optional<ReservationId> reservation;

  /// With `-n` and no `-N` the least is 1, even with `--ntasks-per-node`.
  std::uint32_t min_nodes = 1;
  std::uint32_t max_nodes = kUnlimitedCount;
  /// Whether the user gave a range, of which Slurm takes as many as it can.
  bool prefers_max_nodes = false;
  /// `--nodes=2,4,8`, ascending. The least and the most are then its ends.
  std::vector<std::uint32_t> node_counts;
  /// In all: tasks times cpus_per_task.
  std::uint32_t cpus = 1;
  std::uint32_t cpus_per_task = 1;
  /// `-n` fixed the number of tasks. More tasks than nodes imply that.
  bool counts_tasks = false;
  /// `-c` was given, so that DefCpuPerGPU does not apply.
  bool names_cpus_per_task = false;
  // For these, 0 is any number.
  std::uint32_t tasks_per_node = 0;
  std::uint32_t tasks_per_socket = 0;
  /// kUnlimitedCount lifts CR_ONE_TASK_PER_CORE.
  std::uint32_t tasks_per_core = 0;
  std::uint32_t tasks_per_gpu = 0;
  /// The least that a node must have free. Of each core, the job uses no more threads than this.
  std::uint32_t sockets_per_node = 0;
  std::uint32_t cores_per_socket = 0;
  std::uint32_t threads_per_core = 0;
  /// `--core-spec`, where the site allows it.
  std::uint32_t specialized_cores = 0;
  /// `--tmp`, in MiB.
  std::uint64_t temporary_disk = 0;
  /// `--mincpus`.
  std::uint32_t min_cpus_per_node = 1;
  /// Unset takes the partition's default.
  Memory memory;
  /// Each GRES once, as named: `gres/gpu` matches every type.
  TresAmounts gres_per_node;
  TresAmounts gres_per_job;
  TresAmounts gres_per_task;
  /// `--gpus-per-socket`: the GPUs for each node lie evenly on `sockets_per_node` of its sockets.
  bool has_gpus_per_socket = false;
  /// 0 takes the site's default. The memory is in MiB.
  std::uint32_t cpus_per_gpu = 0;
  std::uint64_t memory_per_gpu = 0;
  Binding binding = Binding::kUnset;
  TresAmounts licenses;

  bool is_exclusive = false;
  /// `--exclusive=user`.
  bool is_exclusive_to_user = false;
  /// `--oversubscribe`.
  bool allows_oversubscription = false;
  bool is_contiguous = false;
  bool is_spread = false;
  /// `--constraint`, as written.
  std::string features;
  /// `--prefer`: a constraint that is tried first, in place of `features`.
  std::string preferred_features;
  /// `--switches=COUNT@TIME`: for that long, the job waits for at most so many leaves. 0 is any.
  std::uint32_t max_switches = 0;
  Duration switch_wait{0};
  /// `--segment`, or 0.
  std::uint32_t segment_size = 0;
  NodeList required_nodes;
  NodeList excluded_nodes;
  /// A node that it required has left the cluster.
  bool lacks_required_node = false;

  /// What a controller showed as requested, which priorities and limits go by. If it is empty, it
  /// is worked out from the rest.
  TresAmounts shown_tres;
  /// The least CPUs that a controller showed for a waiting job, or 0.
  std::uint32_t shown_cpus = 0;
  /// It wants a number of whole nodes, and selection takes a large one to be as good as a small
  /// one.
  bool takes_any_size = false;

  auto operator<=>(const Request&) const = default;
};

inline bool asks_for_devices(const Request& request) {
  return !request.gres_per_node.empty() || !request.gres_per_job.empty() ||
         !request.gres_per_task.empty();
}

/// Of every type, on the fewest nodes that it takes.
std::uint64_t gpus_asked_for(const Request& request, const TresCatalog& catalog);

/// Each distinct request once, so that what is known about one holds for all its jobs. Adding one
/// moves no other.
class RequestTable {
 public:
  std::optional<RequestId> find(const Request& request) const;
  RequestId add(const Request& request);
  /// Frees a request that nothing refers to. A later one may get its id.
  void remove(RequestId id);
  /// Calls change(request) for each, and keeps their ids.
  void change_each(const std::function<void(Request&)>& change);

  /// False once it is removed.
  bool contains(RequestId id) const { return !requests_[index(id)].partitions.empty(); }
  /// Of those that are not removed.
  std::size_t count() const { return ids_by_hash_.size(); }
  /// Every id is below it.
  std::size_t size() const { return requests_.size(); }
  const Request& operator[](RequestId id) const { return requests_[index(id)]; }
  auto begin() const { return requests_.begin(); }
  auto end() const { return requests_.end(); }

 private:
  std::deque<Request> requests_;
  std::unordered_multimap<std::size_t, RequestId> ids_by_hash_;
  std::vector<RequestId> free_ids_;
};

}  // namespace fairwarp
