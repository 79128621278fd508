// What tests/report.bats does in the browser. It appends this file and one call to a page, and reads the log.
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
