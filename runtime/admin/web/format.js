// Numbers, times and results in words.

import { h, icon } from "./dom.js";

// Times are told by the service's clock, which may differ from the browser's.
let skew = 0;
export const now = () => Date.now() + skew;
export const setNow = (instant) => (skew = Date.parse(instant) - Date.now());

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const label = (word) => sentence(word.replace("_", " "));

const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];

// At most two units: "2 h 5 min".
function span(seconds) {
  const index = UNITS.findIndex(([size]) => seconds >= size);
  const [size, unit] = UNITS.at(index);
  const whole = Math.floor(seconds / size);
  const [smallSize, smallUnit] = UNITS[index + 1] ?? [Infinity];
  const rest = whole < 10 ? Math.floor((seconds % size) / smallSize) : 0;
  return `${count(whole)} ${unit}${rest ? ` ${rest} ${smallUnit}` : ""}`;
}

export function duration(seconds) {
  if (seconds >= 60) return span(seconds);
  if (seconds <= 0) return "0 s";
  const [scale, unit] = seconds >= 0.9995 ? [1, "s"] : seconds >= 9.995e-4 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

const secondsUntil = (instant) => Math.round((Date.parse(instant) - now()) / 1000);

export function ago(instant) {
  const seconds = -secondsUntil(instant);
  return seconds > 0 ? `${span(seconds)} ago` : "just now";
}

export function due(instant) {
  const seconds = secondsUntil(instant);
  if (seconds > 0) return `in ${span(seconds)}`;
  return seconds < -1 ? `${span(-seconds)} late` : "now";
}

export const endOf = (run) => new Date(Date.parse(run.started) + 1000 * run.duration).toISOString();

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const DAY = { month: "short", day: "numeric" };
const clockFormat = new Intl.DateTimeFormat(undefined, CLOCK);
const dayFormat = new Intl.DateTimeFormat(undefined, { ...CLOCK, ...DAY });
const fullFormat = new Intl.DateTimeFormat(undefined, {
  ...CLOCK, ...DAY, weekday: "short", year: "numeric", timeZoneName: "short",
});

export const fullTime = (instant) => fullFormat.format(new Date(instant));

export function shortTime(instant) {
  const isToday = new Date(instant).toDateString() === new Date(now()).toDateString();
  return (isToday ? clockFormat : dayFormat).format(new Date(instant));
}

export const time = (instant, words = ago) =>
  h("time", { datetime: instant, title: fullTime(instant) }, words(instant));

export const badge = (kind, text = label(kind)) => h("span", { class: `badge ${kind}` }, text);

export function result(kind, ...text) {
  const shape = { succeeded: "succeeded", running: "resume", timed_out: "reschedule", postponed: "reschedule" }[kind] ?? "failed";
  return h("span", { class: `result ${kind}` }, icon(shape), h("span", {}, text.length ? text : label(kind)));
}

export const describeRun = (run) =>
  `${label(run.result)}, ${shortTime(run.started)}` +
  (run.duration === null ? "" : `, took ${duration(run.duration)}`);
