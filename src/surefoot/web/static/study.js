// Saving changes one after another, and keeping the page in step with the study file.

import { fadePanels, loadPanels } from "./panels.js";
import { request } from "./server.js";

const $ = (selector) => document.querySelector(selector);
const served = new Map([...document.querySelectorAll("[data-region]")].map((each) => [each.id, each.outerHTML]));
let queue = Promise.resolve();

export function notify(text) {
  $("#notice").hidden = !text;
  $("#notice span").textContent = text;
}

// An error that starts with a key, such as "uncertain[2]: ...", goes under that key's field.
export function showFault(message, form) {
  for (const each of document.querySelectorAll(".error[role=alert]")) each.textContent = "";
  const [, key, line, rest] = message.match(/^(\w+)(?:\[(\d+)\])?[.:] ?(.*)$/s) ?? [];
  const field = key && $(`[data-place~="${key}"] .error`);
  if (field) field.textContent = line ? `Line ${line}: ${rest}` : rest;
  else (form?.querySelector(":scope > .error") ?? $("#fault")).textContent = message;
  field?.closest("details")?.setAttribute("open", "");
}

// Only regions that changed are replaced, and never the form that is being typed in.
async function refresh(typing) {
  const markup = await (await request("study")).text();
  const fresh = new DOMParser().parseFromString(markup, "text/html");
  for (const region of fresh.querySelectorAll("[data-region]")) {
    const old = document.getElementById(region.id);
    if (!old) return location.reload();
    const changed = served.get(region.id) !== region.outerHTML;
    served.set(region.id, region.outerHTML);
    if (changed && old !== typing) old.replaceWith(region);
    if (changed && region.id === "statements") region.scrollTop = region.scrollHeight;
  }
  showFault($("#state").dataset.fault);
}

function inTurn(step) {
  queue = queue.then(step).catch((error) => notify(error.message));
  return queue;
}

export const settled = () => queue;

// A quiet change is a field that saves itself: it leaves the findings faded until they are asked for.
export function change(action, fields, form, quiet = false) {
  return inTurn(async () => {
    $("#saved").textContent = "Saving…";
    try {
      const options = { method: "POST", body: JSON.stringify(fields) };
      await request(`change/${action}`, { version: $("#state").value }, options);
    } catch (error) {
      $("#saved").textContent = "Not saved";
      if (error.status !== 422) throw error;
      return showFault(error.message, form);
    }
    fadePanels();
    if (form?.matches("[data-clears]") && form.elements.text.value === fields.text) form.reset();
    form?.removeAttribute("data-typed");
    notify("");
    await refresh(quiet ? form : null);
    $("#saved").textContent = "Saved";
    if (!quiet) loadPanels();
  });
}

// An edit made elsewhere shows up by itself, unless that would wipe out something typed here.
export function followFile() {
  return inTurn(async () => {
    const { version } = await (await request("version")).json();
    if (version === $("#state").value) return;
    if ($("[data-typed]")) return notify("The study was edited elsewhere. Reload to see that version.");
    await refresh();
    loadPanels();
  });
}
