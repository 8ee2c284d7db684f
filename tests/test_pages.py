"""The report and the Gradio page in headless Chromium, and the terminal. SCREENSHOTS names a folder for pictures."""

import json
import os
import pty
import shutil
import sys

import pytest
from conftest import cli, refusal, run, write_jsonl
from playwright.sync_api import expect, sync_playwright

from modeling_sim.cli.demo import build_page, launch_options

HOSTILE = "<img src=x onerror=alert(1)> **bold** ${7*7} {{7*7}}"
ESCAPE = "\x1b[31m"


@pytest.fixture
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


def visit(browser, url):
    """A page that can reach nothing but `url`."""
    page = browser.new_page(viewport={"width": 1100, "height": 760})
    page.route(lambda address: not address.startswith(url), lambda route: route.abort())
    page.goto(url)
    return page


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def test_the_report(browser, tuned_checkpoint, dialogues, tmp_path):
    odd = {"id": HOSTILE, "turns": [{"user": f"thai {HOSTILE}{ESCAPE}", "state": {HOSTILE: HOSTILE}}]}
    data = write_jsonl(tmp_path / "data.jsonl", [*dialogues, odd])
    cli("evaluate", tuned_checkpoint, "--dataset", data, "--report", tmp_path / "report.html")
    page = visit(browser, (tmp_path / "report.html").as_uri())
    screenshot(page, "report")
    expect(page.locator("#confusions")).to_contain_text(f"thai {HOSTILE}\\x1b[31m")
    expect(page.locator("article", has_text="onerror")).to_contain_text("turn 1")
    assert page.locator("img, script, link").count() == 0


def test_the_page(browser, tracker):
    def say(page, text):
        page.get_by_label("User says").fill(text)
        page.get_by_role("button", name="Send").click()
        expect(page.get_by_label("User says")).to_have_value("")

    app = build_page(tracker)
    url = app.launch(**launch_options(), prevent_thread_lock=True, quiet=True)[1]
    try:
        first, second = visit(browser, url), visit(browser, url)
        say(first, "I'd like a cheap peruvian place")
        expect(first.locator("#conversation mark").first).to_have_text("cheap")
        ontology = tracker.processor.ontology.to_dict()
        informable = {**ontology["informable"], "food": ["barbeque", "peruvian"], HOSTILE: [HOSTILE]}
        first.get_by_label("Ontology").fill(json.dumps({**ontology, "informable": informable}))
        first.get_by_role("button", name="Apply ontology").click()
        expect(first.locator("#state")).to_contain_text("peruvian")
        expect(first.locator("#state")).to_contain_text(HOSTILE)
        say(first, HOSTILE)
        expect(first.locator("#conversation")).to_contain_text(HOSTILE)
        assert first.locator("#conversation img, #state img, #conversation strong").count() == 0
        screenshot(first, "hostile")

        say(second, "A cheap thai place, please")
        second.get_by_label("System says").fill("Which area would you like?")
        say(second, "the old town")
        say(second, "sorry, not thai, italian. What's their phone?")
        expect(second.locator("#state")).to_contain_text("italian")
        expect(second.locator("#state")).not_to_contain_text("onerror")
        expect(second.locator("#conversation")).not_to_contain_text("peruvian")
        screenshot(second, "page")
    finally:
        app.close()
    assert url.startswith("http://127.0.0.1:") and not app.analytics_enabled


def test_a_terminal_conversation(tuned_checkpoint):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"thai food\n/system Which area?\nany\n/reset\nhello\n/quit\n")
    shown = run(sys.executable, "-m", "modeling_sim.cli", "track", tuned_checkpoint, stdin=terminal, timeout=120)
    assert "food: (unset) -> thai" in shown and "area: (unset) -> dontcare" in shown and "(empty)" in shown


def test_streaming_keeps_ids_apart_and_text_as_text(tuned_checkpoint, tmp_path, capsys):
    lines = [{"id": 1, "user": "thai food"}, {"id": 2, "user": f"{ESCAPE} hi"}, {"id": 1, "user": "cheap please"}]
    stream = write_jsonl(tmp_path / "turns.jsonl", [*lines, {"turns": [{"user": "greek food"}]}])
    cli("track", tuned_checkpoint, stream)
    *turns, dialogue = map(json.loads, capsys.readouterr().out.splitlines())
    assert [turn["state"] for turn in turns] == [{"food": "thai"}, {}, {"food": "thai", "price range": "cheap"}]
    assert dialogue["turns"][0]["state"] == {"food": "greek"}
    cli("track", tuned_checkpoint, stream, "--pretty")
    assert "user> \\x1b[31m hi" in capsys.readouterr().out
    stream.write_text("plain text\n{broken\n")
    assert "turns.jsonl:2: not valid JSON" in refusal("track", tuned_checkpoint, stream)
