"""The whole examination. One problem never hides the rest."""

from argparse import Namespace
from collections.abc import Iterator, Mapping

from adbgate._util.refusal import Refused
from adbgate.adb.address import Target, server_from
from adbgate.lab import options
from adbgate_cli.doctor.host import examine_host
from adbgate_cli.doctor.observation import Observation, problem


def examine(given: Namespace, environ: Mapping[str, str]) -> Iterator[Observation]:
    """Raises Refused for a bad --query-timeout or --report-dir. A bad target is a problem like any other."""
    # With a fake in place of the targets, only the other options are validated.
    untargeted = {"adbgate_serial": None, "adbgate_cvd_group": None, "adbgate_fake_device": ["healthy"]}
    chosen = options.validate(Namespace(**vars(given) | untargeted), {}, "adbgate doctor")
    yield from examine_host(environ, chosen.report_dir)
    try:
        server = server_from(environ)
    except Refused as error:
        yield problem("adb server", str(error), "correct or unset the variable")
        return
    targets: tuple[Target, ...] = ()
    try:
        targets = options.validate(given, environ, "adbgate doctor").targets
    except Refused as error:
        why = str(error).partition(". Run one of:")[0]
        yield problem(
            "target", why, "name a device with --serial=SERIAL, ANDROID_SERIAL or --cvd-group=GROUP"
        )
    try:
        from adbgate_cli.doctor.servers import examine_servers
    except ImportError as error:
        yield problem("adb server", f"cannot be asked: {error}", "install adbgate's dependencies again")
        return
    yield from examine_servers(server, targets, chosen.run)
