// What tests/report-page.bats does in the browser. It appends this file and one call to a page, and reads the log.
'use strict';

const say = (...words) => console.log(words.join(' '));
const one = selector => document.querySelector(selector);
const texts = selector => [...document.querySelectorAll(selector)].map(element => element.textContent);

// A pointer event at a fraction of the timeline's width, in its first row.
function point(type, fraction) {
  const canvas = one('canvas');
  const box = canvas.getBoundingClientRect();
  const clientX = box.left + fraction * box.width;
  canvas.dispatchEvent(new PointerEvent(type, {clientX, clientY: box.top + 5, bubbles: true}));
}

// The region whose colour the timeline has at that place.
function regionAt(fraction) {
  const canvas = one('canvas');
  const copy = new OffscreenCanvas(1, 1).getContext('2d');
  copy.drawImage(canvas, -Math.round(fraction * canvas.width), -40);
  const colour = [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3).map(part => part.toString(16).padStart(2, '0'));
  return one(`.legend [style*="#${colour.join('')}"]`).textContent;
}

function sortProfile() {
  for (const title of ['calls', 'calls', 'region', 'exclusive']) {
    [...document.querySelectorAll('#profile th button')].find(heading => heading.textContent === title).click();
    say(`${title}:`, ...texts('#profile td:first-child'));
  }
}

function zoomTimeline() {
  const look = step => say(`${step}:`, regionAt(0.15), regionAt(0.9), one('#timeline .command').textContent.includes('--time'));
  look('whole');
  point('pointerdown', 0.7);
  point('pointermove', 0.95);
  point('pointerup', 0.95);
  look('dragged');
  point('dblclick', 0.5);
  look('reset');
  one('[data-key="+"]').click();
  one('[data-key="ArrowLeft"]').click();
  look('buttons');
  say(one('#timeline .command').textContent);
}

function zoomFlame() {
  const frame = [...document.querySelectorAll('#flame [data-frame]')].find(g => g.textContent.startsWith('last'));
  const width = () => Math.round(frame.querySelector('rect').getAttribute('width'));
  const before = width();
  frame.dispatchEvent(new MouseEvent('click'));
  say('flame:', before, width());
}

function listNames() {
  point('pointermove', 0.5);
  say('elements:', document.querySelectorAll('img, marquee').length);
  say('requests:', performance.getEntriesByType('resource').length);
  for (const selector of ['h1', '.findings b', '.legend li', '.tip div', '#profile td'])
    say(`${selector}:`, one(selector).textContent);
}

function press(selector, ...keys) {
  one(selector).focus();
  for (const key of keys) one(selector).dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
}

function type(selector, value) {
  one(selector).value = value;
  one(selector).dispatchEvent(new Event('input'));
}

const tip = section => texts(`#${section} .tip:not([hidden]) div`).join(' | ');
const shownRows = section => texts(`#${section} tbody tr:not([hidden]) td:first-child`);
const sortBy = (section, title) =>
  [...document.querySelectorAll(`#${section} th button`)].find(button => button.textContent === title).click();

// How many pixels of the timeline have the colour of its arrows.
function inkPixels() {
  const canvas = one('#timeline canvas');
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
  copy.drawImage(canvas, 0, 0);
  const {data} = copy.getImageData(0, 0, canvas.width, canvas.height - AXIS_HEIGHT);
  return data.filter((red, i) => i % 4 === 0 && red < 50 && data[i + 1] < 50 && data[i + 3] === 255).length;
}

function stepThroughCalls() {
  press('#timeline canvas', 'c');
  const withoutArrows = inkPixels();
  press('#timeline canvas', 'ArrowDown', 'n', 'n');
  say(tip('timeline'));
  press('#timeline canvas', 'ArrowDown');
  say('arrows:', withoutArrows === 0 && inkPixels() > 20);
  press('#timeline canvas', 'n', 'n', 'Enter');
  say(tip('timeline'));
  say(one('#timeline .reach').textContent.split('.')[0]);
  one('#timeline .copy').click();
  say('copies:', getSelection());
}

// The colours of a region in the timeline's legend, the flame graph and the time profile.
function listColours(name) {
  const find = (selector, test) => [...document.querySelectorAll(selector)].find(element => test(element.textContent));
  return [find('.legend li', text => text === name).style.getPropertyValue('--colour'),
    find('#flame [data-frame]', text => text.startsWith(name)).querySelector('rect').getAttribute('fill'),
    find('#time rect', text => text.endsWith(name)).getAttribute('fill')];
}

function compareColours() {
  const colours = ['work', 'MPI_Barrier', 'MPI_Send', 'MPI_Recv'].map(listColours);
  say('colours of each:', ...colours.map(list => new Set(list).size), 'in all:', new Set(colours.flat()).size);
}

function exploreManyRanks() {
  say(one('#ranks .words').textContent, shownRows('ranks').length);
  say(one('#matrix .status').textContent);
  press('#matrix canvas', '+', '+', '+', '+', 'ArrowRight', 'ArrowRight');
  say(one('#matrix .status').textContent, tip('matrix'));
  press('#timeline canvas', ']', ']', ']', ']', ']', ']', ']', 'ArrowDown', 'n');
  say(tip('timeline'));
  say(one('#timeline .command').textContent);
  say(one('#profile .remark').textContent);
}

function sortCutTable() {
  const isListed = shownRows('profile').includes('often');
  sortBy('profile', 'calls');
  say('listed at first:', isListed, 'most calls:', shownRows('profile')[0], 'shown:', shownRows('profile').length);
  type('#profile input', 'REGION_1999');
  say('found:', ...shownRows('profile'));
}

function searchFlame() {
  const frame = [...document.querySelectorAll('#flame [data-frame]')].find(g => g.textContent.startsWith('often'));
  const width = () => Math.round(frame.querySelector('rect').getAttribute('width'));
  const status = () => one('#flame [data-status]').textContent.split(':')[0];
  const before = width();
  type('#flame input', 'often');
  press('#flame input', 'Enter');
  say('flame:', before, width(), status());
  press('#flame [tabindex]', 'Escape', 'ArrowDown', 'ArrowRight');
  say('by keys:', status());
}

function inspectGpus() {
  say('devices:', ...texts('#gpu tbody td:nth-child(2)'), 'steps:', ...shownRows('steps'));
  say('too wide:', [...document.querySelectorAll('.table')].filter(box => box.scrollWidth > box.clientWidth).length);
  const name = [...document.querySelectorAll('#kernels td')].find(cell => cell.textContent.startsWith('gemm'));
  say('name:', name.textContent.length, name.scrollWidth <= name.clientWidth);
  say('marked blanks:', ...texts('#profile u').map(blanks => blanks.length));
  say('paper:', getComputedStyle(one('section')).backgroundColor);
}

// evt-batch's page.
function inspectIndex() {
  say('too wide:', document.documentElement.scrollWidth > innerWidth, 'elements:', document.querySelectorAll('img').length);
  say(one('p').textContent);
  const row = one('table:last-of-type td.regressed').parentElement;
  say('leads with:', row.cells[0].firstChild.textContent, row.cells[1].textContent);
  const dots = [...document.querySelectorAll('circle')].map(dot => dot.getBoundingClientRect().top);
  say('trend:', dots.length, 'highest:', dots.indexOf(Math.min(...dots)) + 1);
  say('colours:', getComputedStyle(document.body).color, getComputedStyle(row.cells[1]).color);
}
