"""Searching and reading the web."""

from magent.tools.web.pages import web_find, web_open
from magent.tools.web.search import web_search

TOOLS = (web_search, web_open, web_find)
