// Talking to the server, and showing the progress of whatever takes long.

const bar = document.querySelector("#progress");
const running = new Map();
const PATIENCE = 500;

export class Refusal extends Error {
  constructor(status, { error, contradiction, field }) {
    super(error);
    Object.assign(this, { status, contradiction, field });
  }
}

// The page's own query names the study and the member.
export async function request(path, query = {}, options = {}) {
  const all = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...query });
  let response;
  try {
    response = await fetch(`${path}?${all}`, options);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Refusal(0, { error: "Surefoot has stopped. Start it again with surefoot serve." });
  }
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  throw new Refusal(response.status, isJson ? await response.json() : { error: await response.text() });
}

// A request that shows its progress, and that cancelJobs() stops here and on the server.
export async function job(path, query = {}) {
  const name = crypto.randomUUID();
  const control = new AbortController();
  running.set(name, control);
  const timer = setInterval(() => showProgress(name).catch(() => {}), PATIENCE);
  try {
    return await request(path, { ...query, job: name }, { signal: control.signal });
  } finally {
    clearInterval(timer);
    running.delete(name);
    bar.hidden = true;
  }
}

async function showProgress(name) {
  const { label, share } = await (await request(`job/${name}`)).json();
  if (!running.has(name)) return;
  bar.hidden = false;
  bar.querySelector("span").textContent = label;
  const meter = bar.querySelector("progress");
  if (share === null) meter.removeAttribute("value");
  else meter.value = share;
}

export function cancelJobs() {
  for (const [name, control] of running) {
    control.abort();
    fetch(`job/${name}`, { method: "POST", keepalive: true }).catch(() => {});
  }
}
