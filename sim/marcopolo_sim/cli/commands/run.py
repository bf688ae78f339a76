"""`marcopolo run`"""

from pathlib import Path
from typing import Any

import click

from marcopolo_sim.cli import options
from marcopolo_sim.cli.output import finish


@click.command("run")
@options.mazes
@options.learner
@options.settings
@options.size
@options.period()
@options.steps(100_000)
@options.seed
@click.option("--slip", type=float, default=0.0, help="The chance that a move in a maze goes another way.")
@click.option("--engine", type=click.Choice(["model", "rtl"]), default="model", help="rtl is the Verilated circuit.")
@click.option("--trace", type=click.Path(path_type=Path), help="Write a CSV row for each action.")
@options.as_json
def command(
    maze_files: tuple[Path, ...],
    start: tuple[int, int] | None,
    goals: tuple[tuple[int, int], ...],
    learner: str,
    settings: dict[str, Any],
    states: int | None,
    actions: int | None,
    modules: int | None,
    period: int,
    steps: int,
    seed: int,
    slip: float,
    engine: str,
    trace: Path | None,
    as_json: bool,
) -> None:
    """Run one learner in one world.

    The mazes take turns in the order given. With none, six 5×5 mazes are made from the seed.
    """
    from marcopolo.baselines.oracle import oracle_goals
    from marcopolo.simulation import Simulation
    from marcopolo.worlds.maze import switching_mazes
    from marcopolo_sim.cli.learners import build_learner
    from marcopolo_sim.cli.trace_file import trace_writer
    from marcopolo_sim.cli.worlds import load_mazes

    world = switching_mazes(load_mazes(maze_files, start, goals, seed), period, slip=slip)
    size = world.states if states is None else states, world.actions if actions is None else actions
    agent = build_learner(learner, *size, modules, seed, settings)
    agent.check_world(world)
    with trace_writer(trace) as on_trace:
        if engine == "rtl":
            from marcopolo_sim.cosim.engine import RtlLearner

            agent = RtlLearner(agent)
        result = Simulation(agent, world, seed=seed).run(steps, on_trace)
    best = oracle_goals(world, steps, seed=seed)
    figures = {"steps": result.steps, "goals": result.goals, "oracle_goals": best, "reward": result.reward}
    finish({"learner": learner, **figures, **agent.summary(), "seconds": result.seconds}, as_json)
