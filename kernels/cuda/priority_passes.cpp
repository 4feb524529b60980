// The steps of a period are put off until a result is asked for, and then run together. In steady
// state that is one graph launch and one wait. Changes to the queue are sent as they come.

#include <bitset>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/fair_tree.hpp"
#include "kernels/cuda/order.hpp"
#include "kernels/cuda/queue.hpp"
#include "kernels/cuda/replays.hpp"
#include "kernels/cuda/score.hpp"
#include "kernels/cuda/usage.hpp"

namespace fairwarp::cuda {
namespace {

/// In the order in which they run.
enum Step : std::size_t { kDecay, kCharge, kRank, kScore, kSteps };

/// What varies from one period to the next. Kernels read it on the device.
struct StepArguments {
  double decay_factor = 1;
  std::size_t charges = 0;
  ScoreArguments score{};
};

/// With the tree and the rules, it decides every launch of a pass.
struct PassShape {
  std::bitset<kSteps> steps;
  std::size_t padded_entries = 0;
  std::optional<DeviceOrder::Shape> order;
  /// Whether it fetches the priorities of the order's ids, and of `padded_others` more.
  bool gathers = false;
  std::size_t padded_others = 0;

  bool operator==(const PassShape&) const = default;
};

/// The host's copy of a column. Callers read it an element at a time, so it is fetched only once
/// after each change.
template <class T>
struct HostCopy {
  PinnedBuffer<T> values;
  bool is_current = false;
};

class Passes final : public PriorityPasses {
 public:
  Passes() {
    const double no_usage = 0;
    load_tree({}, {&no_usage, 1});
    reset_queue({});
  }

  void load_tree(const ShareTree& tree, std::span<const double> initial_usage) override {
    catch_up_async(kDecay);
    replays_.clear();
    host_usage_.is_current = host_fairshare_.is_current = false;
    usage_.load_async(stream_, tree, initial_usage);
    fair_tree_.load_async(stream_, tree);
    fairshare_.resize(tree.size());
    stream_.zero_async(fairshare_.view());
  }
  void update_tree(const ShareTree& tree, std::span<const AssocId> changed) override {
    if (!changed.empty()) load_tree(tree, usage_after_update(usage(), tree, changed));
  }
  void set_usage(std::span<const AssocId> ids, std::span<const double> values) override {
    if (ids.empty()) return;
    catch_up_async(kDecay);
    host_usage_.is_current = false;
    usage_.set_async(stream_, ids, values);
  }

  void reset_queue(const ScoreRules& rules) override {
    edit_queue().reset_async(stream_, rules);
    replays_.clear();
  }
  void set_rules(const ScoreRules& rules) override {
    edit_queue().set_rules_async(stream_, rules);
    replays_.clear();
  }
  void append(EntryBatch batch) override { edit_queue().append_async(stream_, batch); }
  void update(std::span<const EntryId> ids, EntryBatch batch) override {
    edit_queue().update_async(stream_, ids, batch);
  }
  void erase(std::span<const EntryId> ids) override { edit_queue().erase_async(stream_, ids); }
  void compact() override { edit_queue().compact_async(stream_); }

  void decay(double factor) override {
    put_off(kDecay, host_usage_);
    arguments_.decay_factor = factor;
  }
  void charge(std::span<const Charge> charges) override {
    if (charges.empty()) return;
    put_off(kCharge, host_usage_);
    usage_.send_async(stream_, charges);
    arguments_.charges = charges.size();
  }
  void rank_fair_tree() override { put_off(kRank, host_fairshare_); }
  void set_fairshare(std::span<const double> factors) override {
    catch_up_async(kRank);
    host_fairshare_.is_current = false;
    stream_.upload_async(fairshare_.view(), factors);
  }
  void score(Instant now, EntryId first) override {
    if (index(first) == queue_.size()) return;
    put_off(kScore, host_priorities_);
    arguments_.score = {now, index(first)};
  }

  std::span<const EntryId> order(std::size_t limit) override {
    if (queue_.size() == 0 || limit == 0) return {};
    return run_to_order(limit, {});
  }
  std::span<const RankedEntry> ranked(std::size_t limit, std::span<const EntryId> others) override {
    if (queue_.size() == 0 || (limit == 0 && others.empty())) return {};
    other_ids_.assign(others.begin(), others.end());
    other_ids_.resize(padded(others.size()));
    stream_.upload_async(device_other_ids_, other_ids_);
    const std::span<const EntryId> head =
        run_to_order(limit, {.gathers = true, .padded_others = other_ids_.size()});

    ranked_.clear();
    const auto add = [&](std::span<const EntryId> ids, const std::uint32_t* priority) {
      for (const EntryId id : ids) ranked_.push_back({id, *priority++});
    };
    add(head, host_gathered_.data() + other_ids_.size());
    add(others, host_gathered_.data());
    return ranked_;
  }

  std::span<const double> usage() override { return read(host_usage_, usage_.view()); }
  std::span<const double> fairshare() override { return read(host_fairshare_, fairshare_.view()); }
  std::span<const std::uint32_t> priorities() override {
    return read(host_priorities_, queue_.view().priority).first(queue_.size());
  }

 private:
  /// Runs the steps that were put off, if `step` or a later one is among them.
  void catch_up_async(Step step) {
    if ((put_off_ >> step).any()) run_async({});
  }

  template <class T>
  void put_off(Step step, HostCopy<T>& outdated) {
    catch_up_async(step);
    put_off_.set(step);
    outdated.is_current = false;
  }

  /// Of the steps only scoring uses the queue, so a change to it may overtake the others.
  DeviceQueue& edit_queue() {
    catch_up_async(kScore);
    host_priorities_.is_current = false;
    return queue_;
  }

  template <class T, class View>
  std::span<const T> read(HostCopy<T>& copy, View column) {
    if (!copy.is_current) {
      catch_up_async(kDecay);
      stream_.download(copy.values, column);
      copy.is_current = true;
    }
    return {copy.values.data(), column.size()};
  }

  /// Runs a pass that ends in the order, unless `limit` is 0, and waits for it.
  std::span<const EntryId> run_to_order(std::size_t limit, PassShape shape) {
    do {
      if (limit > 0) shape.order = order_.shape_for(queue_.view(), limit);
      run_async(shape);
      stream_.wait();
    } while (limit > 0 && order_.must_run_again());
    return limit > 0 ? order_.first(limit) : std::span<const EntryId>();
  }

  /// Runs the steps that were put off, and then what `shape` asks for.
  void run_async(PassShape shape) {
    shape.steps = std::exchange(put_off_, {});
    shape.padded_entries = queue_.view().flags.size();
    if (shape.steps.any()) stream_.upload_async(device_arguments_, {&arguments_, 1});
    replays_.run_async(stream_, shape, [&] { queue_launches(shape); });
  }

  void queue_launches(const PassShape& shape) {
    const StepArguments* const arguments = device_arguments_.data();
    if (shape.steps[kDecay]) usage_.decay_async(stream_, &arguments->decay_factor);
    if (shape.steps[kCharge]) usage_.charge_async(stream_, &arguments->charges);
    if (shape.steps[kRank]) fair_tree_.rank_async(stream_, usage_.view(), fairshare_.view());
    if (shape.steps[kScore]) score_async(stream_, queue_, fairshare_.view(), &arguments->score);
    if (shape.order) order_.run_async(stream_, queue_.view(), *shape.order);
    if (!shape.gathers) return;

    const auto head = shape.order ? order_.on_device(*shape.order) : std::span<const EntryId>();
    gathered_.resize(shape.padded_others + head.size());
    queue_.gather_priorities_async(stream_, device_other_ids_.view(), gathered_.view());
    queue_.gather_priorities_async(stream_, head, gathered_.view().last(head.size()));
    stream_.download_async(host_gathered_, gathered_.view());
  }

  Stream stream_;
  DeviceUsage usage_;
  FairTree fair_tree_;
  Buffer<double> fairshare_;
  DeviceQueue queue_;
  DeviceOrder order_;

  std::bitset<kSteps> put_off_;
  StepArguments arguments_;
  Buffer<StepArguments> device_arguments_;
  Replays<PassShape> replays_;

  HostCopy<double> host_usage_;
  HostCopy<double> host_fairshare_;
  HostCopy<std::uint32_t> host_priorities_;

  // For ranked(). The priorities of the padded others come first, and then those of the order.
  std::vector<EntryId> other_ids_;
  Buffer<EntryId> device_other_ids_;
  Buffer<std::uint32_t> gathered_;
  PinnedBuffer<std::uint32_t> host_gathered_;
  std::vector<RankedEntry> ranked_;
};

}  // namespace

std::unique_ptr<PriorityPasses> make_priority_passes() {
  return std::make_unique<Passes>();
}

}  // namespace fairwarp::cuda
