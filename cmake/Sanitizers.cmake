# Builds for testing under a sanitizer. They are not installed, and lean on a plain build.
set(LLSCOPE_SANITIZE "" CACHE STRING "address, for ASan and UBSan; or thread")
set(LLSCOPE_PLAIN_BUILD "" CACHE PATH "With LLSCOPE_SANITIZE: a build folder that has no sanitizer")
option(LLSCOPE_PLAIN_BRIDGE "Take the bridge from that build, which saves most of the time" OFF)
option(LLSCOPE_FUZZ "With LLSCOPE_SANITIZE=address: also build for libFuzzer" OFF)

if(LLSCOPE_SANITIZE STREQUAL address)
  # JIT code has no type hash in front of its functions for UBSan to read.
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize=function,vptr
    -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(LLSCOPE_SANITIZE STREQUAL thread)
  add_compile_options(-O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(LLSCOPE_SANITIZE)
  message(FATAL_ERROR "LLSCOPE_SANITIZE is address or thread, not ${LLSCOPE_SANITIZE}")
endif()
if(LLSCOPE_PLAIN_BRIDGE)
  set(bridge_PREBUILT ${LLSCOPE_PLAIN_BUILD}/libfolder_bridge.a)
endif()
if(LLSCOPE_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
endif()

# What is loaded into clang and into users' programs has no sanitizer's runtime around it.
function(borrow_guests)
  file(RELATIVE_PATH folder ${CMAKE_BINARY_DIR} ${PRIVATE_DIRECTORY})
  name_agent(agent)
  set(guests ${PLUGIN_FILE} ${agent} llscope-runtime.so llscope-placeholder.so)
  list(TRANSFORM guests PREPEND ${LLSCOPE_PLAIN_BUILD}/${folder}/)
  add_custom_target(guests
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${guests} ${PRIVATE_DIRECTORY})
endfunction()
