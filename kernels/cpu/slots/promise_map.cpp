// The promise map as the gaps between promises, in the order in which they begin. A node returns
// where one of its gaps begins, and is unpromised over an interval if one of them covers it.

#include <algorithm>
#include <bit>
#include <cassert>
#include <functional>
#include <tuple>
#include <vector>

#include "kernels/core/search.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/slots/interval_filter.hpp"
#include "kernels/cpu/slots/slot_tuning.hpp"

namespace fairwarp::cpu {
namespace {

class PromiseGaps final : public PromiseMap {
 public:
  explicit PromiseGaps(std::uint32_t nodes) : scratch_(NodeSet::none(nodes)) {}

  void reset(Interval window) override {
    window_ = window;
    const std::size_t words = scratch_.words().size();
    for_each_column([&](auto& column) { column.resize(words); });
    for (std::uint32_t word = 0; word < words; ++word)
      put(word, {{~std::uint64_t{0}, word}, 0, kOpen});
  }

  /// Each node has one gap that covers the interval, and keeps the parts of it on either side.
  Handovers promise(const NodeSet& nodes, Interval during) override {
    const Offset begin = offset(during.begin);
    const Offset end = offset(during.end);
    Handovers handovers;
    added_.clear();
    emptied_.clear();
    std::size_t place = first_after(begin);
    for (std::uint32_t missing = nodes.count(); missing > 0;) {
      assert(place > 0);
      WordNodes& gap = gaps_[--place];
      const Offset until = untils_[place];
      const std::uint64_t taken = gap.among(nodes) & all_if(until >= end);
      if (taken == 0) continue;
      const Offset from = froms_[place];
      const auto count = static_cast<std::uint32_t>(std::popcount(taken));
      missing -= count;
      handovers.at_begin += from == begin && begin > 0 ? count : 0;
      handovers.at_end += until == end ? count : 0;
      if (until > end) added_.push_back({{taken, gap.word}, end, until});
      if (from < begin && gap.nodes == taken) {
        untils_[place] = begin;
        continue;
      }
      if (from < begin) added_.push_back({{taken, gap.word}, from, begin});
      gap.nodes &= ~taken;
      if (gap.nodes == 0) emptied_.push_back(place);
    }
    erase_emptied();
    merge_added();
    return handovers;
  }

  void erase_promised(Interval during, NodeSet& nodes) override {
    const Offset begin = offset(during.begin);
    scratch_.clear();
    const std::span<std::uint64_t> words = scratch_.words();
    for (const std::uint32_t place :
         lasting(0, first_after(begin), begin, offset(during.end) - begin))
      words[gaps_[place].word] |= gaps_[place].nodes;
    nodes &= scratch_;
  }

  Instant first_promise(const NodeSet& nodes) override {
    Offset first = kOpen;
    std::uint32_t free_at_first = 0;
    for (std::size_t place = first_after(0); place-- > 0;) {
      const std::uint64_t shared = gaps_[place].among(nodes);
      free_at_first += std::popcount(shared);
      if (shared != 0) first = std::min(first, untils_[place]);
    }
    if (free_at_first < nodes.count()) return window_.begin;
    return first == kOpen ? kNever : instant(first);
  }

  Instant next_return(const NodeSet& nodes, Instant time) override {
    for (std::size_t place = first_after(offset(time)); place < gaps_.size(); ++place) {
      if (gaps_[place].among(nodes) != 0) return instant(froms_[place]);
    }
    return kNever;
  }

  void list_returns(const NodeSet& nodes, Instant time, Instant end,
                    std::vector<Instant>& times) override {
    times.clear();
    const Offset stop = offset(end);
    Offset last = offset(time);
    for (std::size_t place = first_after(last); place < gaps_.size() && froms_[place] < stop;
         ++place) {
      if (froms_[place] != last && gaps_[place].among(nodes) != 0)
        times.push_back(instant(last = froms_[place]));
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

  /// Some of the nodes of one word of a NodeSet.
  struct WordNodes {
    std::uint64_t nodes;
    std::uint32_t word;

    std::uint64_t among(const NodeSet& set) const { return nodes & set.words()[word]; }
  };

  /// They are unpromised over just [from, until).
  struct WordGap {
    WordNodes part;
    Offset from;
    Offset until;

    auto key() const { return std::tuple(from, part.word, until); }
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
  std::size_t first_after(Offset time) const { return count_up_to(std::span(froms_), time); }

  template <class Visit>
  void for_each_column(Visit visit) {
    visit(gaps_);
    visit(froms_);
    visit(untils_);
  }
  void put(std::size_t place, const WordGap& gap) {
    gaps_[place] = gap.part;
    froms_[place] = gap.from;
    untils_[place] = gap.until;
  }

  /// Of the gaps from `first` up to `end`, those that have `length` left from `not_before` on.
  /// Their places count from `first`, and are valid until the next call.
  std::span<const std::uint32_t> lasting(std::size_t first, std::size_t end, Offset not_before,
                                         Offset length) {
    const std::size_t count = end - first;
    if (lasting_.size() < count) lasting_.resize(2 * count);
    return {lasting_.data(), find_lasting(std::span(froms_).subspan(first, count),
                                          std::span(untils_).subspan(first, count), not_before,
                                          length, lasting_.data())};
  }

  void erase_emptied() {
    if (emptied_.empty()) return;
    for_each_column([&](auto& column) {
      auto* kept = &column[emptied_.back()];
      for (std::size_t i = emptied_.size(); i-- > 0;) {
        kept = std::copy(column.data() + emptied_[i] + 1,
                         column.data() + (i == 0 ? column.size() : emptied_[i - 1]), kept);
      }
      column.resize(column.size() - emptied_.size());
    });
  }

  /// A gap in the map that differs from this one only in its nodes, or null.
  WordNodes* twin_of(const WordGap& gap) {
    std::size_t place = first_after(gap.from);
    for (int tries = 0; tries < kTwinsSought && place > 0; ++tries) {
      if (froms_[--place] != gap.from) break;
      if (gaps_[place].word == gap.part.word && untils_[place] == gap.until) return &gaps_[place];
    }
    return nullptr;
  }

  /// Moves `added_` into the map, from the back. Gaps that differ only in their nodes are joined.
  void merge_added() {
    std::ranges::sort(added_, std::greater{}, &WordGap::key);
    std::size_t kept = 0;
    for (const WordGap gap : added_) {
      const bool is_like_last = kept > 0 && added_[kept - 1].key() == gap.key();
      if (WordNodes* const twin = is_like_last ? &added_[kept - 1].part : twin_of(gap)) {
        twin->nodes |= gap.part.nodes;
      } else {
        added_[kept++] = gap;
      }
    }
    std::size_t rest = gaps_.size();
    for_each_column([&](auto& column) { column.resize(rest + kept); });
    for (const WordGap& gap : std::span(added_).first(kept)) {
      const std::size_t place = count_up_to(std::span(froms_).first(rest), gap.from);
      for_each_column([&](auto& column) {
        std::copy_backward(column.data() + place, column.data() + rest,
                           column.data() + rest + kept);
      });
      put(place + --kept, gap);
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
    for (std::size_t base = 0; base < gaps_.size() && froms_[base] < too_late_;
         base += tuning::kGapsPerFilter) {
      for (const std::size_t found : lasting(
               base, std::min(base + tuning::kGapsPerFilter, gaps_.size()), not_before, length)) {
        const WordNodes& gap = gaps_[base + found];
        const std::uint64_t nodes = gap.among(*request.eligible);
        if (nodes == 0) continue;
        const Offset first = std::max(froms_[base + found], not_before);
        if (first >= too_late_) return open_delayed(kOpen);
        if (const Offset start = open_delayed(first); start != kOpen) return start;
        const Offset last = untils_[base + found] - length;
        const std::uint32_t ready =
            delay_unready(request.ready.subspan(gap.word * NodeSet::kWordBits, NodeSet::kWordBits),
                          nodes, first, last);
        if (ready > 0 && open({first, last, ready})) return first;
      }
    }
    return open_delayed(kOpen);
  }

  /// Returns how many of a word's nodes are ready at `first`, and delays those that are by `last`.
  std::uint32_t delay_unready(std::span<const ReadyTime> ready, std::uint64_t nodes, Offset first,
                              Offset last) {
    const ReadyTime at_first = ready_time(instant(first));
    ReadyTime latest = ready_time(instant(std::min(last, too_late_ - 1)));
    std::uint32_t count = 0;
    if ((nodes & (nodes - 1)) != 0 && wanted_ == 1) {
      // Only the soonest can matter.
      const ReadyTime time = soonest_ready(ready, {&nodes, 1});
      if (time <= at_first) return 1;
      if (time <= latest) delay(time, last, 1);
      return 0;
    }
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
      delay(time, last, alike);
      if (alike >= wanted_) latest = time - 1;
    }
    return count;
  }

  void delay(ReadyTime time, Offset last, std::uint32_t nodes) {
    delayed_.push_back({offset(at_second(time)), last, nodes});
    std::ranges::push_heap(delayed_, std::greater{}, &Opening::first);
    if (nodes >= wanted_) too_late_ = offset(at_second(time));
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
  // The columns of the gaps, by `from`. None is empty.
  std::vector<WordNodes> gaps_;
  std::vector<Offset> froms_;
  std::vector<Offset> untils_;

  std::vector<WordGap> added_;
  /// Places, in descending order.
  std::vector<std::size_t> emptied_;
  std::vector<std::uint32_t> lasting_;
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
