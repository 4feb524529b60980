// Each member of a steered ensemble makes its move on one core.

#include <deque>
#include <vector>

#include "kernels/core/workers.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/running_heap.hpp"
#include "kernels/easy/core.hpp"
#include "kernels/easy/steering.hpp"

namespace fairwarp::cpu {
namespace {

/// A move takes less than a microsecond, so a task has many.
constexpr std::size_t kMovesPerTask = 128;

class SteeredOnCores final : public SteeredEnsemble {
 public:
  SteeredOnCores(const Ensemble& ensemble, unsigned threads)
      : SteeredEnsemble(ensemble),
        workers_(threads),
        decisions_(ensemble.members.size()),
        shown_(ensemble.members.size() * kShownJobs) {
    for (const Member& member : ensemble.members) members_.emplace_back().state.member = member;
  }

  std::span<const Decision> decisions() const override { return decisions_; }
  std::span<const ShownJob> shown() const override { return shown_; }

 private:
  struct StoppedMember {
    easy::SteeredState state{};
    easy::Core core{0};
    RunningHeap running;
  };

  void make_moves(std::span<const Move> moves) override {
    const easy::EnsembleView view{ensemble().jobs.data()};
    workers_.run((moves.size() + kMovesPerTask - 1) / kMovesPerTask, [&](std::size_t task) {
      const std::size_t end = std::min(moves.size(), (task + 1) * kMovesPerTask);
      for (std::size_t place = task * kMovesPerTask; place < end; ++place) {
        auto& [state, core, running] = members_[place];
        if (moves[place].choice == Move::kRestart) running = {};
        decisions_[place] = easy::make_move(core, running, view, state, moves[place],
                                            decisions_[place].waiting, &shown_[place * kShownJobs]);
      }
    });
  }

  Workers workers_;
  std::deque<StoppedMember> members_;
  std::vector<Decision> decisions_;
  std::vector<ShownJob> shown_;
};

}  // namespace

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& ensemble, unsigned threads) {
  return std::make_unique<SteeredOnCores>(ensemble, threads);
}

}  // namespace fairwarp::cpu
