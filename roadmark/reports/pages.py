"""Fills the HTML templates."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(template: str, **values: object) -> bytes:
    templates = Environment(loader=PackageLoader("roadmark.reports"), autoescape=True, undefined=StrictUndefined)
    return templates.get_template(template).render(values).encode(errors="replace")
