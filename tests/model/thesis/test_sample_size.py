from fractions import Fraction
from itertools import count, product

import numpy as np
import pytest
from scipy.stats import multinomial

from marcopolo.errors import InputError
from marcopolo.thesis.rule_structure import candidates, expected_samples, likelihoods, posterior
from marcopolo.thesis.sample_size import coverage, required_samples


def enumerated_coverage(structure, error, n):
    exact = [Fraction(str(each)) for each in structure]
    windows = [[k for k in range(n + 1) if abs(Fraction(k, n) - p) < Fraction(str(error))] for p in exact]
    outcomes = [counts for counts in product(*windows) if sum(counts) == n]
    return multinomial.pmf(outcomes, n, structure).sum() if outcomes else 0


@pytest.mark.parametrize("structure", [(0.5, 0.5), (0.02, 0.98), (0.1, 0.3, 0.6), (0.1, 0.2, 0.3, 0.4)])
@pytest.mark.parametrize("n", [1, 2, 20, 37, 128, 129])
def test_coverage_is_the_multinomial_sum(structure, n):
    assert coverage(structure, 0.05, n) == pytest.approx(enumerated_coverage(structure, 0.05, n), abs=1e-10)


@pytest.mark.parametrize(("structure", "error", "confidence"), [((0.3, 0.7), 0.05, 0.9), ((0.2, 0.3, 0.5), 0.13, 0.77)])
def test_the_size_is_the_first_that_covers(structure, error, confidence):
    first = next(n for n in count(1) if enumerated_coverage(structure, error, n) >= confidence)
    assert required_samples(structure, error, confidence) == first


def test_one_branch_needs_enough_uses_to_show_another():
    assert [required_samples([1], 0.05, confidence) for confidence in (0.5, 0.95, 0.99)] == [14, 59, 90]


def test_table_3_and_formula_22():
    assert likelihoods([16, 34])[2] == pytest.approx(0.115, rel=0.005)
    assert posterior([16, 34])[2] == pytest.approx(0.587, rel=0.005)
    for counts in [16, 34], [5000, 1, 900]:
        sizes = [required_samples(structure, 0.05, 0.7) for structure in candidates(len(counts))]
        assert expected_samples(counts, 0.05, 0.7) == pytest.approx(posterior(counts) @ sizes)


def test_the_grid_has_36_candidates_of_three_branches_and_an_answer_past_ten():
    assert len(candidates(3)) == 36
    np.testing.assert_allclose(candidates(3).sum(axis=1), 1)
    assert expected_samples([1] * 25, 0.05, 0.9) >= required_samples([0.04] * 25, 0.05, 0.9)


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="sum to 1"):
        required_samples([0.5, 0.4], 0.05, 0.9)
    with pytest.raises(InputError, match="confidence"):
        required_samples([0.5, 0.5], 0.05, 1)
    with pytest.raises(InputError, match="evenly"):
        candidates(2, 0.3)
