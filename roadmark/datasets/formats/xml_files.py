"""What the formats in XML share."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from lxml import etree

from roadmark.io.files import read_bytes
from roadmark.io.text import read_text

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_xml(path: Path, limit: int) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True)
    try:
        try:
            root = etree.fromstring(read_bytes(path, limit), parser)
        except etree.XMLSyntaxError:  # tools on Windows save in the local code page without declaring it
            root = etree.fromstring(re.sub(r"^\s*<\?xml.*?\?>", "", read_text(path)), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not valid XML ({error.msg})") from error
    if next(root.iter(etree.Entity), None) is not None:
        raise ValueError("it uses XML entities, which are never resolved; write the text out")
    return root


def text_at(element: etree._Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def as_xml_text(value: object) -> str:
    return _NOT_IN_XML.sub("\ufffd", str(value))


def add_children(parent: etree._Element, **children: object) -> None:
    for tag, value in children.items():
        etree.SubElement(parent, tag).text = as_xml_text(value)


def attribute_value(text: str) -> Any:
    """A number or a flag where the text spells one."""
    with suppress(ValueError, RecursionError):
        return json.loads(text.lower() if text in ("True", "False") else text)
    return text


def attribute_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
