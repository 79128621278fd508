// Draws the overview timeline and zooms it. lib/analysis/report/timeline.c writes the data that it reads.
'use strict';

const AXIS_HEIGHT = 22;
const LABEL_HEIGHT = 12;
const MOST_LABEL_WIDTH = 190;
const LEAST_BINS = 8;
const LEAST_DRAG = 4;
const TICK_SPACING = 110;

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

// A time in nanoseconds, in the unit that suits `scale` and with the digits that tell steps apart.
function formatTime(time, scale, step) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'us']].find(([size]) => scale >= size) ?? [1, 'ns'];
  return `${(time / size).toFixed(Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9)))} ${unit}`;
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * [1, 2, 5, 10].find(factor => factor * power >= least);
}

class Timeline {
  constructor(root) {
    this.start = Number(root.dataset.start);
    this.end = Number(root.dataset.end);
    this.bins = Number(root.dataset.bins);
    this.slices = Number(root.dataset.slices);
    this.shades = [];
    for (const item of root.querySelectorAll('[data-shade]'))
      this.shades[item.dataset.shade] = {name: item.textContent, colour: item.style.getPropertyValue('--colour')};
    this.bands = [...root.querySelectorAll('[data-cells]')].map(item => ({
      label: item.textContent,
      cells: decodeCells(item.dataset.cells, this.bins, this.slices),
    }));
    this.bandHeight = Math.max(6, Math.min(32, Math.floor(640 / this.bands.length)));
    this.canvas = root.querySelector('canvas');
    this.canvas.style.height = `${this.bands.length * this.bandHeight + AXIS_HEIGHT}px`;
    this.context = this.canvas.getContext('2d');
    this.tip = root.querySelector('.tip');
    this.selection = root.querySelector('.selection');
    this.command = root.closest('section').querySelector('.command');
    this.wholeCommand = this.command.textContent;
    this.listen(root);
    this.show(0, this.bins);
  }

  listen(root) {
    const {canvas} = this;
    const place = event => {
      const box = canvas.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    canvas.addEventListener('pointerdown', event => { this.dragStart = place(event)[0]; });
    canvas.addEventListener('pointermove', event => this.hover(...place(event)));
    canvas.addEventListener('pointerleave', () => { this.tip.hidden = true; });
    canvas.addEventListener('dblclick', () => this.show(0, this.bins));
    addEventListener('pointerup', event => this.endDrag(place(event)[0]));
    addEventListener('pointercancel', () => this.endDrag(this.dragStart));
    addEventListener('resize', () => this.draw());
    for (const button of root.querySelectorAll('button'))
      button.addEventListener('click', () => {
        const count = this.count * Number(button.dataset.zoom ?? 1);
        this.show(this.first + this.count * Number(button.dataset.move ?? 0) + (this.count - count) / 2, count);
      });
  }

  timeOf(bin) {
    return this.start + (this.end - this.start) * bin / this.bins;
  }

  binAt(x) {
    return this.first + this.count * Math.max(0, Math.min(1, (x - this.left) / this.width));
  }

  // Shows `count` bins from `first` on, and makes the section's command cut out the same window.
  show(first, count) {
    this.count = Math.min(this.bins, Math.max(LEAST_BINS, Math.round(count)));
    this.first = Math.max(0, Math.min(this.bins - this.count, Math.round(first)));
    const cut = `${Math.floor(this.timeOf(this.first))}ns:${Math.ceil(this.timeOf(this.first + this.count))}ns`;
    this.command.textContent =
        this.count === this.bins ? this.wholeCommand : this.wholeCommand.replace(' ', ` --time ${cut} `);
    this.draw();
  }

  // The share of each shade in a band, over the bins that the stretch from one x to another touches.
  mix(band, from, to) {
    const first = Math.min(this.first + this.count - 1, Math.floor(this.binAt(from)));
    const end = Math.max(first + 1, Math.floor(this.binAt(to)));
    const shares = new Float64Array(this.shades.length);
    for (let i = first * this.slices; i < end * this.slices; i++)
      shares[band.cells[i]] += 1 / ((end - first) * this.slices);
    return shares;
  }

  draw() {
    const {canvas, context} = this;
    const ratio = devicePixelRatio;
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = canvas.clientHeight * ratio;
    context.scale(ratio, ratio);
    context.font = '11px system-ui, sans-serif';
    const widest = Math.max(...this.bands.map(band => context.measureText(band.label).width));
    this.left = Math.ceil(Math.min(MOST_LABEL_WIDTH, widest)) + 8;
    this.width = Math.max(1, canvas.clientWidth - this.left);
    this.drawLabels();
    this.bands.forEach((band, index) => this.drawBand(band, index * this.bandHeight));
    this.drawAxis(this.bands.length * this.bandHeight);
  }

  drawLabels() {
    const {context, bands, bandHeight} = this;
    context.fillStyle = '#59636e';
    context.textBaseline = 'middle';
    for (let index = 0; index < bands.length; index += Math.ceil(LABEL_HEIGHT / bandHeight))
      context.fillText(bands[index].label, 0, Math.max(LABEL_HEIGHT / 2, (index + 0.5) * bandHeight));
    context.clearRect(this.left - 6, 0, this.width + 6, bands.length * bandHeight + AXIS_HEIGHT);
  }

  drawBand(band, top) {
    const height = this.bandHeight - (this.bandHeight > LABEL_HEIGHT ? 3 : 1);
    for (let x = this.left; x < this.left + this.width; x++) {
      let y = top;
      this.mix(band, x, x + 1).forEach((share, shade) => {
        if (!share) return;
        this.context.fillStyle = this.shades[shade].colour;
        this.context.fillRect(x, y, 1, top + height - y);
        y += share * height;
      });
    }
  }

  drawAxis(top) {
    const {context} = this;
    const [from, to] = [this.timeOf(this.first), this.timeOf(this.first + this.count)];
    const step = roundStep((to - from) * TICK_SPACING / this.width);
    context.fillStyle = '#59636e';
    context.fillRect(this.left, top, this.width, 1);
    for (let tick = 0; tick <= (to - from) / step; tick++) {
      const time = (Math.ceil(from / step) + tick) * step;
      const x = Math.round(this.left + this.width * (time - from) / (to - from));
      const label = formatTime(time, Math.max(-from, to), step);
      const half = context.measureText(label).width / 2;
      context.fillRect(x, top, 1, 5);
      if (x + half <= this.left + this.width) context.fillText(label, x - half, top + 14);
    }
  }

  hover(x, y) {
    const band = this.bands[Math.floor(y / this.bandHeight)];
    const isDragging = this.dragStart !== undefined;
    this.tip.hidden = isDragging || !band || x < this.left;
    if (isDragging) {
      const width = Math.abs(x - this.dragStart);
      this.selection.style.cssText = `left: ${Math.min(x, this.dragStart)}px; width: ${width}px;` +
          `top: ${this.canvas.offsetTop}px; height: ${this.bands.length * this.bandHeight}px`;
    } else if (!this.tip.hidden) {
      this.describe(band, x);
      this.tip.style.left = `${x > this.width / 2 ? x - this.tip.offsetWidth - 12 : x + 12}px`;
      this.tip.style.top = `${this.canvas.offsetTop + y + 12}px`;
    }
  }

  describe(band, x) {
    const line = (text, colour) => {
      const element = Object.assign(document.createElement('div'), {textContent: text});
      if (colour) element.style.setProperty('--colour', colour);
      return element;
    };
    const binLength = (this.end - this.start) / this.bins;
    const time = formatTime(this.timeOf(this.binAt(x)), Math.max(-this.start, this.end), binLength);
    const parts = [...this.mix(band, x, x + 1)].map((share, shade) => ({share, ...this.shades[shade]}))
        .filter(part => part.share).sort((a, b) => b.share - a.share);
    this.tip.replaceChildren(line(`${band.label} at ${time}`),
        ...parts.map(part => line(`${Math.round(100 * part.share)}% ${part.name}`, part.colour)));
  }

  endDrag(x) {
    const start = this.dragStart;
    if (start === undefined) return;
    this.dragStart = undefined;
    this.selection.style.cssText = '';
    const [from, to] = [this.binAt(Math.min(start, x)), this.binAt(Math.max(start, x))];
    if (Math.abs(x - start) >= LEAST_DRAG) this.show(from, to - from);
  }
}

for (const root of document.querySelectorAll('.timeline')) new Timeline(root);
