#include "host/formats/slurm/machine/node_devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/formats/slurm/machine/node_keys.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/text/values/host_list.hpp"

namespace fairwarp {
namespace {

/// Shares of more GPUs than this on one node are counted apart from them.
constexpr std::uint64_t kMostSharedGpus = 64;

class DeviceDescriber {
 public:
  DeviceDescriber(std::span<const GresLine* const> lines, const TresCatalog& catalog,
                  NodeKind& kind)
      : lines_(lines), catalog_(catalog), kind_(kind) {}

  void run() {
    for (const GresLine* const line : lines_) give_type(*line);
    place_devices();
    restrict_cores();
    share_gpus();
    const bool is_plain = std::ranges::all_of(groups_, [](const DeviceGroup& group) {
      return group.socket == kAnySocket && group.gpu == kNoGpu;
    });
    kind_.devices = is_plain ? std::vector<DeviceGroup>() : groups_;
  }

 private:
  std::string_view family_of(TresId tres) const { return catalog_.name(catalog_.untyped(tres)); }
  bool is_gpu(TresId tres) const { return family_of(tres) == "gres/gpu"; }
  bool is_share(TresId tres) const {
    return family_of(tres) == "gres/shard" || family_of(tres) == "gres/mps";
  }

  /// A line may give the type of devices that slurm.conf only counts.
  void give_type(const GresLine& line) {
    const TresId untyped = catalog_.untyped(line.tres);
    const std::uint64_t moved = std::min(line.count, kind_.gres[untyped]);
    if (untyped == line.tres || moved == 0) return;
    TresAmounts typed{{line.tres, moved}};
    for (const auto& [tres, count] : kind_.gres) {
      const std::uint64_t left = count - (tres == untyped ? moved : 0);
      if (left > 0) typed.at(tres) += left;
    }
    kind_.gres = std::move(typed);
  }

  /// Devices that are near every socket belong to none, and those near several to the first.
  std::uint32_t socket_of(const GresLine& line) const {
    std::set<std::uint32_t> sockets;
    for (const std::uint32_t core : line.cores) {
      if (core < kind_.cores.size()) sockets.insert(kind_.socket_of(core));
    }
    return sockets.empty() || sockets.size() == kind_.sockets ? kAnySocket : *sockets.begin();
  }

  /// The lines that name files go first. Then come the sockets that scontrol showed, for devices
  /// that were detected, and then the rest.
  void place_devices() {
    TresAmounts left = kind_.gres;
    TresAmounts next_index;
    const auto add = [&](TresId tres, std::uint64_t count, std::uint32_t socket,
                         const GresLine* line) {
      count = std::min(count, left[tres]);
      if (count == 0) return;
      left.at(tres) -= count;
      std::uint64_t& first = next_index.at(catalog_.untyped(tres));
      groups_.push_back({tres, count, static_cast<std::uint32_t>(first), socket});
      sources_.push_back(line);
      first += count;
    };
    for (const GresLine* const line : lines_) {
      if (line->files.empty() || is_share(line->tres)) continue;
      const auto found = std::ranges::find_if(left, [&](const TresAmounts::Item& each) {
        return each.value > 0 &&
               (each.tres == line->tres || catalog_.untyped(each.tres) == line->tres);
      });
      if (found != left.end()) add(found->tres, line->count, socket_of(*line), line);
    }
    for (const DeviceGroup& shown : kind_.devices) {
      if (!is_share(shown.tres)) add(shown.tres, shown.count, shown.socket, nullptr);
    }
    for (const auto& [tres, count] : kind_.gres) add(tres, count, kAnySocket, nullptr);
  }

  /// Each GPU keeps the first of its cores that are still open.
  void restrict_cores() {
    for (std::size_t i = 0; i < groups_.size() && kind_.restricted_per_gpu > 0; ++i) {
      const DeviceGroup& group = groups_[i];
      const auto is_near = [&](std::uint32_t core) {
        if (sources_[i] != nullptr && !sources_[i]->cores.empty()) {
          return std::ranges::count(sources_[i]->cores, core) > 0;
        }
        return group.socket == kAnySocket || kind_.socket_of(core) == group.socket;
      };
      std::uint64_t wanted = is_gpu(group.tres) ? group.count * kind_.restricted_per_gpu : 0;
      for (std::uint32_t core = 0; core < kind_.cores.size() && wanted > 0; ++core) {
        if (kind_.cores[core] != CoreRole::kOpen || !is_near(core)) continue;
        kind_.cores[core] = CoreRole::kRestricted;
        --wanted;
      }
    }
    if (std::ranges::count(kind_.cores, CoreRole::kRestricted) == 0) kind_.restricted_per_gpu = 0;
  }

  /// On a node with shards or MPS, each GPU is a group of its own, and so are its shares.
  void share_gpus() {
    std::uint64_t all = 0;
    for (const DeviceGroup& group : groups_) all += is_gpu(group.tres) ? group.count : 0;
    const auto shares = [&](const DeviceGroup& group) { return is_share(group.tres); };
    if (all == 0 || all > kMostSharedGpus || std::ranges::none_of(groups_, shares)) return;

    std::vector<DeviceGroup> gpus;
    std::vector<std::string> files;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      for (std::uint32_t n = 0; is_gpu(groups_[i].tres) && n < groups_[i].count; ++n) {
        const std::uint32_t gpu = groups_[i].first_index + n;
        gpus.push_back({groups_[i].tres, 1, gpu, groups_[i].socket, gpu});
        const bool has_file = sources_[i] != nullptr && n < sources_[i]->files.size();
        files.push_back(has_file ? sources_[i]->files[n] : "");
      }
    }
    std::vector<DeviceGroup> split = gpus;
    for (const DeviceGroup& group : groups_) {
      if (shares(group)) {
        add_shares(group, gpus, files, split);
      } else if (!is_gpu(group.tres)) {
        split.push_back(group);
      }
    }
    groups_ = std::move(split);
  }

  /// Shares lie on the GPUs whose files their lines name, or else evenly on all of their type.
  void add_shares(const DeviceGroup& shares, std::span<const DeviceGroup> gpus,
                  std::span<const std::string> files, std::vector<DeviceGroup>& groups) const {
    const auto type_of = [&](TresId tres) {
      return std::string_view(catalog_.name(tres)).substr(family_of(tres).size());
    };
    std::vector<std::uint64_t> counts(gpus.size(), 0);
    std::uint64_t left = shares.count;
    for (const GresLine* const line : lines_) {
      if (line->tres != shares.tres && line->tres != catalog_.untyped(shares.tres)) continue;
      for (const std::string& file : line->files) {
        const auto gpu = std::ranges::find(files, file);
        if (gpu == files.end()) continue;
        left -= counts[gpu - files.begin()] = std::min(left, line->count / line->files.size());
      }
    }
    const auto has_type = [&](const DeviceGroup& gpu) {
      return type_of(gpu.tres) == type_of(shares.tres);
    };
    const auto of_type = static_cast<std::uint64_t>(std::ranges::count_if(gpus, has_type));
    std::uint64_t takers = of_type > 0 ? of_type : gpus.size();
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      if (of_type == 0 || has_type(gpus[i])) {
        const std::uint64_t part = left / takers--;
        counts[i] += part;
        left -= part;
      }
      if (counts[i] > 0) {
        groups.push_back({shares.tres, counts[i], gpus[i].gpu, gpus[i].socket, gpus[i].gpu});
      }
    }
  }

  std::span<const GresLine* const> lines_;
  const TresCatalog& catalog_;
  NodeKind& kind_;
  std::vector<DeviceGroup> groups_;
  /// Until GPUs are shared, the line that each group came from, or null.
  std::vector<const GresLine*> sources_;
};

}  // namespace

GresLine::GresLine(const ConfLine& line, TresCatalog& catalog) {
  const ConfLine::Pair* const type = line.find("Type");
  tres = catalog.add(fmt::format("gres/{}{}{}", line.find("Name")->value,
                                 type != nullptr ? ":" : "", type != nullptr ? type->value : ""));
  if (const ConfLine::Pair* const named = line.find("File")) {
    files = line.read(*named, expand_host_list);
  } else if (const ConfLine::Pair* const parts = line.find("MultipleFiles")) {
    files = {parts->value};
  }
  count = std::max<std::uint64_t>(files.size(), 1);
  if (const ConfLine::Pair* const given = line.find("Count")) {
    count = line.read(*given, [](std::string_view text) { return read_amount(text, kNodeTres); });
  }
  if (const ConfLine::Pair* const near = line.find("Cores")) cores = line.read(*near, read_cpu_ids);
}

void describe_devices(std::span<const GresLine* const> lines, const TresCatalog& catalog,
                      NodeKind& kind) {
  DeviceDescriber(lines, catalog, kind).run();
}

}  // namespace fairwarp
