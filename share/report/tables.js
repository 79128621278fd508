// Sorts and searches tables, and gives each command a button that copies it.
'use strict';

const LEAST_SEARCHED_ROWS = 10;

const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

function sortKey(cell) {
  if ('value' in cell.dataset) return Number(cell.dataset.value);
  return cell.classList.contains('text') ? cell.textContent : null;
}

// A table that was cut also holds, hidden, the rows that lead each column. Once it is sorted it shows only as
// many rows as are certain to be the leading ones.
class Table {
  constructor(table) {
    this.table = table;
    this.rows = [...table.tBodies[0].rows];
    this.certain = Number(table.dataset.certain ?? Infinity);
    this.listed = this.rows.filter(row => !row.hidden).length;
    for (const button of table.querySelectorAll('th button'))
      button.addEventListener('click', () => this.sort(button.parentElement));
    this.search = create('input', {type: 'search', placeholder: 'Search rows', ariaLabel: 'Search rows'});
    this.search.addEventListener('input', () => this.show());
    this.status = create('span', {className: 'status', role: 'status'});
    if (this.rows.length < LEAST_SEARCHED_ROWS) return;
    const tools = create('div', {className: 'tools'});
    tools.append(this.search, this.status);
    table.parentElement.before(tools);
  }

  // Cells without a value stay at the end, either way round.
  sort(heading) {
    const reversed = {ascending: 'descending', descending: 'ascending'};
    const order = reversed[heading.getAttribute('aria-sort')] ?? heading.dataset.order;
    const sign = order === 'ascending' ? 1 : -1;
    const collator = new Intl.Collator('en', {numeric: true});
    const keyed = this.rows.map(row => ({row, key: sortKey(row.cells[heading.cellIndex])}));
    keyed.sort((a, b) => {
      if (a.key === null || b.key === null) return (a.key === null) - (b.key === null);
      return sign * (typeof a.key === 'number' ? a.key - b.key : collator.compare(a.key, b.key));
    });
    this.rows = keyed.map(({row}) => row);
    this.table.tBodies[0].append(...this.rows);
    for (const other of this.table.querySelectorAll('th')) other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', order);
    this.listed = this.certain;
    this.show();
  }

  show() {
    const wanted = this.search.value.toLowerCase();
    const matches = row => [...row.querySelectorAll('.text, .id')].some(cell => cell.textContent.toLowerCase().includes(wanted));
    this.rows.forEach((row, index) => { row.hidden = wanted ? !matches(row) : index >= this.listed; });
    const shown = this.rows.filter(row => !row.hidden).length;
    const isCut = this.certain !== Infinity;
    if (wanted) this.status.textContent = `Found: ${shown}${isCut ? ', among the rows on this page' : ''}.`;
    else this.status.textContent = isCut && this.listed === this.certain ? `The first ${shown} of all rows in this order.` : '';
  }
}

// Copying the selection also works where the page is served without TLS, as navigator.clipboard does not.
function addCopyButton(command) {
  const button = create('button', {className: 'copy', textContent: 'Copy', ariaLabel: 'Copy the command'});
  button.addEventListener('click', () => {
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
  });
  button.addEventListener('blur', () => { button.textContent = 'Copy'; });
  const line = create('span', {className: 'line'});
  command.replaceWith(line);
  line.append(command, button);
}

for (const table of document.querySelectorAll('table')) new Table(table);
document.querySelectorAll('.command').forEach(addCopyButton);
