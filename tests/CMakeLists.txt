find_library(CMOCKA_LIBRARY cmocka)
find_program(PYTHON python3)
if(NOT CMOCKA_LIBRARY OR NOT PYTHON)
  message(STATUS "The tests need cmocka and Python 3; `make setup` installs them on Debian 12")
  return()
endif()

add_custom_target(unit_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} core bridge base ${SQLITE_LIBRARY} ${ZSTD_LIBRARY}
    ${LLVM_LIBRARY} ${CMOCKA_LIBRARY})
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(source ${command_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m unittest ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(${name} PROPERTIES LABELS command
    ENVIRONMENT "LLSCOPE_BUILD=${CMAKE_BINARY_DIR};LLSCOPE_LLVM_BIN=${LLVM_BIN_DIR}")
endforeach()

add_test(NAME report_page COMMAND node --test test/page.test.mjs
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
set_tests_properties(report_page PROPERTIES LABELS command
  ENVIRONMENT LLSCOPE_BUILD=${CMAKE_BINARY_DIR})
