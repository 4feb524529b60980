#pragma once

// The files in web/, and Chart.js, as the build found them.

#include <string_view>

namespace fairwarp::report {

std::string_view page_html();
std::string_view page_css();
std::string_view page_js();
/// Empty in a build without it.
std::string_view chart_js();

}  // namespace fairwarp::report
