// The overview's tiles and tables.

import { empty, h, icon, svg } from "./dom.js";
import { badge, count, counted, due, duration, endOf, label, result, sentence, shortTime, time } from "./format.js";

const TROUBLE = ["stuck", "overdue", "failing"];

// `columns` maps each heading to the class of its cells. A row is a key, and then its cells.
export function table(name, columns, rows) {
  const headings = Object.keys(columns);
  const classes = Object.values(columns);
  const row = ([key, ...cells]) =>
    h("tr", { "data-key": key }, cells.map((cell, i) => h("td", { class: classes[i] }, cell)));
  return h("table", { class: name },
    h("thead", {}, h("tr", {}, headings.map((text, i) =>
      h("th", { scope: "col", class: classes[i] }, h("span", {}, text))))),
    h("tbody", {}, rows.map(row)));
}

const note = (...text) => h("div", { class: "note" }, text);
const errorNote = (text) => h("div", { class: "note error-text", title: text }, text);

export function tiles({ jobs, conditions }, chosen) {
  const troubled = TROUBLE.filter((kind) => conditions[kind]);
  const tile = (title, kind, filter, number, detail) =>
    h("button", { class: `tile ${number ? kind : ""}`, "data-action": "filter",
                  "data-filter": filter, "aria-pressed": String(filter === chosen) },
      h("span", { class: "tile-title" }, title),
      h("strong", {}, count(number)),
      h("span", { class: "note" }, detail));
  return [
    tile("All jobs", "", "", jobs,
      `${count(conditions.scheduled)} scheduled` +
      (conditions.finished ? `, ${count(conditions.finished)} finished` : "")),
    tile("Need attention", "failing", TROUBLE.join(),
      troubled.reduce((sum, kind) => sum + conditions[kind], 0),
      troubled.map((kind) => `${count(conditions[kind])} ${kind}`).join(", ") || "all is well"),
    tile("Running", "running", "running", conditions.running, "and healthy"),
    tile("Paused", "paused", "paused", conditions.paused, "until resumed"),
  ];
}

export function jobButtons(job) {
  const button = (action, verb, text) =>
    h("button", { "data-action": action, "data-verb": verb, "data-id": job.id, title: text,
                  "aria-label": `${text}: ${job.name}` },
      icon(verb), h("span", {}, text));
  return [
    job.state === "paused" ? button("control", "resume", "Resume") : button("control", "pause", "Pause"),
    button("control", "run", "Run now"),
    button("reschedule", "reschedule", "Reschedule"),
  ];
}

export function nextRun(job) {
  if (job.next_run) return [time(job.next_run, due), note(shortTime(job.next_run))];
  return h("span", { class: "muted" }, job.state === "running" ? "After this run" : "Not planned");
}

export function lastRun({ last_run: run, last_error: error, running }) {
  if (!run) {
    const text = running ? "The first is going on" : "Not yet run";
    return [h("span", { class: "muted" }, text), error && errorNote(error)];
  }
  return [
    result(run.result, label(run.result), " ", time(endOf(run))),
    ["succeeded", "postponed"].includes(run.result) || !error ? note(`took ${duration(run.duration)}`) : errorNote(error),
  ];
}

function pager({ total, offset, limit, jobs }) {
  if (total <= limit) return null;
  const step = (name, to, isPossible) =>
    h("button", { class: "icon", "data-action": "page", "data-offset": to,
                  "aria-label": `${sentence(name)} page`, "aria-disabled": String(!isPossible) },
      icon(name));
  return h("footer", {},
    h("span", {}, `${count(offset + 1)}–${count(offset + jobs.length)} of ${count(total)}`),
    h("nav", { class: "actions", "aria-label": "Pages" },
      step("previous", offset - limit, offset > 0),
      step("next", offset + limit, offset + limit < total)));
}

export function jobTable(page, isFiltered) {
  if (!page.total) return empty(isFiltered ? "No job matches." : "This service has no jobs.");
  const columns = { Job: "name", Status: "status", "Last run": "last", "Next run": "next",
                    Runs: "number", Actions: "buttons" };
  return [
    table("jobs", columns, page.jobs.map((job) => [
      job.id,
      [h("button", { class: "link", "data-action": "open", "data-id": job.id }, job.name),
       h("div", { class: "note", title: job.schedule.text }, sentence(job.schedule.words))],
      badge(job.condition),
      lastRun(job),
      nextRun(job),
      [count(job.counts.runs), job.counts.failures > 0 && note(`${count(job.counts.failures)} failed`)],
      h("div", { class: "actions" }, jobButtons(job)),
    ])),
    pager(page),
  ];
}

export function executorList(executors) {
  if (!executors.length) return empty("No executor is in use yet.");
  const figure = (name, number, kind) =>
    h("div", { class: number ? kind : null }, h("dt", {}, name), h("dd", {}, count(number)));
  return h("ul", { class: "list" }, executors.map((pool) => {
    const bar = (kind, threads) =>
      svg("rect", { class: kind, height: 6, rx: 3, width: `${(100 * threads) / pool.max_threads}%` });
    return h("li", { "data-key": pool.name },
      h("div", { class: "spread" },
        h("strong", {}, pool.name),
        pool.max_threads > 0 && note(`${count(pool.threads)} of ${counted(pool.max_threads, "thread")}`)),
      pool.max_threads > 0 && svg("svg", { class: "meter", "aria-hidden": "true" },
        bar("room", pool.max_threads), bar("idle", pool.threads), bar("busy", pool.running)),
      h("dl", { class: "figures" },
        figure("Running", pool.running), figure("Queued", pool.queued, "overdue"),
        figure("Done", pool.completed), figure("Rejected", pool.rejected, "failing")));
  }));
}

export const nodeList = (nodes) =>
  !nodes.length ? empty("No node is alive.") : h("ul", { class: "list" }, nodes.map((node) =>
    h("li", {},
      h("div", { class: "spread" },
        h("strong", {}, node.name), node.is_this_node && badge("running", "This node")),
      note("Started ", time(node.started), ", last seen at ", time(node.last_seen, shortTime)))));

export function callTable(calls, limit) {
  if (!calls.length) return empty("No durable call has failed.");
  const button = (call, verb) =>
    h("button", { "data-action": "settle", "data-verb": verb, "data-id": call.id,
                  "aria-label": `${sentence(verb)} call ${call.id} of ${call.method}` }, sentence(verb));
  return [
    table("calls", { Call: "name", Failed: "last", Actions: "buttons" }, calls.map((call) => [
      call.id,
      [h("strong", {}, call.method), h("div", { class: "note code", title: call.arguments }, call.arguments)],
      [time(call.failed), `, after ${counted(call.attempts, "attempt")}`, errorNote(call.error)],
      h("div", { class: "actions" }, button(call, "retry"), button(call, "discard")),
    ])),
    calls.length === limit && h("footer", {}, `The latest ${limit}`),
  ];
}
