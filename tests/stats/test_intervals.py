"""Intervals against exact results, and a quick run of the simulation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.stats import beta, binom

from benchmarks import statistics_simulation as simulation
from benchmarks import unpaired_simulation
from lmeval_mvlm.pack.metrics import METRICS, subtask_sum
from lmeval_mvlm.stats.bootstrap import Term, interval
from lmeval_mvlm.stats.estimates import Clusters, Rows


def accuracy(right, questions=1, factor=1):
    return Term(
        factor, METRICS["acc"].formula, np.column_stack(np.broadcast_arrays(right, questions)).astype(float)
    )


@pytest.mark.parametrize("images", [1, 2, 3, 10, 2000])
@pytest.mark.parametrize("questions", [1, 18])
def test_without_variation_the_bound_is_the_exact_binomial_one_for_the_images(images, questions):
    reach = 1 - 0.025 ** (1 / images)
    every = np.full(images, questions)
    assert interval([accuracy(every, questions)]) == (pytest.approx(1 - reach, abs=reach / 10), 1)
    assert interval([accuracy(0 * every, questions)]) == (0, pytest.approx(reach, rel=0.1))
    low, high = interval([accuracy(every, questions), accuracy(every, questions, -1)])
    # Of an image's many questions, few change together.
    assert min(-low, high) > 0.9 * reach * (0.3 + 0.7 / questions) ** 0.5


@pytest.mark.parametrize(("right", "images"), [(50, 100), (1600, 2000), (1990, 2000)])
def test_with_one_question_an_image_it_is_the_jeffreys_interval(right, images):
    expected = beta.ppf([0.025, 0.975], right + 0.5, images - right + 0.5)
    found = interval([accuracy(np.arange(images) < right)])
    assert found == pytest.approx(expected, abs=np.ptp(expected) / 20)


def test_exact_coverage_holds_up_to_the_edge():
    images = 60
    low, high = np.array([interval([accuracy(np.arange(images) < right)]) for right in range(images + 1)]).T
    truths = np.linspace(0.5, 0.999, 100)[:, None]
    coverage = (binom.pmf(np.arange(images + 1), images, truths) * ((low <= truths) & (truths <= high))).sum(
        axis=1
    )
    assert coverage.min() > 0.92  # a count moves in steps, so no interval is at 95% everywhere
    assert 0.945 < coverage.mean() < 0.97


def test_small_subtasks_keep_their_full_variance():
    right = np.tile([0, 1, 2, 2, 2], 14)
    counts = np.column_stack([right, np.full(70, 2), right == 2, np.ones(70)])
    tallies = (np.repeat(np.eye(14), 5, axis=0)[:, :, None] * counts[:, None, :]).reshape(70, 56)
    low, high = interval([Term(1, subtask_sum([]).formula, tallies)])
    error = (14 * np.var([0, 50, 200, 200, 200], ddof=1) / 5) ** 0.5
    assert high - low == pytest.approx(2 * 2.0 * error, rel=0.06)  # Student's t at 56 degrees of freedom


def test_a_ratio_with_nothing_below_the_line_could_be_anything():
    assert interval([Term(1, METRICS["f1"].formula, np.zeros((50, 2)))]) == (0, 1)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.integers(1, 30)), min_size=1, max_size=40))
def test_an_interval_holds_its_estimate_has_width_and_ignores_the_order(images):
    before, after, spare = np.array(images).T
    questions = np.maximum(before, after) + spare - (np.maximum(before, after) > 0)
    terms = [accuracy(after, questions), accuracy(before, questions, -1)]
    low, high = interval(terms)
    assert -1 <= low < high <= 1
    assert low - 1e-12 <= (after - before).sum() / questions.sum() <= high + 1e-12
    assert interval([term._replace(tallies=term.tallies[::-1]) for term in terms]) == (low, high)


@pytest.mark.parametrize(
    "design",
    [
        simulation.Design("ai2d", [1, 3, 5] * 40),
        simulation.Design("pope", [4] * 100),
        simulation.mme([10] * 14),
    ],
    ids=["accuracy", "F1", "MME"],
)
def test_simulated_intervals_cover_the_truth(design):
    [coverage] = simulation.coverage(design, 400, ["score"])
    assert 0.93 <= coverage <= 0.97


def test_simulated_means_and_gaps_cover_the_truth():
    for coverage in simulation.coverage(
        simulation.Design("pope", [2] * 400), 200, ["mean", "gap of the mean"]
    ):
        assert 0.92 <= coverage <= 0.98  # two standard errors at 200 trials


def test_the_simulated_gate_is_seldom_wrong():
    designs = [simulation.Design("ai2d", [4] * 100), simulation.Design("pope", [4] * 100)]
    assert simulation.false_alarms(designs, 300, 0.1) <= 0.075  # 5% and two standard errors at 300 trials
    assert simulation.power(40, 0.05) >= 0.9


def test_rows_are_one_cluster_wherever_a_chain_of_images_and_keys_joins_them():
    random = np.random.default_rng(0)
    for _ in range(200):
        cluster, key = random.integers(1, 60, (2, 70))
        shares = (cluster[:, None] == cluster) | (key[:, None] == key)
        count, numbers = connected_components(shares, directed=False)
        found = Clusters.of([Rows(None, cluster, key)])
        assert (found.count, found.of_rows[0].tolist()) == (count, numbers.tolist())


def test_a_simulated_mean_of_languages_with_their_own_questions_covers_the_truth():
    coverage = unpaired_simulation.coverage(unpaired_simulation.Design(range(10, 60, 6)), "pooled", 150)
    assert 0.914 <= coverage <= 0.986  # two standard errors at 150 trials


def test_a_mean_of_many_languages_is_not_allowed_for_as_if_it_had_the_images_of_one():
    own_images = np.repeat(np.eye(39), 20, axis=1)
    terms = [accuracy(row, row, side / 39) for row in own_images for side in (-1, 1)]
    reach = 1 - 0.025 ** (1 / 780)
    assert interval(terms) == pytest.approx((-reach, reach), rel=0.15)


def test_languages_on_the_same_images_keep_the_interval_that_earlier_releases_gave():
    """F1 weighs the images differently in each language, which must not pass for images of their own."""
    tallies = np.array([[12, 24], [2, 8], [0, 6], [6, 7], [4, 9], [2, 7], [0, 6], [8, 9]], float)
    terms = [Term(0.25, METRICS["f1"].formula, np.roll(tallies, shift, axis=0)) for shift in range(4)]
    assert interval(terms) == pytest.approx((0.393192, 0.490640), abs=1e-5)
