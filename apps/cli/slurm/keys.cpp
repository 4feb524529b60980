#include "apps/cli/slurm/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "host/formats/slurm/manual_keys.hpp"
#include "host/site/touched_jobs.hpp"
#include "host/text/words.hpp"

namespace fairwarp {
namespace {

bool holds_a_word(std::string_view text, const KeysOptions& options) {
  return options.words.empty() || std::ranges::any_of(options.words, [&](const std::string& word) {
           return lower_case(text).find(lower_case(word)) != std::string::npos;
         });
}

void print_manual_keys(const KeysOptions& options) {
  constexpr std::array kStatuses{"modelled", "without effect", "not modelled"};
  Table table{.columns = {"place", "key", "value", "status"}};
  std::string text;
  for (const ManualKey& entry : manual_keys()) {
    const std::string name = entry.value.empty() ? entry.key : entry.key + "=" + entry.value;
    if (!holds_a_word(name, options)) continue;
    const char* const status = kStatuses[static_cast<std::size_t>(entry.support)];
    table.rows.push_back({std::string(place_name(entry.place)), entry.key, entry.value, status});
    text += fmt::format("{:<26}{:<16}{}\n", place_name(entry.place), status, name);
  }
  if (table.rows.empty() && !options.words.empty()) {
    const std::string& word = options.words.front();
    throw InputError(fmt::format("no key or value holds {}; the nearest key of slurm.conf is {}",
                                 excerpt(word), nearest_manual_key(KeyPlace::kCluster, word)));
  }
  const TableFormat format = options.site.format;
  std::cout << (format == TableFormat::kText ? text : render(table, format));
}

std::string reach_text(const Unmodelled& setting) {
  switch (setting.reach) {
    case Reach::kEveryJob: return "any job";
    case Reach::kPace: return "only the pace of a busy controller";
    case Reach::kNewJobs: return "jobs as they are submitted";
    case Reach::kArrays: return "job arrays";
    case Reach::kDependencies: return "jobs with dependencies";
    case Reach::kDevices: return "jobs with GRES";
    case Reach::kLicenses: return "jobs with licences";
    case Reach::kPartition: return "jobs in partition " + setting.holder;
    case Reach::kQos: return "jobs under QOS " + setting.holder;
    case Reach::kListedJobs: return "jobs that ask for it";
  }
  return {};
}

void print_unmodelled(const KeysOptions& options) {
  SiteOptions opening = options.site;
  // The line that points to this command would only repeat what it prints.
  opening.execution.notify = [&](const Message& notice) {
    if (!notice.text().ends_with(kAskForDetails)) options.site.execution.notify(notice);
  };
  const OpenSite open = open_site(opening, {Need::kIfPresent, Need::kIfPresent, Need::kIfPresent});
  const Site& site = open.site;
  Table table{.columns = {"name", "touches", "jobs", "detail"}};
  std::string text;
  for (const Unmodelled& setting : site.unmodelled) {
    if (!holds_a_word(setting.name, options)) continue;
    const std::int64_t jobs = setting.reach == Reach::kListedJobs
                                  ? std::ssize(setting.jobs)
                                  : std::ranges::count_if(site.jobs, [&](const CapturedJob& job) {
                                      return touches(setting, job, site);
                                    });
    table.rows.push_back({setting.name, reach_text(setting), jobs, setting.detail});
    const std::string count = site.jobs.empty() ? "" : fmt::format(", {} in the queue", jobs);
    text += printable(fmt::format("{} touches {}{} ({})", setting.name, reach_text(setting), count,
                                  setting.detail)) +
            '\n';
  }
  if (text.empty() && options.words.empty()) text = "All that bears on the schedule is modelled.\n";
  const TableFormat format = options.site.format;
  std::cout << (format == TableFormat::kText ? text : render(table, format));
}

}  // namespace

void run_keys(const KeysOptions& options) {
  if (options.is_live || options.site.site) return print_unmodelled(options);
  print_manual_keys(options);
}

}  // namespace fairwarp
