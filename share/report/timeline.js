// Draws the timeline, as shares of time or as single calls. lib/analysis/report/timeline.c writes its data.
// Times count from the start of the run, and a row is a thread or a GPU stream.
'use strict';

const AXIS_HEIGHT = 22;
const MOST_LABEL_WIDTH = 190;
const TICK_SPACING = 110;
const LEVEL_HEIGHT = 16;
const LEAST_WINDOW = 100;
const MOST_CALL_ROWS = 128;
const MOST_ARROWS = 400;
const MOST_TIP_LINES = 8;
const PIXELS_PER_BIN = 6; // wider bins hide more than the calls on the page do

// A shade for each slice of each cell, from letters and repeat counts.
function decodeCells(text, bins, slices) {
  const cells = new Uint8Array(bins * slices);
  let next = 0;
  for (const [, letters, repeats] of text.matchAll(new RegExp(`([a-z]{${slices}})(\\d*)`, 'g'))) {
    const cell = [...letters].map(letter => letter.charCodeAt(0) - 'a'.charCodeAt(0));
    for (let left = Number(repeats || 1); left > 0; left--, next += slices) cells.set(cell, next);
  }
  return cells;
}

// A row's calls by their start, callers first.
function decodeCalls(text, regions) {
  const numbers = decodeNumbers(text);
  const calls = [];
  for (let i = 0, start = 0, parent = null; i < numbers.length; i += 3) {
    start += numbers[i];
    const end = start + numbers[i + 1];
    while (parent && (parent.end < end || parent.end <= start)) parent = parent.parent;
    const call = {start, end, region: regions[numbers[i + 2]], parent, depth: parent ? parent.depth + 1 : 0};
    if (parent) (parent.callees ??= []).push(call);
    calls.push(call);
    parent = call;
  }
  return calls;
}

// Whether the time lies in the call itself, and in none of its callees.
function isOwnTime({start, end, callees = []}, time) {
  let [low, high] = [0, callees.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (callees[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return time >= start && time <= end && !(callees[low]?.start <= time);
}

function decodeMessages(text) {
  const numbers = decodeNumbers(text);
  const messages = [];
  for (let i = 0, sent = 0; i < numbers.length; i += 5) {
    const [gap, flight, from, to, size] = numbers.slice(i, i + 5);
    sent += gap;
    messages.push({sent, received: sent + (flight % 2 ? -(flight + 1) / 2 : flight / 2), from, to, bytes: size - 1});
  }
  return messages;
}

// A moment in nanoseconds, in the unit that suits `scale` and with the digits that tell steps apart.
function formatTime(time, scale, step) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'us']].find(([size]) => scale >= size) ?? [1, 'ns'];
  return `${(time / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / Math.max(1, step)) - 1e-9)))} ${unit}`;
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

class Timeline extends Picture {
  constructor(root) {
    const all = selector => [...root.querySelectorAll(selector)];
    const rowCount = all('[data-cells]').reduce((sum, item) => sum + Number(item.dataset.size), 0);
    super(root, new Axis(Math.max(1, root.dataset.end - root.dataset.start), LEAST_WINDOW), new Axis(rowCount, 1));
    for (const key of ['start', 'bins', 'slices']) this[key] = Number(root.dataset[key]);
    this.shortest = Number(root.querySelector('.reach').dataset.shortest);
    const region = item => ({name: item.textContent, colour: item.style.getPropertyValue('--colour')});
    this.shades = [];
    for (const item of all('[data-shade]')) this.shades[item.dataset.shade] = region(item);
    let nextRow = 0;
    this.bands = all('[data-cells]').map(item => ({
      label: item.textContent,
      from: nextRow,
      to: nextRow += Number(item.dataset.size),
      cells: decodeCells(item.dataset.cells, this.bins, this.slices),
    }));
    const regions = all('.regions li').map(region);
    this.rows = all('[data-calls]').map((item, from) => ({
      label: item.textContent,
      from,
      to: from + 1,
      rank: Number(item.dataset.rank),
      between: 'computes' in item.dataset ? regions[0] : null,
      calls: decodeCalls(item.dataset.calls, regions),
    }));
    this.messages = decodeMessages(root.dataset.messages);
    this.command = root.closest('section').querySelector('.command');
    this.wholeCommand = this.command.textContent;
    this.y.pixels = Math.min(640, 72 * rowCount);
    this.canvas.style.height = `${this.y.pixels + AXIS_HEIGHT}px`;
    this.redraw();
  }

  actions = {
    ArrowLeft: () => this.x.move(-0.25),
    ArrowRight: () => this.x.move(0.25),
    ArrowUp: () => this.chooseRow(-1),
    ArrowDown: () => this.chooseRow(1),
    '+': () => this.x.zoom(0.5, this.chosen && (this.chosen.start + this.chosen.end) / 2),
    '-': () => this.x.zoom(2),
    ']': () => this.y.zoom(0.5, this.row === undefined ? undefined : this.row + 0.5),
    '[': () => this.y.zoom(2),
    n: () => this.chooseCall(1),
    p: () => this.chooseCall(-1),
    Enter: () => this.chosen && this.x.show(this.chosen.start, this.chosen.end),
    c: () => { this.wantsCalls = !this.showsCalls; },
  };

  showAll() {
    super.showAll();
    this.row = this.chosen = this.wantsCalls = undefined;
  }

  chooseRow(step) {
    this.row = clamp(this.row === undefined ? this.y.from : this.row + step, 0, this.y.length - 1);
    this.chosen = undefined;
    this.y.reveal(this.row);
  }

  // Steps through the calls of the chosen row, from the first in view.
  chooseCall(step) {
    this.row ??= this.y.from;
    const calls = this.rows[this.row]?.calls ?? [];
    const next = this.chosen ? calls[calls.indexOf(this.chosen) + step] : calls.find(call => call.end > this.x.from);
    if (!next) return;
    this.chosen = next;
    this.wantsCalls = true;
    if (next.end <= this.x.from || next.start >= this.x.to) this.x.reveal(next.start);
    if (this.y.size > MOST_CALL_ROWS) this.y.zoom(MOST_CALL_ROWS / this.y.size, this.row);
  }

  draw() {
    const {context, x, y} = this;
    const labels = [...this.bands, ...this.rows.slice(y.from, y.from + MOST_CALL_ROWS)].map(row => row.label);
    x.offset = Math.ceil(Math.min(MOST_LABEL_WIDTH, Math.max(...labels.map(text => context.measureText(text).width)))) + 8;
    x.pixels = Math.max(1, this.canvas.clientWidth - x.offset);
    y.leastDrag = Math.max(2 * LABEL_HEIGHT, y.pixels / y.size);
    const rows = y.size <= MOST_CALL_ROWS ? this.rows.slice(y.from, y.to) : [];
    for (const row of rows) row.visible = row.calls.filter(call => call.end > x.from && call.start < x.to);
    this.showsCalls = rows.length > 0 && (this.wantsCalls ?? this.suitsCalls(rows));
    const strips = this.showsCalls ? rows : this.bands.filter(band => band.to > y.from && band.from < y.to);
    this.drawLabels(strips);
    this.drawAxis();
    context.beginPath();
    context.rect(x.offset, 0, x.pixels, y.pixels);
    context.clip();
    if (this.showsCalls) this.drawCalls(rows);
    else strips.forEach(band => this.drawShares(band));
    this.explain(this.showsCalls ? this.drawMessages() : '');
  }

  // Calls are better where all that could be seen are on the page and can be told apart, or bins are coarse.
  suitsCalls(rows) {
    const {x} = this;
    const isComplete = this.shortest <= 2 * x.size / x.pixels;
    const isSparse = rows.every(row => row.visible.length <= x.pixels);
    return (isComplete && isSparse) || x.pixels * x.length / this.bins / x.size > PIXELS_PER_BIN;
  }

  // Says what is drawn, and makes the section's command cut out the same window.
  explain(aboutMessages) {
    const {x, y} = this;
    this.status.textContent = this.showsCalls ? `Single calls, each below its caller. ${aboutMessages}` :
      'Each row stacks its innermost calls by their share of the time. Zoom in to see single calls.';
    const ranks = this.rows.slice(y.from, y.to).map(row => row.rank);
    const window = x.isWhole ? '' : ` --time ${this.start + x.from}ns:${this.start + x.to}ns`;
    const choice = y.isWhole || !ranks.length ? '' : ` --rank ${Math.min(...ranks)}-${Math.max(...ranks)}`;
    this.command.textContent = this.wholeCommand.replace(' ', `${window}${choice} `);
    if (this.chosen && document.activeElement === this.canvas) {
      const left = x.pixelOf(Math.max(x.from, this.chosen.start));
      this.showTip(this.describeCall(this.rows[this.row], this.chosen), left, y.pixelOf(this.row + 0.8));
    }
  }

  // The top of a row or a band, and its height without the gap below it.
  extent({from, to}) {
    const [top, bottom] = [from, to].map(row => Math.round(this.y.pixelOf(clamp(row, this.y.from, this.y.to))));
    return [top, bottom - top - (bottom - top > LABEL_HEIGHT ? 3 : 1)];
  }

  drawLabels(strips) {
    const {context} = this;
    let free = -Infinity;
    for (const strip of strips) {
      const [top, height] = this.extent(strip);
      const middle = Math.max(LABEL_HEIGHT / 2, top + height / 2);
      const isChosen = this.row >= strip.from && this.row < strip.to;
      context.fillStyle = this.theme(isChosen ? 'accent' : 'muted');
      if (isChosen) context.clearRect(0, middle - LABEL_HEIGHT, this.x.offset, 2 * LABEL_HEIGHT);
      if (middle < free && !isChosen) continue;
      context.fillText(isChosen ? `▸${strip.label}` : strip.label, 0, middle);
      free = middle + LABEL_HEIGHT;
    }
    context.clearRect(this.x.offset - 1, 0, this.x.pixels + 1, this.y.pixels + AXIS_HEIGHT);
  }

  drawAxis() {
    const {context, x} = this;
    const [from, to, top] = [this.start + x.from, this.start + x.to, this.y.pixels];
    const step = roundStep(x.size * TICK_SPACING / x.pixels);
    context.fillStyle = this.theme('muted');
    context.fillRect(x.offset, top, x.pixels, 1);
    for (let tick = 0; tick <= x.size / step; tick++) {
      const time = (Math.ceil(from / step) + tick) * step;
      const left = Math.round(x.pixelOf(time - this.start));
      const label = formatTime(time, Math.max(-from, to), step);
      const half = context.measureText(label).width / 2;
      context.fillRect(left, top, 1, 5);
      if (left + half <= x.offset + x.pixels) context.fillText(label, left - half, top + 14);
    }
  }

  // The share of each shade in a band, over the bins that one pixel touches.
  mix(band, pixel) {
    const binAt = pixel => Math.floor(this.x.valueAt(pixel) * this.bins / this.x.length);
    const first = Math.min(this.bins - 1, binAt(pixel));
    const end = Math.max(first + 1, binAt(pixel + 1));
    const shares = new Float64Array(this.shades.length);
    for (let i = first * this.slices; i < end * this.slices; i++)
      shares[band.cells[i]] += 1 / ((end - first) * this.slices);
    return shares;
  }

  drawShares(band) {
    const [top, height] = this.extent(band);
    const colours = this.shades.map(({colour}) => colour.startsWith('#') ? colour : this.theme('ground'));
    for (let pixel = this.x.offset; pixel < this.x.offset + this.x.pixels; pixel++) {
      let y = top;
      this.mix(band, pixel).forEach((share, shade) => {
        if (!share) return;
        this.context.fillStyle = colours[shade];
        this.context.fillRect(pixel, y, 1, top + height - y);
        y += share * height;
      });
    }
  }

  // A call reaches from its level to the bottom of the row, and its callees are painted over it.
  drawCalls(rows) {
    const {context, x} = this;
    const ground = this.theme('ground');
    for (const row of rows) {
      const [top, height] = this.extent(row);
      const deepest = row.visible.reduce((most, call) => Math.max(most, call.depth), 0);
      row.level = Math.min(LEVEL_HEIGHT, Math.max(height - LEVEL_HEIGHT, height / 3) / (deepest || 1));
      context.fillStyle = ground;
      context.fillRect(x.offset, top, x.pixels, height);
      if (row.between && row.calls.length) {
        const [left, right] = this.pixelsOf({start: row.calls[0].start, end: row.calls.at(-1).end});
        context.fillStyle = row.between.colour;
        context.fillRect(left, top, right - left, height);
      }
      for (const call of row.visible) {
        const [left, right] = this.pixelsOf(call);
        const [y, width] = [top + Math.round(call.depth * row.level), right - left];
        context.fillStyle = call.region.colour;
        context.fillRect(left, y, Math.max(0.25, width > 4 ? width - 0.7 : width), top + height - y);
        const hasRoom = call.callees ? row.level >= LABEL_HEIGHT : top + height - y >= LABEL_HEIGHT;
        if (width > 30 && hasRoom) this.drawName(call.region.name, left, y, width);
      }
      if (row.from === this.row && this.chosen) this.outline(this.chosen, top, height);
    }
  }

  pixelsOf({start, end}) {
    return [start, end].map(time => this.x.pixelOf(clamp(time, this.x.from, this.x.to)));
  }

  drawName(name, left, top, width) {
    const room = Math.floor((width - 6) / 6.3);
    this.context.fillStyle = '#1f2328';
    this.context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 3, top + 8, width - 6);
  }

  outline(call, top, height) {
    const [left, right] = this.pixelsOf(call);
    Object.assign(this.context, {strokeStyle: this.theme('ink'), lineWidth: 2});
    this.context.strokeRect(left, top + 1, Math.max(1, right - left), height - 2);
  }

  // Returns a sentence on them.
  drawMessages() {
    const {context, x, y} = this;
    const isShown = row => row >= y.from && row < y.to;
    const visible = this.messages.filter(({sent, received, from, to}) =>
      Math.max(sent, received) >= x.from && Math.min(sent, received) <= x.to && (isShown(from) || isShown(to)));
    if (visible.length > MOST_ARROWS) return `Zoom in to see the ${formatCount(visible.length)} messages as arrows.`;
    Object.assign(context, {strokeStyle: this.theme('ink'), fillStyle: this.theme('ink'), lineWidth: 1});
    for (const {sent, received, from, to} of visible) {
      const [x0, y0, x1, y1] = [x.pixelOf(sent), y.pixelOf(from + 0.7), x.pixelOf(received), y.pixelOf(to + 0.7)];
      const angle = Math.atan2(y1 - y0, x1 - x0);
      context.stroke(new Path2D(`M${x0} ${y0}L${x1} ${y1}`));
      const barbs = [-0.4, 0.4].map(turn => `L${x1 - 7 * Math.cos(angle + turn)} ${y1 - 7 * Math.sin(angle + turn)}`);
      context.fill(new Path2D(`M${x1} ${y1}${barbs.join('')}Z`));
    }
    return visible.length ? `Messages, as arrows: ${formatCount(visible.length)}.` : '';
  }

  formatMoment(time) {
    return formatTime(this.start + time, Math.max(-this.start, this.start + this.x.to), this.x.size / this.x.pixels);
  }

  describe(x, y) {
    const [time, index] = [this.x.valueAt(x), this.y.cellAt(y)];
    if (this.showsCalls) {
      const row = this.rows[index];
      const level = (y - this.extent(row)[0]) / row.level;
      const call = row.visible.findLast(call => call.start <= time && call.end >= time && call.depth <= level);
      if (call) return this.describeCall(row, call);
      const isBetween = row.between && time > row.calls[0]?.start && time < row.calls.at(-1).end;
      return [[`${row.label} at ${this.formatMoment(time)}`], ...isBetween ? [[row.between.name, row.between.colour]] : []];
    }
    const band = this.bands.find(band => band.to > index);
    const parts = [...this.mix(band, x)].map((share, shade) => ({share, ...this.shades[shade]}))
        .filter(part => part.share).sort((a, b) => b.share - a.share);
    return [[`${band.label} at ${this.formatMoment(time)}`],
      ...parts.map(part => [`${Math.round(100 * part.share)}% ${part.name}`, part.colour])];
  }

  describeCall(row, call) {
    const lines = [[call.region.name, call.region.colour],
      [`${formatDuration(call.end - call.start)} on ${row.label}, from ${this.formatMoment(call.start)}`]];
    if (call.parent) lines.push([`in ${call.parent.region.name}`]);
    const holds = (index, time) => index === row.from && isOwnTime(call, time);
    for (const {sent, received, from, to, bytes} of this.messages) {
      const size = bytes < 0 ? 'a message' : formatBytes(bytes);
      if (holds(from, sent)) lines.push([`sends ${size} to ${this.rows[to].label}`]);
      if (holds(to, received)) lines.push([`receives ${size} from ${this.rows[from].label}`]);
      if (lines.length > MOST_TIP_LINES) return [...lines, ['…']];
    }
    return lines;
  }
}

for (const root of document.querySelectorAll('.timeline')) new Timeline(root);
