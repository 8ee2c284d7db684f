"""The fast path against the equations of docs/model.md, read one turn and one pair at a time."""

import pytest
import torch
from test_layers import plain_lstm
from torch.nn import functional as F

from modeling_sim import SimConfig, SimModel, SimProcessor

ONTOLOGY = {"informable": {"food": ["thai", "north american"], "price": ["cheap"]}, "requestable": ["phone", "food"]}
PAIRS = [
    *(f"inform food {value}" for value in ("none", "don't care", "thai", "north american")),
    *(f"inform price {value}" for value in ("none", "don't care", "cheap")),
    *("request phone", "request food"),
]
TURNS = [
    {"user": "Cheaper Thai food in the north, and the phone"},
    {
        "user": "yes",
        "system_acts": [{"act": "confirm", "slot": "food", "value": "thai"}, {"act": "request", "slot": "price"}],
    },
    {"user": "I don't care", "system_acts": [{"act": "request", "slot": "price"}]},
]


def literal_logit(scorer, processor, turn, pair):
    config, tagger = scorer.config, processor.tagger

    def glove(words):
        return torch.from_numpy(processor.lexicon.stack(processor.lexicon.look_up(word)[0] for word in words))

    def encode(encoder, inputs):
        states = plain_lstm(encoder.lstm, inputs)
        return states, encoder.attention(states)[:, 0].softmax(0) @ states

    def characters(word):
        embedded = scorer.char_cnn.embedding(torch.tensor([byte + 1 for byte in word.encode()]))
        return scorer.char_cnn.filters(embedded.T).relu().amax(1)

    [tokens], [pair_words] = tagger.tag([turn["user"]]), tagger.split([pair])
    parts = [glove([token.text.lower() for token in tokens])]
    if config.char_cnn:
        parts.append(torch.stack([characters(token.text.lower()) for token in tokens]))
    if config.tag_features:
        parts.append(scorer.pos(torch.tensor([token.pos for token in tokens])))
        parts.append(scorer.entity(torch.tensor([token.entity for token in tokens])))
    if config.match_features:
        parts.append(torch.tensor([[t.text.lower() in pair_words, t.lemma in pair_words] for t in tokens]).float())
    r_u, s_u = encode(scorer.utterance_encoder, torch.cat(parts, 1))
    s_o = encode(scorer.pair_encoder, glove(pair_words))[1]
    acts = [encode(scorer.act_encoder, glove(" ".join(act.values()).split()))[1] for act in turn.get("system_acts", [])]
    s_a = torch.stack([scorer.sentinel[0], *acts])
    y1 = scorer.content((r_u @ s_o).softmax(0) @ r_u)[0]
    y2 = ((s_a @ s_u).softmax(0) @ s_a) @ s_o
    return y1 + scorer.beta * y2


@pytest.mark.parametrize("without", [None, "char_cnn", "tag_features", "match_features"])
def test_fast_path_equals_the_equations(paper_checkpoint, without):
    torch.manual_seed(0)
    saved = SimProcessor.from_pretrained(paper_checkpoint).with_ontology(ONTOLOGY)
    config = SimConfig(
        vector_size=16, hidden_size=8, dropout=0.0, word_dropout=0.0, **({without: False} if without else {})
    )
    processor = SimProcessor(config, saved.lexicon, saved.ontology, saved.tagger)
    model = SimModel(config).train()
    labels = (torch.rand(len(TURNS), len(PAIRS)) < 0.3).float()

    inputs = processor(TURNS)
    fast = model(**inputs, labels=labels)
    literal = torch.stack([torch.stack([literal_logit(model.scorer, processor, t, p) for p in PAIRS]) for t in TURNS])
    loss = F.binary_cross_entropy_with_logits(literal, labels, reduction="sum") / len(TURNS)
    assert len(inputs["patterns"]) < len(TURNS) * len(PAIRS) / 2
    torch.testing.assert_close(fast.logits, literal)
    torch.testing.assert_close(fast.loss, loss)
    parameters = list(model.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(fast.loss, parameters), torch.autograd.grad(loss, parameters), atol=1e-5, rtol=1e-3
    )


@pytest.mark.parametrize(("values_only", "matched"), [(False, ["Thai", "food"]), (True, ["Thai"])])
def test_the_words_that_match_a_value(paper_checkpoint, values_only, matched):
    saved = SimProcessor.from_pretrained(paper_checkpoint).with_ontology(ONTOLOGY)
    config = SimConfig(vector_size=16, match_values_only=values_only)
    inputs = SimProcessor(config, saved.lexicon, saved.ontology, saved.tagger)(TURNS[:1])

    def words(pair):
        bits = inputs["patterns"][inputs["pair_readings"][0, PAIRS.index(pair)], :, 0]
        return [word for word, bit in zip(TURNS[0]["user"].split(), bits, strict=False) if bit]

    assert words("inform food thai") == matched and words("request food") == ["food"]


def test_the_tagger_survives_saving(paper_checkpoint):
    [[cheaper, thai]] = SimProcessor.from_pretrained(paper_checkpoint).tagger.tag(["Cheaper  Thai"])
    assert (cheaper.lemma, cheaper.pos, thai.entity, thai.start) == ("cheap", 1, 1, 9)


def test_the_papers_size():
    assert 1.3e6 < SimModel(SimConfig()).num_parameters(only_trainable=True) < 1.6e6


def test_a_long_stretch_reaches_spacy_in_pieces_and_keeps_its_positions(paper_checkpoint):
    tagger, text, lengths = SimProcessor.from_pretrained(paper_checkpoint).tagger, f"so {'!' * 500} thai", []
    tokenize = tagger._nlp.tokenizer
    tagger._nlp.tokenizer = lambda text: lengths.extend(map(len, text.split())) or tokenize(text)
    [tokens] = tagger.tag([text])
    assert max(lengths) <= 100 and "".join(token.text for token in tokens) == text.replace(" ", "")
    assert all(text[token.start :].startswith(token.text) for token in tokens)
