#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/text/input_error.hpp"
#include "host/text/lines/line_reader.hpp"

namespace fairwarp::maui {

/// `NAME value`, `NAME[index] value`, or one `KEY=value` of a line such as `USERCFG[index]`.
struct Parameter {
  /// In upper case.
  std::string name;
  std::string index;
  /// In upper case. Empty on a line that is not made of keys.
  std::string key;
  std::string value;
  /// Empty if it is not from a file.
  FileLine origin;

  /// As the key of a Setting: `FSDECAY`, `RESERVATIONDEPTH[1]` or `GROUPCFG[atlas].FSTARGET`.
  std::string full_name() const;
};

/// maui.cfg, in the order written. The policy judges the names and values.
struct ConfigFile {
  std::vector<Parameter> parameters;
};

/// Adds what one line says, if anything. Throws InputError, to which the caller adds the place.
void read_config_line(std::string_view line, const FileLine& origin, ConfigFile& config);

ConfigFile read_config(LineReader lines);

/// Whether a file that begins like this is a maui.cfg.
bool is_config(std::string_view start);

}  // namespace fairwarp::maui
