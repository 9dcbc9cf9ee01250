// Saving changes one after another, and keeping the page in step with the study and its tables.

import * as fields from "./fields.js";
import { morph, parsed } from "./morph.js";
import { loadPanels } from "./panels.js";
import { request } from "./server.js";

const $ = (selector) => document.querySelector(selector);
const version = () => $("#state").dataset.version;
const pending = new Set();
let queue = Promise.resolve();
let waiting = 0;

const CLASH = "This was also changed elsewhere. What you typed is still here, and is not saved.";

export function notify(text, choice = false) {
  $("#notice").hidden = !text;
  $("#notice span").textContent = text;
  for (const button of document.querySelectorAll("#notice [data-clash]")) button.hidden = !choice;
}

export function showStatus() {
  const unsaved = [...fields.typed.keys()].filter((field) => !field.form.hasAttribute("data-adds"));
  const status = waiting ? "Saving…" : unsaved.length ? "Not saved" : "Saved";
  if ($("#saved").textContent !== status) $("#saved").textContent = status;
  document.body.classList.toggle("unsaved", unsaved.length > 0);
}

// `own` is the form whose change this shows; any other change to a typed field is a clash.
async function refresh(own) {
  const fresh = parsed(await (await request("study")).text());
  if (!fresh.querySelector("#state")) throw new Error(fresh.querySelector("#fault").textContent);
  fields.hideRefusals();
  morph(document.body, fresh);
  speakAs($("#state").dataset.member);
  fields.rebase(fields.typedIn(own));
  fields.showRefusals();
  const lost = fields.takeOrphans();
  if (lost.length) notify(`A field that you were typing in is gone. You had typed: ${lost.join("; ")}`);
  if (fields.clashing().length) notify(CLASH, true);
  loadPanels();
}

function inTurn(step) {
  queue = queue.then(step).catch((error) => notify(error.message)).then(showStatus);
  return queue;
}

export const settled = () => queue;

function speakAs(member) {
  const query = new URLSearchParams(location.search);
  if ((query.get("member") ?? "") === member) return;
  query.set("member", member);
  history.replaceState(null, "", `?${query}`);
}

export function switchMember(member) {
  return inTurn(() => (speakAs(member), refresh()));
}

async function save(path, query, body, form, saved) {
  if (fields.clashing().some((field) => field.form === form)) return notify(CLASH, true);
  try {
    const response = await request(path, { ...query, version: version() }, { method: "POST", body });
    const { note, member } = await response.json();
    saved();
    speakAs(member);
    if (note !== null) notify(note);
  } catch (error) {
    if (error.status === 409) notify(error.message, fields.typedIn(form).length > 0);
    else if (error.status === 422 && form) fields.refuse(form, error);
    else throw error;
    return refresh().then(() => false);
  }
  return refresh(form).then(() => true);
}

// Resolves to whether the change was saved.
export async function send(path, query, body, form) {
  const saved = fields.sending(form);
  let done = false;
  waiting += 1;
  showStatus();
  await inTurn(async () => {
    try {
      done = await save(path, query, body, form, saved);
    } finally {
      waiting -= 1;
    }
  });
  return done;
}

// A form that acts once, such as one that removes a statement, is not sent again while it waits.
export async function submit(form, button) {
  if (pending.has(form)) return false;
  if (!form.matches("[data-autosave], [data-repeats]")) pending.add(form);
  const action = button?.dataset.change ?? form.getAttribute("data-change");
  const done = await send(`change/${action}`, {}, JSON.stringify(fields.fieldsOf(form, button)), form);
  pending.delete(form);
  return done;
}

export function saveMine() {
  fields.rebase(fields.typed.keys());
  notify("");
  for (const form of new Set([...fields.typed.keys()].map((field) => field.form))) submit(form);
}

export function discardMine() {
  fields.discardTyping();
  notify("");
  inTurn(refresh);
}

export function followFiles() {
  return inTurn(async () => {
    if ((await (await request("version")).json()).version !== version()) await refresh();
  });
}
