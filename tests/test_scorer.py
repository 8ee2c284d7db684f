"""The network against the equations of docs/model.md, read one slot, one link and one candidate at a time."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from test_layers import plain_lstm

from convert.demo import ONTOLOGY as DEMO
from modeling_sim import Ontology, SimConfig, SimModel, SimProcessor
from modeling_sim.belief import update_belief
from modeling_sim.candidates import BELIEF, TRACES
from modeling_sim.dialogue import read_dialogue
from modeling_sim.inputs import (
    CandidateInputs,
    Situation,
    TurnInputs,
    collate_candidates,
    ontology_arrays,
)
from modeling_sim.layers import GAIN, activate
from modeling_sim.mentions import ENDS, STARTS, USER, WITHIN, Passage, propose_spans
from modeling_sim.training.objective import CandidateObjective, Example
from modeling_sim.turn_arrays import collate_turns

CITIES = ["london", "leeds"]
ONTOLOGY = {
    "tasks": {"train": "book a train", "hotel": "book a room"},
    "informable": {
        "from": {"values": CITIES, "open": True, "task": "train"},
        "to": {"values": CITIES, "task": "train"},
        "city": {"values": CITIES, "task": "hotel"},
        "name": {"type": "text"},
        "nights": {"type": "integer", "max": 5, "task": "hotel"},
        "extras": {"values": ["wifi", "parking"], "multiple": True, "task": "hotel"},
    },
    "requestable": ["price"],
}
TURNS = [
    {
        "system": "To Leeds, Ada?",
        "asr": [{"text": "from york to london", "score": 0.6}, {"text": "leeds", "score": 0.3}],
    },
    {"user": "yes, 2 or 9 nights with wifi", "system_acts": [{"act": "confirm", "slot": "to", "value": "leeds"}]},
]


@pytest.fixture
def model(base):
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "input_size": 8, "head_size": 8, "candidate_size": 6, "topic_size": 4}
    config = SimConfig(scorer="candidates", vector_size=160, dropout=0.0, word_dropout=0.0, query_dropout=0.0, **sizes)
    model = SimModel(config, SimProcessor(config, base.processor.lexicon, Ontology(DEMO)))
    model.scorer.update.score.bias.data.zero_()  # so that beliefs move
    return model.train()


def alone(turn):
    """The turn with its arrays, from a batch of its own."""
    (words, _, relations, peaks), paraphrases = collate_turns([turn])
    arrays = {"words": words[0], "relations": relations[0], "peaks": peaks[0], "paraphrases": paraphrases[0]}
    return SimpleNamespace(**turn._asdict() | arrays)


def literal_reading(scorer, query, turn, states, row):
    wanted, bias, gate = query.chunk(3)
    keys, values = scorer.keys_and_values(states).chunk(2, 1)
    relations, contexts, likeness = torch.tensor(turn.relations[:, row]), [], []
    for head, columns in enumerate(torch.arange(len(wanted)).chunk(4)):
        seen = [(at, p.weight) for p in turn.passages if (p.side == USER) == (head < 2) for at in range(p.first, p.end)]  # fmt: skip
        at, weights = [position for position, _ in seen], torch.tensor([weight for _, weight in seen])
        steering = relations[at] @ (GAIN * scorer.relation_bias[:, head])
        attention = (keys[at][:, columns] @ wanted[columns] / 2 + steering + weights.log()).softmax(0)
        contexts.append(attention @ values[at][:, columns])
        likeness.append(attention @ steering)
    added, gated = scorer.context(torch.cat(contexts)).chunk(2)
    return activate(added + gated * gate + bias + scorer.likeness(torch.cat([torch.stack(likeness), GAIN * torch.tensor(turn.peaks[row])])))  # fmt: skip


def literal_contest(scorer, readings):
    logits = torch.stack([GAIN * scorer.contests(reading) for reading in readings])
    shares = torch.cat([logits, torch.zeros_like(logits[:1])]).softmax(0)
    return [reading + activate(scorer.reading(torch.cat([reading, GAIN * share]))) for reading, share in zip(readings, shares, strict=False)]  # fmt: skip


def literal_link(scorer, turn, states, reading, mention, slot):
    first, last, passage = mention.start, mention.end - 1, mention.passage
    window = [*range(first - 4, first + 1), *range(last, last + 4)]
    around = [turn.relations[at, slot] if passage.first <= at < passage.end else np.zeros(8) for at in window]
    described = [np.eye(3)[passage.side], np.eye(7)[mention.kind], [mention.strength, passage.weight, 1 / (last + 1 - first)]]  # fmt: skip
    features = torch.tensor(np.concatenate(around + described), dtype=torch.float32)
    words, words_gate = scorer.mention(torch.cat([states[first], states[last]])).chunk(2)
    asked, asked_gate = scorer.link_slot(reading).chunk(2)
    return scorer.link_outputs(activate(words + asked + words_gate * asked_gate + scorer.link_features(2 * features)))


def literal_step(network, ontology, situation):
    """The traces of each candidate after the turn."""
    (turn, mentions, candidates, memory, _), scorer, update = situation, network.scorer, network.update
    turn, queries, every = alone(turn), turn.featurizer.queries, [*candidates.standing, *memory.mentioned]
    tasks, traces, topics = [q.task for q in queries.all], torch.tensor(memory.traces), torch.tensor(memory.topics)
    states = torch.zeros(len(turn.words), 2 * network.encoder.lstm.hidden_size)
    for passage in turn.passages:
        words = torch.tensor(turn.words[passage.first : passage.end])
        states[passage.first : passage.end] = plain_lstm(network.encoder.lstm, network.encoder.projection(words))
    encoded = scorer.query_encoder(torch.tensor(np.concatenate([4 * queries.vectors, queries.kinds], 1)))
    readings = [literal_reading(scorer, query, turn, states, row) for row, query in enumerate(encoded)]
    readings = literal_contest(scorer, readings)

    links = [(m, c, literal_link(scorer, turn, states, readings[c.slot], m, c.slot)) for m in mentions for c in m.candidates]  # fmt: skip
    evidence, heard = [], []
    for number, candidate in enumerate(every):
        own, signals, masses = torch.zeros(6), torch.zeros(4), np.zeros(20)
        for mention, _, output in (link for link in links if link[1] == candidate):
            task, side, weight = tasks[candidate.slot], mention.passage.side, mention.passage.weight
            rivals = [
                o for m, c, o in links if m[1:3] == mention[1:3] and (task is None or tasks[c.slot] in (task, None))
            ]
            role = (GAIN * output[0]).exp() / (1 + sum((GAIN * rival[0]).exp() for rival in rivals))
            own = own + role * weight * output[1:]
            signals[int(side != USER)] += role * weight
            signals[2 + (side != USER)] += weight
            masses[min(7 * side + mention.kind, 14)] += mention.strength * weight
        masses = np.minimum(masses, 1)
        masses[15:17] = [math.log1p(200 * mass) / 5 for mass in masses[:2]]
        masses[17:] = turn.paraphrases[number] if candidate in candidates.standing else 0
        evidence.append(own + scorer.masses(GAIN * torch.tensor(masses, dtype=torch.float32)))
        heard.append(signals.clamp(max=2))
    values = ontology.values[candidates.columns(memory.mentioned)[:, 2]]

    of_slot = [[n for n, candidate in enumerate(every) if candidate.slot == row] for row in range(len(queries))]
    inputs, new_topics = [], []
    for row, own in enumerate(of_slot):
        parts = (
            torch.cat([evidence[n], traces[n, BELIEF] * torch.cat([evidence[n] + values[n], traces[n]])]) for n in own
        )
        summary = sum(parts, torch.zeros(12 + TRACES))
        inputs.append(readings[row] + update.summary(torch.cat([summary, GAIN * topics[row, -1:]])))
        new_topics.append(update.topic(inputs[row], topics[row, :-1]))
    logits = [GAIN * update.task(topic) for topic in new_topics[queries.first_task :]]
    active = [0.0] * queries.first_task + torch.cat([*logits, torch.zeros(1)]).softmax(0).tolist()[:-1]
    known = [torch.cat([t, GAIN * torch.tensor([a, topics[row, -1]])]) for row, (t, a) in enumerate(zip(new_topics, active, strict=True))]  # fmt: skip
    outputs = []
    for row, task in enumerate(tasks):
        of_task = known[queries.task_rows[row]] if task else torch.zeros(6)
        outputs.append(
            update.slot_outputs(activate(inputs[row] + update.context(torch.cat([known[row], of_task])))).split(6)
        )

    given = [heard[n][:2].clamp(max=1) * (GAIN * outputs[c.slot][3]).sigmoid() for n, c in enumerate(every)]
    after = traces.clone()
    for n, (slot, _) in enumerate(every):
        after[n, 1:3] = given[n] + traces[n, 1:3] * (1 - sum(given[other] for other in of_slot[slot]).clamp(max=1))
        after[n, 3] = max(0.95 * traces[n, 3], *heard[n][:2].clamp(max=1))
        after[n, 4:6] = torch.maximum(0.7 * traces[n, 4:6], heard[n][2:].clamp(max=1))
    claims, rivalries, refusals = [], [], []
    for n, (slot, key) in enumerate(every):
        holding = {
            m: traces[m, BELIEF] + after[m, 2] / 2 for m, other in enumerate(every) if other.key == key and m != n
        }
        holders = sum(share * outputs[every[m].slot][2] for m, share in holding.items()) / max(1, sum(holding.values()))
        features = update.features(GAIN * torch.cat([after[n], after[n] / (after[n] + 0.05), heard[n]]))
        bias, gate = outputs[slot][:2]
        hidden = activate(evidence[n] + bias + features + values[n] + gate * (values[n] + holders + features))
        wanted, refused, rivalry = GAIN * update.score(hidden + activate(update.hidden(hidden)))
        task = queries.task_rows[slot]
        activity = 0.9 * active[task] + 0.1 * topics[task, -1] if tasks[slot] else 1
        claims.append((wanted + GAIN * (gate * values[n]).mean()).exp() * (activity + 0.01) ** update.task_weight)
        rivalries.append(rivalry.sigmoid())
        refusals.append(refused.sigmoid())
    odds = []
    for n, (_, key) in enumerate(every):
        rivals = sum(
            claims[m] * (1 - traces[m, BELIEF]) for m, other in enumerate(every) if other.key == key and m != n
        )
        odds.append(claims[n] / (1 + rivals) ** rivalries[n] * (1 - refusals[n]))
    adds = [queries.all[slot].name == "extras" and key not in ("", "dontcare") for slot, key in every]
    for n, (slot, _) in enumerate(every):
        total = 1 + sum(odds[other] for other in of_slot[slot] if other == n or not (adds[n] and adds[other]))
        after[n, BELIEF] = (traces[n, BELIEF] / total + odds[n] / total) * (1 - refusals[n])
        after[n, 6] = max(traces[n, 6] * (1 - odds[n] / total), refusals[n])
    return after


@torch.no_grad()
def test_the_batch_equals_the_equations(model):
    processor, network, rng = model.processor.with_ontology(ONTOLOGY), model.scorer, np.random.default_rng(0)
    candidates, situations = processor.candidates, []
    for turn in processor.featurizer.read(read_dialogue(TURNS)):
        spans = {
            (start, start + 1): 0.5 for passage in turn.passages[:3] for start in range(passage.first, passage.end, 2)
        }
        mentions = processor.featurizer.with_proposals(turn, spans, ())
        memory = candidates.with_mentions(candidates.start, mentions)
        traces, topics = (rng.random(array.shape, np.float32) / 2 for array in (memory.traces, memory.topics))
        situations.append(Situation(turn, mentions, candidates, memory._replace(traces=traces, topics=topics)))
    turns = collate_turns([situation.turn for situation in situations])
    ontology = network.scorer.encode_ontology(*map(torch.tensor, ontology_arrays(candidates).values()))
    fast = network.step(
        ontology,
        TurnInputs(*map(torch.tensor, turns.inputs)),
        CandidateInputs(*map(torch.tensor, collate_candidates(situations, turns))),
        network.encoder(torch.tensor(turns.inputs.words))[0],
        torch.tensor(np.concatenate([situation.memory.traces for situation in situations])),
        torch.tensor(np.array([situation.memory.topics for situation in situations])),
    )
    literal = torch.cat([literal_step(network, ontology, situation) for situation in situations])
    assert situations[0].memory.mentioned and fast.odds.std() > 0.1
    torch.testing.assert_close(fast.traces, literal, atol=1e-4, rtol=1e-3)


def test_a_dialogues_loss_does_not_depend_on_its_batch(model, dialogues):
    labelled = [turn._replace(state={"to": "leeds"}, task="train") for turn in read_dialogue(TURNS)]
    examples = [Example(model.processor.with_ontology(ONTOLOGY), labelled)]
    examples += [Example(model.processor, [t._replace(state={}) for t in read_dialogue(d)]) for d in dialogues[:2]]
    objective = CandidateObjective(model)
    apart = sum(objective([example]) * len(example.turns) for example in examples)
    torch.testing.assert_close(objective(examples) * sum(len(e.turns) for e in examples), apart, rtol=1e-4, atol=0)


def test_the_belief_update_by_hand():
    # One slot with unset, thai and greek; another with unset and north.
    slots, queries = torch.tensor([0, 0, 0, 1, 1]), torch.zeros(2)

    def update(belief, odds, refusal=(0.0,) * 5, adds=(0.0,) * 5):
        columns = (torch.tensor(column)[:, None] for column in (belief, odds, refusal, adds))
        return update_belief(*columns, slots, queries)[0][:, 0].tolist()

    first = update([1.0, 0, 0, 1, 0], [0.0, 3, 0, 0, 0])
    assert first == [0.25, 0.75, 0, 1, 0]
    assert update(first, [0.0, 0, 1, 0, 7]) == [0.125, 0.375, 0.5, 0.125, 0.875]
    assert update(first, [3.0, 0, 0, 0, 0]) == [0.8125, 0.1875, 0, 1, 0]  # clearing is a candidate like any other
    assert update(first, [0.0] * 5, refusal=[0, 0.5, 0, 0, 0]) == [0.25, 0.375, 0, 1, 0]
    # If the first slot holds several values, greek leaves thai as it was, and clearing takes from both.
    both = update(first, [0.0, 0, 1, 0, 0], adds=[0.0, 1, 1, 0, 0])
    assert both == [0.125, 0.75, 0.5, 1, 0]
    assert update(both, [3.0, 0, 0, 0, 0], adds=[0.0, 1, 1, 0, 0]) == [0.78125, 0.1875, 0.125, 1, 0]


def test_spans_by_hand():
    tags = np.zeros((7, 3))
    tags[[1, 5], STARTS], tags[[1, 2, 3, 5], WITHIN], tags[[2, 3, 5], ENDS] = 0.9, 0.8, [0.3, 0.7, 0.01]
    passage = Passage("", USER, 1.0, 1, [(0, 0)] * 5, [])
    assert propose_spans([passage], tags) == {(1, 3): 0.3, (1, 4): 0.7}
