/** Hexagons: those of surge pricing, with their legend, and those that count cars. */
import { Overlay, Palette, toWorld } from "./map-view.js";

/** @typedef {import("./map-view.js").View} View */
/** @typedef {{x: number, y: number}[]} Ring In world coordinates. */

/**
 * The reply of GET /v1/surge.
 * @typedef {{features: SurgeFeature[]}} Surge
 * @typedef {object} SurgeFeature
 * @property {{type: string, coordinates: number[][][] | number[][][][]} | null} geometry
 * @property {{cell: string, multiplier: number}} properties
 */

/**
 * One of the fleet stream's cells. Its corners are [lat, lng].
 * @typedef {{count: number, free: number, boundary: number[][]}} CountCell
 */

/** From light orange to dark red. A multiplier takes the first step that reaches it. */
const SURGE_STEPS = [
  { upTo: 1.25, colour: "#fdc57b" },
  { upTo: 1.5, colour: "#fb923c" },
  { upTo: 1.75, colour: "#e8492a" },
  { upTo: Infinity, colour: "#a50f15" },
];
const LEGEND_LABELS = ["1.25×", "1.5×", "1.75×", "2×+"];

export class SurgeLayer {
  /** @type {{rings: Ring[], multiplier: number}[]} */
  #cells = [];
  #font;
  #overlay;
  #legend;

  /**
   * @param {L.Map} leaflet
   * @param {L.ControlPosition} position
   */
  constructor(leaflet, position) {
    this.#font = new Palette(leaflet).font;
    this.#overlay = new Overlay(leaflet, "surge", (context, view) => this.#paint(context, view));
    this.#legend = createLegend();
    const control = new L.Control({ position });
    control.onAdd = () => this.#legend;
    control.addTo(leaflet);
  }

  /**
   * Shows the cells whose price is raised, each with the highest multiplier among its products.
   * The legend shows while there is one.
   * @param {Surge | null} surge
   */
  set(surge) {
    /** @type {Map<string, {rings: Ring[], multiplier: number}>} */
    const cells = new Map();
    for (const { geometry, properties } of surge?.features ?? []) {
      const { cell, multiplier } = properties;
      if (!geometry || multiplier <= (cells.get(cell)?.multiplier ?? 1)) continue;
      const outlines = geometry.coordinates.flat(geometry.type === "MultiPolygon" ? 1 : 0);
      const rings = /** @type {number[][][]} */ (outlines).map((outline) =>
        outline.slice(1).map(([lng, lat]) => toWorld({ lat, lng })),
      );
      cells.set(cell, { rings, multiplier });
    }
    this.#cells = [...cells.values()];
    this.#legend.hidden = cells.size === 0;
    this.#overlay.repaint();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  #paint(context, view) {
    context.font = `700 12px ${this.#font}`;
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.lineJoin = "round";
    for (const { rings, multiplier } of this.#cells) {
      const step = SURGE_STEPS.findIndex(({ upTo }) => multiplier <= upTo);
      for (const ring of rings) {
        const box = trace(context, view, ring);
        if (!box) continue;
        context.fillStyle = context.strokeStyle = SURGE_STEPS[step].colour;
        context.globalAlpha = box.width > 400 ? 0.2 : 0.42;
        context.fill();
        context.globalAlpha = 0.8;
        context.lineWidth = 1;
        context.stroke();
        context.globalAlpha = 1;
        if (box.width < 64) continue;
        const text = `${multiplier}×`;
        const width = context.measureText(text).width + 12;
        context.beginPath();
        context.roundRect(box.x - width / 2, box.y - 10, width, 20, 10);
        context.fill();
        context.fillStyle = step < 2 ? "#431407" : "#fff";
        context.fillText(text, box.x, box.y + 0.5);
      }
    }
    return Infinity;
  }
}

function createLegend() {
  const legend = L.DomUtil.create("div", "map-legend");
  legend.hidden = true;
  L.DomUtil.create("strong", "", legend).textContent = "Surge";
  SURGE_STEPS.forEach(({ colour }, index) => {
    const step = L.DomUtil.create("span", "", legend);
    step.textContent = LEGEND_LABELS[index];
    step.style.borderColor = colour;
  });
  return legend;
}

const compact = new Intl.NumberFormat("en", { notation: "compact" });

export class CountLayer {
  /** @type {{ring: Ring, count: number, free: number}[]} */
  #cells = [];
  #leaflet;
  #palette;
  #overlay;

  /** @param {L.Map} leaflet */
  constructor(leaflet) {
    this.#leaflet = leaflet;
    this.#palette = new Palette(leaflet);
    this.#overlay = new Overlay(leaflet, "counts", (context, view) => this.#paint(context, view));
  }

  /** @param {CountCell[]} cells All of them; none to clear the layer. */
  set(cells) {
    if (cells.length === 0 && this.#cells.length === 0) return;
    this.#cells = cells.map(({ count, free, boundary }) => ({
      ring: boundary.map(([lat, lng]) => toWorld({ lat, lng })),
      count,
      free,
    }));
    this.#overlay.repaint();
  }

  /** For the map: the theme has changed. */
  restyle() {
    this.#palette = new Palette(this.#leaflet);
    this.#overlay.repaint();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  #paint(context, view) {
    const palette = this.#palette;
    const most = this.#cells.reduce((most, { count }) => Math.max(most, count), 1);
    context.textAlign = "center";
    context.textBaseline = "middle";
    context.strokeStyle = palette.colour("land");
    context.lineWidth = 1.5;
    for (const { ring, count, free } of this.#cells) {
      const box = trace(context, view, ring);
      if (!box) continue;
      context.fillStyle = palette.colour("land"); // Quiets the street names under the figures.
      context.globalAlpha = 0.6;
      context.fill();
      context.fillStyle = palette.colour("count");
      context.globalAlpha = 0.15 + 0.6 * Math.sqrt(count / most);
      context.fill();
      context.globalAlpha = 1;
      context.stroke();
      if (box.width < 30) continue;
      const isRoomy = box.width >= 72;
      context.fillStyle = palette.colour("ink");
      context.font = `600 ${isRoomy ? 14 : box.width < 44 ? 10 : 12}px ${palette.font}`;
      context.fillText(compact.format(count), box.x, box.y - (isRoomy ? 7 : 0));
      if (!isRoomy) continue;
      context.font = `11px ${palette.font}`;
      context.fillText(`${compact.format(free)} free`, box.x, box.y + 9);
    }
    return Infinity;
  }
}

/**
 * Makes the ring the current path, and returns its middle and width; or null if it is out of view.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Ring} ring
 */
function trace(context, view, ring) {
  const [first] = ring;
  const xs = ring.map(({ x }) => {
    const step = x - first.x;
    return view.x(first.x) + (step - Math.round(step)) * view.scale;
  });
  const ys = ring.map(({ y }) => view.y(y));
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const box = { x: (left + right) / 2, y: (Math.min(...ys) + Math.max(...ys)) / 2 };
  if (!view.shows(box.x, box.y, right - left)) return null;
  context.beginPath();
  for (const [index, x] of xs.entries()) context.lineTo(x, ys[index]);
  context.closePath();
  return { ...box, width: right - left };
}
