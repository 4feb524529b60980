#pragma once

#include <memory>
#include <string>

#include "apps/library/engine.hpp"

namespace fairwarp::library {

void save_state(Engine& engine, const std::string& path);
/// Throws BadFile or FileError.
std::unique_ptr<Engine> load_state(const std::string& path, const Execution& execution);

}  // namespace fairwarp::library
