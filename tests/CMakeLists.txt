find_library(CMOCKA_LIBRARY cmocka)
find_program(PYTHON python3)
if(NOT CMOCKA_LIBRARY OR NOT PYTHON)
  message(STATUS "The tests need cmocka and Python 3; `make setup` installs them on Debian and its derivatives")
  return()
endif()

set(LLSCOPE_ARCHIVES folder_session)
function(add_test_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} ${LLSCOPE_ARCHIVES} ${SQLITE_LIBRARY} ${COMMON_LIBRARIES}
    ${LLVM_LIBRARY} ${CMOCKA_LIBRARY})
  target_link_options(${name} PRIVATE --ld-path=${LLVM_BIN_DIR}/ld.lld)
endfunction()

function(add_unit_test name)
  add_test_program(${name} ${ARGN})
  add_dependencies(unit_tests ${name})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endfunction()

add_custom_target(unit_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_sources})
  get_filename_component(name ${source} NAME_WE)
  add_unit_test(${name} ${source})
endforeach()

# Each fuzz target is also a unit test. The search itself is only worth building with LLSCOPE_FUZZ.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*_fuzz.c)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_unit_test(${name}_test ${source} fuzz/replay.c)
  add_test_program(${name} ${source} fuzz/libfuzzer.c)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
set_property(SOURCE fuzz/machine_fuzz.c PROPERTY COMPILE_DEFINITIONS
  SAMPLE_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs/machine_sample.cpp")
foreach(name unwind_fuzz unwind_fuzz_test)
  target_link_options(${name} PRIVATE LINKER:--wrap=_dl_find_object)
endforeach()

# This one has copies of the archives, in which the calls that can fail go to faults/inject.c.
set(REDIRECTED ${CMAKE_CURRENT_SOURCE_DIR}/faults/redirected.txt)
set(faulty_folders ${LIBRARY_FOLDERS})
list(REMOVE_ITEM faulty_folders bridge)
foreach(name ${faulty_folders})
  target_of(archive ${name})
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/faulty_${archive}.a)
  add_custom_command(OUTPUT ${copy} DEPENDS ${archive} ${REDIRECTED}
    COMMAND ${CMAKE_OBJCOPY} --redefine-syms=${REDIRECTED} $<TARGET_FILE:${archive}> ${copy})
  list(APPEND faulty_archives ${copy})
endforeach()
set(LLSCOPE_ARCHIVES
  -Wl,--start-group ${faulty_archives} $<TARGET_FILE:folder_bridge> -Wl,--end-group)
add_unit_test(faults_test faults/faults_test.c faults/sweep.c faults/inject.c ${faulty_archives})
add_dependencies(faults_test folder_bridge)
set_target_properties(faults_test PROPERTIES LINKER_LANGUAGE CXX)
target_link_options(faults_test PRIVATE LINKER:--wrap=free)
target_compile_definitions(faults_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

add_executable(jit_run hosts/jit_run.cpp)
set_target_properties(jit_run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(jit_run llscope)
target_link_options(jit_run PRIVATE LINKER:-z,now)
add_executable(embedding hosts/embedding.cpp)
set_target_properties(embedding PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  ENABLE_EXPORTS ON)
target_compile_options(embedding PRIVATE -O0)
target_link_libraries(embedding llscope)
foreach(name procedures effects)
  add_executable(${name} hosts/${name}.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} folder_machine ${LLVM_LIBRARY})
endforeach()
add_custom_target(test_hosts DEPENDS embedding jit_run procedures effects)

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(source ${command_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND ${PYTHON} -B run.py ${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(${name} PROPERTIES LABELS command
    ENVIRONMENT "LLSCOPE_BUILD=${CMAKE_BINARY_DIR};LLSCOPE_LLVM_BIN=${LLVM_BIN_DIR}")
endforeach()

add_test(NAME report_page COMMAND sh test/run.sh page
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
add_test(NAME report_types COMMAND sh test/run.sh types
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
add_test(NAME report_reading COMMAND sh test/run.sh reading
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
set_tests_properties(report_page report_reading report_types PROPERTIES LABELS command
  ENVIRONMENT LLSCOPE_BUILD=${CMAKE_BINARY_DIR})

function(label_tests label)
  set_property(TEST ${ARGN} APPEND PROPERTY LABELS ${label})
endfunction()

# What depends on LLVM's version, through the bridge or through the code that it generates.
label_tests(llvm arm_effects_test attach_test bitcode_test
  host_test linking_test live_depth_test live_test sessions_test production_test removal_test
  symbolize_test timer_test
  test_allocation_paths test_arming test_contexts test_reached
  test_backtrace test_bridges test_llvm_copies test_cc test_embedding test_intrinsics test_jit_events test_launcher test_library test_llvm_stress
  test_changes test_feedback test_frontend test_remarks test_own_passes test_passes test_registered_code
  test_production test_record_jit test_stack test_stack_inputs
  test_stack_linking test_stack_painting
  test_symbolize test_instruction_effects test_tail_calls test_targets test_targets_fields test_types test_library_accesses test_walk)

# What runs under each sanitizer. These command tests link nothing with the library themselves.
get_property(unit_test_names TARGET unit_tests PROPERTY MANUALLY_ADDED_DEPENDENCIES)
label_tests(address ${unit_test_names}
  test_diff test_memory test_record test_report)
label_tests(thread decoder_test pipeline_test test_reader_threads)

# What runs for AArch64 under emulation: the first in CI, and both in `make test-all`.
# Without this, the emulator puts the sections of a JIT's object beyond each other's reach.
if(CMAKE_CROSSCOMPILING)
  list(REMOVE_ITEM unit_test_names arm_effects_test) # which starts an emulator of its own
  set_tests_properties(${unit_test_names} PROPERTIES ENVIRONMENT QEMU_RESERVED_VA=4G)
endif()
# sessions_test needs more addresses than the emulator can map, so test_aarch64_kernel runs it.
list(REMOVE_ITEM unit_test_names sessions_test)
set(brief test_aarch64 host_test unwind_test)
label_tests(aarch64_brief ${brief})
label_tests(aarch64 ${brief} ${unit_test_names} arm_effects_test
  test_aarch64_kernel test_backtrace test_calls test_contexts test_cross test_intrinsics test_library_accesses test_memory test_nesting
  test_record_jit test_record_lli test_registered_code test_release test_samples test_tail_calls test_trace)

# The slowest start first, even in a new build folder, so that none is left running alone at the end.
set_tests_properties(faults_test report_page report_reading test_limits test_rust test_stack_painting
  test_symbolize test_tail_calls test_unusual_frames timer_test PROPERTIES COST 100)
