"""The one description of the registers. The circuit, the C header, the serial driver and the manual come from it."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from marcopolo.config import MODULAR_LEARNERS, Config
from marcopolo.errors import require_int
from marcopolo.ports import SETTING_DEFAULTS, SETTING_MEANINGS, SETTINGS

MAGIC = int.from_bytes(b"MPOL")
MAP_VERSION = 1
WORD_BITS = 32
WORD_BYTES = WORD_BITS // 8
INDEX_BITS = 6
FIRST_SETTING = 16


class Access(Enum):
    READ = "R"
    WRITE = "R/W"
    #: The core reads it with each request, so a write is turned away while a request is under way.
    WRITE_WHEN_IDLE = "R/W idle"
    WRITE_ONE_TO_CLEAR = "R/W1C"


@dataclass(frozen=True)
class Field:
    name: str
    shift: int
    width: int
    meaning: str

    @property
    def largest(self) -> int:
        return (1 << self.width) - 1

    @property
    def mask(self) -> int:
        return self.largest << self.shift

    def of(self, word: Any) -> Any:
        """This field of a number, or of a signal."""
        return word >> self.shift & self.largest


@dataclass(frozen=True)
class Register:
    name: str
    index: int
    access: Access
    fields: tuple[Field, ...]
    initial: int = 0

    @property
    def offset(self) -> int:
        return self.index * WORD_BYTES

    @property
    def mask(self) -> int:
        return sum(field.mask for field in self.fields)

    def pack(self, **values: int) -> int:
        fields = {field.name: field for field in self.fields}
        return sum(
            require_int(name, value, 0, fields[name].largest) << fields[name].shift for name, value in values.items()
        )

    def unpack(self, word: Any) -> dict[str, Any]:
        return {field.name: field.of(word) for field in self.fields}


def _whole(
    name: str, index: int, access: Access, meaning: str, *, width: int = WORD_BITS, initial: int = 0
) -> Register:
    return Register(name, index, access, (Field("value", 0, width, meaning),), initial)


_EVENTS = (
    Field("done", 0, 1, "A reply came"),
    Field("changed", 1, 1, "A reply reported a change of world"),
    Field("refused", 2, 1, "A reply reported an error"),
    Field("bus_error", 3, 1, "An access was answered with a bus error"),
)

IDENTITY = _whole("IDENTITY", 0, Access.READ, f"0x{MAGIC:08X}, which is `MPOL` in ASCII")
VERSION = Register(
    "VERSION",
    1,
    Access.READ,
    (
        Field("map", 0, 16, f"The version of this register map: {MAP_VERSION}"),
        Field("learner", 16, 8, ", ".join(f"{number} {name}" for number, name in enumerate(MODULAR_LEARNERS))),
    ),
)
SIZE = Register(
    "SIZE",
    2,
    Access.READ,
    (
        Field("states", 0, 16, "States"),
        Field("actions", 16, 8, "Actions"),
        Field("modules", 24, 8, "Slots in the bank"),
    ),
)
REQUEST = Register(
    "REQUEST",
    3,
    Access.WRITE_WHEN_IDLE,
    (
        Field("kind", 0, 4, "The observation or command"),
        Field("action", 4, 4, "The action taken, or the rule's action"),
        Field("module", 8, 8, "The module to READ"),
        Field("state", 16, 16, "The state reached, or the rule's state. Writing bits 31:24 sends the request"),
    ),
)
REPLY = Register(
    "REPLY",
    4,
    Access.READ,
    (
        Field("action", 0, 4, "The action to take, unless `source` is 0"),
        Field("source", 4, 2, "Where the action came from"),
        Field("error", 6, 2, "Why the request was refused, or 0"),
        Field("changed", 8, 1, "The observation revealed a change of world"),
        Field("stored", 9, 2, "What the request did to the bank"),
        Field("module", 16, 8, "The selected module, unless AGREEING is 0"),
        Field("used", 24, 6, "Modules in use"),
        Field("busy", 31, 1, "A request is under way, and the other fields still hold the last reply"),
    ),
)
AGREEING = _whole("AGREEING", 5, Access.READ, "The R vector: bit m is 1 while module m agrees with what was observed")
READ_DATA = _whole("READ_DATA", 6, Access.READ, "The rule word that READ answered with")
STEPS = _whole("STEPS", 7, Access.READ, "Steps observed since reset or CLEAR")
GOALS = _whole("GOALS", 8, Access.READ, "Goals reached since reset or CLEAR")
CHANGES = _whole("CHANGES", 9, Access.READ, "Changes detected since reset or CLEAR")
WRITE_DATA = _whole("WRITE_DATA", 10, Access.WRITE_WHEN_IDLE, "The rule word for WRITE", width=16)
SEED = _whole("SEED", 11, Access.WRITE_WHEN_IDLE, "The seed that the next CLEAR takes")
IRQ_ENABLE = Register("IRQ_ENABLE", 12, Access.WRITE, _EVENTS)
IRQ_PENDING = Register("IRQ_PENDING", 13, Access.WRITE_ONE_TO_CLEAR, _EVENTS)

COMMON_REGISTERS = (
    *(IDENTITY, VERSION, SIZE, REQUEST, REPLY, AGREEING, READ_DATA),
    *(STEPS, GOALS, CHANGES, WRITE_DATA, SEED, IRQ_ENABLE, IRQ_PENDING),
)


def setting_registers(learner: str) -> dict[str, Register]:
    """A register for each of the learner's run-time settings, by the name of its port."""
    return {
        name: _whole(
            name.upper(),
            FIRST_SETTING + place,
            Access.WRITE_WHEN_IDLE,
            SETTING_MEANINGS[name].rstrip("."),
            width=width,
            initial=SETTING_DEFAULTS[name],
        )
        for place, (name, width) in enumerate(SETTINGS[learner].items())
    }


def all_registers(learner: str) -> tuple[Register, ...]:
    return (*COMMON_REGISTERS, *setting_registers(learner).values())


def identity_words(config: Config) -> dict[Register, int]:
    """What the constant registers of a core of this size hold."""
    return {
        IDENTITY: MAGIC,
        VERSION: VERSION.pack(map=MAP_VERSION, learner=MODULAR_LEARNERS.index(config.learner)),
        SIZE: SIZE.pack(states=config.states, actions=config.actions, modules=config.modules),
    }
