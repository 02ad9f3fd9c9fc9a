"""The benchmark must still run on the day that there is a GPU."""

import pytest


@pytest.mark.simulated
@pytest.mark.parametrize("name", ["saxpy", "gather"])
def test_a_smoke_run_reports_no_times(name):
    from bench.gpu import section

    report = section.run([name], [], smoke=True)
    assert not report.disagreements
    assert not report.targets
    assert list(report.tables) == ["Agreement"]
