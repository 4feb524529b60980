#pragma once

#include <string_view>

#include "host/site/site.hpp"
#include "host/text/lines/line_reader.hpp"
#include "kernels/core/notify.hpp"

namespace fairwarp::maui {

/// Torque's server_priv/nodes: `name [np=N] [gpus=N] [property...]`. It tells no memory.
Nodes read_torque_nodes(LineReader lines, TresCatalog& catalog, const Notify& notify);

/// Whether a file that begins like this is one.
bool is_torque_nodes(std::string_view start);

}  // namespace fairwarp::maui
