#!/bin/sh
# Brings a virtual environment up to date with the checkout. Usage, from its root: venv.sh VENV [PYTHON]
set -eu
venv=$1
python=${2:-}
finished=$venv/adbgate-installed
unfinished=$venv/adbgate-installing

die() {
  echo "adbgate: $*" >&2
  exit 1
}

new_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
can_import() { "$1" -c "import $2" 2>/dev/null; }
base_of() { "$1" -c 'import sys; print(sys.version, sys.base_prefix)'; }

# Debian ships ensurepip apart from Python, so an interpreter that has it is preferred.
find_python() {
  for module in ensurepip pip venv; do
    for candidate in python3 python3.13 python3.12 python3.11 python3.14 python3.15 python; do
      if new_enough "$candidate" && can_import "$candidate" "$module"; then
        python=$candidate
        return
      fi
    done
  done
  die "Python 3.11 or newer is needed, and none is on PATH. Name one with: make PYTHON=/path/to/python"
}

install_pip() {
  if can_import "$venv/bin/python" ensurepip; then
    "$venv/bin/python" -m ensurepip --default-pip >/dev/null
    return
  fi
  [ -n "$python" ] || find_python
  can_import "$python" pip ||
    die "$python has neither ensurepip nor pip. On Debian and Ubuntu: apt install python3-venv"
  "$python" -m pip --python "$venv/bin/python" install --quiet pip
}

if [ -n "$python" ]; then
  new_enough "$python" || die "PYTHON=$python is not Python 3.11 or newer"
fi

if [ -e "$venv/bin/python" ] || [ -L "$venv/bin/python" ]; then
  new_enough "$venv/bin/python" || die "$venv has no working Python 3.11 or newer. Remove it, or set VENV="
  [ -z "$python" ] || [ "$(base_of "$python")" = "$(base_of "$venv/bin/python")" ] ||
    die "$venv was made with another Python than $python. Remove it, or set VENV="
else
  [ -n "$python" ] || find_python
  "$python" -m venv --without-pip "$venv"
  rm -f "$finished"
fi

# Scripts and the editable install hold absolute paths, so both places are part of the stamp.
place=$(cd "$venv" >/dev/null && pwd -P)
stamp="$place
$(pwd -P) $(cat requirements-dev.txt pyproject.toml | cksum)"
[ "$(cat "$finished" 2>/dev/null)" != "$stamp" ] || exit 0

# pip trusts a package that is half written or has moved, unless it is told to look past it.
overwrite=
if [ -e "$unfinished" ] || { [ -e "$finished" ] && [ "$(head -n 1 "$finished")" != "$place" ]; }; then
  overwrite=--ignore-installed
fi

echo "Installing into $venv" >&2
: >"$unfinished"
rm -f "$finished"
can_import "$venv/bin/python" pip || install_pip
export PIP_DISABLE_PIP_VERSION_CHECK=1
"$venv/bin/python" -m pip install --quiet $overwrite --requirement=requirements-dev.txt
"$venv/bin/python" -m pip install --quiet $overwrite --no-deps --no-build-isolation --editable=.
# An editable install has no bytecode, and under PYTHONDONTWRITEBYTECODE every run would compile it again.
"$venv/bin/python" -m compileall -qq verifiers fixtures plugins || true
echo "$stamp" >"$unfinished"
mv "$unfinished" "$finished"
