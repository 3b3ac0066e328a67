from hypothesis import given
from hypothesis import strategies as st

from adbgate.lab.tickets import Ticket, pick, worth_waiting_for


def ticket(number, use, wanted="A", held="", depth=0):
    return Ticket(str(number), use, 0, number=number, depth=depth, wanted=list(wanted), held=list(held))


def test_a_looker_joins_lookers_but_does_not_pass_an_actor_who_waits():
    looking, waiting, late = ticket(1, "look", held="A"), ticket(2, "act"), ticket(3, "look")
    assert pick(late, 1, [looking]) == ["A"]
    assert pick(late, 1, [looking, waiting]) == []
    assert pick(waiting, 1, [looking, late]) == []
    assert pick(waiting, 1, [late]) == ["A"]


def test_a_run_that_wants_two_is_not_passed_by_one_that_wants_one():
    others = [ticket(1, "act", held="A"), ticket(2, "act", "AB")]
    assert pick(ticket(3, "act", "B"), 1, others) == []
    assert pick(ticket(3, "act", "BC"), 1, others) == ["C"]


def test_a_run_that_a_holder_started_goes_before_the_queue():
    assert pick(ticket(3, "act", depth=1), 1, [ticket(2, "act")]) == ["A"]


def test_an_idle_device_goes_before_a_shared_one():
    assert pick(ticket(2, "look", "AB"), 1, [ticket(1, "look", held="A")]) == ["B"]


def test_a_device_that_is_down_counts_only_when_in_use_or_needed():
    assert worth_waiting_for("ABC", 1, "A", []) == ["B", "C"]
    assert worth_waiting_for("ABC", 2, "AB", []) == ["C", "A"]
    assert worth_waiting_for("AB", 1, "AB", [ticket(1, "act", held="B")]) == ["B"]


wishes = st.tuples(
    st.sampled_from(["look", "act", "deploy"]), st.permutations("ABCD"), st.integers(1, 4), st.integers(1, 4)
)


@given(st.lists(wishes, max_size=8), st.randoms())
def test_everyone_is_served_and_only_lookers_share(wished, random):
    live = [ticket(number, use, pool[:size]) for number, (use, pool, size, _) in enumerate(wished)]
    takes = [min(size, take) for _, _, size, take in wished]
    while live:
        for one in random.sample(live, len(live)):
            one.held = one.held or pick(one, takes[one.number], [other for other in live if other is not one])
        holders = [one for one in live if one.held]
        assert holders, "deadlock"
        assert all(len(one.held) == takes[one.number] for one in holders)
        for device in "ABCD":
            uses = [one.use for one in holders if device in one.held]
            assert len(uses) < 2 or set(uses) == {"look"}
        live.remove(random.choice(holders))
