# The code for pprof's messages is made while configuring, so that the linters find it too.
require_library(ZLIB zlib.h z zlib1g-dev)
require_library(PROTOBUF_C protobuf-c/protobuf-c.h protobuf-c libprotobuf-c-dev)
find_program(PROTOC_C protoc-c)
set(protoc ${PROTOC_C})
# Later versions of protobuf-c have only a plugin for protoc.
if(NOT PROTOC_C)
  find_program(PROTOC protoc)
  find_program(PROTOC_GEN_C protoc-gen-c)
  if(NOT PROTOC OR NOT PROTOC_GEN_C)
    missing("protoc-c, or protoc with protoc-gen-c" protobuf-c-compiler)
  endif()
  set(protoc ${PROTOC} --plugin=${PROTOC_GEN_C})
endif()

set(PPROF_PROTO ${PROJECT_SOURCE_DIR}/src/output/export/pprof.proto)
set(PPROF_DIR ${CMAKE_BINARY_DIR}/pprof)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PPROF_PROTO})
if(${PPROF_PROTO} IS_NEWER_THAN ${PPROF_DIR}/pprof.pb-c.c)
  file(MAKE_DIRECTORY ${PPROF_DIR})
  execute_process(COMMAND ${protoc} --c_out=${PPROF_DIR} pprof.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src/output/export COMMAND_ERROR_IS_FATAL ANY)
endif()

target_sources(folder_output PRIVATE ${PPROF_DIR}/pprof.pb-c.c)
target_include_directories(folder_output SYSTEM PRIVATE ${PPROF_DIR})
