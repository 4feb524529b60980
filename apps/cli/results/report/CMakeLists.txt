find_file(
  FAIRWARP_CHART_JS chart.min.js
  PATHS /usr/share/javascript/chart.js
  DOC "Chart.js 3 as one script, to embed in reports; OFF for reports of tables only")

set(assets web/page.html web/page.css web/page.js)
file(READ web/page.html page_html)
file(READ web/page.css page_css)
file(READ web/page.js page_js)
if(FAIRWARP_CHART_JS)
  list(APPEND assets ${FAIRWARP_CHART_JS})
  file(READ ${FAIRWARP_CHART_JS} chart_js)
else()
  message(WARNING "Without Chart.js, reports will hold tables only. Install libjs-chart.js, or name "
                  "the file with -DFAIRWARP_CHART_JS=PATH.")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
configure_file(assets.cpp.in assets.cpp @ONLY)

target_sources(fairwarp_apps PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
