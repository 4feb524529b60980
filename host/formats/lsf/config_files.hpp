#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "host/formats/lsf/rules.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::lsf {

/// Adds the sections of lsb.params, lsb.queues, lsb.users or lsb.hosts, and reports in one notice
/// what is not modelled.
void read_config_file(const std::filesystem::path& file, LsfRules& rules, const Notify& notify);

/// For a file of which nothing is modelled, such as lsb.resources: names its sections in a notice.
void report_sections(const std::filesystem::path& file, const Notify& notify);

void report_unmodelled(const std::filesystem::path& file, const std::set<std::string>& keys,
                       const Notify& notify);

/// Throws InputError if a group of users or hosts contains itself.
void check_groups(const LsfRules& rules);

}  // namespace fairwarp::lsf
