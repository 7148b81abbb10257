"""Find, install, list and delete your own skills."""

import argparse

import trio

from magent.cli.skill_manager import manage_skills


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    find = verbs.add_parser("find", help="search skills.sh")
    find.add_argument("query", nargs="+", metavar="WORD")
    install = verbs.add_parser("install", help="install or update a skill")
    install.add_argument("source", help="a folder, OWNER/REPO@SKILL, or a GitHub URL")
    install.add_argument("--skill", metavar="NAME", help="which one, if the source has several")
    verbs.add_parser("list", help="list the skills in your own folder")
    delete = verbs.add_parser("delete", help="delete a skill for good")
    delete.add_argument("name")
    for verb in (install, delete):
        verb.add_argument("--yes", action="store_true", help="do not ask")


def main(arguments: argparse.Namespace) -> int:
    trio.run(manage_skills, arguments)
    return 0
