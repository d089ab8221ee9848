# Compiler options that only x86-64 has. The top CMakeLists.txt includes this file.

# Intel's Skylake family decodes a loop anew on each turn if a jump in it meets a 32-byte boundary.
set_source_files_properties(src/reader/trace/calls.c src/reader/locality/distances.c
  src/reader/locality/segments.c src/arch/x86_64/reader/distances.c
  src/reader/locality/sharing.c src/arch/x86_64/reader/cached_cells.c
  PROPERTIES COMPILE_OPTIONS -mbranches-within-32B-boundaries)
