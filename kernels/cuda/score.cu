#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/score.hpp"

namespace fairwarp::cuda {
namespace {

/// A thread owns an entry. It streams through 69 bytes of columns; only `fairshare` is gathered.
__global__ void score_entries(Multifactor rules, std::span<const double> fairshare,
                              const ScoreArguments* arguments, QueueView queue) {
  const auto [now, first] = *arguments;
  for (const std::size_t offset : items_of_thread(queue.flags.size() - first)) {
    const std::size_t id = first + offset;
    const EntryFlags flags = queue.flags[id];
    if (!flags.is_refreshed) continue;
    const StandingTerms terms{.assoc = queue.assoc_term[id],
                              .size = queue.size_term[id],
                              .partition = queue.partition_term[id],
                              .qos = queue.qos_term[id],
                              .tres = queue.tres_term[id],
                              .site = queue.site[id],
                              .nice = queue.nice[id],
                              .partition_last = flags.partition_last != 0};
    const double age = age_factor(queue.age_origin[id], now, rules.max_age);
    const double sum = priority_sum(rules, age, fairshare[index(queue.assoc[id])], terms);
    queue.priority[id] = refreshed_priority(rules, queue.priority[id], truncated_priority(sum));
  }
}

}  // namespace

void score_async(Stream& stream, DeviceQueue& queue, std::span<const double> fairshare,
                 const ScoreArguments* arguments) {
  const QueueView view = queue.view();
  launch_async(stream, thread_per_item(view.flags.size()), score_entries, queue.multifactor(),
               fairshare, arguments, view);
}

}  // namespace fairwarp::cuda
