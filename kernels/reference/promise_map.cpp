// The promise map as a list of promises.

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "kernels/reference/backend.hpp"

namespace fairwarp::reference {
namespace {

class PromiseList final : public PromiseMap {
 public:
  void reset(Interval window) override {
    window_ = window;
    promises_.clear();
    returning_.clear();
  }

  Handovers promise(const NodeSet& nodes, Interval during) override {
    NodeSet scratch = NodeSet::of(nodes.cluster_nodes(), returning_[during.begin]);
    const std::uint32_t at_begin = scratch.count_in(nodes);
    scratch -= nodes;
    scratch.list_runs(returning_[during.begin]);

    scratch = nodes;
    erase_promised({during.end, during.end + Duration{1}}, scratch);
    const std::uint32_t at_end = nodes.count() - scratch.count();
    scratch.insert(returning_[during.end]);
    scratch.list_runs(returning_[during.end]);

    promises_.push_back({during, {}});
    nodes.list_runs(promises_.back().nodes);
    return {at_begin, at_end};
  }

  void erase_promised(Interval during, NodeSet& nodes) override {
    for (const auto& [other, promised] : promises_) {
      if (other.begin < during.end && other.end > during.begin) nodes.erase(promised);
    }
  }

  Instant first_promise(const NodeSet& nodes) override {
    Instant first = kNever;
    for (const auto& [during, promised] : promises_) {
      if (nodes.count_in(promised) > 0) first = std::min(first, during.begin);
    }
    return first;
  }

  Instant next_return(const NodeSet& nodes, Instant time) override {
    const auto found = std::find_if(returning_.upper_bound(time), returning_.end(),
                                    [&](const auto& at) { return nodes.count_in(at.second) > 0; });
    return found == returning_.end() ? kNever : found->first;
  }

  void list_returns(const NodeSet& nodes, Instant time, Instant end,
                    std::vector<Instant>& times) override {
    times.clear();
    while ((time = next_return(nodes, time)) < end) times.push_back(time);
  }

  void probe(std::span<const StartRequest> requests, std::span<Instant> starts) override {
    std::ranges::transform(requests, starts.begin(),
                           [&](const StartRequest& request) { return first_start(request); });
  }

 private:
  struct Promise {
    Interval during;
    NodeList nodes;
  };

  /// Tries every time at which a node becomes ready or a promise ends.
  Instant first_start(const StartRequest& request) {
    std::set<Instant> times{request.not_before};
    for (const ReadyTime ready : request.ready) times.insert(at_second(ready));
    for (const Promise& promise : promises_) times.insert(promise.during.end);
    for (const Instant time : times) {
      if (time < request.not_before || time >= window_.end) continue;
      NodeSet nodes = *request.eligible;
      erase_promised({time, time + request.duration}, nodes);
      std::uint32_t count = 0;
      nodes.for_each(
          [&](NodeId node) { count += request.ready[index(node)] <= ready_time(time) ? 1 : 0; });
      if (count >= request.nodes) return time;
    }
    return kNever;
  }

  Interval window_;
  std::vector<Promise> promises_;
  /// The nodes that return at each time.
  std::map<Instant, NodeList> returning_;
};

}  // namespace

std::unique_ptr<PromiseMap> make_promise_map() {
  return std::make_unique<PromiseList>();
}

}  // namespace fairwarp::reference
