// The launcher reads no ELF file, since that takes LLVM. So after a link it runs the command with
// this option and the output's path. For a file without units the command prints this answer.
#pragma once

#define LINK_QUESTION "--check-link"
#define LINK_LACKS_UNITS "no units\n"
