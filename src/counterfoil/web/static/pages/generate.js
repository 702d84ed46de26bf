import { ask } from "../api.js";
import { badge, button, choice, download, element, field, form, prose, quiet, results, runChoice, slider } from "../parts.js";

export const title = "Generate";
export const lead = "Draw new sentences at random. Copies of training text are marked.";

export function build(runs) {
  const [select, chosen] = runChoice(runs);
  const count = element("input", { type: "number", min: 1, max: 1000, value: 10, required: true });
  const [temperatureField, temperature] = slider("Temperature", 0, 1.5, 0.05, 0.8);
  const prefix = element("input", { maxlength: 1000, dir: "auto", placeholder: "Optional" });
  const labels = element("div", { class: "fields" });
  const place = results("The samples will appear here.");

  function offerLabels() {
    const fields = Object.entries(chosen().labels).map(([column, values]) =>
      field(column, choice([["", "Any"], ...values.map((value) => [`${column}=${value}`, value])])),
    );
    labels.replaceChildren(...fields);
  }
  select.addEventListener("change", offerLabels);
  offerLabels();

  async function work() {
    const { seed, samples } = await ask(`/${chosen().id}/generate`, {
      count: Number(count.value),
      temperature: Number(temperature.value),
      labels: [...labels.querySelectorAll("select")].map(({ value }) => value).filter(Boolean),
      prefix: prefix.value,
    });
    const lines = samples.map(({ text }) => `${text.replace(/[\r\n]+/g, " ")}\n`);
    const copies = samples.filter(({ copy }) => copy).length;
    const items = samples.map(({ text, copy }) =>
      element("li", {}, text.trim() ? prose(text) : quiet("(empty)"), copy && badge("warn", "copy")),
    );
    const save = button("Download", () => download("samples.txt", new Blob(lines, { type: "text/plain" })));
    const tally = samples[0].copy === null ? "unknown, as the run holds no text" : `${copies} of ${samples.length}`;
    return [
      element("div", { class: "bar" }, quiet(`Copies: ${tally}. Seed ${seed}.`), save),
      element("ul", { class: "card list" }, ...items),
    ];
  }

  const fields = [field("Run", select), field("Count", count), temperatureField, labels];
  return [form("Generate", place, work, ...fields, field("Prefix", prefix)), place];
}
