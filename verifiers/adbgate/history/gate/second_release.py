"""Lists the files that made a suite's identity in 0.2.0, and so stand in its reports. This never changes."""

from dataclasses import replace

from adbgate.run import suite
from adbgate.run.folders import hash_of_data


def with_named_files(files: suite.SuiteFiles) -> suite.SuiteFiles:
    """Add to a suite's listing the modules and data that its source names."""
    inputs = suite.inputs_in_source(files.root, files.code, files.specs, files.project)
    named = {suite.label(file, files.root): hash_of_data(file) for file in {*inputs.code, *inputs.data()}}
    return replace(files, hashes=named | files.hashes)
