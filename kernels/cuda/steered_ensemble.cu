// Each member of a steered ensemble makes its move on one warp. Its state stays on the device.

#include <algorithm>
#include <vector>

#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/warp.cuh"
#include "kernels/easy/steering.hpp"

namespace fairwarp::cuda {
namespace {

struct StoppedMember {
  easy::SteeredState state;
  /// Both have room for all the member's jobs, or for all that can run at once.
  easy::QueueRoom queue;
  RunningList running;
};

/// A block is one warp, which owns a member while it makes its move. Every lane has its own copy of
/// the member's state, and they stay equal.
__global__ void __launch_bounds__(kWarpThreads)
    move_members(easy::EnsembleView ensemble, std::span<StoppedMember> members, const Move* moves,
                 Decision* decisions, ShownJob* shown) {
  for (const std::size_t place : tasks_of_block(members.size())) {
    StoppedMember own = members[place];
    if (moves[place].choice == Move::kRestart) own.running.clear();
    Warp warp(own.queue);
    const Decision decision = easy::make_move(warp, own.running, ensemble, own.state, moves[place],
                                              decisions[place].waiting, shown + place * kShownJobs);
    Warp::sync();  // All have read the state that this replaces.
    if (threadIdx.x != 0) continue;
    members[place] = own;
    decisions[place] = decision;
  }
}

class SteeredOnWarps final : public SteeredEnsemble {
 public:
  explicit SteeredOnWarps(const Ensemble& ensemble) : SteeredEnsemble(ensemble) {
    const auto most_running = [](const Member& each) { return std::min(each.jobs, each.nodes); };
    std::size_t running = 0;
    for (const Member& member : ensemble.members) running += most_running(member);
    lines_.resize(ensemble.total_jobs());
    running_.resize(running);

    std::vector<StoppedMember> members;
    easy::Line* next_line = lines_.data();
    easy::RunningJob* next_running = running_.data();
    for (const Member& member : ensemble.members) {
      members.push_back({{member, {}, {}},
                         {next_line, nullptr, member.jobs},
                         {next_running, most_running(member)}});
      next_line += member.jobs;
      next_running += most_running(member);
    }
    stream_.upload_async(members_, members);
    stream_.upload_async(jobs_, ensemble.jobs);
    stream_.upload_async(decisions_, std::vector<Decision>(members.size()));
    shown_.resize(members.size() * kShownJobs);
    stream_.zero_async(shown_.view());
    fetch();
  }

  std::span<const Decision> decisions() const override { return host_decisions_.view(); }
  std::span<const ShownJob> shown() const override {
    if (!has_host_shown_) stream_.download(host_shown_, shown_.view());
    has_host_shown_ = true;
    return host_shown_.view();
  }
  const ShownJob* shown_on_device() const override { return shown_.data(); }

 private:
  void make_moves(std::span<const Move> moves) override {
    stream_.upload_async(moves_, moves);
    launch_async(stream_, block_per_task(moves.size(), kWarpThreads), move_members,
                 {jobs_.data(), nullptr, nullptr, nullptr}, members_.view(), moves_.data(),
                 decisions_.data(), shown_.data());
    fetch();
  }

  void fetch() {
    stream_.download(host_decisions_, decisions_.view());
    has_host_shown_ = false;
  }

  mutable Stream stream_;
  Buffer<EnsembleJob> jobs_;
  Buffer<StoppedMember> members_;
  Buffer<easy::Line> lines_;
  Buffer<easy::RunningJob> running_;
  Buffer<Move> moves_;
  Buffer<Decision> decisions_;
  Buffer<ShownJob> shown_;
  PinnedBuffer<Decision> host_decisions_;
  mutable PinnedBuffer<ShownJob> host_shown_;
  mutable bool has_host_shown_ = false;
};

}  // namespace

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& ensemble) {
  return std::make_unique<SteeredOnWarps>(ensemble);
}

}  // namespace fairwarp::cuda
