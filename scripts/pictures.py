"""Remake the manual's two pictures from the demo. It needs the `dev` extra, and `chromium` on the PATH.

    python scripts/pictures.py

The pages use the system's font. On Linux, install Liberation Sans first, or the text is wider than most readers see it.
"""

import io
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
WIDTH, HEIGHT = 1080, 738


def save(page: Page, name: str, height: float) -> None:
    """Write the top of a page. A palette makes the file about a third of the size."""
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        DOCS / name, optimize=True
    )


def photograph(page: Page, address: str) -> None:
    page.goto(address)
    page.get_by_role("button", name="Try the demo").click()
    page.get_by_text("Each column's role", exact=True).wait_for()
    page.locator("body:not(.waiting) main:not([data-busy])").wait_for()
    save(page, "page.png", HEIGHT)

    page.click("#run")
    page.wait_for_url("**/result")
    page.goto(page.url.replace("/result", "/files/report.html"))
    first_figure = page.locator("figure").first.bounding_box()
    assert first_figure
    save(page, "report.png", first_figure["y"] + first_figure["height"] + 10)


def main() -> None:
    command = [sys.executable, "-m", "phenotax", "serve", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
            page.set_default_timeout(300_000)
            assert server.stdout
            photograph(page, server.stdout.readline().strip())
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
