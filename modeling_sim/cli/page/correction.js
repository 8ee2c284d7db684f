// The form for correcting one turn.

import { element, find } from "./dom.js";

const SEPARATOR = ";";
const dialog = find("#correction");
find("#cancel").onclick = () => dialog.close();

// Each kind of control is a node, and a function that reads text or a list of texts from it.

function choice(options, value) {
  const node = element("select", {}, element("option", { value: "" }, "not set"));
  node.append(...options.map((option) => element("option", { value: option }, option)));
  node.value = String(value ?? "");
  return { node, read: () => node.value };
}

function checkboxes(options, values) {
  const ticked = [values ?? []].flat().map(String);
  const boxes = options.map((value) => element("input", { type: "checkbox", value, checked: ticked.includes(value) }));
  const node = element("div", { role: "group" }, ...boxes.map((box) => element("label", {}, box, " ", box.value)));
  return { node, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

function textBox(value, placeholder, suggestions = []) {
  const input = element("input", { value: value ?? "", placeholder, dir: "auto", autocomplete: "off" });
  const list = element("datalist", { id: crypto.randomUUID() }, ...suggestions.map((text) => new Option(text)));
  input.setAttribute("list", list.id);
  return { node: element("div", {}, input, list), read: () => input.value.trim() };
}

function listBox(values) {
  const box = textBox([values ?? []].flat().join(`${SEPARATOR} `), `values, with ${SEPARATOR} between them`);
  return { node: box.node, read: () => box.read().split(SEPARATOR).map((text) => text.trim()).filter(Boolean) };
}

function valueControl(slot, value) {
  if (slot.multiple) return slot.closed ? checkboxes(slot.values, value) : listBox(value);
  return slot.closed ? choice(slot.values, value) : textBox(value, slot.format, slot.values);
}

// `save` takes the turn's new corrections, and rejects if they cannot be applied.
export function openCorrection(number, labelled, corrections, { slots, tasks, requestable }, save) {
  const fields = [];
  const add = (parent, label, control, key, slot) => {
    (control.node.querySelector("input[list]") ?? control.node).ariaLabel = label;
    find(parent).append(element("bdi", { ariaHidden: "true" }, label), control.node);
    fields.push({ key, slot, read: control.read, first: JSON.stringify(control.read()) });
  };
  find("#correction-title").textContent = `The state after turn ${number}`;
  find("#correction-words").textContent = `“${labelled.user}”`;
  for (const selector of ["#labels", "#doubts", "#correction-error"]) find(selector).replaceChildren();

  // A slot may be called "constructor", which every object seems to have.
  const labelOf = (key, name) => (Object.hasOwn(labelled[key], name) ? labelled[key][name] : null);
  for (const slot of slots) {
    const { name, label } = slot;
    add("#labels", label, valueControl(slot, labelOf("state", name)), "state", name);
    add("#doubts", `${label}: refused`, listBox(labelOf("refused", name)), "refused", name);
    add("#doubts", `${label}: unclear`, textBox(labelOf("unclear", name), "the user's words"), "unclear", name);
  }
  if (tasks.length) add("#labels", "Task", choice(tasks, labelled.task), "task");
  if (requestable.length) add("#labels", "Requests", checkboxes(requestable, labelled.requests), "requests");

  const finish = (edited) =>
    save(edited).then(
      () => dialog.close(),
      (error) => (find("#correction-error").textContent = `Not saved: ${error.message}`),
    );
  find("#uncorrect").hidden = !Object.keys(corrections).length;
  find("#uncorrect").onclick = () => finish({});
  dialog.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    const edited = { ...corrections };
    for (const { key, slot, read } of fields.filter((field) => JSON.stringify(field.read()) !== field.first)) {
      edited[key] = slot === undefined ? read() : { ...edited[key], [slot]: read() };
    }
    finish(edited);
  };
  dialog.showModal();
}
