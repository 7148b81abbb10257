from tests.support.emacs import ert


def test_a_long_document_appears_whole_and_replaces_the_last(project):
    ert("magent-gradually-test", "a-long-document-appears-whole-and-replaces-the-last", project)


def test_the_users_threshold_comes_back(home, project):
    ert("magent-gradually-test", "the-users-threshold-comes-back", project)


def test_loading_keeps_every_file_name_handler(home, project):
    ert("magent-gradually-test", "loading-keeps-every-file-name-handler", project)
