#include "scheduler/classic/conservative_nodes.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace fairwarp::classic {
namespace {

struct NodeBooking {
  JobId job{};
  Interval during;
  NodeList nodes;
  /// The Vacancies::count() when it was last known to be the job's best.
  std::uint64_t checked = 0;
};

/// Follows the time that jobs give up, to prove that planning a job again would change nothing.
///
/// A reservation was the job's best when it was made, so some other job held one of its nodes up
/// to its start. While that one stays, the job cannot slide to an earlier time on its own nodes.
/// Any other change needs a node that is free for the job's whole limit, beginning no later.
class Vacancies {
 public:
  explicit Vacancies(SlotSearch& search) : search_(search) {}

  std::uint64_t count() const { return count_; }

  /// Notes that `nodes` are no longer held up to `end`.
  void add(const NodeList& nodes, Instant end) {
    ++count_;
    first_holes_.clear();
    for_each_cell(nodes, end, [&](std::uint64_t& last) { last = count_; });
  }

  bool may_change(const NodeBooking& held) {
    if (held.checked == count_) return false;
    const auto [begin, end] = held.during;
    if (has_hole(end - begin, begin)) return true;
    bool may_slide = false;
    for_each_cell(held.nodes, begin, [&](std::uint64_t last) { may_slide |= last > held.checked; });
    return may_slide;
  }

 private:
  static constexpr std::uint32_t kNodesPerCell = 32;
  static constexpr std::size_t kCells = 8192;

  /// No node is free for `length` from a time before `start`.
  struct FirstHole {
    Duration length;
    Instant start;
  };

  /// Whether a node may be free for `length` from a time up to `latest`.
  bool has_hole(Duration length, Instant latest) {
    for (const FirstHole& hole : first_holes_) {
      if (hole.length <= length && hole.start > latest) return false;
      if (hole.length >= length && hole.start <= latest) return true;
    }
    const SlotRequest request{.duration = length};
    Instant start;
    search_.probe({&request, 1}, {&start, 1});
    first_holes_.push_back({length, start});
    return start <= latest;
  }

  /// Cells are shared by hashing, which can only make a job seem able to slide.
  template <class Visit>
  void for_each_cell(const NodeList& nodes, Instant end, Visit visit) {
    const std::uint64_t base =
        static_cast<std::uint64_t>(epoch_seconds(end)) * 0x9e3779b97f4a7c15 >> 32;
    for (const NodeRun run : nodes) {
      const std::uint32_t last = (run.end_index() - 1) / kNodesPerCell;
      for (std::uint32_t group = run.begin_index() / kNodesPerCell; group <= last; ++group) {
        visit(last_vacated_[(base + group) % kCells]);
      }
    }
  }

  SlotSearch& search_;
  std::uint64_t count_ = 0;
  /// By end and group of nodes, the count at which they were last given up.
  std::array<std::uint64_t, kCells> last_vacated_{};
  /// Found since the last vacancy.
  std::vector<FirstHole> first_holes_;
};

class ConservativeNodes final : public Policy {
 public:
  explicit ConservativeNodes(const PolicyInputs& inputs)
      : jobs_(inputs.workload.jobs),
        backend_(slot_backend(inputs.execution, inputs.workload.site.nodes.size(), 0)),
        search_(make_slot_search(inputs.execution, inputs.workload.site.nodes.size(), 0)),
        vacancies_(*search_) {
    search_->reset({Instant{}, kNever}, {});
    for (const Outage& outage : inputs.workload.outages)
      search_->reserve(outage.nodes, outage.during);
  }

  void step(const Events& events, std::vector<Start>& starts) override {
    search_->advance(events.now);
    for (const Run& run : events.ended) end(run);
    if (!events.ended.empty()) {
      for (NodeBooking& held : queue_) {
        if (backend_ == Backend::kReference || vacancies_.may_change(held)) replan(held);
        held.checked = vacancies_.count();
      }
    }
    for (const JobId job : events.submitted) {
      const Interval during = plan(job);
      queue_.push_back({job, during, plan_.runs, vacancies_.count()});
    }
    start_due(events.now, starts);
  }

  /// It keeps nothing for a job until that is submitted.
  void take_addition(JobId /*job*/) override {}
  Instant next_timer() const override { return next_start_; }
  Backend backend() const override { return backend_; }

 private:
  void end(const Run& run) {
    const Instant limit = run.during.begin + jobs_.time_limit[run.job];
    if (run.during.end == limit) return;
    search_->release(run.nodes, {run.during.end, limit});
    vacancies_.add(run.nodes, limit);
  }

  /// Reserves the job's slot, and leaves its nodes in `plan_`.
  Interval plan(JobId job) {
    const SlotRequest request{.nodes = jobs_.nodes[job], .duration = jobs_.time_limit[job]};
    search_->plan({&request, 1}, plan_);
    return {plan_.starts[0], plan_.starts[0] + request.duration};
  }

  void replan(NodeBooking& held) {
    search_->release(held.nodes, held.during);
    const Interval during = plan(held.job);
    if (during == held.during && plan_.runs == held.nodes) return;
    vacancies_.add(held.nodes, held.during.end);
    held.during = during;
    held.nodes = plan_.runs;
  }

  void start_due(Instant now, std::vector<Start>& starts) {
    next_start_ = kNever;
    for (NodeBooking& held : queue_) {
      if (held.during.begin == now) {
        const bool passes_another = next_start_ != kNever;
        starts.push_back(
            {.job = held.job, .nodes = std::move(held.nodes), .backfilled = passes_another});
      } else {
        next_start_ = std::min(next_start_, held.during.begin);
      }
    }
    std::erase_if(queue_, [&](const NodeBooking& held) { return held.during.begin == now; });
  }

  const JobTable& jobs_;
  Backend backend_;
  std::unique_ptr<SlotSearch> search_;
  Vacancies vacancies_;
  /// The waiting jobs, by submit order.
  std::vector<NodeBooking> queue_;
  Instant next_start_ = kNever;
  SlotPlan plan_;
};

}  // namespace

std::unique_ptr<Policy> make_conservative_nodes(const PolicyInputs& inputs) {
  return std::make_unique<ConservativeNodes>(inputs);
}

}  // namespace fairwarp::classic
