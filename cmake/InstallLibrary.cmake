# What a host is built against: the headers, the CMake package, and each library with its .pc file.
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH LIB_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
ask_llvm(LLVM_LINK_OPTION "--link-shared;--libs")

function(install_library target pkg_config_file)
  # CMake refuses a plain path within the checkout, where a cross build has its LLVM.
  target_include_directories(${target}
    INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}> $<1:${LLVM_INCLUDE_DIR}>)
  install(TARGETS ${target} EXPORT llscope)
  configure_file(packaging/${pkg_config_file}.in ${pkg_config_file} @ONLY)
  install(FILES ${CMAKE_BINARY_DIR}/${pkg_config_file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(TARGET llscope)
  set_target_properties(llscope PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install_library(llscope llscope.pc)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/Static.cmake)
install(DIRECTORY include/llscope TYPE INCLUDE)

set(PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/llscope)
install(EXPORT llscope NAMESPACE llscope:: FILE llscope-config.cmake DESTINATION ${PACKAGE_DIR})
write_basic_package_version_file(llscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/llscope-config-version.cmake DESTINATION ${PACKAGE_DIR})
