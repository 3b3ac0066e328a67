"""`adbgate fake`"""

import shlex
import signal
import sys
import threading

from adbgate._util.console import say
from adbgate._util.refusal import Refused
from adbgate_cli.arguments import RefusingParser
from adbgate_fake import FakeServer, ProfileError, load_profile


def run(args: list[str]) -> int:
    parser = RefusingParser(
        prog="adbgate fake", description="Serves a fake device on a loopback port until Ctrl-C."
    )
    parser.add_argument("profile", metavar="PROFILE", help="a name from `adbgate profiles`, or a TOML file")
    parser.add_argument("--port", type=int, default=0, help="default: any free port")
    given = parser.parse_args(args)
    try:
        server = FakeServer([load_profile(given.profile)], given.port)
        server.start()
    except ProfileError as error:
        raise Refused(str(error)) from None
    except (OSError, ValueError, OverflowError) as error:
        raise Refused(f"cannot serve on port {given.port}: {error}") from None
    done = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: done.set())
    print("A fake device is being served until Ctrl-C. In another shell:")
    serial = shlex.quote(server.serials[0])
    print(f"export ADB_SERVER_SOCKET=tcp:127.0.0.1:{server.port} ANDROID_SERIAL={serial}", flush=True)
    done.wait()
    server.stop()
    say(*server.misfires(), to=sys.stderr)
    return 0
