"""All that the page shows of one experiment, each part asked of the library once."""

from dataclasses import dataclass
from functools import cached_property

from faq_agents import Recording
from faq_analysis.experiments.experiment import Experiment
from faq_analysis.experiments.recipes.command import as_command
from faq_analysis.experiments.recipes.program import as_program
from faq_analysis.measures.actual_play import time_averaged_play
from faq_analysis.measures.greedy_starts import start_places
from faq_analysis.nash.equilibria import nash_equilibria
from faq_analysis.plots.recorded.overlays import smooth_prediction
from faq_analysis.theory.curves import trace
from faq_analysis.theory.flows import Flow
from faq_analysis.theory.implied import implied_flow, why_no_flow, why_no_mean_field
from faq_analysis.theory.mean_field import MeanField, Model
from faq_env import load_stateless_game
from faq_env.support.arrays import Floats
from faq_env.support.layout import join
from faq_env.support.progress import Progress

PLAY = "These policies jump from corner to corner, so the paths show each action's share of the play so far."


@dataclass(frozen=True)
class Landmarks:
    """Joint policies, by kind: "nash", or a rest point's stability."""

    places: dict[str, list[Floats]]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Runs:
    """`paths` holds the joint policies, or the play so far: (start, run, record, action)."""

    recording: Recording
    paths: Floats


@dataclass(frozen=True)
class Result:
    """The runs, the paths that theory gives from the same starts, and how to get them again."""

    runs: Runs
    flow_paths: list[Floats]
    mean_field_paths: list[Floats]
    measures: dict[str, list[float]]
    command: str
    program: str


class Scene:
    """`game_file` is where the game came from, if it is a file's. Play is drawn if it is counted."""

    def __init__(self, experiment: Experiment, game_file: str | None = None) -> None:
        self.experiment, self.game, self._game_file = (
            experiment,
            load_stateless_game(experiment.game),
            game_file,
        )
        self.runs: Runs | None = None
        self.result: Result | None = None

    @cached_property
    def flow(self) -> Flow | None:
        return implied_flow(self.game, self.experiment.rules)

    @cached_property
    def why_no_mean_field(self) -> str | None:
        return why_no_mean_field(self.experiment.rules, self.game)

    @cached_property
    def model(self) -> Model | None:
        """The flow or, for learners that have none, the mean field."""
        if self.flow is not None or self.why_no_mean_field:
            return self.flow
        return MeanField(self.game, self.experiment.rules).at_level(self.experiment.q_level)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What these learners lack, and why."""
        rules = self.experiment.rules
        no_flow, no_mean_field = why_no_flow(rules), self.why_no_mean_field
        if no_flow and no_mean_field:
            notes = [f"The runs are drawn alone: {no_mean_field}."]
        elif no_flow:
            notes = [f"The paths and rest points of theory are the mean field's: {no_flow}."]
        else:
            notes = [f"{no_mean_field}."] if no_mean_field else []
        return (*notes, *[PLAY] * self.experiment.count_play)

    @cached_property
    def landmarks(self) -> Landmarks:
        equilibria = nash_equilibria(self.game)
        places, notes = {"nash": [join(each.policies) for each in equilibria]}, [*equilibria.notes]
        if self.model is not None:
            try:
                points = self.model.rest_points()
            except ValueError as refusal:
                notes.append(f"The rest points are not marked: {refusal}.")
            else:
                notes += [f"Rest points: {note}" for note in points.notes]
                for point in points:
                    places.setdefault(point.stability, []).append(join(point.policies))
        return Landmarks(places, tuple(notes))

    def learn(self, progress: Progress | None = None) -> Runs:
        if self.runs is None:
            recording = self.experiment.run(progress=progress)
            paths = join(time_averaged_play(recording) if self.experiment.count_play else recording.policies)
            paths[:, :, 0] = join(start_places(recording))
            self.runs = Runs(recording, paths)
        return self.runs

    def compare(self) -> Result:
        """With large steps this takes far longer than the runs, as the equations cover a very long time."""
        if self.result is None:
            runs = self.learn()
            starts, prediction = runs.paths[:, :, 0].mean(axis=1), smooth_prediction(runs.recording)
            self.result = Result(
                runs,
                [] if self.flow is None else trace(self.flow, starts, self.experiment.steps),
                [] if prediction is None else list(join(prediction.policies)),
                self.experiment.measure(runs.recording),
                as_command(self.experiment, self._game_file),
                as_program(self.experiment, self._game_file),
            )
        return self.result
