// Builds and updates the page. Text only ever enters it as text nodes and attribute values.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

export const empty = (text) => h("p", { class: "empty" }, text);

const keyOf = (node) => node.dataset?.key;

function update(node, model) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  updateChildren(node, [...model.childNodes]);
}

function updateChildren(parent, models) {
  const unused = [...parent.childNodes];
  const nodes = models.map((model) => {
    const index = unused.findIndex((n) => n.nodeName === model.nodeName && keyOf(n) === keyOf(model));
    if (index < 0) return model;
    const [node] = unused.splice(index, 1);
    update(node, model);
    return node;
  });
  for (const node of unused) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// Changes only what differs, so that focus, selection and scrolling outlast a refresh. Elements
// that have a `data-key` keep their identity when they move.
export function render(parent, ...children) {
  const focused = document.activeElement;
  updateChildren(parent, [...h("div", {}, children).childNodes]);
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
}

// Handles clicks on every element whose `data-action` is `name`, now or later.
export function onAction(name, handle) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(`[data-action="${name}"]`);
    if (element && element.ariaDisabled !== "true") handle(element.dataset);
  });
}

let toastTimer;

export function toast(text, { isError = false } = {}) {
  const element = $("toast");
  element.textContent = text;
  element.classList.toggle("error", isError);
  element.togglePopover(false); // Showing it anew puts it above an open dialog.
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), isError ? 8000 : 3000);
}
