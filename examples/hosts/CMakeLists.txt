# Builds against an installed llscope: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.20)
project(llscope_examples C)
find_package(llscope 0.1 REQUIRED)
set(LIBRARY llscope::llscope CACHE STRING "Or llscope::static, which links llscope and LLVM statically")
link_libraries(${LIBRARY})

add_executable(calculator calculator/main.c calculator/compiler.c)
add_executable(tiers tiers.c)
foreach(question stack calls memory backtrace passes)
  add_executable(${question} ${question}.c)
endforeach()
