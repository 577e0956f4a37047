"""The environments' ids in Gymnasium's and PettingZoo's registries."""

import gymnasium
import pettingzoo

from faq_env.games.catalogue import CATALOGUE


def environment_id(name: str) -> str:
    """The id of a catalogue game.

    >>> environment_id("prisoners_dilemma")
    'faq/PrisonersDilemma-v0'
    """
    return f"faq/{name.title().replace('_', '')}-v0"


def register_environments() -> None:
    named: dict[str, dict[str, object]] = {environment_id(name): {"game": name} for name in CATALOGUE}
    named["faq/RepeatedPrisonersDilemma-v0"] = {"game": "prisoners_dilemma", "memory": 1}
    for env_id, kwargs in {"faq/MatrixGame-v0": {}, **named}.items():
        pettingzoo.register("parallel", env_id, "faq_env:parallel_env", kwargs=kwargs)
        pettingzoo.register("aec", env_id, "faq_env:env", kwargs=kwargs)
        gymnasium.register(
            env_id,
            "faq_env:MatrixGameGymEnv",
            vector_entry_point="faq_env:MatrixGameVectorEnv",
            kwargs=kwargs,
        )
