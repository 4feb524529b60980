#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace fairwarp {

/// Keeps keys in the order they were added.
using Json = nlohmann::ordered_json;

struct Table;

/// A list with an object for each row.
Json json_of(const Table& table);

/// Indented, with a final newline. A file name need not be UTF-8, so bad bytes are replaced.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace fairwarp
