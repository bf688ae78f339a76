"""The policy observer, f_obs (section 2.2): the last action by which a successful trial left each state."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib.wiring import Component, In

from marcopolo.config import Config
from marcopolo_hw.core.table import Table


def policy_entry(action: Value) -> Value:
    return Cat(Const(1), action)


class PolicyObserver(Component):
    """`policy` is f_obs. `trial` holds only where the trial under way departs from it.

    `look_up` reads both for a state. `note` then records how that state was left. On a familiar route
    `trial` stays empty, so it is not read, and a goal has nothing to copy. While `succeeded`, a walk
    over `trial` copies it into `policy`. The owner drives both tables' walks.
    """

    def __init__(self, config: Config) -> None:
        self.policy = Table(config.states, config.action_bits + 1)
        self.trial = Table(config.states, config.action_bits + 1)
        super().__init__(
            {
                "look_up": In(1),
                "state": In(config.state_bits),
                "note": In(1),
                "left_state": In(config.state_bits),
                "left_by": In(config.action_bits),
                "succeeded": In(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.policy = policy = self.policy
        m.submodules.trial = trial = self.trial
        entry = policy_entry(self.left_by)
        m.d.comb += [
            trial.read.eq(self.look_up),
            trial.read_key.eq(self.state),
            trial.write.eq(self.note & (trial.value[0] | (policy.value != entry))),
            trial.write_key.eq(self.left_state),
            trial.write_value.eq(entry),
            trial.fresh.eq(~trial.value[0]),
            policy.read.eq(self.look_up | (self.succeeded & trial.next_valid)),
            policy.read_key.eq(Mux(self.succeeded, trial.next_key, self.state)),
            policy.write.eq(self.succeeded & trial.item_valid),
            policy.write_key.eq(trial.item_key),
            policy.write_value.eq(trial.value),
            policy.fresh.eq(~policy.value[0]),
        ]
        return m
