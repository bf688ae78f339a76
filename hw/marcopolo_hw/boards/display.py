"""What both demos show of each step."""

from amaranth.lib.data import StructLayout

LEDS = 8

#: The state that the agent was in, the action that it took, and the kind of step that this made.
DISPLAY = StructLayout({"action": 4, "kind": 4, "state": 16})
