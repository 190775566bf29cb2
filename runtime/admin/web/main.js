// Signs in, keeps the overview up to date, and passes on what the operator asks for.

import { feed, get, post, refreshAll, session } from "./api.js";
import { timeline } from "./charts.js";
import { $, empty, h, onAction, render, toast } from "./dom.js";
import { badge, sentence, setNow } from "./format.js";
import { closeJob, openJob } from "./job.js";
import { callTable, executorList, jobTable, nodeList, tiles } from "./tables.js";

const PAGE_SIZE = 25;
const TIMELINE_SIZE = 10;
const CALLS_SHOWN = 50;

const query = { search: "", condition: "", offset: 0 };
const page = (path, limit) => get(`${path}?${new URLSearchParams({ ...query, limit })}`);
const banner = (text) => h("p", { class: "banner" }, text);

// The overview

// While the pointer moves over the rows they keep their order, so that a click hits the job it meant.
let aimsUntil = 0;
$("jobs").addEventListener("pointermove", (event) => {
  aimsUntil = event.target.closest("tbody") ? performance.now() + 3000 : 0;
});

function keepOrder(jobs) {
  if (performance.now() > aimsUntil) return;
  const shown = [...$("jobs").querySelectorAll("tbody tr")].map((row) => row.dataset.key);
  const place = (job) => (shown.includes(job.id) ? shown.indexOf(job.id) : shown.length);
  jobs.sort((a, b) => place(a) - place(b));
}

const refreshOverview = feed({
  period: 1000,
  load: () => Promise.all([
    get("summary"), get("health"), get("executors"), page("jobs", PAGE_SIZE), page("timeline", TIMELINE_SIZE),
  ]),
  show([summary, health, { executors }, jobs, lanes]) {
    if (jobs.total && !jobs.jobs.length) { // The page has emptied.
      return ask({ offset: Math.floor((jobs.total - 1) / PAGE_SIZE) * PAGE_SIZE });
    }
    setNow(lanes.now);
    const words = { up: "Healthy", degraded: "Degraded", down: "Down" }[health.status];
    document.title = health.status === "up" ? "Mainspring" : `${words} · Mainspring`;
    $("dashboard").classList.remove("stale");
    render($("health"), badge(health.status, words));
    render($("banners"), health.problems.filter((problem) => problem.level === "down")
      .map(({ subject, text }) => banner(`${sentence(subject)}: ${text}`)));
    render($("tiles"), tiles(summary, query.condition));
    keepOrder(jobs.jobs);
    render($("jobs"), jobTable(jobs, query.search || query.condition));
    render($("timeline"), timeline(lanes, Number($("reach").querySelector(":checked").value)));
    render($("executors"), executorList(executors));
    if (summary.has_store === $("store").hidden) {
      $("store").hidden = !summary.has_store;
      for (const refresh of storeRefreshers) refresh();
    }
  },
  fail(error) {
    document.title = "No answer · Mainspring";
    $("dashboard").classList.add("stale");
    render($("health"), badge("down", "No answer"));
    render($("banners"), banner(`${sentence(error.message)}. What you see is out of date. Trying again…`));
  },
});

const storeFeed = (id, path, view) => feed({
  period: 3000,
  isWanted: () => !$("store").hidden,
  load: () => get(path),
  show: (data) => render($(id), view(data[id])),
  fail: (error) => render($(id), empty(sentence(error.message))),
});

const storeRefreshers = [
  storeFeed("nodes", "nodes", nodeList),
  storeFeed("calls", `failed-calls?limit=${CALLS_SHOWN}`, (calls) => callTable(calls, CALLS_SHOWN)),
];

function ask(change) {
  Object.assign(query, { offset: 0 }, change);
  aimsUntil = 0;
  refreshOverview();
}

let searchTimer;
$("search").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => ask({ search: $("search").value }), 100);
});
$("reach").addEventListener("change", refreshOverview);
onAction("filter", ({ filter }) => ask({ condition: filter === query.condition ? "" : filter }));
onAction("page", ({ offset }) => ask({ offset: Number(offset) }));

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, dialog")) return;
  event.preventDefault();
  $("search").focus();
});

// Changes

async function act(path, describe) {
  try {
    toast(describe(await post(path)));
  } catch (error) {
    toast(sentence(error.message), { isError: true });
  }
  refreshAll();
}

const ACTIONS = { pause: "Paused", resume: "Resumed", run: "Asked for a run of", retry: "Retrying", discard: "Discarded" };

onAction("control", ({ id, verb }) => act(`jobs/${id}/${verb}`, (job) => `${ACTIONS[verb]} ${job.name}`));
onAction("settle", ({ id, verb }) => {
  if (verb === "discard" && !confirm("Discard this call? It will never run.")) return;
  act(`failed-calls/${id}/${verb}`, () => `${ACTIONS[verb]} call ${id}`);
});

// Signing in

function useToken(token, problem = "") {
  // A header can carry nothing else, and no token has anything else.
  if (token && !/^[!-~]+$/.test(token)) return session.onRefused();
  session.token = token;
  document.body.classList.toggle("signed-out", !token);
  $("dashboard").hidden = !token;
  $("sign-in").hidden = Boolean(token);
  $("token-error").textContent = problem;
  $("token").value = "";
  refreshAll();
  if (token) return;
  closeJob();
  $("token").focus();
}

// Opens the job that the address names. A token there is taken out of it.
function followAddress(token = session.token) {
  const [, key, value] = location.hash.match(/^#(token|job)=(.+)/) ?? [];
  if (key === "token") history.replaceState(null, "", location.pathname);
  useToken(key === "token" ? value : token);
  if (key === "job" && session.token && /^[\w%.~:!-]+$/.test(value)) openJob(value);
}

session.onRefused = () => useToken(null, "The service does not accept that token.");
$("sign-out").addEventListener("click", () => useToken(null));
$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  followAddress($("token").value.trim());
});
window.addEventListener("hashchange", () => followAddress());

// The theme follows the system's until the operator chooses the other one.

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("mainspring-theme") ?? "";
$("theme").addEventListener("click", () => {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === opposite ? "" : opposite;
  localStorage.setItem("mainspring-theme", root.dataset.theme);
});

$("host").textContent = location.host;
followAddress();
