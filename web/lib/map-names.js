/** Street names, along the straight stretches of one tile. None crosses its edge, so none is cut. */

/** @typedef {import("./map-streets.js").Street} Street */
/** @typedef {{x: number, y: number}} Pixel */

/** By rank, from service roads to motorways: the least zoom that shows a name. */
const FIRST_ZOOM = [17, 16, 15, 14, 14, 14, 14];
const BEND_PX = 2.5; // How far a street may stray from under its name.
const STRIDE_PX = 12;
const CLEARANCE_PX = 15;
const REPEAT_PX = 280;
const EDGE_PX = 8;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./map-view.js").Palette} palette
 * @param {number} zoom
 * @param {Street[]} streets
 * @param {number} size Of the tile.
 */
export function paintNames(context, palette, zoom, streets, size) {
  context.font = `500 ${zoom < 16 ? 10.5 : zoom < 18 ? 11 : 13}px ${palette.font}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.fillStyle = palette.colour("name");
  context.strokeStyle = palette.colour("name-halo");
  context.lineWidth = 3;

  /** @type {{name: string, middle: Pixel, beads: Pixel[]}[]} */
  const placed = [];
  const named = streets.filter(({ name, rank }) => name && zoom >= FIRST_ZOOM[rank]);
  for (const { name = "", points } of named.sort((a, b) => b.rank - a.rank)) {
    const span = Math.ceil((context.measureText(name).width + 6) / STRIDE_PX);
    for (const beads of stretches(resample(points), span, size)) {
      const [from, to] = [beads[0], beads[span]];
      const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
      const clashes = placed.some((other) => {
        const apart = distance(middle, other.middle);
        if (other.name === name) return apart < REPEAT_PX;
        if (apart > ((span + other.beads.length) * STRIDE_PX) / 2 + CLEARANCE_PX) return false;
        return beads.some((a) => other.beads.some((b) => distance(a, b) < CLEARANCE_PX));
      });
      if (clashes) continue;
      placed.push({ name, middle, beads });
      context.save();
      context.translate(middle.x, middle.y);
      context.rotate(Math.atan((to.y - from.y) / (to.x - from.x))); // Never upside down.
      context.strokeText(name, 0, 0.5);
      context.fillText(name, 0, 0.5);
      context.restore();
    }
  }
}

/**
 * @param {Pixel} a
 * @param {Pixel} b
 */
function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * Points at even strides along a line.
 * @param {Pixel[]} points
 */
function resample(points) {
  const beads = [];
  let along = 0;
  for (let i = 1; i < points.length; i++) {
    const [from, to] = [points[i - 1], points[i]];
    const length = distance(from, to);
    for (; along < length; along += STRIDE_PX) {
      const share = along / length;
      beads.push({ x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share });
    }
    along -= length;
  }
  return beads;
}

/**
 * The runs of `span` strides that are straight and inside the tile, from the street's middle out.
 * @param {Pixel[]} beads
 * @param {number} span
 * @param {number} size
 */
function* stretches(beads, span, size) {
  const count = beads.length - span;
  const isInside = (/** @type {Pixel} */ { x, y }) =>
    Math.min(x, y) >= EDGE_PX && Math.max(x, y) <= size - EDGE_PX;
  for (let i = 0; i < count; i++) {
    const first = Math.floor((count - 1) / 2) + (i % 2 ? (i + 1) / 2 : -i / 2);
    const run = beads.slice(first, first + span + 1);
    const [from, to] = [run[0], run[span]];
    const chord = distance(from, to);
    if (!isInside(from) || !isInside(to) || chord < span * STRIDE_PX * 0.9) continue;
    const stray = (/** @type {Pixel} */ { x, y }) =>
      Math.abs((to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x)) / chord;
    if (run.every((bead) => stray(bead) <= BEND_PX)) yield run;
  }
}
