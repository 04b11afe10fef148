"use strict";

// Sizes a canvas to its box on screen, and returns a cleared context that draws in CSS pixels.
function freshContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  return context;
}

// The nearest step of 1, 2 or 5 times a power of ten that is at most `limit`.
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * [5, 2, 1].find(factor => factor * power <= limit * 1.0001);
}

// A map in Web Mercator, whose world runs from 0 to 1. It loads nothing until `showTiles` is called.
class RouteMap {
  constructor(canvas, data, onPick) {
    Object.assign(this, { canvas, data, tiles: null, selected: null });
    this.firstLongitude = data.segments.find(segment => segment.lines.length)?.lines[0][0][0] ?? 0;
    // Out and back, or with both lines measured, results would cover each other on one line.
    this.spread = data.segments.some(segment => segment.leg > 1 || segment.side !== data.segments[0].side);
    for (const item of [...data.segments, ...data.repaint]) item.paths = item.lines.map(line => line.map(p => this.project(p)));
    for (const item of data.markings) item.paths = [[this.project([item.longitude, item.latitude])]];
    let drag = null;
    canvas.onpointerdown = event => { drag = { x: event.clientX, y: event.clientY, moved: 0 }; canvas.setPointerCapture(event.pointerId); };
    canvas.onpointermove = event => {
      if (!drag) return;
      const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
      drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(dx, dy) };
      this.centre = [this.centre[0] - dx / this.scale, this.centre[1] - dy / this.scale];
      this.draw();
    };
    canvas.onpointerup = event => { if (drag?.moved < 4) onPick(this.nearest(event.offsetX, event.offsetY)); drag = null; };
    canvas.onwheel = event => { event.preventDefault(); this.zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, event.offsetX, event.offsetY); };
    this.fit(data.segments);
  }

  project([longitude, latitude]) {
    longitude -= 360 * Math.round((longitude - this.firstLongitude) / 360);
    return [longitude / 360 + 0.5, 0.5 - Math.asinh(Math.tan(latitude * Math.PI / 180)) / (2 * Math.PI)];
  }

  toScreen([x, y]) {
    return [(x - this.centre[0]) * this.scale + this.canvas.clientWidth / 2, (y - this.centre[1]) * this.scale + this.canvas.clientHeight / 2];
  }

  // Lines move to the right of the direction of travel, the right-hand line furthest.
  screenPaths(item) {
    const shift = this.spread && item.lines ? (item.side === "right" ? 10 : 3.5) : 0;
    return item.paths.map(path => path.map(point => this.toScreen(point)).map((point, index, points) => {
      const from = points[Math.max(0, index - 1)], to = points[Math.min(points.length - 1, index + 1)];
      const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
      return [point[0] - shift * Math.sin(angle), point[1] + shift * Math.cos(angle)];
    }));
  }

  fit(items) {
    const points = items.flatMap(item => item.paths.flat());
    if (!points.length && this.centre) return this.draw();
    const [low, high] = [Math.min, Math.max].map(pick => [0, 1].map(axis => points.reduce((best, p) => pick(best, p[axis]), points[0]?.[axis] ?? 0.5)));
    this.centre = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2];
    this.scale = Math.min(2 ** 27, 0.85 * this.canvas.clientWidth / (high[0] - low[0]), 0.85 * this.canvas.clientHeight / (high[1] - low[1]));
    this.draw();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.scale, offsets = [x - this.canvas.clientWidth / 2, y - this.canvas.clientHeight / 2];
    this.scale = Math.min(2 ** 30, Math.max(2 ** 10, before * factor));
    this.centre = this.centre.map((value, axis) => value + offsets[axis] * (1 / before - 1 / this.scale));
    this.draw();
  }

  nearest(x, y) {
    let best = null, least = 14;
    for (const item of [...this.data.segments, ...(this.showsMarkings ? this.data.markings : [])]) {
      for (const path of this.screenPaths(item)) path.forEach(([ax, ay], index) => {
        const [bx, by] = path[index + 1] ?? path[index], dx = bx - ax, dy = by - ay;
        const along = Math.min(1, Math.max(0, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
        const distance = Math.hypot(x - ax - along * dx, y - ay - along * dy) - (item.lines ? 0 : 5);
        if (distance < least) [best, least] = [item, distance];
      });
    }
    return best;
  }

  showTiles() {
    this.tiles = new Map();
    this.draw();
  }

  draw() {
    const context = freshContext(this.canvas), { segments, markings, colours } = this.data;
    context.lineCap = context.lineJoin = "round";
    const stroke = (items, colour, width) => {
      context.beginPath();
      for (const path of items.flatMap(item => this.screenPaths(item))) {
        context.moveTo(path[0][0] + 0.01, path[0][1]);
        for (const point of path) context.lineTo(...point);
      }
      Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
    };
    if (this.tiles) this.drawTiles(context);
    if (this.selected) stroke([this.selected], "#1d243055", 22);
    // Failures come last, so that they show however far the map is zoomed out.
    for (const result of ["no data", "measured", "pass", "inconclusive", "fail"]) {
      stroke(segments.filter(segment => segment.result === result), colours[result], 6);
    }
    const inView = markings.map(marking => this.toScreen(marking.paths[0][0]))
      .filter(([x, y]) => x > 0 && y > 0 && x < this.canvas.clientWidth && y < this.canvas.clientHeight);
    this.showsMarkings = inView.length <= 150;  // more would hide the route
    Object.assign(context, { textAlign: "center", textBaseline: "middle", strokeStyle: "#fff", fillStyle: "#1d2430", lineWidth: 3 });
    const write = (text, x, y) => { context.strokeText(text, x, y); context.fillText(text, x, y); };
    if (this.showsMarkings) inView.forEach(point => write("◆", ...point));
    else write("Zoom in to see the markings", this.canvas.clientWidth - 100, this.canvas.clientHeight - 16);
    const start = segments.find(segment => segment.paths.length)?.paths[0][0];
    if (start) write("Start", this.toScreen(start)[0], this.toScreen(start)[1] - 14);
    const [unit, metres] = this.data.unit, perPixel = 40075017 / Math.cosh(2 * Math.PI * (this.centre[1] - 0.5)) / this.scale / metres;
    const length = roundStep(140 * perPixel);
    context.fillRect(16, this.canvas.clientHeight - 14, length / perPixel, 3);
    write(`${+length.toPrecision(2)} ${unit}`, 16 + length / perPixel / 2, this.canvas.clientHeight - 24);
  }

  drawTiles(context) {
    const level = Math.max(0, Math.min(19, Math.round(Math.log2(this.scale / 256)))), count = 2 ** level, size = this.scale / count;
    const [left, top] = this.toScreen([0, 0]);
    for (let x = Math.floor(-left / size); left + x * size < this.canvas.clientWidth; x++) {
      for (let y = Math.max(0, Math.floor(-top / size)); y < count && top + y * size < this.canvas.clientHeight; y++) {
        const address = `https://tile.openstreetmap.org/${level}/${(x % count + count) % count}/${y}.png`;
        if (!this.tiles.has(address)) this.tiles.set(address, Object.assign(new Image(), { src: address, onload: () => this.draw() }));
        if (this.tiles.get(address).naturalWidth) context.drawImage(this.tiles.get(address), left + x * size, top + y * size, size + 0.5, size + 0.5);
      }
    }
  }
}
