"""The check that every measure makes first."""

from faq_agents import Recording


def check_recording(recording: object) -> None:
    if not isinstance(recording, Recording):
        raise TypeError(
            f"recording must be a Recording, not {recording!r:.80}. Recording.load(path) opens a saved one"
        )
