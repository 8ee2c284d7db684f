"""Generated dialogues, users' phrases and the phrase bank."""

import json
import random
import re
import sys
from datetime import datetime

import pytest
from conftest import cli, refusal, run

import modeling_sim
from modeling_sim import Ontology
from modeling_sim.dialogue import Turn
from modeling_sim.text import label_key, split_values
from modeling_sim.training.augmentation import trim_farewells
from modeling_sim.training.generator import generate_dialogues
from modeling_sim.training.labels import conform, single_goals
from modeling_sim.training.ledger import Exchange, Ledger
from modeling_sim.training.phrase_bank import HELD_OUT, bank_dialogues, everyday_words, held_out_dialogues, read_bank
from modeling_sim.training.phrases import Phrases, paraphrases_in, read_phrases
from modeling_sim.training.scripts import ScriptWriter
from modeling_sim.training.withholding import withhold_paraphrases
from modeling_sim.typed_values import find_values

SHOP = {
    "informable": {
        "finish": ["alpha", "beta", "gamma"],
        "parts": {"values": ["bell", "rack", "lamp"], "multiple": True},
        "day": {"type": "date"},
        "owner": {"type": "text"},
    },
    "requestable": ["price"],
}
PHRASES = {
    "requests": {"price": ["what will it set me back"]},
    "slots": {
        "finish": {"ask": ["Shiny or not?"], "values": {"beta": ["the glossy coat"]}},
        "owner": {"kind": "person"},
    },
}


def test_the_ledger_by_hand():
    ledger = Ledger(Ontology(SHOP), datetime(2027, 1, 2))
    ledger.record(Exchange(goals=[("parts", "bell"), ("parts", "rack"), ("finish", "beta"), ("untracked", "x")]))
    ledger.record(Exchange(goals=[("parts", "lamp")], refusals=[("parts", "bell"), ("finish", "beta")]))
    ledger.record(Exchange(goals=[("finish", "beta"), ("parts", "dontcare")]))
    assert [(single_goals(turn.state), single_goals(turn.refused)) for turn in ledger.turns] == [
        ([("parts", "bell"), ("parts", "rack"), ("finish", "beta")], []),
        ([("parts", "lamp"), ("parts", "rack")], [("parts", "bell"), ("finish", "beta")]),
        ([("parts", "dontcare"), ("finish", "beta")], [("parts", "bell")]),
    ]


def test_a_script_by_hand():
    ontology = Ontology(SHOP)
    script = [["", "for {owner}, on {day}", "owner; day"], ["{day.2} then, {owner.first}?", "ok, no bell. cost?", "day.2; -parts=bell; ?price"]]  # fmt: skip
    first, second = ScriptWriter(ontology, read_phrases(PHRASES, ontology), random.Random(0)).dialogue(script, ontology)
    assert first.user.startswith(f"for {first.state['owner']},") and first.state["owner"].split()[0] in second.system
    assert second.state["day"] == find_values(second.system, ["date"], second.now)[0].values[0] != first.state["day"]
    assert (second.refused, second.requests) == ({"parts": "bell"}, ("price",))


def test_the_bank_is_large_and_every_conversation_renders():
    domains = read_bank()
    assert len({task for domain in domains for task in domain.ontology.tasks}) >= 150
    assert not {domain.name for domain in domains} & {domain.name for domain in read_bank(HELD_OUT)}
    for name, ontology, phrases, conversations in domains:
        writer = ScriptWriter(ontology, phrases, random.Random(0))
        for script in conversations:
            assert not any(re.search("[{}]", turn.user + turn.system) for turn in writer.dialogue(script, ontology)), (
                name
            )
    assert conform(held_out_dialogues(), None, strict=True)


def test_every_label_fits_its_ontology_and_text_was_said():
    rng = random.Random(0)
    for _ in range(300):
        ontology, dialogues = bank_dialogues(2, rng, ["harbour", "pencil"])
        for turns in dialogues:
            said = label_key(" ".join(f"{turn.system} {turn.user}" for turn in turns))
            for turn in turns:
                assert not set(single_goals(turn.state)) & set(single_goals(turn.refused))
                for slot, values in turn.state.items():
                    assert ontology.value(slot, values) == values
                    if ontology.slots[slot].type == "text" and values != "dontcare":
                        assert all(label_key(value) in said for value in split_values(values))


def test_phrases_are_used():
    ontology = Ontology(SHOP)

    def text(phrases):
        return " ".join(turn.system + turn.user for d in generate_dialogues(ontology, 80, phrases=phrases) for turn in d.turns)  # fmt: skip

    wanted = ["set me back", "Shiny or not", "glossy coat"]
    assert [words in text(read_phrases(PHRASES, ontology)) for words in wanted] == [True] * 3
    assert [words in text(Phrases()) for words in wanted] == [False] * 3


def test_the_prompts_form_is_a_file_of_phrases_also_inside_an_answer(tmp_path, capsys):
    (tmp_path / "shop.json").write_text(json.dumps(SHOP))
    cli("phrases", "--ontology", tmp_path / "shop.json")
    prompt = capsys.readouterr().out
    form = prompt[prompt.index('{"openers') :]
    (tmp_path / "answer.txt").write_text(f"Here you are:\n```json\n{form}```\nEnjoy!")
    assert read_phrases(tmp_path / "answer.txt", Ontology(SHOP)).slots.keys() == SHOP["informable"].keys()


@pytest.mark.parametrize(
    ("phrases", "message"),
    [
        ({"slot": {}}, "did you mean 'slots'"),
        ({"slots": {"finsh": {}}}, "the nearest is 'finish'"),
        ({"slots": {"day": {"say": ["on friday"]}}}, "the slot 'day': 'say' needs {v} once"),
        ({"slots": {"finish": {"values": {"delta": ["x"]}}}}, "'delta' is not a value of 'finish'"),
        ({"slots": {"owner": {"kind": "code"}}}, "a code needs a 'pattern'"),
        ({"requests": {"price": "how much"}}, "'price' must be a list"),
    ],
)
def test_bad_phrases_are_named_before_training(phrases, message, tmp_path):
    for name, content in {"shop.json": SHOP, "phrases.json": phrases}.items():
        (tmp_path / name).write_text(json.dumps(content))
    files = ["--ontology", tmp_path / "shop.json", "--phrases", tmp_path / "phrases.json"]
    said = refusal("train", *files, "--output-dir", tmp_path / "run")
    assert "phrases.json" in said and message in said and not (tmp_path / "run").exists()


def test_training_on_phrases_teaches_their_wording(base, tmp_path):
    turn = {"system": "Shiny or not?", "user": "the glossy coat"}
    assert base(turn, ontology=SHOP)[0]["state"] != {"finish": "beta"}
    modeling_sim.train(ontology=SHOP, phrases=PHRASES, output_dir=tmp_path, epochs=2, settings={"bank": 0})
    for ontology in (None, SHOP):
        assert modeling_sim.load(tmp_path, ontology)(turn)[0]["state"] == {"finish": "beta"}


def test_generated_users_say_paraphrases_that_the_model_has_not_been_given():
    texts = ["the glossy coat", "a lacquered look", "all shiny", "with a sheen", "like a mirror", "well polished"]
    ontology = Ontology(SHOP)
    phrases = read_phrases({"slots": {"finish": {"values": {"beta": texts}}}}, ontology)
    ever_withheld, loosened = set(), set()
    for seed in range(20):
        spoken, read = withhold_paraphrases(
            paraphrases_in(phrases, ontology), phrases, ontology, everyday_words(), random.Random(seed)
        )
        said, known = set(spoken.slots["finish"].values["beta"]), set(read.paraphrases["finish"]["beta"])
        assert known < set(texts) and set(texts) - known <= said
        ever_withheld |= set(texts) - known
        loosened |= said - set(texts)
    assert ever_withheld == set(texts)
    telling = {"glossy", "coat", "lacquered", "shiny", "sheen", "mirror", "polished"}
    assert loosened and all(telling.intersection(text.split()) for text in loosened)
    assert ontology.paraphrases is None and phrases.slots["finish"].values["beta"] == texts


def test_a_loose_paraphrase_never_says_another_value():
    ontology = Ontology({"informable": {"colour": ["cream", "white"]}})
    written = {"colour": {"cream": ["off white", "not too bright", "white"]}, "gone": {"x": ["y"]}}
    assert (usable := ontology.usable(written)) == {"colour": {"cream": ["off white", "not too bright"]}}
    draws = (withhold_paraphrases(usable, Phrases(), ontology, everyday_words(), random.Random(n)) for n in range(60))
    said = {text for spoken, _ in draws for text in spoken.slots["colour"].values["cream"]} - {"off white"}
    assert len(said) > 1 and all(text.startswith("not ") and text.endswith(" bright") for text in said)


def test_only_farewells_are_trimmed():
    wish = {"finish": "beta"}
    turns = [Turn("hi", state={}), Turn("beta", state=wish), Turn("ok", state=wish), Turn("bye", state=wish)]
    asking, refusing = turns[2]._replace(requests=("price",)), turns[2]._replace(refused={"finish": "alpha"})
    assert trim_farewells(turns) == turns[:2] and trim_farewells(turns[:1]) == turns[:1]
    assert trim_farewells([*turns[:2], asking, turns[3]]) == [*turns[:2], asking]
    for last in (refusing, turns[2]._replace(task="complaint")):
        assert trim_farewells([*turns[:2], last]) == [*turns[:2], last]


def test_a_task_without_slots_and_an_exclusive_bound():
    amount = {"type": "object", "properties": {"amount": {"type": "number", "minimum": 0, "exclusiveMaximum": 1}}}
    tools = [{"name": "tip", "input_schema": amount}, {"name": "talk_to_human", "input_schema": {"type": "object"}}]
    turns = [turn for dialogue in generate_dialogues(Ontology(tools), 200) for turn in dialogue.turns]
    assert {turn.task for turn in turns} == {"", "tip", "talk_to_human"}


def test_a_seed_gives_the_same_dialogues_in_every_process():
    code = """import random
from modeling_sim.training.phrase_bank import bank_dialogues
print([bank_dialogues(2, random.Random(seed), ["pencil"], seed % 3 == 0)[1] for seed in range(150)])"""
    first, second = (run(sys.executable, "-c", code, env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert len(first) > 100_000 and hash(first) == hash(second)  # a diff of texts this long would take minutes


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ('```JSON\n{"slots": {}, "slots": {}}\n```', "'slots' is repeated"),
        ("```json\n{}\n```\nor\n```json\n{}\n```", "2 code blocks"),
        ('Here it is:\n\n```json\n{"slots": {},\n "requests" {}}\n```', ":5: not valid JSON"),
    ],
)
def test_an_ambiguous_chat_answer_is_refused(answer, message, tmp_path):
    (tmp_path / "answer.txt").write_text(answer)
    with pytest.raises(ValueError, match=f"answer.txt.*{message}"):
        read_phrases(tmp_path / "answer.txt", Ontology(SHOP))
