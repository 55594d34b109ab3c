import pytest

from cs231n.plots.net_plots import explore_rings


@pytest.mark.parametrize("hidden_units, is_separated", [(0, False), (8, True)])
def test_rings_are_separated_only_with_hidden_units(hidden_units, is_separated):
    explorer = explore_rings(hidden_units)
    explorer.buttons["Run 200 steps"].click()
    assert not explorer.status.value
    assert ("80 of 80" in explorer.figure.get_suptitle()) == is_separated
