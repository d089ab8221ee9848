# Builds each folder of src/ on its own, and holds it to the table in FolderTable.cmake.
#
# A folder that uses one that it may not fails the build twice over. clang refuses the #include,
# because each folder is a module in a module map. A function that is declared by hand is caught by
# a trial link of the folder with nothing but what it may use.

set(MODULE_MAP ${CMAKE_BINARY_DIR}/folders.modulemap)
set(module_map_text "")
set(FOLDERS "")

function(target_of variable folder)
  string(MAKE_C_IDENTIFIER folder_${folder} target)
  set(${variable} ${target} PARENT_SCOPE)
endfunction()

macro(add_module name headers)
  target_of(module ${name})
  string(APPEND module_map_text "module ${module} {\n")
  foreach(header ${headers})
    string(APPEND module_map_text "  textual header \"${header}\"\n")
  endforeach()
  foreach(used ${ARGN})
    target_of(module ${used})
    string(APPEND module_map_text "  use ${module}\n")
  endforeach()
  string(APPEND module_map_text "}\n")
  set(module_map_text "${module_map_text}" PARENT_SCOPE)
endmacro()

# A library that only some folders may use.
function(outside_library name file)
  file(GLOB headers ${ARGN})
  add_module(${name} "${headers}")
  set(${name}_FILE "${file}" PARENT_SCOPE)
endfunction()

function(folder name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PARTS;USES")
  set(reach "")
  foreach(used ${ARG_USES})
    if(NOT used IN_LIST FOLDERS AND NOT DEFINED ${used}_FILE)
      message(FATAL_ERROR "src/${name} may only use what stands above it in the table, not ${used}")
    endif()
    list(APPEND reach ${used} ${${used}_REACH})
  endforeach()
  list(REMOVE_DUPLICATES reach)
  set(${name}_REACH ${reach} PARENT_SCOPE)
  set(FOLDERS ${FOLDERS} ${name} PARENT_SCOPE)

  # What a folder needs to know of the processor lies in arch/, and counts as that folder's.
  list(TRANSFORM ARG_PARTS PREPEND ${name}/)
  set(sources "")
  set(headers "")
  # Any processor's code can be followed and given probes, whichever llscope runs on.
  set(processors ${PROCESSOR})
  if(name MATCHES "^(machine|compiler)$")
    set(processors *)
  endif()
  foreach(path ${name} ${ARG_PARTS} arch/${processors}/${name})
    set(path ${PROJECT_SOURCE_DIR}/src/${path})
    file(GLOB found CONFIGURE_DEPENDS ${path}/*.c ${path}/*.cpp ${path}/*.S)
    list(APPEND sources ${found})
    file(GLOB found CONFIGURE_DEPENDS ${path}/*.h ${path}/*.hpp ${path}/*.def)
    list(APPEND headers ${found})
  endforeach()
  add_module(${name} "${headers}" ${reach})

  target_of(target ${name})
  # Of the folders that cannot reach LLVM, only format is told its version.
  if(LLSCOPE_MAIN_BUILD AND NOT LLVM IN_LIST reach AND NOT name STREQUAL format)
    set(${name}_PREBUILT ${LLSCOPE_MAIN_BUILD}/lib${target}.a)
  endif()
  if(${name}_PREBUILT)
    add_library(${target} STATIC IMPORTED GLOBAL)
    set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${name}_PREBUILT}
      IMPORTED_LINK_INTERFACE_LANGUAGES CXX)
  else()
    add_library(${target} STATIC ${sources})
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:C,CXX>:-fmodules-decluse;-fmodule-name=${target};-fmodule-map-file=${MODULE_MAP}>")
  endif()
  foreach(used ${ARG_USES})
    if(used IN_LIST FOLDERS)
      target_of(used_target ${used})
      target_link_libraries(${target} INTERFACE ${used_target})
    endif()
  endforeach()
endfunction()

# Links all of each folder into the target, and from the folders that those use, what is needed.
function(link_folders target)
  foreach(name ${ARGN})
    target_of(archive ${name})
    target_link_libraries(${target} PRIVATE
      -Wl,--whole-archive $<TARGET_FILE:${archive}> -Wl,--no-whole-archive)
    list(APPEND archives ${archive})
  endforeach()
  add_dependencies(${target} ${archives})
  target_link_libraries(${target} PRIVATE ${archives})
endfunction()

# The arguments after the folder's name are libraries that any folder may use.
function(add_trial_link name)
  target_of(target ${name})
  add_library(${target}_alone MODULE ${EMPTY_SOURCE})
  set_target_properties(${target}_alone PROPERTIES LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/trial_links)
  link_folders(${target}_alone ${name})
  foreach(used ${${name}_REACH})
    target_link_libraries(${target}_alone PRIVATE ${${used}_FILE})
  endforeach()
  target_link_libraries(${target}_alone PRIVATE ${ARGN})
  target_link_options(${target}_alone PRIVATE --ld-path=${LLVM_BIN_DIR}/ld.lld -s LINKER:-z,defs)
endfunction()

set(EMPTY_SOURCE ${PROJECT_SOURCE_DIR}/src/runtime/placeholder/empty.S)
outside_library(LLVM "${LLVM_LIBRARY}" ${LLVM_INCLUDE_DIR}/llvm-c/*.h)
outside_library(SQLite ${SQLITE_LIBRARY} ${SQLITE_INCLUDE_DIR}/sqlite3.h)
include(${CMAKE_CURRENT_LIST_DIR}/FolderTable.cmake)
file(CONFIGURE OUTPUT ${MODULE_MAP} CONTENT "${module_map_text}" @ONLY)
