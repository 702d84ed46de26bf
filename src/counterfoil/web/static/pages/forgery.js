import { ask } from "../api.js";
import { badge, button, element, field, percent, problem, prose, quiet, results, runChoice } from "../parts.js";

export const title = "Spot the forgery";
export const lead = "One of these is real, and the run wrote the other. Which is real?";

export function build(runs) {
  const [select, chosen] = runChoice(runs);
  const place = results("Dealing…");

  async function deal() {
    const { id } = chosen();
    const { round, texts, ...before } = await ask(`/${id}/rounds`, {});
    const outcome = element("div", { class: "bar" }, tally(before));
    const options = texts.map((text, at) =>
      element("button", { class: "card option large", onclick: () => vote(at) }, prose(text)),
    );

    async function vote(guess) {
      for (const option of options) option.disabled = true;
      const next = element("button", { class: "primary", onclick: again }, "Next pair");
      try {
        const { real, ...after } = await ask(`/${id}/votes`, { round, real: guess });
        options.forEach((option, at) => option.append(at === real ? badge("pass", "real") : badge("fail", "forgery")));
        const verdict = element("strong", {}, guess === real ? "You spotted it. " : "It fooled you. ");
        outcome.replaceChildren(tally(after, verdict), next);
      } catch (error) {
        outcome.replaceChildren(problem(error), next);
      }
      next.focus();
    }

    return [element("div", { class: "cards" }, ...options), outcome];
  }

  const dealOrRetry = () => deal().catch((error) => [problem(error), button("Try again", again)]);

  async function again() {
    await place.show(dealOrRetry);
    place.querySelector("button")?.focus();
  }

  select.addEventListener("change", () => place.show(dealOrRetry));
  place.show(dealOrRetry);
  return [element("div", { class: "card controls" }, field("Run", select)), place];
}

function tally({ votes, fooling_rate: rate }, verdict) {
  if (!rate) return quiet("No votes yet. Votes are kept with the run, and reach its review.");
  const interval = `95% interval ${percent(rate.low)} to ${percent(rate.high)}`;
  const count = `${votes} ${votes === 1 ? "vote" : "votes"}`;
  return quiet(verdict, `Fooling rate ${percent(rate.value)} of ${count} (${interval}). A perfect forger gets 50%.`);
}
