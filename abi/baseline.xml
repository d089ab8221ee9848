<abi-corpus version='2.1' architecture='elf-amd-x86_64'>
  <elf-variable-symbols>
    <elf-symbol name='is_LLSCOPE_BUILDS_ALL_PROBES' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_BUILDS_CHOSEN_PROBES' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_CALL_FILLED' size='9' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_CALL_RESUMED' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_CALL_RETURNS' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_CALL_TAIL' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_BACKTRACES' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_BLOCKS' size='17' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_CALLS' size='9' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_CONTEXTS' size='129' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_FRAMES' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_MEMORY' size='33' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_PASSES' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_COLLECT_SAMPLES' size='65' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_ARGUMENT' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_INPUT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_MEMORY' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_NOT_FOUND' size='7' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_SYSTEM' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_ERROR_UNSUPPORTED' size='6' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_EXPOSE_GDB' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_EXPOSE_PERF' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_CALLGRIND' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_CHROME' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_CSV' size='6' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_DOT' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_FOLDED' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_PPROF' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FORMAT_SAMPLE_PROFILE' size='7' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FRAME_GAP' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FRAME_INLINED' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FRAME_PHYSICAL' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_FRAME_TAIL' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_GAP_ASM' size='17' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_GAP_DYNAMIC' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_GAP_EXTERNAL' size='9' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_GAP_INDIRECT' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_GAP_RECURSION' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_MEMORY_ALLOCATE' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_MEMORY_FREE' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_MEMORY_READ' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_MEMORY_WRITE' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_OK' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PASSES_INSTRUCTIONS' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PASSES_TIMELINE' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PHASE_ANALYSIS' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PHASE_CODEGEN' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PHASE_HOST' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_PHASE_OPTIMIZE' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_REUSE_BINS' size='64' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_SUMMED_CALLEE' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_SUMMED_CALLER' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_TRACE_CALLS' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_TRACE_MEMORY' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VALUE_BLOB' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VALUE_INTEGER' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VALUE_NULL' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VALUE_REAL' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VALUE_TEXT' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_ASSUMPTIONS' size='9' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_BACKTRACE' size='5' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_CALLS' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_CALL_TREE' size='10' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_CHANGES' size='18' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_CONTEXTS' size='15' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_FOLDED' size='13' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_FRAMES' size='7' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_FUNCTION' size='11' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_LAYOUT' size='16' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_MEMORY' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_PASSES' size='6' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_REMARKS' size='17' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_REPORT' size='14' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_STACK' size='2' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_STACK_USAGE' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_SUMMARY' size='1' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='is_LLSCOPE_VIEW_TRACE' size='12' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_add__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_add_external__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_add_file__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_add_firmware__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_add_observed__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_create__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_assumptions_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_attach_lljit__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_attach_mcjit__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_attach_orc__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_backtrace_capture__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_backtrace_frames__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_backtrace_of_throw__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_backtrace_print__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_backtrace_watch_throws__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_close__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_frame_start__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_frames__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_global__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_locals__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_open__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_pointer_bytes__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_binary_symbol__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_call_main__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_can_cache__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_can_compile__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_check_context__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_code_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_code_generate__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_code_loaded__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_compilation_begin__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_compilation_end__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_compile_files__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_compile_object__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_crash_handler_add_thread__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_detach__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_diff_check__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_diff_create__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_diff_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_diff_print__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_emit_to_file__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_emit_to_memory_buffer__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_error_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_error_get_code__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_error_message__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_format_find__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_install_crash_handler__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_interpose__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_keep_exact_frames__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_link_program__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_llvm_version__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_object_loaded__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_object_removed__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_pass_times_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_pool_allocated__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_pool_freed__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_assume__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_caches__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_check_path__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_check_stack__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_close__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_compile_time__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_export__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_export_file__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_fields__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_memory__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_memory_objects__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_memory_sites__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_merge__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_next_uses__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_open__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_optimal_misses__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_print__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_query__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_save__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_save_report__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_stack__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_stack_at__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_task__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_profile_types__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_recording_start__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_recording_stop__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_remarks_begin__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_remarks_end__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_rows_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_run_passes__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_allocation__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_allocator__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_binary__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_entry__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_note__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_add_pass_times__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_apply_counts__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_assume__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_block_counts__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_child_ended__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_counts__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_create__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_depth__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_depth_at__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_emit__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_expect_program__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_fork__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_on_call__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_on_frame__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_on_memory__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_on_pass_times__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_pause__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_prepare_exec__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_profile__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_progress__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_remove_allocation__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_reset_counts__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_resume__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_session_set_pass_details__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_add__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_begin_legacy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_begin_span__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_create__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_destroy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_enable__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_end_legacy__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_end_span__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_hook__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_read__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_timer_reset__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_version__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_watch_process__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='llscope_wrap_allocator__LLSCOPE_0_1' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='abi.c' language='LANG_C11'>
    <type-decl name='__ARRAY_SIZE_TYPE__' size-in-bits='64' id='7ff19f0f'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='80' id='f0110942'>
      <subrange length='10' type-id='7ff19f0f' id='487da03a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='88' id='ac0e5f9f'>
      <subrange length='11' type-id='7ff19f0f' id='847bc017'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1032' id='1f1e62ff'>
      <subrange length='129' type-id='7ff19f0f' id='5aadf557'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='96' id='ac151b64'>
      <subrange length='12' type-id='7ff19f0f' id='84827bdc'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='104' id='f01347d9'>
      <subrange length='13' type-id='7ff19f0f' id='487fded1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='112' id='f01a039e'>
      <subrange length='14' type-id='7ff19f0f' id='48882d96'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='120' id='ec17bebb'>
      <subrange length='15' type-id='7ff19f0f' id='8484ba73'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='7ff19f0f' id='848d0938'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='136' id='b01d7075'>
      <subrange length='17' type-id='7ff19f0f' id='888ad0ed'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='144' id='affd1cca'>
      <subrange length='18' type-id='7ff19f0f' id='489127f2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8' id='89feb1ec'>
      <subrange length='1' type-id='7ff19f0f' id='52f813b4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='160' id='664ac0b7'>
      <subrange length='20' type-id='7ff19f0f' id='fdca39cf'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1824' id='8a80f475'>
      <subrange length='228' type-id='7ff19f0f' id='302cae6d'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='16' id='49f79167'>
      <subrange length='2' type-id='7ff19f0f' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='264' id='12da2087'>
      <subrange length='33' type-id='7ff19f0f' id='6a5934df'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='24' id='4df9d64a'>
      <subrange length='3' type-id='7ff19f0f' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='32' id='8e0573fd'>
      <subrange length='4' type-id='7ff19f0f' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='40' id='4a08da88'>
      <subrange length='5' type-id='7ff19f0f' id='53010e10'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='512' id='59daf3ef'>
      <subrange length='64' type-id='7ff19f0f' id='b10be967'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='520' id='5ddd38d2'>
      <subrange length='65' type-id='7ff19f0f' id='b50e2e4a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='48' id='4a008bc3'>
      <subrange length='6' type-id='7ff19f0f' id='52fa524b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='56' id='4e02d0a6'>
      <subrange length='7' type-id='7ff19f0f' id='16fc326e'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='64' id='8e100159'>
      <subrange length='8' type-id='7ff19f0f' id='56e0c0b1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='72' id='4a11d4e4'>
      <subrange length='9' type-id='7ff19f0f' id='12e4273c'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='LLVMCodeGenFileType' naming-typedef-id='192bcfdc' id='4a1402f0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='LLVMAssemblyFile' value='0'/>
      <enumerator name='LLVMObjectFile' value='1'/>
    </enum-decl>
    <enum-decl name='llscope_error_code' id='394dcd1b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='LLSCOPE_OK' value='0'/>
      <enumerator name='LLSCOPE_ERROR_MEMORY' value='1'/>
      <enumerator name='LLSCOPE_ERROR_ARGUMENT' value='2'/>
      <enumerator name='LLSCOPE_ERROR_INPUT' value='3'/>
      <enumerator name='LLSCOPE_ERROR_SYSTEM' value='4'/>
      <enumerator name='LLSCOPE_ERROR_UNSUPPORTED' value='5'/>
      <enumerator name='LLSCOPE_ERROR_NOT_FOUND' value='6'/>
    </enum-decl>
    <enum-decl name='llscope_format' id='9ac0cb16'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='LLSCOPE_FORMAT_PPROF' value='0'/>
      <enumerator name='LLSCOPE_FORMAT_CALLGRIND' value='1'/>
      <enumerator name='LLSCOPE_FORMAT_CHROME' value='2'/>
      <enumerator name='LLSCOPE_FORMAT_FOLDED' value='3'/>
      <enumerator name='LLSCOPE_FORMAT_DOT' value='4'/>
      <enumerator name='LLSCOPE_FORMAT_CSV' value='5'/>
      <enumerator name='LLSCOPE_FORMAT_SAMPLE_PROFILE' value='6'/>
    </enum-decl>
    <enum-decl name='llscope_phase' id='bbcb554c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='LLSCOPE_PHASE_OPTIMIZE' value='0'/>
      <enumerator name='LLSCOPE_PHASE_ANALYSIS' value='1'/>
      <enumerator name='LLSCOPE_PHASE_CODEGEN' value='2'/>
      <enumerator name='LLSCOPE_PHASE_HOST' value='3'/>
    </enum-decl>
    <enum-decl name='llscope_view' id='9cbaaee4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='LLSCOPE_VIEW_SUMMARY' value='0'/>
      <enumerator name='LLSCOPE_VIEW_STACK' value='1'/>
      <enumerator name='LLSCOPE_VIEW_CALLS' value='2'/>
      <enumerator name='LLSCOPE_VIEW_MEMORY' value='3'/>
      <enumerator name='LLSCOPE_VIEW_BACKTRACE' value='4'/>
      <enumerator name='LLSCOPE_VIEW_PASSES' value='5'/>
      <enumerator name='LLSCOPE_VIEW_FRAMES' value='6'/>
      <enumerator name='LLSCOPE_VIEW_STACK_USAGE' value='7'/>
      <enumerator name='LLSCOPE_VIEW_ASSUMPTIONS' value='8'/>
      <enumerator name='LLSCOPE_VIEW_CALL_TREE' value='9'/>
      <enumerator name='LLSCOPE_VIEW_FUNCTION' value='10'/>
      <enumerator name='LLSCOPE_VIEW_TRACE' value='11'/>
      <enumerator name='LLSCOPE_VIEW_FOLDED' value='12'/>
      <enumerator name='LLSCOPE_VIEW_REPORT' value='13'/>
      <enumerator name='LLSCOPE_VIEW_CONTEXTS' value='14'/>
      <enumerator name='LLSCOPE_VIEW_LAYOUT' value='15'/>
      <enumerator name='LLSCOPE_VIEW_REMARKS' value='16'/>
      <enumerator name='LLSCOPE_VIEW_CHANGES' value='17'/>
    </enum-decl>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='_IO_FILE' size-in-bits='1728' is-struct='yes' visibility='default' id='ec1ed955'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='_flags' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='_IO_read_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='_IO_read_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='_IO_read_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='_IO_write_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='_IO_write_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='_IO_write_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='_IO_buf_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='_IO_buf_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='_IO_save_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='_IO_backup_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='_IO_save_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='_markers' type-id='e4c6fa61' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='_chain' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='_fileno' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='_flags2' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='_old_offset' type-id='79989e9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='_cur_column' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1040'>
        <var-decl name='_vtable_offset' type-id='28577a57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1048'>
        <var-decl name='_shortbuf' type-id='89feb1ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='_lock' type-id='cecf4ea7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='_offset' type-id='724e4de6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='_codecvt' type-id='570f8c59' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='_wide_data' type-id='c65a1f29' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='_freeres_list' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='_freeres_buf' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='__pad5' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='_mode' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='_unused2' type-id='664ac0b7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_allocation' size-in-bits='448' is-struct='yes' visibility='default' id='c9c4c1f2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='address' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_allocator' size-in-bits='192' is-struct='yes' visibility='default' id='9c177b39'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocate' type-id='7fe259ce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reallocate' type-id='0bc7c9b4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='release' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_applied_counts' size-in-bits='192' is-struct='yes' visibility='default' id='f8e5685e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='counted' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='different' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='unseen' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_binary_frame' size-in-bits='512' is-struct='yes' visibility='default' id='392ee61b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='linkage_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='short_name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='relative_file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='column' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='discriminator' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='inlined' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_binary_local' size-in-bits='576' is-struct='yes' visibility='default' id='8ee29b61'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='has_offset' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='has_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='has_tag_offset' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='tag_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_binary_options' size-in-bits='256' is-struct='yes' visibility='default' id='125e5ac4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='debug_folders' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dwp' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='keep_mangled' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_bitcode_options' size-in-bits='448' is-struct='yes' visibility='default' id='232762c7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cpu' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='features' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='level' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='relocation' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='code_model' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_block' size-in-bits='320' is-struct='yes' visibility='default' id='fb2b8bfd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='place' type-id='ec1752ba' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='label' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='function' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instructions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='summed' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_cache' size-in-bits='384' is-struct='yes' visibility='default' id='47cffd7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ways' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='touches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='misses' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='conflict_misses' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_code' size-in-bits='320' is-struct='yes' visibility='default' id='be00a6b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='object' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='object_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='anchors' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='anchor_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_compile_options' size-in-bits='896' is-struct='yes' visibility='default' id='d8991584'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='level' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pipeline' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='target' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='clang_arguments' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='clang_argument_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='progress' type-id='76794904' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='warn' type-id='8102f025' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='repeat' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='frontend' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='672'>
        <var-decl name='remarks' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='changes' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='reproduce' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='reproducer' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_crash_options' size-in-bits='128' is-struct='yes' visibility='default' id='b1a95cce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='descriptor' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='host_first' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_depth' size-in-bits='2112' is-struct='yes' visibility='default' id='84090c99'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='frame_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='worst_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gaps' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='assumed' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instrumented' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='reason' type-id='8a80f475' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_edge' size-in-bits='320' is-struct='yes' visibility='default' id='04135829'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='site' type-id='ec1752ba' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='callee' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='callee_ir' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='indirect' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='summed' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_export_options' size-in-bits='448' is-struct='yes' visibility='default' id='a7691e63'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='metric' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='table' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='filter' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='top' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='cache_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='warnings' type-id='822cd80b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_field' size-in-bits='576' is-struct='yes' visibility='default' id='18193738'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bit_offset' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='bits' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='reads' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='writes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='misses' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_frame' size-in-bits='320' is-struct='yes' visibility='default' id='a5df3a41'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='llvm_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='frame_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dynamic' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='instrumented' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_function_start' size-in-bits='320' is-struct='yes' visibility='default' id='74c9a34b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='relative_file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='has_address' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_locality' size-in-bits='8192' is-struct='yes' visibility='default' id='b9e7fbd1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='touches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cold' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reuse' type-id='ad59520d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4160'>
        <var-decl name='misses' type-id='ad59520d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_memory_event' size-in-bits='384' is-struct='yes' visibility='default' id='3f738850'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='site' type-id='ec1752ba' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='object' type-id='01b7e037' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_memory_info' size-in-bits='8640' is-struct='yes' visibility='default' id='8725ea54'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='line_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='sample_lines' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reads' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='writes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='bytes_read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bytes_written' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='locality' type-id='21e92c8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8576'>
        <var-decl name='partial' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_memory_object' size-in-bits='9152' is-struct='yes' visibility='default' id='b167a1bf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kind' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='peak_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='unfreed_allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='unfreed_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='unread_allocations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='unread_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='bytes_read' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bytes_written' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='locality' type-id='21e92c8c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_memory_site' size-in-bits='9024' is-struct='yes' visibility='default' id='fd04ae93'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='writes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='function_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='ir' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='column' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='block' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='instruction' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='locality' type-id='21e92c8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8832'>
        <var-decl name='type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8896'>
        <var-decl name='type_id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8960'>
        <var-decl name='field' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_next_use' size-in-bits='256' is-struct='yes' visibility='default' id='d742d691'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='from_site' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='to_site' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='mean_gap' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_origin' size-in-bits='512' is-struct='yes' visibility='default' id='9ba52dae'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='place' type-id='5fc085c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_pass_span' size-in-bits='448' is-struct='yes' visibility='default' id='7405ac7e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pass' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='start_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='duration_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='phase' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='depth' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_pass_time' size-in-bits='704' is-struct='yes' visibility='default' id='b4311f7f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='pass' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='self_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='total_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='runs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='changed_runs' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='unchanged_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='instructions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='phase' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='has_changes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='has_instructions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='672'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_pass_times' size-in-bits='1024' is-struct='yes' visibility='default' id='b553dfe4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='module' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='wall_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='optimize_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='codegen_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='host_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='passes' type-id='7b423c25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='functions' type-id='7b423c25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='pairs' type-id='7b423c25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='timeline' type-id='cfe53634' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='pass_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='function_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='pair_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='timeline_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='incomplete' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='waited_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_place' size-in-bits='320' is-struct='yes' visibility='default' id='08d1529f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='column' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='block' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='instruction' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_query_options' size-in-bits='256' is-struct='yes' visibility='default' id='69b3f65d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='parameters' type-id='b9412018' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='parameter_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cache_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_rows' size-in-bits='320' is-struct='yes' visibility='default' id='f4c360c9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='row_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='column_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='columns' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='values' type-id='b9412018' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_session_options' size-in-bits='704' is-struct='yes' visibility='default' id='43313d5d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='collect' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='line_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='trace' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='sample_lines' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='trace_limit' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='exact_frames' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='sample_rate' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='expose' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='forget_removed' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='records_builds' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='omit_sources' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='profile_path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='follows_jits' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='sum_removed' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='keep_wrappers' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='simulate' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_stack_budget' size-in-bits='256' is-struct='yes' visibility='default' id='1ed5c464'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='frame_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='depth_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='filter' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_stack_info' size-in-bits='576' is-struct='yes' visibility='default' id='c5ba3a31'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='llvm_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='frame_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='worst_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='known_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='gaps' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='assumptions' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='instrumented' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='bytes_per_level' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='prebuilt' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_symbol_info' size-in-bits='384' is-struct='yes' visibility='default' id='404ad2dd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='same_section' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_task_info' size-in-bits='320' is-struct='yes' visibility='default' id='3b727ca2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='worst_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='total_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='budget_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='is_handler' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='was_found' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_threshold' size-in-bits='256' is-struct='yes' visibility='default' id='b5c84137'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='metric' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='growth' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='percent' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_timer_options' size-in-bits='128' is-struct='yes' visibility='default' id='d7e4c690'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='details' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_trace_frame' size-in-bits='704' is-struct='yes' visibility='default' id='9bbe378f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='line' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='column' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='symbol' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='library' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='note' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='address' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='frame_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_type' size-in-bits='576' is-struct='yes' visibility='default' id='e0a56cec'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='file' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='line' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='reads' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='writes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='misses' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_value' size-in-bits='320' is-struct='yes' visibility='default' id='513e75bd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='integer' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='real' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='length' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='llscope_view_options' size-in-bits='1408' is-struct='yes' visibility='default' id='5b935668'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='filter' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='sort' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='top' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cache_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='json' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='color' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='width' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='function' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='callers_of' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='callees_of' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='from' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='depth' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='bodies' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='one_thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='thread' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='object' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='range_start' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='range_end' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='warnings' type-id='822cd80b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='by' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='omit_sources' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='optimal' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='target_lists' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='FILE' type-id='ec1ed955' id='aa12d1ba'/>
    <typedef-decl name='LLVMBool' type-id='95e97e5e' id='1de6c3e1'/>
    <typedef-decl name='LLVMCodeGenFileType' type-id='4a1402f0' id='192bcfdc'/>
    <typedef-decl name='LLVMContextRef' type-id='733164ac' id='b6904595'/>
    <typedef-decl name='LLVMErrorRef' type-id='352d0187' id='4edc5502'/>
    <typedef-decl name='LLVMExecutionEngineRef' type-id='77009a61' id='11691618'/>
    <typedef-decl name='LLVMMemoryBufferRef' type-id='3b57aff0' id='808f4e59'/>
    <typedef-decl name='LLVMModuleRef' type-id='04f02dcb' id='23a9e5ce'/>
    <typedef-decl name='LLVMOrcLLJITRef' type-id='db92fb46' id='641801f9'/>
    <typedef-decl name='LLVMOrcObjectLayerRef' type-id='bd74b137' id='03ffc0dc'/>
    <typedef-decl name='LLVMOrcThreadSafeModuleRef' type-id='de7ec0f2' id='6389495d'/>
    <typedef-decl name='LLVMPassBuilderOptionsRef' type-id='88e02b9d' id='a7654ca8'/>
    <typedef-decl name='LLVMPassManagerRef' type-id='c90cc401' id='fd529234'/>
    <typedef-decl name='LLVMTargetMachineRef' type-id='e97cd98b' id='8f6fef4e'/>
    <typedef-decl name='_IO_lock_t' type-id='48b5725f' id='bb4788fa'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__off64_t' type-id='95e97e5f' id='724e4de6'/>
    <typedef-decl name='__off_t' type-id='95e97e5f' id='79989e9c'/>
    <typedef-decl name='__pid_t' type-id='95e97e5e' id='3629bad8'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eed' id='8910171f'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='llscope_allocation' type-id='c9c4c1f2' id='1fea916f'/>
    <typedef-decl name='llscope_allocator' type-id='9c177b39' id='375192aa'/>
    <typedef-decl name='llscope_applied_counts' type-id='f8e5685e' id='b506a0f7'/>
    <typedef-decl name='llscope_assumptions' type-id='fd50e8ac' id='73782993'/>
    <typedef-decl name='llscope_binary' type-id='e72c0231' id='af1e49f4'/>
    <typedef-decl name='llscope_binary_frame' type-id='392ee61b' id='38b62cc2'/>
    <typedef-decl name='llscope_binary_frame_callback' type-id='fcd9c3f6' id='55c15440'/>
    <typedef-decl name='llscope_binary_local' type-id='8ee29b61' id='95299bc4'/>
    <typedef-decl name='llscope_binary_local_callback' type-id='b664fc08' id='b0dea5a2'/>
    <typedef-decl name='llscope_binary_options' type-id='125e5ac4' id='6afc3d49'/>
    <typedef-decl name='llscope_bitcode_options' type-id='232762c7' id='5966ab28'/>
    <typedef-decl name='llscope_block' type-id='fb2b8bfd' id='d8452daa'/>
    <typedef-decl name='llscope_block_callback' type-id='6d70c4b1' id='1db34db8'/>
    <typedef-decl name='llscope_cache' type-id='47cffd7e' id='e752776d'/>
    <typedef-decl name='llscope_cache_callback' type-id='c559195d' id='d74fbbe9'/>
    <typedef-decl name='llscope_call_callback' type-id='6ddce361' id='28ffaf8d'/>
    <typedef-decl name='llscope_code' type-id='be00a6b1' id='919f6c6c'/>
    <typedef-decl name='llscope_compilation' type-id='a4f8c3df' id='62ce251c'/>
    <typedef-decl name='llscope_compile_layer' type-id='7220b287' id='5e036a04'/>
    <typedef-decl name='llscope_compile_options' type-id='d8991584' id='7301614f'/>
    <typedef-decl name='llscope_count_callback' type-id='472d3c53' id='3362efda'/>
    <typedef-decl name='llscope_crash_options' type-id='b1a95cce' id='1b21b87d'/>
    <typedef-decl name='llscope_depth' type-id='84090c99' id='8f912a52'/>
    <typedef-decl name='llscope_diff' type-id='69749423' id='0275a112'/>
    <typedef-decl name='llscope_edge' type-id='04135829' id='19f67ea4'/>
    <typedef-decl name='llscope_error' type-id='934d23f2' id='22599df9'/>
    <typedef-decl name='llscope_error_code' type-id='394dcd1b' id='0ac9ee3f'/>
    <typedef-decl name='llscope_export_options' type-id='a7691e63' id='a075ecd2'/>
    <typedef-decl name='llscope_field' type-id='18193738' id='b4ceea3f'/>
    <typedef-decl name='llscope_field_callback' type-id='630f6017' id='91af8c1b'/>
    <typedef-decl name='llscope_format' type-id='9ac0cb16' id='9d60c6ba'/>
    <typedef-decl name='llscope_frame' type-id='a5df3a41' id='4d23c14e'/>
    <typedef-decl name='llscope_frame_callback' type-id='ca705084' id='875c689c'/>
    <typedef-decl name='llscope_function_start' type-id='74c9a34b' id='4b3bb4f2'/>
    <typedef-decl name='llscope_listener' type-id='7b1d05d4' id='ab71c129'/>
    <typedef-decl name='llscope_locality' type-id='b9e7fbd1' id='21e92c8c'/>
    <typedef-decl name='llscope_main' type-id='7964fcc0' id='faf424c0'/>
    <typedef-decl name='llscope_memory_callback' type-id='2a52b7ec' id='ecb88054'/>
    <typedef-decl name='llscope_memory_event' type-id='3f738850' id='6e99aa19'/>
    <typedef-decl name='llscope_memory_info' type-id='8725ea54' id='fb3ba9ef'/>
    <typedef-decl name='llscope_memory_object' type-id='b167a1bf' id='bfeb32e0'/>
    <typedef-decl name='llscope_memory_object_callback' type-id='d30578a2' id='3e15ed5e'/>
    <typedef-decl name='llscope_memory_site' type-id='fd04ae93' id='a9280a60'/>
    <typedef-decl name='llscope_memory_site_callback' type-id='6fd4c4d2' id='60767bde'/>
    <typedef-decl name='llscope_next_use' type-id='d742d691' id='896f36dc'/>
    <typedef-decl name='llscope_next_use_callback' type-id='84d72394' id='f7e9deea'/>
    <typedef-decl name='llscope_origin' type-id='9ba52dae' id='31b67557'/>
    <typedef-decl name='llscope_pass_span' type-id='7405ac7e' id='12abb5d9'/>
    <typedef-decl name='llscope_pass_time' type-id='b4311f7f' id='0af0a36c'/>
    <typedef-decl name='llscope_pass_times' type-id='b553dfe4' id='57d0c9cd'/>
    <typedef-decl name='llscope_pass_times_callback' type-id='6eb5ecba' id='32e6b009'/>
    <typedef-decl name='llscope_phase' type-id='bbcb554c' id='c45258a0'/>
    <typedef-decl name='llscope_place' type-id='08d1529f' id='5fc085c4'/>
    <typedef-decl name='llscope_profile' type-id='e10db511' id='dd0cb476'/>
    <typedef-decl name='llscope_query_options' type-id='69b3f65d' id='ffa52a22'/>
    <typedef-decl name='llscope_rows' type-id='f4c360c9' id='fdcd9fb0'/>
    <typedef-decl name='llscope_section_callback' type-id='bc28f007' id='8c7b9172'/>
    <typedef-decl name='llscope_session' type-id='7913bdc0' id='9a79a67f'/>
    <typedef-decl name='llscope_session_options' type-id='43313d5d' id='a8e3b97e'/>
    <typedef-decl name='llscope_stack_budget' type-id='1ed5c464' id='a2a53969'/>
    <typedef-decl name='llscope_stack_info' type-id='c5ba3a31' id='baf6c574'/>
    <typedef-decl name='llscope_symbol_info' type-id='404ad2dd' id='6691d2aa'/>
    <typedef-decl name='llscope_task_info' type-id='3b727ca2' id='06d038d9'/>
    <typedef-decl name='llscope_threshold' type-id='b5c84137' id='d7e93a30'/>
    <typedef-decl name='llscope_timer' type-id='940f7135' id='36904bfa'/>
    <typedef-decl name='llscope_timer_options' type-id='d7e4c690' id='5692e95b'/>
    <typedef-decl name='llscope_trace_callback' type-id='3fceb8fd' id='866a7b84'/>
    <typedef-decl name='llscope_trace_frame' type-id='9bbe378f' id='ce6afc80'/>
    <typedef-decl name='llscope_type' type-id='e0a56cec' id='a2331365'/>
    <typedef-decl name='llscope_type_callback' type-id='405fe00b' id='13748fd1'/>
    <typedef-decl name='llscope_value' type-id='513e75bd' id='4166f312'/>
    <typedef-decl name='llscope_view' type-id='9cbaaee4' id='34016530'/>
    <typedef-decl name='llscope_view_options' type-id='5b935668' id='cef8758d'/>
    <typedef-decl name='pid_t' type-id='3629bad8' id='587f89d2'/>
    <typedef-decl name='size_t' type-id='f0981eed' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='4032' id='ad59520d'>
      <subrange length='63' type-id='7ff19f0f' id='b11d3288'/>
    </array-type-def>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eed'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eeb'/>
    <pointer-type-def type-id='aa12d1ba' size-in-bits='64' id='822cd80b'/>
    <pointer-type-def type-id='808f4e59' size-in-bits='64' id='b181c178'/>
    <pointer-type-def type-id='92cd16d6' size-in-bits='64' id='733164ac'/>
    <pointer-type-def type-id='cda7313f' size-in-bits='64' id='352d0187'/>
    <pointer-type-def type-id='4ebdf599' size-in-bits='64' id='77009a61'/>
    <pointer-type-def type-id='de80ef02' size-in-bits='64' id='3b57aff0'/>
    <pointer-type-def type-id='498dea7b' size-in-bits='64' id='04f02dcb'/>
    <pointer-type-def type-id='33ea236d' size-in-bits='64' id='88e02b9d'/>
    <pointer-type-def type-id='da5bc729' size-in-bits='64' id='c90cc401'/>
    <pointer-type-def type-id='bfad629b' size-in-bits='64' id='e97cd98b'/>
    <pointer-type-def type-id='29104b40' size-in-bits='64' id='db92fb46'/>
    <pointer-type-def type-id='37748adf' size-in-bits='64' id='bd74b137'/>
    <pointer-type-def type-id='16dc5d34' size-in-bits='64' id='de7ec0f2'/>
    <pointer-type-def type-id='6389495d' size-in-bits='64' id='6707132a'/>
    <pointer-type-def type-id='ec1ed955' size-in-bits='64' id='dca988a5'/>
    <pointer-type-def type-id='a4036571' size-in-bits='64' id='570f8c59'/>
    <pointer-type-def type-id='bb4788fa' size-in-bits='64' id='cecf4ea7'/>
    <pointer-type-def type-id='010ae0b9' size-in-bits='64' id='e4c6fa61'/>
    <pointer-type-def type-id='79bd3751' size-in-bits='64' id='c65a1f29'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='f290a0f1' size-in-bits='64' id='376fc4ad'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='1fea916f' const='yes' id='9a698d7f'/>
    <pointer-type-def type-id='9a698d7f' size-in-bits='64' id='69297ccf'/>
    <qualified-type-def type-id='73782993' const='yes' id='24ee4c23'/>
    <pointer-type-def type-id='24ee4c23' size-in-bits='64' id='2c21b22b'/>
    <qualified-type-def type-id='af1e49f4' const='yes' id='95a29d64'/>
    <pointer-type-def type-id='95a29d64' size-in-bits='64' id='dcfda1ca'/>
    <qualified-type-def type-id='38b62cc2' const='yes' id='3b334132'/>
    <pointer-type-def type-id='3b334132' size-in-bits='64' id='49af78c8'/>
    <qualified-type-def type-id='95299bc4' const='yes' id='f050e714'/>
    <pointer-type-def type-id='f050e714' size-in-bits='64' id='8d5c069a'/>
    <qualified-type-def type-id='6afc3d49' const='yes' id='95d522f9'/>
    <pointer-type-def type-id='95d522f9' size-in-bits='64' id='b185d229'/>
    <qualified-type-def type-id='5966ab28' const='yes' id='d067db98'/>
    <pointer-type-def type-id='d067db98' size-in-bits='64' id='c57ed936'/>
    <qualified-type-def type-id='d8452daa' const='yes' id='d88d95ba'/>
    <pointer-type-def type-id='d88d95ba' size-in-bits='64' id='76e271b0'/>
    <qualified-type-def type-id='e752776d' const='yes' id='8505f5fd'/>
    <pointer-type-def type-id='8505f5fd' size-in-bits='64' id='3f620175'/>
    <qualified-type-def type-id='919f6c6c' const='yes' id='eaaa1fdc'/>
    <pointer-type-def type-id='eaaa1fdc' size-in-bits='64' id='5fd05042'/>
    <qualified-type-def type-id='7301614f' const='yes' id='1982f03f'/>
    <pointer-type-def type-id='1982f03f' size-in-bits='64' id='3e1ff10f'/>
    <qualified-type-def type-id='1b21b87d' const='yes' id='1a691b8d'/>
    <pointer-type-def type-id='1a691b8d' size-in-bits='64' id='3a7687e5'/>
    <qualified-type-def type-id='19f67ea4' const='yes' id='3817f454'/>
    <pointer-type-def type-id='3817f454' size-in-bits='64' id='cbb5e25a'/>
    <qualified-type-def type-id='22599df9' const='yes' id='fe4e6729'/>
    <pointer-type-def type-id='fe4e6729' size-in-bits='64' id='586c29b9'/>
    <qualified-type-def type-id='a075ecd2' const='yes' id='6bd46d42'/>
    <pointer-type-def type-id='6bd46d42' size-in-bits='64' id='27683ab8'/>
    <qualified-type-def type-id='b4ceea3f' const='yes' id='fa05478f'/>
    <pointer-type-def type-id='fa05478f' size-in-bits='64' id='3b4fc8bf'/>
    <qualified-type-def type-id='4d23c14e' const='yes' id='97e200be'/>
    <pointer-type-def type-id='97e200be' size-in-bits='64' id='acc6e8fc'/>
    <qualified-type-def type-id='6e99aa19' const='yes' id='fecddea9'/>
    <pointer-type-def type-id='fecddea9' size-in-bits='64' id='a1154839'/>
    <qualified-type-def type-id='bfeb32e0' const='yes' id='5cfc8970'/>
    <pointer-type-def type-id='5cfc8970' size-in-bits='64' id='bb8c38ae'/>
    <qualified-type-def type-id='a9280a60' const='yes' id='cc6b8390'/>
    <pointer-type-def type-id='cc6b8390' size-in-bits='64' id='87405dce'/>
    <qualified-type-def type-id='896f36dc' const='yes' id='98a687ac'/>
    <pointer-type-def type-id='98a687ac' size-in-bits='64' id='d42757f2'/>
    <qualified-type-def type-id='31b67557' const='yes' id='e6675d67'/>
    <pointer-type-def type-id='e6675d67' size-in-bits='64' id='01b7e037'/>
    <qualified-type-def type-id='12abb5d9' const='yes' id='060dbd29'/>
    <pointer-type-def type-id='060dbd29' size-in-bits='64' id='8aa08bb9'/>
    <qualified-type-def type-id='8aa08bb9' const='yes' id='8ddda156'/>
    <pointer-type-def type-id='8ddda156' size-in-bits='64' id='cfe53634'/>
    <qualified-type-def type-id='0af0a36c' const='yes' id='7a29f75c'/>
    <pointer-type-def type-id='7a29f75c' size-in-bits='64' id='c6108ec2'/>
    <qualified-type-def type-id='c6108ec2' const='yes' id='88a03e4d'/>
    <pointer-type-def type-id='88a03e4d' size-in-bits='64' id='7b423c25'/>
    <qualified-type-def type-id='57d0c9cd' const='yes' id='7f101efd'/>
    <pointer-type-def type-id='7f101efd' size-in-bits='64' id='dd608c75'/>
    <qualified-type-def type-id='5fc085c4' const='yes' id='0f707eb4'/>
    <pointer-type-def type-id='0f707eb4' size-in-bits='64' id='ec1752ba'/>
    <qualified-type-def type-id='ffa52a22' const='yes' id='78b363f2'/>
    <pointer-type-def type-id='78b363f2' size-in-bits='64' id='da662d08'/>
    <qualified-type-def type-id='9a79a67f' const='yes' id='1853a6af'/>
    <pointer-type-def type-id='1853a6af' size-in-bits='64' id='d0af235f'/>
    <qualified-type-def type-id='a8e3b97e' const='yes' id='1f540cae'/>
    <pointer-type-def type-id='1f540cae' size-in-bits='64' id='d54fb3cc'/>
    <qualified-type-def type-id='a2a53969' const='yes' id='0e22ea39'/>
    <pointer-type-def type-id='0e22ea39' size-in-bits='64' id='53f67be9'/>
    <qualified-type-def type-id='d7e93a30' const='yes' id='b622b260'/>
    <pointer-type-def type-id='b622b260' size-in-bits='64' id='029eaa7e'/>
    <qualified-type-def type-id='5692e95b' const='yes' id='eef4342b'/>
    <pointer-type-def type-id='eef4342b' size-in-bits='64' id='2b6ddd93'/>
    <qualified-type-def type-id='ce6afc80' const='yes' id='c0128d10'/>
    <pointer-type-def type-id='c0128d10' size-in-bits='64' id='9734524e'/>
    <qualified-type-def type-id='a2331365' const='yes' id='c4f93a75'/>
    <pointer-type-def type-id='c4f93a75' size-in-bits='64' id='7356e38d'/>
    <qualified-type-def type-id='4166f312' const='yes' id='fd94cea2'/>
    <pointer-type-def type-id='fd94cea2' size-in-bits='64' id='b9412018'/>
    <qualified-type-def type-id='cef8758d' const='yes' id='345852bd'/>
    <pointer-type-def type-id='345852bd' size-in-bits='64' id='fe0a03b5'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='5113b296' size-in-bits='64' id='70487b28'/>
    <pointer-type-def type-id='45059b36' size-in-bits='64' id='7964fcc0'/>
    <pointer-type-def type-id='456743cd' size-in-bits='64' id='23ea5eb9'/>
    <pointer-type-def type-id='fc832194' size-in-bits='64' id='fcd9c3f6'/>
    <pointer-type-def type-id='c0db6f8e' size-in-bits='64' id='b664fc08'/>
    <pointer-type-def type-id='562d7be9' size-in-bits='64' id='c559195d'/>
    <pointer-type-def type-id='8f1718f3' size-in-bits='64' id='630f6017'/>
    <pointer-type-def type-id='15833f9a' size-in-bits='64' id='ca705084'/>
    <pointer-type-def type-id='cc2ebde8' size-in-bits='64' id='d30578a2'/>
    <pointer-type-def type-id='39140540' size-in-bits='64' id='6fd4c4d2'/>
    <pointer-type-def type-id='5389feaa' size-in-bits='64' id='84d72394'/>
    <pointer-type-def type-id='896da7f7' size-in-bits='64' id='405fe00b'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='375192aa' size-in-bits='64' id='9c225271'/>
    <pointer-type-def type-id='b506a0f7' size-in-bits='64' id='e79aa2e4'/>
    <pointer-type-def type-id='73782993' size-in-bits='64' id='cc054e5a'/>
    <pointer-type-def type-id='cc054e5a' size-in-bits='64' id='9c5a7a50'/>
    <pointer-type-def type-id='af1e49f4' size-in-bits='64' id='bdc222e9'/>
    <pointer-type-def type-id='bdc222e9' size-in-bits='64' id='7b9cb8f9'/>
    <pointer-type-def type-id='919f6c6c' size-in-bits='64' id='208b5cc9'/>
    <pointer-type-def type-id='208b5cc9' size-in-bits='64' id='1e633959'/>
    <pointer-type-def type-id='62ce251c' size-in-bits='64' id='f1411b67'/>
    <pointer-type-def type-id='f1411b67' size-in-bits='64' id='167dfa37'/>
    <pointer-type-def type-id='5e036a04' size-in-bits='64' id='abac3c2f'/>
    <pointer-type-def type-id='8f912a52' size-in-bits='64' id='23a6eb01'/>
    <pointer-type-def type-id='0275a112' size-in-bits='64' id='4a40dd33'/>
    <pointer-type-def type-id='4a40dd33' size-in-bits='64' id='fd1c0e5b'/>
    <pointer-type-def type-id='22599df9' size-in-bits='64' id='fe503460'/>
    <pointer-type-def type-id='b1cf4ca7' size-in-bits='64' id='cadad1cb'/>
    <pointer-type-def type-id='055b334f' size-in-bits='64' id='a942ab03'/>
    <pointer-type-def type-id='369c3ad4' size-in-bits='64' id='be2acc1e'/>
    <pointer-type-def type-id='058d571c' size-in-bits='64' id='230713ce'/>
    <pointer-type-def type-id='c6ab9c16' size-in-bits='64' id='bbbe30a0'/>
    <pointer-type-def type-id='f23974a4' size-in-bits='64' id='a90f0446'/>
    <pointer-type-def type-id='3731b8b6' size-in-bits='64' id='33eaaf70'/>
    <pointer-type-def type-id='6b548bac' size-in-bits='64' id='cc378a56'/>
    <pointer-type-def type-id='edc4f1e2' size-in-bits='64' id='7215f6e4'/>
    <pointer-type-def type-id='d4760a32' size-in-bits='64' id='5ac7b124'/>
    <pointer-type-def type-id='5b91bf01' size-in-bits='64' id='48a508bd'/>
    <pointer-type-def type-id='8a5d3fbb' size-in-bits='64' id='7057f237'/>
    <pointer-type-def type-id='ad29aa37' size-in-bits='64' id='3ae7d66b'/>
    <pointer-type-def type-id='b0184223' size-in-bits='64' id='9731f5bf'/>
    <pointer-type-def type-id='bacb1cce' size-in-bits='64' id='b9733eb0'/>
    <pointer-type-def type-id='8cbb9d56' size-in-bits='64' id='fdaf3f60'/>
    <pointer-type-def type-id='bc4fd82b' size-in-bits='64' id='24fd3f5f'/>
    <pointer-type-def type-id='d465a63c' size-in-bits='64' id='ec9e7b46'/>
    <pointer-type-def type-id='5ad0e3d1' size-in-bits='64' id='1e8af735'/>
    <pointer-type-def type-id='b27af3e6' size-in-bits='64' id='66730b08'/>
    <pointer-type-def type-id='a1e57fe3' size-in-bits='64' id='31ae5de7'/>
    <pointer-type-def type-id='e34a1ef6' size-in-bits='64' id='c8ca1078'/>
    <pointer-type-def type-id='ec1e1a98' size-in-bits='64' id='907c3d2a'/>
    <pointer-type-def type-id='b76a2834' size-in-bits='64' id='fadb280e'/>
    <pointer-type-def type-id='01afd539' size-in-bits='64' id='99b51295'/>
    <pointer-type-def type-id='b7fc16e1' size-in-bits='64' id='c7273ac5'/>
    <pointer-type-def type-id='4ec579e8' size-in-bits='64' id='288e38a2'/>
    <pointer-type-def type-id='da2c7ee8' size-in-bits='64' id='4ed4ee1a'/>
    <pointer-type-def type-id='12a59ea7' size-in-bits='64' id='98a11a0b'/>
    <pointer-type-def type-id='b5502d00' size-in-bits='64' id='bce83352'/>
    <pointer-type-def type-id='589c1ddb' size-in-bits='64' id='495b5f8f'/>
    <pointer-type-def type-id='9888b4c5' size-in-bits='64' id='e0429ff9'/>
    <pointer-type-def type-id='c290252e' size-in-bits='64' id='eb196fc0'/>
    <pointer-type-def type-id='0509d2ba' size-in-bits='64' id='640c7204'/>
    <pointer-type-def type-id='0b941ea6' size-in-bits='64' id='4426b2b0'/>
    <pointer-type-def type-id='be5ad0df' size-in-bits='64' id='7fa5a383'/>
    <pointer-type-def type-id='86a22123' size-in-bits='64' id='f13fc36f'/>
    <pointer-type-def type-id='021d38ff' size-in-bits='64' id='b198924b'/>
    <pointer-type-def type-id='f21d8020' size-in-bits='64' id='ab12cfda'/>
    <pointer-type-def type-id='bc6a58c0' size-in-bits='64' id='6c8d70fa'/>
    <pointer-type-def type-id='b9f5cb3c' size-in-bits='64' id='3191c036'/>
    <pointer-type-def type-id='c6876db8' size-in-bits='64' id='8fe472da'/>
    <pointer-type-def type-id='dfd6b204' size-in-bits='64' id='6ab11c9e'/>
    <pointer-type-def type-id='70d8f31f' size-in-bits='64' id='72c68ba3'/>
    <pointer-type-def type-id='fc7ad643' size-in-bits='64' id='986296ef'/>
    <pointer-type-def type-id='e6d34e19' size-in-bits='64' id='dc6778d5'/>
    <pointer-type-def type-id='fe91907a' size-in-bits='64' id='bc65b2cc'/>
    <pointer-type-def type-id='480ded40' size-in-bits='64' id='696bb762'/>
    <pointer-type-def type-id='94bf953a' size-in-bits='64' id='2981c2d4'/>
    <pointer-type-def type-id='9a2ecc2f' size-in-bits='64' id='68d0d57b'/>
    <pointer-type-def type-id='7a8f237f' size-in-bits='64' id='741396d3'/>
    <pointer-type-def type-id='6661e33c' size-in-bits='64' id='9df03976'/>
    <pointer-type-def type-id='0e69a320' size-in-bits='64' id='b61cc4b2'/>
    <pointer-type-def type-id='1cc9160b' size-in-bits='64' id='ebb69c37'/>
    <pointer-type-def type-id='74d8c77a' size-in-bits='64' id='a1f3d5f4'/>
    <pointer-type-def type-id='b33e5566' size-in-bits='64' id='a1ea2ed8'/>
    <pointer-type-def type-id='1285bd82' size-in-bits='64' id='dec931fc'/>
    <pointer-type-def type-id='01f12fa2' size-in-bits='64' id='a7e996c4'/>
    <pointer-type-def type-id='f0ab796f' size-in-bits='64' id='01855153'/>
    <pointer-type-def type-id='62617dd2' size-in-bits='64' id='f17c5c0c'/>
    <pointer-type-def type-id='7f038342' size-in-bits='64' id='768dca44'/>
    <pointer-type-def type-id='1c5083ea' size-in-bits='64' id='779a1164'/>
    <pointer-type-def type-id='e033c9de' size-in-bits='64' id='7d0d7588'/>
    <pointer-type-def type-id='e821ca6b' size-in-bits='64' id='f7fb6b37'/>
    <pointer-type-def type-id='b940a2fe' size-in-bits='64' id='644c1900'/>
    <pointer-type-def type-id='7e72163f' size-in-bits='64' id='317dbbbb'/>
    <pointer-type-def type-id='0aaf6866' size-in-bits='64' id='26098fb0'/>
    <pointer-type-def type-id='5fbb5e88' size-in-bits='64' id='9a308a62'/>
    <pointer-type-def type-id='f0ee4a64' size-in-bits='64' id='087ca666'/>
    <pointer-type-def type-id='13faa176' size-in-bits='64' id='b6ecfc88'/>
    <pointer-type-def type-id='2b8712fd' size-in-bits='64' id='7b00bd41'/>
    <pointer-type-def type-id='056f746d' size-in-bits='64' id='6e0e0cf1'/>
    <pointer-type-def type-id='8b39d641' size-in-bits='64' id='d9022dd5'/>
    <pointer-type-def type-id='efe16c43' size-in-bits='64' id='f12e7d57'/>
    <pointer-type-def type-id='5f2faccc' size-in-bits='64' id='4a61c88e'/>
    <pointer-type-def type-id='5f2faccd' size-in-bits='64' id='4a61c88f'/>
    <pointer-type-def type-id='4a3db434' size-in-bits='64' id='268c96ee'/>
    <pointer-type-def type-id='1d18a664' size-in-bits='64' id='3d9c7676'/>
    <pointer-type-def type-id='00ad27b3' size-in-bits='64' id='29f83e17'/>
    <pointer-type-def type-id='1fecefac' size-in-bits='64' id='d350c9ae'/>
    <pointer-type-def type-id='dfdcdcb3' size-in-bits='64' id='960d382f'/>
    <pointer-type-def type-id='5daf3951' size-in-bits='64' id='f03261d5'/>
    <pointer-type-def type-id='9213d431' size-in-bits='64' id='5d6bccd5'/>
    <pointer-type-def type-id='52d9847c' size-in-bits='64' id='7ee52706'/>
    <pointer-type-def type-id='70e143a4' size-in-bits='64' id='555a17be'/>
    <pointer-type-def type-id='a3132014' size-in-bits='64' id='a3864c2e'/>
    <pointer-type-def type-id='4a104207' size-in-bits='64' id='a16ab063'/>
    <pointer-type-def type-id='a2943f3c' size-in-bits='64' id='d2452f86'/>
    <pointer-type-def type-id='0f7f62f7' size-in-bits='64' id='8c4d3bab'/>
    <pointer-type-def type-id='eed35864' size-in-bits='64' id='09586fb6'/>
    <pointer-type-def type-id='9d60c6ba' size-in-bits='64' id='2387dadf'/>
    <pointer-type-def type-id='4b3bb4f2' size-in-bits='64' id='d0aaed9b'/>
    <pointer-type-def type-id='ab71c129' size-in-bits='64' id='c7c811c2'/>
    <pointer-type-def type-id='c7c811c2' size-in-bits='64' id='67f43038'/>
    <pointer-type-def type-id='fb3ba9ef' size-in-bits='64' id='fd738102'/>
    <pointer-type-def type-id='57d0c9cd' size-in-bits='64' id='b651f2f2'/>
    <pointer-type-def type-id='b651f2f2' size-in-bits='64' id='db014a08'/>
    <pointer-type-def type-id='dd0cb476' size-in-bits='64' id='eebc6039'/>
    <pointer-type-def type-id='eebc6039' size-in-bits='64' id='e58b3de9'/>
    <pointer-type-def type-id='fdcd9fb0' size-in-bits='64' id='e396f5c1'/>
    <pointer-type-def type-id='e396f5c1' size-in-bits='64' id='31a520f1'/>
    <pointer-type-def type-id='9a79a67f' size-in-bits='64' id='4a82e8d6'/>
    <pointer-type-def type-id='4a82e8d6' size-in-bits='64' id='4814c4b4'/>
    <pointer-type-def type-id='baf6c574' size-in-bits='64' id='2db7c2c9'/>
    <pointer-type-def type-id='6691d2aa' size-in-bits='64' id='39588bfd'/>
    <pointer-type-def type-id='06d038d9' size-in-bits='64' id='b12382d0'/>
    <pointer-type-def type-id='36904bfa' size-in-bits='64' id='accec455'/>
    <pointer-type-def type-id='accec455' size-in-bits='64' id='887f53ed'/>
    <pointer-type-def type-id='587f89d2' size-in-bits='64' id='6d654359'/>
    <pointer-type-def type-id='c0ef8bcf' size-in-bits='64' id='1f08b703'/>
    <pointer-type-def type-id='ebe2a223' size-in-bits='64' id='9535473f'/>
    <pointer-type-def type-id='7f9bb171' size-in-bits='64' id='36cb2135'/>
    <pointer-type-def type-id='3ee4d472' size-in-bits='64' id='9f25f314'/>
    <pointer-type-def type-id='bb8c6315' size-in-bits='64' id='4e55d5d1'/>
    <pointer-type-def type-id='16db4eaf' size-in-bits='64' id='c4cc73cb'/>
    <pointer-type-def type-id='d3cc3e53' size-in-bits='64' id='b988e107'/>
    <pointer-type-def type-id='a51c4d30' size-in-bits='64' id='93eb12c2'/>
    <pointer-type-def type-id='2863e1a3' size-in-bits='64' id='bc28f007'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='ee076206' size-in-bits='64' id='953b12f8'/>
    <pointer-type-def type-id='52d83ba3' size-in-bits='64' id='c0dab33f'/>
    <pointer-type-def type-id='0468159e' size-in-bits='64' id='1b89f8e8'/>
    <pointer-type-def type-id='6b9c40ca' size-in-bits='64' id='ccf8795c'/>
    <pointer-type-def type-id='a9214fe8' size-in-bits='64' id='29413022'/>
    <pointer-type-def type-id='52a37231' size-in-bits='64' id='376270dd'/>
    <pointer-type-def type-id='bfb0db2b' size-in-bits='64' id='d7b0ed47'/>
    <pointer-type-def type-id='4cc90a6a' size-in-bits='64' id='38021eec'/>
    <pointer-type-def type-id='4a1f5d02' size-in-bits='64' id='f8a9782c'/>
    <pointer-type-def type-id='7dfbcb4f' size-in-bits='64' id='3992b4c3'/>
    <pointer-type-def type-id='210189ce' size-in-bits='64' id='64226de0'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='fda39aa9' size-in-bits='64' id='8102f025'/>
    <pointer-type-def type-id='8cbc8215' size-in-bits='64' id='6d70c4b1'/>
    <pointer-type-def type-id='2cf4c285' size-in-bits='64' id='6ddce361'/>
    <pointer-type-def type-id='43b47f77' size-in-bits='64' id='472d3c53'/>
    <pointer-type-def type-id='51a5fd0a' size-in-bits='64' id='2a52b7ec'/>
    <pointer-type-def type-id='68972088' size-in-bits='64' id='6eb5ecba'/>
    <pointer-type-def type-id='09cbc851' size-in-bits='64' id='3fceb8fd'/>
    <pointer-type-def type-id='609191f2' size-in-bits='64' id='76794904'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='1fba0dbc' size-in-bits='64' id='7fe259ce'/>
    <pointer-type-def type-id='3b757b4a' size-in-bits='64' id='0bc7c9b4'/>
    <class-decl name='LLVMOpaqueContext' is-struct='yes' visibility='default' is-declaration-only='yes' id='92cd16d6'/>
    <class-decl name='LLVMOpaqueError' is-struct='yes' visibility='default' is-declaration-only='yes' id='cda7313f'/>
    <class-decl name='LLVMOpaqueExecutionEngine' is-struct='yes' visibility='default' is-declaration-only='yes' id='4ebdf599'/>
    <class-decl name='LLVMOpaqueMemoryBuffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='de80ef02'/>
    <class-decl name='LLVMOpaqueModule' is-struct='yes' visibility='default' is-declaration-only='yes' id='498dea7b'/>
    <class-decl name='LLVMOpaquePassBuilderOptions' is-struct='yes' visibility='default' is-declaration-only='yes' id='33ea236d'/>
    <class-decl name='LLVMOpaquePassManager' is-struct='yes' visibility='default' is-declaration-only='yes' id='da5bc729'/>
    <class-decl name='LLVMOpaqueTargetMachine' is-struct='yes' visibility='default' is-declaration-only='yes' id='bfad629b'/>
    <class-decl name='LLVMOrcOpaqueLLJIT' is-struct='yes' visibility='default' is-declaration-only='yes' id='29104b40'/>
    <class-decl name='LLVMOrcOpaqueObjectLayer' is-struct='yes' visibility='default' is-declaration-only='yes' id='37748adf'/>
    <class-decl name='LLVMOrcOpaqueThreadSafeModule' is-struct='yes' visibility='default' is-declaration-only='yes' id='16dc5d34'/>
    <class-decl name='_IO_codecvt' is-struct='yes' visibility='default' is-declaration-only='yes' id='a4036571'/>
    <class-decl name='_IO_marker' is-struct='yes' visibility='default' is-declaration-only='yes' id='010ae0b9'/>
    <class-decl name='_IO_wide_data' is-struct='yes' visibility='default' is-declaration-only='yes' id='79bd3751'/>
    <class-decl name='llscope_assumptions' is-struct='yes' visibility='default' is-declaration-only='yes' id='fd50e8ac'/>
    <class-decl name='llscope_binary' is-struct='yes' visibility='default' is-declaration-only='yes' id='e72c0231'/>
    <class-decl name='llscope_compilation' is-struct='yes' visibility='default' is-declaration-only='yes' id='a4f8c3df'/>
    <class-decl name='llscope_compile_layer' is-struct='yes' visibility='default' is-declaration-only='yes' id='7220b287'/>
    <class-decl name='llscope_diff' is-struct='yes' visibility='default' is-declaration-only='yes' id='69749423'/>
    <class-decl name='llscope_error' is-struct='yes' visibility='default' is-declaration-only='yes' id='934d23f2'/>
    <class-decl name='llscope_listener' is-struct='yes' visibility='default' is-declaration-only='yes' id='7b1d05d4'/>
    <class-decl name='llscope_profile' is-struct='yes' visibility='default' is-declaration-only='yes' id='e10db511'/>
    <class-decl name='llscope_session' is-struct='yes' visibility='default' is-declaration-only='yes' id='7913bdc0'/>
    <class-decl name='llscope_timer' is-struct='yes' visibility='default' is-declaration-only='yes' id='940f7135'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='llscope_assumptions_add__LLSCOPE_0_1' type-id='ec9e7b46' mangled-name='llscope_assumptions_add__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_add__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_add_external__LLSCOPE_0_1' type-id='1e8af735' mangled-name='llscope_assumptions_add_external__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_add_external__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_add_file__LLSCOPE_0_1' type-id='24fd3f5f' mangled-name='llscope_assumptions_add_file__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_add_file__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_add_firmware__LLSCOPE_0_1' type-id='b9733eb0' mangled-name='llscope_assumptions_add_firmware__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_add_firmware__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_add_observed__LLSCOPE_0_1' type-id='66730b08' mangled-name='llscope_assumptions_add_observed__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_add_observed__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_create__LLSCOPE_0_1' type-id='fdaf3f60' mangled-name='llscope_assumptions_create__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_create__LLSCOPE_0_1'/>
    <var-decl name='llscope_assumptions_destroy__LLSCOPE_0_1' type-id='c0dab33f' mangled-name='llscope_assumptions_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_assumptions_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_attach_lljit__LLSCOPE_0_1' type-id='317dbbbb' mangled-name='llscope_attach_lljit__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_attach_lljit__LLSCOPE_0_1'/>
    <var-decl name='llscope_attach_mcjit__LLSCOPE_0_1' type-id='7d0d7588' mangled-name='llscope_attach_mcjit__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_attach_mcjit__LLSCOPE_0_1'/>
    <var-decl name='llscope_attach_orc__LLSCOPE_0_1' type-id='f17c5c0c' mangled-name='llscope_attach_orc__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_attach_orc__LLSCOPE_0_1'/>
    <var-decl name='llscope_backtrace_capture__LLSCOPE_0_1' type-id='c4cc73cb' mangled-name='llscope_backtrace_capture__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_backtrace_capture__LLSCOPE_0_1'/>
    <var-decl name='llscope_backtrace_frames__LLSCOPE_0_1' type-id='a7e996c4' mangled-name='llscope_backtrace_frames__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_backtrace_frames__LLSCOPE_0_1'/>
    <var-decl name='llscope_backtrace_of_throw__LLSCOPE_0_1' type-id='4e55d5d1' mangled-name='llscope_backtrace_of_throw__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_backtrace_of_throw__LLSCOPE_0_1'/>
    <var-decl name='llscope_backtrace_print__LLSCOPE_0_1' type-id='dec931fc' mangled-name='llscope_backtrace_print__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_backtrace_print__LLSCOPE_0_1'/>
    <var-decl name='llscope_backtrace_watch_throws__LLSCOPE_0_1' type-id='cadad1cb' mangled-name='llscope_backtrace_watch_throws__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_backtrace_watch_throws__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_close__LLSCOPE_0_1' type-id='1b89f8e8' mangled-name='llscope_binary_close__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_close__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_frame_start__LLSCOPE_0_1' type-id='cc378a56' mangled-name='llscope_binary_frame_start__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_frame_start__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_frames__LLSCOPE_0_1' type-id='c8ca1078' mangled-name='llscope_binary_frames__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_frames__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_global__LLSCOPE_0_1' type-id='31ae5de7' mangled-name='llscope_binary_global__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_global__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_locals__LLSCOPE_0_1' type-id='907c3d2a' mangled-name='llscope_binary_locals__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_locals__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_open__LLSCOPE_0_1' type-id='230713ce' mangled-name='llscope_binary_open__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_open__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_pointer_bytes__LLSCOPE_0_1' type-id='b988e107' mangled-name='llscope_binary_pointer_bytes__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_pointer_bytes__LLSCOPE_0_1'/>
    <var-decl name='llscope_binary_symbol__LLSCOPE_0_1' type-id='31ae5de7' mangled-name='llscope_binary_symbol__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_binary_symbol__LLSCOPE_0_1'/>
    <var-decl name='llscope_call_main__LLSCOPE_0_1' type-id='6e0e0cf1' mangled-name='llscope_call_main__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_call_main__LLSCOPE_0_1'/>
    <var-decl name='llscope_can_cache__LLSCOPE_0_1' type-id='23ea5eb9' mangled-name='llscope_can_cache__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_can_cache__LLSCOPE_0_1'/>
    <var-decl name='llscope_can_compile__LLSCOPE_0_1' type-id='70487b28' mangled-name='llscope_can_compile__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_can_compile__LLSCOPE_0_1'/>
    <var-decl name='llscope_check_context__LLSCOPE_0_1' type-id='d2452f86' mangled-name='llscope_check_context__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_check_context__LLSCOPE_0_1'/>
    <var-decl name='llscope_code_destroy__LLSCOPE_0_1' type-id='ccf8795c' mangled-name='llscope_code_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_code_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_code_generate__LLSCOPE_0_1' type-id='29f83e17' mangled-name='llscope_code_generate__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_code_generate__LLSCOPE_0_1'/>
    <var-decl name='llscope_code_loaded__LLSCOPE_0_1' type-id='7215f6e4' mangled-name='llscope_code_loaded__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_code_loaded__LLSCOPE_0_1'/>
    <var-decl name='llscope_compilation_begin__LLSCOPE_0_1' type-id='644c1900' mangled-name='llscope_compilation_begin__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_compilation_begin__LLSCOPE_0_1'/>
    <var-decl name='llscope_compilation_end__LLSCOPE_0_1' type-id='fadb280e' mangled-name='llscope_compilation_end__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_compilation_end__LLSCOPE_0_1'/>
    <var-decl name='llscope_compile_files__LLSCOPE_0_1' type-id='ebb69c37' mangled-name='llscope_compile_files__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_compile_files__LLSCOPE_0_1'/>
    <var-decl name='llscope_compile_object__LLSCOPE_0_1' type-id='48a508bd' mangled-name='llscope_compile_object__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_compile_object__LLSCOPE_0_1'/>
    <var-decl name='llscope_crash_handler_add_thread__LLSCOPE_0_1' type-id='cadad1cb' mangled-name='llscope_crash_handler_add_thread__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_crash_handler_add_thread__LLSCOPE_0_1'/>
    <var-decl name='llscope_detach__LLSCOPE_0_1' type-id='3d9c7676' mangled-name='llscope_detach__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_detach__LLSCOPE_0_1'/>
    <var-decl name='llscope_diff_check__LLSCOPE_0_1' type-id='99b51295' mangled-name='llscope_diff_check__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_diff_check__LLSCOPE_0_1'/>
    <var-decl name='llscope_diff_create__LLSCOPE_0_1' type-id='7fa5a383' mangled-name='llscope_diff_create__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_diff_create__LLSCOPE_0_1'/>
    <var-decl name='llscope_diff_destroy__LLSCOPE_0_1' type-id='29413022' mangled-name='llscope_diff_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_diff_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_diff_print__LLSCOPE_0_1' type-id='c7273ac5' mangled-name='llscope_diff_print__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_diff_print__LLSCOPE_0_1'/>
    <var-decl name='llscope_emit_to_file__LLSCOPE_0_1' type-id='1f08b703' mangled-name='llscope_emit_to_file__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_emit_to_file__LLSCOPE_0_1'/>
    <var-decl name='llscope_emit_to_memory_buffer__LLSCOPE_0_1' type-id='9535473f' mangled-name='llscope_emit_to_memory_buffer__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_emit_to_memory_buffer__LLSCOPE_0_1'/>
    <var-decl name='llscope_error_destroy__LLSCOPE_0_1' type-id='376270dd' mangled-name='llscope_error_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_error_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_error_get_code__LLSCOPE_0_1' type-id='9f25f314' mangled-name='llscope_error_get_code__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_error_get_code__LLSCOPE_0_1'/>
    <var-decl name='llscope_error_message__LLSCOPE_0_1' type-id='376fc4ad' mangled-name='llscope_error_message__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_error_message__LLSCOPE_0_1'/>
    <var-decl name='llscope_format_find__LLSCOPE_0_1' type-id='bbbe30a0' mangled-name='llscope_format_find__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_format_find__LLSCOPE_0_1'/>
    <var-decl name='llscope_install_crash_handler__LLSCOPE_0_1' type-id='a1f3d5f4' mangled-name='llscope_install_crash_handler__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_install_crash_handler__LLSCOPE_0_1'/>
    <var-decl name='llscope_interpose__LLSCOPE_0_1' type-id='33eaaf70' mangled-name='llscope_interpose__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_interpose__LLSCOPE_0_1'/>
    <var-decl name='llscope_keep_exact_frames__LLSCOPE_0_1' type-id='8c4d3bab' mangled-name='llscope_keep_exact_frames__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_keep_exact_frames__LLSCOPE_0_1'/>
    <var-decl name='llscope_link_program__LLSCOPE_0_1' type-id='5ac7b124' mangled-name='llscope_link_program__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_link_program__LLSCOPE_0_1'/>
    <var-decl name='llscope_llvm_version__LLSCOPE_0_1' type-id='e5f872ed' mangled-name='llscope_llvm_version__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_llvm_version__LLSCOPE_0_1'/>
    <var-decl name='llscope_object_loaded__LLSCOPE_0_1' type-id='d350c9ae' mangled-name='llscope_object_loaded__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_object_loaded__LLSCOPE_0_1'/>
    <var-decl name='llscope_object_removed__LLSCOPE_0_1' type-id='4a61c88f' mangled-name='llscope_object_removed__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_object_removed__LLSCOPE_0_1'/>
    <var-decl name='llscope_pass_times_destroy__LLSCOPE_0_1' type-id='d7b0ed47' mangled-name='llscope_pass_times_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_pass_times_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_pool_allocated__LLSCOPE_0_1' type-id='76794904' mangled-name='llscope_pool_allocated__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_pool_allocated__LLSCOPE_0_1'/>
    <var-decl name='llscope_pool_freed__LLSCOPE_0_1' type-id='b7f9d8e6' mangled-name='llscope_pool_freed__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_pool_freed__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_assume__LLSCOPE_0_1' type-id='e0429ff9' mangled-name='llscope_profile_assume__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_assume__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_caches__LLSCOPE_0_1' type-id='f13fc36f' mangled-name='llscope_profile_caches__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_caches__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_check_path__LLSCOPE_0_1' type-id='be2acc1e' mangled-name='llscope_profile_check_path__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_check_path__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_check_stack__LLSCOPE_0_1' type-id='eb196fc0' mangled-name='llscope_profile_check_stack__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_check_stack__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_close__LLSCOPE_0_1' type-id='38021eec' mangled-name='llscope_profile_close__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_close__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_compile_time__LLSCOPE_0_1' type-id='696bb762' mangled-name='llscope_profile_compile_time__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_compile_time__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_export__LLSCOPE_0_1' type-id='b198924b' mangled-name='llscope_profile_export__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_export__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_export_file__LLSCOPE_0_1' type-id='ab12cfda' mangled-name='llscope_profile_export_file__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_export_file__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_fields__LLSCOPE_0_1' type-id='986296ef' mangled-name='llscope_profile_fields__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_fields__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_memory__LLSCOPE_0_1' type-id='4426b2b0' mangled-name='llscope_profile_memory__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_memory__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_memory_objects__LLSCOPE_0_1' type-id='6c8d70fa' mangled-name='llscope_profile_memory_objects__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_memory_objects__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_memory_sites__LLSCOPE_0_1' type-id='3191c036' mangled-name='llscope_profile_memory_sites__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_memory_sites__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_merge__LLSCOPE_0_1' type-id='a942ab03' mangled-name='llscope_profile_merge__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_merge__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_next_uses__LLSCOPE_0_1' type-id='8fe472da' mangled-name='llscope_profile_next_uses__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_next_uses__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_open__LLSCOPE_0_1' type-id='a90f0446' mangled-name='llscope_profile_open__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_open__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_optimal_misses__LLSCOPE_0_1' type-id='bc65b2cc' mangled-name='llscope_profile_optimal_misses__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_optimal_misses__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_print__LLSCOPE_0_1' type-id='6ab11c9e' mangled-name='llscope_profile_print__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_print__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_query__LLSCOPE_0_1' type-id='98a11a0b' mangled-name='llscope_profile_query__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_query__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_save__LLSCOPE_0_1' type-id='4ed4ee1a' mangled-name='llscope_profile_save__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_save__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_save_report__LLSCOPE_0_1' type-id='640c7204' mangled-name='llscope_profile_save_report__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_save_report__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_stack__LLSCOPE_0_1' type-id='bce83352' mangled-name='llscope_profile_stack__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_stack__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_stack_at__LLSCOPE_0_1' type-id='72c68ba3' mangled-name='llscope_profile_stack_at__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_stack_at__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_task__LLSCOPE_0_1' type-id='495b5f8f' mangled-name='llscope_profile_task__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_task__LLSCOPE_0_1'/>
    <var-decl name='llscope_profile_types__LLSCOPE_0_1' type-id='dc6778d5' mangled-name='llscope_profile_types__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_profile_types__LLSCOPE_0_1'/>
    <var-decl name='llscope_recording_start__LLSCOPE_0_1' type-id='953b12f8' mangled-name='llscope_recording_start__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_recording_start__LLSCOPE_0_1'/>
    <var-decl name='llscope_recording_stop__LLSCOPE_0_1' type-id='953b12f8' mangled-name='llscope_recording_stop__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_recording_stop__LLSCOPE_0_1'/>
    <var-decl name='llscope_remarks_begin__LLSCOPE_0_1' type-id='09586fb6' mangled-name='llscope_remarks_begin__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_remarks_begin__LLSCOPE_0_1'/>
    <var-decl name='llscope_remarks_end__LLSCOPE_0_1' type-id='288e38a2' mangled-name='llscope_remarks_end__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_remarks_end__LLSCOPE_0_1'/>
    <var-decl name='llscope_rows_destroy__LLSCOPE_0_1' type-id='f8a9782c' mangled-name='llscope_rows_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_rows_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_run_passes__LLSCOPE_0_1' type-id='36cb2135' mangled-name='llscope_run_passes__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_run_passes__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_allocation__LLSCOPE_0_1' type-id='9df03976' mangled-name='llscope_session_add_allocation__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_allocation__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_allocator__LLSCOPE_0_1' type-id='68d0d57b' mangled-name='llscope_session_add_allocator__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_allocator__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_binary__LLSCOPE_0_1' type-id='68d0d57b' mangled-name='llscope_session_add_binary__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_binary__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_entry__LLSCOPE_0_1' type-id='68d0d57b' mangled-name='llscope_session_add_entry__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_entry__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_note__LLSCOPE_0_1' type-id='68d0d57b' mangled-name='llscope_session_add_note__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_note__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_add_pass_times__LLSCOPE_0_1' type-id='a1ea2ed8' mangled-name='llscope_session_add_pass_times__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_add_pass_times__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_apply_counts__LLSCOPE_0_1' type-id='f7fb6b37' mangled-name='llscope_session_apply_counts__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_apply_counts__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_assume__LLSCOPE_0_1' type-id='b61cc4b2' mangled-name='llscope_session_assume__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_assume__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_block_counts__LLSCOPE_0_1' type-id='9a308a62' mangled-name='llscope_session_block_counts__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_block_counts__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_child_ended__LLSCOPE_0_1' type-id='01855153' mangled-name='llscope_session_child_ended__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_child_ended__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_counts__LLSCOPE_0_1' type-id='b6ecfc88' mangled-name='llscope_session_counts__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_counts__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_create__LLSCOPE_0_1' type-id='7057f237' mangled-name='llscope_session_create__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_create__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_depth__LLSCOPE_0_1' type-id='741396d3' mangled-name='llscope_session_depth__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_depth__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_depth_at__LLSCOPE_0_1' type-id='268c96ee' mangled-name='llscope_session_depth_at__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_depth_at__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_destroy__LLSCOPE_0_1' type-id='3992b4c3' mangled-name='llscope_session_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_emit__LLSCOPE_0_1' type-id='26098fb0' mangled-name='llscope_session_emit__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_emit__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_expect_program__LLSCOPE_0_1' type-id='68d0d57b' mangled-name='llscope_session_expect_program__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_expect_program__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_fork__LLSCOPE_0_1' type-id='779a1164' mangled-name='llscope_session_fork__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_fork__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_on_call__LLSCOPE_0_1' type-id='087ca666' mangled-name='llscope_session_on_call__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_on_call__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_on_frame__LLSCOPE_0_1' type-id='7b00bd41' mangled-name='llscope_session_on_frame__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_on_frame__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_on_memory__LLSCOPE_0_1' type-id='d9022dd5' mangled-name='llscope_session_on_memory__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_on_memory__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_on_pass_times__LLSCOPE_0_1' type-id='f12e7d57' mangled-name='llscope_session_on_pass_times__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_on_pass_times__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_pause__LLSCOPE_0_1' type-id='2981c2d4' mangled-name='llscope_session_pause__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_pause__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_prepare_exec__LLSCOPE_0_1' type-id='2981c2d4' mangled-name='llscope_session_prepare_exec__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_prepare_exec__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_profile__LLSCOPE_0_1' type-id='768dca44' mangled-name='llscope_session_profile__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_profile__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_progress__LLSCOPE_0_1' type-id='93eb12c2' mangled-name='llscope_session_progress__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_progress__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_remove_allocation__LLSCOPE_0_1' type-id='3d9c7676' mangled-name='llscope_session_remove_allocation__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_remove_allocation__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_reset_counts__LLSCOPE_0_1' type-id='2981c2d4' mangled-name='llscope_session_reset_counts__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_reset_counts__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_resume__LLSCOPE_0_1' type-id='2981c2d4' mangled-name='llscope_session_resume__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_resume__LLSCOPE_0_1'/>
    <var-decl name='llscope_session_set_pass_details__LLSCOPE_0_1' type-id='4a61c88e' mangled-name='llscope_session_set_pass_details__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_session_set_pass_details__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_add__LLSCOPE_0_1' type-id='5d6bccd5' mangled-name='llscope_timer_add__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_add__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_begin_legacy__LLSCOPE_0_1' type-id='a3864c2e' mangled-name='llscope_timer_begin_legacy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_begin_legacy__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_begin_span__LLSCOPE_0_1' type-id='f03261d5' mangled-name='llscope_timer_begin_span__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_begin_span__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_create__LLSCOPE_0_1' type-id='3ae7d66b' mangled-name='llscope_timer_create__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_create__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_destroy__LLSCOPE_0_1' type-id='64226de0' mangled-name='llscope_timer_destroy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_destroy__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_enable__LLSCOPE_0_1' type-id='7ee52706' mangled-name='llscope_timer_enable__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_enable__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_end_legacy__LLSCOPE_0_1' type-id='960d382f' mangled-name='llscope_timer_end_legacy__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_end_legacy__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_end_span__LLSCOPE_0_1' type-id='960d382f' mangled-name='llscope_timer_end_span__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_end_span__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_hook__LLSCOPE_0_1' type-id='a16ab063' mangled-name='llscope_timer_hook__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_hook__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_read__LLSCOPE_0_1' type-id='555a17be' mangled-name='llscope_timer_read__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_read__LLSCOPE_0_1'/>
    <var-decl name='llscope_timer_reset__LLSCOPE_0_1' type-id='960d382f' mangled-name='llscope_timer_reset__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_timer_reset__LLSCOPE_0_1'/>
    <var-decl name='llscope_version__LLSCOPE_0_1' type-id='e5f872ed' mangled-name='llscope_version__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_version__LLSCOPE_0_1'/>
    <var-decl name='llscope_watch_process__LLSCOPE_0_1' type-id='2981c2d4' mangled-name='llscope_watch_process__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_watch_process__LLSCOPE_0_1'/>
    <var-decl name='llscope_wrap_allocator__LLSCOPE_0_1' type-id='9731f5bf' mangled-name='llscope_wrap_allocator__LLSCOPE_0_1' visibility='default' elf-symbol-id='llscope_wrap_allocator__LLSCOPE_0_1'/>
    <var-decl name='is_LLSCOPE_FRAME_PHYSICAL' type-id='89feb1ec' mangled-name='is_LLSCOPE_FRAME_PHYSICAL' visibility='default' elf-symbol-id='is_LLSCOPE_FRAME_PHYSICAL'/>
    <var-decl name='is_LLSCOPE_FRAME_INLINED' type-id='49f79167' mangled-name='is_LLSCOPE_FRAME_INLINED' visibility='default' elf-symbol-id='is_LLSCOPE_FRAME_INLINED'/>
    <var-decl name='is_LLSCOPE_FRAME_TAIL' type-id='4df9d64a' mangled-name='is_LLSCOPE_FRAME_TAIL' visibility='default' elf-symbol-id='is_LLSCOPE_FRAME_TAIL'/>
    <var-decl name='is_LLSCOPE_FRAME_GAP' type-id='8e0573fd' mangled-name='is_LLSCOPE_FRAME_GAP' visibility='default' elf-symbol-id='is_LLSCOPE_FRAME_GAP'/>
    <var-decl name='is_LLSCOPE_OK' type-id='89feb1ec' mangled-name='is_LLSCOPE_OK' visibility='default' elf-symbol-id='is_LLSCOPE_OK'/>
    <var-decl name='is_LLSCOPE_ERROR_MEMORY' type-id='49f79167' mangled-name='is_LLSCOPE_ERROR_MEMORY' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_MEMORY'/>
    <var-decl name='is_LLSCOPE_ERROR_ARGUMENT' type-id='4df9d64a' mangled-name='is_LLSCOPE_ERROR_ARGUMENT' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_ARGUMENT'/>
    <var-decl name='is_LLSCOPE_ERROR_INPUT' type-id='8e0573fd' mangled-name='is_LLSCOPE_ERROR_INPUT' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_INPUT'/>
    <var-decl name='is_LLSCOPE_ERROR_SYSTEM' type-id='4a08da88' mangled-name='is_LLSCOPE_ERROR_SYSTEM' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_SYSTEM'/>
    <var-decl name='is_LLSCOPE_ERROR_UNSUPPORTED' type-id='4a008bc3' mangled-name='is_LLSCOPE_ERROR_UNSUPPORTED' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_UNSUPPORTED'/>
    <var-decl name='is_LLSCOPE_ERROR_NOT_FOUND' type-id='4e02d0a6' mangled-name='is_LLSCOPE_ERROR_NOT_FOUND' visibility='default' elf-symbol-id='is_LLSCOPE_ERROR_NOT_FOUND'/>
    <var-decl name='is_LLSCOPE_FORMAT_PPROF' type-id='89feb1ec' mangled-name='is_LLSCOPE_FORMAT_PPROF' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_PPROF'/>
    <var-decl name='is_LLSCOPE_FORMAT_CALLGRIND' type-id='49f79167' mangled-name='is_LLSCOPE_FORMAT_CALLGRIND' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_CALLGRIND'/>
    <var-decl name='is_LLSCOPE_FORMAT_CHROME' type-id='4df9d64a' mangled-name='is_LLSCOPE_FORMAT_CHROME' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_CHROME'/>
    <var-decl name='is_LLSCOPE_FORMAT_FOLDED' type-id='8e0573fd' mangled-name='is_LLSCOPE_FORMAT_FOLDED' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_FOLDED'/>
    <var-decl name='is_LLSCOPE_FORMAT_DOT' type-id='4a08da88' mangled-name='is_LLSCOPE_FORMAT_DOT' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_DOT'/>
    <var-decl name='is_LLSCOPE_FORMAT_CSV' type-id='4a008bc3' mangled-name='is_LLSCOPE_FORMAT_CSV' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_CSV'/>
    <var-decl name='is_LLSCOPE_FORMAT_SAMPLE_PROFILE' type-id='4e02d0a6' mangled-name='is_LLSCOPE_FORMAT_SAMPLE_PROFILE' visibility='default' elf-symbol-id='is_LLSCOPE_FORMAT_SAMPLE_PROFILE'/>
    <var-decl name='is_LLSCOPE_SUMMED_CALLER' type-id='49f79167' mangled-name='is_LLSCOPE_SUMMED_CALLER' visibility='default' elf-symbol-id='is_LLSCOPE_SUMMED_CALLER'/>
    <var-decl name='is_LLSCOPE_SUMMED_CALLEE' type-id='4df9d64a' mangled-name='is_LLSCOPE_SUMMED_CALLEE' visibility='default' elf-symbol-id='is_LLSCOPE_SUMMED_CALLEE'/>
    <var-decl name='is_LLSCOPE_CALL_RETURNS' type-id='49f79167' mangled-name='is_LLSCOPE_CALL_RETURNS' visibility='default' elf-symbol-id='is_LLSCOPE_CALL_RETURNS'/>
    <var-decl name='is_LLSCOPE_CALL_TAIL' type-id='4df9d64a' mangled-name='is_LLSCOPE_CALL_TAIL' visibility='default' elf-symbol-id='is_LLSCOPE_CALL_TAIL'/>
    <var-decl name='is_LLSCOPE_CALL_RESUMED' type-id='4a08da88' mangled-name='is_LLSCOPE_CALL_RESUMED' visibility='default' elf-symbol-id='is_LLSCOPE_CALL_RESUMED'/>
    <var-decl name='is_LLSCOPE_CALL_FILLED' type-id='4a11d4e4' mangled-name='is_LLSCOPE_CALL_FILLED' visibility='default' elf-symbol-id='is_LLSCOPE_CALL_FILLED'/>
    <var-decl name='is_LLSCOPE_MEMORY_READ' type-id='89feb1ec' mangled-name='is_LLSCOPE_MEMORY_READ' visibility='default' elf-symbol-id='is_LLSCOPE_MEMORY_READ'/>
    <var-decl name='is_LLSCOPE_MEMORY_WRITE' type-id='49f79167' mangled-name='is_LLSCOPE_MEMORY_WRITE' visibility='default' elf-symbol-id='is_LLSCOPE_MEMORY_WRITE'/>
    <var-decl name='is_LLSCOPE_MEMORY_ALLOCATE' type-id='4df9d64a' mangled-name='is_LLSCOPE_MEMORY_ALLOCATE' visibility='default' elf-symbol-id='is_LLSCOPE_MEMORY_ALLOCATE'/>
    <var-decl name='is_LLSCOPE_MEMORY_FREE' type-id='8e0573fd' mangled-name='is_LLSCOPE_MEMORY_FREE' visibility='default' elf-symbol-id='is_LLSCOPE_MEMORY_FREE'/>
    <var-decl name='is_LLSCOPE_REUSE_BINS' type-id='59daf3ef' mangled-name='is_LLSCOPE_REUSE_BINS' visibility='default' elf-symbol-id='is_LLSCOPE_REUSE_BINS'/>
    <var-decl name='is_LLSCOPE_PHASE_OPTIMIZE' type-id='89feb1ec' mangled-name='is_LLSCOPE_PHASE_OPTIMIZE' visibility='default' elf-symbol-id='is_LLSCOPE_PHASE_OPTIMIZE'/>
    <var-decl name='is_LLSCOPE_PHASE_ANALYSIS' type-id='49f79167' mangled-name='is_LLSCOPE_PHASE_ANALYSIS' visibility='default' elf-symbol-id='is_LLSCOPE_PHASE_ANALYSIS'/>
    <var-decl name='is_LLSCOPE_PHASE_CODEGEN' type-id='4df9d64a' mangled-name='is_LLSCOPE_PHASE_CODEGEN' visibility='default' elf-symbol-id='is_LLSCOPE_PHASE_CODEGEN'/>
    <var-decl name='is_LLSCOPE_PHASE_HOST' type-id='8e0573fd' mangled-name='is_LLSCOPE_PHASE_HOST' visibility='default' elf-symbol-id='is_LLSCOPE_PHASE_HOST'/>
    <var-decl name='is_LLSCOPE_PASSES_INSTRUCTIONS' type-id='49f79167' mangled-name='is_LLSCOPE_PASSES_INSTRUCTIONS' visibility='default' elf-symbol-id='is_LLSCOPE_PASSES_INSTRUCTIONS'/>
    <var-decl name='is_LLSCOPE_PASSES_TIMELINE' type-id='4df9d64a' mangled-name='is_LLSCOPE_PASSES_TIMELINE' visibility='default' elf-symbol-id='is_LLSCOPE_PASSES_TIMELINE'/>
    <var-decl name='is_LLSCOPE_VIEW_SUMMARY' type-id='89feb1ec' mangled-name='is_LLSCOPE_VIEW_SUMMARY' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_SUMMARY'/>
    <var-decl name='is_LLSCOPE_VIEW_STACK' type-id='49f79167' mangled-name='is_LLSCOPE_VIEW_STACK' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_STACK'/>
    <var-decl name='is_LLSCOPE_VIEW_CALLS' type-id='4df9d64a' mangled-name='is_LLSCOPE_VIEW_CALLS' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_CALLS'/>
    <var-decl name='is_LLSCOPE_VIEW_MEMORY' type-id='8e0573fd' mangled-name='is_LLSCOPE_VIEW_MEMORY' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_MEMORY'/>
    <var-decl name='is_LLSCOPE_VIEW_BACKTRACE' type-id='4a08da88' mangled-name='is_LLSCOPE_VIEW_BACKTRACE' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_BACKTRACE'/>
    <var-decl name='is_LLSCOPE_VIEW_PASSES' type-id='4a008bc3' mangled-name='is_LLSCOPE_VIEW_PASSES' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_PASSES'/>
    <var-decl name='is_LLSCOPE_VIEW_FRAMES' type-id='4e02d0a6' mangled-name='is_LLSCOPE_VIEW_FRAMES' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_FRAMES'/>
    <var-decl name='is_LLSCOPE_VIEW_STACK_USAGE' type-id='8e100159' mangled-name='is_LLSCOPE_VIEW_STACK_USAGE' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_STACK_USAGE'/>
    <var-decl name='is_LLSCOPE_VIEW_ASSUMPTIONS' type-id='4a11d4e4' mangled-name='is_LLSCOPE_VIEW_ASSUMPTIONS' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_ASSUMPTIONS'/>
    <var-decl name='is_LLSCOPE_VIEW_CALL_TREE' type-id='f0110942' mangled-name='is_LLSCOPE_VIEW_CALL_TREE' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_CALL_TREE'/>
    <var-decl name='is_LLSCOPE_VIEW_FUNCTION' type-id='ac0e5f9f' mangled-name='is_LLSCOPE_VIEW_FUNCTION' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_FUNCTION'/>
    <var-decl name='is_LLSCOPE_VIEW_TRACE' type-id='ac151b64' mangled-name='is_LLSCOPE_VIEW_TRACE' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_TRACE'/>
    <var-decl name='is_LLSCOPE_VIEW_FOLDED' type-id='f01347d9' mangled-name='is_LLSCOPE_VIEW_FOLDED' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_FOLDED'/>
    <var-decl name='is_LLSCOPE_VIEW_REPORT' type-id='f01a039e' mangled-name='is_LLSCOPE_VIEW_REPORT' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_REPORT'/>
    <var-decl name='is_LLSCOPE_VIEW_CONTEXTS' type-id='ec17bebb' mangled-name='is_LLSCOPE_VIEW_CONTEXTS' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_CONTEXTS'/>
    <var-decl name='is_LLSCOPE_VIEW_LAYOUT' type-id='ac1fa8c0' mangled-name='is_LLSCOPE_VIEW_LAYOUT' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_LAYOUT'/>
    <var-decl name='is_LLSCOPE_VIEW_REMARKS' type-id='b01d7075' mangled-name='is_LLSCOPE_VIEW_REMARKS' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_REMARKS'/>
    <var-decl name='is_LLSCOPE_VIEW_CHANGES' type-id='affd1cca' mangled-name='is_LLSCOPE_VIEW_CHANGES' visibility='default' elf-symbol-id='is_LLSCOPE_VIEW_CHANGES'/>
    <var-decl name='is_LLSCOPE_VALUE_NULL' type-id='89feb1ec' mangled-name='is_LLSCOPE_VALUE_NULL' visibility='default' elf-symbol-id='is_LLSCOPE_VALUE_NULL'/>
    <var-decl name='is_LLSCOPE_VALUE_INTEGER' type-id='49f79167' mangled-name='is_LLSCOPE_VALUE_INTEGER' visibility='default' elf-symbol-id='is_LLSCOPE_VALUE_INTEGER'/>
    <var-decl name='is_LLSCOPE_VALUE_REAL' type-id='4df9d64a' mangled-name='is_LLSCOPE_VALUE_REAL' visibility='default' elf-symbol-id='is_LLSCOPE_VALUE_REAL'/>
    <var-decl name='is_LLSCOPE_VALUE_TEXT' type-id='8e0573fd' mangled-name='is_LLSCOPE_VALUE_TEXT' visibility='default' elf-symbol-id='is_LLSCOPE_VALUE_TEXT'/>
    <var-decl name='is_LLSCOPE_VALUE_BLOB' type-id='4a08da88' mangled-name='is_LLSCOPE_VALUE_BLOB' visibility='default' elf-symbol-id='is_LLSCOPE_VALUE_BLOB'/>
    <var-decl name='is_LLSCOPE_COLLECT_FRAMES' type-id='49f79167' mangled-name='is_LLSCOPE_COLLECT_FRAMES' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_FRAMES'/>
    <var-decl name='is_LLSCOPE_COLLECT_PASSES' type-id='4df9d64a' mangled-name='is_LLSCOPE_COLLECT_PASSES' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_PASSES'/>
    <var-decl name='is_LLSCOPE_COLLECT_BACKTRACES' type-id='4a08da88' mangled-name='is_LLSCOPE_COLLECT_BACKTRACES' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_BACKTRACES'/>
    <var-decl name='is_LLSCOPE_COLLECT_CALLS' type-id='4a11d4e4' mangled-name='is_LLSCOPE_COLLECT_CALLS' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_CALLS'/>
    <var-decl name='is_LLSCOPE_COLLECT_BLOCKS' type-id='b01d7075' mangled-name='is_LLSCOPE_COLLECT_BLOCKS' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_BLOCKS'/>
    <var-decl name='is_LLSCOPE_COLLECT_MEMORY' type-id='12da2087' mangled-name='is_LLSCOPE_COLLECT_MEMORY' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_MEMORY'/>
    <var-decl name='is_LLSCOPE_COLLECT_SAMPLES' type-id='5ddd38d2' mangled-name='is_LLSCOPE_COLLECT_SAMPLES' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_SAMPLES'/>
    <var-decl name='is_LLSCOPE_COLLECT_CONTEXTS' type-id='1f1e62ff' mangled-name='is_LLSCOPE_COLLECT_CONTEXTS' visibility='default' elf-symbol-id='is_LLSCOPE_COLLECT_CONTEXTS'/>
    <var-decl name='is_LLSCOPE_TRACE_CALLS' type-id='49f79167' mangled-name='is_LLSCOPE_TRACE_CALLS' visibility='default' elf-symbol-id='is_LLSCOPE_TRACE_CALLS'/>
    <var-decl name='is_LLSCOPE_TRACE_MEMORY' type-id='4df9d64a' mangled-name='is_LLSCOPE_TRACE_MEMORY' visibility='default' elf-symbol-id='is_LLSCOPE_TRACE_MEMORY'/>
    <var-decl name='is_LLSCOPE_EXPOSE_GDB' type-id='49f79167' mangled-name='is_LLSCOPE_EXPOSE_GDB' visibility='default' elf-symbol-id='is_LLSCOPE_EXPOSE_GDB'/>
    <var-decl name='is_LLSCOPE_EXPOSE_PERF' type-id='4df9d64a' mangled-name='is_LLSCOPE_EXPOSE_PERF' visibility='default' elf-symbol-id='is_LLSCOPE_EXPOSE_PERF'/>
    <var-decl name='is_LLSCOPE_BUILDS_CHOSEN_PROBES' type-id='49f79167' mangled-name='is_LLSCOPE_BUILDS_CHOSEN_PROBES' visibility='default' elf-symbol-id='is_LLSCOPE_BUILDS_CHOSEN_PROBES'/>
    <var-decl name='is_LLSCOPE_BUILDS_ALL_PROBES' type-id='4df9d64a' mangled-name='is_LLSCOPE_BUILDS_ALL_PROBES' visibility='default' elf-symbol-id='is_LLSCOPE_BUILDS_ALL_PROBES'/>
    <var-decl name='is_LLSCOPE_GAP_RECURSION' type-id='49f79167' mangled-name='is_LLSCOPE_GAP_RECURSION' visibility='default' elf-symbol-id='is_LLSCOPE_GAP_RECURSION'/>
    <var-decl name='is_LLSCOPE_GAP_DYNAMIC' type-id='4df9d64a' mangled-name='is_LLSCOPE_GAP_DYNAMIC' visibility='default' elf-symbol-id='is_LLSCOPE_GAP_DYNAMIC'/>
    <var-decl name='is_LLSCOPE_GAP_INDIRECT' type-id='4a08da88' mangled-name='is_LLSCOPE_GAP_INDIRECT' visibility='default' elf-symbol-id='is_LLSCOPE_GAP_INDIRECT'/>
    <var-decl name='is_LLSCOPE_GAP_EXTERNAL' type-id='4a11d4e4' mangled-name='is_LLSCOPE_GAP_EXTERNAL' visibility='default' elf-symbol-id='is_LLSCOPE_GAP_EXTERNAL'/>
    <var-decl name='is_LLSCOPE_GAP_ASM' type-id='b01d7075' mangled-name='is_LLSCOPE_GAP_ASM' visibility='default' elf-symbol-id='is_LLSCOPE_GAP_ASM'/>
    <function-type size-in-bits='64' id='7f9bb171'>
      <parameter type-id='accec455'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8f6fef4e'/>
      <parameter type-id='a7654ca8'/>
      <return type-id='4edc5502'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='f290a0f1'>
      <parameter type-id='586c29b9'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='3ee4d472'>
      <parameter type-id='586c29b9'/>
      <return type-id='0ac9ee3f'/>
    </function-type>
    <function-type size-in-bits='64' id='456743cd'>
      <parameter type-id='23a9e5ce'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='5113b296'>
      <parameter type-id='80f4b756'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='45059b36'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9b23c9ad'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='c0ef8bcf'>
      <parameter type-id='accec455'/>
      <parameter type-id='8f6fef4e'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='192bcfdc'/>
      <parameter type-id='9b23c9ad'/>
      <return type-id='1de6c3e1'/>
    </function-type>
    <function-type size-in-bits='64' id='ebe2a223'>
      <parameter type-id='accec455'/>
      <parameter type-id='8f6fef4e'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='192bcfdc'/>
      <parameter type-id='9b23c9ad'/>
      <parameter type-id='b181c178'/>
      <return type-id='1de6c3e1'/>
    </function-type>
    <function-type size-in-bits='64' id='fc832194'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='49af78c8'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='c0db6f8e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8d5c069a'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='562d7be9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='3f620175'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='8f1718f3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='3b4fc8bf'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='15833f9a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='acc6e8fc'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='cc2ebde8'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='bb8c38ae'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='39140540'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='87405dce'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='5389feaa'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='d42757f2'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='896da7f7'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7356e38d'/>
      <return type-id='95e97e5e'/>
    </function-type>
    <function-type size-in-bits='64' id='b1cf4ca7'>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='a2943f3c'>
      <parameter type-id='b6904595'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='0f7f62f7'>
      <parameter type-id='23a9e5ce'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='eed35864'>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='67f43038'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='055b334f'>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='e58b3de9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='369c3ad4'>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='058d571c'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b185d229'/>
      <parameter type-id='7b9cb8f9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='c6ab9c16'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='2387dadf'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='f23974a4'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e58b3de9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='3731b8b6'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='6b548bac'>
      <parameter type-id='49af78c8'/>
      <parameter type-id='d0aaed9b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='edc4f1e2'>
      <parameter type-id='5fd05042'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='d4760a32'>
      <parameter type-id='d0af235f'/>
      <parameter type-id='3e1ff10f'/>
      <parameter type-id='13956559'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5b91bf01'>
      <parameter type-id='d0af235f'/>
      <parameter type-id='3e1ff10f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='8a5d3fbb'>
      <parameter type-id='d54fb3cc'/>
      <parameter type-id='4814c4b4'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='ad29aa37'>
      <parameter type-id='2b6ddd93'/>
      <parameter type-id='887f53ed'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b0184223'>
      <parameter type-id='9c225271'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='bacb1cce'>
      <parameter type-id='cc054e5a'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='8cbb9d56'>
      <parameter type-id='9c5a7a50'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='bc4fd82b'>
      <parameter type-id='cc054e5a'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='d465a63c'>
      <parameter type-id='cc054e5a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5ad0e3d1'>
      <parameter type-id='cc054e5a'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b27af3e6'>
      <parameter type-id='cc054e5a'/>
      <parameter type-id='eebc6039'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='e34a1ef6'>
      <parameter type-id='bdc222e9'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='55c15440'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='ec1e1a98'>
      <parameter type-id='bdc222e9'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b0dea5a2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='a1e57fe3'>
      <parameter type-id='bdc222e9'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='39588bfd'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b76a2834'>
      <parameter type-id='f1411b67'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b181c178'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='01afd539'>
      <parameter type-id='4a40dd33'/>
      <parameter type-id='029eaa7e'/>
      <parameter type-id='822cd80b'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b7fc16e1'>
      <parameter type-id='4a40dd33'/>
      <parameter type-id='fe0a03b5'/>
      <parameter type-id='822cd80b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='4ec579e8'>
      <parameter type-id='c7c811c2'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='da2c7ee8'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='12a59ea7'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='da662d08'/>
      <parameter type-id='31a520f1'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b5502d00'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='2db7c2c9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='589c1ddb'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b12382d0'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='9888b4c5'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='2c21b22b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='c290252e'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='53f67be9'/>
      <parameter type-id='822cd80b'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='0509d2ba'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='fe0a03b5'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='021d38ff'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9d60c6ba'/>
      <parameter type-id='27683ab8'/>
      <parameter type-id='822cd80b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='f21d8020'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9d60c6ba'/>
      <parameter type-id='27683ab8'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='dfd6b204'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='34016530'/>
      <parameter type-id='fe0a03b5'/>
      <parameter type-id='822cd80b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='86a22123'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='d74fbbe9'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='bc6a58c0'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='3e15ed5e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b9f5cb3c'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='60767bde'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='c6876db8'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='f7e9deea'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='0b941ea6'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='fd738102'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='be5ad0df'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='eebc6039'/>
      <parameter type-id='fe0a03b5'/>
      <parameter type-id='fd1c0e5b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='480ded40'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='fc7ad643'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='91af8c1b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='e6d34e19'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='13748fd1'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='70d8f31f'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='2db7c2c9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='fe91907a'>
      <parameter type-id='eebc6039'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='94bf953a'>
      <parameter type-id='4a82e8d6'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='e033c9de'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='11691618'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='e821ca6b'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='e79aa2e4'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b940a2fe'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='167dfa37'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='0aaf6866'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='8f6fef4e'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='192bcfdc'/>
      <parameter type-id='b181c178'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='7e72163f'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='641801f9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='9a2ecc2f'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='7a8f237f'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='23a6eb01'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='6661e33c'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='69297ccf'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='0e69a320'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='2c21b22b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='1cc9160b'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='3e1ff10f'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6707132a'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='74d8c77a'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='3a7687e5'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='b33e5566'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='dd608c75'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='1285bd82'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='822cd80b'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='01f12fa2'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='713a56f5'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='866a7b84'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='056f746d'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='faf424c0'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='9b23c9ad'/>
      <parameter type-id='7292109c'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='2b8712fd'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='875c689c'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='f0ab796f'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='62617dd2'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='abac3c2f'/>
      <parameter type-id='03ffc0dc'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='7f038342'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='e58b3de9'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='1c5083ea'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='6d654359'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5f2faccc'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='8f92235e'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5f2faccd'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='4a3db434'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='23a6eb01'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5fbb5e88'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='1db34db8'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='13faa176'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='3362efda'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='f0ee4a64'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='28ffaf8d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='8b39d641'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='ecb88054'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='efe16c43'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='32e6b009'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='1d18a664'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='00ad27b3'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='c57ed936'/>
      <parameter type-id='1e633959'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='1fecefac'>
      <parameter type-id='4a82e8d6'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='8c7b9172'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='dfdcdcb3'>
      <parameter type-id='accec455'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='a3132014'>
      <parameter type-id='accec455'/>
      <parameter type-id='23a9e5ce'/>
      <parameter type-id='fd529234'/>
      <parameter type-id='c45258a0'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='5daf3951'>
      <parameter type-id='accec455'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='9213d431'>
      <parameter type-id='accec455'/>
      <parameter type-id='dd608c75'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='52d9847c'>
      <parameter type-id='accec455'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='70e143a4'>
      <parameter type-id='accec455'/>
      <parameter type-id='db014a08'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='4a104207'>
      <parameter type-id='accec455'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='fe503460'/>
    </function-type>
    <function-type size-in-bits='64' id='d3cc3e53'>
      <parameter type-id='dcfda1ca'/>
      <return type-id='8f92235e'/>
    </function-type>
    <function-type size-in-bits='64' id='a51c4d30'>
      <parameter type-id='d0af235f'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='bb8c6315'>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='16db4eaf'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='2863e1a3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='80f4b756'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='ee076206'>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='52d83ba3'>
      <parameter type-id='cc054e5a'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0468159e'>
      <parameter type-id='bdc222e9'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6b9c40ca'>
      <parameter type-id='208b5cc9'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a9214fe8'>
      <parameter type-id='4a40dd33'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='52a37231'>
      <parameter type-id='fe503460'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='bfb0db2b'>
      <parameter type-id='b651f2f2'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='4cc90a6a'>
      <parameter type-id='eebc6039'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='4a1f5d02'>
      <parameter type-id='e396f5c1'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7dfbcb4f'>
      <parameter type-id='4a82e8d6'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='210189ce'>
      <parameter type-id='accec455'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='8cbc8215'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='76e271b0'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='43b47f77'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='cbb5e25a'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='2cf4c285'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='cbb5e25a'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='8f92235e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='51a5fd0a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a1154839'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='68972088'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='dd608c75'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='09cbc851'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9734524e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='609191f2'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1fba0dbc'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='3b757b4a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
