"""Pages in headless Chromium."""

import json
import shutil
import subprocess

import pytest
from lxml import html

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
HELPERS = """
  const all = selector => [...document.querySelectorAll(selector)], one = selector => all(selector)[0];
  const pick = (select, value) => Object.assign(select, { value }).dispatchEvent(new Event("change"));
  const press = key => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const click = (on, clientX, clientY) => ["pointerdown", "pointerup", "click"]
    .forEach(name => on.dispatchEvent(new PointerEvent(name, { clientX, clientY })));
  const drawnAgain = () => new Promise(done => setTimeout(done, 100));
  const heading = () => one("#details h3")?.textContent;
"""

needs_browser = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


def run_in_page(tmp_path, page, script, width=1300, address=""):
    """Runs a script in a page, and gives what it returns."""
    probe = f"""<script>{HELPERS}
      (async () => {{ {script} }})().catch(error => error.stack)
        .then(result => document.title = JSON.stringify(result));
    </script>"""
    (copy := tmp_path / "page.html").write_text(page.read_text() + probe)
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update"
    flags += f" --dump-dom --virtual-time-budget=3000 --window-size={width},900"
    command = [BROWSER, *flags.split(), "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}"]
    dom = subprocess.run([*command, copy.as_uri() + address], capture_output=True, timeout=90).stdout
    return json.loads(html.fromstring(dom.decode()).findtext(".//title"))
