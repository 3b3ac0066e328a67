"""`adbgate feature`"""

COMMANDS = {
    "new": "lay out a feature's folder",
    "repos": "check that the feature's repositories are on its branch",
    "build": "build it, and record what was built from what",
    "deploy": "put the build on a device",
    "verify": "run its spec, and prove that the device runs this build",
}
