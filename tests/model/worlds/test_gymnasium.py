import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

from marcopolo.baselines.random_walk import RandomWalk
from marcopolo.encodings import Kind
from marcopolo.errors import InputError
from marcopolo.registry import make_learner
from marcopolo.simulation import Simulation, run
from marcopolo.worlds.gym_world import GymWorld, numbering


class Corridor(gymnasium.Env):
    """Cells -1 to 2, and actions 5 (left) and 6 (right)."""

    observation_space, action_space = spaces.Discrete(4, start=-1), spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.cell = 0
        return self.cell, {}

    def step(self, action):
        self.cell += {5: -1, 6: 1}[action]
        return self.cell, self.cell == 2, self.cell in (-1, 2), False, {}


def random_trace(world, steps, seed=0):
    return Simulation(RandomWalk(world.states, world.actions), world, seed=seed).trace(steps)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [("Sutton", {}), ("Maze", {}), ("Maze", {"slip": 0.2}), ("World", {"world": "blocks"}), ("Honeycomb", {})],
)
def test_our_environments_pass_the_checker(name, options):
    check_env(gymnasium.make(f"marcopolo/{name}-v0", **options).unwrapped)


def test_a_maze_file_as_an_environment(tmp_path):
    (tmp_path / "maze.txt").write_text("S..\n##G\n")
    env = gymnasium.make("marcopolo/Maze-v0", mazes=tmp_path / "maze.txt", trial_limit=3)
    assert env.reset(seed=0) == (0, {})
    assert [env.step(action)[:4] for action in (1, 1, 2)][-1] == (5, 1, True, False)
    env.reset()
    assert [env.step(0)[:4] for _ in range(3)][-1] == (0, 0, False, True)


def test_offsets_are_honoured_and_the_three_endings_are_kept_apart():
    trace = random_trace(GymWorld(gymnasium.wrappers.TimeLimit(Corridor(), 3)), 300)
    assert (trace["next_state"] - trace["state"] == 2 * trace["action"] - 1).all()
    endings = {(Kind(kind), state) for kind, state in trace[["kind", "next_state"]].tolist() if kind != Kind.MOVE}
    assert endings == {(Kind.FAILURE, 0), (Kind.GOAL, 3), (Kind.TRUNCATION, 2)}


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"])
def test_real_steps_are_those_of_the_published_table(name):
    world = GymWorld(name)
    trace = Simulation(make_learner("k-certainty", world.states, world.actions), world).trace(3000)
    trace["kind"][trace["kind"] == Kind.TRUNCATION] = Kind.MOVE
    columns = ["next_state", "reward", "kind"]
    table = set(zip(world.mdp.branch_rules.tolist(), world.mdp.branches[columns].tolist(), strict=True))
    assert (
        set(zip((trace["state"] * world.actions + trace["action"]).tolist(), trace[columns].tolist(), strict=True))
        <= table
    )
    assert (trace["kind"] == Kind.GOAL).any()


def test_the_seed_reaches_the_environment():
    first, same, other = (random_trace(GymWorld("Blackjack-v1"), 50, seed) for seed in (1, 1, 2))
    assert (first == same).all()
    assert (first != other).any()


def test_a_wrapper_that_changes_rewards_hides_the_table():
    assert GymWorld(gymnasium.wrappers.TransformReward(gymnasium.make("Taxi-v4"), abs)).mdp is None


def test_products_of_discrete_spaces_are_numbered_one_to_one():
    parts = spaces.Tuple([spaces.Discrete(3, start=1), spaces.MultiBinary(2)])
    space = spaces.Dict(a=parts, b=spaces.MultiDiscrete([2, 3], start=[-1, 4]))
    size, number, point = numbering("observation", space)
    assert size == 72
    assert all(space.contains(point(at)) and number(point(at)) == at for at in range(size))


def test_the_observer_learns_a_deterministic_environment_and_refuses_a_slippery_one():
    assert run(make_learner("observer", 16, 4), GymWorld("FrozenLake-v1", is_slippery=False), 3000).goals > 100
    with pytest.raises(InputError, match="use the learner 'marcopolo'"):
        run(make_learner("observer", 16, 4), GymWorld("FrozenLake-v1"), 10)


def test_bad_environments_are_named():
    with pytest.raises(InputError, match="observation space is a Box"):
        GymWorld("CartPole-v1")
    with pytest.raises(InputError, match="cannot make 'Nowhere-v0'"):
        GymWorld("Nowhere-v0")
    with pytest.raises(InputError, match="reward nan"):
        random_trace(GymWorld(gymnasium.wrappers.TransformReward(Corridor(), lambda _: np.nan)), 5)
    narrow = Corridor()
    narrow.observation_space = spaces.Discrete(3)
    with pytest.raises(InputError, match="observation -1 is outside"):
        random_trace(GymWorld(narrow), 50)
