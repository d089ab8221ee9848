cmake_minimum_required(VERSION 3.20)

set(LLSCOPE_LLVM "" CACHE STRING "LLVM's major version; empty for the newest that is installed")
option(LLSCOPE_WERROR "Treat warnings as errors" OFF)
option(LLSCOPE_SANITIZE "Build with ASan and UBSan" OFF)
include(cmake/FindLLVMTools.cmake)

project(llscope VERSION 0.1.0 LANGUAGES C CXX ASM
  DESCRIPTION "What LLVM did to your code, and what that code then did")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

require_library(SQLITE sqlite3.h sqlite3 libsqlite3-dev)
require_library(ZSTD zstd.h zstd libzstd-dev)
require_library(XXHASH xxhash.h "" libxxhash-dev)

set(PLUGIN_FILE llscope-plugin-${LLVM_MAJOR}.so)
include_directories(include src)
include_directories(SYSTEM ${LLVM_INCLUDE_DIR})
add_compile_definitions(
  _GNU_SOURCE
  LLSCOPE_VERSION="${PROJECT_VERSION}"
  LLSCOPE_LLVM_VERSION="${LLVM_VERSION}"
  LLSCOPE_CLANG="${LLVM_BIN_DIR}/clang"
  LLSCOPE_LIBRARY_PATH="${CLANG_LIBRARY_PATH}"
  LLSCOPE_PLUGIN_FILE="${PLUGIN_FILE}")
# Structs are initialised in part on purpose: the rest is zero.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wno-missing-field-initializers>"
  $<$<BOOL:${LLSCOPE_WERROR}>:-Werror>
  $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions> $<$<COMPILE_LANGUAGE:CXX>:-g1>)

if(LLSCOPE_SANITIZE)
  # JIT code has no type hash in front of its functions for UBSan to read.
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize=function,vptr
    -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

function(sources_of variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.[cS]")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

sources_of(BASE_SOURCES base)
sources_of(CORE_SOURCES
  unit describe compile instrument runtime events locality stack symbolize backtrace expose profile
  view session)
list(FILTER CORE_SOURCES EXCLUDE REGEX "/plugin\\.c$")
sources_of(CLI_SOURCES cli)
file(GLOB BRIDGE_SOURCES CONFIGURE_DEPENDS src/bridge/*.cpp)
list(FILTER BRIDGE_SOURCES EXCLUDE REGEX "/plugin\\.cpp$")
file(GLOB SCHEMAS src/profile/*.sql)
set_source_files_properties(src/profile/schema.S PROPERTIES OBJECT_DEPENDS "${SCHEMAS}")

# Archives, so that the plugin takes only the objects that it uses.
add_library(base STATIC ${BASE_SOURCES})
add_library(bridge STATIC ${BRIDGE_SOURCES})
target_link_libraries(bridge PRIVATE base)
add_library(core STATIC ${CORE_SOURCES})
include(cmake/ReportPage.cmake)

# Eager binding keeps the dynamic linker out of signal handlers and of measured stacks.
add_library(llscope SHARED src/libllscope.map)
set_target_properties(llscope PROPERTIES SOVERSION 0 VERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/libllscope.map)
target_link_libraries(llscope
  PRIVATE -Wl,--whole-archive core base -Wl,--no-whole-archive bridge ${SQLITE_LIBRARY}
    ${ZSTD_LIBRARY}
  PUBLIC ${LLVM_LIBRARY})
target_link_options(llscope PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/libllscope.map LINKER:-z,now LINKER:-z,defs
  LINKER:-z,nodelete)

# Programs that llscope compiles see this one header, in the library's own folder.
configure_file(include/llscope/annotate.h lib/llscope/include/llscope/annotate.h COPYONLY)

# clang supplies LLVM's symbols.
add_library(plugin MODULE src/bridge/plugin.cpp src/compile/plugin.c)
set_target_properties(plugin PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${PLUGIN_FILE}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/llscope)
target_link_libraries(plugin PRIVATE core bridge base)
target_link_options(plugin PRIVATE LINKER:--exclude-libs,ALL)

add_executable(command ${CLI_SOURCES})
set_target_properties(command PROPERTIES OUTPUT_NAME llscope)
target_link_libraries(command PRIVATE llscope base bridge)
target_link_options(command PRIVATE LINKER:-z,now)
add_dependencies(command plugin)

# The sanitizers choose how to talk to a symbolizer by the start of its file's name.
add_custom_command(TARGET command POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink llscope
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/llvm-symbolizer-llscope)

include(cmake/Install.cmake)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
