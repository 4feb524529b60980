#pragma once

// The settings whose value is a list of flags. A reader throws InputError with what it expected.

#include <string>
#include <string_view>

#include "scheduler/slurm/config/setting_keys.hpp"

namespace fairwarp::slurm {

void read_priority_flags(Config& config, std::string_view text);
std::string write_priority_flags(const Config& config);

/// AccountingStorageEnforce.
void read_enforcement(Config& config, std::string_view text);
std::string write_enforcement(const Config& config);

/// SelectTypeParameters. Notes the flags that are not modelled.
void read_select_flags(Config& config, std::string_view text, ConfigReading& reading);
std::string write_select_flags(const Config& config);

}  // namespace fairwarp::slurm
