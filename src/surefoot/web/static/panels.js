// Findings: loading them in turn, and making their pictures answer to clicks.

import { showRefusal } from "./fields.js";
import { morph, parsed } from "./morph.js";
import { cancelJobs, job } from "./server.js";

export const skipped = [];
// The state of the study that each panel shows.
const shown = new WeakMap();
let round = 0;
let loading = null;

const all = () => [...document.querySelectorAll("[data-panel]")];

function currentState() {
  const { version, member } = document.querySelector("#state").dataset;
  return `${version} ${member}`;
}

function say(panel, text, style) {
  const line = Object.assign(document.createElement("p"), { textContent: text, className: style });
  panel.replaceChildren(line);
}

export function reload(panel) {
  shown.delete(panel);
  loading = null;
  loadPanels();
}

// Old findings stay in sight, but faded and out of reach, until new ones replace them.
export async function loadPanels() {
  const state = currentState();
  if (loading === state) return;
  const mine = ++round;
  const waiting = all().filter((panel) => shown.get(panel) !== state || panel.ariaBusy === "true");
  loading = state;
  cancelJobs();
  for (const panel of waiting) panel.ariaBusy = "true";
  showLead();
  let halt;
  for (const panel of waiting.sort((a, b) => a.dataset.turn - b.dataset.turn)) {
    if (halt) say(panel, panel.id === "volume" ? "" : halt, "hint");
    else halt = await load(panel, mine, state);
    if (mine !== round) return;
    panel.ariaBusy = "false";
    showLead();
  }
  loading = null;
}

// On a phone, the findings are below the fold, so their first sentence stays in sight.
function showLead() {
  const peek = document.querySelector("#peek");
  const panel = document.querySelector(".results [data-panel]");
  const lead = panel?.querySelector(".conflicts h2, .findings p, .error")?.textContent ?? "";
  if (peek) peek.textContent = panel?.ariaBusy === "true" ? "Working…" : lead;
}

// Returns the reason why the panels after this one need not be tried, if there is one.
async function load(panel, mine, state) {
  const query = { goal: document.querySelector("#goal")?.value ?? "", skip: JSON.stringify(skipped) };
  try {
    const markup = await (await job(`panel/${panel.dataset.panel}`, query)).text();
    if (mine !== round) return;
    morph(panel, clickable(parsed(markup)));
    shown.set(panel, state);
    return panel.querySelector(".conflicts") && "Resolve the contradiction first.";
  } catch (error) {
    if (mine !== round) return;
    shown.delete(panel);
    if (error.name !== "AbortError") {
      const form = error.field && document.querySelector(`[name="${error.field}"]`)?.form;
      if (form) showRefusal(form, error);
      const aside = error.contradiction && panel.id !== "everything";
      return say(panel, aside ? "This needs statements that agree." : error.message, aside ? "hint" : "error");
    }
    say(panel, "Cancelled. ", "hint");
    const again = Object.assign(document.createElement("button"), { textContent: "Run again" });
    again.onclick = () => reload(panel);
    panel.firstChild.append(again);
    return "Cancelled.";
  }
}

function clickable(findings) {
  // A line is too thin to hit, so each gets a wide, clear twin.
  for (const line of findings.querySelectorAll('[data-nodes] [id^="edge-"] path')) {
    const twin = line.cloneNode();
    twin.setAttribute("class", "reach");
    twin.removeAttribute("style");
    line.after(twin);
  }
  for (const part of findings.querySelectorAll('[data-nodes] [id^="node-"], [data-points] [id^="point-"]')) {
    const [kind, number] = part.id.split("-");
    const { nodes, points } = part.closest("div").dataset;
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", "button");
    part.setAttribute("aria-label", `${kind === "point" ? "Pick " : ""}${JSON.parse(nodes ?? points)[number]}`);
    part.closest("svg").setAttribute("role", "group");
  }
  return findings;
}

export async function explain(first, second = "") {
  const dialog = document.querySelector("#why");
  const body = dialog.querySelector("div");
  try {
    body.innerHTML = await (await job("panel/why", { first, second })).text();
  } catch (error) {
    if (error.name === "AbortError") return;
    say(body, error.message, "error");
  }
  dialog.showModal();
}

export function diagramClicked(part, diagram) {
  const names = JSON.parse(diagram.dataset.nodes);
  const earlier = diagram.querySelector('.marked[id^="node-"]');
  for (const each of diagram.querySelectorAll(".marked")) each.classList.remove("marked");
  if (!part || part === earlier) return;
  const [kind, one, other] = part.id.split("-");
  if (kind === "edge") return explain(names[one], names[other]);
  if (earlier) return explain(names[earlier.id.split("-")[1]], names[one]);
  const touching = diagram.querySelectorAll(`[id^="edge-${one}-"], [id^="edge-"][id$="-${one}"]`);
  for (const each of [part, ...touching]) each.classList.add("marked");
}
