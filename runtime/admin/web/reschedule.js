// The reschedule form. The service reads every change, and answers with the next runs or the fault.

import { post, refreshAll } from "./api.js";
import { $, h, render, toast } from "./dom.js";
import { due, fullTime, sentence } from "./format.js";

const form = $("reschedule");
const kind = form.elements.kind;
const inputs = [...form.querySelectorAll(".field [name]")];
let job;
let previewTimer;
let latest = 0;

const isShown = (input) => !input.closest(".field").hidden;
const typed = () => Object.fromEntries(inputs.filter(isShown).map((input) => [input.name, input.value]));

function showFieldsOfKind() {
  for (const field of form.querySelectorAll(".field")) {
    field.hidden = !field.dataset.kinds.split(" ").includes(kind.value);
  }
}

// The service counts in bytes of UTF-8.
function markFault(text, { offset, length }) {
  const bytes = new TextEncoder().encode(text);
  const part = (from, to) => new TextDecoder().decode(bytes.slice(from, to));
  return h("code", {},
    part(0, offset), h("mark", {}, part(offset, offset + length) || " "), part(offset + length));
}

function show({ preview, error }) {
  const faulty = inputs.find((input) => input.name === error?.field);
  for (const input of inputs) {
    input.ariaInvalid = String(input === faulty);
    render($(`${input.name}-error`), input === faulty && [
      error.offset !== undefined && markFault(input.value, error),
      h("p", {}, error.message),
    ]);
  }
  render($("preview"),
    error && !faulty && h("p", { class: "field-error" }, sentence(error.message)),
    preview && h("div", { class: "preview" },
      h("strong", {}, sentence(preview.schedule.words)),
      preview.next.length
        ? h("ol", {}, preview.next.map((slot) =>
            h("li", { class: "spread" },
              h("time", { datetime: slot }, fullTime(slot)), h("span", { class: "muted" }, due(slot)))))
        : h("p", { class: "muted" }, "The job would run only when asked to.")));
  return faulty;
}

// Makes any preview that is on its way obsolete.
function nextTurn() {
  clearTimeout(previewTimer);
  return ++latest;
}

function previewSoon() {
  const turn = nextTurn();
  if (!$(kind.value).value.trim()) return show({});
  previewTimer = setTimeout(async () => {
    const outcome = await post(`jobs/${job.id}/preview`, typed())
      .then((preview) => ({ preview }), (error) => ({ error }));
    if (turn === latest) show(outcome);
  }, 150);
}

export function openForm(chosen) {
  job = chosen;
  const fields = { dialect: "auto", ...job.schedule.fields };
  for (const input of inputs) input.value = fields[input.name] ?? "";
  $("zone").placeholder = fields.zone ?? "The service's";
  kind.value = ["fixed_rate", "fixed_delay"].find((key) => key in fields) ?? "cron";
  showFieldsOfKind();
  show({});
  form.hidden = false;
  $(kind.value).focus();
  $(kind.value).select();
  previewSoon();
}

export function closeForm() {
  nextTurn();
  if (form.contains(document.activeElement)) $("job-actions").lastChild?.focus();
  form.hidden = true;
}

form.addEventListener("input", () => {
  showFieldsOfKind();
  previewSoon();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  nextTurn();
  try {
    const changed = await post(`jobs/${job.id}/reschedule`, typed());
    closeForm();
    toast(`Rescheduled: ${changed.schedule.words}`);
    refreshAll();
  } catch (error) {
    show({ error })?.focus();
  }
});

$("reschedule-cancel").addEventListener("click", closeForm);
render($("zones"), ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value })));
