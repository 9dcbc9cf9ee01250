// What was typed and is not saved yet, and why it was refused.

export const FIELDS = "input, select, textarea";
// Each such field, with its `value`, and the `basis` on which the user started to type.
export const typed = new Map();
const refusals = new Map();

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const valueOf = (field) => (isTick(field) && !field.checked ? "" : field.value);

export function servedValue(field) {
  if (isTick(field)) return field.defaultChecked ? field.value : "";
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((each) => each.defaultSelected) ?? field.options[0])?.value ?? "";
}

// A cell's label names its row, so the basis also changes when another row takes its place.
const basisOf = (field) => `${field.ariaLabel} ${servedValue(field)}`;

export function setValue(field, value) {
  if (isTick(field)) field.checked = value !== "";
  else if (field.value !== value && field.type !== "file") field.value = value;
}

export function noteTyping(field) {
  const group = field.type === "radio" ? [...field.form.elements[field.name]] : [field];
  for (const each of group) {
    typed.set(each, { value: valueOf(each), basis: typed.get(each)?.basis ?? basisOf(each) });
  }
}

export const typedIn = (form) => [...typed.keys()].filter((field) => field.form === form);

// A form that saves itself sends only what was typed, so it cannot put an old value back.
export function fieldsOf(form, button) {
  const partial = form.hasAttribute("data-autosave");
  const sent = [...form.querySelectorAll(FIELDS)].filter((field) => {
    if (!field.name || (field.type === "radio" && !field.checked)) return false;
    return !partial || field.type === "hidden" || typed.has(field);
  });
  return Object.fromEntries([...sent, ...(button?.name ? [button] : [])].map((each) => [each.name, valueOf(each)]));
}

// Call this as a form is sent, and its result once it is saved. Later typing stays unsaved.
export function sending(form) {
  const sent = new Map(typedIn(form).map((field) => [field, typed.get(field).value]));
  for (const field of sent.keys()) typed.get(field).sent = true;
  return () => {
    refusals.delete(form);
    for (const [field, value] of sent) if (typed.get(field)?.value === value) typed.delete(field);
  };
}

// The fields that were also changed elsewhere, since the typing began.
export const clashing = () => [...typed].filter(([field, own]) => own.basis !== basisOf(field)).map(([field]) => field);

export const wouldBeLost = () => [...typed].some(([field, own]) => own.value !== servedValue(field));

export function rebase(fields) {
  for (const field of fields) if (typed.has(field)) typed.get(field).basis = basisOf(field);
}

export function discardTyping() {
  typed.clear();
  refusals.clear();
}

// Returns what was typed in fields that are no longer on the page.
export function takeOrphans() {
  const gone = [...typed].filter(([field]) => !field.isConnected);
  for (const [field] of gone) typed.delete(field);
  return gone.filter(([field]) => !isTick(field)).map(([, own]) => own.value).filter(Boolean);
}

export function refuse(form, { field, message }) {
  refusals.set(form, { field, message });
}

export function hideRefusals() {
  for (const each of document.querySelectorAll(".refusal")) each.remove();
}

// A refusal stands beside the field that it names, or else at the end of its form.
export function showRefusal(form, { field, message }) {
  const line = Object.assign(document.createElement("p"), { className: "error refusal", role: "alert", textContent: message });
  const control = field && form.querySelector(`[name="${CSS.escape(field)}"]`);
  control?.setAttribute("aria-invalid", true);
  control?.closest("details")?.setAttribute("open", "");
  (control?.closest("[data-place]") ?? form).append(line);
}

export function showRefusals() {
  for (const [form, refusal] of refusals) showRefusal(form, refusal);
}
