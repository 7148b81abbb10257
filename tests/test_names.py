import re
from collections import Counter

from tests.support.data import ROOT


def test_no_two_public_classes_share_a_name():
    """But for each wire's `Decoder`, which is found by that name."""
    source = "".join(file.read_text() for file in ROOT.glob("magent/**/*.py"))
    counts = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.M))
    assert [name for name, count in counts.items() if count > 1] == ["Decoder"]
