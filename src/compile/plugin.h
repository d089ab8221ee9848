// What the clang plugin and the library agree on. The variable holds a descriptor's number, then
// 'f' for frames and 'p' for pass times. The plugin writes the optimised module's bitcode to that
// descriptor, then a serialised unit, then the bitcode's size in 64 bits.
#pragma once

#define PLUGIN_VARIABLE "LLSCOPE_PLUGIN_REQUEST"
