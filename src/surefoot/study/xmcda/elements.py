"""Reading XMCDA's XML safely, in a way that hides most differences between its versions."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import parse

from surefoot.core.errors import InputError, check_limit, located
from surefoot.study.tables.cells import tidy

MOST_XML_BYTES = 200_000_000
Value = float | bool | str | tuple[float | None, float | None]


@dataclass(frozen=True)
class Part:
    """A top-level element, and the file that it came from."""

    file: str
    element: Element

    @property
    def labels(self) -> list[str]:
        """XMCDA leaves meaning to labels: the element's own, or else the file's name."""
        own = [self.element.get(key) for key in ("mcdaConcept", "name", "id")]
        return [words_of(each) for each in (self.element.findtext("comparisonType"), *own) if each]

    @property
    def file_words(self) -> str:
        return words_of(Path(self.file).stem)

    def hint(self, pattern: str) -> bool:
        return any(re.search(pattern, label) for label in self.labels)

    def named(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.file_words))

    def refuse_results(self, words: str = "necessary") -> None:
        """What a program concluded must not come back as what the decision maker said."""
        if any(says(f"necessary|possible|{words}") for says in (self.hint, self.named)):
            raise InputError("these look like results, not statements. Move the file elsewhere.")


def words_of(label: str) -> str:
    """`atLeastAsGood` and `at_least-as_good` as lower-case words."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", label.replace("≥", ">=").replace("≤", "<="))
    return " ".join(re.findall("[a-z]+|[<>=!]+", spaced.replace("≠", "!=").lower()))


def read_parts(folder: Path) -> list[Part]:
    if not folder.is_dir():
        raise InputError("there is no such folder. Name the folder that holds the XML files.")
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".xml")
    if not files:
        raise InputError("the folder holds no .xml file.")
    check_limit("bytes of XML", sum(path.stat().st_size for path in files), MOST_XML_BYTES)
    return [Part(path.name, element) for path in files for element in _root(path)]


def _root(path: Path) -> Element:
    with located(path.name):
        try:
            root: Element = parse(path).getroot()
        except (ParseError, LookupError) as error:
            raise InputError(f"this is not well-formed XML ({error}). Correct it there.") from None
        except DefusedXmlException:
            raise InputError("XML entities are not supported. Write their text out.") from None
        except ValueError as error:
            raise InputError(f"this cannot be read ({error}). Save it as UTF-8.") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        if root.tag.lower() != "xmcda":
            raise InputError(f"this is <{root.tag}>, not XMCDA. Move it out of the folder.")
    return root


def entries(element: Element) -> Iterator[Element]:
    return (child for child in element if child.tag != "description")


def ids(element: Element | None, tag: str) -> list[str]:
    found = [] if element is None else [tidy(each.text) for each in element.iter(tag)]
    if not found or not all(found):
        where = "an entry" if element is None else f"<{element.tag}>"
        raise InputError(f"{where} has no <{tag}>. Named sets are not supported.")
    return found


def is_active(element: Element) -> bool:
    return tidy(element.findtext("active")).lower() not in ("false", "0")


def has_value(element: Element) -> bool:
    return element.find("value") is not None or element.find("values/value") is not None


def value_of(element: Element) -> Value | None:
    """The element's one value, or None where it has none or says NA."""
    values = element.findall("value") + element.findall("values/value")
    if len(values) > 1:
        raise InputError(f"a <{element.tag}> with several values is not supported.")
    return _content(values[0]) if values else None


def _content(value: Element) -> Value | None:
    inner = next(entries(value), None)
    if inner is None or inner.tag == "NA":
        return None
    if inner.tag == "interval":
        return bound(inner.find("lowerBound")), bound(inner.find("upperBound"))
    if inner.tag == "boolean":
        if (truth := tidy(inner.text).lower()) not in ("true", "1", "false", "0"):
            raise InputError(f"{truth!r:.40} is no <boolean>. Write true or false.")
        return truth in ("true", "1")
    if inner.tag in ("label", "rankedLabel", "valuedLabel"):
        return tidy(inner.findtext("label", inner.text))
    if inner.tag == "rational":
        if not (denominator := _number(inner.findtext("denominator"))):
            raise InputError("a <rational> has the denominator 0. Correct it.")
        return _number(inner.findtext("numerator")) / denominator
    if inner.tag in ("real", "integer"):
        return _number(inner.text)
    raise InputError(f"a <{inner.tag}> value is not supported. Use a number or a label.")


def bound(element: Element | None) -> float | None:
    if element is not None and element.get("open") in ("true", "1"):
        raise InputError("an open interval is not supported. Close it.")
    value = None if element is None else _content(element)
    return None if value is None else number(value)


def number(value: Value | None) -> float:
    if not isinstance(value, float):
        raise InputError(f"a number is expected, not {value!r}.")
    return value


def whole(value: Value | None) -> int:
    if number(value) % 1:
        raise InputError(f"a whole number is expected, not {value!r}.")
    return int(number(value))


def rank_of(label: Element) -> float:
    return _number(label.findtext("rank"))


def _number(text: str | None) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{tidy(text)!r:.40} is not a number. Write one such as 2.5.")
    return value
