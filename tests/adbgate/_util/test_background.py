import signal

from adbgate._util.background import in_background


def blocked():
    return signal.pthread_sigmask(signal.SIG_BLOCK, ())


def test_only_the_main_thread_takes_an_interrupt_or_a_timeout():
    before = blocked()
    assert in_background(blocked).result() >= {signal.SIGINT, signal.SIGTERM, signal.SIGALRM}
    assert blocked() == before
