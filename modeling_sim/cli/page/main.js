// Connects the page's controls to the stored work and to the server.

import { openCorrection } from "./correction.js";
import { counted, download, find } from "./dom.js";
import { drawEditor, showOntologyError } from "./editor.js";
import { drawConversation, drawSample, drawState, drawWork, effect } from "./views.js";
import { newConversation, Work } from "./work.js";

// Such as a browser that allows no storage.
window.onerror = (message) => (find("#error").textContent = message);

const start = await ask("start");
const work = new Work(start.domain);
let fields; // what the ontology in use offers for correcting; undefined if the server refuses the stored one
let shown = { turns: [] }; // the server's reading of the open conversation
let queue = Promise.resolve();

const ontology = () => work.ontology ?? start.ontology;
const read = (conversation, text = ontology()) => ask("conversation", { ontology: text, conversation });
const showError = (error) => (find("#error").textContent = error.message);
const showDraft = () => drawEditor(work.draft ?? ontology(), (work.draft ?? ontology()) === ontology());

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const request = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the server does not answer. Your work is kept: start sim-dst demo again.");
  });
  if (response.ok) return response.json();
  const refusal = response.status === 422 ? await response.json() : { message: "the server failed; see its terminal." };
  throw Object.assign(new Error(), refusal);
}

// Actions run one after another, so that each sees the work as the one before left it.
function inOrder(action) {
  const done = queue.then(() => {
    find("#error").textContent = find("#notice").textContent = "";
    return action();
  });
  queue = done.catch(() => {});
  return done;
}

function draw() {
  drawWork(work);
  drawConversation(shown.turns, work.conversation.turns, correct);
  drawState(shown.turns.at(-1), fields?.slots ?? []);
  drawSample(start.samples, work.conversation.turns, (line) => inOrder(() => say(line)).catch(showError));
}

// Shows and stores a conversation that the server has read. A change that it refused never gets here.
function accept(conversation, reading) {
  work.conversations[work.current] = conversation;
  shown = reading;
  draw();
  store();
}

function store() {
  try {
    work.save();
  } catch (error) {
    showError(error);
  }
}

// Another conversation is open now, so the old one must leave the screen even if the new one cannot be read.
async function reopen() {
  shown = { turns: [] };
  draw();
  shown = await read(work.conversation);
  draw();
  find("#conversation").scrollTop = find("#conversation").scrollHeight;
}

async function say({ system, user }) {
  const begun = work.conversation.turns.length ? work.conversation : newConversation();
  const conversation = { ...begun, turns: [...begun.turns, { system, user, corrections: {} }] };
  accept(conversation, await read(conversation));
  find("#conversation").scrollTop = find("#conversation").scrollHeight;
  announceTurn(shown.turns.length - 1);
}

function announceTurn(index) {
  find("#announcement").textContent = `Turn ${index + 1}: ${effect(shown.turns[index], shown.turns[index - 1])}`;
}

function correct(index) {
  const { id, turns } = work.conversation;
  const save = async (corrections) => {
    const conversation = structuredClone(work.conversation);
    if (conversation.id !== id || !conversation.turns[index]) throw new Error("another tab has changed the turn.");
    conversation.turns[index].corrections = corrections;
    const reading = await read(conversation);
    const unfit = reading.turns[index].unfit.find((reason) => !shown.turns[index].unfit.includes(reason));
    if (unfit) throw new Error(unfit);
    accept(conversation, reading);
    announceTurn(index);
  };
  // The button that opened the form is drawn anew, so the browser cannot return the focus to it.
  find("#correction").onclose = () => find(`[aria-label="Correct turn ${index + 1}"]`)?.focus();
  const saveInOrder = (corrections) => inOrder(() => save(corrections));
  openCorrection(index + 1, shown.record.turns[index], turns[index].corrections, fields, saveInOrder);
}

async function applyOntology() {
  const text = find("#editor").value;
  const checked = await ask("ontology", { text, previous: fields ? ontology() : text });
  const reading = await read(work.conversation, text);
  fields = checked;
  work.ontology = text === start.ontology ? null : text;
  if (work.draft === text) work.draft = null;
  accept(work.conversation, reading);
  showDraft();
  find("#ontology-notice").textContent = `Applied. ${checked.differences}`;
}

async function downloadConversations() {
  const readings = [];
  for (const conversation of work.begun) readings.push(await read(conversation));
  download("conversations.jsonl", readings.map(({ record }) => `${JSON.stringify(record)}\n`).join(""));
  const unfit = readings.flatMap(({ turns }) => turns.flatMap((turn) => turn.unfit)).length;
  const leftOut = unfit ? ` Left out ${counted(unfit, "correction")} that the ontology has no place for.` : "";
  find("#notice").textContent = `Downloaded ${counted(readings.length, "conversation")}.${leftOut}`;
}

async function restore() {
  showDraft();
  drawWork(work);
  fields = await ask("ontology", { text: ontology(), previous: ontology() });
  await reopen();
}

function onClick(selector, action) {
  find(selector).onclick = () => inOrder(action).catch(showError);
}

function open(conversations) {
  work.keep(conversations);
  store();
  return reopen();
}

function setDraft(text) {
  work.draft = text;
  showDraft();
  store();
}

find("#say").onsubmit = (event) => {
  event.preventDefault();
  const [system, user] = [find("#system"), find("#user")];
  const line = { system: system.value.trim(), user: user.value.trim() };
  user.focus();
  if (!line.user) return showError(new Error("Type what the user says: the system's words alone make no turn."));
  // The boxes are emptied now and not when the reply comes, by when they may hold the next line.
  system.value = user.value = "";
  inOrder(() => say(line)).catch((error) => {
    const untouched = !system.value && !user.value;
    if (untouched) [system.value, user.value] = [line.system, line.user];
    showError(new Error(`${untouched ? "Not sent" : `“${line.user}” was not sent`}: ${error.message}`));
  });
};
onClick("#undo", async () => {
  const conversation = { ...work.conversation, turns: work.conversation.turns.slice(0, -1) };
  accept(conversation, await read(conversation));
  find("#announcement").textContent = `Removed turn ${shown.turns.length + 1}.`;
});
onClick("#new", () => open([...work.begun, newConversation()]));
onClick("#bring", () => open([...work.begun, ...work.elsewhere]));
onClick("#delete", () => {
  const { length } = work.conversation.turns;
  if (length && !confirm(`Delete this conversation of ${counted(length, "turn")}?`)) return;
  return open(work.conversations.toSpliced(work.current, 1));
});
onClick("#download", downloadConversations);
onClick("#download-ontology", () => download("ontology.json", ontology()));
find("#choice").onchange = ({ target: { selectedIndex } }) =>
  inOrder(() => {
    work.current = selectedIndex;
    store();
    return reopen();
  }).catch(showError);
find("#apply").onclick = () => inOrder(applyOntology).catch(showOntologyError);
find("#original").onclick = () => setDraft(start.ontology);
find("#discard").onclick = () => setDraft(null);
find("#editor").oninput = () => setDraft(find("#editor").value);
// Another tab has changed the work. This one follows it, or its next change would overwrite that.
window.onstorage = ({ key }) =>
  key === work.key &&
  inOrder(() => {
    work.load();
    return restore();
  }).catch(showError);

find("#checkpoint").textContent = start.checkpoint;
await inOrder(restore).catch(showError);
