import { ask } from "../api.js";
import { choice, element, field, form, percent, quiet, results, slider, withSpans } from "../parts.js";

export const title = "Rewrite";
export const lead = "Give a sentence another label, and keep the rest of it.";

export function build(runs) {
  // Runs that share a label's value answer side by side, whatever they call its column.
  const offers = runs.flatMap((run) =>
    Object.entries(run.labels).flatMap(([column, values]) => values.map((value) => ({ run, column, value }))),
  );
  const values = [...new Set(offers.map(({ value }) => value))];
  const to = choice(values.map((value) => [value, value]));
  to.selectedIndex = Math.max(0, values.indexOf("positive"));
  const text = element("input", { required: true, maxlength: 1000, dir: "auto" });
  text.value = values.includes("positive") ? "The soup was cold and the waiter was rude." : "";
  const [strengthField, strength] = slider("Strength", 0, 4, 0.25, 1);
  const place = results("Each run that knows the label will answer here.");

  // Each card waits by itself, so that a slow run holds up no other.
  function card({ run, column, value }) {
    const asked = { text: text.value, to: `${column}=${value}`, strength: Number(strength.value), top: 4 };
    const body = results();
    body.show(() => ask(`/${run.id}/rewrite`, asked).then(answer));
    return element("article", { class: "card" }, element("h2", {}, run.name), body);
  }

  async function work() {
    const cards = offers.filter(({ value }) => value === to.value).map(card);
    const key = quiet(
      "New words are underlined. The deeper a word's shade, the less likely the model found it. " +
        "The confidence is the run's own, and runs high.",
    );
    return [element("div", { class: "cards" }, ...cards), key];
  }

  return [form("Rewrite", place, work, field("Sentence", text, true), field("To", to), strengthField), place];
}

function answer({ rewrites: [best, ...others] }) {
  const items = others.map((other) => element("li", {}, shaded(other)));
  return [
    element("p", { class: "large" }, shaded(best)),
    quiet(best.confidence === null ? "There is nothing to rewrite." : `Confidence ${percent(best.confidence)}`),
    ...(items.length ? [element("h3", {}, "Alternatives"), element("ul", { class: "list" }, ...items)] : []),
  ];
}

function shaded({ text, words }) {
  return withSpans(text, words, ({ changed, probability }, word) => {
    const surprise = probability === null ? 0 : Math.min(1, -Math.log(probability) / 12);
    const title = probability === null ? "Unknown to the model" : `Probability ${probability.toPrecision(2)}`;
    return element(changed ? "ins" : "span", { class: "word", title, "--shade": percent(0.45 * surprise) }, word);
  });
}
