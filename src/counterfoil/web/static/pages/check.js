import { ask } from "../api.js";
import { badge, element, field, form, percent, quiet, results, runChoice, withSpans } from "../parts.js";

export const title = "Check";
export const lead = "Find lines that are almost well-formed, and see where they go wrong.";

const MEANINGS = {
  detector: "The score is the chance that a line is genuine, by the standard of the run's training text.",
  discriminator: "The score is a GAN discriminator's, and is no calibrated probability.",
  likelihood: "The score is SLOR: the nats a token by which word order helps the model. Higher is better.",
};

export function build(runs) {
  const detectorsFirst = runs.toSorted((a, b) => (b.scores_by === "detector") - (a.scores_by === "detector"));
  const [select, chosen] = runChoice(detectorsFirst);
  const text = element("textarea", { rows: 5, required: true, maxlength: 20_000, dir: "auto" });
  const place = results("Each line gets a score here.");

  async function work() {
    const texts = text.value.split("\n").filter((line) => line.trim());
    if (!texts.length) throw new Error("there is no text to check");
    const { by, scores } = await ask(`/${chosen().id}/check`, { texts });
    const items = scores.map(({ text, score, suspects }) => {
      const marked = withSpans(text, suspects, ({ suspicion }, word) =>
        element("mark", { title: `Suspicion ${percent(suspicion)}` }, word),
      );
      const tone = by !== "detector" ? "skipped" : score < 0.5 ? "fail" : "pass";
      return element("li", {}, marked, score !== null && badge(tone, score.toFixed(2)));
    });
    const note = quiet(`${MEANINGS[by]} It does not tell whether a large language model wrote the text.`);
    return [element("ul", { class: "card list" }, ...items), note];
  }

  return [form("Check", place, work, field("Text, one a line", text, true), field("Run", select)), place];
}
