import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefoot.study.files.editing import Draft, append, put, remove_last, spelt
from surefoot.study.files.lists import edited_list

TEXT = """said = [  # agreed in May
  # about price
  "A > B",  # cheaper
  'C > "#1, D"'  # no comma here
  # more to come
]  # the end
"""
COMMENTS = [line[line.rindex("# ") :] for line in TEXT.splitlines()]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda keys: append(keys, "said", "E > F"), ["A > B", 'C > "#1, D"', "E > F"]),
        (lambda keys: remove_last(keys, "said", "A > B"), ['C > "#1, D"']),
        (lambda keys: put(keys, "said", ["A >= B", 'C > "#1, D"']), ["A >= B", 'C > "#1, D"']),
        (lambda keys: put(keys, "said", []), []),
    ],
)
def test_no_edit_of_a_list_loses_a_comment(tmp_path, edit, expected):
    (tmp_path / "study.toml").write_text(TEXT)
    draft = Draft(tmp_path / "study.toml")
    with draft.changing() as document:
        edit(document)
    assert tomllib.loads(draft.text) == {"said": expected}
    assert [comment for comment in COMMENTS if comment not in draft.text] == []
    [line] = (line for line in draft.text.splitlines() if "cheaper" in line)
    assert '"A >' in line


ENTRIES = st.lists(st.text("a#,[]{}'\"\\\n ", max_size=4) | st.lists(st.integers(0, 2)), max_size=4)


@given(ENTRIES, ENTRIES)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_any_list_becomes_any_other(old, new):
    source = "[\n" + "".join(f"{spelt(each)}, # note {at}\n" for at, each in enumerate(old)) + "]"
    text = edited_list(source, new, spelt)
    assert tomllib.loads(f"list = {text}")["list"] == new
    assert text.count("# note") == len(old)
