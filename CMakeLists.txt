cmake_minimum_required(VERSION 3.20)

set(LLSCOPE_LLVM "" CACHE STRING "LLVM's major version; empty for the newest that is installed")
option(LLSCOPE_WERROR "Treat warnings as errors" OFF)
option(LLSCOPE_SANITIZE "Build with ASan and UBSan" OFF)
option(LLSCOPE_FUZZ "With LLSCOPE_SANITIZE: also build for libFuzzer" OFF)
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
# The build folder is laid out as an installation is.
include(GNUInstallDirs)
file(RELATIVE_PATH BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(SET CMAKE_LIBRARY_OUTPUT_DIRECTORY NORMALIZE ${CMAKE_BINARY_DIR}/bin/${BIN_TO_LIB})
set(PRIVATE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/llscope)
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
  LLSCOPE_OPENMP="${LLVM_BIN_DIR}/../lib/libomp.so"
  LLSCOPE_LLD="${LLVM_BIN_DIR}/ld.lld"
  LLSCOPE_RUNTIME_FILE="llscope-runtime.so"
  LLSCOPE_PLACEHOLDER_FILE="llscope-placeholder.so"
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
if(LLSCOPE_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
endif()

function(sources_of variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.[cS]")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

sources_of(BASE_SOURCES base)
sources_of(CORE_SOURCES
  unit describe compile instrument runtime events locality stack symbolize backtrace embedded
  builder expose profile view export diff merge session)
sources_of(PLUGIN_SOURCES plugin)
sources_of(LAUNCHER_SOURCES launcher)
sources_of(RUNTIME_SOURCES runtime preload)
list(FILTER RUNTIME_SOURCES EXCLUDE REGEX "/(host_trace|throws)\\.c$")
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
# Intel's Skylake family decodes a loop anew on each turn if a jump in it meets a 32-byte boundary.
set_source_files_properties(src/events/calls.c src/locality/distances.c src/locality/segments.c
  PROPERTIES COMPILE_OPTIONS -mbranches-within-32B-boundaries)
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
configure_file(include/llscope/annotate.h ${PRIVATE_DIRECTORY}/include/llscope/annotate.h COPYONLY)

# clang and lld supply LLVM's symbols.
add_library(plugin MODULE src/bridge/plugin.cpp ${PLUGIN_SOURCES})
set_target_properties(plugin PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${PLUGIN_FILE}
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_libraries(plugin PRIVATE core bridge base ${ZSTD_LIBRARY})
target_link_options(plugin PRIVATE LINKER:--exclude-libs,ALL)

# The runtime's own calls of the functions that it stands in for must not come back to it.
add_library(runtime MODULE ${RUNTIME_SOURCES})
set_target_properties(runtime PROPERTIES PREFIX llscope-
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/preload/exports.c)
file(READ src/preload/exports.c EXPORTS)
string(REGEX MATCHALL "_hooks, [A-Za-z0-9_]+" WRAPPED "${EXPORTS}")
list(TRANSFORM WRAPPED REPLACE "_hooks, " "LINKER:--wrap=")
target_link_options(runtime PRIVATE ${WRAPPED} LINKER:-z,start-stop-visibility=hidden
  LINKER:-z,now LINKER:-z,defs)

add_library(placeholder MODULE src/placeholder/empty.S)
set_target_properties(placeholder PROPERTIES PREFIX llscope- LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_options(placeholder PRIVATE -nostdlib)

add_executable(command ${CLI_SOURCES})
set_target_properties(command PROPERTIES OUTPUT_NAME llscope
  RUNTIME_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_libraries(command PRIVATE llscope base bridge)
target_link_options(command PRIVATE LINKER:-z,now)

add_executable(launcher ${LAUNCHER_SOURCES} src/compile/rustc_version.c)
set_target_properties(launcher PROPERTIES OUTPUT_NAME llscope)
target_compile_definitions(launcher PRIVATE LLSCOPE_BIN_TO_LIB="${BIN_TO_LIB}")
target_link_libraries(launcher PRIVATE base)
add_dependencies(launcher command plugin runtime placeholder)

# The sanitizers choose how to talk to a symbolizer by the start of its file's name.
set(OTHER_NAMES llscope-cc llscope-c++ llvm-symbolizer-llscope)
list(TRANSFORM OTHER_NAMES PREPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/)
foreach(name ${OTHER_NAMES})
  add_custom_command(TARGET launcher POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink llscope ${name})
endforeach()

include(cmake/Pprof.cmake)
include(cmake/Install.cmake)

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
