"""Fits to noisy public data, beside ordinal logistic regression."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import surefoot as sf
from tests.shared import shared

FOLDS = 5


def ordinal_logistic(scores, labels, unseen):
    """The likeliest class of each unseen row, under proportional odds."""
    width, rows = scores.shape[1], np.arange(len(labels))

    def chances(parameters, scores):
        cuts = np.cumsum(np.append(parameters[width], np.exp(parameters[width + 1 :])))
        below = expit(cuts - (scores @ parameters[:width])[:, None])
        return np.diff(below, axis=1, prepend=0, append=1)

    def loss(parameters):
        return -np.log(chances(parameters, scores)[rows, labels] + 1e-300).mean()

    best = minimize(loss, np.zeros(width + labels.max()), method="BFGS")
    return chances(best.x, unseen).argmax(axis=1)


def accuracies(name, seed=0):
    table = pd.read_csv(shared(f"data/{name}.csv"), index_col=0)
    scores, labels = table.drop(columns="class"), table["class"].to_numpy()
    folds, right = np.random.default_rng(seed).permutation(len(table)) % FOLDS, np.zeros(2)
    for held in (folds == fold for fold in range(FOLDS)):
        criteria, classes = dict.fromkeys(scores, "max"), sorted(set(labels.tolist()))
        problem = sf.Sorting(table[~held], criteria, classes, examples="class", errors="fit")
        ours = np.array(list(problem.classify(scores[held]).classes.values()), int)
        theirs = ordinal_logistic(scores[~held].values, labels[~held] - 1, scores[held].values) + 1
        right += (np.array([ours, theirs]) == labels[held]).sum(axis=1)
    return right / len(table)


@pytest.mark.parametrize("name", ["bcc", "esl", "era_4_categories", "lev_5_categories", "swd"])
def test_held_out_accuracy_is_within_two_points_of_ordinal_logistic_regression(name):
    ours, theirs = accuracies(name)
    assert ours >= theirs - 0.02
