#!/bin/sh
# Runs mutmut on a copy of the tree, and lists the mutants that the given tests do not kill.
# usage: mutate.sh MUTMUT FILES TESTS...    FILES is a pattern from a package's name on: 'adbgate/model/*'
set -eu
mutmut=$(cd "$(dirname "$1")" && pwd)/mutmut files=$2
shift 2
cd "$(dirname "$0")/.."
copy=reports/mutation
rm -rf "$copy"
# mutmut takes a module's name from its path, and knows no source folder but src/.
mkdir -p "$copy/src"
cp -R verifiers/adbgate fixtures/adbgate_fake plugins/pytest_adbgate plugins/adbgate_cli "$copy/src"
cp -R pyproject.toml tests docs examples "$copy"
cd "$copy"
{
    printf '[mutmut]\nsource_paths = src\nonly_mutate = src/%s\n' "$files"
    printf 'also_copy =\n  docs\n  examples\npytest_add_cli_args_test_selection =\n'
    printf '  %s\n' "$@"
} >setup.cfg
"$mutmut" run
"$mutmut" results
