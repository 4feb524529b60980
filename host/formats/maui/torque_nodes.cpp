#include "host/formats/maui/torque_nodes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "host/formats/maui/values.hpp"
#include "host/formats/slurm/values.hpp"
#include "host/settings/key_table.hpp"
#include "host/text/input_limits.hpp"
#include "host/text/values/host_list.hpp"
#include "host/text/words.hpp"

namespace fairwarp::maui {
namespace {

class TorqueNodes {
 public:
  explicit TorqueNodes(TresCatalog& catalog) : catalog_(catalog) {}

  void add_line(std::span<const std::string_view> words) {
    if (words.front().find_first_of("=$@;") != std::string_view::npos) {
      throw InputError(
          fmt::format("{}: expected a node, as in `n1 np=8 bigmem`", excerpt(words.front())));
    }
    NodeKind kind{.memory = 0};
    for (const std::string_view word : words.subspan(1)) add_word(word, kind);
    std::ranges::sort(kind.features);
    const auto known = std::ranges::find(nodes_.kinds, kind);
    const auto id = id_at<KindId>(known - nodes_.kinds.begin());
    if (known == nodes_.kinds.end()) nodes_.kinds.push_back(kind);
    // `:ts` marks a node that is time-shared.
    for (const std::string& name : expand_host_list(words[0].substr(0, words[0].find(':')))) {
      if (!kinds_.emplace(name, id).second) {
        throw InputError(fmt::format("node {} is listed twice", excerpt(name)));
      }
      procs_ += kind.cpus;
    }
    check_host_count(kinds_.size());
    if (procs_ > kMaxProcs) {
      throw InputError(fmt::format("the cluster is over the limit of {} processors", kMaxProcs));
    }
  }

  Nodes finish() && {
    for (const auto& [name, kind] : kinds_) {
      nodes_.names.push_back(name);
      nodes_.kind.push_back(kind);
      nodes_.state.push_back(NodeState::kUp);
    }
    return std::move(nodes_);
  }

  const std::set<std::string>& unmodelled() const { return unmodelled_; }

 private:
  void add_word(std::string_view word, NodeKind& kind) {
    const std::size_t equals = word.find('=');
    const std::string key = lower_case(word.substr(0, equals));
    const std::string_view value = equals == word.npos ? "" : word.substr(equals + 1);
    try {
      if (key == "np") {
        kind.cpus = static_cast<std::uint32_t>(read_integer(value, 1, kMaxProcs));
      } else if (equals == word.npos) {
        kind.features.emplace_back(word);
      } else if (key != "gpus") {
        unmodelled_.insert(key);
      } else if (const std::int64_t gpus = read_integer(value, 0, kMaxNodes); gpus > 0) {
        kind.gres.at(catalog_.add("gres/gpu")) = static_cast<std::uint64_t>(gpus);
      }
    } catch (const InputError& error) {
      reject_value(key, value, error.message(), {});
    }
  }

  TresCatalog& catalog_;
  Nodes nodes_;
  std::map<std::string, KindId, decltype(&node_name_precedes)> kinds_{&node_name_precedes};
  std::uint64_t procs_ = 0;
  std::set<std::string> unmodelled_;
};

}  // namespace

Nodes read_torque_nodes(LineReader lines, TresCatalog& catalog, const Notify& notify) {
  TorqueNodes nodes(catalog);
  bool is_first = true;
  std::string odd_start;
  while (const auto line = lines.next()) {
    const std::vector<std::string_view> words = split_words(line->substr(0, line->find('#')));
    if (words.empty()) continue;
    const bool has_count = lower_case(*line).find("np=") != std::string::npos;
    if (std::exchange(is_first, false) && !has_count) {
      odd_start = fmt::format("{}:{}: {}", lines.name(), lines.line_number(), excerpt(*line));
    } else if (has_count && !odd_start.empty()) {
      notify(std::exchange(odd_start, {}) +
             " has no np=, so it is a node with one processor; if it is a title, put # before it");
    }
    try {
      nodes.add_line(words);
    } catch (const InputError& error) {
      lines.reject_line(error.what());
    }
  }
  if (!nodes.unmodelled().empty()) {
    notify(fmt::format("{}: not modelled: {}", lines.name(), fmt::join(nodes.unmodelled(), ", ")));
  }
  return std::move(nodes).finish();
}

bool is_torque_nodes(std::string_view start) {
  return std::ranges::any_of(read_list(start, '\n'), [](std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    return words.size() > 1 && words[0].find('=') == line.npos && words[1].starts_with("np=");
  });
}

}  // namespace fairwarp::maui
