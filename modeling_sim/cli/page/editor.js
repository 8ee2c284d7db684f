// The ontology's editor: a text box with line numbers, which can point at an error.

import { element, find } from "./dom.js";

const box = find("#editor");
const numbers = find("#line-numbers");
box.addEventListener("scroll", () => (numbers.scrollTop = box.scrollTop));

export function drawEditor(text, isApplied) {
  if (box.value !== text) box.value = text;
  find("#unapplied").hidden = isApplied;
  find("#ontology-error").replaceChildren();
  find("#ontology-notice").replaceChildren();
  box.ariaInvalid = "false";
  drawNumbers();
}

export function showOntologyError({ message, place }) {
  find("#ontology-notice").replaceChildren();
  find("#ontology-error").replaceChildren(`Not applied: ${message}`);
  box.ariaInvalid = "true";
  if (!place) return;
  find("#ontology-error").append(element("code", {}, place.before, element("mark", {}, "▸"), place.after));
  const lines = box.value.split("\n");
  // The server counts characters, where a text box counts some, such as emoji, twice.
  const start = [...(lines[place.line - 1] ?? "")].slice(0, place.column - 1).join("");
  const position = [...lines.slice(0, place.line - 1), start].join("\n").length;
  box.setSelectionRange(position, position);
  box.focus();
  drawNumbers(place.line);
}

function drawNumbers(faultyLine) {
  const all = box.value.split("\n").map((_, index) => `${index + 1}\n`);
  if (faultyLine) {
    const marked = element("mark", {}, `${faultyLine}\n`);
    numbers.replaceChildren(all.slice(0, faultyLine - 1).join(""), marked, all.slice(faultyLine).join(""));
  } else {
    numbers.textContent = all.join("");
  }
  numbers.scrollTop = box.scrollTop;
}
