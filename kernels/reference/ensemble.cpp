#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/arithmetic/slowdown.hpp"
#include "kernels/reference/backend.hpp"

namespace fairwarp::reference {
namespace {

class PlainMember {
 public:
  PlainMember(const Ensemble& ensemble, const Member& member)
      : ensemble_(ensemble),
        member_(member),
        jobs_(std::span(ensemble.jobs).subspan(index(member.first), member.jobs)) {
    if (member.order.has_fairshare)
      fairshare_.emplace(ensemble.fairshare_rules[member.rules], make_priority_passes());
  }

  /// Runs as a member of a SteeredEnsemble, until it needs one choice more than these.
  Decision steer(std::span<const std::uint32_t> choices, std::span<ShownJob> shown) {
    choices_ = choices;
    std::ranges::fill(shown, ShownJob{});
    try {
      std::vector<ScheduledJob> schedule;
      return {.figures = run(schedule)};
    } catch (const OutOfChoices&) {
      for (std::size_t row = 0; row < std::min(shown.size(), queue_.size()); ++row) {
        const EnsembleJob& job = jobs_[queue_[row]];
        shown[row] = {static_cast<float>((now_ - job.submit).count()),
                      static_cast<float>(job.limit.count()), static_cast<float>(job.nodes),
                      fits(queue_[row]) ? 1.0F : 0.0F};
      }
      return {now_, static_cast<std::uint32_t>(queue_.size()), free_at(now_)};
    }
  }

  MemberFigures run(std::vector<ScheduledJob>& schedule) {
    for (std::uint32_t next = 0; next < jobs_.size() || !running_.empty();) {
      now_ = next < jobs_.size() ? jobs_[next].arrival : kNever;
      for (const Run& run : running_) now_ = std::min(now_, run.end);
      for (; next < jobs_.size() && jobs_[next].arrival == now_; ++next) {
        if (jobs_[next].nodes > member_.nodes) continue;
        queue_.push_back(next);
        if (!sort_queue()) return {};
        if (jobs_[next].nodes <= free_at(now_)) pass();
      }
      while (end_one()) {
        if (!sort_queue()) return {};
        pass();
      }
    }
    schedule = std::move(schedule_);
    return figures_;
  }

 private:
  struct Run {
    std::uint32_t job;
    Instant start, end;
  };

  struct OutOfChoices : std::exception {};

  double value_of(std::uint32_t job) {
    std::vector<double> columns(member_.order.columns);
    for (std::uint32_t k = 0; k < member_.order.inputs; ++k) {
      columns[k] = ensemble_.input_values[ensemble_.input_begins[member_.first_input + k] + job];
    }
    if (fairshare_) columns[kFairshareColumn] = fairshare_->factors(now_)[index(jobs_[job].owner)];
    const auto program =
        std::span(ensemble_.programs).subspan(member_.first_instruction, member_.instructions);
    return run_order<1>(program, now_, columns.data(), 1).front();
  }

  /// Returns whether all values are finite.
  bool sort_queue() {
    if (choices_) return true;
    std::vector<std::pair<double, std::uint32_t>> ranked;
    for (const std::uint32_t job : queue_) {
      if (!std::isfinite(ranked.emplace_back(-value_of(job), job).first)) return false;
    }
    std::ranges::sort(ranked);
    std::ranges::transform(ranked, queue_.begin(), [](const auto& each) { return each.second; });
    return true;
  }

  Instant expiry_of(const Run& run) const { return run.start + jobs_[run.job].limit; }

  /// If every running job goes on to its limit.
  std::uint32_t free_at(Instant time) const {
    std::uint32_t free = member_.nodes;
    for (const Run& run : running_) free -= expiry_of(run) > time ? jobs_[run.job].nodes : 0;
    return free;
  }

  bool fits(std::uint32_t job) const { return jobs_[job].nodes <= free_at(now_); }

  /// Under steering, the job that the caller chooses goes to the front.
  std::uint32_t head() {
    const bool is_choice =
        !has_chosen_head_ && queue_.size() > 1 &&
        std::ranges::any_of(queue_, [&](std::uint32_t job) { return fits(job); });
    if (choices_ && is_choice) {
      if (choices_->empty()) throw OutOfChoices();
      const auto chosen = queue_.begin() + choices_->front();
      std::rotate(queue_.begin(), chosen, chosen + 1);
      choices_ = choices_->subspan(1);
      has_chosen_head_ = true;
    }
    return queue_.front();
  }

  void pass() {
    for (; !queue_.empty() && fits(head()); has_chosen_head_ = false) start(0);
    if (queue_.empty() || !member_.backfills) return;
    const std::uint32_t head_nodes = jobs_[queue_.front()].nodes;
    Instant shadow = kNever;
    for (const Run& run : running_) {
      if (free_at(expiry_of(run)) >= head_nodes) shadow = std::min(shadow, expiry_of(run));
    }
    for (std::size_t place = 1; place < queue_.size();) {
      const EnsembleJob& job = jobs_[queue_[place]];
      const bool spares_head =
          now_ + job.limit <= shadow || head_nodes + job.nodes <= free_at(shadow);
      if (job.nodes <= free_at(now_) && spares_head) {
        start(place);
      } else {
        ++place;
      }
    }
  }

  void start(std::size_t place) {
    const std::uint32_t id = queue_[place];
    queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
    const Instant end = std::min(now_ + Duration{jobs_[id].run_s}, jobs_[id].cancel);
    running_.push_back({id, now_, std::max(end, now_ + Duration{1})});
    schedule_.push_back({now_, id});
    if (fairshare_) fairshare_->add_nodes(jobs_[id].owner, jobs_[id].nodes, now_);
  }

  /// Returns whether a job ends now.
  bool end_one() {
    const auto run = std::ranges::find(running_, now_, &Run::end);
    if (run == running_.end()) return false;
    ++figures_.jobs;
    figures_.node_seconds +=
        jobs_[run->job].nodes * static_cast<std::uint64_t>((now_ - run->start).count());
    figures_.last_end = now_;
    if (!jobs_[run->job].was_running || run->start != jobs_[run->job].arrival) {
      ++figures_.measured_jobs;
      const Duration wait = run->start - jobs_[run->job].submit;
      figures_.total_wait += wait;
      figures_.longest_wait = std::max(figures_.longest_wait, wait);
      figures_.total_slowdown += bounded_slowdown(wait, run->end - run->start);
    }
    if (fairshare_)
      fairshare_->add_nodes(jobs_[run->job].owner, -std::int64_t{jobs_[run->job].nodes}, now_);
    running_.erase(run);
    return true;
  }

  const Ensemble& ensemble_;
  const Member& member_;
  std::span<const EnsembleJob> jobs_;
  Instant now_;
  std::vector<std::uint32_t> queue_;
  /// In the order in which they started.
  std::vector<Run> running_;
  std::vector<ScheduledJob> schedule_;
  MemberFigures figures_{.is_valid = 1};
  std::optional<PeriodicFairshare> fairshare_;
  /// Under steering, those that are left.
  std::optional<std::span<const std::uint32_t>> choices_;
  bool has_chosen_head_ = false;
};

/// After each move a member runs from its beginning, with all the choices so far.
class PlainSteered final : public SteeredEnsemble {
 public:
  explicit PlainSteered(const Ensemble& ensemble)
      : SteeredEnsemble(ensemble),
        members_(ensemble.members),
        choices_(members_.size()),
        decisions_(members_.size()),
        shown_(members_.size() * kShownJobs) {}

  std::span<const Decision> decisions() const override { return decisions_; }
  std::span<const ShownJob> shown() const override { return shown_; }

 private:
  void make_moves(std::span<const Move> moves) override {
    for (std::size_t place = 0; place < moves.size(); ++place) {
      if (moves[place].choice == Move::kRestart) {
        members_[place].first = moves[place].first;
        choices_[place].clear();
      } else {
        choices_[place].push_back(moves[place].choice);
      }
      decisions_[place] =
          PlainMember(ensemble(), members_[place])
              .steer(choices_[place], std::span(shown_).subspan(place * kShownJobs, kShownJobs));
    }
  }

  std::vector<Member> members_;
  std::vector<std::vector<std::uint32_t>> choices_;
  std::vector<Decision> decisions_;
  std::vector<ShownJob> shown_;
};

}  // namespace

std::unique_ptr<SteeredEnsemble> make_steered_ensemble(const Ensemble& ensemble) {
  return std::make_unique<PlainSteered>(ensemble);
}

void run_ensemble(const Ensemble& ensemble, EnsembleResults& results) {
  for (std::size_t place = 0; place < ensemble.members.size(); ++place) {
    std::vector<ScheduledJob> schedule;
    results.figures[place] = PlainMember(ensemble, ensemble.members[place]).run(schedule);
    if (ensemble.keeps_schedules) {
      std::ranges::copy(schedule, results.room_for_schedule(place).begin());
    }
  }
}

}  // namespace fairwarp::reference
