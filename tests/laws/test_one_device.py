"""One device: no command reaches any device but the pinned one, whatever the adb server does."""

import re
from copy import deepcopy

from hypothesis import event, note
from hypothesis import strategies as st

from adbgate_fake import FakeDevice
from laws.model import expected_of
from laws.running import at_round_trip, staged
from laws.strategies import scenarios
from laws.suite_files import FOLDER, options_of

WHO_IS_THIS = re.compile(r"cat( /proc/\S+)+|getprop ro\.\S+")


def take_the_serial(ours: FakeDevice, stranger: FakeDevice) -> None:
    stranger.serial, ours.state = ours.serial, "absent"


def take_the_transport(ours: FakeDevice, stranger: FakeDevice) -> None:
    """A network device's transport keeps its id when another answers at its address."""
    take_the_serial(ours, stranger)
    stranger.transport_id = ours.transport_id


def swap_the_ids(ours: FakeDevice, stranger: FakeDevice) -> None:
    """A restarted server numbers its devices anew."""
    ours.state = "offline"
    ours.transport_id, stranger.transport_id = stranger.transport_id, ours.transport_id
    ours.state = "device"


def leave_only_the_stranger(ours: FakeDevice, stranger: FakeDevice) -> None:
    ours.state = "absent"
    stranger.transport_id = ours.transport_id


def test_a_stranger_is_asked_only_who_it_is(hold, stock):
    def law(scenario, upset, moment, serial_numbers):
        del scenario.phones[1:]
        verdict = expected_of(scenario).verdict
        scenario.phones.append(deepcopy(scenario.phones[0]))
        with staged(scenario) as project:
            ours, stranger = project.server.devices
            ours.properties["ro.serialno"], stranger.properties["ro.serialno"] = serial_numbers
            was_upset = at_round_trip(moment, ours, lambda: upset(ours, stranger))
            run = project.verify(FOLDER, *options_of(scenario))
            note(str(run))
            event(f"upset: {was_upset.is_set()}")
            assert [
                line for line in stranger.commands if not WHO_IS_THIS.fullmatch(line)
            ] + stranger.steps == []
            if not was_upset.is_set():
                run.ends(verdict)
            elif upset is not swap_the_ids:
                run.ends("FAIL")

    upsets = st.sampled_from([take_the_transport, take_the_serial, swap_the_ids, leave_only_the_stranger])
    serial_numbers = st.sampled_from([("A", "A"), ("A", "B"), ("A", ""), ("", "")])
    hold(
        law,
        scenarios(stock, faults=[0]),
        upsets,
        st.sampled_from([*range(12, 40), *range(1, 12)]),
        serial_numbers,
    )
