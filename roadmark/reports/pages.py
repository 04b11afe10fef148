"""Fills the HTML templates."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_page(template: str, **values: object) -> bytes:
    templates = Environment(loader=PackageLoader("roadmark.reports"), autoescape=True, undefined=StrictUndefined)
    templates.globals["vendored"] = lambda name: (files("roadmark.reports") / "vendor" / name).read_text("utf-8")
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template(template).render(values).encode(errors="replace")
