// What the timeline and the matrix share: a canvas that zooms by mouse, buttons and keys, and its tip.
'use strict';

const LEAST_DRAG = 4;
const LABEL_HEIGHT = 12;

// The whole numbers that html_number wrote: five bits to a character, lowest first.
function decodeNumbers(text) {
  const [more, last] = ['?'.charCodeAt(0), '_'.charCodeAt(0)];
  const numbers = [];
  for (let i = 0, value = 0, scale = 1; i < text.length; i++) {
    const code = text.charCodeAt(i);
    value += scale * ((code - more) % 32);
    scale *= 32;
    if (code >= last) {
      numbers.push(value);
      [value, scale] = [0, 1];
    }
  }
  return numbers;
}

// Three digits in the largest unit that the value reaches.
function formatScaled(value, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && value >= 999.5; unit++) value /= step;
  return `${unit ? value.toPrecision(3) : Math.round(value)} ${units[unit]}`;
}

const formatDuration = time => formatScaled(time, 1000, ['ns', 'us', 'ms', 's']);
const formatBytes = bytes => formatScaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
const formatCount = count => count.toLocaleString('en');
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// The part of an axis that is in view, in whole units, and the pixels that show it.
class Axis {
  constructor(length, least) {
    Object.assign(this, {length, least: Math.min(least, length), from: 0, size: length, offset: 0, pixels: 1});
  }

  get to() { return this.from + this.size; }
  get isWhole() { return this.size === this.length; }
  pixelOf(value) { return this.offset + this.pixels * (value - this.from) / this.size; }
  valueAt(pixel) { return this.from + this.size * clamp((pixel - this.offset) / this.pixels, 0, 1); }
  cellAt(pixel) { return Math.min(this.to - 1, Math.floor(this.valueAt(pixel))); }

  show(from, to) {
    this.size = clamp(Math.round(to - from), this.least, this.length);
    this.from = clamp(Math.round((from + to - this.size) / 2), 0, this.length - this.size);
  }

  zoom(factor, centre = this.from + this.size / 2) {
    this.show(centre - this.size * factor / 2, centre + this.size * factor / 2);
  }

  move(share) {
    const step = Math.sign(share) * Math.ceil(Math.abs(share) * this.size);
    this.show(this.from + step, this.to + step);
  }

  reveal(value) {
    if (value < this.from || value >= this.to) this.zoom(1, value + 0.5);
  }
}

// A subclass has draw(), describe(x, y), which gives the tip's lines, and `actions`, by key.
class Picture {
  constructor(root, x, y) {
    Object.assign(this, {root, x, y});
    for (const part of ['canvas', '.tip', '.selection', '.status'])
      this[part.replace('.', '')] = root.querySelector(part);
    this.context = this.canvas.getContext('2d');
    const {canvas} = this;
    const point = event => {
      const box = canvas.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    canvas.addEventListener('pointerdown', event => { this.dragStart = point(event); });
    canvas.addEventListener('pointermove', event => this.hover(...point(event)));
    for (const type of ['pointerleave', 'blur']) canvas.addEventListener(type, () => { this.tip.hidden = true; });
    canvas.addEventListener('dblclick', () => this.act('Escape'));
    canvas.addEventListener('keydown', event => {
      if (!event.ctrlKey && !event.metaKey && this.act(event.key)) event.preventDefault();
    });
    addEventListener('pointerup', event => this.endDrag(point(event)));
    addEventListener('pointercancel', () => this.endDrag(this.dragStart));
    addEventListener('resize', () => this.redraw());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.redraw());
    for (const button of root.querySelectorAll('[data-key]'))
      button.addEventListener('click', () => this.act(button.dataset.key));
  }

  act(key) {
    const action = key === 'Escape' ? () => this.showAll() : this.actions[key];
    if (!action) return false;
    this.tip.hidden = true;
    action();
    this.redraw();
    return true;
  }

  showAll() {
    for (const axis of [this.x, this.y]) axis.show(0, axis.length);
  }

  redraw() {
    const {canvas, context} = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = '11px system-ui, sans-serif';
    context.textBaseline = 'middle';
    this.draw();
  }

  // A colour of the style sheet, which depends on dark mode.
  theme(name) {
    return getComputedStyle(this.root).getPropertyValue(`--${name}`);
  }

  hover(x, y) {
    const isInside = (axis, pixel) => pixel >= axis.offset && pixel < axis.offset + axis.pixels;
    if (this.dragStart) {
      const [[left, right], [top, bottom]] = this.dragged([x, y]);
      this.selection.style.cssText = `left: ${this.canvas.offsetLeft + left}px; width: ${right - left}px;` +
          `top: ${this.canvas.offsetTop + top}px; height: ${bottom - top}px`;
    }
    this.showTip(!this.dragStart && isInside(this.x, x) && isInside(this.y, y) ? this.describe(x, y) : [], x, y);
  }

  // Each line is a text, and perhaps a colour to put before it.
  showTip(lines, x, y) {
    const {tip, canvas} = this;
    tip.hidden = !lines.length;
    tip.replaceChildren(...lines.map(([textContent, colour]) => {
      const line = Object.assign(document.createElement('div'), {textContent});
      if (colour) line.style.setProperty('--colour', colour);
      return line;
    }));
    tip.style.left = `${canvas.offsetLeft + (x > canvas.clientWidth / 2 ? x - tip.offsetWidth - 12 : x + 12)}px`;
    tip.style.top = `${canvas.offsetTop + y + 12}px`;
  }

  // The pixels that a drag selects on each axis. One that it hardly moves along stays as it is.
  dragged(end) {
    return [this.x, this.y].map((axis, i) => {
      const ends = [this.dragStart[i], end[i]].sort((a, b) => a - b);
      return ends[1] - ends[0] >= (axis.leastDrag ?? LEAST_DRAG) ? ends : [axis.offset, axis.offset + axis.pixels];
    });
  }

  endDrag(end) {
    if (!this.dragStart) return;
    this.dragged(end).forEach(([from, to], i) => {
      const axis = i ? this.y : this.x;
      axis.show(Math.floor(axis.valueAt(from)), Math.ceil(axis.valueAt(to)));
    });
    this.dragStart = undefined;
    this.selection.style.cssText = '';
    this.redraw();
  }
}
