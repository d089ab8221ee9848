# Bundles web/ into the one file that src/output/view/report_page.S embeds. A build without the report embeds an empty one.
set(LLSCOPE_REPORT AUTO CACHE STRING "Whether to build the report: ON, OFF, or AUTO for wherever there is an npm")
set(has_report OFF)
if(LLSCOPE_REPORT)
  # Asked each time, so that a build folder gets the report once npm is installed.
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/node_modules.sh check
    RESULT_VARIABLE status OUTPUT_VARIABLE lack OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(status EQUAL 0)
    set(has_report ON)
  elseif(LLSCOPE_REPORT STREQUAL AUTO)
    message(NOTICE "${lack} All else is built without it.")
  else()
    message(FATAL_ERROR "${lack} Install them, or leave the report out with REPORT=OFF.")
  endif()
endif()
set(LLSCOPE_HAS_REPORT ${has_report} CACHE INTERNAL "For the tests")

if(has_report)
  set(REPORT_PAGE ${CMAKE_BINARY_DIR}/web/report_page.html)
  file(GLOB_RECURSE WEB_SOURCES CONFIGURE_DEPENDS web/src/*)
  add_custom_command(OUTPUT ${REPORT_PAGE}
    COMMAND ../scripts/node_modules.sh build
    COMMAND node bundle.mjs ${REPORT_PAGE}
    DEPENDS ${WEB_SOURCES} web/bundle.mjs web/package-lock.json web/tsconfig.json
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web
    COMMENT "Bundling the report's page" VERBATIM)
else()
  set(REPORT_PAGE ${CMAKE_BINARY_DIR}/no_report/report_page.html)
  file(CONFIGURE OUTPUT ${REPORT_PAGE} CONTENT "")
endif()
cmake_path(GET REPORT_PAGE PARENT_PATH page_folder)
set_source_files_properties(src/output/view/report_page.S PROPERTIES
  OBJECT_DEPENDS ${REPORT_PAGE} INCLUDE_DIRECTORIES ${page_folder})
