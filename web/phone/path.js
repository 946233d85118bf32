/** Distances, bearings, and walking along a route. */

/** @typedef {{lat: number, lng: number}} Point */
/** @typedef {Point & {heading?: number | null}} Pose */

const RADIANS = Math.PI / 180;
const DEGREE_M = 111_195;

/**
 * Metres east and north, on a plane that touches the globe at `from`: good within a city.
 * @param {Point} from
 * @param {Point} to
 */
function offset(from, to) {
  const lng = ((to.lng - from.lng + 540) % 360) - 180;
  return {
    east: lng * DEGREE_M * Math.cos(from.lat * RADIANS),
    north: (to.lat - from.lat) * DEGREE_M,
  };
}

/**
 * @param {Point} from
 * @param {Point} to
 */
export function metresBetween(from, to) {
  const { east, north } = offset(from, to);
  return Math.hypot(east, north);
}

/**
 * The point without its other fields, rounded to about 10 cm.
 * @param {Point} point
 * @returns {Point}
 */
export function pointOf({ lat, lng }) {
  return { lat: Number(lat.toFixed(6)), lng: Number(lng.toFixed(6)) };
}

/** A line of one or more points, whose places are named by their metres from its start. */
export class Path {
  /** @param {Point[]} points */
  constructor(points) {
    this.points = points;
    this.marks = [0];
    for (let i = 1; i < points.length; i++) {
      this.marks.push(this.marks[i - 1] + metresBetween(points[i - 1], points[i]));
    }
    this.length = this.marks[points.length - 1];
  }

  /**
   * @param {number} metres
   * @returns {Pose}
   */
  at(metres) {
    const clamped = Math.min(metres, this.length);
    const i = this.marks.findIndex((mark) => mark > 0 && mark >= clamped);
    if (i < 0) return this.points[0];
    const [from, to] = [this.points[i - 1], this.points[i]];
    const share = (clamped - this.marks[i - 1]) / (this.marks[i] - this.marks[i - 1]);
    const { east, north } = offset(from, to);
    return {
      lat: from.lat + (to.lat - from.lat) * share,
      lng: from.lng + (to.lng - from.lng) * share,
      heading: Math.round(Math.atan2(east, north) / RADIANS + 360) % 360,
    };
  }

  /**
   * The nearest place on the path, and how far the point is from it.
   * @param {Point} point
   */
  locate(point) {
    let best = { metres: 0, awayM: metresBetween(this.points[0], point) };
    for (let i = 1; i < this.points.length; i++) {
      const span = this.marks[i] - this.marks[i - 1];
      if (span === 0) continue;
      const leg = offset(this.points[i - 1], this.points[i]);
      const aim = offset(this.points[i - 1], point);
      const along = (leg.east * aim.east + leg.north * aim.north) / span ** 2;
      const share = Math.max(0, Math.min(1, along));
      const awayM = Math.hypot(aim.east - leg.east * share, aim.north - leg.north * share);
      if (awayM < best.awayM) best = { metres: this.marks[i - 1] + span * share, awayM };
    }
    return best;
  }

  /**
   * The points from there to the end.
   * @param {number} metres
   */
  after(metres) {
    return [this.at(metres), ...this.points.filter((_, i) => this.marks[i] > metres)];
  }
}
