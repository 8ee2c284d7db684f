// Draws the conversation, the state and the list of conversations.

import { counted, element, find } from "./dom.js";

const TITLE_CHARACTERS = 40;

// A turn's effect in one line. What merely lasts from the turn before is left out.
export function effect(turn, before) {
  const lasts = ([key, text]) => key !== "requests" && before?.remarks.some((old) => old[0] === key && old[1] === text);
  const remarks = turn.remarks.filter((remark) => !lasts(remark)).map((remark) => remark.join(" "));
  return [...turn.changes, ...remarks].join(" · ") || "no change";
}

export function drawConversation(turns, exchanges, correct) {
  const items = turns.map((turn, index) => {
    const words = turn.pieces.map(([text, slots]) =>
      slots.length ? element("mark", { title: `Evidence for ${slots.join(", ")}` }, text) : text,
    );
    const summary = element("bdi", {}, effect(turn, turns[index - 1]));
    const corrected = Object.keys(exchanges[index].corrections).length ? " (corrected)" : "";
    const button = element("button", { className: "link", ariaLabel: `Correct turn ${index + 1}` }, "Correct");
    button.onclick = () => correct(index);
    return element(
      "li",
      {},
      turn.system && element("div", { className: "said", dir: "auto" }, turn.system),
      element("div", { className: "said user", dir: "auto" }, ...words),
      element("div", { className: "effect" }, summary, corrected, " ", button),
      ...turn.unfit.map((reason) => element("p", { className: "warning" }, `A correction is set aside: ${reason}`)),
    );
  });
  find("#conversation").replaceChildren(...items);
}

export function drawState(last, slots) {
  const rows = last?.rows ?? slots.map((slot) => ({ slot: slot.label, value: null }));
  const drawn = rows.map((row) =>
    element(
      "tr",
      { className: row.changed ? "changed" : "" },
      element("td", {}, row.slot),
      element("td", {}, element("bdi", {}, row.value ?? "–")),
      element("td", {}, ...certainty(row)),
    ),
  );
  find("#state tbody").replaceChildren(...drawn);
  const remarks = (last?.remarks ?? []).flatMap(([key, text]) => [element("dt", {}, key), element("dd", {}, text)]);
  find("#state dl").replaceChildren(...remarks);
}

function certainty({ corrected, confidence }) {
  if (corrected) return ["corrected"];
  return confidence ? [element("meter", { value: confidence, ariaHidden: "true" }), ` ${confidence.toFixed(2)}`] : [];
}

export function drawWork(work) {
  const options = work.conversations.map(({ turns }, index) => {
    const opening = [...(turns[0]?.user ?? "New conversation")].slice(0, TITLE_CHARACTERS).join("");
    return element("option", { selected: index === work.current }, `${index + 1}. ${opening}`);
  });
  find("#choice").replaceChildren(...options);
  find("#undo").disabled = find("#new").disabled = !work.conversation.turns.length;
  find("#download").disabled = !work.begun.length;
  const elsewhere = work.begun.length ? 0 : work.elsewhere.length;
  find("#elsewhere").hidden = !elsewhere;
  find("#elsewhere span").textContent = `This browser has ${counted(elsewhere, "conversation")} from another ontology.`;
}

// Offers the next sample line, for as long as the conversation has followed the samples.
export function drawSample(samples, exchanges, send) {
  const next = exchanges.every((turn, index) => turn.user === samples[index]?.user) && samples[exchanges.length];
  find("#samples").hidden = !next;
  if (!next) return;
  const button = element("button", { className: "link", onclick: () => send(next) }, next.user);
  find("#samples").replaceChildren("Try: ", button);
}
