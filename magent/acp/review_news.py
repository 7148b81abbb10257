"""Keeps Emacs told of what awaits review, and of where agents are working."""

from collections.abc import Callable

from magent.acp.client import AcpClient
from magent.workspace.undo.review.backlog import BacklogChanged, Backlogs, FileVisited


def forward_review_news(backlogs: Backlogs, client: AcpClient) -> Callable[[], None]:
    """Returns the function that stops it."""

    def changed(news: BacklogChanged) -> None:
        if client.is_emacs:
            client.peer.notify("_magent/review/changed", news)

    def visited(news: FileVisited) -> None:
        if client.is_emacs:
            client.peer.notify("_magent/review/visited", news)

    def stop() -> None:
        backlogs.listeners.remove(changed)
        backlogs.followers.remove(visited)

    backlogs.listeners.append(changed)
    backlogs.followers.append(visited)
    return stop
