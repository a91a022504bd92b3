"""Ties against McNemar's test, and a quick run of the simulation."""

import numpy as np
import pytest
from scipy.stats import norm

from benchmarks import ranking_simulation as simulation
from lmeval_mvlm.pack.metrics import METRICS
from lmeval_mvlm.stats.bootstrap import Term
from lmeval_mvlm.stats.ranking import Jackknife, Standing, pulls_of, standings


def jackknife(right):
    tallies = np.column_stack([right, np.ones(len(right))])
    return Jackknife(right.mean(), pulls_of([Term(1, METRICS["acc"].formula, tallies)]))


@pytest.mark.parametrize("runs", [2, 10, 30])
@pytest.mark.parametrize("gained", [0, 5, 40])
def test_with_one_question_an_image_it_is_mcnemars_test_shared_among_the_rivals(runs, gained):
    rows = np.arange(3000)
    best, bar = rows >= gained, norm.isf(min(0.025, 0.05 / (runs - 1)))
    for lost in range(gained + 1, gained + 45):
        rivals = dict.fromkeys(range(1, runs), jackknife(best)) | {0: jackknife(rows < len(rows) - lost)}
        worse = (lost - gained - 1) / (lost + gained) ** 0.5 > bar
        assert standings(rivals)[0] is (Standing.WORSE if worse else Standing.TIED), lost


def test_a_best_run_is_seldom_marked_worse_however_many_there_are():
    found = simulation.rates(simulation.Design("pope", [4] * 100), ["en"], 100, (2, 12))
    assert max(errors for errors, _ in found.values()) <= 0.05
    assert min(caught for _, caught in found.values()) > 0
