"""An environment in which every known provider has a key."""

from magent.config.settings import Settings
from magent.providers.choice import key_variables

KEYS = dict.fromkeys(key_variables(Settings()), "a-key")
