"""Our worlds as Gymnasium environments. Importing this module registers them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from marcopolo.config import MAX_SEED
from marcopolo.encodings import Kind
from marcopolo.errors import InputError
from marcopolo.worlds.catalogue import named_world
from marcopolo.worlds.generator import generate_mazes
from marcopolo.worlds.maze import Maze, switching_mazes
from marcopolo.worlds.maze_files import read_maze
from marcopolo.worlds.mdp import Mdp
from marcopolo.worlds.world import World, WorldMemory, advance, start_trial

_MOVE, _GOAL, _TRUNCATION = map(int, (Kind.MOVE, Kind.GOAL, Kind.TRUNCATION))


class WorldEnv(gymnasium.Env[Any, Any]):
    """`world` is a World, an Mdp or a name. A reset with a seed also puts the schedule back to its beginning."""

    def __init__(self, world: World | Mdp | str | Path = "sutton") -> None:
        world = named_world(world) if isinstance(world, str | Path) else world
        self.world = World(world) if isinstance(world, Mdp) else world
        self.observation_space, self.action_space = Discrete(self.world.states), Discrete(self.world.actions)
        self._memory: WorldMemory | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._memory is None:
            self._memory = self.world.begin(int(self.np_random.integers(MAX_SEED)))
        return int(start_trial(self._memory)), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._memory is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if not 0 <= action < self.world.actions:
            raise InputError(f"action {action} is outside 0 to {self.world.actions - 1}")
        kind, state, reward = advance(self._memory, int(action))
        terminated = kind not in (_MOVE, _TRUNCATION)
        info = {"is_success": bool(kind == _GOAL)} if terminated else {}
        return int(state), float(reward), terminated, bool(kind == _TRUNCATION), info


def maze_env(
    mazes: Sequence[Maze | str | Path] | Maze | str | Path = (),
    period: int = 300,
    slip: float = 0.0,
    trial_limit: int | None = None,
) -> WorldEnv:
    """Mazes or maze files that take turns. With none, six generated 5×5 mazes."""
    listed = [mazes] if isinstance(mazes, Maze | str | Path) else mazes
    loaded = [maze if isinstance(maze, Maze) else read_maze(Path(maze)) for maze in listed] or generate_mazes(6)
    return WorldEnv(switching_mazes(loaded, period, slip=slip, trial_limit=trial_limit))


gymnasium.register("marcopolo/World-v0", f"{__name__}:WorldEnv")
gymnasium.register("marcopolo/Sutton-v0", f"{__name__}:WorldEnv", kwargs={"world": "sutton"})
gymnasium.register("marcopolo/Maze-v0", f"{__name__}:maze_env")
gymnasium.register("marcopolo/Honeycomb-v0", "marcopolo.worlds.honeycomb:Honeycomb")
