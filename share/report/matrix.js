// Draws who sent how much to whom, down to single ranks. lib/analysis/report/matrix.c writes its data.
'use strict';

const MATRIX_LEFT = 84;
const MATRIX_BELOW = 40;
const MOST_MATRIX_SIZE = 640;
const MOST_CELL_SIZE = 64;
const MOST_CELLS_ACROSS = 160;
const WIDEST_LINEAR_RATIO = 100;

// Pale yellow through red to dark purple, as in the other heat maps, for a shade from 0 to 1.
function heatColour(shade) {
  const stops = [[253, 240, 184], [249, 181, 86], [229, 96, 63], [163, 36, 95], [93, 38, 130]];
  const position = shade * (stops.length - 1);
  const stop = Math.min(Math.floor(position), stops.length - 2);
  return `rgb(${stops[stop].map((part, i) => part + (stops[stop + 1][i] - part) * (position - stop))})`;
}

class Matrix extends Picture {
  constructor(root) {
    let rank = 0;
    const ranks = decodeNumbers(root.dataset.ranks).map(step => rank += step);
    const grain = Number(root.dataset.grain);
    const slots = Math.ceil(ranks.length / grain);
    super(root, new Axis(slots, 2), new Axis(slots, 2));
    Object.assign(this, {ranks, grain, pairs: [], cursor: undefined});
    const numbers = decodeNumbers(root.dataset.pairs);
    for (let i = 0, index = 0; i < numbers.length; i += 3) {
      index += numbers[i];
      this.pairs.push({from: Math.floor(index / slots), to: index % slots, count: numbers[i + 1], bytes: numbers[i + 2]});
    }
    this.metric = this.pairs.some(pair => pair.bytes) ? 'bytes' : 'count';
    this.x.offset = MATRIX_LEFT;
    this.x.pixels = this.y.pixels = Math.min(MOST_MATRIX_SIZE, MOST_CELL_SIZE * slots);
    this.canvas.style.width = `${MATRIX_LEFT + this.x.pixels + 150}px`;
    this.canvas.style.height = `${this.y.pixels + MATRIX_BELOW}px`;
    this.redraw();
  }

  actions = {
    ArrowLeft: () => this.moveCursor(-1, 0),
    ArrowRight: () => this.moveCursor(1, 0),
    ArrowUp: () => this.moveCursor(0, -1),
    ArrowDown: () => this.moveCursor(0, 1),
    '+': () => [this.x, this.y].forEach((axis, i) => axis.zoom(0.5, this.cursor?.[i])),
    '-': () => [this.x, this.y].forEach(axis => axis.zoom(2)),
  };

  moveCursor(...steps) {
    this.cursor = [this.x, this.y].map((axis, i) => {
      const slot = clamp(this.cursor ? this.cursor[i] + steps[i] * this.width : axis.from, 0, axis.length - 1);
      axis.reveal(slot);
      return slot;
    });
  }

  // The key of the cell that shows a pair of slots. Cells are `width` slots wide and high.
  keyOf(to, from) {
    return Math.floor(from / this.width) * this.x.length + Math.floor(to / this.width);
  }

  sumCells() {
    const {x, y} = this;
    this.width = Math.ceil(Math.max(x.size, y.size) / MOST_CELLS_ACROSS);
    this.cells = new Map();
    const first = slot => slot - slot % this.width;
    const isShown = (axis, slot) => first(slot) < axis.to && first(slot) + this.width > axis.from;
    for (const {from, to, count, bytes} of this.pairs) {
      if (!isShown(x, to) || !isShown(y, from)) continue;
      const cell = this.cells.get(this.keyOf(to, from)) ?? {from: first(from), to: first(to), count: 0, bytes: 0};
      this.cells.set(this.keyOf(to, from), {...cell, count: cell.count + count, bytes: cell.bytes + bytes});
    }
  }

  draw() {
    const {context, x, y} = this;
    this.sumCells();
    const values = [...this.cells.values()].map(cell => cell[this.metric]).filter(value => value);
    const [least, most] = [Math.min(...values), Math.max(1, ...values)];
    const isLogarithmic = most > least * WIDEST_LINEAR_RATIO;
    this.drawAxes();
    this.drawKey(shade => isLogarithmic ? least * (most / least) ** shade : most * shade);
    context.beginPath();
    context.rect(x.offset, 0, x.pixels, y.pixels);
    context.clip();
    context.fillStyle = this.theme('ground');
    context.fill();
    for (const cell of this.cells.values()) {
      const value = cell[this.metric];
      context.fillStyle = heatColour(isLogarithmic ? Math.max(0, Math.log(value / least) / Math.log(most / least)) : value / most);
      context.fillRect(...this.boxOf(cell.to, cell.from));
    }
    const ranks = this.width * this.grain;
    this.status.textContent = ranks === 1 ? 'Each cell is one pair of ranks.' :
      `Each cell sums ${ranks} by ${ranks} ranks. ${this.width > 1 ? 'Zoom in for more.' : 'The command lists single pairs.'}`;
    if (this.cursor && document.activeElement === this.canvas) this.drawCursor();
  }

  boxOf(to, from) {
    const [left, top] = [this.x.pixelOf(to), this.y.pixelOf(from)].map(Math.round);
    const sizes = [this.x.pixelOf(to + this.width) - left, this.y.pixelOf(from + this.width) - top].map(Math.round);
    return [left, top, ...sizes.map(size => size >= 8 ? size - 1 : size)];
  }

  drawCursor() {
    const box = this.boxOf(...this.cursor.map(slot => slot - slot % this.width));
    Object.assign(this.context, {strokeStyle: this.theme('ink'), lineWidth: 2});
    this.context.strokeRect(...box);
    this.showTip(this.describe(this.x.pixelOf(this.cursor[0] + 0.5), this.y.pixelOf(this.cursor[1] + 0.5)), box[0] + box[2], box[1] + box[3]);
  }

  drawAxes() {
    const {context, x, y} = this;
    const labels = (axis, room, draw) => {
      const stride = 2 ** Math.max(0, Math.ceil(Math.log2(room * axis.size / axis.pixels)));
      for (let slot = Math.ceil(axis.from / stride) * stride; slot < axis.to; slot += stride)
        draw(this.ranks[slot * this.grain], Math.max(LABEL_HEIGHT / 2, axis.pixelOf(slot + 0.5)));
    };
    Object.assign(context, {fillStyle: this.theme('muted'), textAlign: 'center'});
    labels(x, 36, (rank, pixel) => context.fillText(rank, pixel, y.pixels + 12));
    context.fillText('receiver', x.offset + x.pixels / 2, y.pixels + 30);
    context.textAlign = 'right';
    labels(y, 18, (rank, pixel) => context.fillText(rank, x.offset - 6, pixel));
    context.textAlign = 'left';
    context.fillText('sender', 0, y.pixels / 2);
  }

  drawKey(valueOf) {
    const {context} = this;
    const [left, height] = [this.x.offset + this.x.pixels + 24, Math.min(120, this.y.pixels - 20)];
    const format = this.metric === 'bytes' ? formatBytes : count => `${formatCount(Math.round(count))} messages`;
    for (const shade of [0, 0.5, 1]) context.fillText(format(valueOf(shade)), left + 20, 8 + height * (1 - shade));
    for (let y = 0; y < height; y++) {
      context.fillStyle = heatColour(1 - y / height);
      context.fillRect(left, 8 + y, 14, 1);
    }
  }

  nameOf(slot) {
    const first = (slot - slot % this.width) * this.grain;
    const last = Math.min(this.ranks.length, first + this.width * this.grain) - 1;
    return first === last ? `rank ${this.ranks[first]}` : `ranks ${this.ranks[first]}–${this.ranks[last]}`;
  }

  describe(x, y) {
    const [to, from] = [this.x.cellAt(x), this.y.cellAt(y)];
    const {count, bytes} = this.cells.get(this.keyOf(to, from)) ?? {count: 0};
    return [[`${this.nameOf(from)} to ${this.nameOf(to)}`],
      [`${formatCount(count)} message${count === 1 ? '' : 's'}${bytes ? `, ${formatBytes(bytes)}` : ''}`]];
  }
}

for (const root of document.querySelectorAll('.matrix')) new Matrix(root);
