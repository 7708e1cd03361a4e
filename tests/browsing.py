"""What a user does on the page, in Playwright's words."""

import shlex

from playwright.sync_api import expect

# Only a broken page waits this long, however busy the machine is.
PATIENCE_MS = 25_000
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=PATIENCE_MS)


def settle(page):
    page.locator("body:not(.waiting) main:not([data-busy])").wait_for()


def drag(page, *paths):
    """Drag files or folders onto the window, as from the desktop."""
    page.wait_for_load_state()  # After a link, the script may not be listening yet.
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 200, "data": data})


def drop(page, *paths):
    """Drag them there, and wait until the page has made sense of them."""
    with page.expect_response(
        lambda answer: "action=end" in (answer.request.post_data_buffer or b"").decode("latin-1")
    ):
        drag(page, *paths)
    expect(page.locator("#uploads")).to_contain_text(paths[-1].name)
    settle(page)


def fill(page, fold, **texts):
    page.locator("summary").get_by_text(fold, exact=True).click()
    for name, text in texts.items():
        page.fill(f"#{name}", str(text))


def run(page):
    page.wait_for_load_state()
    page.click("#run")
    page.wait_for_url("**/result")


def download(page, link):
    with page.expect_download() as started:
        page.get_by_role("link", name=link).click()
    return started.value.path()


def repeat(page, command):
    """Run the command that the page shows."""
    status, _, messages = command(*shlex.split(page.text_content("#command"))[1:])
    assert status == 0, messages


def go(page, link, verb):
    page.get_by_role("link", name=link, exact=True).click()
    page.wait_for_url(f"**/{verb}")
    settle(page)


def use_the_model(page):
    page.get_by_role("button", name="Use this model").click()
    page.wait_for_url("**/predict")
    settle(page)


def listed(page):
    """Each file in the list, with its role."""
    rows = page.locator("#uploads li").all()
    return {row.locator("b").inner_text(): row.locator("select").first.input_value() for row in rows}
