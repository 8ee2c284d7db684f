"""The page and the report in headless Chromium. SCREENSHOTS names a folder for pictures."""

import json
import os
import re
import shutil
import threading
from contextlib import contextmanager
from datetime import datetime
from unittest.mock import patch

import pytest
import requests
from conftest import cli, refusal, write_jsonl
from playwright.sync_api import expect, sync_playwright

from modeling_sim.cli import demo
from modeling_sim.cli.main import build_parser

HOSTILE = "<img src=x onerror=alert(1)> **bold** ${7*7} {{7*7}}"
ESCAPE = "\x1b[31m"
JOINED = "👩\u200d👩\u200d👧 10\xa0km می\u200cخواهم"
DESKTOP, PHONE = {"width": 1100, "height": 760}, {"width": 390, "height": 720}
expect.set_options(timeout=30_000)  # the machine may be busy


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """In a new profile. It must raise no error, and ask nothing of any other host."""
    with browser.new_context(viewport=DESKTOP) as context:
        faults = []

        def stop(route):
            faults.append(route.request.url)
            route.abort()

        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), stop)
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
        assert faults == []


@contextmanager
def serving(*arguments, port=0):
    server = demo.build_server(build_parser().parse_args(["demo", *map(str, arguments)]))
    with demo.listen(port) as listener:
        url = "http://{}:{}".format(*listener.getsockname())
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def url(tuned_checkpoint):
    with serving(tuned_checkpoint) as address:
        yield address


def visit(page, url):
    page.goto(url)
    expect(page.locator("#state td").first).to_be_visible()


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def say(page, user, system=""):
    turns = page.locator("#conversation li").count()
    page.get_by_label("System says").fill(system)
    page.get_by_label("User says").fill(user)
    press(page, "Send")
    expect(page.locator("#conversation li")).to_have_count(turns + 1)


def field(page, label):
    return page.locator("dialog").get_by_label(label, exact=True)


@contextmanager
def correcting(page, turn):
    press(page, f"Correct turn {turn}")
    yield
    press(page, "Save")
    expect(page.locator("dialog")).to_be_hidden()


def edit_ontology(page, old, new):
    text = page.locator("#editor").input_value()
    assert old in text
    page.locator("#editor").fill(text.replace(old, new, 1))
    press(page, "Apply ontology")


def download(page, what, folder):
    with page.expect_download() as event:
        press(page, f"Download {what}")
    event.value.save_as(path := folder / event.value.suggested_filename)
    return path


def records(page, folder):
    return [json.loads(line) for line in download(page, "conversations", folder).read_bytes().splitlines()]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_correct_download_and_train(page, url, glove, tmp_path):
    visit(page, url)
    say(page, "A cheap thai place, please")
    expect(page.locator("#conversation mark").first).to_have_text("cheap")
    say(page, "the old town", system="Which area would you like?")
    say(page, "sorry, not thai, italian. What's their phone?")
    screenshot(page, "page")
    press(page, "Undo turn")
    expect(page.locator("#conversation li")).to_have_count(2)
    with correcting(page, 1):
        page.get_by_role("combobox", name="food", exact=True).select_option("greek")
        page.get_by_role("combobox", name="price range", exact=True).select_option("")
        field(page, "phone").check()
    expect(page.locator("#state")).to_contain_text("greekcorrected")

    # The correction is set aside while the ontology lacks its value, and comes back with it.
    edit_ontology(page, '"greek"', '"peruvian"')
    expect(page.locator("#ontology-notice")).to_have_text(
        "Applied. Added food value peruvian. Removed food value greek."
    )
    expect(page.locator("#conversation")).to_contain_text("A correction is set aside: 'greek' is not a value")
    assert records(page, tmp_path)[0]["turns"][1]["state"] == {"food": "thai", "area": "old town"}
    expect(page.locator("#notice")).to_contain_text("Left out 1 correction")
    edit_ontology(page, '"peruvian"', '"peruvian", "greek"')
    expect(page.locator("#state")).to_contain_text("greekcorrected")

    for line in ("peruvian food", "somewhere cheap", "in the north"):
        press(page, "New conversation")
        expect(page.locator("#conversation li")).to_have_count(0)
        say(page, line)
    first, second, _, _ = records(page, tmp_path)
    assert [turn["state"] for turn in first["turns"]] == [{"food": "greek"}, {"food": "greek", "area": "old town"}]
    assert [turn["requests"] for turn in first["turns"]] == [["phone"], []]
    assert second["turns"][0]["state"] == {"food": "peruvian"} and first["id"] != second["id"]
    data = ["--dataset", tmp_path / "conversations.jsonl", "--ontology", download(page, "ontology", tmp_path)]
    quickly = ["--from", "none", "--vectors", glove, "--set", "generated=0", "--epochs", 1]
    cli("train", *data, *quickly, "--output-dir", tmp_path / "run")
    assert "peruvian" in (tmp_path / "run" / "ontology.json").read_text()

    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete conversation")
    expect(page.locator("#choice option")).to_have_count(3)
    page.locator("#choice").select_option(index=0)
    expect(page.locator("#conversation li")).to_have_count(2)
    press(page, "Correct turn 1")
    press(page, "Remove corrections")
    expect(page.locator("#state")).to_contain_text("thai")


def test_every_kind_of_label_on_the_example(page, tuned_checkpoint, tmp_path, capsys):
    with serving(tuned_checkpoint, "--ontology", demo.EXAMPLE) as url:
        visit(page, url)
        press(page, demo.EXAMPLE_LINES[0]["user"])
        expect(page.locator("#samples")).to_contain_text(demo.EXAMPLE_LINES[1]["user"])
        say(page, "thanks")
        with correcting(page, 1):
            field(page, "passengers").fill("12")
            press(page, "Save")
            expect(page.locator("#correction-error")).to_contain_text("a whole number from 1 up to 9")
            for slot, value in {"from": "Oslo", "date": "2031-02-03", "passengers": "3", "name": "Ada"}.items():
                field(page, slot).fill(value)
            field(page, "wifi").check()
            field(page, "cabin").check()
            field(page, "Task").select_option("ferry")
            page.get_by_text("Refused values and unclear words").click()
            field(page, "extras: refused").fill("Lounge; breakfast")
            field(page, "to: unclear").fill("Rotterdam")
            screenshot(page, "correction")
        expect(page.locator("#state dl")).to_contain_text("taskferry")
        expect(page.locator("#state dl")).to_contain_text("refusedextras: lounge, breakfast")
        expect(page.locator("#conversation li").first).to_contain_text('unclear to: "Rotterdam"')
        [record] = records(page, tmp_path)
        page.set_viewport_size(PHONE)
        page.evaluate("scrollTo(0, 0)")
        screenshot(page, "phone")
        for selector in ("#state", "#user"):
            expect(page.locator(selector)).to_be_in_viewport(ratio=1)
        assert not scrolls_sideways(page)
    assert datetime.fromisoformat(record["now"]).year >= 2025
    for turn in record["turns"]:
        turn["state"].pop("to", None)
        assert turn["state"] == {
            "from": "Oslo",
            "date": "2031-02-03",
            "passengers": 3,
            "extras": ["cabin", "wifi"],
            "name": "Ada",
        }
        assert (turn["task"], turn["refused"]) == ("ferry", {"extras": ["lounge", "breakfast"]})
    assert [turn["unclear"].get("to") for turn in record["turns"]] == ["Rotterdam", None]
    cli("evaluate", tuned_checkpoint, "--dataset", tmp_path / "conversations.jsonl", "--ontology", demo.EXAMPLE)
    table = capsys.readouterr().out
    assert "outside the ontology" not in table and re.search(r"\nrefused .*\nunclear .*\nsure turns", table)
    assert re.search(r"name +0.0% .* F1 0.0%", table)


def test_base_opens_on_the_example_unless_given_an_ontology(tracker, small_data):
    with patch.object(demo, "load_pipeline", return_value=tracker) as load:
        for arguments in [], ["--ontology", str(small_data / "ontology.json")]:
            demo.build_server(build_parser().parse_args(["demo", "base", *arguments]))
    assert [call.args[0].ontology for call in load.call_args_list] == [demo.EXAMPLE, small_data / "ontology.json"]


def test_an_error_in_the_ontology_is_quoted(page, url):
    visit(page, url)
    edit_ontology(page, '"thai",', '"thai"')
    error = page.locator("#ontology-error")
    expect(error).to_contain_text("Not applied: line 3, column 21: not valid JSON")
    expect(error.locator("code")).to_contain_text('"food": ["thai" ▸"italian"')
    expect(page.locator("#line-numbers mark")).to_have_text("3")
    assert page.locator("#editor").evaluate("box => box.value.slice(box.selectionStart)").startswith('"italian"')
    screenshot(page, "ontology-error")
    press(page, "Go back to the one in use")
    edit_ontology(page, '"area":', '"guests": {"tpye": "integer"},\n"area":')
    expect(error).to_contain_text("line 4, column 5: the slot 'guests' has the unknown key 'tpye'")
    edit_ontology(page, "tpye", "type")
    expect(page.locator("#ontology-notice")).to_have_text("Applied. Added slot guests.")
    expect(error).to_be_hidden()
    press(page, "Show the original")
    press(page, "Apply ontology")
    expect(page.locator("#ontology-notice")).to_have_text("Applied. Removed slot guests.")


def test_work_outlives_a_reload_and_the_server(page, tuned_checkpoint):
    with serving(tuned_checkpoint) as url:
        visit(page, url)
        edit_ontology(page, '"greek"', '"peruvian"')
        say(page, "peruvian food")
    port = int(url.rpartition(":")[2])
    page.get_by_label("User says").fill("cheap")
    press(page, "Send")
    expect(page.locator("#error")).to_contain_text("Not sent: the server does not answer")
    expect(page.get_by_label("User says")).to_have_value("cheap")
    with serving(tuned_checkpoint, port=port):
        say(page, "cheap")
        page.reload()
        expect(page.locator("#state")).to_contain_text(re.compile("peruvian.*cheap"))
        expect(page.locator("#editor")).to_have_value(re.compile("peruvian"))
        visit(other_tab := page.context.new_page(), url)
        expect(other_tab.locator("#conversation li")).to_have_count(2)
        say(other_tab, "north")
        expect(page.locator("#conversation li")).to_have_count(3)
    with serving(tuned_checkpoint, "--ontology", demo.EXAMPLE, port=port):
        visit(page, url)
        expect(page.locator("#elsewhere")).to_contain_text("1 conversation from another ontology")
        press(page, "Bring them here")
        expect(page.locator("#conversation li")).to_have_count(3)


def test_typing_and_text(page, url):
    visit(page, url)
    page.get_by_label("System says").fill("How about thai?")
    press(page, "Send")
    expect(page.get_by_role("alert").first).to_contain_text("Type what the user says")
    expect(page.locator("#conversation li")).to_have_count(0)

    held = []
    page.route("**/conversation", lambda route: held.append(route), times=1)
    page.get_by_label("User says").fill("italian food")
    with page.expect_request("**/conversation"):
        press(page, "Send")
    page.get_by_label("User says").fill("my next line")
    held[0].continue_()
    expect(page.get_by_role("status").first).to_have_text("Turn 1: food → italian")
    expect(page.get_by_label("User says")).to_have_value("my next line")

    edit_ontology(page, '"area":', f'"{HOSTILE}": ["{HOSTILE}"], "area":')
    expect(page.locator("#state")).to_contain_text(HOSTILE)
    say(page, f"{HOSTILE} {JOINED} \u202e", system=HOSTILE)
    assert page.locator(".said.user").last.text_content() == f"{HOSTILE} {JOINED} \\u202e"
    press(page, "Correct turn 2")
    assert page.locator("img, strong").count() == 0


def test_the_send_button_stands_out(page, url):
    def luminance(colour):
        channels = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    visit(page, url)
    style = "button => [getComputedStyle(button).color, getComputedStyle(button).backgroundColor]"
    dark, light = sorted(map(luminance, page.get_by_role("button", name="Send").evaluate(style)))
    assert (light + 0.05) / (dark + 0.05) >= 4.5  # what WCAG AA asks for


def test_the_server_refuses_bad_input(url, tuned_checkpoint):
    def refused(path, **body):
        response = requests.post(f"{url}/{path}", json=body)
        assert response.status_code == 422
        return response.json()["message"]

    ontology, turn = (
        requests.get(f"{url}/start").json()["ontology"],
        {"system": "thai?", "user": " ", "corrections": {}},
    )
    conversation = {"id": "a", "now": "2027-01-02", "turns": [turn]}
    assert "needs the user's words" in refused("conversation", ontology=ontology, conversation=conversation)
    assert "at most 200" in refused(
        "conversation", ontology=ontology, conversation={**conversation, "turns": [turn] * 201}
    )
    assert "must be an object" in refused("ontology", text=json.dumps(str(demo.EXAMPLE)), previous=ontology)
    assert url.startswith("http://127.0.0.1:") and requests.get(url, headers={"Host": "other.test"}).status_code == 400
    assert "in use" in refusal("demo", tuned_checkpoint, "--port", url.rpartition(":")[2])


def test_the_report(page, tuned_checkpoint, dialogues, tmp_path):
    odd = {
        "id": HOSTILE,
        "turns": [{"user": f"thai {HOSTILE}{ESCAPE} {JOINED} {'long' * 30}", "state": {HOSTILE: HOSTILE}}],
    }
    data = write_jsonl(tmp_path / "data.jsonl", [odd, *dialogues])
    cli("evaluate", tuned_checkpoint, "--dataset", data, "--report", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    screenshot(page, "report")
    assert f"thai {HOSTILE}\\x1b[31m {JOINED}" in page.locator("#confusions").text_content()
    expect(page.locator("article", has_text="onerror")).to_contain_text("turn 1")
    expect(page.locator("body")).to_contain_text(f"Checkpoint {tuned_checkpoint}")
    assert page.locator("img, script, link").count() == 0
    page.set_viewport_size(PHONE)
    screenshot(page, "report-phone")
    assert not scrolls_sideways(page)
