// Talks to the service. Paths are relative, so the dashboard also works under a proxy's prefix.

export const session = {
  get token() {
    return sessionStorage.getItem("mainspring-token");
  },
  set token(value) {
    if (value) sessionStorage.setItem("mainspring-token", value);
    else sessionStorage.removeItem("mainspring-token");
  },
  onRefused: () => {},
};

// Throws an Error with the members of the service's answer, and its `status`.
async function request(path, options) {
  const { token } = session;
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the service does not answer");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ error: `HTTP ${response.status}` }));
  // A late refusal of an earlier token must not wipe out the one that is being typed.
  if (response.status === 401 && token === session.token) session.onRefused();
  throw Object.assign(new Error(problem.error), problem, { status: response.status });
}

export const get = (path) => request(path, {});
export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

const feeds = [];

// Calls `load` every `period` milliseconds while `isWanted()`, and less often if it is slow. Returns
// a function that loads at once. An answer that a later request has overtaken is never shown.
export function feed({ period, isWanted = () => true, load, show, fail }) {
  let timer;
  let latest = 0;
  async function refresh() {
    clearTimeout(timer);
    const turn = ++latest;
    if (!session.token || document.hidden || !isWanted()) return;
    const started = performance.now();
    const outcome = await load().then((data) => () => show(data), (error) => () => fail(error));
    if (turn !== latest) return;
    timer = setTimeout(refresh, Math.max(period, Math.min(5 * (performance.now() - started), 4000)));
    outcome();
  }
  feeds.push(refresh);
  return refresh;
}

export const refreshAll = () => feeds.forEach((refresh) => refresh());

document.addEventListener("visibilitychange", refreshAll);
