// Zooms and searches the flame graph that this script lies in, by mouse and keys. It touches nothing outside.
(svg => {
  'use strict';
  const [LEFT, WIDTH, CHARACTER, LEAST_MATCH_WIDTH] = [16, 928, 7, 2];
  const [status, input, area] = ['[data-status]', 'input', '[tabindex]'].map(selector => svg.querySelector(selector));
  const path = [];
  const frames = [...svg.querySelectorAll('[data-frame]')].map(group => {
    const [depth, start, size] = group.dataset.frame.split(' ').map(Number);
    const [tip, box, text] = group.children;
    const split = tip.textContent.lastIndexOf('\n');
    const [name, cost] = [tip.textContent.slice(0, split), tip.textContent.slice(split + 1)];
    const parent = path[depth - 1];
    path[depth] = {group, depth, start, size, box, text, name, cost, parent, children: [], fill: box.getAttribute('fill')};
    parent?.children.push(path[depth]);
    return path[depth];
  });
  let [focus, cursor, matches] = [frames[0], null, []];

  const shortened = (name, room) => [...name].length > room ? `${[...name].slice(0, room - 1).join('')}\u2026` : name;

  function draw() {
    for (const frame of frames) {
      const from = Math.max(0, (frame.start - focus.start) / focus.size);
      const pixels = (Math.min(1, (frame.start + frame.size - focus.start) / focus.size) - from) * WIDTH;
      const room = Math.floor((pixels - 4) / CHARACTER);
      frame.group.setAttribute('display', pixels > 0.001 ? 'inline' : 'none');
      frame.group.setAttribute('opacity', frame.depth < focus.depth ? 0.7 : 1);
      frame.box.setAttribute('x', LEFT + from * WIDTH);
      frame.box.setAttribute('width', Math.max(frame.isMatch ? LEAST_MATCH_WIDTH : 0, pixels > 3 ? pixels - 1 : pixels));
      frame.box.setAttribute('fill', frame.isMatch ? '#e879f9' : frame.fill);
      frame.box.setAttribute('stroke', frame === cursor ? 'currentColor' : 'none');
      frame.text.setAttribute('x', LEFT + from * WIDTH + 3);
      frame.text.textContent = room < 3 ? '' : shortened(frame.name, room);
    }
  }

  // Moves the cursor, and zooms out as far as it takes to show it.
  function point(frame) {
    cursor = frame ?? cursor;
    const holds = (outer, inner) => inner && (inner === outer || holds(outer, inner.parent));
    while (!holds(focus, cursor)) focus = focus.parent;
    status.textContent = `${shortened(cursor.name, 60)}: ${cursor.cost}`;
    draw();
  }

  function zoom(frame) {
    focus = frame;
    point(frame);
  }

  function search() {
    const wanted = input.value.toLowerCase();
    let share = 0;
    for (const frame of frames) {
      frame.isMatch = wanted !== '' && frame.depth > 0 && frame.name.toLowerCase().includes(wanted);
      frame.isInMatch = frame.parent?.isMatch || frame.parent?.isInMatch;
      if (frame.isMatch && !frame.isInMatch) share += frame.size;
    }
    matches = frames.filter(frame => frame.isMatch).sort((a, b) => b.size - a.size);
    const found = `Found: ${matches.length}, with ${(100 * share).toPrecision(3)}%. Enter zooms to each in turn.`;
    status.textContent = !wanted ? '' : matches.length ? found : 'No frame that is drawn has that name.';
    draw();
  }

  const sibling = step => cursor.parent?.children[cursor.parent.children.indexOf(cursor) + step];
  const actions = {
    ArrowUp: () => point(cursor.parent),
    ArrowDown: () => point(cursor.children[0]),
    ArrowLeft: () => point(sibling(-1)),
    ArrowRight: () => point(sibling(1)),
    Enter: () => zoom(cursor),
    Escape: () => zoom(frames[0]),
    '/': () => input.focus(),
  };
  area.addEventListener('keydown', event => {
    if (!actions[event.key]) return;
    event.preventDefault();
    cursor ??= focus;
    actions[event.key]();
  });
  for (const frame of frames) frame.group.addEventListener('click', () => zoom(frame));
  input.addEventListener('input', search);
  input.addEventListener('keydown', event => {
    if (event.key === 'Enter' && matches.length) zoom(matches[(matches.indexOf(cursor) + 1) % matches.length]);
  });
})(document.currentScript.closest('svg'));
