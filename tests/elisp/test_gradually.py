from tests.support.emacs import ert


def test_a_long_document_appears_whole_and_replaces_the_last(project):
    ert("magent-gradually-test", "a-long-document-appears-whole-and-replaces-the-last", project)
