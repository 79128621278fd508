// Sorts a table when a heading is clicked. Cells without a value stay at the end, either way round.
'use strict';

function sortKey(cell) {
  if ('value' in cell.dataset) return Number(cell.dataset.value);
  return cell.classList.contains('text') ? cell.textContent : null;
}

function sortTable(heading) {
  const table = heading.closest('table');
  const reversed = {ascending: 'descending', descending: 'ascending'};
  const order = reversed[heading.getAttribute('aria-sort')] ?? heading.dataset.order;
  const sign = order === 'ascending' ? 1 : -1;
  const collator = new Intl.Collator('en', {numeric: true});
  const rows = [...table.tBodies[0].rows].map(row => ({row, key: sortKey(row.cells[heading.cellIndex])}));
  rows.sort((a, b) => {
    if (a.key === null || b.key === null) return (a.key === null) - (b.key === null);
    return sign * (typeof a.key === 'number' ? a.key - b.key : collator.compare(a.key, b.key));
  });
  table.tBodies[0].append(...rows.map(({row}) => row));
  for (const other of table.querySelectorAll('th')) other.removeAttribute('aria-sort');
  heading.setAttribute('aria-sort', order);
}

for (const heading of document.querySelectorAll('th'))
  heading.addEventListener('click', () => sortTable(heading));

// The style sheet cuts long names to one line.
for (const cell of document.querySelectorAll('td.text'))
  cell.title = cell.textContent;
