"""MarcoPolo."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from marcopolo.compiled import Array
from marcopolo.thesis.measures import TransitionCounts, optimal_policies, reward_per_action, steps_survived
from marcopolo.worlds.thesis import blocks, noisy_maze, without_trials
from marcopolo_sim.experiments.estimates import Estimate, mean, means, median, proportion, proportions, ratio
from marcopolo_sim.experiments.framework import Curve, Finding, Outcome, Plot, Trials, Verdict, agreement, experiment
from marcopolo_sim.experiments.thesis.runs import (
    SUTTON,
    begin,
    log_points,
    stand_in,
    steps_to_certainty,
    steps_until,
    stretches,
    takes_shortest_path,
)

_WORLDS = {"blocks": blocks(), "sutton": SUTTON, "noisy-sutton": without_trials(noisy_maze())}
_POINTS = log_points(100, 200_000, 23)
_RIVALS = ("profit sharing", "Q-learning from 10", "Q-learning from 0", "k-certainty")
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_FUELS = (100, 200, 300, 500, 700, 1000, 1500, 2000, 3000)
_LIFE = 10_000


class History(NamedTuple):
    """By moment in `_POINTS`, for one run or stacked for many."""

    identified: Array
    reward: Array  # per action since the last moment, as a share of the optimum
    lost_control: Array  # share of the calls on the exploiter since the last moment
    optimal: Array  # at the end
    share: Array  # the exploiter's, over the whole run


def _history(world: str, label: str, share: float | None, seed: int) -> History:
    mdp = _WORLDS[world]
    learner, simulation = begin(mdp, label, seed, **({} if share is None else {"exploit_share": share}))
    counts, identified, rewards, control = TransitionCounts(mdp), [], [], [(0, 0)]
    for trace in stretches(simulation, _POINTS):
        counts.add(trace)
        identified.append(counts.identified())
        rewards.append(trace["reward"].mean())
        control.append(getattr(learner, "control", (0, 0)))
    calls, handovers = np.diff(control, axis=0).T
    return History(
        np.array(identified),
        np.array(rewards) / reward_per_action(mdp),
        handovers / np.maximum(calls, 1),
        np.array(optimal_policies(mdp, [learner.policy()])[0]),
        np.array(learner.summary().get("exploit_share", np.nan)),
    )


def _histories(trials: Trials, world: str, cases: dict[str, tuple[str, float | None]]) -> dict[str, History]:
    runs = trials.grid(_history, [(world, *case) for case in cases.values()])
    return {name: History(*map(np.array, zip(*runs[world, *case], strict=True))) for name, case in cases.items()}


def _compare(trials: Trials, world: str, labels: tuple[str, ...]) -> tuple[dict[str, History], list[Plot]]:
    runs = _histories(trials, world, {label: (label, None) for label in labels})
    return runs, _plots(world, runs)


def _plots(world: str, runs: dict[str, History]) -> list[Plot]:
    identified = [Curve(label, _POINTS, proportions(run.identified)) for label, run in runs.items()]
    rewards = [Curve(label, _POINTS, means(run.reward)) for label, run in runs.items()]
    return [
        Plot(f"Identification in {world}", "actions", "identification rate", identified, log_x=True),
        Plot(f"Reward in {world}", "actions", "reward per action / optimum", rewards, log_x=True),
    ]


def _optimal_policy_findings(runs: dict[str, History], expected: dict[str, str]) -> list[Finding]:
    findings = []
    for label, often in expected.items():
        ours = proportion(runs[label].optimal)
        holds = ours.value == 1 if often == "always" else ours.value < 0.5
        claim = "every run has it" if often == "always" else "most runs lack it"
        findings.append(stand_in(f"Optimal policy at the end, {label}", often, ours, claim, holds))
    return findings


@experiment("figure-42", "Section 6.4.1: MarcoPolo among blocks")
def figure_42(trials: Trials) -> Outcome:
    """200,000 actions in `blocks`, a stand-in for figure 41. MarcoPolo has T = 0.9; profit sharing and Q-learning
    act at random a tenth of the time. Early means the first 100 actions.
    """
    runs, plots = _compare(trials, "blocks", ("MarcoPolo", "Marco-PS", *_RIVALS))
    whole, ablated = runs["MarcoPolo"], runs["Marco-PS"]
    level = mean(whole.reward[:, -1])
    early = mean(whole.reward[:, 0] - ablated.reward[:, 0])
    lost = mean(ablated.lost_control[:, 0] - whole.lost_control[:, 0])
    findings = [
        stand_in(
            "MarcoPolo's final reward per action, of the optimum",
            0.93,
            level,
            "at least T, if the exploiter loses no time walking back from where the explorer stopped",
            level.value >= 0.9,
        ),
        stand_in(
            "Early reward, MarcoPolo less Marco-PS", "above 0", early, "profit sharing earns sooner", early.low > 0
        ),
        stand_in(
            "Early loss of control, Marco-PS less MarcoPolo", "above 0", lost, "Marco-PS loses more", lost.low > 0
        ),
        *_optimal_policy_findings(runs, {"MarcoPolo": "always", **dict.fromkeys(_RIVALS[:3], "seldom")}),
    ]
    control = [Curve(label, _POINTS, means(runs[label].lost_control)) for label in ("MarcoPolo", "Marco-PS")]
    return Outcome(findings, plots=[*plots, Plot("Loss of control", "actions", "share of calls", control, log_x=True)])


def _convergence(label: str, seed: int) -> float:
    learner, simulation = begin(SUTTON, label, seed)
    if label.startswith("MarcoPolo"):
        return steps_to_certainty(simulation, SUTTON)
    return steps_until(simulation, lambda: takes_shortest_path(learner.policy()), 2 * 10**6)


def _slower(rival: list[float], ours: list[float]) -> Estimate:
    """A ratio of medians, since some runs never converge. The interval spans those of both."""
    top, bottom = median(rival), median(ours)
    return Estimate(top.value / bottom.value, top.low / bottom.high, top.high / bottom.low)


def _reaches(run: History, level: float) -> float:
    """The actions after which the mean reward curve first reaches `level`."""
    return float(np.interp(level, np.maximum.accumulate(run.reward.mean(axis=0)), _POINTS))


@experiment("figure-45", "Section 6.4.2: MarcoPolo in Sutton's maze")
def figure_45(trials: Trials) -> Outcome:
    """200,000 actions at T = 0.9. MarcoPolo has converged when its model is complete, and Q-learning when its greedy
    path first takes 14 steps. The thesis does not give Q-learning's initial values here, so both are tried.
    """
    runs, plots = _compare(trials, "sutton", ("MarcoPolo", "MarcoPolo, our default", *_RIVALS))
    steps = trials.grid(_convergence, ("MarcoPolo", "MarcoPolo, our default", *_RIVALS[1:3]))
    share, level = mean(runs["MarcoPolo"].share), mean(runs["MarcoPolo"].reward[:, -1])
    rare = proportion(runs["profit sharing"].optimal)
    findings = [
        Finding("The exploiter's share of actions", 0.9, share, agreement(abs(share.value - 0.9) <= 0.02)),
        Finding(
            "Final reward per action, of the optimum", "about 0.9", level, agreement(abs(level.value - 0.9) <= 0.03)
        ),
        Finding("Profit sharing ends with an optimal policy", "seldom", rare, agreement(rare.value < 0.5)),
    ]
    for label in _RIVALS[1:3]:
        slower = _slower(steps[label], steps["MarcoPolo"])
        half, most = (_reaches(runs[label], level) / _reaches(runs["MarcoPolo"], level) for level in (0.5, 0.75))
        why = (
            "The ratio depends on the initial values and on the measure: by the mean reward curves it is "
            f"{half:.1f} to half of the optimum, and {most:.1f} to three quarters."
        )
        agrees = slower.low <= 10 <= slower.high
        findings.append(Finding(f"Median actions to converge: {label} / MarcoPolo", 10, slower, agreement(agrees), why))
    for label in "MarcoPolo", "MarcoPolo, our default":
        findings.append(Finding(f"Actions to a complete model, {label}", None, mean(steps[label]), Verdict.NEW))
    return Outcome(findings, plots=plots)


@experiment("figure-46", "Section 6.4.2: MarcoPolo in a stochastic maze")
def figure_46(trials: Trials) -> Outcome:
    """200,000 actions at T = 0.9 in `noisy-sutton`, a stand-in for figure 44."""
    runs, plots = _compare(trials, "noisy-sutton", ("MarcoPolo", *_RIVALS))
    lead = ratio(runs["MarcoPolo"].reward.mean(axis=1), runs["Q-learning from 10"].reward.mean(axis=1))
    findings = [
        *_optimal_policy_findings(runs, dict.fromkeys(("MarcoPolo", *_RIVALS[1:3]), "always")),
        stand_in(
            "Mean of the reward curve, MarcoPolo / Q-learning from 10", "above 1", lead, "it earns sooner", lead.low > 1
        ),
    ]
    return Outcome(findings, plots=plots)


def _realised_share(label: str, share: float, seed: int) -> float:
    learner, simulation = begin(SUTTON, label, seed, exploit_share=share)
    simulation.run(_POINTS[-1])
    return float(learner.summary()["exploit_share"])


@experiment("figures-47-48", "Section 6.4.2: the trade-off T")
def figures_47_48(trials: Trials) -> Outcome:
    """The exploiter's share of 200,000 actions in Sutton's maze, for T from 0.1 to 0.9; then identification and reward
    in both mazes. The share includes the time before the first reward, when only the explorer can act.
    """
    findings, plots = [], []
    realised = trials.grid(_realised_share, product(("MarcoPolo", "MarcoPolo, our default"), _SHARES))
    for label in "MarcoPolo", "MarcoPolo, our default":
        gap = max(abs(float(np.mean(realised[label, share])) - share) for share in _SHARES)
        worst = max(abs(np.subtract(realised[label, share], share)).max() for share in _SHARES)
        why = f"In the worst single run, {worst:.3f}."
        findings.append(
            Finding(f"Largest gap from T of the mean share, {label}", 0.0, gap, agreement(gap <= 0.02), why)
        )
    for world in "sutton", "noisy-sutton":
        runs = _histories(trials, world, {f"T = {share}": ("MarcoPolo", share) for share in (0.1, 0.5, 0.9)})
        rewards = [run.reward[:, -1].mean() for run in runs.values()]
        identified = [run.identified.mean() for run in runs.values()]
        holds = rewards == sorted(rewards) and identified == sorted(identified, reverse=True)
        name, ours = f"Final reward at T = 0.1, 0.5 and 0.9 in {world}", ", ".join(f"{each:.2f}" for each in rewards)
        claim = "a higher T earns more and identifies later"
        findings.append(
            Finding(name, "rising", ours, agreement(holds), f"The claim: {claim}.")
            if world == "sutton"
            else stand_in(name, "rising", ours, claim, holds)
        )
        plots += _plots(world, runs)
    return Outcome(findings, plots=plots)


def _survival(label: str, capped: bool, seed: int) -> list[bool]:
    alive, rewards = [], np.zeros(0)
    for fuel in _FUELS:
        tank: dict[str, Any] = {"fuel": fuel, "capacity": fuel if capped else None}
        if label == "Marco90+":
            rewards = begin(SUTTON, "MarcoPolo", seed, **tank)[1].trace(_LIFE)["reward"]
        elif not len(rewards):
            rewards = begin(SUTTON, label, seed)[1].trace(_LIFE)["reward"]
        alive.append(steps_survived(rewards, fuel, fuel if capped else np.inf) == _LIFE)
    return alive


@experiment("figure-49", "Section 6.4.3: living on fuel")
def figure_49(trials: Trials) -> Outcome:
    """The share of runs that last 10,000 actions in Sutton's maze, when an action burns 1 and the goal gives 100.
    The thesis does not say whether the tank holds more than it starts with, so both are tried.
    """
    labels = (
        "MarcoPolo",
        "Marco90+",
        "MarcoPolo, our default",
        "profit sharing",
        "Q-learning, roulette",
        "k-certainty",
    )
    runs = {case: np.array(alive) for case, alive in trials.grid(_survival, product(labels, (False, True))).items()}
    findings, plots = [], []
    for capped, tank in (False, "open tank"), (True, "capped tank"):
        lead = mean((runs["Marco90+", capped].astype(int) - runs["MarcoPolo", capped]).mean(axis=1))
        why = "" if capped else "Marco90+ acts only on low fuel with a known route, and an open tank fills by then."
        findings.append(
            Finding(
                f"Survival, Marco90+ less Marco90, mean over fuels, {tank}",
                "above 0",
                lead,
                agreement(lead.low > 0),
                why,
            )
        )
        for label, fuel in [("MarcoPolo", 500), ("Marco90+", 500)] if capped else [("MarcoPolo", 300)]:
            findings.append(
                Finding(
                    f"Survival on {fuel}, {label}, {tank}",
                    None,
                    proportion(runs[label, capped][:, _FUELS.index(fuel)]),
                    Verdict.NEW,
                )
            )
        ours = proportion(runs["MarcoPolo, our default", capped][:, _FUELS.index(300)])
        findings.append(Finding(f"Survival on 300, MarcoPolo, our default, {tank}", None, ours, Verdict.NEW))
        curves = [Curve(label, _FUELS, proportions(runs[label, capped])) for label in labels]
        plots.append(Plot(f"Survival, {tank}", "initial fuel", "share of runs", curves, log_x=True))
    for label in labels[-2:]:
        alive = proportion(runs[label, False][:, _FUELS.index(1000)])
        findings.append(Finding(f"Survival on 1,000, {label}, open tank", 0.0, alive, agreement(alive.value < 0.05)))
    return Outcome(findings, plots=plots)
