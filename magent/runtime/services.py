"""What all sessions share."""

from collections.abc import Mapping

from magent.config.paths import Paths
from magent.config.settings import Settings, SettingsFile
from magent.editor.origin import Origin
from magent.ledger.store import Store
from magent.providers.choice import key_variables
from magent.providers.sending.sampler import Sampler
from magent.workspace.processes.environment import command_environment, own_environment
from magent.workspace.undo.review.backlog import Backlogs


class Services:
    def __init__(self, paths: Paths, store: Store) -> None:
        self.paths, self.store = paths, store
        self.settings = SettingsFile(paths.settings)
        self.sampler = Sampler()
        self.backlogs = Backlogs(paths, store)
        self.environment = own_environment()

    def settings_for(self, origin: Origin) -> Settings:
        return self.settings.current(origin.settings)

    def environment_for(self, origin: Origin) -> Mapping[str, str]:
        """The client's environment, provider keys included."""
        return origin.environment or self.environment

    def command_environment(self, origin: Origin, settings: Settings) -> dict[str, str]:
        """That environment for a command: without the keys that `settings` name."""
        return command_environment(self.environment_for(origin), key_variables(settings))
