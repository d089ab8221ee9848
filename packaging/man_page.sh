#!/bin/sh
# man_page.sh LLSCOPE OUTPUT   writes the man page from the command's own help
set -eu
llscope=$1

# shellcheck disable=SC2016 # the backquotes are those of the help
escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/" -e 's/`\([^`]*\)`/\\fB\1\\fR/g'
}

section_of() {
    printf '.SS llscope %s\n' "$1"
    "$llscope" "$1" --help | escape | awk '
        /^Usage: / { print ".B " substr($0, 8); next }
        /^Options:/ { in_options = 1; next }
        /^Example:/ { print ".EX"; in_example = 1; next }
        /^$/ { print ".PP"; in_options = 0; next }
        in_options && match($0, /^  [^ ]+( [[A-Z][^ ]*)?/) {
            help = substr($0, RLENGTH + 1)
            sub(/^ +/, "", help)
            print ".TP\n.B " substr($0, 3, RLENGTH - 2) "\n\\&" help
            next
        }
        { print }
        END { if (in_example) print ".EE" }'
}

commands=$("$llscope" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\) .*/\1/p')
test -n "$commands"
{
    printf '.TH LLSCOPE 1 "" "%s"\n' "$("$llscope" --version)"
    cat <<'END'
.SH NAME
llscope \- show what LLVM did to your code, and what that code then did
.SH SYNOPSIS
.B llscope
.IR COMMAND " [" OPTION "...] [" INPUT ...]
.SH DESCRIPTION
llscope measures stack depth, calls, memory locality, stack traces and compile time.
.B llscope run
records a program in a profile, and the other commands are views of one.
Each answer is exact, or says what is unknown and why.
.SH COMMANDS
END
    for command in $commands; do section_of "$command"; done
    cat <<'END'
.SH EXIT STATUS
A command that runs a program exits with the program's status, with 128 + N after signal N,
and with 125 when llscope could not do the job.
The others exit with 0, with 1 when a budget is exceeded or cannot be shown to hold,
and with 2 for bad usage or input.
.SH FILES
.TP
.I llscope.db
The default profile, an SQLite file. The one before it is kept as
.IR llscope.db.old .
.SH SEE ALSO
The manual and the examples, in
.I share/doc/llscope
under the installation's prefix.
END
} >"$2"
