/** The zones of GET /v1/zones: outlines, names and set pickup points. map.css gives their looks. */
import { toLatLng } from "./map-view.js";

/** @import { Point, Zone, Zones } from "./types.js" */

const PANE = "zones";
/** A zone that is narrower than this on the screen goes without its name. */
const NAMED_FROM_PX = 48;

export class ZoneLayer {
  /** @type {{box: L.LatLngBounds, label: HTMLElement}[]} */
  #names = [];
  #leaflet;
  #group;

  /** @param {L.Map} leaflet As in `new ZoneLayer(map.leaflet).set(await api.get("/v1/zones"))`. */
  constructor(leaflet) {
    this.#leaflet = leaflet;
    if (!leaflet.getPane(PANE)) leaflet.createPane(PANE);
    this.#group = L.layerGroup().addTo(leaflet);
    leaflet.on("zoomend", () => this.#thinNames());
  }

  /** @param {Zones | null} zones Null clears the layer. */
  set(zones) {
    this.#group.clearLayers();
    this.#names = [];
    for (const zone of zones?.features ?? []) this.#add(zone);
    this.#thinNames();
  }

  /** @param {Zone} zone */
  #add({ geometry, properties: { name, service_area, pickup, queue_for } }) {
    const polygons = geometry.coordinates.map((rings) =>
      rings.map((ring) => ring.map(([lng, lat]) => toLatLng(this.#leaflet, { lat, lng }))),
    );
    const kind = service_area ? "service" : queue_for ? "queue" : "plain";
    // Leaflet fills by the even-odd rule, so a hole is one in either winding.
    const look = { pane: PANE, interactive: false, className: `map-zone map-zone-${kind}` };
    L.polygon(polygons, look).addTo(this.#group);

    // On the outline of each part: its middle may be a hole, or under another zone's name.
    for (const [outline] of polygons) {
      const box = L.latLngBounds(outline);
      const top = outline.filter(({ lat }) => lat === box.getNorth());
      const label = this.#mark(L.latLngBounds(top).getCenter(), "map-zone-name");
      label.textContent = name;
      this.#names.push({ box, label });
    }
    if (!pickup) return;
    const point = this.#mark(pickup, "map-zone-pickup");
    point.role = "img";
    point.ariaLabel = `Pickup point of ${name}`;
  }

  /**
   * @param {Point} point
   * @param {string} className
   */
  #mark(point, className) {
    const element = L.DomUtil.create("span", className);
    L.marker(toLatLng(this.#leaflet, point), {
      pane: PANE,
      icon: L.divIcon({ html: element, className: "", iconSize: [0, 0] }),
      interactive: false,
      keyboard: false,
      zIndexOffset: 1000,
    }).addTo(this.#group);
    return element;
  }

  #thinNames() {
    const x = (/** @type {L.LatLng} */ corner) => this.#leaflet.project(corner).x;
    for (const { box, label } of this.#names) {
      label.hidden = x(box.getNorthEast()) - x(box.getSouthWest()) < NAMED_FROM_PX;
    }
  }
}
