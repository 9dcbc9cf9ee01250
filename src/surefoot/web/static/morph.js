// Bringing the page up to date in place. An element that is still wanted is never moved or made
// again, so the focus, the caret and the scroll positions stay where they are.

import { FIELDS, servedValue, setValue, typed } from "./fields.js";

// Attributes are read one by one because a form's fields hide its properties of the same name.
const idOf = (node) => node.getAttribute?.("id");

function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const named = node.nodeName === "LABEL" ? node.querySelector("[name]") : node;
  const marks = [idOf(node), named?.getAttribute("name"), node.getAttribute("data-change")];
  return [node.nodeName, ...marks].join(" ");
}

// The search stops at an element with an id that is still to come, which would otherwise be lost.
function match(from, fresh, wanted) {
  const key = keyOf(fresh);
  for (let old = from; old; old = old.nextSibling) {
    if (keyOf(old) === key) return old;
    if (wanted.has(idOf(old))) return null;
  }
  return null;
}

function removeUntil(node, end) {
  while (node !== end) {
    const next = node.nextSibling;
    node.remove();
    node = next;
  }
}

function morphChildren(parent, source) {
  const children = [...source.childNodes];
  const wanted = new Set(children.map(idOf).filter(Boolean));
  let next = parent.firstChild;
  for (const fresh of children) {
    // Text matches only in place: white space would skip the elements before the next.
    const isText = fresh.nodeType === Node.TEXT_NODE;
    const old = isText ? next?.nodeType === Node.TEXT_NODE && next : match(next, fresh, wanted);
    wanted.delete(idOf(fresh));
    if (!old) {
      parent.insertBefore(fresh, next);
      continue;
    }
    removeUntil(next, old);
    next = old.nextSibling;
    morphNode(old, fresh);
  }
  removeUntil(next, null);
}

function morphNode(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (old.matches(FIELDS)) {
    morphField(old, fresh);
  } else if (!old.matches("[data-panel], [data-own]")) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function morphAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const each of [...fresh.attributes]) {
    if (old.getAttribute(each.name) !== each.value) old.setAttributeNode(each.cloneNode());
  }
}

function morphField(old, fresh) {
  morphAttributes(old, fresh);
  morphChildren(old, fresh);
  setValue(old, typed.get(old)?.value ?? servedValue(old));
}

function inView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function ancestors(element) {
  return element ? [element, ...ancestors(element.parentElement)] : [];
}

// Where the focused element is gone, the focus goes to the nearest control that is left.
function refocus(lineage) {
  for (const element of lineage.filter((each) => each.isConnected)) {
    const controls = element.querySelectorAll("button, input:not([type=hidden]), select, [tabindex]");
    const control = [...controls].find((each) => each.checkVisibility());
    if (control) return control.focus({ preventScroll: true });
  }
}

export function morph(element, source) {
  const focused = document.activeElement;
  const [lineage, seen] = [ancestors(focused), focused !== document.body && inView(focused)];
  morphChildren(element, source);
  if (!focused.isConnected) refocus(lineage);
  if (seen && !inView(document.activeElement)) document.activeElement.scrollIntoView({ block: "nearest" });
}

export function parsed(markup) {
  return new DOMParser().parseFromString(markup, "text/html").body;
}
