import json
import re
import subprocess
import sys
import urllib.request

import pytest
from conftest import assert_same, refusal
from fastapi.testclient import TestClient

import modeling_sim
from modeling_sim.cli.messages import TrackRequest
from modeling_sim.cli.service import MAX_BODY_BYTES, create_app
from modeling_sim.cli.signing import KEY_VARIABLE, SessionSigner

SECRET = "Quibblethorpe"


@pytest.fixture(scope="module")
def loaded(tuned_checkpoint):
    return modeling_sim.load(tuned_checkpoint)


@pytest.fixture(scope="module")
def client(loaded):
    return TestClient(create_app(loaded, SessionSigner()))


def ask(client, **request):
    return client.post("/track", json=request).json()


def test_copies_that_take_turns_give_the_batchs_results(client, loaded, dialogues):
    copies = [client, TestClient(create_app(loaded, SessionSigner()))]
    for dialogue in dialogues[:8]:
        answers = [{"session": None}]
        for number, turn in enumerate(dialogue["turns"]):
            said = {name: turn.get(name) for name in ("user", "system", "system_acts")}
            answers.append(ask(copies[number % 2], **said, session=answers[-1]["session"]))
        assert_same([answer["result"] for answer in answers[1:]], loaded(dialogue))


def test_sessions_move_between_python_and_the_service(client, loaded):
    session = loaded.session()
    session.set("food", "thai")
    answer = ask(client, asr=[{"text": "in the north", "score": 1}], session=session.save())
    assert answer.keys() == {"result", "session"}
    assert (
        answer["result"]["state"] == loaded.session(saved=answer["session"]).state == {"food": "thai", "area": "north"}
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f'{{"user": "{SECRET}', "Invalid JSON"),
        (b"\xff\xfe", "Invalid JSON"),
        ('{"user": "\\ud83d"}', "Invalid JSON"),
        ("[" * 100_000, "Invalid JSON"),
        ([SECRET], "should be an object"),
        ({"system": SECRET}, "needs 'user'"),
        ({"user": [SECRET]}, "user: Input should be a valid string"),
        ({"usr": SECRET}, "usr: Extra inputs"),
        ({"user": SECRET * 10_000}, "limit is 100,000"),
        ({"asr": [{"text": SECRET, "score": -2}]}, "asr.0.score"),
        ({"user": "a", "system_acts": [{"act": "", "value": SECRET}]}, "system_acts.0.act"),
        ({"user": "a", "now": "noon"}, "'now' must be an ISO date"),
        ({"user": "a", "candidates": [{"slot": "food", "value": SECRET}]}, "candidates.0.text"),
        ({"user": "a", "session": SECRET}, "cannot resume the saved session"),
        ({"user": "a", "session": "[" * 100_000}, "cannot resume the saved session"),
        ({"user": "a", "session": {"belief": SECRET}}, "session: Input should be a valid string"),
    ],
    ids=lambda value: f"{value!r:.30}",
)
def test_a_malformed_request_is_refused_without_its_words(client, body, cause):
    response = client.post("/track", content=body if isinstance(body, str | bytes) else json.dumps(body))
    assert response.status_code == 422 and cause in response.json()["detail"]
    assert SECRET not in response.text


def test_now_and_candidates_reach_the_session(client, loaded):
    turn = {"user": "some pad see ew", "candidates": [{"slot": "food", "value": "thai", "text": "pad see ew"}]}
    answer = ask(client, **turn, now="2027-01-02T10:00")
    assert answer["result"] == loaded.session().update(**turn)
    assert loaded.session(saved=answer["session"]).now.isoformat() == "2027-01-02T10:00:00"


def test_the_trackers_errors_lose_their_quotations():
    request = TrackRequest(user=f"I am {SECRET}, from Leeds")
    assert request.without_words(f"{request.user!r} is wrong") == "(the text) is wrong"
    assert request.without_words(f"it is not {request.user!r:.20}") == "it is not (the text)"


def test_an_oversized_request_is_refused_with_or_without_its_length(client):
    body = b" " * (MAX_BODY_BYTES + 1)
    assert [client.post("/track", content=sent).status_code for sent in (body, iter([body]))] == [413, 413]


@pytest.mark.filterwarnings("ignore:resumed without")  # pytest undoes the service's own filter
def test_an_altered_session_is_refused(client):
    session = ask(client, user="thai food")["session"]
    for altered in (session.replace("thai", "greek"), json.dumps(json.loads(session)), session[:-9]):
        assert "altered" in ask(client, user="thanks", session=altered)["detail"]
    unsigned = {name: value for name, value in json.loads(session).items() if "signature" not in name}
    for belief in ([["sushi pie", 1]], [["thai", 7]], [["thai", float("nan")]], "thai", [[["thai"], 1]]):
        response = client.post(
            "/track", json={"user": "a", "session": json.dumps({**unsigned, "belief": {"food": belief}})}
        )
        assert response.status_code == 422 and "session" in response.json()["detail"]


def test_with_a_key_only_its_own_sessions_are_resumed(client, loaded):
    keyed = TestClient(create_app(loaded, SessionSigner("a key of some length")))
    own = ask(keyed, user="thai food")["session"]
    assert ask(keyed, user="thanks", session=own)["result"]["state"] == {"food": "thai"}
    assert "another key" in ask(keyed, user="thanks", session=ask(client, user="thai food")["session"])["detail"]
    assert "not signed" in ask(keyed, user="thanks", session=loaded.session().save())["detail"]


def test_a_signed_session_outlives_a_value_of_the_ontology(client, tuned_checkpoint):
    later = TestClient(
        create_app(modeling_sim.load(tuned_checkpoint, {"informable": {"food": ["greek"]}}), SessionSigner())
    )
    assert ask(later, user="thanks", session=ask(client, user="thai food")["session"])["dropped"] == {"food": "thai"}


def test_the_openapi_page_describes_the_request(client):
    assert client.get("/docs").status_code == 200
    described = client.get("/openapi.json")
    assert "system_acts" in described.text
    assert (
        set(re.findall(r"#/components/schemas/(\w+)", described.text))
        == described.json()["components"]["schemas"].keys()
    )


def test_a_short_key_or_a_missing_checkpoint_stops_the_command(tuned_checkpoint, tmp_path, monkeypatch):
    assert "no finished checkpoint" in refusal("serve", tmp_path, "--port", 0, "--workers", 2)
    monkeypatch.setenv(KEY_VARIABLE, "")
    assert "at least 16" in refusal("serve", tuned_checkpoint, "--port", 0)


def test_the_command_serves_on_loopback_and_logs_no_utterance(tuned_checkpoint, tmp_path):
    (tmp_path / "shop.json").write_text('{"informable": {"colour": ["red"]}}')
    options = ["--ontology", tmp_path / "shop.json", "--port", "0", "--workers", "2"]
    command = [sys.executable, "-m", "modeling_sim.cli", "serve", tuned_checkpoint, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            log = ""
            while log.count("startup complete") < 2 and (line := server.stdout.readline()):
                log += line
            address, direct = (
                re.search(r"http://127\.0\.0\.1:\d+", log)[0],
                urllib.request.build_opener(urllib.request.ProxyHandler({})),
            )
            assert json.load(direct.open(f"{address}/health")) == {"status": "ok"}
            answer = json.load(
                direct.open(f"{address}/track?{SECRET}", json.dumps({"user": f"a red one for {SECRET}"}).encode())
            )
        finally:
            server.terminate()
        assert answer["result"]["state"] == {"colour": "red"} and SECRET not in log + server.stdout.read()
