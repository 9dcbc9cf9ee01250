// What each click, key and drop does.

import { FIELDS, noteTyping, typed, wouldBeLost } from "./fields.js";
import { diagramClicked, explain, loadPanels, reload, skipped } from "./panels.js";
import { cancelJobs, job, request } from "./server.js";
import * as study from "./study.js";

const $ = (selector) => document.querySelector(selector);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    // Findings that are being replaced answer to nothing.
    if (target?.closest("[aria-busy=true]")) event.preventDefault();
    else if (target) handle(target, event);
  });
}

// Forms

// A second click would land on whatever took the place of the first one's button.
const ONCE = "form[data-change]:not([data-repeats]) button:not([type=button], [data-shows])";
on("click", ONCE, (button, event) => event.detail > 1 && event.preventDefault());
on("keydown", ONCE, (button, event) => event.repeat && event.key === "Enter" && event.preventDefault());
on("click", "[aria-disabled=true]", (button, event) => event.preventDefault());
on("input", `form[data-change] :is(${FIELDS})`, (field) => {
  noteTyping(field);
  study.showStatus();
});
for (const type of ["change", "focusout"]) {
  on(type, `form[data-autosave] :is(${FIELDS})`, (field) => typed.has(field) && !typed.get(field).sent && study.submit(field.form));
}
on("submit", "form[data-change]", async (form, event) => {
  event.preventDefault();
  const saved = await study.submit(form, event.submitter);
  const error = form.querySelector(".error");
  if (error) error.scrollIntoView({ block: "nearest" });
  else if (saved && event.submitter?.matches("[data-shows]")) showResult();
});
on("click", "[data-word]", (button) => {
  const field = button.closest("[data-place]").querySelector("input");
  const words = field.value.split(" < ").filter((word) => word.trim() && word !== button.dataset.word);
  field.value = [...words, button.dataset.word].join(" < ");
  noteTyping(field);
  study.showStatus();
  if (words.length + 1 >= button.parentElement.children.length) study.submit(field.form);
});
on("click", "[data-tick-all]", (button) => {
  for (const box of button.parentElement.querySelectorAll("[type=checkbox]")) {
    box.checked = true;
    noteTyping(box);
  }
  study.showStatus();
});
on("change", "#member", (select) => study.switchMember(select.value));
on("click", "[data-clash=save]", study.saveMine);
on("click", "[data-clash=discard]", study.discardMine);
on("click", "[data-dismiss]", () => study.notify(""));
on("click", "a[href]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await study.settled();
  location.assign(link.href);
});

// Findings

function showResult() {
  const { top } = $(".results").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) $(".results").scrollIntoView();
}

on("click", "#peek", showResult);
on("change", "#goal", () => reload($("#question")));
on("click", "[data-skip]", (button, event) => {
  if (event.detail > 1) return;
  skipped.push(JSON.parse(button.dataset.skip));
  reload($("#question"));
});
on("click", "[data-cancel]", cancelJobs);
on("submit", "#ask-why", (form, event) => {
  event.preventDefault();
  explain(form.elements.first.value);
});
on("click", "[data-nodes]", (diagram, event) => {
  diagramClicked(event.target.closest('[id^="node-"], [id^="edge-"]'), diagram);
});
on("click", '[data-spans] [id^="span-"]', (span) => {
  const [subjects, places] = JSON.parse(span.closest("[data-spans]").dataset.spans);
  const [, row, from, to] = span.id.split("-");
  explain(`${subjects[row]} in ${places[from]}${from === to ? "" : `..${places[to]}`}`);
});
on("click", '[data-points] [id^="point-"]', (point, event) => {
  const value = JSON.parse(point.closest("[data-points]").dataset.points)[point.id.split("-")[1]];
  if (event.detail < 2) study.send("change/model", {}, JSON.stringify({ pick: value }));
});
on("keydown", "svg [role=button]", (part, event) => {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  part.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});

// The dialog and the menu

function closeMenu() {
  const menu = $(".menu[open]");
  if (menu?.contains(document.activeElement)) menu.querySelector("summary").focus();
  menu?.removeAttribute("open");
  return menu;
}

on("click", "dialog", (dialog, event) => event.target === dialog && dialog.close());
on("click", "html", (page, event) => event.target.closest(".menu") || closeMenu());
on("keydown", "html", (page, event) => {
  if (event.key !== "Escape" || $("dialog[open]") || closeMenu()) return;
  if ($(".marked")) diagramClicked(null, $(".marked").closest("[data-nodes]"));
  else if (!$("[data-clash]:not([hidden])")) study.notify("");
});
on("click", "[data-download]", async (button) => {
  closeMenu();
  await study.followFiles();
  try {
    const response = await job(`download/${button.dataset.download}`);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
  } catch (error) {
    if (error.name !== "AbortError") study.notify(error.message);
  }
});

// Files

async function begin(path, query, body) {
  document.body.classList.add("busy");
  try {
    location.href = (await (await request(path, query, { method: "POST", body })).json()).go;
  } catch (error) {
    $("#fault").textContent = error.message;
    $("#fault").scrollIntoView({ block: "nearest" });
  }
  document.body.classList.remove("busy");
}

function upload(zone, file) {
  const { kind, table } = zone.dataset;
  if (file && table) study.send("replace", { file: file.name, table }, file);
  else if (file) begin("upload", { file: file.name, kind }, file);
}

on("click", "[data-example]", (button, event) => event.detail < 2 && begin(`example/${button.dataset.example}`));
on("change", ".drop", (zone, event) => {
  upload(zone, event.target.files[0]);
  event.target.value = "";
});
on("dragover", ".drop", (zone) => zone.classList.add("over"));
on("dragleave", ".drop", (zone) => zone.classList.remove("over"));
on("drop", ".drop", (zone, event) => {
  zone.classList.remove("over");
  upload(zone, event.dataTransfer.files[0]);
});
// Otherwise the browser would leave the page to show a file that missed its target.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

document.body.classList.add("ready");
if ($("#state")) {
  loadPanels();
  setInterval(() => document.hidden || study.followFiles(), 2000);
  addEventListener("focus", study.followFiles);
  addEventListener("pageshow", (event) => event.persisted && study.followFiles().then(loadPanels));
  addEventListener("pagehide", cancelJobs);
  addEventListener("beforeunload", (event) => wouldBeLost() && event.preventDefault());
}
