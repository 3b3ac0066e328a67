"""Runs a command within 1 GB of address space."""

import sys

import pytest

CAPPED = ("sh", "-c", f'ulimit -v {10**9 // 1024} && exec "$@"', "sh")
# glibc allows eight arenas a core, and each reserves 64 MiB. This stands in for a host of eight cores.
MANY_CORES = {"MALLOC_ARENA_TEST": "64"}

needs_a_cap = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
