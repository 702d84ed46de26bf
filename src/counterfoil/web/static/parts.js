/** An element. Children that are strings become text, so no text is ever read as markup. */
export function element(tag, attributes = {}, ...children) {
  const svg = ["svg", "path", "text", "circle"].includes(tag);
  const made = document.createElementNS(`http://www.w3.org/${svg ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) made.style.setProperty(name, value);
    else if (value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const quiet = (...children) => element("p", { class: "quiet" }, ...children);
export const badge = (tone, text) => element("span", { class: `badge ${tone}` }, text);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);
export const prose = (...children) => element("span", { class: "text", dir: "auto" }, ...children);

export function problem({ message }) {
  const text = message[0].toUpperCase() + message.slice(1) + (/[.?]$/.test(message) ? "" : ".");
  return element("p", { class: "problem", role: "alert" }, text);
}

export function field(name, control, wide = false) {
  return element("label", { class: wide ? "field wide" : "field" }, element("span", {}, name), control);
}

/** A drop-down list, from pairs of a value and its text. */
export function choice(pairs) {
  return element("select", {}, ...pairs.map(([value, text]) => element("option", { value }, text)));
}

/** A list of runs, and a function that gives the chosen one. */
export function runChoice(runs) {
  const name = (run) => (run.name.includes(run.method) ? run.name : `${run.name} (${run.method})`);
  const select = choice(runs.map((run) => [run.id, name(run)]));
  return [select, () => runs[select.selectedIndex]];
}

/** A labelled slider that shows its value. */
export function slider(name, min, max, step, value) {
  const input = element("input", { type: "range", min, max, step, value, "aria-label": name });
  const shown = element("span", { class: "value", "aria-hidden": "true" }, String(value));
  input.addEventListener("input", () => (shown.textContent = input.value));
  return [element("label", { class: "field" }, element("span", {}, name, shown), input), input];
}

/** A place for results. Its `show` awaits them, and handles the waiting and any error. */
export function results(empty) {
  const place = element("div", { class: "results", "aria-live": "polite" });
  if (empty) place.append(element("p", { class: "empty" }, empty));
  let latest;
  place.show = async (work) => {
    const mine = (latest = Symbol());
    place.ariaBusy = "true";
    const children = await work().catch((error) => [problem(error)]);
    if (mine !== latest) return;
    place.replaceChildren(...children);
    place.ariaBusy = "false";
  };
  return place;
}

/** A form whose button, or Ctrl+Enter, shows the result of `work` in `place`. */
export function form(action, place, work, ...fields) {
  const submit = element("button", { class: "primary" }, action);
  const made = element("form", { class: "card controls" }, ...fields, submit);
  made.addEventListener("submit", (event) => {
    event.preventDefault();
    place.show(work);
  });
  made.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    made.requestSubmit();
  });
  return made;
}

/** The text, with each span wrapped by `wrap`. The server counts code points, not UTF-16 units. */
export function withSpans(text, spans, wrap) {
  const characters = [...text];
  const slice = (start, end) => characters.slice(start, end).join("");
  const parts = spans.flatMap((span, at) => [
    slice(spans[at - 1]?.end ?? 0, span.start),
    wrap(span, slice(span.start, span.end)),
  ]);
  return prose(...parts, slice(spans.at(-1)?.end ?? 0));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
