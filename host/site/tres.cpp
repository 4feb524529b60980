#include "host/site/tres.hpp"

#include <algorithm>

#include "host/text/words.hpp"

namespace fairwarp {

TresCatalog::TresCatalog() {
  for (const char* name : {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"}) {
    track(name);
  }
}

TresId TresCatalog::add(std::string_view name) {
  if (const auto known = find(name)) return *known;
  const std::string lower = lower_case(name);
  const std::size_t type = lower.starts_with("gres/") ? lower.find(':') : std::string::npos;
  const TresId untyped = type == std::string::npos ? entries_.next_id() : add(name.substr(0, type));
  entries_.push_back({lower, untyped});
  return id_at<TresId>(entries_.size() - 1);
}

TresId TresCatalog::track(std::string_view name) {
  const TresId tres = add(name);
  if (std::ranges::find(tracked_, tres) == tracked_.end()) tracked_.push_back(tres);
  return tres;
}

std::optional<TresId> TresCatalog::find(std::string_view name) const {
  return find_named<TresId>(entries_, name);
}

std::uint64_t gpus_among(const TresAmounts& amounts, const TresCatalog& catalog) {
  std::uint64_t gpus = 0;
  for (const auto& [tres, amount] : amounts) gpus += catalog.is_gpu(tres) ? amount : 0;
  return gpus;
}

}  // namespace fairwarp
