// What each click, key and drop does.

import { diagramClicked, explain, loadPanels, skipped } from "./panels.js";
import { cancelJobs, job, request } from "./server.js";
import { change, followFile, notify, settled, showFault } from "./study.js";

const $ = (selector) => document.querySelector(selector);
const fieldsOf = (form, button) => Object.fromEntries(new FormData(form, button));

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

on("submit", "form[data-change]", (form, event) => {
  event.preventDefault();
  const action = event.submitter?.dataset.change ?? form.dataset.change;
  change(action, fieldsOf(form, event.submitter), form);
});
on("input", "form[data-autosave]", (form) => form.setAttribute("data-typed", ""));
on("change", "form[data-autosave]", (form) => change(form.dataset.change, fieldsOf(form), form, true));
on("change", "form[data-instant]", (form) => form.requestSubmit());
on("change", "#goal", () => loadPanels([$("#question")]));
on("change", "#member", (select) => {
  const query = new URLSearchParams(location.search);
  query.set("member", select.value);
  location.search = query;
});
on("click", "[data-skip]", (button) => {
  skipped.push(JSON.parse(button.dataset.skip));
  loadPanels([$("#question")]);
});
on("click", "[data-cancel]", cancelJobs);
on("click", "[data-reload]", () => location.reload());
on("click", "a[href]", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await settled();
  location.href = link.href;
});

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
on("click", '[data-points] [id^="point-"]', (point) => {
  const values = JSON.parse(point.closest("[data-points]").dataset.points);
  change("pick", { value: values[point.id.split("-")[1]] });
});
on("keydown", "svg [role=button]", (part, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  part.dispatchEvent(new MouseEvent("click", { bubbles: true }));
});
on("click", "dialog", (dialog, event) => event.target === dialog && dialog.close());

on("click", "[data-download]", async (button) => {
  button.closest("details").open = false;
  await settled();
  try {
    const response = await job(`download/${button.dataset.download}`);
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
  } catch (error) {
    if (error.name !== "AbortError") notify(error.message);
  }
});

async function begin(path, query, body) {
  document.body.classList.add("busy");
  try {
    location.href = (await (await request(path, query, { method: "POST", body })).json()).go;
  } catch (error) {
    showFault(error.message);
  }
  document.body.classList.remove("busy");
}

const upload = (zone, file) => file && begin("upload", { file: file.name, kind: zone.dataset.kind }, file);
on("click", "[data-example]", (button) => begin(`example/${button.dataset.example}`));
on("change", ".drop", (zone, event) => upload(zone, event.target.files[0]));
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

if ($("#state")) {
  showFault($("#state").dataset.fault);
  loadPanels();
  setInterval(() => document.hidden || followFile(), 2000);
  addEventListener("pagehide", cancelJobs);
  addEventListener("beforeunload", (event) => $("[data-typed]") && event.preventDefault());
}
