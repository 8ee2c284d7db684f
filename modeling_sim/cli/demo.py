"""`sim-dst demo`: a Gradio page, on loopback only and without analytics."""

import json
import os
from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

from convert.json_files import parse_json

from ..ontology import Ontology
from ..training.labels import changes
from ..training.report import page_template
from .loading import load_pipeline


@dataclass
class Visit:
    """One visitor's conversation."""

    session: Any
    ontology: Ontology | None = None
    turns: list[dict[str, Any]] = field(default_factory=list)

    def say(self, user: str, system: str) -> None:
        before = self.session.state
        result = self.session.update(user, system, evidence=True)
        changed = changes(before, result["state"])
        self.turns.append({**result, "user": user, "system": system, "changed": changed, "pieces": _mark(user, result)})

    def render(self) -> tuple[str, str]:
        macros: Any = page_template("modeling_sim.cli", "demo.html").module
        return str(macros.conversation(self.turns)), str(macros.state(self.session.ontology.informable, self.turns))


def run(args: Namespace) -> None:
    build_page(load_pipeline(args)).launch(**launch_options(), server_port=args.port)


def launch_options() -> dict[str, Any]:
    gradio = _import_gradio()
    macros: Any = page_template("modeling_sim.cli", "demo.html").module
    theme = gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    return {"server_name": "127.0.0.1", "share": False, "theme": theme, "css": str(macros.css()), "footer_links": []}


def build_page(pipeline: Any) -> Any:
    gradio = _import_gradio()

    def start(ontology: Ontology | None = None) -> Visit:
        return Visit(pipeline.session(ontology), ontology)

    def send(visit: Visit | None, user: str, system: str) -> tuple[Any, ...]:
        visit = visit or start()
        try:
            visit.say(user, system)
        except ValueError as error:
            return visit, *visit.render(), str(error), user, system
        return visit, *visit.render(), "", "", ""

    def reset(visit: Visit | None) -> tuple[Any, ...]:
        visit = start(visit.ontology if visit else None)
        return visit, *visit.render(), ""

    def apply(visit: Visit | None, text: str) -> tuple[Any, ...]:
        visit = visit or start()
        try:
            edited = start(Ontology(parse_json(text)))
        except ValueError as error:
            return visit, *visit.render(), f"The ontology was not changed: {error}"
        for turn in visit.turns:
            edited.say(turn["user"], turn["system"])
        return edited, *edited.render(), "Ontology applied; the conversation was read again."

    with gradio.Blocks(title="sim-dst", analytics_enabled=False) as page:
        visit, first = gradio.State(), start().render()
        gradio.HTML("<h1>sim-dst</h1><p>Say what you want. Highlighted words are the evidence for each change.</p>")
        with gradio.Row():
            with gradio.Column(scale=3):
                conversation = gradio.HTML(first[0], elem_id="conversation")
                system = gradio.Textbox(label="System says (optional)", max_lines=1)
                user = gradio.Textbox(label="User says", max_lines=1, autofocus=True)
                with gradio.Row():
                    send_button, reset_button = gradio.Button("Send", variant="primary"), gradio.Button("Start again")
            with gradio.Column(scale=2):
                state = gradio.HTML(first[1], elem_id="state")
                ontology = gradio.Textbox(
                    _as_text(pipeline.processor.ontology), label="Ontology", lines=9, max_lines=9, autoscroll=False
                )
                apply_button = gradio.Button("Apply ontology")
                status = gradio.Textbox(label="Status", interactive=False)
        shown = [visit, conversation, state, status]
        gradio.on([user.submit, send_button.click], send, [visit, user, system], [*shown, user, system])
        reset_button.click(reset, visit, shown)
        apply_button.click(apply, [visit, ontology], shown)
    return page


def _import_gradio() -> Any:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    try:
        import gradio
    except ImportError:
        raise ImportError('the page needs Gradio: pip install gradio, or in a clone pip install ".[demo]"') from None
    return gradio


def _as_text(ontology: Ontology) -> str:
    """JSON with a line per slot."""
    sections = []
    for key, section in ontology.to_dict().items():
        text = json.dumps(section, ensure_ascii=False)
        if isinstance(section, dict):
            entries = (json.dumps({slot: entry}, ensure_ascii=False)[1:-1] for slot, entry in section.items())
            text = "{\n  " + ",\n  ".join(entries) + "}"
        sections.append(f'"{key}": {text}')
    return "{" + ",\n".join(sections) + "}"


def _mark(text: str, result: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """The text in pieces, each with the slots that it is evidence for."""
    slots: dict[tuple[int, int], list[str]] = {}
    for slot, words in result["evidence"].items():
        for word in words:
            slots.setdefault((word["start"], word["end"]), []).append(slot)
    pieces: list[tuple[str, list[str]]] = []
    position = 0
    for (start, end), names in sorted(slots.items()):
        pieces += [(text[position:start], []), (text[start:end], names)]
        position = end
    return [*pieces, (text[position:], [])]
