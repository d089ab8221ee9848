# Everything finds the rest by relative paths, so an installed prefix can be moved.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH LIB_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set_target_properties(command PROPERTIES INSTALL_RPATH $ORIGIN/..)
set_target_properties(command llscope PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(llscope
  INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}> ${LLVM_INCLUDE_DIR})

install(TARGETS launcher)
install(FILES ${OTHER_NAMES} TYPE BIN)
install(TARGETS llscope EXPORT llscope)
install(TARGETS command plugin runtime placeholder DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope)
install(DIRECTORY include/llscope TYPE INCLUDE)
install(FILES include/llscope/annotate.h DESTINATION ${CMAKE_INSTALL_LIBDIR}/llscope/include/llscope)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/llscope)
install(EXPORT llscope NAMESPACE llscope:: FILE llscope-config.cmake DESTINATION ${PACKAGE_DIR})
write_basic_package_version_file(llscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/llscope-config-version.cmake DESTINATION ${PACKAGE_DIR})

ask_llvm(LLVM_LIBRARY_DIR --libdir)
ask_llvm(LLVM_LINK_OPTION "--link-shared;--libs")
configure_file(packaging/llscope.pc.in llscope.pc @ONLY)
install(FILES ${CMAKE_BINARY_DIR}/llscope.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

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
configure_file(packaging/shlibs.in shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_BINARY_DIR}/shlibs)
# Found through a run path, LLVM escapes dpkg-shlibdeps.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_MAJOR}, lld-${LLVM_MAJOR}, libllvm${LLVM_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm-${LLVM_MAJOR}-dev")
include(CPack)
