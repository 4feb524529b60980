// Each member of an ensemble runs on one warp. Its queue and its running jobs are in device memory,
// of which the part in use mostly stays in the multiprocessor's cache.

#include <algorithm>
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
};

/// The memory of all warps, one after another.
struct Rooms {
  easy::Line* lines;
  double* columns;
  easy::RunningJob* running;
  /// For each warp.
  std::uint32_t line_count, column_count, running_count;
};

/// A block is one warp, which owns a room. It takes one task after another, since they differ in
/// length. The figures of a member that it gives up are not valid.
__global__ void __launch_bounds__(kWarpThreads, kEnsembleWarps)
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
    const auto& [member, schedule] = tasks[task];
    MemberFigures result = easy::run_member(warp, running, ensemble, member, schedule);
    if (running.has_overflowed()) result = {};
    if (threadIdx.x == 0) figures[task] = result;
    Warp::sync();  // All have left the room to the next member.
  }
}

bool runs_on_device(const Ensemble& ensemble, const Member& member) {
  const auto program =
      std::span(ensemble.programs).subspan(member.first_instruction, member.instructions);
  return member.order.columns <= kEnsembleColumns &&
         std::ranges::none_of(program, needs_host, &Instruction::operation);
}

}  // namespace

std::vector<std::uint32_t> run_ensemble(const Ensemble& ensemble, EnsembleResults& results) {
  Stream stream;
  Buffer<ScheduledJob> schedules;
  schedules.resize(results.schedules.size());
  // A member need not fill its room, and all of it is fetched.
  stream.zero_async(schedules.view());

  std::vector<std::uint32_t> taken;
  std::vector<std::uint32_t> left;
  std::vector<Task> host_tasks;
  Rooms rooms{};
  for (std::uint32_t place = 0; place < ensemble.members.size(); ++place) {
    const Member& member = ensemble.members[place];
    if (!runs_on_device(ensemble, member)) {
      left.push_back(place);
      continue;
    }
    taken.push_back(place);
    host_tasks.push_back({member, ensemble.keeps_schedules
                                      ? schedules.data() + results.schedule_begins[place]
                                      : nullptr});
    rooms.line_count = std::max(rooms.line_count, std::min(member.jobs, kEnsembleLines));
    rooms.column_count = std::max(rooms.column_count, member.order.columns);
    rooms.running_count =
        std::max(rooms.running_count, std::min({member.jobs, member.nodes, kEnsembleRunning}));
  }

  Buffer<EnsembleJob> jobs;
  Buffer<Instruction> programs;
  Buffer<std::size_t> input_begins;
  Buffer<double> input_values;
  Buffer<Task> tasks;
  Buffer<std::uint32_t> tasks_taken;
  stream.upload_async(jobs, ensemble.jobs);
  stream.upload_async(programs, ensemble.programs);
  stream.upload_async(input_begins, ensemble.input_begins);
  stream.upload_async(input_values, ensemble.input_values);
  stream.upload_async(tasks, host_tasks);
  stream.upload_async(tasks_taken, std::vector<std::uint32_t>{0});

  const auto warps = static_cast<std::uint32_t>(
      std::min<std::size_t>(taken.size(), device::machine().multiprocessors * kEnsembleWarps));
  Buffer<easy::Line> lines;
  Buffer<double> columns;
  Buffer<easy::RunningJob> running;
  Buffer<MemberFigures> figures;
  lines.resize(std::size_t{warps} * rooms.line_count);
  columns.resize(lines.size() * rooms.column_count);
  running.resize(std::size_t{warps} * rooms.running_count);
  figures.resize(taken.size());
  rooms.lines = lines.data();
  rooms.columns = columns.data();
  rooms.running = running.data();
  launch_async(stream, {warps, kWarpThreads}, run_members,
               {jobs.data(), programs.data(), input_begins.data(), input_values.data()},
               tasks.view(), rooms, tasks_taken.data(), figures.data());

  std::vector<MemberFigures> host_figures(taken.size());
  stream.fetch(std::span(host_figures), figures.view());
  stream.fetch(std::span(results.schedules), schedules.view());
  for (std::size_t task = 0; task < taken.size(); ++task) {
    results.figures[taken[task]] = host_figures[task];
    if (host_figures[task].is_valid == 0) left.push_back(taken[task]);
  }
  return left;
}

}  // namespace fairwarp::cuda
