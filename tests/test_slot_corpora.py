import io
import json
import tarfile

import pytest

from convert.slot_corpora import CREDITS, read_slot_corpora


def write_archive(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def snips(*examples):
    return {
        "PlayMusic": [{"data": [dict(zip(("text", "entity"), part, strict=False)) for part in e]} for e in examples]
    }


def nlupp(text, **slots):
    return {"text": text, "slots": {name: {"text": words, "value": value} for name, (words, value) in slots.items()}}


def multidogo(*rows):
    return "\n".join("\t".join(row) for row in [("utterance", "slot-labels", "intent"), *rows])


@pytest.fixture
def folder(tmp_path):
    beatles = [("play  ",), ("the Beatles", "artist"), (" ",), ("hits", "sort")]
    two_artists = [("Abba", "artist"), (" or ",), ("Queen", "artist")]
    files = {"x/train_PlayMusic_full.json": snips(beatles, beatles, two_artists, [("play ",), ("The Wall", "album")])}
    write_archive(tmp_path / "snips.tar.gz", {**files, "x/validate_PlayMusic.json": snips([("Adele", "artist")])})
    stay = nlupp(
        "two adults tomorrow at 6 30 pm",
        adults=("two", 2),
        date_from=("tomorrow", {"day": 16, "month": 3, "year": 2022}),
        time=("6 30 pm", {"hour": 18, "minute": 30}),
    )
    folds = {
        "data/hotels/fold2.json": [stay, nlupp("my wife and I", adults=("my wife and I", 2))],
        "data/banking/fold10.json": [nlupp("send $5", amount_of_money=("$5", {"amount": 5.0, "currency": "USD"}))],
        "data/hotels/fold1.json": [nlupp("3 rooms", rooms=("3", 3))],
    }
    write_archive(tmp_path / "nlupp.tar.gz", folds)
    train = multidogo(
        ("my name is ann lee", "O O O name name", "contentonly"),
        ("mail ann 45 gmailcom", "O email_address email_address email_address", "contentonly"),
        ("my ssn is 1234", "O O O ssn", "contentonly"),
        ("5678", "ssn", "contentonly"),
        ("it is 5678", "O O ssn", "contentonly"),
        ("claim abd 12 345", "O claimid claimid O", "contentonly"),
        ("hello", "O", "openinggreeting"),
        ("thanks", "O", "thankyou"),
    )
    place = "data/splits_annotated_at_turn_level/insurance"
    held_out = multidogo(("name bob", "O name", "contentonly"))
    write_archive(tmp_path / "multidogo.tar.gz", {f"{place}/train.tsv": train, f"{place}/test.tsv": held_out})
    return tmp_path


def test_only_clean_training_turns_are_kept(folder):
    corpora = read_slot_corpora(folder)
    assert corpora.keys() == CREDITS.keys()
    states = {name: {r["turns"][0]["user"]: r["turns"][0]["state"] for r in own} for name, own in corpora.items()}
    assert states == {
        "snips": {"play the Beatles hits": {"artist": "Beatles"}, "play The Wall": {"album": "The Wall"}},
        "nlupp": {
            "send $5": {"amount": 5},
            "two adults tomorrow at 6 30 pm": {"adults": 2, "start date": "2022-03-16", "time": "18:30"},
        },
        "multidogo": {
            "mail ann45@gmail.com": {"email": "ann45@gmail.com"},
            "my name is ann lee": {"name": "ann lee"},
            "my ssn is 1234": {"social security number": "1234"},
            "hello": {},
        },
    }
    assert len(corpora["snips"]) == 2


def test_typed_slots_have_canonical_spans_and_a_clock(folder):
    payment, stay = read_slot_corpora(folder)["nlupp"]
    assert payment["turns"][0]["spans"] == [{"speaker": "user", "slot": "amount", "text": "5"}]
    assert [span["text"] for span in stay["turns"][0]["spans"]] == ["2", "2022-03-16", "18:30"]
    assert stay["now"] == "2022-03-15T09:00:00"
    assert json.loads(stay["ontology"])["informable"]["start date"]["type"] == "date"


def test_a_missing_or_foreign_archive_is_named(folder):
    write_archive(folder / "nlupp.tar.gz", {"README": "nothing"})
    with pytest.raises(ValueError, match=r"nlupp\.tar\.gz: holds no training turns"):
        read_slot_corpora(folder)
    (folder / "snips.tar.gz").unlink()
    with pytest.raises(ValueError, match=r"snips\.tar\.gz: no such file"):
        read_slot_corpora(folder)
