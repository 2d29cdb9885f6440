"""The case reference and the installed man pages agree with the program."""

import re

from installation import make, tool
from program import CHECKOUT


def man_page(prefix, name):
    """As text, with each paragraph on one line. The formatter must have no complaint."""
    path = prefix / "share" / "man" / f"man{name[-1]}" / name
    assert tool("groff", "-k", "-man", "-Tutf8", "-ww", "-z", path) == ""
    return tool("groff", "-k", "-man", "-Tutf8", "-rLL=2000n", "-P-cbou", path)


def words(text):
    return re.findall(r"[a-z0-9]+", text.lower())


def test_case_reference_is_fresh():
    assert "docs/case.md" not in make("--silent", "check-docs")


def test_case_man_page_says_all_that_the_reference_does(prefix):
    page = " ".join(words(man_page(prefix, "ringmd-case.5")))
    reference = (CHECKOUT / "docs" / "case.md").read_text()
    # The page has neither comments, languages of code, nor the heads of tables; and links read differently.
    reference = re.sub(r"<!--.*-->|```\w+|.*\n\| ---.*", "", reference)
    phrases = re.split(r"\n|\||\]\([^()]*\)", reference)
    assert len(phrases) > 500
    assert [phrase for phrase in phrases if " ".join(words(phrase)) not in page] == []
