// Findings: loading them in turn, and making their pictures answer to clicks.

import { cancelJobs, job } from "./server.js";

export const skipped = [];
let round = 0;

const all = () => [...document.querySelectorAll("[data-panel]")];

function say(panel, text, style) {
  const line = Object.assign(document.createElement("p"), { textContent: text, className: style });
  panel.replaceChildren(line);
}

// Old findings stay in sight, but faded and out of reach, until new ones replace them.
export function fadePanels(panels = all()) {
  round += 1;
  cancelJobs();
  for (const panel of panels) panel.inert = true;
}

export async function loadPanels(panels = all()) {
  fadePanels(panels);
  const mine = round;
  const waiting = all().filter((panel) => panel.inert);
  let halt = document.querySelector("#state")?.dataset.fault && "Undo, or correct this under Study file.";
  for (const panel of waiting.sort((a, b) => a.dataset.turn - b.dataset.turn)) {
    if (halt) say(panel, panel.id === "volume" ? "" : halt, "hint");
    else halt = await load(panel, mine);
    if (mine !== round) return;
    panel.inert = false;
  }
}

// Returns the reason why the panels after this one need not be tried, if there is one.
async function load(panel, mine) {
  const query = { goal: document.querySelector("#goal")?.value ?? "", skip: JSON.stringify(skipped) };
  try {
    const markup = await (await job(`panel/${panel.dataset.panel}`, query)).text();
    if (mine !== round) return;
    fill(panel, markup);
    return panel.querySelector(".conflicts") && "Resolve the contradiction first.";
  } catch (error) {
    if (mine !== round) return;
    if (error.name !== "AbortError") {
      const aside = error.contradiction && panel.id !== "everything";
      return say(panel, aside ? "This needs statements that agree." : error.message, aside ? "hint" : "error");
    }
    say(panel, "Cancelled. ", "hint");
    const again = Object.assign(document.createElement("button"), { textContent: "Run again" });
    again.onclick = () => loadPanels();
    panel.firstChild.append(again);
    return "Cancelled.";
  }
}

function fill(panel, markup) {
  panel.innerHTML = markup;
  // A line is too thin to hit, so each gets a wide, clear twin.
  for (const line of panel.querySelectorAll('[data-nodes] [id^="edge-"] path')) {
    const twin = line.cloneNode();
    twin.setAttribute("class", "reach");
    twin.removeAttribute("style");
    line.after(twin);
  }
  for (const part of panel.querySelectorAll('[id^="node-"], [id^="point-"]')) {
    const [kind, number] = part.id.split("-");
    const { nodes, points } = part.closest("div").dataset;
    part.setAttribute("tabindex", 0);
    part.setAttribute("role", "button");
    part.setAttribute("aria-label", `${kind === "point" ? "Pick " : ""}${JSON.parse(nodes ?? points)[number]}`);
  }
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
