# Bundles web/ into the one file that src/output/view/report_page.S embeds.
set(REPORT_PAGE ${CMAKE_BINARY_DIR}/web/report_page.html)
file(GLOB_RECURSE WEB_SOURCES CONFIGURE_DEPENDS web/src/*)
add_custom_command(OUTPUT ${REPORT_PAGE}
  COMMAND ../scripts/node_modules.sh build
  COMMAND node bundle.mjs ${REPORT_PAGE}
  DEPENDS ${WEB_SOURCES} web/bundle.mjs web/package-lock.json web/tsconfig.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web
  COMMENT "Bundling the report's page" VERBATIM)
set_source_files_properties(src/output/view/report_page.S PROPERTIES
  OBJECT_DEPENDS ${REPORT_PAGE} INCLUDE_DIRECTORIES ${CMAKE_BINARY_DIR}/web)
