# The libraries that are loaded into other programs.

# clang and lld supply LLVM's symbols.
add_library(plugin MODULE ${EMPTY_SOURCE})
set_target_properties(plugin PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${PLUGIN_FILE}
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
link_folders(plugin plugin)
target_link_libraries(plugin PRIVATE ${ZSTD_LIBRARY})
target_link_options(plugin PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/plugin/exports.map)

# The runtime's own calls of the functions that it stands in for must not come back to it.
set(STAND_INS ${PROJECT_SOURCE_DIR}/src/runtime/preload/stand_ins.def)
set(WRAP_OPTIONS ${CMAKE_BINARY_DIR}/wrap_options.txt)
add_custom_command(OUTPUT ${WRAP_OPTIONS} DEPENDS ${STAND_INS} VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -E -P -x c "-DSTAND_IN(hooks,name)=--wrap=name" ${STAND_INS}
    -o ${WRAP_OPTIONS})
# Its stand-ins for LLVM's functions have LLVM's symbol versions, which the linker must be told of.
set(LLVM_VERSIONS ${PROJECT_SOURCE_DIR}/src/runtime/preload/llvm_versions.h)
set(VERSION_SCRIPT ${CMAKE_BINARY_DIR}/llvm_versions.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${LLVM_VERSIONS})
file(READ ${LLVM_VERSIONS} text)
string(REGEX MATCHALL "[A-Z0-9_.]+, __VA_ARGS__" symbol_versions "${text}")
list(TRANSFORM symbol_versions REPLACE ",.*" " {}")
# The loader binds a reference that has no version to a library's first, so that one is empty.
file(CONFIGURE OUTPUT ${VERSION_SCRIPT} CONTENT "LLSCOPE_NONE {};${symbol_versions};\n")
add_library(runtime MODULE ${EMPTY_SOURCE} ${WRAP_OPTIONS})
set_target_properties(runtime PROPERTIES PREFIX llscope- LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY} LINK_DEPENDS "${WRAP_OPTIONS};${VERSION_SCRIPT}")
link_folders(runtime runtime/preload runtime)
target_link_options(runtime PRIVATE -Wl,@${WRAP_OPTIONS} LINKER:-z,start-stop-visibility=hidden
  LINKER:--version-script=${VERSION_SCRIPT} LINKER:-z,now LINKER:-z,defs)

# The agent has no runtime of its own, and no run path, because its LLVM is loaded already.
name_agent(AGENT_FILE)
set(agent_folders ${agent_REACH})
list(FILTER agent_folders EXCLUDE REGEX "^(runtime|LLVM)")
list(TRANSFORM agent_folders REPLACE "/" "_")
list(TRANSFORM agent_folders REPLACE ".+" "$<TARGET_FILE:folder_\\0>" OUTPUT_VARIABLE agent_archives)
list(TRANSFORM agent_folders PREPEND folder_)
add_library(agent MODULE ${EMPTY_SOURCE})
add_dependencies(agent folder_agent ${agent_folders})
set_target_properties(agent PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${AGENT_FILE}
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY} LINKER_LANGUAGE CXX SKIP_BUILD_RPATH ON)
target_link_libraries(agent PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:folder_agent> -Wl,--no-whole-archive
  -Wl,--start-group ${agent_archives} -Wl,--end-group ${LLVM_LIBRARY} ${ZSTD_LIBRARY} ${UTF8PROC_LIBRARY})
target_link_options(agent PRIVATE LINKER:--as-needed LINKER:--gc-sections LINKER:-z,defs
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/agent/exports.map)

add_library(placeholder MODULE ${EMPTY_SOURCE})
set_target_properties(placeholder PROPERTIES PREFIX llscope- LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_options(placeholder PRIVATE -nostdlib)

add_custom_target(guests)
add_dependencies(guests plugin runtime placeholder agent)
