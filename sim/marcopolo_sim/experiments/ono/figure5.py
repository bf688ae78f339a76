"""Figure 5: reward over the period of change, and what each of our readings adds to it."""

import numpy as np

from marcopolo.compiled import Array
from marcopolo_sim.experiments.estimates import Estimate, mean, means, ratio
from marcopolo_sim.experiments.framework import Curve, Finding, Outcome, Plot, Trials, Verdict, agreement, experiment
from marcopolo_sim.experiments.ono.contenders import (
    GOAL_REWARD,
    LITERAL,
    OURS,
    PAPER_MMRL,
    STEPS,
    TUNED_MMRL,
    UNDONE,
    goals,
    shares,
)
from marcopolo_sim.experiments.ono.reconstruction import reconstruct

PERIODS = (30, 100, 300, 1000, 3000)
CONTENDERS = (OURS, *LITERAL, PAPER_MMRL, TUNED_MMRL)
PUBLISHED_LOW, PUBLISHED_HIGH = 5, 8
READINGS = (OURS, *UNDONE, *LITERAL)
READING_PERIODS = (30, 100, 1000, STEPS)


@experiment("ono-fig5", "Ono, figure 5: five to eight times MMRL's reward")
def figure5(trials: Trials) -> Outcome:
    """Six reconstructed mazes take turns for 100,000 steps, and a goal pays 10. A ratio is reproduced if its interval
    meets the paper's 5 to 8. The paper gives MMRL's α, β and γ but no learning rates, so those are ours: 0.1 for the
    predictors and 0.2 for the values. The tuned MMRL had all its settings searched, on other mazes.
    """
    counts = np.array(trials.map(_goals, [(CONTENDERS, PERIODS, seed) for seed in trials.seeds]))
    reward = dict(zip((*CONTENDERS, "oracle"), GOAL_REWARD * counts.swapaxes(0, 1), strict=True))
    findings = []
    for name, rival in *((name, PAPER_MMRL) for name in (OURS, *LITERAL)), (OURS, TUNED_MMRL):
        for at, period in enumerate(PERIODS):
            lead = ratio(reward[name][:, at], reward[rival][:, at])
            label = f"reward, {name} over {rival}, T={period}"
            findings.append(
                _against_paper(label, lead) if rival == PAPER_MMRL else Finding(label, None, lead, Verdict.NEW)
            )
    curves = [Curve(name, PERIODS, means(earned), name in LITERAL) for name, earned in reward.items()]
    return Outcome(findings, plots=[Plot("Reward in 100,000 steps", "period T", "reward", curves, log_x=True)])


@experiment("ono-readings", "Ono's learner: what each reading contributes")
def readings(trials: Trials) -> Outcome:
    """Goals as a share of the oracle's, on the mazes of figure 5. Each variant takes back one of our readings, and
    the literal text takes back all. The paper has no bound on modules, so 32 stand in for none. With T=100,000 the
    first maze never changes.
    """
    earned = shares(trials.map(_goals, [(READINGS, READING_PERIODS, seed) for seed in trials.seeds]))
    findings = [
        Finding(f"share of the oracle, {name}, T={period}", None, mean(share[:, at]), Verdict.NEW)
        for name, share in zip(READINGS, earned, strict=True)
        for at, period in enumerate(READING_PERIODS)
    ]
    curves = [
        Curve(name, READING_PERIODS, means(share), name in LITERAL)
        for name, share in zip(READINGS, earned, strict=True)
    ]
    plot = Plot("One reading taken back at a time", "period T", "share of the oracle's goals", curves, log_x=True)
    return Outcome(findings, plots=[plot])


def _against_paper(label: str, lead: Estimate) -> Finding:
    why = (
        "Below the paper's range."
        if lead.high < PUBLISHED_LOW
        else "Above the paper's range."
        if lead.low > PUBLISHED_HIGH
        else ""
    )
    return Finding(label, f"{PUBLISHED_LOW} to {PUBLISHED_HIGH}", lead, agreement(not why), why)


def _goals(names: tuple[str, ...], periods: tuple[int, ...], seed: int) -> Array:
    return goals(list(reconstruct(seed).values()), names, periods, seed)
