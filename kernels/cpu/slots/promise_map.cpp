// The promise map as the gaps between promises, in the order in which they begin. A node returns
// where one of its gaps begins, and is unpromised over an interval if one of them covers it.

#include <algorithm>
#include <bit>
#include <cassert>
#include <functional>
#include <tuple>
#include <vector>

#include "kernels/cpu/backend.hpp"

namespace fairwarp::cpu {
namespace {

class PromiseGaps final : public PromiseMap {
 public:
  explicit PromiseGaps(std::uint32_t nodes) : scratch_(NodeSet::none(nodes)) {}

  void reset(Interval window) override {
    window_ = window;
    gaps_.clear();
    for (std::uint32_t word = 0; word < scratch_.words().size(); ++word) {
      gaps_.push_back({~std::uint64_t{0}, word, 0, kOpen});
    }
  }

  /// Each node has one gap that covers the interval, and keeps the parts of it on either side.
  Handovers promise(const NodeSet& nodes, Interval during) override {
    const Offset begin = offset(during.begin);
    const Offset end = offset(during.end);
    const std::span<const std::uint64_t> words = nodes.words();
    Handovers handovers;
    added_.clear();
    auto gap = first_after(begin);
    auto first_empty = gaps_.end();
    for (std::uint32_t missing = nodes.count(); missing > 0;) {
      assert(gap != gaps_.begin());
      --gap;
      const std::uint64_t taken = gap->nodes & words[gap->word] & all_if(gap->until >= end);
      if (taken == 0) continue;
      const auto count = static_cast<std::uint32_t>(std::popcount(taken));
      missing -= count;
      handovers.at_begin += gap->from == begin && begin > 0 ? count : 0;
      handovers.at_end += gap->until == end ? count : 0;
      if (gap->until > end) added_.push_back({taken, gap->word, end, gap->until});
      if (gap->from < begin && gap->nodes == taken) {
        gap->until = begin;
        continue;
      }
      if (gap->from < begin) added_.push_back({taken, gap->word, gap->from, begin});
      gap->nodes &= ~taken;
      if (gap->nodes == 0) first_empty = gap;
    }
    gaps_.erase(std::remove_if(first_empty, gaps_.end(),
                               [](const WordGap& each) { return each.nodes == 0; }),
                gaps_.end());
    merge_added();
    return handovers;
  }

  void erase_promised(Interval during, NodeSet& nodes) override {
    const Offset end = offset(during.end);
    scratch_.clear();
    // Few gaps cover the interval. To list those first spares a store for each of the others, on
    // which the next would have to wait.
    const std::span<const WordGap> begun(gaps_.begin(), first_after(offset(during.begin)));
    if (covering_.size() < begun.size()) covering_.resize(2 * begun.size());
    const WordGap** last = covering_.data();
    for (const WordGap& gap : begun) {
      *last = &gap;
      last += ((gap.until >= end) & (gap.among(nodes) != 0)) ? 1 : 0;
    }
    for (const WordGap* const gap : std::span(covering_.data(), last))
      scratch_.words()[gap->word] |= gap->nodes;
    nodes &= scratch_;
  }

  Instant first_promise(const NodeSet& nodes) override {
    Offset first = kOpen;
    std::uint32_t free_at_first = 0;
    for (const WordGap& gap : std::span(gaps_.begin(), first_after(0))) {
      const std::uint64_t shared = gap.among(nodes);
      free_at_first += std::popcount(shared);
      if (shared != 0) first = std::min(first, gap.until);
    }
    if (free_at_first < nodes.count()) return window_.begin;
    return first == kOpen ? kNever : instant(first);
  }

  Instant next_return(const NodeSet& nodes, Instant time) override {
    const auto found = std::find_if(first_after(offset(time)), gaps_.end(),
                                    [&](const WordGap& gap) { return gap.among(nodes) != 0; });
    return found == gaps_.end() ? kNever : instant(found->from);
  }

  void list_returns(const NodeSet& nodes, Instant time, Instant end,
                    std::vector<Instant>& times) override {
    times.clear();
    const Offset stop = offset(end);
    Offset last = offset(time);
    for (auto gap = first_after(last); gap != gaps_.end() && gap->from < stop; ++gap) {
      if (gap->from != last && gap->among(nodes) != 0) times.push_back(instant(last = gap->from));
    }
  }

  void probe(std::span<const StartRequest> requests, std::span<Instant> starts) override {
    std::ranges::transform(requests, starts.begin(), [&](const StartRequest& request) {
      // The nodes that are ready soonest mostly decide, so it looks ahead in widening rounds.
      const Offset window_end = offset(window_.end);
      Offset end = offset(request.not_before);
      for (Offset width = request.nodes == 1 ? window_end : kFirstRound; end < window_end;
           width *= 8) {
        end += std::min(width, window_end - end);
        if (const Offset start = first_start(request, end); start != kOpen) return instant(start);
      }
      return kNever;
    });
  }

 private:
  /// Seconds into the window.
  using Offset = std::uint32_t;
  /// The end of a gap that no promise follows.
  static constexpr Offset kOpen = 0xffffffff;

  /// How far a probe for several nodes looks at first.
  static constexpr Offset kFirstRound = 512;
  /// How many of the newest gaps that begin with it a new gap is compared with. One that is not
  /// joined costs only time.
  static constexpr int kTwinsSought = 8;

  /// Some of the nodes of one word of a NodeSet, which are unpromised over just [from, until).
  struct WordGap {
    std::uint64_t nodes;
    std::uint32_t word;
    Offset from;
    Offset until;

    std::uint64_t among(const NodeSet& set) const { return nodes & set.words()[word]; }
  };

  /// So many nodes would serve a request at any start from `first` to `last`.
  struct Opening {
    Offset first;
    Offset last;
    std::uint32_t nodes;
  };

  static std::uint64_t all_if(bool condition) { return condition ? ~std::uint64_t{0} : 0; }

  /// No promise is 2^30 s off, so all later times are alike.
  Offset offset(Instant time) const {
    return static_cast<Offset>(std::min<std::int64_t>((time - window_.begin).count(), 1 << 30));
  }
  Instant instant(Offset time) const { return window_.begin + Duration{time}; }
  std::vector<WordGap>::iterator first_after(Offset time) {
    return std::ranges::upper_bound(gaps_, time, {}, &WordGap::from);
  }

  /// Moves `added_` into `gaps_`, from the back. Gaps that differ only in their nodes are joined.
  void merge_added() {
    const auto key = [](const WordGap& gap) { return std::tuple(gap.from, gap.word, gap.until); };
    std::ranges::sort(added_, std::greater{}, key);
    const auto twin_in_map = [&](const WordGap& gap) -> WordGap* {
      auto other = first_after(gap.from);
      for (int tries = 0; tries < kTwinsSought && other != gaps_.begin(); ++tries) {
        if (key(*--other) == key(gap)) return &*other;
        if (other->from != gap.from) break;
      }
      return nullptr;
    };
    std::size_t kept = 0;
    for (const WordGap gap : added_) {
      const bool is_like_last = kept > 0 && key(added_[kept - 1]) == key(gap);
      if (WordGap* const twin = is_like_last ? &added_[kept - 1] : twin_in_map(gap)) {
        twin->nodes |= gap.nodes;
      } else {
        added_[kept++] = gap;
      }
    }
    gaps_.resize(gaps_.size() + kept);
    auto filled = gaps_.end();
    auto rest = filled - static_cast<std::ptrdiff_t>(kept);
    for (const WordGap& gap : std::span(added_).first(kept)) {
      const auto place =
          std::ranges::upper_bound(gaps_.begin(), rest, gap.from, {}, &WordGap::from);
      filled = std::copy_backward(place, rest, filled);
      *--filled = gap;
      rest = place;
    }
  }

  /// Sweeps through the request's openings before `end`, in the order in which they begin, until
  /// enough are open at once. Nodes that become ready only inside their gap wait in `delayed_` for
  /// their turn.
  Offset first_start(const StartRequest& request, Offset end) {
    const Offset not_before = offset(request.not_before);
    const Offset length = offset(window_.begin + request.duration);
    wanted_ = request.nodes;
    open_nodes_ = 0;
    open_.clear();
    delayed_.clear();
    too_late_ = end;
    for (const WordGap& gap : gaps_) {
      const Offset first = std::max(gap.from, not_before);
      if (first >= too_late_) break;
      const std::uint64_t nodes =
          gap.among(*request.eligible) & all_if(gap.until >= first + length);
      if (nodes == 0) continue;
      if (const Offset start = open_delayed(first); start != kOpen) return start;
      const Offset last = gap.until - length;
      const std::uint32_t ready =
          delay_unready(request.ready.subspan(gap.word * NodeSet::kWordBits, NodeSet::kWordBits),
                        nodes, first, last);
      if (ready > 0 && open({first, last, ready})) return first;
    }
    return open_delayed(kOpen);
  }

  /// Returns how many of a word's nodes are ready at `first`, and delays those that are by `last`.
  std::uint32_t delay_unready(std::span<const ReadyTime> ready, std::uint64_t nodes, Offset first,
                              Offset last) {
    const ReadyTime at_first = ready_time(instant(first));
    ReadyTime latest = ready_time(instant(std::min(last, too_late_ - 1)));
    std::uint32_t count = 0;
    if ((nodes & (nodes - 1)) != 0) {
      if (keep_ready(ready, latest, {&nodes, 1}) == 0) return 0;
      std::uint64_t at_once = nodes;
      count = keep_ready(ready, at_first, {&at_once, 1});
      nodes &= ~at_once;
    }
    while (nodes != 0) {
      // The nodes of one running job mostly stand together.
      const ReadyTime time = ready[std::countr_zero(nodes)];
      std::uint32_t alike = 0;
      for (; nodes != 0 && ready[std::countr_zero(nodes)] == time; nodes &= nodes - 1) ++alike;
      if (time > latest) continue;
      if (time <= at_first) {
        count += alike;
        continue;
      }
      delayed_.push_back({offset(at_second(time)), last, alike});
      std::ranges::push_heap(delayed_, std::greater{}, &Opening::first);
      if (alike >= wanted_) {
        too_late_ = offset(at_second(time));
        latest = time - 1;
      }
    }
    return count;
  }

  /// Opens those that begin by `time`, and returns when enough are open, or kOpen.
  Offset open_delayed(Offset time) {
    for (; !delayed_.empty() && delayed_.front().first <= time; delayed_.pop_back()) {
      if (open(delayed_.front())) return delayed_.front().first;
      std::ranges::pop_heap(delayed_, std::greater{}, &Opening::first);
    }
    return kOpen;
  }

  /// Returns whether enough nodes are now open. Openings that are over are dropped only when the
  /// count would do with them.
  bool open(Opening opening) {
    open_nodes_ += opening.nodes;
    if (opening.last < too_late_) open_.push_back(opening);
    if (open_nodes_ < wanted_) return false;
    std::erase_if(open_, [&](const Opening& each) {
      const bool is_over = each.last < opening.first;
      open_nodes_ -= is_over ? each.nodes : 0;
      return is_over;
    });
    return open_nodes_ >= wanted_;
  }

  Interval window_;
  /// By `from`. None is empty.
  std::vector<WordGap> gaps_;
  std::vector<WordGap> added_;
  std::vector<const WordGap*> covering_;
  NodeSet scratch_;

  // The sweep under way.
  std::uint32_t wanted_ = 0;
  /// An opening that begins at this time or later cannot improve the answer.
  Offset too_late_ = 0;
  /// A heap, with the soonest on top.
  std::vector<Opening> delayed_;
  /// Those that have begun and may be over before the sweep is.
  std::vector<Opening> open_;
  std::uint64_t open_nodes_ = 0;
};

}  // namespace

std::unique_ptr<PromiseMap> make_promise_map(std::uint32_t nodes) {
  return std::make_unique<PromiseGaps>(nodes);
}

}  // namespace fairwarp::cpu
