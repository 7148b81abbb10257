"""The syntax of `[permissions]`, which agent files share."""

from typing import Literal

Decision = Literal["allow", "ask", "deny"]

# Permission key or "*" -> a decision, or patterns in first-match order.
Rules = dict[str, Decision | dict[str, Decision]]
