"""An excuse is exact: it covers what it names, where it names it, and nothing else."""

from laws.running import assert_verifies_as_modelled
from laws.strategies import EXCUSES, scenarios


def test_an_excuse_covers_its_own_fault_and_no_near_miss(hold, stock):
    hold(assert_verifies_as_modelled, scenarios(stock, EXCUSES))
