# Builds the agent for each LLVM in LLSCOPE_BRIDGES. Each is a build of its own, with
# LLSCOPE_ONLY=agent, which takes from this one the folders that do not depend on LLVM.
include(ExternalProject)

# An agent that is no longer built would not fit the runtime for long.
if(NOT LLSCOPE_BRIDGES STREQUAL "${BUILT_BRIDGES}")
  file(GLOB agents ${PRIVATE_DIRECTORY}/llscope-agent-*)
  file(REMOVE "" ${agents})
  set(BUILT_BRIDGES "${LLSCOPE_BRIDGES}" CACHE INTERNAL "")
endif()

function(add_bridge wanted)
  find_llvm_config(LLVM_CONFIG ${wanted})
  name_agent(name)
  if(name STREQUAL AGENT_FILE OR TARGET ${name})
    return()
  endif()
  set(folder ${CMAKE_BINARY_DIR}/bridges/${name})
  foreach(setting CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_C_COMPILER_LAUNCHER
      CMAKE_CXX_COMPILER_LAUNCHER CMAKE_C_FLAGS CMAKE_CXX_FLAGS CMAKE_INSTALL_PREFIX CMAKE_INSTALL_LIBDIR LLSCOPE_WERROR)
    list(APPEND settings "-D${setting}:STRING=${${setting}}")
  endforeach()
  # Only one step at a time has the terminal, so the builds do not all start at once.
  ExternalProject_Add(${name} PREFIX ${folder} SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${folder}/build
    CMAKE_ARGS --log-level=WARNING --no-warn-unused-cli -DLLSCOPE_LLVM=${LLVM_CONFIG} -DLLSCOPE_ONLY=agent
      -DLLSCOPE_MAIN_BUILD=${CMAKE_BINARY_DIR}
    CMAKE_CACHE_ARGS ${settings}
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target agent BUILD_ALWAYS ON USES_TERMINAL_BUILD ON
    INSTALL_COMMAND "")
  add_dependencies(${name} agent)
  install(SCRIPT ${folder}/build/cmake_install.cmake COMPONENT bridges)
  ask_llvm(tools --bindir)
  set(bridged_tools ${bridged_tools} ${tools} PARENT_SCOPE)
endfunction()

set(bridged_tools ${LLVM_BIN_DIR})
foreach(wanted ${LLSCOPE_BRIDGES})
  add_bridge(${wanted})
endforeach()
# For the tests, which run each one's lli.
file(WRITE ${CMAKE_BINARY_DIR}/bridged_llvms.txt "${bridged_tools}")
