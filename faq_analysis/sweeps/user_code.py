"""Sending a user's own code to workers."""

import sys
from collections.abc import Collection
from types import ModuleType

from faq_agents.identity.fingerprints import is_ours_or_pythons, is_users


def users_modules() -> set[str]:
    """The names of the loaded modules that are a user's own."""
    # Libraries also put stand-ins and aliases there.
    modules = [(name, module) for name, module in list(sys.modules.items()) if type(module) is ModuleType]
    return {name for name, module in modules if module.__name__ == name and is_users(name)}


def pickled_with_code(value: object, modules: Collection[str]) -> bytes:
    """What is from `modules` travels as code: by name, a worker would run the version that it has."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    added = [
        sys.modules[name]
        for name in modules
        if name in sys.modules and name not in registered and not is_ours_or_pythons(name)
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
