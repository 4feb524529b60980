#include "host/jobs/request.hpp"

#include <absl/hash/hash.h>

#include <algorithm>

namespace fairwarp {
namespace {

/// It covers the fields in which a site's requests mostly differ.
std::size_t request_hash(const Request& request) {
  std::size_t hash = absl::HashOf(request.partitions, request.qos, request.reservation,
                                  request.min_nodes, request.max_nodes, request.cpus,
                                  request.cpus_per_task, request.memory.mib, request.features);
  for (const TresAmounts* const amounts :
       {&request.gres_per_node, &request.gres_per_job, &request.licenses, &request.shown_tres}) {
    for (const auto& [tres, count] : *amounts) hash = absl::HashOf(hash, tres, count);
  }
  for (const NodeList* const nodes : {&request.required_nodes, &request.excluded_nodes}) {
    for (const auto [first, count] : *nodes) hash = absl::HashOf(hash, first, count);
  }
  return hash;
}

}  // namespace

std::optional<RequestId> RequestTable::find(const Request& request) const {
  const std::size_t hash = request_hash(request);
  for (auto same = ids_by_hash_.find(hash); same != ids_by_hash_.end() && same->first == hash;
       ++same) {
    if ((*this)[same->second] == request) return same->second;
  }
  return std::nullopt;
}

RequestId RequestTable::add(const Request& request) {
  if (const std::optional<RequestId> known = find(request)) return *known;
  if (free_ids_.empty()) {
    free_ids_.push_back(id_at<RequestId>(requests_.size()));
    requests_.emplace_back();
  }
  const RequestId id = free_ids_.back();
  free_ids_.pop_back();
  requests_[index(id)] = request;
  ids_by_hash_.emplace(request_hash(request), id);
  return id;
}

void RequestTable::remove(RequestId id) {
  const auto [first, last] = ids_by_hash_.equal_range(request_hash((*this)[id]));
  ids_by_hash_.erase(
      std::find_if(first, last, [&](const auto& each) { return each.second == id; }));
  requests_[index(id)] = {};
  free_ids_.push_back(id);
}

void RequestTable::change_each(const std::function<void(Request&)>& change) {
  ids_by_hash_.clear();
  for (std::uint32_t i = 0; i < requests_.size(); ++i) {
    if (!contains(RequestId{i})) continue;
    change(requests_[i]);
    ids_by_hash_.emplace(request_hash(requests_[i]), RequestId{i});
  }
}

std::uint64_t gpus_asked_for(const Request& request, const TresCatalog& catalog) {
  const std::uint32_t tasks = request.cpus / std::max(request.cpus_per_task, 1U);
  return std::max({gpus_among(request.gres_per_job, catalog),
                   gpus_among(request.gres_per_node, catalog) * request.min_nodes,
                   gpus_among(request.gres_per_task, catalog) * tasks});
}

}  // namespace fairwarp
