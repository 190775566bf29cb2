// The panel for one job. The address names the open job, so it can be linked to.

import { feed, get } from "./api.js";
import { durationPlot } from "./charts.js";
import { $, h, onAction, render } from "./dom.js";
import { badge, count, counted, duration, result, sentence, shortTime, time } from "./format.js";
import { closeForm, openForm } from "./reschedule.js";
import { jobButtons, lastRun, nextRun, table } from "./tables.js";

const panel = $("job");
let view = {};

const section = (title, ...content) =>
  h("section", { "data-key": title }, h("h3", {}, title), content);

function facts(job) {
  const fact = (name, value) => h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return [
    h("dl", { class: "facts" },
      fact("Next run", nextRun(job)),
      fact("Last run", lastRun(job)),
      fact("Last success", job.last_success
        ? [time(job.last_success), h("div", { class: "note" }, shortTime(job.last_success))]
        : h("span", { class: "muted" }, "None yet"))),
    h("dl", { class: "figures boxed" },
      Object.entries(job.counts).map(([name, number]) => fact(sentence(name), count(number)))),
  ];
}

const errorList = (errors) =>
  h("ul", { class: "errors" }, errors.map((error) =>
    h("li", { "data-key": error.message },
      h("pre", {}, error.message),
      h("div", { class: "note" }, `${counted(error.count, "time")}, last `, time(error.latest)))));

function runTable({ runs, source }) {
  const columns = { Started: "", Result: "", ...(source === "store" && { Node: "" }),
                    Attempt: "number", "After slot": "number", Took: "number" };
  return table("runs", columns, runs.map((run) => [
    `${run.started} ${run.attempt}`,
    time(run.started, shortTime),
    result(run.result),
    ...(source === "store" ? [run.node] : []),
    run.attempt,
    duration((Date.parse(run.started) - Date.parse(run.scheduled)) / 1000),
    run.duration === null ? "" : duration(run.duration),
  ]));
}

function draw() {
  const { job, history, problem, historyProblem } = view;
  const warning = problem ?? historyProblem ?? history?.store_error;
  render($("job-head"),
    h("div", { class: "job-title" },
      h("h2", { id: "job-name" }, job?.name ?? "Job"), job && badge(job.condition)),
    job && [h("p", {}, sentence(job.schedule.words)), h("code", { class: "note" }, job.schedule.text)]);
  render($("job-actions"), job && jobButtons(job));
  render($("job-body"),
    warning && h("p", { class: "banner", role: "alert" }, sentence(warning)),
    job && facts(job),
    history && [
      section("Duration", durationPlot(history.runs)),
      history.errors.length > 0 && section("Errors", errorList(history.errors)),
      history.runs.length > 0 && section("History", runTable(history)),
    ]);
}

const change = (news) => {
  Object.assign(view, news);
  draw();
};

// Two feeds, because the history may wait for a database.
const refreshers = [
  feed({
    period: 1000,
    isWanted: () => panel.open,
    load: () => get(`jobs/${view.id}`),
    show(job) {
      change({ job, problem: null });
      if (view.wantsForm) openForm(job);
      view.wantsForm = false;
    },
    fail: (error) => change({ problem: error.message }),
  }),
  feed({
    period: 2000,
    isWanted: () => panel.open,
    load: () => get(`jobs/${view.id}/history`),
    show: (history) => change({ history, historyProblem: null }),
    fail: (error) => change({ historyProblem: error.message }),
  }),
];

export function openJob(id, { wantsForm = false } = {}) {
  view = { id, wantsForm };
  closeForm();
  draw();
  if (!panel.open) panel.showModal();
  history.replaceState(null, "", `#job=${id}`);
  for (const refresh of refreshers) refresh();
}

export const closeJob = () => panel.close();

onAction("open", ({ id }) => openJob(id));
onAction("reschedule", ({ id }) => (panel.open ? openForm(view.job) : openJob(id, { wantsForm: true })));
$("job-close").addEventListener("click", closeJob);
panel.addEventListener("mousedown", (event) => event.target === panel && closeJob());
panel.addEventListener("close", () => panel.open || history.replaceState(null, "", location.pathname));
