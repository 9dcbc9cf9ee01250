"""The statements, and the members who make them."""

from typing import Any

from surefoot.core.blocks import counted
from surefoot.core.errors import InputError
from surefoot.preference.inputs.statements import quoted
from surefoot.study.files.document import Study
from surefoot.study.files.editing import add_statement, put_section, remove_statement
from surefoot.study.files.loose import table_under, texts_under
from surefoot.study.tables.cells import folded
from surefoot.web.change import Change, FieldError, fault_of
from surefoot.web.screens.table import main_table


def statements_of(study: Study, member: str | None) -> list[tuple[str, str]]:
    """Each statement in view, with its owner. Everyone sees all, and a member the common ones."""
    members = table_under(study.keys, "members")
    common = [(text, "") for text in texts_under(study.keys, "statements")]
    owners = [member] if member else members
    return common + [(text, owner) for owner in owners for text in texts_under(members, owner)]


def view(study: Study, member: str | None) -> dict[str, Any]:
    table = main_table(study)
    try:
        names = [] if table is None else [quoted(name) for name in table.names()]
    except InputError:
        names = []
    first, second = [*names, "A", "B"][:2]
    sign = "outranks" if study.keys.get("model") == "electre" else ">"
    classes = texts_under(study.keys, "classes")
    return {
        "statements": statements_of(study, member),
        "names": names,
        "example": f"{first} in {quoted(classes[-1])}" if classes else f"{first} {sign} {second}",
    }


def state(change: Change) -> None:
    """A statement that cannot be read is refused. One that contradicts is kept, to be resolved."""
    if not (text := change.text("text")):
        raise FieldError("text", "Type a statement first.")
    with change.draft.changing() as document:
        add_statement(document, text, change.member, asked="asked" in change.fields)
    if fault := fault_of(change.draft.study(), change.member):
        raise FieldError("text", str(fault))


def retract(change: Change) -> None:
    with change.draft.changing() as document:
        remove_statement(document, change.fields["text"], change.fields.get("owner") or None)


def add_member(change: Change) -> None:
    """From here on the page speaks as that member."""
    if not (name := change.text("member")):
        raise FieldError("member", "Type the member's name first.")
    members = table_under(change.keys, "members")
    change.member = next((each for each in members if folded(each) == folded(name)), name)
    change.note = f"You now speak as {change.member}: answers and statements are saved as theirs."
    with change.draft.changing() as document:
        put_section(document, "members", members | {change.member: members.get(change.member, [])})


def remove_member(change: Change) -> None:
    members, name = table_under(change.keys, "members"), change.fields["text"]
    said = texts_under(members, name)
    with change.draft.changing() as document:
        for text in said:
            remove_statement(document, text, name)
        put_section(document, "members", {key: own for key, own in members.items() if key != name})
    change.member = None if change.member == name else change.member
    change.note = (
        f"{name} is removed, with {counted(len(said), 'statement')}. Undo brings them back."
    )


FORMS = {
    "state": state,
    "retract": retract,
    "add-member": add_member,
    "remove-member": remove_member,
}
