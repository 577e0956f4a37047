"""One experiment as a value, which `faq run`, sweeps and `faq reproduce` all build."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from faq_agents import LearningRule, Recording, log_records, resume, simulate
from faq_agents.identity.stored import describe_rules, revive_rules
from faq_agents.rules.base import Rules, rule_per_player
from faq_agents.rules.registry import rule_class_of
from faq_agents.runs.levels import LEVEL_NAMES, RANDOM
from faq_agents.runs.start_sets import gather_starts
from faq_agents.runs.steps import Records, usual_records
from faq_analysis.experiments.settings import describe_game, describe_settings, digest_file
from faq_analysis.experiments.simulation_settings import (
    CONTINUATION_SETTINGS,
    DEFAULT_LEARNER,
    SETTINGS,
    SimulationSettings,
)
from faq_analysis.experiments.stopping import stopping_columns, stopping_measures
from faq_analysis.measures.actual_play import final_play
from faq_analysis.measures.fitting import FIT_COLUMNS, fit
from faq_analysis.measures.greedy_starts import q_values_from
from faq_analysis.theory.implied import is_greedy, why_no_fit
from faq_env.formats.loading import GameLike, load_game
from faq_env.games.any_game import AnyGame
from faq_env.games.game import Game
from faq_env.games.repeated import RepeatedGame
from faq_env.support.checks import one_of
from faq_env.support.progress import Progress

PLAY_MEASURES = ("mean_reward", "regret")


@dataclass(frozen=True, init=False)
class Experiment(SimulationSettings):
    """A game, a rule for each player, and the settings of their runs. It never changes.

    `rules` is one rule for all players or one each, by default `FAQ()`. The settings are `starts`, `q_level`,
    `q_init`, `steps`, `runs`, `records` (a count), `seed` (0 unless given), `count_play`, `keep_runs` and
    `until_stable`, as in `simulate`. `memory` repeats the game. `grid_starts` and `random_starts` add to the
    starts, and `log_records` spaces the records logarithmically. An ε-greedy player's start sets its
    Q-values. `dataclasses.replace` gives a variant.

    >>> Experiment("stag_hunt", grid_starts=2, steps=1000, runs=3, records=5, log_records=True).run()
    <Recording of 'stag_hunt': 4 starts × 3 runs, 5 records up to step 1,000>
    """

    game: AnyGame
    rules: tuple[LearningRule, ...]

    def __init__(self, game: GameLike, rules: Rules | None = None, **settings: Any) -> None:
        for name in settings:
            one_of("setting", name, SETTINGS)
        super().__init__(**settings)
        if isinstance(self.q_level, str):
            one_of("q_level", self.q_level, LEVEL_NAMES)
        object.__setattr__(self, "game", with_memory(load_game(game), self.memory))
        rules = rule_class_of(DEFAULT_LEARNER)() if rules is None else rules
        object.__setattr__(self, "rules", rule_per_player(rules, self.game.players))
        if self.until_stable and not self.keep_runs:
            raise ValueError("until_stable follows each run, so it cannot go with keep_runs=False")

    def run(self, threads: int | None = None, progress: Progress | None = None) -> Recording:
        """Simulate it. The same experiment always gives the same recording."""
        arguments = self.settings
        listed, grid, random = map(arguments.pop, ("starts", "grid_starts", "random_starts"))
        del arguments["log_records"], arguments["memory"]
        arguments["starts"] = gather_starts(self.game, listed, grid, random, self.seed)
        arguments["records"] = _records(self, self.game, len(arguments["starts"] or [None]) * self.runs)
        has_level = self.q_init is None and self.q_level != RANDOM
        if arguments["starts"] and has_level and any(map(is_greedy, self.rules)):
            arguments["q_init"] = q_values_from(
                self.game, self.rules, arguments.pop("starts"), arguments.pop("q_level")
            )
        return simulate(self.game, self.rules, **arguments, threads=threads, progress=progress)

    def describe(self) -> dict[str, Any]:
        """Values that JSON can hold, and that differ for any other experiment."""
        settings = describe_settings(self.settings, self.game)
        return {"game": describe_game(self.game), "rules": describe_rules(self.rules), **settings}

    @property
    def columns(self) -> list[str]:
        """The names of what `measure` gives."""
        players = range(self.game.players if self.count_play else 0)
        first = stopping_columns(self.game, self.rules) if self.until_stable else FIT_COLUMNS
        return [*first, *(f"{name}_{player}" for name in PLAY_MEASURES for player in players)]

    def measure(self, recording: Recording) -> dict[str, list[float]]:
        """A number for each start in each of the `columns`, from the recording that `run` gave."""
        values = np.full((len(FIT_COLUMNS), recording.starts), np.nan)
        if self.until_stable:
            values = stopping_measures(recording).to_numpy().T
        elif not why_no_fit(self.rules, self.game):
            values = fit(recording)[list(FIT_COLUMNS)].to_numpy().T
        if self.count_play:
            values = np.concatenate([values, *final_play(recording)])
        return dict(zip(self.columns, values.tolist(), strict=True))


class Continuation:
    """More steps for the runs of a saved recording. `rule_classes` supply the code of a user's own rules.

    Runs that were interrupted go on to their planned end unless `steps` is given. With no settings at all, it
    `finishes` them: the result is what they would have given.
    """

    def __init__(self, file: Path, rule_classes: Sequence[type[LearningRule]], **settings: Any) -> None:
        self._earlier = Recording.load(file)
        self._step = self._earlier.last_checkpoint(made_by="simulate").step
        plan, stops = self._earlier.plan, self._earlier.stops
        self.finishes = plan is not None and not settings
        if plan is not None:
            settings.setdefault("steps", plan.last_step - self._step)
        self._settings = SimulationSettings(**settings)
        self.file, self.digest = file, digest_file(file)
        self.until_stable = stops.until_stable if stops else None
        self.game, self.rules = self._earlier.game, revive_rules(self._earlier.rules or (), rule_classes)
        self.count_play, self.keep_runs = self._earlier.play_counts is not None, True

    def run(self, threads: int | None = None, progress: Progress | None = None) -> Recording:
        earlier, steps, records = self._earlier, None, None
        if not self.finishes:
            steps = self._settings.steps
            records = _records(self._settings, self.game, earlier.starts * earlier.runs, after=self._step)
        return resume(earlier, steps, records, threads, rules=self.rules, progress=progress)

    def describe(self) -> dict[str, Any]:
        settings = {name: getattr(self._settings, name) for name in CONTINUATION_SETTINGS}
        return {
            "game": describe_game(self.game),
            "rules": describe_rules(self.rules),
            "resume_sha256": self.digest,
            **describe_settings(settings, self.game),
        }


def with_memory(game: AnyGame, memory: int | Sequence[int] | None) -> AnyGame:
    """The game repeated with this memory, in place of any that it had. None leaves it as it is."""
    if memory is None:
        return game
    if isinstance(game, RepeatedGame):
        return game.replace(memory=memory)
    if not isinstance(game, Game):
        raise ValueError(f"memory is for a game without states, and {game!r} has its own")
    return RepeatedGame(game, memory)


def _records(settings: SimulationSettings, game: AnyGame, runs: int, after: int = 0) -> Records | None:
    if settings.records == 1 and settings.until_stable:
        return [after + settings.steps]  # Where the runs stop must be recorded, so that is the one.
    if not settings.log_records:
        return settings.records
    return after + log_records(settings.steps, settings.records or usual_records(game, runs))
