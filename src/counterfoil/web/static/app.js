import { ask } from "./api.js";
import { element, problem } from "./parts.js";
import * as rewrite from "./pages/rewrite.js";
import * as generate from "./pages/generate.js";
import * as explore from "./pages/explore.js";
import * as check from "./pages/check.js";
import * as forgery from "./pages/forgery.js";
import * as runs from "./pages/runs.js";

const PAGES = { rewrite, generate, explore, check, forgery, runs };
const main = document.querySelector("main");

try {
  const all = (await ask("")).runs;
  const able = (name) => all.filter((run) => run.pages.includes(name));
  const names = Object.keys(PAGES).filter((name) => able(name).length);
  const links = names.map((name) => element("a", { href: `#${name}` }, PAGES[name].title));
  document.querySelector("nav").append(...links);

  // A page is built once, so that what was typed into it is still there on coming back.
  const built = {};
  const show = () => {
    const name = names.find((each) => `#${each}` === location.hash) ?? names[0];
    const { title, lead, build } = PAGES[name];
    if (!built[name]) {
      const heading = [element("h1", {}, title), element("p", { class: "lead" }, lead)];
      main.append((built[name] = element("section", {}, ...heading, ...build(able(name)))));
    }
    for (const [each, section] of Object.entries(built)) section.hidden = each !== name;
    for (const link of links) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    document.title = `${title} · counterfoil`;
  };
  show();
  addEventListener("hashchange", () => {
    show();
    main.focus({ preventScroll: true });
  });
} catch (error) {
  main.append(problem(error));
}
