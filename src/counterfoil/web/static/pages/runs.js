import { ask, send } from "../api.js";
import { chart } from "../chart.js";
import { badge, button, download, element, field, problem, quiet, results, runChoice } from "../parts.js";

export const title = "Runs";
export const lead = "How each run was trained, and whether it is any good.";

const POLL = 1000;
const wait = () => new Promise((done) => setTimeout(done, POLL));

export function build(runs) {
  const [select, chosen] = runChoice(runs);
  const place = results("Loading…");

  async function open() {
    const { id } = chosen();
    const run = await ask(`/${id}`);
    const training = element("div", { "aria-live": "off" }, ...progress(run));
    follow(id, run, training);
    const rows = Object.entries(run.settings).map(([name, value]) => [name, JSON.stringify(value)]);
    const settings = element("details", { class: "card" }, element("summary", {}, "Settings"), facts(rows));
    const reviewing = run.has_text ? [element("h2", {}, "Review"), review(id)] : [];
    return [training, ...reviewing, settings];
  }

  select.addEventListener("change", () => place.show(open));
  place.show(open);
  return [element("div", { class: "card controls" }, field("Run", select)), place];
}

/** Keep the curves of an unfinished run up to date, for as long as they are on the page. */
async function follow(id, run, training) {
  try {
    while (!run.finished) {
      await wait();
      if (!training.isConnected) return;
      if (document.hidden || !training.checkVisibility()) continue;
      run = await ask(`/${id}`);
      training.replaceChildren(...progress(run));
    }
  } catch (error) {
    training.append(problem(error));
  }
}

function progress({ method, summary, metrics }) {
  const rows = [["Method", method]];
  if (summary) {
    const bits = summary.test_bits_per_character;
    rows.push(
      ["Texts", summary.sentences.toLocaleString("en")],
      ["Parameters", summary.parameters.toLocaleString("en")],
      ["Seconds", summary.seconds.toFixed(0)],
      ...(bits === null ? [] : [["Test bits a character", bits.toFixed(3)]]),
    );
  }
  rows.push(["State", summary ? "finished" : `unfinished: ${metrics.at(-1)?.phase ?? "starting"}`]);
  const names = new Set(metrics.flatMap(Object.keys).filter((name) => !["phase", "round", "seconds"].includes(name)));
  const charts = [...names].map((name) =>
    chart(
      name.replace("held_out", "held-out").replaceAll("_", " "),
      metrics.filter((record) => name in record).map((record) => [record.seconds, record[name]]),
    ),
  );
  const curves = charts.length
    ? element("div", { class: "cards charts" }, ...charts)
    : element("p", { class: "empty" }, summary ? "This run has no curves." : "No curves yet.");
  return [element("div", { class: "card" }, facts(rows)), element("h2", {}, "Training curves"), curves];
}

function facts(rows) {
  const pairs = rows.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  return element("dl", {}, ...pairs);
}

function review(id) {
  const place = results();
  const starter = (text) => button(text, () => place.show(() => ask(`/${id}/review`, {}).then(latest)));
  const save = () =>
    send(`/${id}/report`).then(
      async (response) => download("review.html", await response.blob()),
      (error) => place.append(problem(error)),
    );

  async function latest() {
    let found;
    try {
      while ((found = await ask(`/${id}/review`)).state === "running") await wait();
    } catch (error) {
      return [problem(error), starter("Try again")];
    }
    if (found.state === "none") {
      return [element("div", { class: "card bar" }, quiet("A quick review takes about ten seconds."), starter("Review this run"))];
    }
    const [{ headline, findings }] = found.review.subjects;
    const items = findings.map(({ verdict, question, summary }) =>
      element("li", {}, element("div", {}, question, quiet(summary)), badge(verdict, verdict)),
    );
    const actions = element("div", { class: "bar" }, button("Download the report", save), starter("Review again"));
    return [element("div", { class: "card" }, element("p", { class: "headline" }, headline), element("ul", { class: "list" }, ...items), actions)];
  }

  place.show(latest);
  return place;
}
