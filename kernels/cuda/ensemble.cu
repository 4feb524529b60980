// Each member of an ensemble runs on one warp. Its queue and its running jobs are in device memory,
// of which the part in use mostly stays in the multiprocessor's cache.

#include <algorithm>
#include <deque>
#include <vector>

#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/warp.cuh"

namespace fairwarp::cuda {
namespace {

/// A member, and where its schedule goes.
struct Task {
  Member member;
  /// Null if it is not kept.
  ScheduledJob* schedule;
  /// Only if its order has fairshare.
  easy::TreeView tree;
};

/// The memory of all warps, one after another.
struct Rooms {
  easy::Line* lines;
  double* columns;
  easy::RunningJob* running;
  easy::MeterRoom meters;
  /// For each warp.
  std::uint32_t line_count, column_count, running_count, association_count;
};

template <bool kHasFairshare>
constexpr std::uint32_t kWarpsOf = kHasFairshare ? kFairshareWarps : kEnsembleWarps;

template <bool kHasFairshare>
__device__ auto meter_of(const Warp& warp, const Task& task, const Rooms& rooms) {
  if constexpr (kHasFairshare) {
    const std::size_t first = blockIdx.x * easy::kMeterColumns * rooms.association_count;
    return easy::TreeMeter<Warp>(warp, task.tree,
                                 {rooms.meters.reals + first, rooms.meters.numbers + first});
  } else {
    return easy::NoMeter();
  }
}

/// A block is one warp, which owns a room. It takes one task after another, since they differ in
/// length. The figures of a member that it gives up are not valid.
template <bool kHasFairshare>
__global__ void __launch_bounds__(kWarpThreads, kWarpsOf<kHasFairshare>)
    run_members(easy::EnsembleView ensemble, std::span<const Task> tasks, Rooms rooms,
                std::uint32_t* tasks_taken, MemberFigures* figures) {
  const std::size_t first_line = std::size_t{blockIdx.x} * rooms.line_count;
  for (;;) {
    const std::uint32_t task =
        Warp::least(threadIdx.x == 0 ? atomicAdd(tasks_taken, 1) : kNoNumber);
    if (task >= tasks.size()) return;
    Warp warp({rooms.lines + first_line, rooms.columns + first_line * rooms.column_count,
               rooms.line_count});
    RunningList running(rooms.running + std::size_t{blockIdx.x} * rooms.running_count,
                        rooms.running_count);
    const Task& own = tasks[task];
    MemberFigures result =
        easy::run_member(warp, running, meter_of<kHasFairshare>(warp, own, rooms), ensemble,
                         own.member, own.schedule);
    if (running.has_overflowed()) result = {};
    if (threadIdx.x == 0) figures[task] = result;
    Warp::sync();  // All have left the room to the next member.
  }
}

bool runs_on_device(const Ensemble& ensemble, const Member& member) {
  const auto program =
      std::span(ensemble.programs).subspan(member.first_instruction, member.instructions);
  const bool has_large_tree =
      member.order.has_fairshare &&
      ensemble.fairshare_rules[member.rules].tree.size() > kEnsembleAssociations;
  return member.order.columns <= kEnsembleColumns && !has_large_tree &&
         std::ranges::none_of(program, needs_host, &Instruction::operation);
}

/// A FlatTree on the device.
class ResidentTree {
 public:
  ResidentTree(Stream& stream, const easy::FlatTree& tree) : view_(tree.view()) {
    stream.upload_async(slots_, tree.slots);
    stream.upload_async(slot_of_, tree.layout.slot_of);
    stream.upload_async(groups_, tree.layout.groups);
    stream.upload_async(level_begin_, tree.layout.level_begin);
    view_.slots = slots_.data();
    view_.slot_of = slot_of_.data();
    view_.groups = groups_.data();
    view_.level_begin = level_begin_.data();
  }

  const easy::TreeView& view() const { return view_; }

 private:
  easy::TreeView view_;
  Buffer<easy::TreeSlot> slots_;
  Buffer<std::uint32_t> slot_of_;
  Buffer<TreeLayout::Group> groups_;
  Buffer<std::uint32_t> level_begin_;
};

/// One launch, for tasks whose orders all have fairshare, or all lack it. It waits for the figures.
template <bool kHasFairshare>
std::vector<MemberFigures> run_tasks(Stream& stream, const easy::EnsembleView& ensemble,
                                     std::span<const Task> host_tasks) {
  Rooms rooms{};
  for (const auto& [member, schedule, tree] : host_tasks) {
    rooms.line_count = std::max(rooms.line_count, std::min(member.jobs, kEnsembleLines));
    rooms.column_count = std::max(rooms.column_count, member.order.columns);
    rooms.running_count =
        std::max(rooms.running_count, std::min({member.jobs, member.nodes, kEnsembleRunning}));
    rooms.association_count = std::max(rooms.association_count, tree.size);
  }
  Buffer<Task> tasks;
  Buffer<std::uint32_t> tasks_taken;
  stream.upload_async(tasks, host_tasks);
  stream.upload_async(tasks_taken, std::vector<std::uint32_t>{0});

  const auto warps = static_cast<std::uint32_t>(std::min<std::size_t>(
      tasks.size(), device::machine().multiprocessors * kWarpsOf<kHasFairshare>));
  Buffer<easy::Line> lines;
  Buffer<double> columns;
  Buffer<easy::RunningJob> running;
  Buffer<double> meter_reals;
  Buffer<std::uint32_t> meter_numbers;
  Buffer<MemberFigures> figures;
  lines.resize(std::size_t{warps} * rooms.line_count);
  columns.resize(lines.size() * rooms.column_count);
  running.resize(std::size_t{warps} * rooms.running_count);
  meter_reals.resize(warps * easy::kMeterColumns * rooms.association_count);
  meter_numbers.resize(meter_reals.size());
  figures.resize(tasks.size());
  rooms.lines = lines.data();
  rooms.columns = columns.data();
  rooms.running = running.data();
  rooms.meters = {meter_reals.data(), meter_numbers.data()};
  launch_async(stream, {warps, kWarpThreads}, run_members<kHasFairshare>, ensemble, tasks.view(),
               rooms, tasks_taken.data(), figures.data());

  std::vector<MemberFigures> host_figures(tasks.size());
  stream.fetch(std::span(host_figures), figures.view());
  return host_figures;
}

}  // namespace

std::vector<std::uint32_t> run_ensemble(const Ensemble& ensemble, EnsembleResults& results) {
  Stream stream;
  Buffer<ScheduledJob> schedules;
  schedules.resize(results.schedules.size());
  // A member need not fill its room, and all of it is fetched.
  stream.zero_async(schedules.view());
  Buffer<EnsembleJob> jobs;
  Buffer<Instruction> programs;
  Buffer<std::size_t> input_begins;
  Buffer<double> input_values;
  stream.upload_async(jobs, ensemble.jobs);
  stream.upload_async(programs, ensemble.programs);
  stream.upload_async(input_begins, ensemble.input_begins);
  stream.upload_async(input_values, ensemble.input_values);
  const easy::EnsembleView view{jobs.data(), programs.data(), input_begins.data(),
                                input_values.data()};
  std::deque<ResidentTree> trees;
  for (const FairshareRules& rules : ensemble.fairshare_rules)
    trees.emplace_back(stream, easy::FlatTree(rules));

  std::vector<std::uint32_t> left;
  for (const bool has_fairshare : {false, true}) {
    std::vector<std::uint32_t> taken;
    std::vector<Task> tasks;
    for (std::uint32_t place = 0; place < ensemble.members.size(); ++place) {
      const Member& member = ensemble.members[place];
      if (member.order.has_fairshare != has_fairshare) continue;
      if (!runs_on_device(ensemble, member)) {
        left.push_back(place);
        continue;
      }
      taken.push_back(place);
      tasks.push_back(
          {member,
           ensemble.keeps_schedules ? schedules.data() + results.schedule_begins[place] : nullptr,
           has_fairshare ? trees[member.rules].view() : easy::TreeView{}});
    }
    if (tasks.empty()) continue;
    const std::vector<MemberFigures> figures =
        (has_fairshare ? run_tasks<true> : run_tasks<false>)(stream, view, tasks);
    for (std::size_t task = 0; task < taken.size(); ++task) {
      results.figures[taken[task]] = figures[task];
      if (figures[task].is_valid == 0) left.push_back(taken[task]);
    }
  }
  stream.fetch(std::span(results.schedules), schedules.view());
  return left;
}

}  // namespace fairwarp::cuda
