import json

from tests.support.emacs import ert
from tests.support.site import Page, Site, skill_text, tarball

FILE = "magent-skill-manager-test"


def test_a_found_skill_is_previewed_installed_and_deleted(configure, project):
    found = {"skills": [{"name": "tidy", "source": "acme/tools", "installs": 12}]}
    with Site() as site:
        site.pages["/search"] = Page(json.dumps(found))
        site.pages["/acme/tools/tar.gz/HEAD"] = tarball({"SKILL.md": skill_text("tidy")})
        configure(f'skill_search_endpoint = "{site.url}/search"')
        configure(f'skill_archive_endpoint = "{site.url}"')
        ert(FILE, "a-found-skill-is-previewed-installed-and-deleted", project)


def test_a_skill_that_changes_after_its_preview_is_not_installed(home, project):
    for name in ("lint", "tidy"):
        (project / "kit" / name).mkdir(parents=True)
        (project / "kit" / name / "SKILL.md").write_text(skill_text(name))
    ert(FILE, "a-skill-that-changes-after-its-preview-is-not-installed", project)
