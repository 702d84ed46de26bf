import { ask } from "../api.js";
import { element, field, form, prose, quiet, results, runChoice } from "../parts.js";

export const title = "Explore";
export const lead = "Slide from one sentence to another through a run's latent space.";

export function build(runs) {
  const [select, chosen] = runChoice(runs);
  const [first, last] = [0, 1].map(() => element("input", { required: true, maxlength: 1000, dir: "auto" }));
  const place = results("Give two sentences that are like the run's training text.");

  async function work() {
    const { texts } = await ask(`/${chosen().id}/explore`, { first: first.value, last: last.value });
    const shown = element("p", { class: "large" });
    const items = texts.map((text) => element("li", {}, prose(text)));
    const position = element("input", { type: "range", min: 0, max: texts.length - 1, value: 0 });
    const move = () => {
      shown.replaceChildren(prose(texts[position.value]));
      position.ariaValueText = texts[position.value];
      items.forEach((item, at) => (item.ariaCurrent = at === Number(position.value) ? "step" : null));
    };
    position.addEventListener("input", move);
    move();
    return [
      element("div", { class: "card" }, field("Position", position), shown),
      element("ol", { class: "card list path" }, ...items),
      quiet("The two ends are your sentences as the run rebuilds them."),
    ];
  }

  const fields = [field("From", first, true), field("To", last, true), field("Run", select)];
  return [form("Explore", place, work, ...fields), place];
}
