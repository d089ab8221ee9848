# Everything finds the rest by relative paths, so an installed prefix can be moved.
set_target_properties(command PROPERTIES INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS launcher)
install(FILES ${OTHER_NAMES} TYPE BIN)
install(TARGETS command plugin runtime placeholder DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope)
install(TARGETS agent DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope COMPONENT bridges)
install(FILES include/llscope/annotate.h DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope/include/llscope)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

add_custom_command(OUTPUT llscope.1 DEPENDS launcher command packaging/man_page.sh VERBATIM
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/man_page.sh $<TARGET_FILE:launcher> llscope.1)
add_custom_target(man_page ALL DEPENDS llscope.1)
install(FILES ${CMAKE_BINARY_DIR}/llscope.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME llscope
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The llscope project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${PROJECT_DESCRIPTION}")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Stack depth, calls, memory locality, stack traces and compile time, from a
command or from a C library that attaches to a JIT.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/cpack.cmake)
configure_file(packaging/shlibs.in shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_BINARY_DIR}/shlibs)
# Found through a run path, LLVM escapes dpkg-shlibdeps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_MAJOR}, lld-${LLVM_MAJOR}, libllvm${LLVM_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm-${LLVM_MAJOR}-dev")
include(CPack)
