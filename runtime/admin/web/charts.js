// The timeline and the duration plot. Positions are percentages, so they fit any width.

import { empty, h, svg } from "./dom.js";
import { ago, count, describeRun, due, duration, endOf, label, now, shortTime } from "./format.js";

const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;
const clamp = (fraction) => Math.min(1, Math.max(0, fraction));
const tip = (text) => svg("title", {}, text);

const legend = (kinds) =>
  h("ul", { class: "legend" }, kinds.map((kind) => h("li", { class: kind }, label(kind))));

// Now is in the middle, with `reach` seconds on each side.
function lane(job, reach) {
  const place = (instant) => 0.5 + (Date.parse(instant) - now()) / (2000 * reach);
  const band = (kind, from, to, text) => clamp(from) < clamp(to) &&
    svg("line", { class: kind, x1: percent(clamp(from)), x2: percent(clamp(to)), y1: "50%", y2: "50%" },
      tip(text));
  // For a side of the lane that has no mark.
  const aside = (side, text) =>
    svg("text", { class: side, x: side === "before" ? 0 : "100%", y: "50%" }, text);

  const runs = job.runs.toReversed().map((run) => {
    const start = place(run.started);
    return { run, start, end: run.duration === null ? 0.5 : start + run.duration / (2 * reach) };
  }).filter(({ end }) => end >= 0);
  // Where marks overlap, a success must not hide a failure.
  runs.sort((a, b) => (b.run.result === "succeeded") - (a.run.result === "succeeded"));
  const coming = job.coming.filter((slot) => place(slot) >= 0 && place(slot) <= 1);
  // Marks that would run into each other are drawn as one band.
  const isDense = coming.length > 2 && place(coming.at(-1)) - place(coming[0]) < coming.length * 0.008;
  const next = job.next_run && place(job.next_run);

  const summary = `${job.name}: ${runs.length} recent and ${coming.length} coming runs`;
  return svg("svg", { class: "lane", role: "img", "aria-label": summary },
    [0, 0.25, 0.5, 0.75, 1].map((x) =>
      svg("line", { class: x === 0.5 ? "now" : "grid", x1: percent(x), x2: percent(x), y2: "100%" })),
    job.has_earlier && job.runs.length > 0 &&
      band("more_runs", 0, place(job.runs.at(-1).started), "Earlier runs, which are not kept"),
    job.has_later && band("more_runs", place(job.coming.at(-1)), 1, "More runs than are drawn"),
    job.condition === "overdue" && next !== null && band("overdue", next, 0.5, due(job.next_run)),
    !runs.length && job.last_run && aside("before", `← ${ago(endOf(job.last_run))}`),
    next > 1 && aside("after", `${due(job.next_run)} →`),
    isDense && band("more_runs", place(coming[0]), place(coming.at(-1)), `${coming.length} runs are due`),
    coming.slice(0, isDense ? 1 : undefined).map((slot) =>
      svg("circle", { class: "coming", cx: percent(place(slot)), cy: "50%", r: 2.25 },
        tip(`Due at ${shortTime(slot)}`))),
    runs.map(({ run, start, end }) =>
      svg("rect", { class: `run ${run.result}`, x: percent(clamp(start)), y: "32%", height: "36%",
                    width: percent(Math.max(clamp(end) - clamp(start), 0.002)) }, tip(describeRun(run)))));
}

export function timeline({ jobs, total, offset }, reach) {
  if (!jobs.length) return empty("Nothing to show.");
  const marks = [-reach, -reach / 2, 0, reach / 2, reach].map((seconds) =>
    seconds ? `${seconds < 0 ? "−" : "+"}${duration(Math.abs(seconds))}` : "now");
  return [
    h("div", { class: "timeline" },
      jobs.map((job) => h("div", { class: "track", "data-key": job.id },
        h("span", { title: job.name }, job.name), h("div", {}, lane(job, reach)))),
      h("div", { class: "axis", "aria-hidden": "true" }, marks.map((text) => h("span", {}, text)))),
    h("footer", {},
      legend(["succeeded", "failed", "timed_out", "running", "coming", "more_runs"]),
      jobs.length < total &&
        h("span", {}, `Jobs ${count(offset + 1)}–${count(offset + jobs.length)} of ${count(total)}`)),
  ];
}

// The smallest round number of seconds that is at least `seconds`.
function roundUp(seconds) {
  const unit = seconds > 3600 ? 3600 : seconds > 50 ? 60 : 1;
  const power = unit * 10 ** Math.floor(Math.log10(seconds / unit));
  return power * [1, 2, 3, 4, 6, 8, 10].find((factor) => factor * power >= seconds * 0.999);
}

export function durationPlot(latestFirst) {
  const runs = latestFirst.filter((run) => run.duration !== null).reverse();
  if (!runs.length) return empty("No run has ended yet.");
  const sorted = runs.map((run) => run.duration).sort((a, b) => a - b);
  const top = roundUp(Math.max(sorted.at(-1), 1e-6));
  const places = Math.max(runs.length, 30);
  const summary = `Median ${duration(sorted[sorted.length >> 1])}, longest ${duration(sorted.at(-1))}`;
  return h("figure", { class: "plot" },
    h("div", { class: "scale", "aria-hidden": "true" },
      [top, top / 2, 0].map((seconds) => h("span", {}, duration(seconds)))),
    svg("svg", { role: "img", "aria-label": `Durations of the last ${runs.length} runs. ${summary}` },
      [0, 0.5, 1].map((y) => svg("line", { class: "grid", x2: "100%", y1: percent(y), y2: percent(y) })),
      runs.map((run, i) => {
        const height = Math.max(run.duration / top, 0.015);
        return svg("rect", { class: run.result, rx: 1.5,
                             x: percent((places - runs.length + i + 0.14) / places),
                             width: percent(0.72 / places),
                             y: percent(1 - height), height: percent(height) }, tip(describeRun(run)));
      })),
    h("figcaption", { class: "spread note" }, h("span", {}, summary), h("span", {}, "latest")));
}
