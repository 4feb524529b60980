// Charges roll up without climbing the tree, where all would meet at the root: each is added at its
// own place in preorder, and a subtree's sum is the difference of two prefix sums.

#include <vector>

#include "kernels/arithmetic/usage.hpp"
#include "kernels/cuda/device/primitives.hpp"
#include "kernels/cuda/grid.cuh"
#include "kernels/cuda/usage.hpp"

namespace fairwarp::cuda {
namespace {

using Subtree = DeviceUsage::Subtree;

std::vector<Subtree> subtrees_in_preorder(const ShareTree& tree) {
  const std::vector<AssocId> order = top_down(tree);
  Column<AssocId, std::uint32_t> sizes(tree.size(), 1);
  for (std::size_t i = order.size() - 1; i > 0; --i)
    sizes[tree.parent[order[i]]] += sizes[order[i]];
  // A range starts with the association alone, and grows as its children take their places.
  std::vector<Subtree> subtrees(tree.size(), {0, 1});
  for (const AssocId id : std::span(order).subspan(1)) {
    Subtree& parent = subtrees[index(tree.parent[id])];
    subtrees[index(id)] = {parent.end, parent.end + 1};
    parent.end += sizes[id];
  }
  return subtrees;
}

/// A thread owns one of the ids, which are distinct.
__global__ void set_usage(std::span<const AssocId> ids, std::span<const double> values,
                          std::span<double> usage) {
  for (const std::size_t i : items_of_thread(ids.size())) usage[index(ids[i])] = values[i];
}

/// A thread owns an association.
__global__ void decay_usage(std::span<double> usage, const double* factor) {
  for (const std::size_t i : items_of_thread(usage.size())) usage[i] = decayed(usage[i], *factor);
}

/// A thread owns a charge. Only charges on the same association contend.
__global__ void place_charges(const Charge* charges, const std::size_t* count,
                              std::span<const Subtree> subtrees, std::span<std::uint64_t> sums) {
  for (const std::size_t i : items_of_thread(*count)) {
    const ChargeSum amount = ChargeSum::from(charges[i].billing_seconds);
    const std::size_t place = subtrees[index(charges[i].assoc)].begin;
    atomicAdd(atomic_word(sums[place]), amount.whole);
    atomicAdd(atomic_word(sums[subtrees.size() + place]), amount.fraction);
  }
}

/// A thread owns an association. The prefix sums may have wrapped; their differences are exact.
__global__ void add_subtree_sums(std::span<const Subtree> subtrees,
                                 std::span<const std::uint64_t> wholes, std::span<double> usage) {
  const std::span<const std::uint64_t> fractions = wholes.subspan(subtrees.size());
  for (const std::size_t i : items_of_thread(usage.size())) {
    const Subtree subtree = subtrees[i];
    const ChargeSum sum{wholes[subtree.end] - wholes[subtree.begin],
                        fractions[subtree.end] - fractions[subtree.begin]};
    usage[i] += sum.billing_seconds();
  }
}

}  // namespace

void DeviceUsage::load_async(Stream& stream, const ShareTree& tree, std::span<const double> usage) {
  stream.upload_async(usage_, usage);
  stream.upload_async(subtrees_, subtrees_in_preorder(tree));
  sums_.resize(2 * tree.size() + 1);
}

void DeviceUsage::set_async(Stream& stream, std::span<const AssocId> ids,
                            std::span<const double> usage) {
  // Threads run in no order, so only the last value of a repeated id is sent.
  std::vector<bool> is_taken(usage_.size());
  std::vector<AssocId> distinct;
  std::vector<double> values;
  for (std::size_t i = ids.size(); i-- > 0;) {
    if (is_taken[index(ids[i])]) continue;
    is_taken[index(ids[i])] = true;
    distinct.push_back(ids[i]);
    values.push_back(usage[i]);
  }
  stream.upload_async(set_ids_, distinct);
  stream.upload_async(set_values_, values);
  launch_async(stream, thread_per_item(distinct.size()), set_usage, set_ids_.view(),
               set_values_.view(), usage_.view());
}

void DeviceUsage::send_async(Stream& stream, std::span<const Charge> charges) {
  stream.upload_async(charges_, charges);
}

void DeviceUsage::decay_async(Stream& stream, const double* factor) {
  launch_async(stream, thread_per_item(usage_.size()), decay_usage, usage_.view(), factor);
}

void DeviceUsage::charge_async(Stream& stream, const std::size_t* charges_sent) {
  const Grid grid = thread_per_item(usage_.size());
  stream.zero_async(sums_.view());
  launch_async(stream, grid, place_charges, charges_.data(), charges_sent, subtrees_.view(),
               sums_.view());
  device::exclusive_sum_async(stream, sums_.view());
  launch_async(stream, grid, add_subtree_sums, subtrees_.view(), sums_.view(), usage_.view());
}

}  // namespace fairwarp::cuda
