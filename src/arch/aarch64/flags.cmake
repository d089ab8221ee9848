# Compiler options that only AArch64 has. The top CMakeLists.txt includes this file.

# Hashes and orders of text are stored, so they must be the same on every processor.
foreach(language C CXX)
  string(APPEND CMAKE_${language}_FLAGS " -fsigned-char")
endforeach()
