"""Table 1: the similarity of the six mazes."""

from marcopolo_sim.experiments.framework import Finding, Outcome, Trials, Verdict, experiment
from marcopolo_sim.experiments.ono.reconstruction import CELLS, PUBLISHED, reconstruct, similarity


@experiment("ono-table1", "Ono, table 1: six mazes of given similarity")
def table1(trials: Trials) -> Outcome:
    """The paper's mazes are lost, so each seed searches for its own six 5×5 mazes, each with one route from the
    south-west corner to the north-east one. Similarity is the share of the 24 cells besides the goal in which two
    mazes have the same optimal action. Figures 4 and 5 run on these reconstructions.
    """
    found = trials.map(_percentages, [(seed,) for seed in trials.seeds])
    rows = [
        {"seed": seed, "pair": "/".join(pair), "published": published, "measured": percent}
        for seed, percentages in zip(trials.seeds, found, strict=True)
        for (pair, published), percent in zip(PUBLISHED.items(), percentages, strict=True)
    ]
    findings = []
    for kinds, name in (2, "between families"), (1, "within a family"):
        gap = max(
            abs(percent - published)
            for percentages in found
            for ((one, other), published), percent in zip(PUBLISHED.items(), percentages, strict=True)
            if len({one[0], other[0]}) == kinds
        )
        why = f"One cell is {100 / CELLS:.1f} points. The mazes are reconstructions."
        findings.append(Finding(f"largest gap to the table {name}, in points", 0, gap, Verdict.STAND_IN, why))
    return Outcome(findings, rows)


def _percentages(seed: int) -> list[float]:
    mazes = reconstruct(seed)
    return [100 * similarity(mazes[one], mazes[other]) / CELLS for one, other in PUBLISHED]
