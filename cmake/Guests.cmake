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
add_library(runtime MODULE ${EMPTY_SOURCE} ${WRAP_OPTIONS})
set_target_properties(runtime PROPERTIES PREFIX llscope- LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY} LINK_DEPENDS ${WRAP_OPTIONS})
link_folders(runtime runtime/preload runtime)
target_link_options(runtime PRIVATE -Wl,@${WRAP_OPTIONS} LINKER:-z,start-stop-visibility=hidden
  LINKER:-z,now LINKER:-z,defs)

add_library(placeholder MODULE ${EMPTY_SOURCE})
set_target_properties(placeholder PROPERTIES PREFIX llscope- LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PRIVATE_DIRECTORY})
target_link_options(placeholder PRIVATE -nostdlib)

add_custom_target(guests)
add_dependencies(guests plugin runtime placeholder)
