#!/bin/sh
# dpkg-shlibdeps, without the agents. Each uses the LLVM that a recorded program has loaded, which
# the package must not depend on, and otherwise only what libllscope needs too.
for argument; do
    shift
    case $argument in
    */llscope-agent-*) ;;
    *) set -- "$@" "$argument" ;;
    esac
done
exec dpkg-shlibdeps "$@"
