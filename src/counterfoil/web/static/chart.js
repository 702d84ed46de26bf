import { element } from "./parts.js";

const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [320, 150, 44, 22, 8];
const short = (value) => String(Number(value.toPrecision(3)));

/** One figure against the seconds of training, from pairs of the two. */
export function chart(name, points) {
  const values = points.map(([, value]) => value);
  const [low, high, end] = [Math.min(...values), Math.max(...values), points.at(-1)[0]];
  const x = (seconds) => LEFT + ((WIDTH - LEFT - MARGIN) * seconds) / (end || 1);
  const y = (value) => MARGIN + (HEIGHT - BOTTOM - MARGIN) * (high > low ? (high - value) / (high - low) : 0.5);
  const text = (left, top, anchor, words) => element("text", { x: left, y: top, "text-anchor": anchor }, words);
  const label = `${name}, from ${short(values[0])} to ${short(values.at(-1))} over ${short(end)} seconds`;
  const drawing = element(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    element("path", { class: "axis", d: `M${LEFT} ${MARGIN}V${HEIGHT - BOTTOM}H${WIDTH - MARGIN}` }),
    element("path", { class: "line", d: `M${points.map(([s, v]) => `${x(s)} ${y(v)}`).join("L")}` }),
    element("circle", { cx: x(end), cy: y(values.at(-1)), r: 3 }),
    ...[...new Set([low, high])].map((value) => text(LEFT - 6, y(value) + 4, "end", short(value))),
    text(LEFT, HEIGHT - 4, "start", "0"),
    text(WIDTH - MARGIN, HEIGHT - 4, "end", `${short(end)} s`),
  );
  return element("figure", { class: "card" }, element("figcaption", {}, name), drawing);
}
