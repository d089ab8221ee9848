cmake_minimum_required(VERSION 3.20)

set(LLSCOPE_LLVM "" CACHE STRING
  "LLVM's major version, or the path of its llvm-config; empty for the newest that is installed")
set(LLSCOPE_BRIDGES "" CACHE STRING "A list of further LLVMs, named likewise, whose JITs `record` attaches to")
set(LLSCOPE_ONLY "" CACHE STRING "static or agent, to build only that, for an LLVM that may lack clang and lld")
set(LLSCOPE_MAIN_BUILD "" CACHE PATH "With LLSCOPE_ONLY=agent: the build folder that the agent is for")
option(LLSCOPE_WERROR "Treat warnings as errors" OFF)
if(NOT LLSCOPE_ONLY MATCHES "^(|static|agent)$")
  message(FATAL_ERROR "LLSCOPE_ONLY is static or agent, not ${LLSCOPE_ONLY}")
elseif(LLSCOPE_ONLY STREQUAL agent AND NOT IS_DIRECTORY "${LLSCOPE_MAIN_BUILD}")
  message(FATAL_ERROR "LLSCOPE_ONLY=agent needs LLSCOPE_MAIN_BUILD. To add a bridge, set LLSCOPE_BRIDGES.")
endif()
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

include(cmake/Libc.cmake)
require_library(SQLITE sqlite3.h sqlite3 libsqlite3-dev)
require_library(ZSTD zstd.h zstd libzstd-dev)
require_library(UTF8PROC utf8proc.h utf8proc libutf8proc-dev)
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
  LLSCOPE_OPT="${LLVM_BIN_DIR}/opt"
  LLSCOPE_LLD="${LLVM_BIN_DIR}/ld.lld"
  LLSCOPE_RUNTIME_FILE="llscope-runtime.so"
  LLSCOPE_PLACEHOLDER_FILE="llscope-placeholder.so"
  LLSCOPE_PLUGIN_FILE="${PLUGIN_FILE}")
# Structs are initialised in part on purpose: the rest is zero.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wno-missing-field-initializers>"
  $<$<BOOL:${LLSCOPE_WERROR}>:-Werror>
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-g1;${LLVM_CXX_OPTIONS}>")

include(cmake/Sanitizers.cmake)

set(PROCESSOR ${CMAKE_SYSTEM_PROCESSOR})
if(NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/src/arch/${PROCESSOR})
  message(FATAL_ERROR "llscope does not run on ${PROCESSOR}: there is no src/arch/${PROCESSOR}")
endif()
include_directories(src/arch/${PROCESSOR})
include(cmake/Folders.cmake)
target_link_libraries(folder_base INTERFACE ${UTF8PROC_LIBRARY})

file(GLOB_RECURSE SCHEMAS CONFIGURE_DEPENDS src/profile/*.sql)
set_source_files_properties(src/profile/schema.S PROPERTIES OBJECT_DEPENDS "${SCHEMAS}")
# Their trampolines keep no other registers, so they must call nothing that the compiler thinks of.
set_source_files_properties(src/runtime/contexts.c src/runtime/recursion.c
  PROPERTIES COMPILE_OPTIONS "-mgeneral-regs-only;-fno-builtin;-fno-sanitize=all")
include(src/arch/${PROCESSOR}/flags.cmake)
if(LLSCOPE_ONLY STREQUAL agent)
  file(RELATIVE_PATH private ${CMAKE_BINARY_DIR} ${PRIVATE_DIRECTORY})
  set(PRIVATE_DIRECTORY ${LLSCOPE_MAIN_BUILD}/${private})
  include(cmake/Guests.cmake)
  install(TARGETS agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope COMPONENT bridges)
  return()
endif()
include(cmake/ReportPage.cmake)
if(NOT LLSCOPE_ONLY STREQUAL agent)
  include(cmake/Pprof.cmake)
endif()

set(LIBRARY_FOLDERS session ${session_REACH})
list(REMOVE_ITEM LIBRARY_FOLDERS LLVM SQLite)
set(COMMON_LIBRARIES ${UTF8PROC_LIBRARY} ${ZSTD_LIBRARY} ${ZLIB_LIBRARY} ${PROTOBUF_C_LIBRARY})
if(LLSCOPE_ONLY STREQUAL static)
  include(cmake/InstallLibrary.cmake)
  return()
endif()
if(NOT LLSCOPE_SANITIZE)
  foreach(name ${LIBRARY_FOLDERS})
    add_trial_link(${name} ${COMMON_LIBRARIES})
  endforeach()
endif()

# Eager binding keeps the dynamic linker out of signal handlers and of measured stacks.
add_library(llscope SHARED ${EMPTY_SOURCE})
set_target_properties(llscope PROPERTIES SOVERSION 0 VERSION ${PROJECT_VERSION} LINKER_LANGUAGE CXX
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/libllscope.map)
link_folders(llscope ${LIBRARY_FOLDERS})
target_link_libraries(llscope PRIVATE ${SQLITE_LIBRARY} ${COMMON_LIBRARIES} PUBLIC ${LLVM_LIBRARY})
target_link_options(llscope PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/libllscope.map LINKER:-z,now LINKER:-z,nodelete
  $<$<NOT:$<BOOL:${LLSCOPE_SANITIZE}>>:LINKER:-z,defs>)

# Programs that llscope compiles see this one header, in the library's own folder.
configure_file(include/llscope/annotate.h ${PRIVATE_DIRECTORY}/include/llscope/annotate.h COPYONLY)

if(LLSCOPE_SANITIZE)
  borrow_guests()
else()
  include(cmake/Guests.cmake)
endif()

add_executable(command ${EMPTY_SOURCE})
set_target_properties(command PROPERTIES OUTPUT_NAME llscope
  RUNTIME_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_libraries(command PRIVATE llscope)
link_folders(command cli)
target_link_options(command PRIVATE LINKER:-z,now)

add_executable(launcher ${EMPTY_SOURCE})
set_target_properties(launcher PROPERTIES OUTPUT_NAME llscope)
# A build starts it for every file, so it loads no library that it does not use.
target_link_options(launcher PRIVATE LINKER:--as-needed)
target_compile_definitions(folder_cli_launcher PRIVATE LLSCOPE_BIN_TO_LIB="${BIN_TO_LIB}")
link_folders(launcher cli/launcher)
add_dependencies(launcher command guests)

# The sanitizers choose how to talk to a symbolizer by the start of its file's name.
set(OTHER_NAMES llscope-cc llscope-c++ llvm-symbolizer-llscope)
list(TRANSFORM OTHER_NAMES PREPEND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/)
foreach(name ${OTHER_NAMES})
  add_custom_command(TARGET launcher POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink llscope ${name})
endforeach()

if(NOT LLSCOPE_SANITIZE)
  include(cmake/Bridges.cmake)
  include(cmake/InstallLibrary.cmake)
  include(cmake/Install.cmake)
endif()

enable_testing()
add_subdirectory(tests EXCLUDE_FROM_ALL)
