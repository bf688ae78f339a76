"""The planner: Ono's observers and bank, with a route search in place of his random walk.

The edge that accepts an observation reads P_obs and the cached route together. If P_obs already holds the outcome
and the route passes through the state, the action is there in the next clock, and no module is read.
"""

from amaranth import Cat, Module, Mux, ResetInserter, Signal

from marcopolo.config import Config
from marcopolo.encodings import OUTCOME_BITS, Aim, Kind, Source, Stored
from marcopolo_hw.core.activation import Activation
from marcopolo_hw.core.bits import decode, gated, one_hot_mux
from marcopolo_hw.core.comparators import Comparators
from marcopolo_hw.core.core import Core, is_observation, is_step, names_rule, wants_action
from marcopolo_hw.core.environment_observer import is_known, transition_word
from marcopolo_hw.core.evidence import Evidence
from marcopolo_hw.core.generators import Generators
from marcopolo_hw.core.module_bank import ModuleMemories, Slots
from marcopolo_hw.core.policy_observer import policy_entry
from marcopolo_hw.core.repair import Repair
from marcopolo_hw.core.request import Request
from marcopolo_hw.core.retest import Retest
from marcopolo_hw.core.route_search import RouteSearch, is_obstacle
from marcopolo_hw.core.shortlist import Shortlist


class PlannerCore(Core):
    """The planning learner. `marcopolo.modular.planner_timing` gives its latency for every request."""

    def __init__(self, config: Config, activation: Activation = Activation.OURS) -> None:
        super().__init__(config, activation)
        self.environment = Evidence(config)
        self.search = RouteSearch(config)
        self.transitions = ModuleMemories(config.modules, config.rule_depth, config.state_bits + OUTCOME_BITS)
        self.policies = ModuleMemories(config.modules, config.states, config.action_bits + 1)
        self.slots = Slots(config)
        self.comparators = Comparators(config)
        self.shortlist = Shortlist(config)
        self.repair = Repair(config)
        self.budget = Retest(config)
        self.generators = Generators(config)
        self.held = Request(self, self.slots)

        self.changed = Signal()
        self.stored = Signal(2)
        self.cached = Signal()  # the last search's route still holds
        self.searched = Signal()  # and that search was for this request
        self.route_serves = Signal()  # nothing calls for a search, if the route has the state
        self.new_rule = Signal()  # P_obs did not believe the rule of this step
        self.new_module = Signal()  # a commit fills a whole memory of transitions
        self.new_policy = Signal()  # or of actions
        # What the sequencer asks for in this clock.
        self.checking = Signal()
        self.accessing = Signal()
        self.recording = Signal()
        self.scanning = Signal()
        self.deciding = Signal()
        self.storing_rules = Signal()
        self.storing_route = Signal()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        cleared = ResetInserter(self.held.clearing)
        m.submodules.environment_observer = self.environment
        m.submodules.route_search = self.search
        m.submodules.transitions = self.transitions
        m.submodules.policies = self.policies
        m.submodules.slots = cleared(self.slots)
        m.submodules.comparators = cleared(self.comparators)
        m.submodules.shortlist = cleared(self.shortlist)
        m.submodules.repair = self.repair
        m.submodules.retest_budget = cleared(self.budget)
        m.submodules.generators = self.generators
        self._sequence(m)
        self._decide_commit(m)
        self._keep_route(m)
        self._wire_observers(m)
        self._wire_selection(m)
        self._wire_bank(m)
        self._reply(m)
        self.held.take(m)
        return m

    def _sequence(self, m: Module) -> None:
        held, environment, search, shortlist = self.held, self.environment, self.search, self.shortlist
        just_compared, action_ready = Signal(), Signal()
        m.d.sync += just_compared.eq(self.recording & self.comparators.compare)
        m.d.comb += action_ready.eq(
            ~wants_action(held.kind) | self.searched | (self.route_serves & search.route.value[0])
        )

        with m.FSM(init="CHECK", name="phase") as phase:
            with m.State("IDLE"), m.If(held.accept):
                m.next = "CHECK"

            # Every request starts here, and comes back until nothing is left to do but reply.
            with m.State("CHECK"):
                m.d.comb += [
                    self.checking.eq(held.pending & is_step(held.kind)),
                    self.accessing.eq(held.pending & names_rule(held.kind)),
                    self.act_valid.eq(action_ready & (~held.pending | (self.checking & environment.hit))),
                ]
                m.d.sync += [held.pending.eq(0), self.new_rule.eq(~environment.believed)]
                with m.If(self.checking & environment.reveals_change):
                    # Still pending, so that it is recorded as the first step of the new environment.
                    m.d.sync += [self.changed.eq(1), held.pending.eq(1)]
                    m.next = "SCAN"
                with m.Elif(self.checking & ~environment.hit):
                    m.next = "RECORD"
                with m.Elif(held.pending & ~self.checking & ~self.accessing):
                    m.next = "SCAN"
                with m.Elif(~action_ready):
                    m.next = "FORGET"
                with m.Elif(self.obs_ready & ~self.obs_valid):
                    m.next = "IDLE"

            with m.State("RECORD"):
                m.d.comb += [self.recording.eq(1), self.comparators.compare.eq(self.new_rule & environment.passes)]
                m.next = "SELECT"

            with m.State("SELECT"):
                with m.If(just_compared & shortlist.may_refill):
                    m.d.comb += shortlist.refill.eq(1)
                    m.next = "COMPARE"
                with m.Else():
                    m.d.comb += shortlist.choose.eq(1)
                    m.next = "CHECK"

            with m.State("COMPARE"):
                m.d.comb += self.comparators.compare.eq(1)
                m.next = "SELECT"

            with m.State("FORGET"):
                m.d.comb += [search.forget.eq(1), shortlist.choose.eq(1)]
                with m.If(search.forgotten):
                    m.next = "SEARCH"

            with m.State("SEARCH"):
                m.d.comb += search.run.eq(1)
                with m.If(search.done):
                    m.next = "CHECK"

            # A commit: count each module's conflicts if one may need repair, choose a module, then fill it.
            with m.State("SCAN"):
                m.d.comb += self.scanning.eq(1)
                with m.If(environment.walk.finish):
                    m.next = "DECIDE"

            with m.State("DECIDE"):
                m.d.comb += self.deciding.eq(1)
                m.next = "STORE_RULES"

            with m.State("STORE_RULES"):
                m.d.comb += self.storing_rules.eq(1)
                with m.If(environment.done):
                    m.next = "STORE_ROUTE"

            with m.State("STORE_ROUTE"):
                m.d.comb += [self.storing_route.eq(1), search.forget.eq(1), search.sweep.eq(self.new_policy)]
                with m.If(search.forgotten):
                    # After a change there is no guide, so one is chosen afresh.
                    m.d.comb += [shortlist.committed.eq(1), shortlist.load.eq(self.changed)]
                    with m.If(held.owed):
                        m.next = "CHECK"
                    with m.Else():
                        m.next = "IDLE"

        m.d.comb += [
            self.obs_ready.eq(phase.ongoing("IDLE") | (self.act_valid & self.act_ready)),
            self.busy.eq(~phase.ongoing("IDLE") & ~self.act_valid),
        ]
        with m.If(held.accept):
            m.d.sync += [self.changed.eq(0), self.stored.eq(Stored.NOTHING)]

    def _decide_commit(self, m: Module) -> None:
        held, environment, shortlist, slots = self.held, self.environment, self.shortlist, self.slots
        walk, agreeing = environment.walk, shortlist.agreeing.any()
        may_store = environment.occupied & ~held.frozen
        may_repair = may_store & ~agreeing & slots.full
        # These two discard P_obs first, so their sweep stores zeros.
        with m.If(held.pending & held.kind.matches(Kind.CLEAR, Kind.NEW_MODULE)):
            m.d.comb += [walk.erase.eq(1), walk.finish.eq(1)]
        with m.If(self.scanning):
            m.d.comb += [walk.run.eq(may_repair), walk.finish.eq(environment.done | ~may_repair)]
        with m.If(self.storing_rules):
            m.d.comb += [walk.run.eq(1), walk.erase.eq(1), walk.sweep.eq(self.new_module)]
            m.d.comb += walk.finish.eq(environment.done)

        with m.If(self.deciding):
            m.d.sync += [flag.eq(held.kind == Kind.CLEAR) for flag in (self.new_module, self.new_policy)]
            with m.If(may_repair & self.repair.nearest.any()):
                m.d.comb += [shortlist.load.eq(1), shortlist.loaded.eq(self.repair.nearest)]
                m.d.sync += [self.stored.eq(Stored.MERGED), self.new_policy.eq(1)]
            with m.Elif((may_store & ~agreeing) | (held.kind == Kind.NEW_MODULE)):
                m.d.comb += [slots.open.eq(1), shortlist.load.eq(1), shortlist.loaded.eq(slots.spare)]
                m.d.sync += self.stored.eq(Mux(slots.full, Stored.REPLACED, Stored.ADDED))
                m.d.sync += [self.new_module.eq(1), self.new_policy.eq(1)]
            with m.Elif(may_store):
                m.d.sync += self.stored.eq(Stored.MERGED)
            with m.Else():
                m.d.comb += shortlist.load.eq(~agreeing)

    def _keep_route(self, m: Module) -> None:
        """When the cached route is dropped, and what a search does to the rounds and bursts of re-testing."""
        held, environment, search, budget = self.held, self.environment, self.search, self.budget
        guide, cached = self.shortlist.guide, self.cached
        settled, from_start, found_nothing_before = Signal(), Signal(), Signal()
        testing, found = search.aim == Aim.TEST, search.aim != Aim.NOTHING
        test_cut_short = cached & testing & (held.kind == Kind.START)
        m.d.comb += [
            self.route_serves.eq(cached & ~test_cut_short & ~budget.due),
            search.position.eq(held.state),
            search.retesting.eq(budget.retesting),
            search.goal_first.eq(~settled & guide.any()),
            budget.step.eq(held.admit & is_step(self.obs_kind)),
            budget.share.eq(self.retest),
            budget.review.eq(search.starting),
            budget.stop.eq(self.shortlist.committed),
            budget.forfeit.eq(search.done & ~found & found_nothing_before),
            budget.next_round.eq((search.starting & test_cut_short & from_start) | (search.done & ~found)),
        ]
        with m.If(search.starting):
            m.d.sync += [from_start.eq(held.kind == Kind.START), found_nothing_before.eq(~found)]
        with m.If(search.done):
            m.d.sync += [cached.eq(found), self.searched.eq(1)]
        with m.If(held.accept):
            m.d.sync += self.searched.eq(0)

        surprised = self.new_rule & ~environment.foreseen
        tested = is_obstacle(held.origin, environment.transition) | (testing & ~budget.retesting)
        with m.If(self.recording & environment.passes & (surprised | tested)):
            m.d.sync += cached.eq(0)
        with m.If(self.act_valid & is_observation(held.kind) & ~wants_action(held.kind)):
            m.d.sync += [cached.eq(cached & settled), settled.eq(1)]
        # From here on, `cached` says whether the route is stored. On a guide that does not agree, it may use
        # rules that the stored module will not have.
        with m.If(self.deciding):
            trusted = (guide == self.shortlist.selected) & (held.kind != Kind.NEW_MODULE)
            m.d.sync += cached.eq(cached & (search.aim == Aim.GOAL) & trusted)
        with m.If(self.shortlist.committed):
            m.d.sync += [cached.eq(0), settled.eq(0)]

    def _wire_observers(self, m: Module) -> None:
        held, environment, search = self.held, self.environment, self.search
        guide, words = self.shortlist.guide, self.transitions.words
        with m.If(held.accept):
            m.d.sync += environment.confirm.eq(self.confirm)
        foreseeing = Cat(map(is_known, words)) & ~self.comparators.disagreeing
        m.d.comb += [
            environment.read.eq((held.admit & is_step(self.obs_kind)) | search.read),
            environment.read_key.eq(Mux(search.run, search.rule, Cat(self.obs_action, held.state))),
            environment.write.eq(self.recording),
            environment.write_key.eq(held.rule),
            environment.transition.eq(transition_word(held.kind, held.state)),
            environment.round.eq(self.budget.round),
            environment.foreseen.eq(self.new_rule & (guide & foreseeing).any()),
            search.route.read.eq(held.admit & wants_action(self.obs_kind)),
            search.route.read_key.eq(self.obs_state),
            search.transition.eq(Mux(environment.believed, environment.recorded, one_hot_mux(guide, words))),
            search.stale.eq(environment.stale),
        ]

    def _wire_selection(self, m: Module) -> None:
        environment, comparators, shortlist = self.environment, self.comparators, self.shortlist
        m.d.comb += [
            comparators.observed.eq(Mux(self.scanning, environment.recorded, environment.transition)),
            Cat(comparators.predicted).eq(Cat(self.transitions.words)),
            comparators.in_use.eq(self.slots.in_use),
            comparators.revive.eq(shortlist.refill | shortlist.committed),
            shortlist.listed.eq(comparators.agreeing),
            shortlist.dropping.eq(comparators.dropping),
            self.repair.restart.eq(self.held.pending & ~self.scanning & ~self.deciding),
            self.repair.check.eq(self.scanning & environment.item_valid & environment.believed),
            self.repair.disagreeing.eq(comparators.disagreeing),
            self.slots.mark.eq(shortlist.committed & shortlist.guide.any()),
            self.slots.recent.eq(shortlist.index),
            self.generators.reseed.eq(self.held.clearing),
            self.generators.seed.eq(self.seed),
        ]

    def _wire_bank(self, m: Module) -> None:
        held, environment, search, route = self.held, self.environment, self.search, self.search.route
        transitions, policies, guide, in_use = self.transitions, self.policies, self.shortlist.guide, self.slots.in_use
        read_out = gated(decode(held.module, len(guide)), self.accessing & (held.kind == Kind.READ))
        writing = self.accessing & (held.kind == Kind.WRITE)
        filling = self.stored != Stored.NOTHING
        rule_stored = self.storing_rules & environment.item_valid & (self.new_module | environment.believed)
        action_stored = self.storing_route & route.item_valid & (self.new_policy | self.cached)

        if self.activation is Activation.OURS:
            compared = gated(self.comparators.agreeing, self.checking & ~environment.believed)
            compared |= gated(in_use, self.shortlist.refill)
        else:
            compared = gated(in_use, self.checking)
        # The route is the planner's one policy, so only the all-active design reads the modules' own.
        consulted = gated(in_use, route.read) if self.activation is Activation.ALL_ACTIVE else 0
        scanned = gated(in_use, self.scanning & environment.next_valid)
        m.d.comb += [
            transitions.read.eq(compared | scanned | gated(guide, search.read) | read_out),
            transitions.read_address.eq(
                Mux(search.run, search.rule, Mux(self.scanning, environment.next_key, held.rule))
            ),
            transitions.write.eq(gated(guide, writing | (filling & rule_stored))),
            transitions.write_address.eq(Mux(self.storing_rules, environment.item_key, held.rule)),
            transitions.write_data.eq(
                Mux(self.storing_rules, gated(environment.recorded, environment.believed), held.word[1:])
            ),
            policies.read.eq(consulted | read_out),
            policies.read_address.eq(held.origin),
            policies.write.eq(gated(guide, (writing & held.word[0]) | (filling & action_stored))),
            policies.write_address.eq(Mux(self.storing_route, route.item_key, held.origin)),
            policies.write_data.eq(Mux(self.storing_route, gated(route.value, self.cached), policy_entry(held.action))),
        ]
        if self.activation is Activation.ALL_ACTIVE:
            m.d.comb += policies.read_address.eq(Mux(self.accessing, held.origin, self.obs_state))

    def _reply(self, m: Module) -> None:
        held, search, shortlist = self.held, self.search, self.shortlist
        reading = held.kind == Kind.READ
        read_out = Signal(self.config.modules)
        m.d.comb += read_out.eq(gated(decode(held.module, len(read_out)), reading))
        chosen = one_hot_mux(read_out, self.policies.words) == policy_entry(held.action)
        action, source = Signal.like(self.act_action, name="action"), Signal(2)
        with m.If(wants_action(held.kind)):
            with m.If(self.cached):
                m.d.comb += source.eq(Mux(shortlist.guide.any(), Source.MODULE, Source.OBSERVER))
                m.d.comb += action.eq(Mux(self.searched, search.action, search.route.value[1:]))
            with m.Else():
                m.d.comb += [source.eq(Source.RANDOM), action.eq(self.generators.action)]
                m.d.comb += self.generators.take_action.eq(self.act_valid & self.act_ready)
        self.publish(
            m,
            held.kind,
            action=action,
            source=source,
            error=held.error,
            changed=self.changed,
            stored=self.stored,
            module=gated(shortlist.index, shortlist.selected.any()),
            agreeing=shortlist.agreeing,
            used=self.slots.used,
            data=Cat(chosen, one_hot_mux(read_out, self.transitions.words)),
        )
