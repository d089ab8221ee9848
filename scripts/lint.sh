#!/bin/sh
# lint.sh BUILD-FOLDER   checks the format of all code, and runs the linters and the type checker
set -eu

git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.py' | xargs -0 /usr/bin/python3 -m flake8
/usr/bin/python3 -m mypy --strict --cache-dir "$1/mypy" bench examples/hosts/host.py
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
scripts/node_modules.sh all
(cd web && npm run --silent lint)

# The slow C++ files go first. Examples and workloads are not part of the build.
git ls-files -z 'src/*.cpp' 'src/*.c' 'tests/*.c' ':!tests/fixtures' |
    xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "$1"
git ls-files -z 'examples/*.c' 'bench/*.c' 'bench/*.cpp' 'tests/*.cpp' |
    xargs -0 -I FILE -P "$(nproc)" clang-tidy-22 --quiet FILE -- \
        -I include -isystem "$(llvm-config-22 --includedir)" -idirafter "$(gcc -print-file-name=include)"
