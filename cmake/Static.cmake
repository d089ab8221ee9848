# libllscope.a, for hosts that link LLVM statically. An LLVM that has no static libraries gets none.
set(components all-targets asmparser bitreader bitwriter debuginfodwarf irreader linker mcjit orcjit
  orctargetprocess passes)
if(LLVM_MAJOR GREATER_EQUAL 22)
  list(APPEND components plugins)
endif()
ask_llvm_for_list(LLVM_ARCHIVES "--link-static;--libfiles;${components}")
if(NOT LLVM_ARCHIVES)
  if(LLSCOPE_ONLY)
    missing("LLVM's static libraries in ${LLVM_LIBRARY_DIR}" llvm-${LLVM_MAJOR}-dev)
  endif()
  return()
endif()
ask_llvm_for_list(llvm_needs "--link-static;--system-libs;${components}")

foreach(name ${LIBRARY_FOLDERS})
  target_of(archive ${name})
  list(APPEND library_targets ${archive})
  list(APPEND library_archives $<TARGET_FILE:${archive}>)
endforeach()

# The folders become one object, in which llscope's inner names are local and cannot clash with the
# host's. Those of C++ stay global, for an inline function or variable must be one with LLVM's.
set(whole ${CMAKE_BINARY_DIR}/llscope.o)
add_custom_command(OUTPUT ${whole} DEPENDS ${library_targets} VERBATIM
  COMMAND ${CMAKE_LINKER} -r --whole-archive ${library_archives} -o ${whole}
  COMMAND ${CMAKE_OBJCOPY} --strip-debug --wildcard --keep-global-symbol=llscope_*
    --keep-global-symbol=_Z* ${whole})

set(static_needs ${LLVM_ARCHIVES} -L${LLVM_LIBRARY_DIR} ${llvm_needs} ${SQLITE_LIBRARY} ${COMMON_LIBRARIES} -lstdc++ -lm)
add_library(llscope_static STATIC ${whole})
set_target_properties(llscope_static PROPERTIES OUTPUT_NAME llscope EXPORT_NAME static LINKER_LANGUAGE C
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(llscope_static INTERFACE ${static_needs})

list(JOIN static_needs " " STATIC_LINK_OPTIONS)
install_library(llscope_static llscope-static.pc)
