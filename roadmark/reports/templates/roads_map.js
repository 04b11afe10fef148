// The map. One finger and the plain wheel scroll the page past it.
const map = L.map("map", {
  preferCanvas: true, renderer: L.canvas({ tolerance: 5 }), scrollWheelZoom: false, dragging: !L.Browser.mobile,
  zoomSnap: 0, maxZoom: 21, attributionControl: false, zoomAnimation: false, fadeAnimation: false,
});
const drawn = L.layerGroup().addTo(map), ranks = L.layerGroup().addTo(map), highlight = L.layerGroup().addTo(map);
const MOST_RANKS = 60, SIDE_PIXELS = { left: -3.5, right: 3.5 };
const firstLongitude = (data.route[0]?.[0] ?? [...entries.values()].map(startOf).find(Boolean) ?? [0])[0];
// A route across the antimeridian stays in one piece.
const placeOf = ([longitude, latitude]) => L.latLng(latitude, longitude + 360 * Math.round((firstLongitude - longitude) / 360));
let shownOnMap = [];

// Lines a lane apart would cover each other at most zooms, so each is drawn a few pixels to its side.
const SideLine = L.Polyline.extend({
  _projectLatlngs(places, rings, bounds) {
    L.Polyline.prototype._projectLatlngs.call(this, places, rings, bounds);
    if (!(places[0] instanceof L.LatLng) || !this.options.aside) return;
    const exact = places.map(place => this._map.project(place));
    rings.at(-1).forEach((point, n) => {
      const way = exact[Math.min(n + 1, exact.length - 1)].subtract(exact[Math.max(n - 1, 0)]);
      const scale = this.options.aside / (Math.hypot(way.x, way.y) || 1);
      point.x -= way.y * scale, point.y += way.x * scale;
    });
  },
});

function layerOf(entry, style) {
  const isReading = entry.kind == "readings", aside = (SIDE_PIXELS[entry.values.side] ?? 0) * (isReading ? 2.6 : 1);
  const colour = data.colours[entry.grade], dashArray = entry.values.pattern == "dashed" && entries.size < 5000 ? "8 3" : null;
  return entry.isMarking
    ? L.circleMarker(placeOf(entry.shape), { radius: 5, color: "#fff", weight: 1, fillColor: colour, fillOpacity: 1, ...style })
    : new SideLine(entry.shape.map(line => line.map(placeOf)), { color: colour, weight: 4, lineCap: "butt", aside, dashArray, ...style });
}

function drawMap(shown) {
  // Work lies on top, so that a click picks the whole job and not a segment of it.
  const height = entry => 2 * Boolean(entry.rank) + entry.isMarking;
  shownOnMap = shown.filter(startOf).sort((a, b) => height(a) - height(b));
  drawn.clearLayers();
  drawn.addLayer(L.polyline(data.route.map(line => line.map(placeOf)), { color: "#c9ced6", weight: 1.5, interactive: false }));
  for (const entry of shownOnMap) drawn.addLayer(entry.layer ??= layerOf(entry).on("click", () => choose(entry, "map")));
  drawRanks();
}

// Numbers tie the map to the list of work. Those that would cover a worse one wait for a closer zoom.
function drawRanks() {
  const bounds = map.getBounds(), taken = [];
  ranks.clearLayers();
  for (const entry of shownOnMap.filter(each => each.rank).sort((a, b) => a.rank - b.rank)) {
    const place = placeOf(startOf(entry)), point = map.latLngToLayerPoint(place);
    if (taken.length >= MOST_RANKS || !bounds.contains(place) || taken.some(other => other.distanceTo(point) < 24)) continue;
    const className = entry.dueIn == "repaint_markings" ? "rank marking" : "rank";
    const icon = L.divIcon({ className, html: element("span", {}, entry.rank), iconSize: [10 + 7 * `${entry.rank}`.length, 16], iconAnchor: [-6, 22] });
    ranks.addLayer(L.marker(place, { icon, keyboard: false }).on("click", () => choose(entry, "map")));
    taken.push(point);
  }
}

function showAllOnMap(shown = shownOnMap) {
  const places = shown.flatMap(entry => entry.isMarking ? [entry.shape] : entry.shape.flat());
  const all = places.length ? places : data.route.flat();
  map.invalidateSize({ animate: false });
  map.fitBounds(L.latLngBounds(all.length ? all.map(placeOf) : [[0, 0]]), { padding: [35, 35], maxZoom: 19, animate: false });
}

function markOnMap(entry, mayMove) {
  highlight.clearLayers();
  if (!entry || !startOf(entry)) return;
  const style = { color: CHOSEN, weight: 14, opacity: .45, fillOpacity: 0, dashArray: null, interactive: false };
  highlight.addLayer(layerOf(entry, style));
  const bounds = L.latLngBounds((entry.isMarking ? [entry.shape] : entry.shape.flat()).map(placeOf));
  if (mayMove && (!map.getBounds().contains(bounds) || map.getZoom() < 14)) map.fitBounds(bounds.pad(1), { maxZoom: 17, animate: false });
}

function startMap() {
  showAllOnMap([...entries.values()]);
  map.on("moveend", drawRanks);
  L.control.scale({ metric: unit == "km", imperial: unit == "mi" }).addTo(map);
  byId("whole").onclick = () => showAllOnMap();
  byId("map").addEventListener("wheel", event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    map.setZoomAround(map.mouseEventToContainerPoint(event), map.getZoom() - Math.sign(event.deltaY) / 2);
  }, { passive: false });
  if (!data.baseMap) return;
  L.control.attribution({ prefix: element("span", {}, data.baseMap.credit).outerHTML }).addTo(map);
  L.tileLayer(data.baseMap.address, { maxNativeZoom: 19, maxZoom: 21, opacity: .7, referrerPolicy: "origin" })
    .on("tileerror", () => byId("tile-problem").hidden = false).addTo(map);
}
